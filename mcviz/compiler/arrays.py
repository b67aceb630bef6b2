"""A scalar, vector or matrix for each instance of a loop, and their algebra, all as formulas for single numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from mcviz.compiler.expression import ZERO, Expr, apply, make, pick, table, take, walk
from mcviz.compiler.graph import NEUTRAL, Graph, check_count
from mcviz.core.errors import InputError

LARGEST_MATRIX = 200  # Rows of one that is factorised as the model runs.
_UNROLLED, _UNROLLED_PARTS = 24, 400  # Terms of a sum that is written out, and their parts in all.
_CHOSEN = 8  # Elements among which a chain of tests chooses faster than a look-up.
_PAIRS = {"+": "a + b", "*": "a*b", "max": "max(a, b)", "min": "min(a, b)"}


def elements(dims: np.ndarray) -> list[np.ndarray]:
    """For each element of arrays of these sizes, by columns: its instance, and then its index along each axis."""
    check_count(dims.prod(axis=1, dtype=float).sum())
    sizes = dims.prod(axis=1)
    owner = np.repeat(np.arange(len(dims)), sizes)
    found, rest = [owner], np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    for axis in dims.T[:-1]:
        rest, index = np.divmod(rest, axis[owner])
        found.append(index)
    return [*found, rest][: 1 + dims.shape[1]]


def shape_text(dims: np.ndarray) -> str:
    return " × ".join(map(str, dims)) + (" elements" if len(dims) == 1 else "") if len(dims) else "a single number"


def check_sizes(a: np.ndarray, b: np.ndarray) -> None:
    if a.shape != b.shape or (a != b).any():
        i = (a != b).any(axis=1).argmax() if a.shape == b.shape else 0
        raise InputError(f"the sizes do not match: {shape_text(a[i])} against {shape_text(b[i])}")


@dataclass(frozen=True, eq=False)
class Array:
    """`value` has an instance for each element, in the order of `elements`. `dims` is (instances, rank)."""

    graph: Graph
    value: Expr
    dims: np.ndarray

    @property
    def count(self) -> int:
        return len(self.dims)

    @property
    def rank(self) -> int:
        return self.dims.shape[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.dims.prod(axis=1)

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def like(self, value: Expr, dims: np.ndarray | None = None) -> "Array":
        return Array(self.graph, value, self.dims if dims is None else dims)

    def scalar(self, value: Expr) -> "Array":
        return self.like(value, self.dims[:, :0])

    def squeezed(self) -> "Array":
        """Without the axes that have one element in every instance."""
        return self.like(self.value, self.dims[:, (self.dims != 1).any(axis=0)])

    def of_rank(self, rank: int) -> "Array":
        array = self.squeezed() if self.rank > rank else self
        if array.rank > rank:
            wanted = ("a single number", "a vector", "a matrix")[rank]
            raise InputError(f"this needs {wanted}, not {shape_text(array.dims[array.sizes.argmax()])}")
        return self.like(self.value, np.pad(array.dims, ((0, 0), (0, rank - array.rank)), constant_values=1))

    def flat(self) -> "Array":
        return self.like(self.value, self.sizes[:, None])

    def at(self, owner: np.ndarray, *index: np.ndarray | int) -> Expr:
        """These elements of these instances."""
        place, stride = (np.cumsum(self.sizes) - self.sizes)[owner], np.ones_like(owner)
        for axis, along in zip(self.dims.T, index, strict=False):
            place, stride = place + stride * along, stride * axis[owner]
        if len(place) > 2 * self.size and self.value.args and self.value.op != "pick":
            return self.graph.read(self.graph.store(self.value, self.size)[place])
        return self.graph.reread(take(self.value, place))

    def take(self, instances: np.ndarray) -> "Array":
        owner, *index = elements(self.dims[instances])
        return self.like(self.at(instances[owner], *index), self.dims[instances])

    def drawn(self) -> "Array":
        """Random numbers that may be read more than once."""
        return self.like(self.graph.read(self.graph.store(self.value, self.size)))

    def once_each(self, function: Callable[["Array"], "Array"]) -> "Array":
        """Apply the function to the distinct instances only."""
        if self.count == 1 or not self.size or (self.sizes != self.sizes[0]).any():
            return function(self)
        leaves = [part.data for part in walk(self.value) if not part.args and np.size(part.data) > 1]
        rows = np.hstack([self.dims, *(each.reshape(self.count, -1) for each in leaves)], dtype=float)
        _, first, again = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
        return function(self) if len(first) == self.count else function(self.take(first)).take(again)


def each(formula: str | Callable[..., Expr], *arrays: Array) -> Array:
    """Element by element. A single number goes with every element."""
    shaped = [array for array in arrays if (array.sizes != 1).any()] or [max(arrays, key=lambda array: array.rank)]
    for other in shaped[1:]:
        check_sizes(shaped[0].squeezed().dims, other.squeezed().dims)
    alike = all(array in shaped for array in arrays) or (shaped[0].sizes == 1).all()
    owner = None if alike else elements(shaped[0].dims)[0]
    values = [array.value if owner is None or array in shaped else array.at(owner) for array in arrays]
    return shaped[0].like(apply(formula, *values) if isinstance(formula, str) else formula(*values))


def combined(graph: Graph, how: str, terms: Expr, lengths: np.ndarray, unrolled: int = _UNROLLED) -> Expr:
    """The sum, product or extreme of each run of `terms`."""
    length, starts = int(lengths.max()), np.cumsum(lengths) - lengths
    if 0 < length == lengths.min() <= min(unrolled, _UNROLLED_PARTS // len(walk(terms)) + 1):
        return reduce(
            lambda a, b: apply(_PAIRS[how], a, b), (graph.reread(take(terms, starts + k)) for k in range(length))
        )
    if (key := (how, terms, lengths.tobytes())) not in graph.shared:
        graph.shared[key] = results = graph.allocate(len(lengths))
        graph.settle(results[lengths == 0], NEUTRAL[how])
        graph.define(np.repeat(results, lengths), terms, how)
    return graph.read(graph.shared[key])


def reduced(how: str, array: Array) -> Array:
    return array.once_each(lambda a: a.scalar(combined(a.graph, how, a.value, a.sizes)))


def summed(formula: str, *arrays: Array) -> Array:
    return reduced("+", each(formula, *arrays))


def positions(array: Array, axis: int = 0) -> Array:
    """Each element's index along an axis, from 1."""
    return array.like(table(elements(array.dims)[1 + axis] + 1))


def lengths(array: Array) -> Array:
    return array.scalar(table(array.sizes))


def joined(arrays: Sequence[Array]) -> Array:
    """All their elements in one vector."""
    graph, sizes = arrays[0].graph, sum(array.sizes for array in arrays)
    addresses, ends = graph.allocate(int(np.sum(sizes))), np.cumsum(sizes) - sizes
    for array in arrays:
        owner, index = elements(array.sizes[:, None])
        graph.define(addresses[ends[owner] + index], array.value)
        ends += array.sizes
    return Array(graph, graph.read(addresses), np.reshape(sizes, (-1, 1)))


def within(index: Expr, size: Expr) -> Expr:
    """An index from 1 as one from 0, or NaN if it is out of range."""
    return apply("if((a >= 1)*(a <= b)*(floor(a) == a), a - 1, 0/0)", index, size)


def element(vector: Array, index: Expr, all_needed: bool = False) -> Expr:
    """One element of each instance, counted from 1. `all_needed` says that the others are worked out anyway."""
    owner, size, graph = np.arange(vector.count), int(vector.sizes.max()), vector.graph
    if size == vector.sizes.min() <= _CHOSEN and (all_needed or not index.constant):
        choices = ((make("==", index, k + 1), vector.at(owner, k)) for k in range(size))
        return reduce(lambda rest, choice: make("if", *choice, rest), choices, table(np.nan))
    offset = within(index, table(vector.sizes))
    if offset.constant:
        chosen = vector.at(owner, np.nan_to_num(offset.data).astype(np.int64))
        return make("if", make(">=", offset, 0), chosen, np.nan)
    stored = graph.allocate(vector.size + size)  # Each pick may reach as far as in the longest vector.
    graph.define(stored[: vector.size], vector.value)
    return pick(stored[np.cumsum(vector.sizes) - vector.sizes], offset, np.arange(size))


def against_all(formula: str, a: Array, b: Array) -> Array:
    """For each element of the vector `a`, the sum over `b`. The formula also has their indices, i and j."""
    owner, j, i = elements(np.column_stack([b.sizes, a.sizes]))
    terms = apply(formula, a.flat().at(owner, i), b.flat().at(owner, j), i=table(i + 1), j=table(j + 1))
    return a.like(combined(a.graph, "+", terms, np.repeat(b.sizes, a.sizes)))


def transposed(matrix: Array) -> Array:
    matrix = matrix.of_rank(2)
    owner, j, i = elements(dims := matrix.dims[:, ::-1])
    return matrix.like(matrix.at(owner, i, j), dims)


def product(a: Array, b: Array) -> Array:
    """As in R, a vector is a row or a column as needed."""
    left, right = transposed(a) if a.rank < 2 else a.of_rank(2), b.of_rank(2)
    if a.rank < 2 and b.rank == 2 and (right.dims[:, 0] == 1).all():
        left = a.of_rank(2)
    if (wrong := left.dims[:, 1] != right.dims[:, 0]).any():
        first, second = (shape_text(array.dims[wrong.argmax()]) for array in (a, b))
        raise InputError(f"%*% cannot multiply {first} by {second}")
    dims, inner = np.column_stack([left.dims[:, 0], right.dims[:, 1]]), left.dims[:, 1]
    owner, k, i, j = elements(np.column_stack([inner, dims]))
    terms = left.at(owner, i, k) * right.at(owner, k, j)
    value = combined(a.graph, "+", terms, np.repeat(inner, dims.prod(axis=1)))
    return a.like(value, dims if a.rank == b.rank == 2 else dims.prod(axis=1, keepdims=True))


def order_of(matrix: Array) -> int:
    if (wrong := (matrix.dims != matrix.dims[0, 0]).any(axis=1)).any():
        raise InputError(f"this needs square matrices of one size, not {shape_text(matrix.dims[wrong.argmax()])}")
    if matrix.dims[0, 0] > LARGEST_MATRIX and not matrix.value.constant:
        raise InputError(f"a matrix of unknowns may have up to {LARGEST_MATRIX} rows, not {matrix.dims[0, 0]:,}")
    return int(matrix.dims[0, 0])


def diagonal(matrix: Array) -> Array:
    owner, i = elements(matrix.dims[:, :1])
    return matrix.like(matrix.at(owner, i, i), matrix.dims[:, :1])


def _of_constants(function: Callable[[np.ndarray], np.ndarray], matrix: Array) -> Array:
    d = order_of(matrix)
    stacked = np.broadcast_to(matrix.value.data, matrix.size).reshape(-1, d, d).transpose(0, 2, 1)
    try:
        return matrix.like(table(function(stacked).transpose(0, 2, 1)))
    except np.linalg.LinAlgError:
        raise InputError("this matrix is not positive definite") from None


def _triangle(matrix: Array) -> np.ndarray:
    """Addresses for lower triangular matrices: (instances, column, row)."""
    d, graph = order_of(matrix), matrix.graph
    addresses = graph.allocate(matrix.size).reshape(-1, d, d)
    graph.settle(addresses[:, np.tri(d, k=-1, dtype=bool)], 0.0)
    return addresses


def _dot(graph: Graph, a: np.ndarray, b: np.ndarray) -> Expr:
    """Along the last axis of two arrays of addresses."""
    a, b = np.broadcast_arrays(a, b)
    return (
        combined(graph, "+", graph.read(a) * graph.read(b), np.full(a[..., 0].size, a.shape[-1]), 3) if a.size else ZERO
    )


def cholesky(matrix: Array) -> Array:
    """The lower triangular L with LLᵀ = matrix, a column at a time. It is NaN if there is none."""
    d, graph = order_of(matrix), matrix.graph
    matrix = each("if(abs(a - b) <= 1e-6*(abs(a) + abs(b)) + 1e-9, a, 0/0)", matrix, transposed(matrix))
    if matrix.value.constant:
        if np.isnan(matrix.value.data).any():
            raise InputError("this matrix is not symmetric")
        return _of_constants(np.linalg.cholesky, matrix)
    if (key := ("cholesky", matrix.value, matrix.size)) not in graph.shared:
        graph.shared[key] = factor = _triangle(matrix)
        rows = factor.transpose(0, 2, 1)
        for j in range(d):
            owner, i = elements(np.full((matrix.count, 1), d - j))
            left = matrix.at(owner, i + j, j) - _dot(graph, rows[:, j:, :j], rows[:, j : j + 1, :j])
            rest = graph.store(left, len(owner)).reshape(matrix.count, -1)
            graph.define(factor[:, j, j:], apply("a/sqrt(b)", graph.read(rest), graph.read(rest[owner, 0])))
    return matrix.like(graph.read(graph.shared[key]))


def inverse_factor(matrix: Array) -> Array:
    """The inverse of the Cholesky factor, a row at a time."""
    factor, graph = cholesky(matrix), matrix.graph
    if factor.value.constant:
        return _of_constants(np.linalg.inv, factor)
    d, inverse = order_of(matrix), _triangle(matrix)
    rows = graph.store(factor.value, factor.size).reshape(inverse.shape).transpose(0, 2, 1)
    for i in range(d):
        owner, j = elements(np.full((matrix.count, 1), i + 1))
        rest = table(j == i) - _dot(graph, rows[:, i : i + 1, :i], inverse[:, : i + 1, :i])
        graph.define(inverse[:, : i + 1, i], rest / factor.at(owner, i, i))
    return matrix.like(graph.read(inverse))


def inverse(matrix: Array) -> Array:
    def one(matrix: Array) -> Array:
        if matrix.value.constant:
            return _of_constants(np.linalg.inv, matrix)
        return product(transposed(root := inverse_factor(matrix)), root)

    return matrix.of_rank(2).once_each(one)


def log_determinant(matrix: Array) -> Array:
    return matrix.of_rank(2).once_each(lambda one: summed("2*log(a)", diagonal(cholesky(one))))
