"""The Gibbs tab's parameters, the values that a new target or sampler suggests, and the presets."""

import math
from collections.abc import Mapping
from typing import Any

from mcviz.core.draws import Remedy
from mcviz.core.formula import FUNCTIONS, parse
from mcviz.core.model import Witnesses
from mcviz.core.params import Choice, Flag, Integer, Number, Text, Values
from mcviz.core.spec import Preset
from mcviz.sim.gibbs import samplers, targets
from mcviz.sim.gibbs.moves import MOST_LEAPS
from mcviz.sim.gibbs.samplers import GIBBS, SAMPLERS, Sampler
from mcviz.sim.gibbs.targets import BUILT_IN, START, Target, normal

_REACH = 1e15  # The limit on starts and steps: far beyond where any mass may lie.


def _centre(of: str) -> Number[float]:
    return Number(
        f"Proposal centre {of}", f"The mean of {of} under the independence sampler's proposal.",
        0.0, -_REACH, _REACH, slider=(-4, 4), advanced=True, when=lambda p: not sampler(p).local,
    )  # fmt: skip


def _start(of: str, default: float) -> Number[float]:
    help = f"The first chain's start in {of}. Click the picture to move it."
    return Number(f"Start {of}", help, default, -_REACH, _REACH, slider=(-4, 4), advanced=True)


class Params(Values):
    target = Choice("Target", "The distribution to sample.", "normal", targets.LABELS)
    rho = Number("Correlation ρ", "The correlation of θ₁ and θ₂.", 0.7, -0.9999, 0.9999,
                 slider=(-0.99, 0.99), when=target.among("normal"))  # fmt: skip
    log_density = Text(
        "Log-density",
        "The logarithm of your own density, up to a constant, in x (θ₁) and y (θ₂). It may use numbers, + - * / ^, "
        f"comparisons, pi, e, inf and {', '.join(sorted(FUNCTIONS))}.",
        "-(x^2 + y^2)/2 + sin(3*x)", parse, when=target.among("custom"),
    )  # fmt: skip
    sampler = Choice("Sampler", "How moves are proposed. Off the normal, Gibbs takes a slice step in each coordinate.",
                     "gibbs", samplers.LABELS)  # fmt: skip
    scale = Number(
        "Step size",
        "The proposal's standard deviation in θ₁; for HMC the leapfrog step, and for a slice the bracket's width. "
        "A new sampler or target brings its own.",
        3.0, 1e-30, _REACH, slider=(0.01, 100), log=True, when=lambda p: sampler(p) is not GIBBS,
    )  # fmt: skip
    leaps = Integer("Leapfrog steps", "How many leapfrog steps make one HMC trajectory.", 10, 1, MOST_LEAPS,
                    when=lambda p: sampler(p).proposes == "trajectory")  # fmt: skip
    hastings = Flag("Hastings correction", "Without it, an asymmetric proposal samples the wrong distribution.", True,
                    when=lambda p: sampler(p).asymmetric)  # fmt: skip
    stretch = Number("θ₂ step ÷ θ₁ step", "How much longer steps are in θ₂ than in θ₁.", 1.0, 1e-45, 1e45,
                     slider=(0.1, 10), log=True, advanced=True, when=lambda p: sampler(p) is not GIBBS)  # fmt: skip
    centre1, centre2 = _centre("θ₁"), _centre("θ₂")
    start1, start2 = _start("θ₁", START[0]), _start("θ₂", START[1])


def target(p: Params) -> Target:
    return normal(p.rho) if p.target == "normal" else BUILT_IN.get(p.target) or Target(p.log_density)


def sampler(p: Params) -> Sampler:
    """Gibbs draws exactly from the normal's conditionals, and by a slice step from any other's."""
    return GIBBS if p.sampler == "gibbs" and p.target == "normal" else SAMPLERS[p.sampler]


def same_target(a: Params, b: Params) -> bool:
    """Whether they differ in ρ at most."""
    return a.target == b.target and (a.target != "custom" or a.log_density == b.log_density)


def _tuning(p: Params, aim: Target) -> dict[str, float]:
    method = sampler(p)
    (centre1, spread1), (centre2, spread2) = aim.extent()
    across, up = method.gauge(aim)
    if 0.6 < up / across < 1.6 and method.local:  # Nearly round: one step serves both axes.
        across = up = min(across, up)
    return {
        "scale": float(f"{method.reach * across:.2g}"),
        "stretch": float(f"{up / across:.2g}"),
        "centre1": round(centre1, 1 - math.floor(math.log10(spread1))),
        "centre2": round(centre2, 1 - math.floor(math.log10(spread2))),
    }


def implied(changes: Mapping[str, Any], current: Params) -> dict[str, Any]:
    """A typed density selects itself; a new target brings its start, and it or a new sampler a fitting step."""
    further: dict[str, Any] = {"target": "custom"} if "log_density" in changes else {}
    p = Params({**current, **further, **changes})
    if not same_target(p, current):
        further["start1"], further["start2"] = target(p).start()
    if not same_target(p, current) or p.sampler != current.sampler:
        further |= _tuning(p, target(p))
    return further


def witnesses(p: Params, steps: int) -> Witnesses:
    """Slice steps need no tuning, and reach into narrow places that the others miss."""
    safe = Params({**p, "sampler": "gibbs"})
    return Witnesses(Params({**safe, **_tuning(safe, target(p))}), 8, min(max(steps // 2, 1 << 14), 1 << 18))


def remedies(p: Params) -> list[Remedy]:
    method = sampler(p)
    if method.asymmetric and not p.hastings:
        return [Remedy("Turn the Hastings correction on", {"hastings": True})]
    usual = {name: value for name, value in _tuning(p, target(p)).items() if name in ("scale", "stretch")}
    found = []
    if method is not GIBBS and not 2 / 3 < p.scale / usual["scale"] < 1.5:
        found.append(Remedy(f"Take {'smaller' if p.scale > usual['scale'] else 'larger'} steps", usual))
    if p.sampler != "gibbs":
        found.append(Remedy(f"Use {'Gibbs' if p.target == 'normal' else 'slice within Gibbs'}", {"sampler": "gibbs"}))
    return found


PRESETS = {
    "in-turn": Preset(
        "One coordinate at a time",
        watch="Each step draws θ₁ given θ₂, then θ₂ given θ₁. It starts slowly and gathers speed, and the draws fill "
        "in the target.",
        speed=300, slow_start=True,
    ),
    "figure-3": Preset(
        "Figure 3",
        watch="Ten steps from (−2, −2). Each draws θ₁ given θ₂, then θ₂ given θ₁, so every move is parallel to an "
        "axis. Click anywhere to start again from there.",
        steps=10, speed=1,
    ),
    "high-correlation": Preset(
        "ρ = 0.99", {"rho": 0.99},
        "Gibbs creeps along the ridge: τ is near 100, and after 1,000 steps the table still distrusts the mean. "
        "Drag ρ down to see it recover.",
        steps=1000, speed=100,
    ),
    "small-steps": Preset(
        "Steps too small", {"sampler": "random-walk", "scale": 0.03},
        "Nearly every proposal is accepted, yet the chain has seen little of the target, and the table says so. "
        "Raise the step size until about a third are accepted.",
        steps=5000, speed=500,
    ),
    "large-steps": Preset(
        "Steps too large", {"sampler": "random-walk", "scale": 25},
        "Nearly every proposal lands where there is no mass, so the chain sits still for hundreds of steps, and "
        "the table distrusts it.",
        steps=5000, speed=500,
    ),
    "missed-mode": Preset(
        "A missed mode", {"target": "two-modes", "sampler": "random-walk", "scale": 0.6, "stretch": 1},
        "Each chain mixes well inside one mode, and alone would have R̂ near 1. Only their disagreement gives the "
        "other mode away. A step size of 5 lets them cross.",
        steps=20_000, speed=1000, chains=4,
    ),
    "no-hastings": Preset(
        "No Hastings correction", {"sampler": "independence", "hastings": False, "centre1": 1, "centre2": 1},
        "The chain mixes well and is wrong: it leans towards its proposal, centred on (1, 1), and disagrees with "
        "the exact mean. Turn the correction back on.",
        steps=10_000, speed=1000,
    ),
}  # fmt: skip
