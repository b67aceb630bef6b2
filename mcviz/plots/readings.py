"""The numbers behind a plot: those under the mouse, and all of them as CSV."""

import os
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mcviz.core.errors import InputError
from mcviz.files.csv import write_parts
from mcviz.plots.marks import Axis, Band, Bars, Curve, Image, Mark, Numbers, Plot, Points, Rules, Span
from mcviz.stats.report import number

Pair = tuple[Numbers, Numbers]
_REACH = 18  # Pixels within which the mouse reads off a point.
_KINDS = {Curve: "line", Points: "points", Bars: "bars", Band: "band", Rules: "level", Span: "span", Image: "picture"}


class Series(NamedTuple):
    """One mark's true numbers. A part that it lacks is None."""

    mark: Mark
    name: str
    x: Numbers | None
    y: Numbers | None
    x_ends: Pair | None = None
    y_ends: Pair | None = None
    value: Numbers | None = None  # Of a picture, at x and y.


class Reading(NamedTuple):
    text: str
    at: tuple[float, float] | None = None  # In pixels, the point that it is of.
    colour: str = "ink"


def _levels(mark: Image, pixels: np.ndarray) -> np.ndarray:
    return np.take(mark.levels, pixels, mode="clip") if len(mark.levels) else pixels


def _series(mark: Mark) -> Series | None:
    name = mark.name or mark.label or ("exact" if mark.colour == "exact" else _KINDS.get(type(mark), ""))
    match mark:
        case _ if not mark.alpha or not name:
            return None
        case Image() if mark.real:
            return Series(mark, name, *mark.real)
        case Curve():
            return Series(mark, name, *(mark.real or (mark.x, mark.y)))
        case Points():
            return Series(mark, name, *(mark.real or (mark.x, mark.y)), mark.x_bars, mark.y_bars)
        case Bars():
            x, gaps = np.add(mark.left, mark.right) / 2, np.subtract(mark.left[1:], mark.right[:-1])
            apart = len(gaps) and (gaps > 0.01 * np.diff(x)).all()  # Each then stands for one value, and not a range.
            at, height = mark.real or (x, mark.height)
            return Series(mark, name, at, height, None if apart else (mark.left, mark.right))
        case Band():
            return Series(mark, name, mark.x, None, None, (mark.low, mark.high))
        case Rules() if mark.label or mark.name or mark.compared:  # The others are guides for the eye.
            return Series(mark, name, *((mark.at, None) if mark.axis == "x" else (None, mark.at)))
        case Span() if mark.label:
            ends = [mark.low], [mark.high]
            return Series(mark, name, None, None, *((ends, None) if mark.axis == "x" else (None, ends)))
    return None


def _pixels(mark: Image) -> Series:
    (left, right, bottom, top), (rows, columns) = mark.extent, mark.pixels.shape
    x = left + (np.arange(columns) + 0.5) * (right - left) / columns
    y = top - (np.arange(rows) + 0.5) * (top - bottom) / rows
    values = _levels(mark, mark.pixels.ravel())
    return Series(mark, mark.name or mark.label or "picture", np.tile(x, rows), y.repeat(columns), value=values)


def _categories(axis: Axis, mark: Mark, values: Numbers) -> np.ndarray | None:
    """The names of these places, on an axis that has a row or a column for each thing."""
    places = sorted(axis.ticks or ())
    if mark.real or not places or places[0] % 1 or any(b - a != 1 for a, b in pairwise(places)):
        return None
    nearest = np.nan_to_num(np.subtract(values, places[0]) - 0.01).round().astype(int)
    return np.array([(axis.ticks or {})[place] for place in places]).take(nearest, mode="clip")


def _titles(plot: Plot) -> list[str]:
    """Lanes and cells have each their own quantity, which the series names."""
    x, y = (axis.label.partition(" (")[0] if plot.grid else "" for axis in (plot.x, plot.y))
    return [x or "x", y or ("value" if plot.y.lanes else "y")] if not x or x != y else [f"{x} (x)", f"{y} (y)"]


def _parts(plot: Plot) -> Iterator[dict[str, object]]:
    titles = [f"{title} (axis)" if title in ("run", "series") else title for title in _titles(plot)]
    for mark in sorted(plot.marks, key=lambda mark: mark.run):
        one = _pixels(mark) if isinstance(mark, Image) and not mark.real else _series(mark)
        if one is None or (plot.bare and not isinstance(mark, Image)):
            continue
        part: dict[str, object] = {"run": plot.runs.get(mark.run, "")} if plot.runs else {}
        part["series"] = one.name
        for title, axis, at, ends in zip(titles, (plot.x, plot.y), one[2:4], one[4:6], strict=True):
            if at is not None:
                named = _categories(axis, mark, at)
                part[title] = np.asarray(at) if named is None else named
            if ends is not None:
                part |= {f"{title}, from": np.asarray(ends[0]), f"{title}, to": np.asarray(ends[1])}
        yield part if one.value is None else part | {"shown": one.value}


def has_numbers(plot: Plot) -> bool:
    return any(isinstance(mark, Image) or (not plot.bare and _series(mark)) for mark in plot.marks)


def write_numbers(plot: Plot, path: str | os.PathLike[str]) -> None:
    """A row for each point of each series. For every step of a trace, the plot must be of a `whole` view."""
    if not has_numbers(plot):
        raise InputError(f"“{plot.title}” has no numbers to write")
    write_parts(list(_parts(plot)), path, ["run", "series", *_titles(plot)])


def _text(value: float) -> str:
    return f"{value:,.0f}".replace("-", "−") if abs(value) < 1e15 and value == round(value) else number(value, digits=4)


def _reading(plot: Plot, one: Series, i: int) -> str:
    telling = one.name not in (*_KINDS.values(), *_titles(plot))
    lines = [": ".join(filter(None, (plot.runs.get(one.mark.run), one.name * telling)))]
    for title, axis, at, ends in zip(_titles(plot), (plot.x, plot.y), one[2:4], one[4:6], strict=True):
        span = " to ".join(_text(end[i]) for end in ends or ())
        if at is not None and (named := _categories(axis, one.mark, [at[i]])) is not None:
            lines.append(named[0])
        elif at is not None or span:
            lines.append(f"{title} = {span if at is None else _text(at[i]) + f' ({span})' * bool(span)}")
    return "\n".join(filter(None, lines))


Scale = Callable[[Numbers], np.ndarray]


def _distances(one: Series, across: Scale, up: Scale, x: float, y: float) -> tuple[np.ndarray, ...] | None:
    """How far each of its points is from a pixel, and where they are. Lines and points come before areas."""
    match mark := one.mark:
        case Curve() | Points():
            xs, ys = across(mark.x), up(mark.y)
            return np.hypot(xs - x, ys - y), xs, ys
        case Bars():
            left, right, ys = across(mark.left), across(mark.right), up(mark.height)
            inside = not mark.outline and (y - ys) * (y - up([0.0])) <= 0
            off = np.where(inside, np.minimum(abs(ys - y), _REACH / 2), abs(ys - y))
            return np.hypot(np.maximum(0, np.maximum(left - x, x - right)), off), (left + right) / 2, ys
        case Band():
            xs, low, high = across(mark.x), up(mark.low), up(mark.high)
            off = np.where((y - low) * (y - high) <= 0, _REACH - 1 + abs(xs - x) / 100, np.inf)
            return np.where(abs(xs - x) < _REACH, off, np.inf), xs, np.full(len(xs), y)
        case Rules():
            at = across(mark.at) if mark.axis == "x" else up(mark.at)
            xs, ys = np.broadcast_arrays(*((at, y) if mark.axis == "x" else (x, at)))
            return np.hypot(xs - x, ys - y) + 4, xs, ys
    return None


def read_off(plot: Plot, across: Scale, up: Scale, pixel: tuple[float, float], point: tuple[float, float]) -> Reading:
    """The nearest of the plot's numbers to a `pixel`, or else the `point` there. The scales turn data into pixels."""
    best, found = float(_REACH), None
    for one in filter(None, map(_series, () if plot.bare else reversed(plot.marks))):
        if (near := _distances(one, across, up, *pixel)) and near[0].size:
            i = int(np.argmin(np.nan_to_num(near[0], nan=np.inf)))
            if near[0][i] < best:
                best, found = near[0][i], (one, i, (near[1][i], near[2][i]))
    if found:
        return Reading(_reading(plot, *found[:2]), found[2], found[0].mark.colour)
    plain = [
        f"{title} = {_text(round(at) if axis.steps else at)}"
        for title, axis, at in zip(_titles(plot), (plot.x, plot.y), point, strict=True)
        if not plot.bare and axis.ticks is None
    ]
    for mark in plot.marks:
        if isinstance(mark, Image) and len(mark.levels):
            (left, right, bottom, top), (rows, columns) = mark.extent, mark.pixels.shape
            row, column = (top - point[1]) / (top - bottom) * rows, (point[0] - left) / (right - left) * columns
            if 0 <= row < rows and 0 <= column < columns:
                value = _text(float(_levels(mark, mark.pixels[int(row), int(column)])))
                plain.append(f"row {int(row) + 1}, column {int(column) + 1}: {value}")
    return Reading("\n".join(plain))
