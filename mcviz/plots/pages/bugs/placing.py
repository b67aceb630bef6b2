"""Where a graph's nodes and plates go: parents above their children, and nothing in a plate but its own nodes.

Lengths are in lines of text, and y runs downwards.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from graphlib import TopologicalSorter
from itertools import cycle, islice, product
from random import Random
from typing import NamedTuple

import numpy as np

from mcviz.sim.bugs.outline import Outline

CHARACTER = 0.56  # The width of one, on average.
PLATE_TEXT = 0.85  # The size of a plate's label.
_GAP, _ROW_GAP = 0.7, 1.5  # Between neighbours, and between rows.
_MARGIN, _FOOT = 0.5, 1.3  # Within a plate: at its sides and top, and where its label is.
_ROUNDS, _TRIES, _EFFORT = 8, 48, 1000  # Of settling; of layouts; and of those times their nodes.
_ASPECT, _LEGIBLE = 1.45, 22.0  # Of the room on screen; and the height up to which its type is large enough.


class Rectangle(NamedTuple):
    x: float  # Of its centre.
    y: float
    width: float
    height: float


class Placing(NamedTuple):
    nodes: Mapping[str, Rectangle]
    plates: Mapping[tuple[str, ...], Rectangle]  # The whole picture is the plate ().


@dataclass(eq=False)
class _Box:
    """A node, or a plate with all that is in it."""

    names: list[str]
    first: int  # Its rows.
    last: int
    width: float
    plates: tuple[str, ...] = ()
    inner: "list[_Box]" = field(default_factory=list)
    x: float = 0.0

    def walk(self) -> "Iterator[_Box]":
        yield self
        for box in self.inner:
            yield from box.walk()


def _acyclic(nodes: Outline) -> dict[str, list[str]]:
    """Each node's children. Where two arrays depend on each other, as in a time series, one edge is left out."""
    children: dict[str, list[str]] = {name: [] for name in nodes}
    for name, node in nodes.items():
        below = [name]
        for each in below:
            below += [child for child in children[each] if child not in below]
        for parent in node.parents:
            if parent not in below:
                children[parent].append(name)
    return children


def _rows(nodes: Outline, children: Mapping[str, list[str]], most: int, lift: bool, dice: Random) -> dict[str, int]:
    """Each node is as close above its children as rows of `most` allow or, with `lift`, above their plates."""
    height: dict[str, int] = {}
    used: defaultdict[int, float] = defaultdict(float)

    def put(name: str, row: int, onwards: int) -> None:
        while used[row] >= most:
            row += onwards
        height[name] = row
        used[row] += 0.6 if nodes[name].role == "constant" else 1

    def put_above(name: str) -> None:
        below, own = [child for child in children[name] if child in height], nodes[name].plates
        others = {nodes[child].plates[: len(own) + 1] for child in below} - {own[:i] for i in range(len(own) + 1)}
        if lift and nodes[name].role != "constant":
            below += [each for each in height if nodes[each].plates[: len(own) + 1] in others]
        put(name, 1 + max((height[each] for each in below), default=-1), 1)

    # Summaries and predictions hang from their parents afterwards, so that they push nothing up.
    order = list(TopologicalSorter(children).static_order())
    core = {name for name in nodes if nodes[name].role.endswith("observed")} or set(nodes)
    for name in order:
        core |= {name} if core.intersection(children[name]) else set()
    rank = {name: (-len(node.plates), not node.parents, dice.random()) for name, node in nodes.items()}
    while ready := [name for name in core - height.keys() if core.intersection(children[name]) <= height.keys()]:
        put_above(min(ready, key=rank.__getitem__))
    for name in reversed(order):
        if name not in height and (nodes[name].parents or not children[name]):
            above = (height[parent] for parent in nodes[name].parents if parent in height and name in children[parent])
            put(name, min(above, default=1) - 1, -1)
    for name in order:
        if name not in height:
            put_above(name)
    levels = sorted(set(height.values()), reverse=True)
    return {name: levels.index(height[name]) for name in nodes}


def _nest(nodes: Outline, leaves: Mapping[str, _Box], names: list[str], plates: tuple[str, ...]) -> _Box:
    groups: dict[tuple[str, ...], list[str]] = {}
    for name in names:
        groups.setdefault(nodes[name].plates[: len(plates) + 1], []).append(name)
    inner = [leaves[name] for name in groups.pop(plates, [])]
    inner += [_nest(nodes, leaves, group, key) for key, group in groups.items()]
    return _Box(names, min(box.first for box in inner), max(box.last for box in inner), 0.0, plates, inner)


def _spread(boxes: list[_Box], wanted: list[float]) -> list[float]:
    """Places near the `wanted` ones, in their order, at which boxes that share a row do not touch.

    Pushing to the right gives such places, and so does pushing to the left. So, then, does their mean.
    """
    order, sweeps = sorted(range(len(boxes)), key=wanted.__getitem__), []
    for sign in (1, -1):
        reached: dict[int, float] = {}  # In each row.
        places = [0.0] * len(boxes)
        for i in order[::sign]:
            box, rows = boxes[i], range(boxes[i].first, boxes[i].last + 1)
            at = max([sign * wanted[i], *(reached[row] + _GAP + box.width / 2 for row in rows if row in reached)])
            reached |= dict.fromkeys(rows, at + box.width / 2)
            places[i] = sign * at
        sweeps.append(places)
    return [(a + b) / 2 for a, b in zip(*sweeps, strict=True)]


def _settle(plate: _Box, leaves: Mapping[str, _Box], links: Mapping[str, list[str]]) -> None:
    """Move all that is in a plate towards its neighbours, and a little towards the middle."""
    wanted = []
    for box in plate.inner:
        if box.inner:
            _settle(box, leaves, links)
        own = set(box.names)
        pulls = [leaves[other].x - leaves[name].x for name in own for other in links[name] if other not in own]
        wanted.append(box.x + 0.6 * math.fsum(pulls) / max(len(pulls), 1) + 0.25 * (plate.x - box.x))
    for box, x in zip(plate.inner, _spread(plate.inner, wanted), strict=True):
        shift = x - box.x
        for each in box.walk():
            each.x += shift
    left = min(box.x - box.width / 2 for box in plate.inner)
    right = max(box.x + box.width / 2 for box in plate.inner)
    label = PLATE_TEXT * CHARACTER * len(plate.plates[-1]) if plate.plates else 0
    plate.x, plate.width = (left + right) / 2, max(right - left, label) + 2 * _MARGIN


def _depth(box: _Box, end: str) -> int:
    """How many plates, from this one inwards, share its "first" or "last" row."""
    flush = (each for each in box.inner if getattr(each, end) == getattr(box, end))
    return bool(box.plates) + max((_depth(each, end) for each in flush), default=0)


def _place(nodes: Outline, sizes: Mapping[str, tuple[float, float]], rows: Mapping[str, int], dice: Random) -> Placing:
    leaves = {name: _Box([name], row, row, sizes[name][0], x=dice.uniform(-3, 3)) for name, row in rows.items()}
    links = {name: [*node.parents, *(n for n in nodes if name in nodes[n].parents)] for name, node in nodes.items()}
    whole = _nest(nodes, leaves, list(nodes), ())
    for _ in range(_ROUNDS):
        _settle(whole, leaves, links)
    plates = [box for box in whole.walk() if box.inner]
    heights, above, below = np.zeros((3, whole.last + 1))
    for name, row in rows.items():
        heights[row] = max(heights[row], sizes[name][1])
    for box in plates:
        above[box.first] = max(above[box.first], _MARGIN * _depth(box, "first"))
        below[box.last] = max(below[box.last], _FOOT * _depth(box, "last"))
    gaps = np.maximum(below[:-1] + above[1:] + 0.4, _ROW_GAP)
    bottoms = np.cumsum(heights + np.r_[0, gaps])

    def around(box: _Box) -> Rectangle:
        top = bottoms[box.first] - heights[box.first] - _MARGIN * _depth(box, "first")
        bottom = bottoms[box.last] + _FOOT * _depth(box, "last")
        return Rectangle(box.x, (top + bottom) / 2, box.width, bottom - top)

    placed = {name: Rectangle(box.x, around(box).y, *sizes[name]) for name, box in leaves.items()}
    return Placing(placed, {box.plates: around(box) for box in plates})


def _ugliness(nodes: Outline, placing: Placing) -> float:
    """Mostly how small its type would be; then how often straight arrows would hit a node or cross."""
    whole, index = placing.plates[()], {name: i for i, name in enumerate(placing.nodes)}
    x, y, width, height = np.array(list(placing.nodes.values())).T
    size = max(whole.width / _ASPECT, whole.height, _LEGIBLE)
    if not (edges := [(index[parent], index[name]) for name, node in nodes.items() for parent in node.parents]):
        return size
    tails, heads = (x + 1j * y)[np.array(edges).T]
    points = (tails + (heads - tails) * np.linspace(0, 1, 31)[:, None])[..., None]
    hits = ((abs(points.real - x) < width / 2) & (abs(points.imag - y) < height / 2)).any(axis=0).sum() - 2 * len(edges)
    sides = [((end[:, None] - tails) * (heads - tails).conj()).imag for end in (tails, heads)]
    straddles = sides[0] * sides[1] < -1e-9
    faults = hits + (straddles & straddles.T).sum() / 5
    return math.log(size) + 1.2 * faults / (len(edges) + 5) + 0.6 * abs(heads - tails).mean() / size


def place(nodes: Outline, sizes: Mapping[str, tuple[float, float]]) -> Placing:
    """The best of several tries, always the same ones. `sizes` are each node's width and height."""
    children, dice, side = _acyclic(nodes), Random(0), math.sqrt(len(nodes))
    ways = cycle(product((math.ceil(1.2 * side), math.ceil(0.8 * side), math.ceil(1.6 * side)), (True, False)))
    tries = (_rows(nodes, children, *way, dice) for way in islice(ways, min(_TRIES, _EFFORT // len(nodes))))
    return min((_place(nodes, sizes, rows, dice) for rows in tries), key=partial(_ugliness, nodes))
