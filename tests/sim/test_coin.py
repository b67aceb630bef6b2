import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from mcviz import InputError, Run
from mcviz.plots import compose
from mcviz.plots.marks import Bars
from mcviz.plots.page import View
from mcviz.plots.pages.coin import PAGE
from mcviz.sim.coin import posterior
from tests.exactness import SIGMAS, assert_frequencies, assert_mean


def ran(steps=100_000, **settings):
    run = Run("coin", **settings)
    run.advance(steps)
    return run


@pytest.mark.parametrize(
    ("heads", "tosses", "a", "b"),
    [(7, 10, 1, 1), (0, 0, 1, 1), (0, 0, 0.3, 0.5), (20, 20, 1, 1), (0, 50, 0.1, 0.1), (44, 274, 2, 10),
     (300_000, 10**6, 1, 1), (10**6, 10**6, 0.5, 0.5), (1, 10**9, 1, 1), (4 * 10**8, 10**9, 1e6, 1)],
)  # fmt: skip
def test_the_default_sampler_draws_the_posterior_and_mixes_well(heads, tosses, a, b):
    run = ran(400_000, heads=heads, tosses=tosses, prior_a=a, prior_b=b)
    law, draws = stats.beta(a + heads, b + tosses - heads), run.trace["theta"][0]
    sd = np.sqrt(law.mean() * law.args[1] / (a + b + tosses) / (a + b + tosses + 1))  # SciPy's loses its digits.
    assert_mean(draws, law.mean(), resolves=sd / 150)
    assert_frequencies(np.histogram(draws[::60], law.ppf(np.linspace(0, 1, 21)))[0], np.full(20, 0.05))
    assert 0.3 < run.trace["acceptance"].mean() < 0.5
    exact = run.snapshot().draws.exact()["theta"]
    assert (exact.mean, exact.sd) == pytest.approx((law.mean(), sd), rel=1e-12, abs=0)


def test_new_counts_need_no_burn_in():
    run = ran(100, chains=8)
    run.set(tosses=10**6, heads=1000)
    run.advance(1)
    assert (abs(run.trace["theta"][:, -1] - 0.001) < 8 * posterior(run.params).sd).all()


def test_too_many_heads_are_refused_when_typed_and_pushed_along_when_dragged():
    run = Run("coin")
    for changes in ({"heads": 11}, {"tosses": 6}):
        with pytest.raises(InputError, match=r"heads \(\d+\) cannot exceed tosses"):
            run.set(**changes)
    assert PAGE.dragged({"heads": 11}, run.params) == {"heads": 11, "tosses": 11}
    assert PAGE.dragged({"tosses": 6}, run.params) == {"heads": 6, "tosses": 6}
    assert PAGE.dragged({"tosses": 60}, run.params) == {"heads": 7, "tosses": 60}
    assert Run("coin", tosses=0).params.heads == 0


def test_tosses_follow_the_seed_however_they_are_grouped():
    def heads(seed, *labels):
        run = Run("coin", preset="no-data", seed=seed)
        for label in labels:
            button = next(button for button in PAGE.buttons(run.params) if button.label == label)
            run.set(**button.press(View(run.snapshot())).values)
        assert run.params.tosses == 1000
        return run.params.heads

    found = [heads(seed, *["Toss 100"] * 10) for seed in range(1, 5)]
    assert heads(1, "Toss 10", "No tosses", *["Toss 1"] * 50, *["Toss 10"] * 5, *["Toss 100"] * 9) == found[0]
    assert len(set(found)) > 1
    assert abs(sum(found) - 2800) < SIGMAS * (4000 * 0.21) ** 0.5


def test_findings_have_errors_that_cover_the_exact_values():
    results = [ran(10_000, preset="survey", seed=seed).result() for seed in range(200)]
    law = stats.beta(46, 240)
    for name, exact in {"lower": law.ppf(0.05), "upper": law.ppf(0.95), "below": law.cdf(0.2)}.items():
        assert results[0][name].exact == pytest.approx(exact, 1e-10)
        gaps = np.array([(result[name].value - exact) / result[name].mcse for result in results])
        assert abs(gaps.std() - 1) < SIGMAS / np.sqrt(2 * len(gaps))
        assert abs(gaps.mean()) < SIGMAS / np.sqrt(len(gaps))


@pytest.mark.parametrize(("steps", "threshold"), [(0, 0.5), (3, 0.5), (10_000, 0.01), (10_000, 0), (10_000, 1)])
def test_a_probability_that_the_draws_cannot_give_is_not_given(steps, threshold):
    below = ran(steps, threshold=threshold).result()["below"]
    assert (below.value, below.exact) == (None, pytest.approx(stats.beta(8, 4).cdf(threshold)))
    assert below.note


def test_presets_show_what_they_claim():
    def exact(preset, **changes):
        return {name: finding.exact for name, finding in Run("coin", preset=preset, **changes).result().items()}

    assert exact("sceptic")["below"] == pytest.approx(0.17, abs=0.005)
    assert exact("sceptic", prior_a=1, prior_b=1)["below"] == pytest.approx(0.0005, abs=5e-5)
    assert list(exact("survey").values()) == pytest.approx([0.127, 0.198, 0.9586], abs=5e-4)
    assert 0.4995 < exact("million")["lower"] < 0.5
    assert ran(preset="million").summary()["acceptance"].mean == pytest.approx(0.44, abs=0.01)
    timid = ran(10**6, preset="timid").summary()
    assert timid["acceptance"].mean > 0.95
    assert 200 < timid["theta"].tau < 900
    assert ran(10**6).summary()["theta"].tau < 5


def test_dragging_the_threshold_keeps_the_segment():
    run = ran(100, preset="survey")
    main = PAGE.panels(run.params)[0]
    run.set(**main.drags["threshold"](View(run.snapshot()), 0.1812345).values)
    assert (run.params.threshold, len(run.segments)) == (0.181, 1)
    assert main.click(View(run.snapshot()), (7, 0)).values == {"threshold": 1}


SHAPES = st.sampled_from([0.01, 0.2, 1, 3.5, 1e6])


@given(st.sampled_from([0, 1, 10, 10**6, 10**9]), st.sampled_from([0, 0.001, 0.5, 1]), SHAPES, SHAPES, st.floats(0, 1))
def test_the_picture_finds_the_mass(tosses, share, a, b, threshold):
    run = ran(2000, tosses=tosses, heads=round(share * tosses), prior_a=a, prior_b=b, threshold=threshold)
    view = compose.full_view(run.snapshot())
    plots = [panel.build(view) for panel in compose.all_panels(view.snapshot)]
    bars = next(mark for mark in plots[0].marks if isinstance(mark, Bars))
    assert 0.98 < bars.height @ (bars.right - bars.left) < 1.001
    assert np.isfinite(plots[0].y.high)
    assert plots[0].x.high - plots[0].x.low < max(60 * posterior(run.params).sd, 1e-11)
    assert all(np.isfinite(mark.y).all() for plot in plots for mark in plot.marks if hasattr(mark, "y"))
    assert all(0 <= finding.exact <= 1 for finding in run.result().values())
