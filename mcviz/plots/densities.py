"""The selected quantity's density in each chain."""

import numpy as np

from mcviz.plots import choosing, traces
from mcviz.plots.histogram import height_axis
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Points
from mcviz.plots.page import View
from mcviz.plots.samples import NO_DRAWS, sample
from mcviz.plots.smoothing import density
from mcviz.plots.theme import series

_DRAWS = 200_000
_LEVELS = 40  # Up to which a discrete quantity has a probability for each.


def _shares(values: np.ndarray, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return levels, (values == levels[:, None]).sum(axis=1) / max(np.count_nonzero(~np.isnan(values)), 1)


def densities(view: View) -> Plot:
    quantity, chains = choosing.selected(view), view.draws.trace.chains
    (values,), remark = sample(view, [quantity.name], _DRAWS)
    title = f"Density by chain{traces.chains_remark(view)}{remark}"
    if not (levels := np.unique(values[~np.isnan(values)])).size:
        return Plot(title, message=NO_DRAWS)
    discrete = len(levels) == 1 or bool(quantity.spacing and len(levels) <= _LEVELS)
    parts = values.reshape(chains, -1)[traces.drawn_chains(chains)]
    labels = [f"chain {c + 1}" for c in range(chains)[traces.drawn_chains(chains)]]
    if chains == 1:  # It can only be compared with itself.
        parts, labels = np.array_split(values, 2), ["1st half", "2nd half"]
    # Beside a pinned run, colours tell runs apart and not chains.
    compared, marks = view.compared, list[Mark]()
    for c, part in enumerate([*parts, values]):
        x, y = _shares(part, levels) if discrete else density(part)
        whole = c == len(parts)
        colour = "c0" if compared else "ink" if whole else series(c)
        label = "" if compared else "all" if whole else labels[c] * (chains <= traces.MOST_CHAINS)
        name = "all" if whole else labels[c]
        alpha = 1 if whole else 0.35 if compared else 0.85
        marks += [Curve(x, y, 2.2 if whole else 1.2, colour=colour, alpha=alpha, label=label, name=name)]
        marks += [Points(x, y, 6, colour=colour, alpha=alpha, name=name)] * discrete
    return Plot(title, marks, Axis(quantity.label), height_axis(spacing=(quantity.spacing or 1) * discrete))
