import json
from collections import Counter

import numpy as np
import pytest
from arviz_stats.base import array_stats
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from mcviz.core.draws import Exact
from mcviz.stats import mean_error, summarise
from tests.stats.chains import ar1


@pytest.mark.parametrize(
    "draws",
    [
        ar1(0.8, 2000, 4),
        ar1(0.5, 1001, 3),
        ar1(-0.3, 500, 2),
        np.exp(ar1(0.6, 5000, 2)),
        np.round(2 * ar1(0.7, 3000, 4)),
        ar1(0.9, 12_500, 8),
    ],
    ids=["plain", "odd length", "antithetic", "skewed", "ties", "largest direct"],
)
def test_it_matches_arviz(draws):
    s = summarise(draws)
    assert s.mean == pytest.approx(draws.mean(), rel=1e-12)
    assert s.sd == pytest.approx(draws.std(ddof=1), rel=1e-12)
    assert [s.q025, s.q50, s.q975] == pytest.approx(np.quantile(draws, [0.025, 0.5, 0.975]), rel=1e-9)
    assert s.mcse == pytest.approx(array_stats.mcse(draws), rel=1e-9)
    assert s.ess_bulk == pytest.approx(array_stats.ess(draws), rel=1e-9)
    assert s.ess_tail == pytest.approx(array_stats.ess(draws, method="tail", prob=(0.05, 0.95)), rel=1e-9)
    assert s.rhat == pytest.approx(array_stats.rhat(draws), rel=1e-9)
    assert (s.status, s.draws) == ("ok", draws.size)


@pytest.mark.parametrize("phi", [0.999, 0.9999, 1 - 1e-6])
def test_a_sluggish_chain_gets_arvizs_ess_to_within_its_own_noise(phi):
    draws = ar1(phi, 20_000, 2)
    # An ESS of about 40 or less is itself uncertain by a third.
    assert summarise(draws).ess_bulk == pytest.approx(array_stats.ess(draws), rel=0.1)


@pytest.mark.parametrize("phi", [0.9, 0, -0.8])
def test_tau_is_right_on_average_even_below_one(phi):
    taus = [summarise(ar1(phi, 20_000, seed=seed)).tau for seed in range(20)]
    # One estimate is good to about 12%, so the mean of twenty to 3%; Geyer's sequence errs a little on the high side.
    assert np.mean(taus) == pytest.approx((1 + phi) / (1 - phi), rel=0.12)


def test_tau_is_in_steps_and_speed_in_seconds():
    draws = ar1(0.5, 4000)
    plain, thinned = summarise(draws), summarise(draws, thin=10, seconds=2)
    assert thinned.tau == pytest.approx(10 * plain.tau)
    assert (thinned.mcse, thinned.ess_per_second, plain.ess_per_second) == (plain.mcse, plain.ess_bulk / 2, None)


@pytest.mark.parametrize("n", [5000, 300_000])
@pytest.mark.parametrize(("shift", "scale"), [(1e8, 1e-4), (0, 1e-170), (0, 1e170), (-3, 1)])
def test_units_change_nothing(n, shift, scale):
    draws = ar1(0.7, n)
    plain, moved = summarise(draws), summarise(shift + scale * draws)
    assert (moved.mean - shift) / scale == pytest.approx(plain.mean, abs=2e-4)  # Floats near 10⁸ are 1.5e-8 apart.
    assert [moved.sd / scale, moved.mcse / scale, moved.tau, moved.ess_bulk, moved.rhat] == pytest.approx(
        [plain.sd, plain.mcse, plain.tau, plain.ess_bulk, plain.rhat], rel=1e-3
    )
    assert moved.status == "ok"


@pytest.mark.parametrize(("draws", "mean", "sd"), [([], None, None), ([2.0], 2, None), ([1.0, 2, 3], 2, 1)])
def test_a_few_draws_are_too_short(draws, mean, sd):
    s = summarise(draws, exact=2)
    assert (s.mean, s.sd, s.exact, s.status) == (mean, sd, 2, "too short")
    assert s.mcse is s.tau is s.ess_bulk is s.rhat is s.gap is None


@pytest.mark.parametrize("n", [1000, 200_000])
class TestChainsThatDoNotMove:
    def test_constant(self, n):
        s = summarise(np.full((2, n), 0.1), exact=0.1)
        assert (s.mean, s.sd, s.q975, s.status) == (0.1, 0, 0.1, "stuck")
        assert s.mcse is s.tau is s.ess_bulk is s.ess_tail is s.rhat is None

    def test_each_at_its_own_level(self, n):
        s = summarise(np.repeat([[-1.0], [1.0]], n, axis=1))
        assert (s.status, s.mcse, s.ess_bulk) == ("stuck", None, None)

    def test_a_few_blips_are_not_perfect_mixing(self, n):
        draws = np.full(n, -2.0)
        draws[[100, 600, 900]] = -1.9
        s = summarise(draws)
        assert (s.status, s.mcse, s.ess_bulk) == ("too rare", None, None)

    def test_a_monitor_may_be_constant(self, n):
        s = summarise(np.ones(n), monitor=True)
        assert (s.mean, s.mcse, s.ess_bulk, s.status) == (1, 0, None, "ok")

    def test_a_few_moves_and_then_none(self, n):
        assert summarise(np.minimum(np.arange(n), 3.0)).status == "stuck"

    def test_one_jump(self, n):
        s = summarise(np.arange(n) >= n // 2)
        assert (s.mean, s.status, s.mcse) == (0.5, "not converged", None)


@pytest.mark.parametrize("n", [1000, 1001, 200_000, 200_001])
@pytest.mark.parametrize("period", [2, 3])
def test_a_periodic_chain_has_almost_no_error(n, period):
    s = summarise(np.arange(n) % period == 0, exact=1 / period)
    assert s.status == "ok"
    assert s.tau < (0.1 if period == 2 else 1)  # Beyond period 2, Geyer's sequence errs on the safe side.
    assert abs(s.gap) < 2


@pytest.mark.parametrize("n", [100, 200_000])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_draw_that_is_not_finite_is_named(n, bad):
    draws = ar1(0, n)
    draws[0, 17] = bad
    s = summarise(draws)
    assert (s.status, s.mean, s.mcse) == ("not finite", None, None)


@pytest.mark.parametrize("n", [2000, 100_000])
@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: x + np.array([[0], [0], [0], [1.0]]),
        lambda x: x * np.array([[1], [1], [1], [3.0]]),
        lambda x: x[:1] + np.linspace(0, 3, x.shape[1]),
        lambda x: x[:1].cumsum(axis=1) + np.arange(x.shape[1]),
    ],
    ids=["one chain apart", "one chain wider", "drift", "runaway"],
)
def test_disagreeing_chains_have_not_converged(n, spoil):
    s = summarise(spoil(ar1(0.5, n, 4)))
    assert s.status == "not converged"
    assert s.rhat > 1.05


def test_an_error_from_a_handful_of_effective_draws_is_withheld():
    s = summarise(ar1(0.99, 1000))
    assert s.status in ("too short", "not converged")
    assert s.ess_bulk < 20
    assert s.mcse is s.tau is None


def test_a_law_with_no_variance_has_no_mcse():
    s = summarise(np.random.default_rng(0).standard_cauchy(5000), exact=Exact(np.nan, np.inf))
    assert (s.status, s.mcse, s.tau, s.exact) == ("heavy tails", None, None, None)
    assert s.ess_bulk > 4000


def test_a_wrong_mean_disagrees():
    draws = ar1(0.5, 10_000)
    right, wrong = summarise(draws, exact=0), summarise(draws, exact=Exact(0.15, 1))
    assert (right.status, wrong.status) == ("ok", "disagrees with the exact value")
    assert (wrong.gap, wrong.mcse) == (pytest.approx((wrong.mean - 0.15) / right.mcse), None)


@pytest.mark.parametrize("chains", [1, 4])
def test_a_healthy_run_seldom_raises_an_alarm_however_often_it_is_looked_at(chains):
    looks = np.geomspace(200, 10_000, 12).astype(int)
    runs = [ar1(0.7, looks[-1], chains, seed) for seed in range(25)]
    seen = Counter(summarise(run[:, n // 5 : n], exact=0).status for run in runs for n in looks)
    assert set(seen) == {"too short", "ok"}
    assert {summarise(run, exact=0).status for run in runs} == {"ok"}


def test_the_tail_ess_of_a_sticky_rare_level_is_not_the_sample_size():
    draws = (ar1(0.95, 50_000) < 2).astype(np.uint8)  # Both tail quantiles are 1.
    assert summarise(draws).ess_tail < draws.size / 5


def test_the_quick_error_agrees_with_the_summary():
    ratios = [mean_error(x)[1] / summarise(x).mcse for x in (ar1(0.9, 10_000, 2, seed) for seed in range(20))]
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)
    assert mean_error(np.full(50, 0.1))[1:] == (0, 0)


_SHAPES = st.tuples(st.integers(1, 4), st.integers(0, 70))


@given(
    arrays.arrays(float, _SHAPES)
    | arrays.arrays(float, _SHAPES, elements=st.sampled_from([0, 1, 1e-300]), fill=st.nothing())
    | arrays.arrays(float, _SHAPES, elements=st.floats(-1e300, 1e300), fill=st.nothing()),
    st.none() | st.floats(),
)
def test_any_draws_give_finite_numbers_or_none(draws, exact):
    s = summarise(draws, exact=exact, seconds=1)
    json.dumps(vars(s), allow_nan=False)
    assert all(type(value) in (float, int, str, type(None)) for value in vars(s).values())
    if s.mean is not None:
        assert draws.min() <= s.q025 <= s.q50 <= s.q975 <= draws.max()
    assert s.status != "ok" or s.mcse > 0
