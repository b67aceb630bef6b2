"""The Ising page: the lattice or Figure 2's four pictures, traces, distributions, correlations and hysteresis."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mcviz.params import Values
from mcviz.plots import diagnostics, traces
from mcviz.plots.lattice import SPINS, spins_plot, write_png
from mcviz.plots.marks import Axis, Curve, Mark, Plot, Points
from mcviz.plots.page import Act, Export, Page, Panel, Point, View
from mcviz.sim.ising import STAGES, applied_field, correlation
from mcviz.sim.ising.exact import CRITICAL
from mcviz.snapshot import RunSnapshot


def _lattice(view):
    return spins_plot(view.snapshot.picture.sites, "", SPINS * 2)


class IsingPage(Page):
    def panels(self, p: Values) -> Sequence[Panel]:
        return (Panel("lattice", "Lattice", _lattice), traces.trace_panel("energy", "Energy"))


PAGE = IsingPage()
