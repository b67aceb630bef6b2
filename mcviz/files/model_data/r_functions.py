"""The functions of R that data is written with. Each has R's names for its arguments, and fills arrays by columns."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcviz.core.errors import InputError, quote
from mcviz.files.model_data.arrays import factor
from mcviz.files.model_data.limits import MOST_AXES, check_count


class List(NamedTuple):
    members: list[tuple[str | None, "Value"]]


Value = np.ndarray | List  # An array holds floats, or else objects that are all words.


def numbers(value: Value) -> np.ndarray:
    if isinstance(value, List):
        raise InputError("expected numbers, not a list")
    if value.dtype == object:
        raise InputError(f"expected numbers, not the text {quote(value.flat[0])}")
    return value


def flat(value: Value) -> np.ndarray:
    return (value if isinstance(value, np.ndarray) else numbers(value)).ravel("F")


def _one(value: Value) -> float:
    if numbers(value).size != 1 or not math.isfinite(number := numbers(value).item()):
        raise InputError("expected one finite number")
    return number


def _sizes(value: Value) -> list[int]:
    sizes = flat(numbers(value))
    if not 1 <= len(sizes) <= MOST_AXES or not (np.isfinite(sizes) & (sizes >= 0) & (sizes == sizes.round())).all():
        raise InputError(f"dimensions must be 1 to {MOST_AXES} whole numbers, none of them negative")
    check_count(math.prod(max(size, 1) for size in sizes.tolist()))
    return [int(size) for size in sizes]


def _count(value: Value) -> int:
    return _sizes(np.array(_one(value)))[0]


def shaped(data: Value, dim: Value, by_rows: bool = False, recycled: bool = False) -> np.ndarray:
    values, shape = flat(data), _sizes(dim)
    if (size := math.prod(shape)) != len(values):
        if not (recycled and 0 < len(values) < size and size % len(values) == 0):
            raise InputError(f"{len(values):,} values do not fill dimensions of {' × '.join(map(str, shape))}")
        values = np.tile(values, size // len(values))
    return values.reshape(shape, order="C" if by_rows else "F")


def combine(*values: Value) -> np.ndarray:
    parts = [flat(value) for value in values]
    check_count(sum(map(len, parts)))
    if words := [part for part in parts if part.dtype == object]:
        if any(part.dtype != object and not np.isnan(part).all() for part in parts):
            raise InputError(f"the text {quote(words[0][0])} is among numbers")
        parts = [part if part.dtype == object else np.full(len(part), "NA", object) for part in parts]
    return np.concatenate(parts or [np.empty(0)])


def seq(from_: Any = None, to: Any = None, by: Any = None, length_out: Any = None) -> np.ndarray:
    if to is None and by is None and length_out is None and from_ is not None:
        return seq(to=from_) if flat(from_).size == 1 else np.arange(1.0, flat(from_).size + 1)
    first = 1.0 if from_ is None else _one(from_)
    if length_out is not None and (to is None or by is None):
        if to is None:
            return first + (1 if by is None else _one(by)) * np.arange(_count(length_out), dtype=float)
        last, count = _one(to), _count(length_out)
        return np.linspace(last - count + 1 if from_ is None else first, last, count)
    if to is None or length_out is not None:
        raise InputError("seq needs from, and two of to, by and length.out")
    step = math.copysign(1, _one(to) - first) if by is None else _one(by)
    if not step or (steps := (_one(to) - first) / step) < 0:
        raise InputError("by does not lead from the first value of seq to the last")
    check_count(steps)
    return first + step * np.arange(int(steps + 1e-10) + 1, dtype=float)  # R's own allowance for rounding.


def _rep(x: Value, times: Any = None, length_out: Any = None, each: Any = None) -> np.ndarray:
    values = flat(x)
    if each is not None:
        check_count(len(values) * _count(each))
        values = values.repeat(_count(each))
    if length_out is not None:
        return np.resize(values, _count(length_out) if len(values) else 0)
    if times is None or numbers(times).size == 1:
        check_count(len(values) * (count := 1 if times is None else _count(times)))
        return np.tile(values, count)
    counts = flat(times)
    if len(counts) != len(values) or not (counts >= 0).all():
        raise InputError("times must be one count, or one for each value")
    check_count(counts.sum())
    return values.repeat(counts.astype(int))


def _matrix(data: Any = None, nrow: Any = None, ncol: Any = None, byrow: Any = None, dimnames: Any = None) -> Value:
    values = np.array([np.nan]) if data is None else flat(data)
    rows, columns = (None if size is None else _count(size) for size in (nrow, ncol))
    if rows is None:
        rows = len(values) if columns is None else -(-len(values) // max(columns, 1))
    columns = -(-len(values) // max(rows, 1)) if columns is None else columns
    return shaped(values, np.array([rows, columns], float), byrow is not None and bool(_one(byrow)), recycled=True)


def _array(data: Any = None, dim: Any = None, dimnames: Any = None) -> Value:
    data = np.array(np.nan) if data is None else data
    return flat(data) if dim is None else shaped(data, dim, recycled=True)


def _cbind(*values: Value) -> np.ndarray:
    parts = [numbers(value) for value in values]
    rows = max((len(np.atleast_1d(part)) for part in parts), default=0)
    if not parts or any(part.ndim > 2 or (part.ndim and len(part) != rows) for part in parts):
        raise InputError("what is bound together must be vectors or matrices of one length")
    check_count(sum(max(part.size, rows) for part in parts))
    return np.column_stack([part if part.ndim else np.full(rows, part) for part in parts])


def _factor(x: Value, levels: Any = None, labels: Any = None, ordered: Any = None) -> np.ndarray:
    values = flat(x).tolist()
    if levels is None and flat(x).dtype == object:
        return factor(values)
    known = sorted({value for value in values if value == value}) if levels is None else flat(levels).tolist()
    codes = {level: code for code, level in enumerate(known, 1)}
    return np.array([codes.get(value, np.nan) for value in values], float)


def _dim(x: Value) -> np.ndarray:
    return np.array(numbers(x).shape, float)


def _kept(function: Callable[[np.ndarray], Any]) -> Callable[[Value], np.ndarray]:
    return lambda x: np.asarray(function(numbers(x)))


def _as_numeric(x: Value) -> np.ndarray:
    return flat(x) if numbers(x).ndim else numbers(x)


def _zeros(length: Any = None) -> np.ndarray:
    return np.zeros(0 if length is None else _count(length))


def _diag(x: Value, nrow: Any = None) -> np.ndarray:
    if numbers(x).ndim > 1:
        return np.diag(shaped(x, _dim(x)[:2])).copy()
    if numbers(x).size == 1 and nrow is None:
        x, nrow = np.array(1.0), x
    size = len(flat(x)) if nrow is None else _count(nrow)
    check_count(size * size)
    return np.diag(shaped(x, np.array(float(size)), recycled=True))


# These take any number of values, and drop their names.
JOINING: dict[str, Callable[..., np.ndarray]] = {
    "c": combine,
    "cbind": _cbind,
    "rbind": lambda *values: _cbind(*(numbers(value).T for value in values)).T,
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "seq": seq, "rep": _rep, "matrix": _matrix, "array": _array, "diag": _diag, "factor": _factor, "as.factor": _factor,
    "seq_len": lambda length_out: np.arange(1.0, _count(length_out) + 1),
    "length": lambda x: np.array(float(len(flat(x)))),
    "nrow": lambda x: np.array(_one(_dim(x)[:1])),
    "ncol": lambda x: np.array(_one(_dim(x)[1:2])),
    "t": lambda x: np.atleast_2d(x) if numbers(x).ndim < 2 else numbers(x).T,
    "as.integer": lambda x: np.asarray(np.trunc(_as_numeric(x))),
    **dict.fromkeys(("as.numeric", "as.double", "as.vector"), _as_numeric),
    **dict.fromkeys(("numeric", "integer", "double", "logical", "character"), _zeros),
    "log": _kept(np.log), "exp": _kept(np.exp), "sqrt": _kept(np.sqrt), "sum": _kept(np.sum),
}  # fmt: skip
