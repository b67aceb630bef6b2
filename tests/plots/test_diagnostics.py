from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import mcviz
from mcviz.core.draws import Law
from mcviz.core.trace import Trace
from mcviz.plots import compose, diagnostics, layout
from mcviz.plots.histogram import histogram_marks
from mcviz.plots.marks import Band, Bars, Curve
from mcviz.plots.page import View
from tests.stats.chains import ar1


def plots(view):
    built = {panel.key: panel.build(view) for panel in diagnostics.PANELS}
    for plot in built.values():
        assert plot.marks or plot.message or not view.snapshot.step
        assert np.isfinite([layout.limits(plot, "x"), layout.limits(plot, "y")]).all()
    return built


def view_of(model, steps, quantity=None, **settings):
    run = mcviz.Run(model, **settings)
    run.advance(steps)
    return compose.full_view(run.snapshot(), quantity=quantity)


def first(plot, kind, label=None):
    return next(mark for mark in plot.marks if isinstance(mark, kind) and label in (None, mark.label))


@pytest.mark.parametrize("steps", [0, 1, 3, 30])
@pytest.mark.parametrize("preset", ["figure-1", "periodic", "absorbing"])
@pytest.mark.parametrize(("chains", "thin"), [(1, 1), (3, 2)])
def test_every_panel_copes_with_few_or_flat_draws(steps, preset, chains, thin):
    view = view_of("two-state", steps, preset=preset, chains=chains, thin=thin)
    assert list(plots(view)) == ["trace", "running-mean", "histogram", "autocorrelation", "ranks"]
    plots(View(view.snapshot, burn_in=10**6, log_steps=True))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_every_panel_copes_with_draws_that_are_not_finite(bad):
    run = view_of("gibbs", 1000).snapshot
    array = run.trace.array.copy()
    array[0, [10, 500, 700], 0] = bad, bad, -bad
    run = replace(run, draws=replace(run.draws, trace=Trace({name: i for i, name in enumerate(run.trace)}, array)))
    assert "finite" in plots(compose.full_view(run))["ranks"].message


def test_a_derived_quantity_shows_the_column_behind_it():
    assert plots(view_of("ising", 500, "specific_heat", size=4))["trace"].title.lower().startswith("trace of e")


def test_the_band_ends_at_the_tables_interval():
    view = view_of("gibbs", 5000, "theta2", chains=3, thin=2)
    band, s = first(plots(view)["running-mean"], Band), view.summary["theta2"]
    assert [band.low[-1], band.high[-1]] == pytest.approx([s.mean - 1.96 * s.mcse, s.mean + 1.96 * s.mcse])


@pytest.mark.parametrize(("preset", "thin"), [("sticky", 1), ("sticky", 7), ("alternating", 1)])
def test_the_autocorrelation_follows_the_exact_curve_in_steps(preset, thin):
    plot = plots(view_of("two-state", 125_000, preset=preset, thin=thin))["autocorrelation"]
    bars, exact = first(plot, Bars), first(plot, Curve, "exact")
    assert (bars.left + bars.right) / 2 == pytest.approx(exact.x)
    assert bars.height == pytest.approx(exact.y, abs=0.1)  # Bartlett's formula gives an sd of about 0.02.
    assert abs(exact.y[-1]) < 0.1


@pytest.mark.parametrize("n", [5000, 300_000])
def test_bars_of_a_discrete_quantity_stand_on_its_levels(n):
    draws = -2 + 0.25 * np.random.default_rng(0).binomial(10, 0.4, n)
    (bars,) = histogram_marks(draws, spacing=0.25)
    levels, counts = np.unique(draws, return_counts=True)
    assert ((bars.left + bars.right) / 2)[bars.height > 0] == pytest.approx(levels)
    assert bars.height[bars.height > 0] == pytest.approx(counts / n)


def test_many_levels_share_bars_evenly_and_so_does_their_law():
    levels = np.arange(1024) / 7
    bars, exact = histogram_marks(np.tile(levels, 8), Law(levels, np.full(1024, 1 / 1024), discrete=True))
    assert len(bars.height) <= 80
    assert bars.height == pytest.approx(1 / 1024)
    assert exact.y == pytest.approx(bars.height)
    assert exact.x == pytest.approx((bars.left + bars.right) / 2)


@pytest.mark.parametrize("n", [5000, 300_000])
def test_bars_of_a_continuous_quantity_are_the_density_of_every_draw(n):
    draws = ar1(0, n)
    draws[0, 0] = 1e6  # One wild draw must not squeeze the rest into a single bar.
    (bars,) = histogram_marks(draws)
    counts, edges = np.histogram(draws, np.append(bars.left, bars.right[-1]))
    assert len(counts) > 15
    assert bars.height * np.diff(edges) * n == pytest.approx(counts, abs=1e-4 * n)


def test_a_sharp_peak_between_long_tails_is_resolved():
    (bars,) = histogram_marks(np.random.default_rng(0).standard_cauchy(300_000))
    assert bars.height.max() == pytest.approx(1 / np.pi, rel=0.1)  # Bars half a unit wide reach 93% of the peak.


@given(arrays.arrays(float, st.integers(1, 40), elements=st.floats(-1e100, 1e100)))
def test_any_draws_have_a_histogram_that_holds_nearly_all_of_them(draws):
    (bars,) = histogram_marks(draws)
    assert 0.9 <= (bars.height * (bars.right - bars.left)).sum() <= 1 + 1e-9
