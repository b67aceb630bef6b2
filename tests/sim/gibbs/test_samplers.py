import numpy as np
import pytest
from scipy import stats

import mcviz
from mcviz import InputError
from mcviz.sim.gibbs import SPEC
from mcviz.sim.gibbs.moves import recent
from mcviz.sim.gibbs.samplers import LABELS
from mcviz.sim.gibbs.settings import sampler, target
from tests.exactness import assert_frequencies, assert_mean
from tests.sim.gibbs.laws import FROM_UNIFORM, TO_UNIFORM, exact_draws

# These cannot cross between the modes, or reach the far tails so rarely that no run of a test's length settles.
SLOW = {
    "banana": {"componentwise", "independence", "mala", "nuts", "adaptive"},
    "two-modes": {"mala", "hmc", "nuts", "adaptive"},
    "funnel": {"componentwise", "random-walk", "independence", "mala", "hmc", "nuts", "adaptive"},
}
STEPS = {"nuts": 25_000, "tempering": 30_000}  # Theirs are the dearest, and the most informative.


def run(steps, **params):
    made = mcviz.Run("gibbs", **params)
    made.advance(steps)
    return made


def from_exact_draws(name, count=12_000, steps=20, **params):
    made = mcviz.Run("gibbs", target=name, **params)
    made.advance(SPEC.warm_up(made.params))
    starts, rows = exact_draws(name, count), np.empty((count, steps, 3))
    for start, out in zip(starts, rows, strict=True):
        made.states[0].point[:] = start
        SPEC.advance(made.states[0], made.params, made.streams[0], 0, out)
    assert (rows[:, -1, :2] != starts).any(axis=1).mean() > 0.5, "a sampler that never moves would pass"
    return rows[:, -1, :2].T


def assert_law(name, x, y):
    counts = np.histogram2d(*TO_UNIFORM[name](x, y), 8, [(0, 1)] * 2)[0]
    assert_frequencies(counts.ravel(), np.full(64, 1 / 64))


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize("name", FROM_UNIFORM)
def test_every_sampler_keeps_every_target(name, method):
    exact = SPEC.exact(SPEC.resolve({"target": name}))
    if method in SLOW.get(name, ()):
        x, y = from_exact_draws(name, steps=6 if method == "nuts" else 20, sampler=method)
        assert_law(name, x, y)
    else:
        thin = 16 if method == "random-walk" else 2  # Its steps are the cheapest, and the least informative.
        x, y = (
            run(STEPS.get(method, 250_000) * thin, target=name, sampler=method, thin=thin).trace.array[0, 1000:, :2].T
        )
    for draws, known in (x, exact["theta1"]), (y, exact["theta2"]):
        assert_mean(draws, known.mean, resolves=0.03 * known.sd)
        if known.sd < 9:  # The funnel's θ₁ has a kurtosis of 24,000, so a sample variance has no normal error.
            assert_mean(draws**2, known.sd**2 + known.mean**2, resolves=0.08 * known.sd**2)
    u, v = (part - 0.5 for part in TO_UNIFORM[name](x, y))
    for series, mean in (u, 0), (v, 0), (u * v, 0), (u**2, 1 / 12), (v**2, 1 / 12):
        assert_mean(series, mean, resolves=0.01)


@pytest.mark.parametrize("method", ["independence", "mala"])
def test_the_invariance_check_catches_a_missing_hastings_correction(method):
    x, y = from_exact_draws("banana", 4000, sampler=method, hastings=False)
    with pytest.raises(AssertionError):
        assert_law("banana", x, y)


def test_without_the_correction_the_independence_sampler_draws_from_target_times_proposal():
    made = run(200_000, preset="no-hastings")
    precision = np.linalg.inv([[1, 0.7], [0.7, 1]]) + np.eye(2) / 1.5**2
    assert_mean(made.trace["theta1"], np.linalg.solve(precision, np.ones(2) / 1.5**2)[0], resolves=0.005)


@pytest.mark.parametrize("rho", [0.7, -0.95, 0])
def test_gibbs_has_autocorrelation_rho_to_the_2k(rho):
    made = run(400_000, rho=rho)
    exact = made.snapshot().draws.exact()["theta2"].autocorrelation(np.array([0, 1, 3]))
    assert exact == pytest.approx([1, rho**2, rho**6])
    for x in made.trace["theta1"][0, 200:], made.trace["theta2"][0, 200:]:
        assert_mean(x[1:] * x[:-1], exact[1], resolves=0.01)
        assert_mean(x[3:] * x[:-3], exact[2], resolves=0.01)


def test_componentwise_acceptance_is_exact():
    made = run(200_000, sampler="componentwise", scale=0.8, stretch=4)
    assert_mean(made.trace["acceptance"], made.snapshot().draws.exact()["acceptance"].mean, resolves=0.002)


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize("name", ["normal", "ring"])
def test_batching_changes_neither_trace_nor_reports(name, method):
    whole, parts = (run(steps, target=name, sampler=method, adapt=50) for steps in (100, 1))
    for steps in 7, 80, 12:
        parts.advance(steps)
    assert np.array_equal(whole.trace.array, parts.trace.array)
    np.testing.assert_equal(*(made.states[0]._asdict() | {"trail": None} for made in (whole, parts)))


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize("name", ["normal", "banana"])
def test_reports_tell_what_happened(name, method):
    made = run(16, target=name, sampler=method)
    p, state = made.params, made.states[0]
    kind, moves = sampler(p), recent(state.moves, int(state.made[0]), 32)
    ends = np.array([move.end for move in moves])
    assert np.array_equal(ends[kind.moves - 1 :: kind.moves], made.trace["theta1"][0] + 1j * made.trace["theta2"][0])
    assert [move.origin for move in moves] == [complex(p.start1, p.start2), *ends[:-1]]
    for move in moves:
        there, here = (target(p).code.at(z.real, z.imag, rho=p.rho) for z in (move.proposal, move.origin))
        assert move.log_target == pytest.approx(there - here)
        assert move.accepted == (move.log_u <= move.log_target + move.log_hastings)
        assert not kind.certain or move.log_target + move.log_hastings == 0
        if method == "independence":
            back, forth = (stats.norm.logpdf([z.real, z.imag], 0, [p.scale, p.scale * p.stretch]) for z in move[:2])
            assert move.log_hastings == pytest.approx(back.sum() - forth.sum())
    if method == "hmc":
        assert state.trajectory[[0, p.leaps]].view(complex).ravel().tolist() == list(moves[-1][:2])


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize("scale", [1e-30, 1e15])
def test_extreme_steps_stay_finite_and_in_the_support(method, scale):
    made = run(200, target="funnel", sampler=method, scale=scale, start1=1e6, start2=-300)
    assert np.isfinite(target(made.params).code.over(made.trace["theta1"], made.trace["theta2"])).all()


def test_a_moved_start_moves_the_first_chain_and_starts_a_segment():
    made = run(5, chains=2)
    other = made.states[1].point.copy()
    made.set(start1=3, start2=-1)
    assert made.states[0].point.tolist() == [3, -1]
    assert np.array_equal(made.states[1].point, other)
    assert [segment.start for segment in made.segments] == [0, 5]


def test_tuning_and_rho_leave_the_chain_where_it_is():
    made = run(5)
    point = made.states[0].point.copy()
    made.set(rho=0.2, sampler="mala")
    made.set(scale=0.1)
    assert np.array_equal(made.states[0].point, point)


def test_a_new_sampler_or_target_brings_its_step_unless_one_is_given():
    made = mcviz.Run("gibbs", sampler="random-walk", scale=9)
    made.set(rho=0.1)
    assert made.params.scale == 9
    made.set(sampler="hmc")
    assert made.params.scale == 0.28
    made.set(target="banana", scale=0.05)
    assert (made.params.scale, made.params.start2) == (0.05, 1)
    assert made.restarted().params == made.params


@pytest.mark.parametrize("method", LABELS)
@pytest.mark.parametrize(
    "settings", [{"rho": 0.99}, {"rho": -0.99}, *({"target": name} for name in FROM_UNIFORM)], ids=str
)
def test_every_default_pair_moves_at_once(settings, method):
    for seed in range(5):
        made = mcviz.Run("gibbs", sampler=method, seed=seed, **settings)
        made.advance(100)
        assert made.trace["acceptance"].any()


@pytest.mark.parametrize(("point", "count"), [((np.nan, 1), 0), ((-1, 1), 0), ((1, 1), -1)])
def test_a_damaged_state_is_refused(point, count):
    made = mcviz.Run("gibbs", log_density="log(x) - x - y^2")
    state = made.states[0]
    SPEC.check_state(state, made.params)
    state.point[:], state.made[0] = point, count
    with pytest.raises(InputError):
        SPEC.check_state(state, made.params)
