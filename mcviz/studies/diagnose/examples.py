"""Chains to practise on, from the random-walk Metropolis program that a student would write."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mcviz.files.chains import Chains, from_arrays


@dataclass(frozen=True)
class Example:
    """The target is a standard normal, or two of them at ±`modes`."""

    title: str
    watch: str
    scale: float = 2.4
    starts: Sequence[float] = (0.0,)
    modes: float = 0.0
    steps: int = 5000


EXAMPLES = {
    "healthy": Example(
        "Long enough",
        "In this example all is well: four chains overlap, and the ESS grows with their length. Drop your own files "
        "here.",
        starts=(-2, -1, 1, 2),
    ),
    "small-steps": Example(
        "Steps too small",
        "Nearly every proposal is accepted, yet the chain only wanders: 5,000 steps are worth a few dozen draws.",
        scale=0.15,
    ),
    "far-start": Example(
        "A far start",
        "The first steps drag the mean away from 0. Press Drop the burn-in, and it earns its error bar.",
        scale=1.5, starts=(150,), steps=10_000,
    ),
    "two-modes": Example(
        "A missed mode",
        "Each chain looks healthy alone. Only R̂ and the rank plot, which compare them, show that they disagree.",
        starts=(-12, 12), modes=12,
    ),
}  # fmt: skip


def example(name: str, seed: int) -> Chains | None:
    if name not in EXAMPLES:
        return None
    chosen, rng = EXAMPLES[name], np.random.default_rng(seed)
    draws = np.empty((len(chosen.starts), chosen.steps))
    for chain, x in zip(draws, chosen.starts, strict=True):
        moves, slack = rng.normal(0, chosen.scale, chosen.steps), rng.exponential(2, chosen.steps)
        for i, (move, allowed) in enumerate(zip(moves.tolist(), slack.tolist(), strict=True)):
            if (abs(x + move) - chosen.modes) ** 2 - (abs(x) - chosen.modes) ** 2 < allowed:
                x += move
            chain[i] = x
    return from_arrays({"x": draws})
