"""Credible intervals and the errors of their ends; many quantities; and ensembles."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import optimize, stats

from mcviz.core.draws import Draws, Quantity, Segment
from mcviz.core.params import Values
from mcviz.core.trace import Trace
from mcviz.stats import summarise, summarise_draws
from mcviz.stats.length import judge
from tests.stats.chains import ar1


def shortest(law, level):
    start = optimize.minimize_scalar(lambda p: law.ppf(p + level) - law.ppf(p), bounds=(0, 1 - level)).x
    return law.ppf([start, start + level])


@pytest.mark.parametrize("level", [0.5, 0.89, 0.95])
def test_ends_and_their_errors_are_arvizs(level):
    draws = np.exp(ar1(0.4, 2000, 4) / 2)
    equal, highest = (summarise(draws, level=level, highest=kind) for kind in (False, True))
    tails = (1 - level) / 2, (1 + level) / 2
    assert [equal.lower, equal.upper] == pytest.approx(np.quantile(draws, tails), rel=1e-12)
    errors = [float(array_stats.mcse(draws, method="quantile", prob=p)) for p in tails]
    assert [equal.lower_mcse, equal.upper_mcse] == pytest.approx(errors, rel=1e-9)
    assert [highest.lower, highest.upper] == pytest.approx(array_stats.hdi(draws.ravel(), level), rel=1e-9)


@pytest.mark.parametrize("highest", [False, True])
@pytest.mark.parametrize(("law", "level"), [(stats.norm(), 0.9), (stats.gamma(3), 0.5), (stats.cauchy(), 0.8)])
def test_the_errors_of_the_ends_cover_the_truth(law, level, highest):
    truth, gaps = shortest(law, level) if highest else law.interval(level), []
    for seed in range(100):
        scores = ar1(0.6, 1500, 4, seed=seed)
        s = summarise(law.ppf(stats.norm.cdf(scores)), level=level, highest=highest)
        if s.lower_mcse:
            gaps += [(s.lower - truth[0]) / s.lower_mcse, (s.upper - truth[1]) / s.upper_mcse]
    # Of about 200 ends, 95% ± 1.5% should be covered; and errors that are far too wide would say nothing.
    assert len(gaps) > 180
    assert np.mean(np.abs(gaps) < 1.96) > 0.95 - 3 * 0.015
    assert np.std(gaps) > 0.6


def test_an_end_has_no_error_without_draws_beyond_it_or_when_chains_disagree():
    draws = ar1(0, 500, 2)
    far = summarise(draws, level=0.999)
    assert (far.status, far.lower_mcse, far.lower is None) == ("ok", None, False)
    assert summarise(draws + np.array([[0], [3]])).upper_mcse is None


def test_a_long_trace_gives_the_same_interval():
    draws = np.exp(ar1(0.5, 100_000, 2) / 2)
    found = summarise(draws, level=0.9, highest=True)
    assert abs(np.array([found.lower, found.upper]) - array_stats.hdi(draws.ravel(), 0.9)).max() < found.upper_mcse
    error = array_stats.mcse(draws, method="quantile", prob=0.95)
    assert summarise(draws, level=0.9).upper_mcse == pytest.approx(error, rel=0.1)


def recorded(array, walkers=1):
    names = [f"x[{i + 1}]" for i in range(array.shape[2])]
    trace = Trace({name: i for i, name in enumerate(names)}, array)
    return Draws([Quantity(name, name) for name in names], trace, trace.rows, [Segment(0, Values({}))], walkers=walkers)


@pytest.mark.parametrize(("fault", "words"), [
    (lambda x: x, "Long enough"),
    (lambda x: x + np.array([[0], [0], [0], [1]]), "disagree on x[1234]"),
    (lambda x: x + 100 * 0.7 ** np.arange(300), "far from equilibrium"),
])  # fmt: skip
def test_the_verdict_covers_every_quantity(fault, words):
    array = np.random.default_rng(0).normal(size=(4, 300, 1500))
    array[:, :, 1233] = fault(array[:, :, 1233])
    found = judge(recorded(array))
    assert words in found.text
    assert found.enough == (words == "Long enough")


def test_a_thousand_walkers_have_arvizs_statistics_but_are_not_taken_for_a_thousand_runs():
    draws = ar1(0.5, 400, 1000)
    ensemble = recorded(draws[:, :, None], walkers=1000)
    found = summarise_draws(ensemble)["x[1]"]
    assert [found.mcse, found.ess_bulk, found.rhat] == pytest.approx(
        np.array([array_stats.mcse(draws), array_stats.ess(draws), array_stats.rhat(draws)]), rel=1e-9
    )
    assert "as far as one ensemble can show" in judge(ensemble).text
    assert "each of the 1,000 walkers" in judge(recorded(draws[:, :60, None], walkers=1000)).text


def test_walkers_that_move_together_have_the_error_of_their_common_path():
    gaps = []
    for seed in range(40):
        draws = ar1(0.5, 6000, 16, seed=seed) + 0.6 * ar1(0.5, 6000, 1, seed=1000 + seed)
        found = summarise_draws(recorded(draws[:, :, None], walkers=16))["x[1]"]
        gaps.append(found.mean / found.mcse)
    # Taken for independent chains, they would have a spread of 2.2.
    assert abs(np.std(gaps) - 1) < 3 / np.sqrt(2 * len(gaps))
