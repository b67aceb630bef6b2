"""The plots of a Hamiltonian sampler's energy, and of the depth of its trees."""

import numpy as np

from mcviz.core.draws import TREE_DEPTH
from mcviz.plots.marks import Axis, Band, Bars, Curve, Mark, Plot, Rules
from mcviz.plots.page import View
from mcviz.plots.samples import NO_DRAWS, sample
from mcviz.plots.smoothing import density
from mcviz.stats import hamiltonian

_LISTED = 4  # Chains whose E-BFMI the title gives one by one.
_DEEPEST = 64


def energy(view: View) -> Plot:
    """A step that changes the energy by much less than the energy's own spread explores the tails slowly."""
    if (found := hamiltonian.energies(view.draws, view.burn_in)).shape[1] < 3 or not found.size:
        return Plot("Energy", message=NO_DRAWS)
    marks: list[Mark] = []
    centred = found - found.mean(axis=1, keepdims=True)
    for values, colour, label in ((centred, "c0", "marginal"), (np.diff(found), "c1", "transition")):
        x, y = density(values.ravel())
        marks.append(Band(x, np.zeros_like(y), y, colour=colour, compared=False))
        marks.append(Curve(x, y, dashed=label == "transition", colour=colour, label=label))
    own = hamiltonian.bfmi(found)
    told = ", ".join(f"{one:.2f}" for one in own) if len(own) <= _LISTED else f"{own.min():.2f} to {own.max():.2f}"
    remark = " (too low)" if own.min() < hamiltonian.LOW_BFMI else " (raised by thinning)" * (view.draws.trace.thin > 1)
    return Plot(
        f"Energy: E-BFMI {told}{remark}", marks, Axis("energy less its mean, or its change"), Axis("density", 0)
    )


def tree_depth(view: View) -> Plot:
    (depths,), remark = sample(view, [TREE_DEPTH])
    if not (depths := depths[depths >= 0]).size:
        return Plot("Tree depth", message=NO_DRAWS)
    limit = min(float(hamiltonian.depth_limits(view.draws).min()), _DEEPEST)
    shares = np.bincount(depths.clip(max=_DEEPEST).astype(int), minlength=int(limit) + 1) / depths.size
    at = np.arange(len(shares))
    marks: list[Mark] = [Bars(at - 0.4, at + 0.4, shares), Rules("x", [limit], colour="alarm", label="limit")]
    count = hamiltonian.saturated(view.draws, view.burn_in)
    x = Axis("depth", -0.6, len(at) - 0.4, ticks={int(depth): str(depth) for depth in at})
    return Plot(
        f"Tree depth: {f'{count:,}' if count else 'none'} at the limit{remark}", marks, x, Axis("share of transitions")
    )
