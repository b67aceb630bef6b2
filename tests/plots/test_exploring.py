"""The plots and the table with which any draws are explored, and pins of one fit against another."""

import numpy as np
import pytest
from matplotlib.path import Path as Outline
from scipy import signal, stats

import mcviz
from mcviz.engine import registry
from mcviz.plots import compose, tables
from mcviz.plots.layout import limits
from mcviz.plots.legends import legend
from mcviz.plots.marks import Bars, Curve, Label, Points
from mcviz.plots.page import View, page_for
from mcviz.plots.theme import PINS
from mcviz.stats import Summary
from mcviz.stats.listing import Listing

RNG = np.random.default_rng(1)
A, B, C = RNG.normal(size=(3, 4, 1000))


def view_of(draws, quantity=None, burn_in=None, **params):
    return compose.full_view(mcviz.diagnose(draws, **params).snapshot, quantity=quantity, burn_in=burn_in)


def plot(view, key, pins=()):
    return compose.sheet(view, key, pins).plots[0]


def mark(plot, kind, label=""):
    return next(mark for mark in plot.marks if isinstance(mark, kind) and mark.label.startswith(label))


def keys(view):
    return {panel.key for panel in compose.all_panels(view.snapshot)}


@pytest.mark.parametrize("slope", [0, 3, 100])
def test_contours_enclose_what_they_say_however_narrow_the_cloud(slope):
    line = mark(plot(view_of({"a": A, "b": B + slope * A}), "pairs"), Curve, "contours of 50, 90%")
    loops = [loop[~np.isnan(loop[:, 0])] for loop in np.split(np.c_[line.x, line.y], np.flatnonzero(np.isnan(line.x)))]
    x, y = np.random.default_rng(2).normal(size=(2, 20_000))
    shares = [Outline(loop).contains_points(np.c_[x, y + slope * x]).mean() for loop in loops if len(loop)]
    assert shares == pytest.approx([0.5, 0.9], abs=0.03)


def test_every_divergence_is_marked_in_every_cell_of_a_corner_plot():
    draws = {"a": A, "b": B, "t[1]": C, "t[2]": A * B, "divergent__": A > 3}
    crosses = mark(plot(view_of(draws, pair="b"), "pairs"), Points, "divergent")
    assert (list(crosses.x), list(crosses.y)) == (list(A[A > 3]), list(B[A > 3]))
    corner = plot(view_of(draws, pair="b, t nothing"), "pairs")
    assert [each.text for each in corner.marks if isinstance(each, Label)] == ["a", "b", "t[1]", "t[2]"]
    assert "there is no nothing" in corner.title
    cells = [each for each in corner.marks if each.label == "divergent"]
    assert [np.isfinite(each.x + each.y).sum() for each in cells] == [(A > 3).sum()] * 6
    # The ticks of the first column read off the first quantity.
    at, values = zip(
        *((at, float(text.replace("−", "-"))) for at, text in corner.x.ticks.items() if at < 1), strict=True
    )
    np.testing.assert_allclose(np.polyval(np.polyfit(at, values, 1), cells[0].x), A[A > 3])


@pytest.mark.parametrize("asked", [{}, {"level": 0.8}, {"level": 0.7, "interval": "hdi"}])
def test_the_forest_has_the_tables_intervals(asked):
    gappy = np.where(np.arange(1000) % 10, B, np.nan)
    view = view_of({"lp__": C - 500, "a": np.exp(A), "b": gappy}, derive="d = a + b", **asked)
    forest = plot(view, "forest")
    assert list(forest.y.ticks.values()) == ["a", "b", "d"]
    assert f"{asked.get('level', 0.95):.0%}" in forest.x.label
    points, known = mark(forest, Points), [view.summary[name] for name in "abd"]
    np.testing.assert_allclose([points.x, *points.x_bars], np.transpose([(s.mean, s.lower, s.upper) for s in known]))


def test_the_forest_pages_through_an_array_and_rings_what_is_not_reliable():
    draws = {f"v.{i + 1}": RNG.normal(size=(2, 500)) for i in range(60)}
    forest = plot(view_of(draws, "v.30"), "forest")
    assert (forest.title, legend(forest)) == ("v, 25 to 48 of 60", [])
    assert len(mark(plot(view_of(draws, "v.30", burn_in=480), "forest"), Points, "not yet").x) == 24


def test_each_chain_has_its_own_density_which_respects_a_bound():
    densities = plot(view_of({"a": abs(A) + np.array([[0], [0], [0], [5]])}), "densities")
    for label, shift in (("chain 1", 0), ("chain 4", 5)):
        curve = mark(densities, Curve, label)
        assert curve.x[0] >= shift
        np.testing.assert_allclose(curve.y, stats.halfnorm.pdf(curve.x - shift), atol=0.09)
    shares = mark(plot(view_of({"a": A}, "a > 1", derive="a > 1"), "densities"), Curve, "all")
    assert (list(shares.x), list(shares.y)) == ([0, 1], [(A <= 1).mean(), (A > 1).mean()])


def test_energy_and_depth_warn_as_stan_does():
    slow = signal.lfilter([1], [1, -0.95], B)
    energy, depth = np.vstack([slow[:1], B[1:]]), np.where(C > 2, 8, 3)
    draws = {"a": A, "energy__": energy, "treedepth__": depth}
    assert not any("depth =" in note for note in mcviz.diagnose(draws).notes)
    view = view_of(draws | {"max_treedepth__": np.full(A.shape, 8)})
    found, lowest = view.snapshot.result(), np.mean(np.diff(slow[0]) ** 2) / slow[0].var(ddof=1)
    assert (found["e_bfmi"].value, found["at_max_treedepth"].value) == (pytest.approx(lowest), (C > 2).sum())
    assert "in 1 of 4 chains" in view.snapshot.as_json()["notes"][0]
    assert plot(view, "energy").title.startswith(f"Energy: E-BFMI {lowest:.2f}, ")
    assert mark(plot(view, "tree-depth"), Bars).height[8] == (C > 2).mean()
    assert "e_bfmi" not in view.snapshot.result(950)


def test_the_checks_of_nuts_are_offered_only_where_it_reports():
    checks, flat = {"energy", "tree-depth"}, np.ones(A.shape)
    assert not checks & keys(view_of({"a": A, "energy__": flat * np.nan, "treedepth__": flat}))
    assert checks & keys(view_of({"a": A, "energy__": flat, "treedepth__": 10 * flat})) == {"tree-depth"}
    for sampler, expected in (("nuts", checks), ("gibbs", set())):
        (run := mcviz.Run("bugs", sampler=sampler, adapt=50)).advance(100)
        assert checks & keys(View(run.snapshot())) == expected


@pytest.mark.parametrize("name", [name for name in registry.models() if registry.model(name).summarised])
def test_every_plot_of_every_model_takes_a_derived_quantity_and_a_pinned_file(name):
    run = mcviz.Run(name, chains=2, **({"size": 8} if name == "ising" else {}))
    run.advance(1400)
    first = next(iter(run.trace))
    pins = [compose.pin(view_of({first: abs(A) + 1, "other": B}))]
    run.set(derive=f"mine = 1000 + `{first}`", level=0.9)
    for quantity in (None, "mine"):
        view = compose.full_view(run.snapshot(), quantity=quantity)
        plots = {panel.key: compose.build(panel, view, pins) for panel in compose.all_panels(view.snapshot)}
    assert page_for(name).headline(view) is not None
    for key in {"posterior" if name == "bugs" else "histogram", "histogram", "densities", "pairs"}:
        if not plots[key].layout or len(plots[key].layout.names) == 2:
            assert limits(plots[key], "x")[0] > 990, key
        assert any(each.colour == PINS[0] for each in plots[key].marks), key
    assert "mine" in plots["forest-2" if name in ("bugs", "pumps") else "forest"].y.ticks.values()


def test_pins_share_the_current_interval_and_derived_quantities_and_bring_their_own():
    pins = [compose.pin(view_of({"b": B + 5, "a": A + 5, "c": C}, derive="d = c", level=0.5, interval="hdi"))]
    view = view_of({"a": A, "b": B, "e": C}, derive="d = a + b; f = e^2", level=0.8)
    table = tables.table_of(view, pins, tables.listed(view, pins, Listing()))
    assert [row.key for row in table.rows] == list("aabbeddfc")
    titles = [column.title for column in table.columns]
    end = float(table.rows[6].cells[titles.index("90%")].partition(" ± ")[0])
    assert end == pytest.approx(np.quantile(A + B + 10, 0.9), abs=0.01)
    pinned = next(m for m in plot(view, "forest", pins).marks if isinstance(m, Points) and m.colour == PINS[0])
    np.testing.assert_allclose(pinned.x, [5, 5, np.nan, 10, np.nan], atol=0.1)
    for key in ("pairs", "traces"):  # Their parts are scaled to hold both fits.
        theirs = [m for m in plot(view, key, pins).marks if isinstance(m, Curve) and m.colour == PINS[0] and len(m.y)]
        assert theirs
        assert all(np.ptp(m.y[np.isfinite(m.x + m.y)]) > 0.1 for m in theirs)


def test_stans_names_meet_those_of_a_run():
    (run := mcviz.Run("bugs", preset="eight-schools", derive="d = theta[1] - theta[2]")).advance(1500)
    stan, own = view_of({"theta.1": A, "theta.2": B}, derive="d = theta[1] - theta[2]"), View(run.snapshot())
    for view, other, key in ((own, stan, "theta[2]"), (stan, own, "theta.2")):
        pins = [compose.pin(other)]
        rows = tables.table_of(view, pins, tables.listed(view, pins, Listing("2 d"))).rows
        assert [row.key for row in rows] == [key, key, "d", "d"]
        means = sorted(float(row.cells[2].replace("−", "-")) for row in rows[:2])
        assert means == pytest.approx([B.mean(), run.summary()["theta[2]"].mean], abs=0.01)


def test_an_ensembles_autocorrelation_is_not_cut_short():
    draws = signal.lfilter([1], [1, -0.95], RNG.normal(size=(128, 6000)))
    bars = mark(plot(View(mcviz.diagnose(draws).snapshot, summary={"x": Summary(tau=39)}), "autocorrelation"), Bars)
    np.testing.assert_allclose(bars.height, 0.95 ** ((bars.left + bars.right) / 2), atol=0.035)


def test_thousands_of_quantities_are_searched_grouped_and_sorted():
    draws = {f"{array}[{i + 1}]": RNG.normal(size=(2, 300)) for array in ("u", "Vu") for i in range(120)}
    draws |= {"Vu[77]": draws["Vu[77]"].cumsum(axis=1), "fixed": np.ones((2, 300)), "mu": A[:2, :300]}
    view = view_of(draws, derive="d = mu + 1")

    def listed(**asked):
        return tables.listed(view, (), Listing(**asked))

    assert [row.name for row in listed(search="vu*12 MU")] == ["Vu[12]", "Vu[112]", "Vu[120]", "mu"]
    assert listed()[0].name == "d"
    worst = listed(worst_first=True)
    assert (worst[0].name, worst[-1].name) == ("Vu[77]", "fixed")
    grouped = listed(group=True, worst_first=True)
    assert sorted(row.among for row in grouped) == [1, 1, 1, 120, 120]
    assert tables.table_of(view, (), grouped).rows[0].cells[0] == "Vu[77], worst of 120"


def test_of_many_chains_a_few_are_drawn_and_all_are_averaged():
    draws = RNG.normal(size=(120, 150)) + np.arange(120)[:, None] % 15
    view = view_of({"a": draws, "b": draws**2})
    for key in ("traces", "trace", "running-mean", "ranks", "densities"):
        found = plot(view, key)
        assert "8 of 120 chains" in found.title
        assert sum(isinstance(each, Curve) for each in found.marks) <= (16 if key == "traces" else 9)
    pooled = next(each for each in plot(view, "running-mean").marks if each.colour == "ink")
    assert pooled.y[-1] == pytest.approx(draws.mean())


def test_a_far_start_sets_the_axis_only_until_it_is_dropped():
    draws = {"a": A[0] - 500 - 3000 * 0.7 ** np.arange(1000), "b": B[0]}
    assert limits(plot(view_of(draws), "trace"), "y")[0] < -3000
    view = view_of(draws, burn_in=50)
    assert limits(plot(view, "trace"), "y") == pytest.approx((-504, -496), abs=1.5)
    stacked = plot(view, "traces")
    assert all(abs(float(text.replace("−", "-"))) < 505 for text in stacked.y.ticks.values())
    assert all(np.ptp(each.y) < 1 for each in stacked.marks if isinstance(each, Curve))
