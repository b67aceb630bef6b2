"""Models on which a wrong number could pass for a right one."""

import numpy as np
import pytest
from scipy import stats

import mcviz
from mcviz import InputError
from mcviz.sim.bugs.gallery import EXAMPLES
from mcviz.sim.bugs.program import compiled
from mcviz.sim.bugs.scouts import starts_in_each_mode


def summary(code, data, steps=5000, **settings):
    run = mcviz.Run("bugs", code=f"model {{ {code} }}", data=data, **settings)
    run.advance(steps)
    return run.summary()


@pytest.mark.parametrize("sampler", ["auto", "nuts"])
@pytest.mark.parametrize(("code", "y"), [
    ("y ~ dnorm(m*m, 100); m ~ dnorm(1, 0.25)", 9),
    ("y ~ dt(m, 1/0.09, 3); m ~ dt(0, 4, 4)", 40),
])  # fmt: skip
def test_a_mode_far_from_the_starts_is_not_passed_over(code, y, sampler):
    """In each, the second mode has a sixth of the mass."""
    for seed in range(8):
        found = summary(code, {"y": y}, seed=seed, sampler=sampler, monitor="m")["m"]
        assert found.mcse is None
        assert "seldom" not in found.reason  # Running longer would not help.


def test_a_mode_of_no_weight_raises_no_alarm():
    found = summary("y ~ dnorm(m*m, 100); m ~ dnorm(3, 4)", {"y": 9}, monitor="m", inits={"m": 3})["m"]
    assert found.status == "ok"


@pytest.mark.parametrize("preset", EXAMPLES)
def test_the_gallery_has_one_mode_each(preset):
    p = mcviz.Run("bugs", preset=preset).params
    assert starts_in_each_mode(compiled(p), p.constants, 4) is None


def test_an_effect_waits_for_the_rare_times_that_it_is_switched_off():
    y = np.random.default_rng(3).normal(size=100)
    code = "for (i in 1:100) { y[i] ~ dnorm(g*b, 1) } b ~ dnorm(0, 1e-4); g ~ dbern(0.5); effect <- g*b"
    on, off = stats.norm.pdf(0.45, 0, np.sqrt([0.01 + 1e4, 0.01]))
    for seed in range(12):
        found = summary(code, {"y": y - y.mean() + 0.45}, 6000, seed=seed, monitor="effect")["effect"]
        assert found.mcse is None or abs(found.mean - 0.45 * on / (on + off)) < 4 * found.mcse


@pytest.mark.parametrize("test", ["step(y)", "y < 1", "equals(y, 0)", "ifelse(y, 1, 2)", "!y", "y || 1"])
def test_a_comparison_with_an_invalid_prediction_is_not_false(test):
    assert summary(f"s ~ dnorm(1, 1); y ~ dnorm(0, s); z <- {test}", None)["z"].status == "not finite"


@pytest.mark.parametrize("sampler", ["gibbs", "nuts"])
def test_the_logarithm_of_a_draw_that_underflowed_has_no_error_bar(sampler):
    code = "y ~ dbin(p, 10); p ~ dbeta(0.1, 0.1); odds <- logit(p); z ~ dpois(m); m ~ dgamma(0.001, 1); size <- log(m)"
    found = summary(code, {"y": 10, "z": 0}, 20_000, sampler=sampler)
    assert (found["odds"].status, found["size"].status) == ("not finite", "not finite")


def test_a_hidden_level_far_from_its_starts_does_not_collapse():
    rng = np.random.default_rng(1)
    y = 1000 + np.cumsum(rng.normal(0, 40, 200)) + rng.normal(0, 120, 200)
    code = """x[1] ~ dnorm(0, 1e-7); for (t in 2:200) { x[t] ~ dnorm(x[t - 1], 1/q^2) }
        for (t in 1:200) { y[t] ~ dnorm(x[t], 1/s^2) } q ~ dunif(0, 500); s ~ dunif(0, 500)"""
    q, s = np.meshgrid(np.linspace(2, 120, 119), np.linspace(80, 170, 91))
    level, variance, height = 0, 1e7, 0
    for value in y:  # Kalman's filter.
        height += stats.norm.logpdf(value, level, np.sqrt(variance + s**2))
        gain = variance / (variance + s**2)
        level, variance = level + gain * (value - level), gain * s**2 + q**2
    found = summary(code, {"y": y}, 3000, monitor="q")["q"]
    assert abs(found.mean - np.average(q, weights=np.exp(height - height.max()))) < 4.5 * found.mcse


def test_data_and_starts_that_go_unused_are_named():
    code = "model { for (i in 1:3) { Y[i] ~ dnorm(m, 1) } m ~ dnorm(0, 1) }"
    with pytest.raises(InputError, match="line 1: Y has no data, and the data's y is not used"):
        mcviz.Run("bugs", code=code, data={"y": [1, 2, 3]})
    found = mcviz.Run("bugs", code=code, data={"obs": [1, 2, 3]}, inits={"mu": 1}).result()
    assert (found["unused_data"].note, found["unused_starts"].note) == ("obs", "mu")


def test_advice_during_the_warm_up_reaches_past_it():
    assert summary("m ~ dnorm(0, 1)", None, 300)["m"].more_steps > 700 + 150
