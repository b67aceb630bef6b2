"""Logarithmic axes, dividers, and the numbers behind a plot."""

import csv
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcviz
from mcviz.engine import registry
from mcviz.plots import compose, layout
from mcviz.plots.figure import draw
from mcviz.plots.marks import Axis, Band, Bars, Curve, Image, Plot, Points
from mcviz.plots.page import Panel, View
from mcviz.plots.readings import has_numbers, read_off, write_numbers
from mcviz.plots.scales import fixed_scale, rescaled
from mcviz.workspace.view_state import ViewState, read_view
from tests.plots.test_pins import RNG, pinned, ran, studied

UP = (None, True)


def rows(view, key, tmp_path, pins=()):
    write_numbers(compose.numbers(view, key, pins), tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def column(table, name, **wanted):
    return [float(row[name]) for row in table if all(row[key] == value for key, value in wanted.items())]


def test_a_logarithmic_axis_holds_every_positive_bar_and_point_and_owns_up_to_the_rest():
    x = np.linspace(0, 40, 41)
    law, bars = Curve(x, np.exp(-(x**2)), colour="exact"), Bars([0, 1, 2], [1, 2, 3], [0.5, 0, 0.001])
    plot = rescaled(Plot("", [bars, law], y=Axis("density", 0)), UP)
    assert plot.y.label == "density"
    assert -3.5 < layout.limits(plot, "y")[0] < -3
    assert layout.limits(rescaled(Plot("", [law]), UP), "y")[0] > -7
    for mark in (Points([1, 2], [5, 1e-9], y_bars=([-1, 1e-9], [9, 1])), Curve([1, 2, 3], [1e-9, -4, 9], 1)):
        plot = rescaled(Plot("", [mark, Band([1, 2], [-1, 0], [2, 3])], y=Axis("m", -10, 10)), UP)
        low, high = layout.limits(plot, "y")
        assert (plot.y.label, high) == ("m (> 0)", 1)
        assert -10 < low < -9


@pytest.mark.parametrize(
    ("plot", "why"),
    [
        (Plot("", [Curve([1, 2], [-1, 0])]), "no value is above 0"),
        (Plot("", [Image(np.zeros((1, 1), np.uint8), (1, 2, 1, 2))]), "distort"),
        (Plot("", [Points([1], [1])], y=Axis(ticks={1: "a"})), "not one scale"),
    ],
)
def test_an_axis_that_cannot_be_logarithmic_says_why_and_stays_plain(plot, why):
    assert why in fixed_scale(plot, "y")
    assert not rescaled(plot, UP).y.log


@pytest.mark.parametrize("name", registry.models())
def test_every_plot_takes_either_scale_and_gives_its_numbers(name, tmp_path):
    run = ran(name, 300, **({"size": 4} if name in ("ising", "annealing", "potts") else {}))
    pins, panels = [pinned(run)], compose.all_panels(run.snapshot())
    views = [compose.full_view(run.snapshot(), logs={p.key: (log, log) for p in panels}) for log in (False, True)]
    for panel in panels:
        for view, log in zip(views, (False, True), strict=True):
            plot = compose.build(panel, view, pins)
            for which in "xy":
                assert plot.axis(which).log == log or fixed_scale(plot, which), panel.key
                low, high = layout.limits(plot, which)
                assert 0 < abs(high - low) < (40 if plot.axis(which).log else np.inf), panel.key
            read_off(plot, np.asarray, np.asarray, (0.5, 0.5), (0.5, 0.5))
        if has_numbers(plot):
            table = rows(views[0], panel.key, tmp_path, pins)
            assert table, panel.key
            assert all(row["series"] and None not in row for row in table), panel.key


def test_a_traces_numbers_are_every_step_of_every_run(tmp_path):
    old, new = ran("gibbs", 3000, rho=0.1), ran("gibbs", 5000, chains=2, start1=900)
    view, pins = compose.full_view(new.snapshot(), burn_in=100), [pinned(old)]
    table = rows(view, "trace", tmp_path, pins)
    now, pin = dict.fromkeys(row["run"] for row in table)
    assert pin.startswith("ρ = 0.1")
    assert column(table, "θ₁", run=now, series="θ₁, chain 2") == new.trace["theta1"][1].tolist()
    assert column(table, "θ₁", run=pin, series="θ₁") == old.trace["theta1"][0].tolist()
    assert column(table, "step", run=pin, series="θ₁") == list(range(1, 3001))
    means = column(rows(view, "running-mean", tmp_path), "mean of θ₁", series="running mean")
    np.testing.assert_allclose(means, new.trace["theta1"][:, 100:].mean(axis=0).cumsum() / np.arange(1, 4901))


def test_lanes_cells_and_rows_give_true_values_and_names_that_no_spreadsheet_runs(tmp_path):
    draws = {"=1+1": RNG.normal(size=600), 'a,"b"': 1.0 * (RNG.random(600) < 0.5), "c": 50 + RNG.random(600)}
    view = compose.full_view(mcviz.diagnose(draws).snapshot)
    table = rows(view, "traces", tmp_path)
    for name, values in zip(("'=1+1", 'a,"b"', "c"), draws.values(), strict=True):
        assert column(table, "value", series=name) == values.tolist()
    assert column(rows(view, "pairs", tmp_path), "y", series="c against =1+1, draws") == draws["c"].tolist()
    forest = [row for row in rows(view, "forest", tmp_path) if row["series"] == "mean and interval"]
    assert [row["y"] for row in forest] == ["'=1+1", 'a,"b"', "c"]


def test_a_lattice_gives_its_spins_and_jittered_runs_their_rate(tmp_path):
    run = ran("ising", 1, size=4, start="random", temperature=9)
    spins = column(rows(View(run.snapshot()), "lattice", tmp_path), "shown")
    assert spins == (2.0 * run.states[0].spins.ravel() - 1).tolist()
    study = studied("cooling", 6, size=4, runs=3, rates=[0.5, 0.7])
    assert column(rows(View(study.snapshot()), "ends", tmp_path), "cooling rate r") == [0.5] * 3 + [0.7] * 3


@given(st.integers(0, 4), st.integers(1, 5), st.lists(st.tuples(st.integers(0, 9), st.none() | st.floats(-1, 2))))
def test_dragged_dividers_leave_every_plot_room_and_survive_saving(main, side, drags):
    panels, dragged = [Panel("", "", None, sheet=sheet) for sheet in [None] * main + ["a"] * side], {}
    for which, share in drags:
        with suppress(IndexError):
            dragged = layout.drag(panels, dragged, layout.dividers(layout.arrange(panels, dragged))[which], share)
    cells = layout.arrange(panels, dragged)
    assert len(layout.dividers(cells)) == len(layout.dividers(layout.arrange(panels)))
    assert min(min(cell[2:]) for cell in cells) > layout.GRID / 20
    view = ViewState(dividers=dragged, logs={"a": UP})
    assert [read_view(view.contents())[name] for name in ("dividers", "logs")] == [dragged, {"a": UP}]


def test_a_figure_follows_the_dividers_and_scales():
    seen = {"dividers": {"Inference": {"x": [0.25]}}, "logs": {"posterior": UP}}
    figure = draw(compose.sheet(compose.full_view(ran("coin", 300).snapshot(), **seen), "Inference"))
    figure.draw_without_rendering()
    main, beside, _ = figure.axes
    assert main.get_position().width < beside.get_position().width / 2
    assert {"0.2", "0.5", "1", "2"} <= {text.get_text() for text in main.get_yticklabels()}


@pytest.mark.parametrize("shares", [[0.5, 0.6], [1.0], []])
def test_dividers_that_do_not_suit_the_sheet_are_ignored(shares):
    panels = [Panel("", "", None), Panel("", "", None, sheet="a")]
    assert layout.arrange(panels, {"a": {"x": shares}}) == layout.arrange(panels)
