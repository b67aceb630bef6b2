import math
from typing import NamedTuple

import numpy as np
import pytest
from numba import cfunc, types

from mcviz.compiler.native import Compiled, Density
from mcviz.core.formula import parse
from mcviz.sim.samplers.chain import State, Tuning, new_state
from mcviz.sim.samplers.kernels import componentwise, hmc, independence, mala, random_walk, slice_within_gibbs
from tests.exactness import assert_mean

ADAPTIVE = [slice_within_gibbs, componentwise, random_walk, mala, hmc]
SAMPLERS = [*ADAPTIVE, independence]
BY_AXIS = [slice_within_gibbs, componentwise]
ARRAY = types.CPointer(types.float64)


def each(samplers):
    return pytest.mark.parametrize("sampler", samplers, ids=lambda sampler: sampler.__name__)


@cfunc(types.float64(ARRAY, ARRAY))
def logistic(position, data):
    """Independent logistic coordinates. `data` is their number, then the scale of each."""
    total = 0.0
    for j in range(int(data[0])):
        total -= 2 * math.log(math.cosh(position[j] / data[1 + j] / 2))
    return total


@cfunc(types.float64(ARRAY, ARRAY, ARRAY))
def logistic_and_gradient(position, data, gradient):
    for j in range(int(data[0])):
        gradient[j] = -math.tanh(position[j] / data[1 + j] / 2) / data[1 + j]
    return logistic(position, data)


class Case(NamedTuple):
    density: Density
    mean: np.ndarray
    covariance: np.ndarray

    @property
    def sd(self):
        return np.sqrt(np.diag(self.covariance))


def logistics(d):
    scales = np.geomspace(0.1, 10, d)
    density = Density(logistic.address, logistic_and_gradient.address, np.r_[d, scales], np.arange(d))
    return Case(density, np.zeros(d), np.diag((np.pi * scales) ** 2 / 3))


GAMMA = Compiled(parse("(shape - 1)*log(t) - t", ("t",), ("shape",)))
DIRICHLET = Compiled(parse("log(a) + 2*log(b) + 3*log(c) + 2*log(1 - a - b - c)", ("a", "b", "c")))
SHARES = np.array([2, 3, 4]) / 12
CASES = {
    "gamma": Case(GAMMA.density({"shape": 5}), np.array([5.0]), np.array([[5.0]])),
    "dirichlet": Case(DIRICHLET.density({}), SHARES, (np.diag(SHARES) - np.outer(SHARES, SHARES)) / 13),
    "logistic": logistics(30),
}


def tuned(sampler, case, factor=1.0, **more):
    """Steps that shrink with the dimension as theory says they should."""
    d = len(case.mean)
    reach = {
        slice_within_gibbs: 3, componentwise: 2.4, random_walk: 2.4 / d**0.5, independence: 1 + 1 / d**0.5,
        mala: 0.9 / d ** (1 / 6), hmc: 0.4 / d**0.25,
    }[sampler]  # fmt: skip
    return Tuning(factor * reach * case.sd, case.mean, leaps=5, **more)


def started(case, *records):
    state = new_state(len(case.mean), *records)
    state.point[:] = case.mean
    return state


def advance(sampler, case, state, tuning, rng, steps):
    out = np.empty((steps, len(case.mean) + 1))
    sampler(case.density, state, tuning, rng, out)
    return out


@each(SAMPLERS)
@pytest.mark.parametrize("name", CASES)
def test_every_sampler_has_the_exact_moments(name, sampler):
    case = CASES[name]
    steps = 200_000 if sampler in (random_walk, independence) or name != "logistic" else 20_000
    if sampler is slice_within_gibbs:
        steps //= 5  # Its steps are the dearest, and the most informative.
    out = advance(sampler, case, started(case), tuned(sampler, case), np.random.default_rng(1), steps)
    z = ((out[steps // 20 :, :-1] - case.mean) / case.sd).T
    correlation = case.covariance / np.outer(case.sd, case.sd)
    for j in range(len(z)):
        assert_mean(z[j], 0, resolves=0.05)
        assert_mean(z[j] ** 2, 1, resolves=0.1)
        assert_mean(z[j] * z[j - 1], correlation[j, j - 1], resolves=0.05)
    assert_mean((z**2).mean(axis=0), 1, resolves=0.02)


@each(SAMPLERS)
def test_batching_changes_nothing_while_adapting(sampler):
    case, results = CASES["dirichlet"], []
    for batches in [100], [1, 0, 7, 80, 12]:
        state, tuning, rng = started(case, 10, 6), tuned(sampler, case, warm_up=50), np.random.default_rng(1)
        rows = []
        for steps in batches:
            # As if saved and opened again.
            state, tuning = State(*map(np.copy, state)), tuning._replace(scale=tuning.scale.copy())
            rows.append(advance(sampler, case, state, tuning, rng, steps))
        results.append([np.concatenate(rows), tuning.scale, *state])
    assert all(map(np.array_equal, *results))
    assert np.array_equal(tuning.scale, tuned(sampler, case).scale) == (sampler not in ADAPTIVE)


@each(SAMPLERS)
def test_the_plane_is_a_case_of_any_dimension(sampler):
    plane = logistics(2)
    unrolled = plane._replace(density=plane.density._replace(axes=(0, 1)))
    traces = [
        advance(sampler, case, started(case), tuned(sampler, case, warm_up=50), np.random.default_rng(1), 100)
        for case in (plane, unrolled)
    ]
    assert np.array_equal(*traces)


@each(SAMPLERS)
def test_the_records_tell_what_happened_and_can_be_switched_off(sampler):
    case, per_step = CASES["dirichlet"], 3 if sampler in BY_AXIS else 1
    state, tuning = started(case, 12, 6), tuned(sampler, case)
    out = advance(sampler, case, state, tuning, np.random.default_rng(1), 24)
    assert np.array_equal(out, advance(sampler, case, started(case), tuning, np.random.default_rng(1), 24))
    assert state.made[0] == 24 * per_step
    origin, proposal, _, spread = state.moves[:, :12].reshape(-1, 4, 3).transpose(1, 0, 2)
    log_target, log_hastings, log_u, accepted = state.moves[:, 12:].T
    ends = np.where(accepted[:, None], proposal, origin)
    assert np.array_equal(ends[per_step - 1 :: per_step], out[-12 // per_step :, :3])
    assert np.array_equal(origin[1:], ends[:-1])
    assert np.array_equal(accepted, log_u <= log_target + log_hastings)
    there = np.nan_to_num(DIRICHLET.over(*proposal.T), nan=-np.inf)
    assert log_target == pytest.approx(there - DIRICHLET.over(*origin.T))
    assert np.array_equal(spread > 0, (proposal != origin) & (sampler is not hmc))
    if sampler is hmc:
        assert np.array_equal(state.trajectory[[0, -1]], [origin[-1], proposal[-1]])


WARM_UP = 20_000


def warmed_up(sampler, factor, acceptance):
    case, rng = logistics(3), np.random.default_rng(1)
    state, tuning = started(case), tuned(sampler, case, factor, warm_up=WARM_UP, acceptance=acceptance)
    return case, state, tuning, rng, advance(sampler, case, state, tuning, rng, WARM_UP)


@pytest.mark.parametrize("factor", [0.01, 100])
@pytest.mark.parametrize(("sampler", "rate"), [(componentwise, 0.44), (random_walk, 0.234), (mala, 0.574), (hmc, 0.8)])
def test_adaptation_reaches_its_rate_and_then_freezes(sampler, rate, factor):
    case, state, tuning, rng, _ = warmed_up(sampler, factor, rate)
    frozen = tuning.scale.copy()
    # The frozen scale rests on the last thousand or so steps of the warm-up, so its rate is no more exact than that.
    assert_mean(advance(sampler, case, state, tuning, rng, 800)[:, -1], rate, resolves=0.03)
    for z in (advance(sampler, case, state, tuning, rng, 40_000)[:, :-1] / case.sd).T:
        assert_mean(z**2, 1, resolves=0.06)
    assert np.array_equal(tuning.scale, frozen)


def test_a_slice_finds_a_fitting_width_from_either_side():
    narrow, wide = (warmed_up(slice_within_gibbs, factor, 0.5) for factor in (0.01, 100))
    for case, _, tuning, *_ in narrow, wide:
        assert (abs(np.log(tuning.scale / tuned(slice_within_gibbs, case).scale)) < np.log(3)).all()


@each(ADAPTIVE)
def test_exactly_the_warm_up_steps_adapt(sampler):
    case, rng = CASES["dirichlet"], np.random.default_rng(1)
    state, tuning, scales = started(case), tuned(sampler, case, warm_up=3), []
    for _ in range(6):
        scales.append(tuning.scale[0])
        advance(sampler, case, state, tuning, rng, 1)
    assert (np.diff(scales) != 0).tolist() == [True, True, True, False, False]
