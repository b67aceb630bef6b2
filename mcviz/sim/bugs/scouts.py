"""A search for modes that the usual starts do not lead to, by brief chains from far and wide."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.files.model_data.starts import packed
from mcviz.sim.bugs.program import Program

_MOST_UNKNOWNS = 12  # With more, chance starts find little, and brief chains do not settle.
_SCOUTS, _FURTHEST = 32, 1000  # The second is in multiples of the usual scatter.
_ADAPTING, _LOOKS, _APART = 240, 12, 10  # Steps; then how often it is looked at, and the steps between.
_WORK = 2e7  # For each, in nanoseconds by count.
_NEGLIGIBLE = 9.0  # The logarithm of how many times lighter than the heaviest a mode may be.
_DISTINCT = 10.0  # Standard deviations.


class Mode(NamedTuple):
    values: np.ndarray  # (looks, unknowns)
    weight: float  # Roughly the logarithm of its mass: its height, and its width in each real unknown.

    def distance(self, other: "Mode") -> float:
        gaps = abs(self.values.mean(axis=0) - other.values.mean(axis=0))
        spreads = np.maximum(self.values.std(axis=0), other.values.std(axis=0))
        return float((gaps[spreads > 0] / spreads[spreads > 0]).max(initial=0))


@np.errstate(all="ignore")
def _scouted(
    program: Program, constants: Mapping[int, float], start: np.ndarray, rng: np.random.Generator
) -> Mode | None:
    scheme = program.scheme
    memory, rows, seen = scheme.memory(rng), np.empty((_APART, scheme.width)), []
    scheme.begin(memory, start, constants, _ADAPTING)
    for _ in range(_ADAPTING // _APART + _LOOKS):
        scheme.advance(memory, rows)
        seen.append(scheme.values(memory))
        if scheme.work(memory) > _WORK:
            return None
    values = np.array(seen[-_LOOKS:])
    height = np.mean([program.starts.height(constants, each) for each in values[::3]])
    real = ~(values == np.rint(values)).all(axis=0)
    weight = float(height + np.log(values[:, real].std(axis=0)).sum())
    return Mode(values, weight) if np.isfinite(weight) else None


def _modes(program: Program, overrides: Mapping[str, float]) -> Iterator[Mode]:
    constants, rng, size = program.addressed(overrides), np.random.default_rng(0), len(program.posterior.free)
    usual = program.carried_over(program.first, overrides, 0)
    wide = (
        program.starts.scattered(constants, scale * rng.normal(size=size))
        for scale in np.geomspace(1, _FURTHEST, _SCOUTS)
    )
    return filter(None, (_scouted(program, constants, start, rng) for start in (usual, *wide) if start is not None))


@lru_cache(maxsize=8)
def starts_in_each_mode(program: Program, overrides: Mapping[str, float], most: int) -> Dataset | None:
    """For a small model that has several modes of some weight, and otherwise None."""
    if not 0 < len(program.posterior.free) <= _MOST_UNKNOWNS:
        return None
    found = sorted(_modes(program, overrides), key=lambda mode: -mode.weight)
    distinct: list[Mode] = []
    for mode in found:
        if mode.weight > found[0].weight - _NEGLIGIBLE and all(mode.distance(other) > _DISTINCT for other in distinct):
            distinct.append(mode)
    if len(distinct) < 2:
        return None
    return Dataset("modes", packed([_by_name(program, mode.values[-1]) for mode in distinct[:most]]))


def _by_name(program: Program, values: np.ndarray) -> dict[str, np.ndarray]:
    image = np.full(program.network.graph.size, np.nan)
    image[program.posterior.free] = values
    arrays = {
        name: image[each.addresses].reshape(each.shape, order="F") for name, each in program.network.variables.items()
    }
    return {name: array for name, array in arrays.items() if not np.isnan(array).all()}
