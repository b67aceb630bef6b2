import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcviz
from mcviz.plots import compose
from mcviz.sim import two_state
from tests.exactness import SIGMAS, assert_frequencies, assert_mean

RATES = [(0.75, 0.25), (0.03, 0.01), (0.9, 0.9), (0.2, 1), (1, 0.5)]
CHANCES = st.sampled_from([0, 1]) | st.floats(0, 1)


def advanced(steps, **settings):
    run = mcviz.Run("two-state", **settings)
    run.advance(steps)
    return run


@pytest.mark.parametrize(("alpha", "beta"), RATES)
def test_both_estimators_find_the_equilibrium(alpha, beta):
    run = advanced(2_000_000, alpha=alpha, beta=beta)
    for name in ("x", "x_independent"):
        assert_mean(run.trace[name], alpha / (alpha + beta), resolves=0.003)
        assert run.snapshot().draws.exact()[name].mean == alpha / (alpha + beta)


@pytest.mark.parametrize(("alpha", "beta"), RATES)
def test_the_next_state_depends_on_the_current_one_alone(alpha, beta):
    x = advanced(400_000, alpha=alpha, beta=beta).trace["x"][0]
    for before, now in np.ndindex(2, 2):
        following = x[2:][(x[:-2] == before) & (x[1:-1] == now)]
        rise, ones = 1 - beta if now else alpha, int(following.sum())
        assert abs(ones - rise * len(following)) <= SIGMAS * np.sqrt(rise * (1 - rise) * len(following))


@pytest.mark.parametrize(("alpha", "beta"), RATES)
@pytest.mark.parametrize("lag", [1, 2, 25])
def test_autocorrelation_is_a_power_of_lambda(alpha, beta, lag):
    run, limit = advanced(1_000_000, alpha=alpha, beta=beta), alpha / (alpha + beta)
    for name, expected in (("x", (1 - alpha - beta) ** lag), ("x_independent", 0)):
        z = (run.trace[name][0] - limit) / np.sqrt(limit * (1 - limit))
        assert_mean(z[lag:] * z[:-lag], expected, resolves=0.015)
        assert run.snapshot().draws.exact()[name].autocorrelation(np.array([0, lag])) == pytest.approx([1, expected])


@pytest.mark.parametrize("start", [0, 1])
def test_the_law_of_the_first_steps(start):
    runs = [advanced(3, alpha=0.3, beta=0.2, start=start, seed=seed, chains=8) for seed in range(400)]
    paths = np.concatenate([run.trace["x"][::2] for run in runs])  # The other chains start in the other state.
    matrix = np.array([[0.7, 0.3], [0.2, 0.8]])
    chances = np.einsum("i,ij,jk->ijk", matrix[start], matrix, matrix).ravel()
    assert_frequencies(np.bincount(paths @ [4, 2, 1], minlength=8), chances)


@given(CHANCES, CHANCES, st.integers(0, 1))
def test_the_exact_approach_is_a_power_of_the_matrix_and_replicates_follow_it(alpha, beta, start):
    p = two_state.SPEC.initial(None, {"alpha": alpha, "beta": beta, "replicates": 10**8})
    matrix = np.array([[1 - alpha, alpha], [beta, 1 - beta]])
    powers = [np.linalg.matrix_power(matrix, n)[start, 1] for n in range(9)]
    assert two_state.probability_of_one(p, start, np.arange(9)) == pytest.approx(powers, abs=1e-12)
    assert two_state.replicate_frequency(p, start, 8, 1) == pytest.approx(powers, abs=SIGMAS * 0.5e-4)


@pytest.mark.parametrize(
    ("alpha", "beta", "start", "path", "kind"),
    [
        (1, 1, 0, [1, 0] * 500, "Periodic"),
        (0, 0, 1, [1] * 1000, "no unique equilibrium"),
        (1, 0, 0, [1] * 1000, "Reducible: state 1"),
        (0, 1, 1, [0] * 1000, "Reducible: state 0"),
    ],
)
def test_certainties_are_exact_and_named(alpha, beta, start, path, kind):
    run = advanced(1000, alpha=alpha, beta=beta, start=start)
    assert run.trace["x"][0].tolist() == path
    assert kind in two_state.classify(run.params)
    assert (run.summary()["x"].exact is None) == (alpha == beta == 0)


def test_figure_1():
    assert two_state.SPEC.presets["figure-1"].steps == 1000
    run = advanced(1000, preset="figure-1")
    assert (run.params.alpha, run.params.beta, run.params.start) == (0.75, 0.25, 0)
    assert two_state.classify(run.params).startswith("Ergodic")
    marks = {mark.label: mark for mark in compose.sheet(compose.full_view(run.snapshot()), "mean").plots[0].marks}
    x, line = run.trace["x"][0], marks["with the burn-in"]  # The paper drops none.
    assert line.y == pytest.approx(x.cumsum()[line.x - 1] / line.x)
    assert abs(line.y[-1] - 0.75) < SIGMAS * np.sqrt(0.75 * 0.25 / 1000)
    assert sorted(marks["visited states"].x[marks["visited states"].y == 1]) == list(np.flatnonzero(x) + 1)


@pytest.mark.parametrize(("preset", "tau"), [("figure-1", 1), ("sticky", 49), ("alternating", 1 / 9)])
def test_presets_show_the_tau_that_they_claim(preset, tau):
    summary = advanced(4_000_000, preset=preset).summary()
    assert summary["x"].tau == pytest.approx(tau, rel=0.12)  # 16,384 blocks give τ to about 2.5%.
    assert summary["x"].mcse / summary["x_independent"].mcse == pytest.approx(np.sqrt(tau), rel=0.08)
