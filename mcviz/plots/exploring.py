"""The sheets that any stationary draws get beside their diagnostics: pairs, a forest, and the checks of NUTS."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from mcviz.core.draws import ENERGY, TREE_DEPTH, Draws
from mcviz.plots import densities, forest, hamiltonian, pairs
from mcviz.plots.page import Panel
from mcviz.stats.hamiltonian import depth_limits, varies

_PAIRS = Panel("pairs", "Pairs", pairs.pairs, sheet="Pairs", heavy=True, alone=True, by_name=True, settings=["pair"])
_FOREST = Panel("forest", "Forest plot", forest.forest, sheet="Forest", heavy=True, alone=True, by_name=True,
                click=forest.choose_row)  # fmt: skip
_DENSITIES = Panel("densities", "Density by chain", densities.densities, sheet="Forest", heavy=True, alone=True,
                   general=True)  # fmt: skip
_CHECKS = {
    ENERGY: Panel("energy", "Energy", hamiltonian.energy, sheet="NUTS", heavy=True, alone=True, by_name=True),
    TREE_DEPTH: Panel(
        "tree-depth", "Tree depth", hamiltonian.tree_depth, sheet="NUTS", heavy=True, alone=True, by_name=True
    ),
}


def reported(draws: Draws | None) -> list[str]:
    """The flags that are worth a plot. A depth that never varies is so only at the limit."""
    if not (draws and draws.trace.rows):
        return []
    limited = TREE_DEPTH in draws.trace and bool((draws.trace[TREE_DEPTH][:, -1] >= depth_limits(draws)).any())
    return [flag for flag in _CHECKS if varies(draws, flag) or (flag == TREE_DEPTH and limited)]


def panels(draws: Draws, own: Sequence[Panel], possible: bool = False) -> list[Panel]:
    """Those to add to a page's `own`. With `possible`, also those that further steps might bring."""
    flags = [flag for flag in _CHECKS if flag in draws.trace] if possible else reported(draws)
    keys, sheets = {panel.key for panel in own}, {panel.sheet for panel in own}
    several = len(list(islice((quantity for quantity in draws.quantities if not quantity.monitor), 2))) == 2
    offered = [*[_PAIRS] * several, _FOREST, _DENSITIES, *(_CHECKS[flag] for flag in flags)]
    wanted = [panel for panel in offered if panel.sheet not in sheets]
    return [replace(panel, key=f"{panel.key}-2") if panel.key in keys else panel for panel in wanted]
