"""The lattice as it is now, with its brush, and as it was at the four steps of Figure 2."""

import math

import numpy as np

from mcviz.plots.lattice import HIGHLIGHTED, SPINS, spins_plot
from mcviz.plots.marks import Plot
from mcviz.plots.page import Act, Point, RunView
from mcviz.sim.ising import STAGES, Params
from mcviz.sim.ising.phases import chequer
from mcviz.sim.lattice.clusters import ALGORITHMS


def lattice(view: RunView[Params]) -> Plot:
    run, p = view.snapshot, view.params
    sites, meaning = run.picture.sites, "white is −1"
    if p.coupling < 0 and p.patterns:
        sites, meaning = sites ^ chequer(p.size), "one colour for each pattern"
    title = f"{p.size}×{p.size} spins, {meaning}" + (", first chain" if run.trace.chains > 1 else "")
    if p.algorithm not in ALGORITHMS:
        return spins_plot(sites, title)
    if not view.slow:
        return spins_plot(sites, title, SPINS * 2)
    return spins_plot(sites, f"{title}; orange has just flipped", HIGHLIGHTED)


def stage(index: int, view: RunView[Params]) -> Plot:
    """Each picture follows the run from the stage before, and stops at its own."""
    run, size, step = view.snapshot, view.params.size, STAGES[index]
    if run.step >= step:
        spins = np.unpackbits(run.picture.stages[index], axis=1, count=size)
    elif run.step >= (0, *STAGES)[index]:
        spins, step = run.picture.sites & 1, run.step
    else:
        return Plot(f"Step {step}", equal=True, bare=True, message="Not reached yet")
    return spins_plot(spins, f"Step {step}: {1 - np.count_nonzero(spins) / size**2:.1%} white")


def paint(view: RunView[Params], start: Point, end: Point) -> Act | None:
    """The stroke runs between the centres of the sites under the mouse, so even the finest brush paints one."""
    p = view.params
    (row, column), (last_row, last_column) = (
        (math.floor(np.clip(p.size - y, -p.size, 2 * p.size)), math.floor(np.clip(x, -p.size, 2 * p.size)))
        for x, y in (start, end)
    )
    radius = max(0.5, p.brush_size * p.size / 200)
    for ends in ((row, last_row), (column, last_column)):
        if max(ends) < -radius or min(ends) > p.size - 1 + radius:
            return None  # Missing the lattice must not end the segment.
    stroke = {"row": row, "column": column, "down": last_row - row, "across": last_column - column}
    return Act("paint", {**stroke, "radius": radius, "spin": p.brush})
