"""Looking for mass that falls between the quadrature's points, such as a narrow peak or a small, far island.

It is branch and bound: the boxes that could hold most mass, by interval arithmetic, are cut until the density
is known to be nearly level across them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcviz.compiler.bounds import bounds
from mcviz.core.formula import Formula

_ROUNDS = 70  # Of cutting, at most.
_BATCH = 250  # Boxes cut in one round, for each of two reasons.
_POOL = 20_000  # Boxes left waiting, at most, for each of those reasons.
_LEVEL = 2.0  # How far the log-density may vary in a box that needs no more cutting.
_NEGLIGIBLE = 30.0  # The logarithm of how many times less mass than the fullest box.
_WAIT = 15.0  # Likewise, by which a box that can wait is ranked lower.
_FIFTHS = np.linspace(0, 1, 5)  # The five edges of four quarters.


class Patches(NamedTuple):
    """Boxes that hold mass, and the logarithm of about the least that each holds."""

    boxes: np.ndarray  # (axis, low or high, box)
    log_mass: np.ndarray
    highest: float  # The greatest log-density met.


def _cut(boxes: np.ndarray, axis: int) -> np.ndarray:
    """Each box in four: (axis, low or high, quarter, box)."""
    edges = boxes[axis, 0] + (boxes[axis, 1] - boxes[axis, 0]) * _FIFTHS[:, None]
    quarters = np.repeat(boxes[:, :, None], 4, axis=2)
    quarters[axis] = edges[:-1], edges[1:]
    return quarters


def _log_area(boxes: np.ndarray) -> np.ndarray:
    return np.log(boxes[:, 1] - boxes[:, 0]).sum(axis=0)


def _ceiling(formula: Formula, boxes: np.ndarray) -> np.ndarray:
    highest = bounds(formula, tuple(boxes[0]), tuple(boxes[1]))[1]
    return np.broadcast_to(np.fmax(highest, -np.inf).clip(max=1e300), boxes.shape[2:])  # Finite, to be subtracted.


def _refine(formula: Formula, boxes: np.ndarray, ceilings: np.ndarray, turn: int) -> tuple[np.ndarray, np.ndarray]:
    """Cut each box along the axis that rules out more mass. If neither does much, the axes take turns."""
    both = np.stack([_cut(boxes, turn % 2), _cut(boxes, 1 - turn % 2)], axis=2)
    found = _ceiling(formula, both)
    left = np.logaddexp.reduce(found - ceilings, axis=1).clip(-10)  # Under e⁻¹⁰, either cut will do.
    other = left[1] < left[0] - 0.25  # Clearly better: it leaves a fifth less.
    return np.where(other, both[:, :, 1], both[:, :, 0]).reshape(2, 2, -1), np.where(other, *found[::-1]).ravel()


@np.errstate(all="ignore")
def search(formula: Formula, log_f: Callable[[np.ndarray, np.ndarray], np.ndarray], edges: np.ndarray) -> Patches:
    """`log_f` is the formula's value. The first boxes lie between `edges` on both axes."""
    spans = np.array([edges[:-1], edges[1:]])
    new = np.array([np.repeat(spans, len(edges) - 1, axis=1), np.tile(spans, len(edges) - 1)])
    tops = _ceiling(formula, new)
    pool, ceilings, most = new[..., :0], tops[:0], tops[:0]
    patches, fullest, highest = [], -np.inf, -np.inf
    for turn in range(_ROUNDS):
        places = new[:, :1] + (new[:, 1:] - new[:, :1]) * np.array([0.01, 0.5, 0.99])[:, None]  # Sides and middle.
        values = log_f(places[0, :, None], places[1])
        least, area = values.min(axis=(0, 1)), _log_area(new)
        level = tops - least < _LEVEL
        patches.append((new[..., level], (least + area)[level]))
        fullest, highest = max(fullest, patches[-1][1].max(initial=-np.inf)), max(highest, values.max())
        open_ = ~level & (np.diff(new, axis=1) > 1e-14 * abs(new[:, :1])).all(axis=(0, 1))  # Wider than rounding.
        pool, ceilings = np.concatenate([pool, new[..., open_]], axis=2), np.r_[ceilings, tops[open_]]
        # Following the rim of mass already found could use up every cut, so it waits.
        rim = np.tile(level.reshape(4, -1).any(axis=0), 4) & (tops - values.max(axis=(0, 1)) < _LEVEL) if turn else 0
        most = np.r_[most, (tops + area - _WAIT * rim)[open_]]
        order = np.argsort(-most, kind="stable")[: np.count_nonzero(most > fullest - _NEGLIGIBLE)]
        if not len(order):
            break
        # A formula whose terms cancel has wild bounds far out. They must not crowd out the credible ones.
        credible = ceilings[order] < highest + _NEGLIGIBLE
        rank = np.where(credible, credible.cumsum(), (~credible).cumsum())
        chosen, kept = order[rank <= _BATCH], order[(rank > _BATCH) & (rank <= _POOL)]
        new, tops = _refine(formula, pool[..., chosen], ceilings[chosen], turn)
        pool, ceilings, most = pool[..., kept], ceilings[kept], most[kept]
    boxes, log_mass = (np.concatenate(parts, axis=-1) for parts in zip(*patches, strict=True))
    held = log_mass > fullest - _NEGLIGIBLE
    return Patches(boxes[..., held], log_mass[held], highest)
