"""The Ising page: which plots it shows, its files and its notes."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from mcviz.core.errors import InputError
from mcviz.files.atomic import write_whole
from mcviz.files.csv import lines
from mcviz.plots.lattice import write_png
from mcviz.plots.page import Button, Change, Export, Page, Panel, RunView
from mcviz.plots.pages.ising import measurements, pictures
from mcviz.plots.pages.ising.explain import at_stage, explain
from mcviz.plots.traces import trace_panel
from mcviz.sim.ising import STAGES, Params, applied_field
from mcviz.sim.ising.exact import CRITICAL


def _write_lattice(view: RunView[Params], path: Path) -> None:
    write_png(view.snapshot.picture.sites & 1, path)


def _write_loop(view: RunView[Params], path: Path) -> None:
    """The first chain's magnetisation beside the field at each step of the current segment."""
    run = view.snapshot
    if not view.params.ramp:
        raise InputError("there is no hysteresis loop to write: set the field ramp above 0")
    first = run.draws.first_row(0)
    steps = run.trace.steps(np.arange(first, run.trace.rows))
    columns = steps, applied_field(run.params, steps), run.draws.kept("magnetisation", 0)[0]
    write_whole(path, b"step,field,magnetisation\n" + lines(columns))


class IsingPage(Page[Params]):
    speed = 600.0
    notes = r"""
Each site holds a spin, −1 (white) or +1 (black), and neighbours like to agree (§2 of the paper):

$$P(x) \propto \exp\left(\beta \sum_{s \sim t} x_s x_t + \alpha \sum_s x_s\right)$$

Here β = 1/T and α = h/T. Below Tc = 2.269 one colour takes over; above it the lattice is disordered.

A **Metropolis** step visits every site, proposes +1 or −1 at random, and accepts with probability

$$\min\left(1,\; e^{-\Delta H / T}\, \frac{q(\mathrm{current})}{q(\mathrm{proposed})}\right)$$

The **heat bath** draws the spin afresh given its neighbours. Near Tc both are slow, because domains are large
and single flips only nibble at them. **Wolff** and **Swendsen-Wang** flip whole clusters instead, joining like
neighbours with probability

$$p = 1 - e^{-2/T}$$

With no field the exact ⟨m⟩ is 0. A cold lattice that keeps one colour never finds that out, so watch |m|.
"""
    exports = (
        Export("lattice", "Lattice, one pixel a spin", (".png",), _write_lattice),
        Export("loop", "Hysteresis loop", (".csv",), _write_loop),
    )

    def panels(self, p: Params) -> Sequence[Panel]:
        stroke = None if p.brush == "pan" else pictures.paint
        main = [Panel("lattice", "Lattice", pictures.lattice, animated=True, explain=explain, stroke=stroke)]
        if p.stages:
            main = [
                Panel(f"step-{n}", f"Step {n}", partial(pictures.stage, i), animated=True, explain=partial(at_stage, i))
                for i, n in enumerate(STAGES)
            ]
        traces = [trace_panel("energy", "Energy"), trace_panel("magnetisation", "Magnetisation")]
        if p.ramp:
            return [*main, Panel("loop", "Hysteresis loop", measurements.loop), *traces]
        histograms = [
            Panel(f"{name}-law", title, partial(measurements.histogram, name, title), sheet="Distributions", heavy=True)
            for name, title in (("energy", "Histogram of the energy"), ("magnetisation", "Histogram of m"))
        ]
        return [
            *main,
            *traces,
            *histograms,
            trace_panel("abs_magnetisation", "Size of the magnetisation", "Mixing"),
            Panel("forgetting", "Autocorrelation in time", measurements.forgetting, sheet="Mixing", heavy=True),
            Panel("correlation", "Spin correlation", measurements.correlations, sheet="Correlation", heavy=True),
        ]

    def headline(self, view: RunView[Params]) -> str:
        p = view.params
        field = float(applied_field(p, np.array(view.snapshot.step)))
        ratio = p.temperature / CRITICAL
        phase = "Critical" if abs(ratio - 1) < 1e-3 else "Ordered" if ratio < 1 else "Disordered"
        alpha = f"{field / p.temperature:+.3f}" if p.ramp else f"{field / p.temperature:.4g}"
        numbers = f"T/Tc = {ratio:.5g}   β = 1/T = {1 / p.temperature:.5g}   α = h/T = {alpha}"
        return ("" if p.field or p.ramp else f"{phase}:   ") + numbers.replace("-", "−")

    def buttons(self, p: Params) -> Sequence[Button]:
        if p.stages:
            return [Button("Show the live lattice", "Leave the four pictures.", lambda view: Change({"stages": False}))]
        label, ramp = ("Stop the field ramp", 0) if p.ramp else ("Ramp the field", 0.5)
        help = "Sweep the field to and fro, to draw the hysteresis loop."
        return [Button(label, help, lambda view: Change({"ramp": ramp}))]


PAGE = IsingPage()
