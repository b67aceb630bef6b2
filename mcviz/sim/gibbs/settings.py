"""The Gibbs tab's parameters, the values that a new target or sampler suggests, and the remedies."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from mcviz.core.draws import Remedy
from mcviz.core.formula import FUNCTIONS, parse
from mcviz.core.model import Witnesses
from mcviz.core.params import Choice, Expression, Flag, Integer, Number, Values
from mcviz.sim.gibbs import peaks, samplers, targets
from mcviz.sim.gibbs.moves import MOST_LEAPS, Pair
from mcviz.sim.gibbs.samplers import GIBBS, SAMPLERS, Sampler
from mcviz.sim.gibbs.targets import BUILT_IN, NON_CENTRED, START, Target, normal

_REACH = 1e15  # The limit on starts and steps: far beyond where any mass may lie.
_RIDGE = 3.0  # A coordinate's spread over its spread given the other: ρ = 0.94 for a normal.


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
    form = Choice("Form", "Non-centred, the sampler moves z = θ₁ exp(−θ₂/2) in place of θ₁. The table still has θ₁.",
                  "centred", {"centred": "Centred", "non-centred": "Non-centred"},
                  when=target.among("funnel"))  # fmt: skip
    log_density = Expression(
        "Log-density",
        "The logarithm of your own density, up to a constant, in x (θ₁) and y (θ₂). It may use numbers, + - * / ^, "
        f"comparisons, pi, e, inf and {', '.join(sorted(FUNCTIONS))}. Definitions such as r = hypot(x, y); may come "
        "first, and # begins a comment.",
        "-(x^2 + y^2)/2 + sin(3*x)", parse, when=target.among("custom"),
    )  # fmt: skip
    sampler = Choice("Sampler", "How moves are proposed. Off the normal, Gibbs takes a slice step in each coordinate.",
                     "gibbs", samplers.LABELS)  # fmt: skip
    scale = Number(
        "Step size",
        "The proposal's standard deviation in θ₁; for HMC the leapfrog step, and for a slice the bracket's width. "
        "A new sampler or target brings its own. A sampler that adapts only begins with it.",
        3.0, 1e-30, _REACH, slider=(0.01, 100), log=True, when=lambda p: sampler(p) is not GIBBS,
    )  # fmt: skip
    leaps = Integer("Leapfrog steps", "How many leapfrog steps make one HMC trajectory.", 10, 1, MOST_LEAPS,
                    when=lambda p: sampler(p).proposes == "trajectory")  # fmt: skip
    hastings = Flag("Hastings correction", "Without it, an asymmetric proposal samples the wrong distribution.", True,
                    when=lambda p: sampler(p).asymmetric)  # fmt: skip
    halving = Flag("Halve rough steps", "NUTS takes a leapfrog step that changes the energy much again, in halves. "
                   "Without that it diverges where Stan would.", True, when=sampler.among("nuts"))  # fmt: skip
    rungs = Integer("Rungs", "How many temperatures the ladder has. A new target brings a fitting number.", 8, 2,
                    peaks.MOST_RUNGS, when=sampler.among("tempering"))  # fmt: skip
    peaks = Flag("Aim at the peaks", "The hottest rung also draws near each peak that the quadrature found. It is set "
                 "for a target whose peaks heating alone would seldom visit.", False,
                 when=sampler.among("tempering"))  # fmt: skip
    adapt = Integer("Warm-up", "Steps in which the sampler tunes itself, after every change. No statistic uses them.",
                    1000, 0, 10**7, slider=(0, 5000), advanced=True, when=lambda p: sampler(p).adapts)  # fmt: skip
    adapt_delta = Number("Target acceptance", "What NUTS tunes its step to. A higher one gives smaller steps.", 0.8,
                         0.1, 0.999, slider=(0.5, 0.99), advanced=True, when=sampler.among("nuts"))  # fmt: skip
    stretch = Number("θ₂ step ÷ θ₁ step", "How much longer steps are in θ₂ than in θ₁.", 1.0, 1e-45, 1e45,
                     slider=(0.1, 10), log=True, advanced=True, when=lambda p: sampler(p) is not GIBBS)  # fmt: skip
    centre1, centre2 = _centre("θ₁"), _centre("θ₂")
    start1, start2 = _start("θ₁", START[0]), _start("θ₂", START[1])


def target(p: Params) -> Target:
    return normal(p.rho) if p.target == "normal" else BUILT_IN.get(p.target) or Target(p.log_density)


def non_centred(p: Params) -> bool:
    return p.target == "funnel" and p.form == "non-centred"


def sampled(p: Params) -> Target:
    """The target in the coordinates that the sampler moves."""
    return NON_CENTRED if non_centred(p) else target(p)


@np.errstate(all="ignore")
def to_sampled(p: Params, x: Any, y: Any) -> Pair:
    """Those coordinates, of points in the target's own."""
    return (x * np.exp(-y / 2), y) if non_centred(p) else (x, y)


@np.errstate(all="ignore")
def to_target(p: Params, x: Any, y: Any) -> Pair:
    return (x * np.exp(y / 2), y) if non_centred(p) else (x, y)


def sampler(p: Params) -> Sampler:
    """Gibbs draws exactly from the normal's conditionals, and by a slice step from any other's."""
    return GIBBS if p.sampler == "gibbs" and p.target == "normal" else SAMPLERS[p.sampler]


def same_target(a: Params, b: Params) -> bool:
    """Whether they differ in ρ at most."""
    return a.target == b.target and (a.target != "custom" or a.log_density == b.log_density)


def _ladder(p: Params) -> dict[str, Any]:
    peaked = peaks.needs_peaks(sampled(p))
    return {"peaks": peaked, "rungs": peaks.rungs(sampled(p), peaked)}


def _tuning(p: Params) -> dict[str, Any]:
    method, aim = sampler(p), sampled(p)
    (centre1, spread1), (centre2, spread2) = aim.extent()
    across, up = method.gauge(aim)
    if 0.6 < up / across < 1.6 and method.local:  # Nearly round: one step serves both axes.
        across = up = min(across, up)
    return {
        "scale": float(f"{method.reach * across:.2g}"),
        "stretch": float(f"{up / across:.2g}"),
        "centre1": round(centre1, 1 - math.floor(math.log10(spread1))),
        "centre2": round(centre2, 1 - math.floor(math.log10(spread2))),
    } | (_ladder(p) if p.sampler == "tempering" else {})


def implied(changes: Mapping[str, Any], current: Params) -> dict[str, Any]:
    """A typed density selects itself; a new target brings its start, and it or a new sampler a fitting step."""
    further: dict[str, Any] = {"target": "custom"} if "log_density" in changes else {}
    p = Params({**current, **further, **changes})
    if not same_target(p, current):
        further["start1"], further["start2"] = target(p).start()
    if not same_target(p, current) or p.sampler != current.sampler or non_centred(p) != non_centred(current):
        further |= _tuning(p)
    if p.sampler == "tempering" and "peaks" in changes:
        further["rungs"] = peaks.rungs(sampled(p), p.peaks)
    return further


def witnesses(p: Params, steps: int) -> Witnesses:
    """Slice steps need no tuning, and reach into narrow places that the others miss. Only tempering weighs modes."""
    if p.sampler == "tempering":
        aimed = {"peaks": True, "rungs": peaks.rungs(sampled(p), True), "adapt": Params.adapt.default}
        safe = Params({**p, **_tuning(p), **aimed})
        return Witnesses(safe, 4, min(max(steps // 4, 1 << 12), 1 << 15) + safe.adapt)
    safe = Params({**p, "sampler": "gibbs"})
    return Witnesses(Params({**safe, **_tuning(safe)}), 8, min(max(steps // 2, 1 << 14), 1 << 18))


def _has_ridge(p: Params) -> bool:
    return max(np.divide(sampled(p).spreads(), sampled(p).widths())) > _RIDGE


def _cures(p: Params) -> list[Remedy]:
    """For what is hard about the target, whatever the steps."""
    aim = sampled(p)
    if p.target == "funnel" and not non_centred(p):
        return [Remedy("Use the non-centred form", {"form": "non-centred"})]
    if p.sampler == "tempering":
        usual = _ladder(p)
        aimed = [Remedy("Aim at the peaks", {"peaks": True})] * (not p.peaks)
        return [Remedy("Use more rungs", usual)] * (p.rungs < usual["rungs"]) + aimed
    if peaks.has_modes(aim):
        return [Remedy("Use parallel tempering", {"sampler": "tempering"})]
    learnt = p.sampler == "nuts" or (p.sampler == "adaptive" and p.target == "normal")
    if _has_ridge(p) and not learnt:
        cures = {"nuts": "Use NUTS", "adaptive": "Use adaptive Metropolis"}
        return [Remedy(label, {"sampler": name}) for name, label in cures.items() if name != p.sampler]
    return []


def remedies(p: Params) -> list[Remedy]:
    method = sampler(p)
    if method.asymmetric and not p.hastings:
        return [Remedy("Turn the Hastings correction on", {"hastings": True})]
    usual = {name: value for name, value in _tuning(p).items() if name in ("scale", "stretch")}
    found = _cures(p)
    if method.adapts and p.adapt < Params.adapt.default * (10 if p.sampler == "adaptive" else 1):
        found.append(Remedy("Warm up for longer", {"adapt": max(4 * p.adapt, Params.adapt.default)}))
    if p.sampler == "nuts" and not p.halving:
        found.append(Remedy("Halve rough steps", {"halving": True}))
    if method is not GIBBS and not method.adapts and not 2 / 3 < p.scale / usual["scale"] < 1.5:
        found.insert(len(found[:1]), Remedy(f"Take {'smaller' if p.scale > usual['scale'] else 'larger'} steps", usual))
    learns_ridge = method.adapts and p.target == "normal" and _has_ridge(p)  # Gibbs would only creep along it.
    if p.sampler not in ("gibbs", "tempering") and not learns_ridge:
        found.append(Remedy(f"Use {'Gibbs' if p.target == 'normal' else 'slice within Gibbs'}", {"sampler": "gibbs"}))
    return found
