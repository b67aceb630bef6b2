"""Runs that share a plot, and what traces show."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import mcviz
from mcviz.core.trace import Trace
from mcviz.engine import registry
from mcviz.plots import compose, outlines, tables, traces
from mcviz.plots.figure import draw
from mcviz.plots.layout import limits
from mcviz.plots.legends import legend, legends, look
from mcviz.plots.marks import Curve, Label, Points
from mcviz.plots.page import View
from mcviz.plots.pages.race import _COLOURS
from mcviz.plots.theme import DARK, LIGHT, PINS, RUNS
from mcviz.plots.ticks import ticks
from mcviz.stats.listing import Listing

RNG = np.random.default_rng(1)


def ran(model, steps, **values):
    (run := mcviz.Run(model, **values)).advance(steps)
    return run


def pinned(run, **fields):
    return compose.pin(View(run.snapshot(), **fields))


def plot(snapshot, key, pins=(), **fields):
    return compose.sheet(compose.full_view(snapshot, **fields), key, pins).plots[0]


def lines(plot, **wanted):
    seen = (mark for mark in plot.marks if isinstance(mark, Curve) and mark.alpha)
    return [mark for mark in seen if all(getattr(mark, name) == value for name, value in wanted.items())]


def studied(name, steps, **values):
    entry = registry.entry(name)
    study = entry.start(entry.spec.initial(None, values), seed=1)
    while study.snapshot().step < steps:
        study.advance(steps)
    return study


def test_an_earlier_segment_is_grey_and_lies_under_the_pin_that_it_is():
    pins = [pinned(run := ran("ising", 3000, size=4))]
    run.set(algorithm="wolff")
    run.advance(1000)
    trace = plot(run.snapshot(), "energy", pins)
    (earlier,), (pin,), (now,) = (lines(trace, colour=colour, width=1) for colour in ("muted", PINS[0], "c0"))
    assert earlier.x.max() == pin.x.max() == 3000 < now.x.min()
    assert trace.marks.index(earlier) < trace.marks.index(pin)
    assert trace.runs == {0: "Wolff", 1: "Metropolis"}
    assert "earlier settings" in [entry.label for entry in legend(plot(run.snapshot(), "energy"))]


@pytest.mark.parametrize("name", ["two-state", "coin", "gibbs", "pumps", "race", "cooling"])
def test_a_run_has_one_colour_and_a_sheet_names_it_once(name):
    values = {"size": 4, "runs": 3, "rates": [0.5, 0.7, 0.8]} if name == "cooling" else {}
    run = studied(name, 9 if values else 600, **values) if name in ("race", "cooling") else ran(name, 600, chains=4)
    pins, view = [pinned(run)] * 4, compose.full_view(run.snapshot())
    for sheet in compose.sheet_names(compose.all_panels(view.snapshot)):
        plots = compose.sheet(view, sheet, pins).plots
        for each in (each for each in plots if not each.bare):
            assert all(mark.colour == RUNS[mark.run] for mark in each.marks if mark.run), each.title
            assert not [mark for mark in each.marks if not mark.run and mark.colour in PINS], each.title
            own = {mark.colour for mark in each.marks if mark.compared and mark.alpha and not mark.run}
            assert own <= {"c0", "exact", "muted"} or not each.runs, each.title
        shared, own = legends(plots)
        named = [entry.label for entries in (shared, *own) for entry in entries if entry.label.startswith("pin")]
        assert named == ["pin 1", "pin 2", "pin 3", "pin 4"], sheet
        assert len({look(entry) for entry in shared[5:]}) == len(shared[5:]), sheet


def test_series_that_had_colours_get_styles_which_agree_across_runs():
    old, new = (studied("cooling", 6, size=4, runs=3, rates=rates) for rates in ([0.7, 0.8], [0.5, 0.7]))
    gap = plot(new.snapshot(), "gap", [pinned(old)])
    styles = {(mark.run, mark.name or mark.label): mark.dashed for mark in lines(gap)}
    assert styles == {(0, "r = 0.5"): 0, (0, "r = 0.7"): 1, (1, "r = 0.7"): 1, (1, "r = 0.8"): 2}
    assert {entry.label for entry in legend(gap)[2:]} == {"r = 0.5", "r = 0.7", "r = 0.8"}
    assert not set(_COLOURS.values()) & set(PINS)


def test_an_export_names_each_run_once():
    pins = [pinned(ran("coin", 300, prior_a=a)) for a in (2, 3, 4, 5)]
    figure = draw(compose.sheet(compose.full_view(ran("coin", 300).snapshot()), "Inference", pins))
    found = filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)])
    named = [text.get_text() for each in found for text in each.texts if text.get_text().startswith("a = ")]
    assert sorted(named) == [f"a = {a}" for a in range(1, 6)]


def test_the_burn_in_level_and_threshold_reach_a_pin():
    old = ran("coin", 4000, prior_a=5, level=0.8)
    pins, asked = [pinned(old, burn_in=10)], {"level": 0.9, "threshold": 0.7}
    view = compose.full_view(ran("coin", 4000, **asked).snapshot(), burn_in=1500)
    old.set(**asked)
    assert pins[0].conclusions(view) == old.snapshot().conclusions(1500)
    assert pins[0].asked_like(view).summary["theta"] == old.summary(1500)["theta"]
    rows = tables.table_of(view, pins, tables.listed(view, pins, Listing("theta"))).rows
    assert float(rows[1].cells[2]) == pytest.approx(old.trace["theta"][:, 1500:].mean(), abs=1e-4)
    posterior = compose.sheet(view, "posterior", pins).plots[0]
    theirs, ours = lines(posterior, width=3)
    assert list(theirs.x) == [old.result()[end].exact for end in ("lower", "upper")]
    assert theirs.y[0] != ours.y[0]
    assert [mark.dashed for mark in lines(posterior, run=1, name="posterior")] == [False]


def test_pinned_intervals_of_the_pumps_have_the_current_level_and_lines_of_their_own():
    pins = [pinned(old := ran("pumps", 2000, alpha=1, level=0.5))]
    forest = plot(ran("pumps", 2000, level=0.9).snapshot(), "forest", pins)
    theirs, ours = (mark for mark in forest.marks if isinstance(mark, Points) and mark.x_bars)
    assert theirs.x_bars[1][9] == pytest.approx(np.quantile(old.trace["theta10"][:, 400:], 0.95), rel=0.01)
    assert (theirs.y - ours.y > 0.1).all()


def test_a_pinned_file_keeps_its_own_burn_in_beside_a_run():
    pin = compose.pin(View(mcviz.diagnose({"theta": RNG.random(500)}).snapshot, burn_in=7))
    assert pin.asked_like(View(ran("coin", 100).snapshot(), burn_in=50)).burn_in == 7


@pytest.mark.parametrize(("chains", "burn_in"), [(1, 700), (3, 700), (1, None)])
def test_the_two_state_running_mean_ends_at_the_tables_mean(chains, burn_in):
    run = ran("two-state", 1555, alpha=0.002, beta=0.001, seed=3, chains=chains)
    (curve,) = lines(plot(run.snapshot(), "mean", burn_in=burn_in), label="chain")
    assert curve.y[-1] == pytest.approx(run.summary(burn_in)["x"].mean)


@pytest.mark.parametrize(("thin", "whole"), [(1, False), (7, False), (7, True)])
def test_the_two_state_running_mean_is_at_each_step_what_the_table_said_then(thin, whole):
    run, said = ran("two-state", 70, thin=thin), {}
    run.set(alpha=0.1, beta=0.2)
    for _ in range(6):
        run.advance(35)
        said[run.step] = run.summary()["x"].mean
    (curve,) = lines(plot(run.snapshot(), "mean", whole=whole), label="chain")
    assert np.interp(list(said), curve.x, curve.y) == pytest.approx(list(said.values()))


@pytest.mark.parametrize("steps", [400, 40_000])
def test_a_far_start_that_is_burnt_in_does_not_set_the_range(steps):
    draws = -500 + RNG.normal(size=steps) - 3000 * 0.7 ** np.arange(steps)
    low, high = limits(plot(mcviz.diagnose({"x": draws}).snapshot, "trace", burn_in=50), "y")
    assert -508 < low < draws[50:].min() < draws[50:].max() < high < -492
    run = ran("gibbs", steps, start1=900, start2=900)  # Likewise the default burn-in, and after a change.
    assert limits(plot(run.snapshot(), "trace"), "y")[1] < 8
    run.set(rho=0.5)
    run.advance(steps)
    assert limits(plot(run.snapshot(), "trace"), "y")[1] < 8
    assert limits(plot(run.snapshot(), "trace", log_steps=True), "y")[1] > 400


@given(st.integers(10, 10**12))
def test_a_step_axis_ends_within_a_tenth_of_the_data(steps):
    assert steps <= traces.rounded_up(steps) <= 1.1 * steps


@example(256, 1, 256)
@given(st.integers(0, 9000), st.integers(1, 9000), st.sampled_from([1, 2, 64, 256, 1024]))
def test_an_outline_is_real_draws_within_the_true_extremes_of_its_own_rows(first, rows, width):
    values = np.random.default_rng(0).normal(size=(2, 18_000))
    found = outlines._stretches(Trace({"x": 0}, values[:, :, None]), "x", first, first + rows, width)
    assert first < found.x.min() <= found.x.max() == first + rows
    np.testing.assert_array_equal(found.y, values[:, found.x - 1])
    own = values[:, first : first + rows]
    np.testing.assert_array_equal([found.reach[0].min(1), found.reach[1].max(1)], [own.min(1), own.max(1)])


def test_the_line_of_a_long_trace_goes_through_a_spike():
    draws = RNG.normal(size=(2, 300_000))
    draws[0, 1234], draws[1, 222_222] = -40, 70
    first, second = lines(plot(mcviz.diagnose({"x": draws}).snapshot, "trace"))
    assert (first.x[first.y.argmin()], second.x[second.y.argmax()]) == (1235, 222_223)


def test_independent_chains_look_independent_and_an_indicator_shows_its_share():
    flag = RNG.random((4, 5000)) < np.linspace(0.1, 0.9, 5000)
    draws = {"a": RNG.normal(size=(4, 5000)), "flag": 1.0 * flag, "a_long_name_of_an_array[12]": RNG.random((4, 5000))}
    snapshot = mcviz.diagnose(draws).snapshot
    curves = lines(plot(snapshot, "trace"))
    assert abs(np.corrcoef([curve.y for curve in curves]) - np.eye(4)).max() < 4 / np.sqrt(len(curves[0].y))
    shares = plot(snapshot, "trace", quantity="flag")
    assert shares.y.label == "flag, mean of 64 steps"
    np.testing.assert_allclose(lines(shares)[2].y[: 78 - 1], flag[2, : 77 * 64].reshape(77, 64).mean(axis=1))
    stacked = plot(snapshot, "traces")
    assert [entry.label for entry in legend(stacked)] == ["chain 1", "chain 2", "chain 3", "chain 4"]
    shared, own = legends(compose.sheet(compose.full_view(snapshot)).plots)
    assert [entry.label for entry in shared][:4] == ["chain 1", "chain 2", "chain 3", "chain 4"]
    assert [[entry.label for entry in entries] for entries in own] == [[], [], ["bulk", "tail"]]
    assert not [mark for mark in stacked.marks if isinstance(mark, Label)]  # Names are on the axis, and cover nothing.
    assert [text for _, text in ticks(stacked.y, (0, 3), 14, False)] == ["a_long_na…ay[12]", "mean flag", "a"]
    assert len(ticks(stacked.y, (0, 3), 60, False)) == 9


def test_where_each_run_ended_has_a_column_for_each_rate():
    ends = plot(studied("cooling", 20, size=4, runs=10, rates=[0.5, 0.7]).snapshot(), "ends")
    assert ends.x.ticks == {0: "0.5", 1: "0.7"}
    assert [set(np.round(mark.x)) for mark in ends.marks] == [{0}, {1}]


def luminance(colour):
    shares = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(shares > 0.04045, ((shares + 0.055) / 1.055) ** 2.4, shares / 12.92) @ [0.2126, 0.7152, 0.0722]


@pytest.mark.parametrize("theme", [LIGHT, DARK], ids=["light", "dark"])
def test_every_colour_stands_out_from_what_it_is_drawn_on(theme):
    def contrast(*roles):
        low, high = sorted(luminance(theme[role]) + 0.05 for role in roles)
        return high / low

    spins = {"down", "up", "highlight", "highlight-dark"}
    for role in set(theme) - {"paper", "window", "grid"} - spins:
        assert min(contrast(role, "paper"), contrast(role, "window")) >= 3, role
    for role in ("ink", "muted", "good", "bad", "alarm", "c0"):  # These are also text.
        assert contrast(role, "paper") >= 4.5, role
    for role in ("highlight", "highlight-dark"):
        assert min(contrast(role, other) for other in ("down", "up", "paper")) >= 3, role
