"""The samplers that carry more than a point, away from the plane."""

import numpy as np
import pytest

from mcviz.sim.samplers import adaptive, nuts, tempering
from mcviz.sim.samplers.chain import Tuning
from mcviz.sim.sfc import seed_streams
from tests.exactness import assert_mean
from tests.sim.samplers.test_kernels import CASES, started

WARM_UP = 2000


def draws(name, case, steps):
    d, rng = len(case.mean), np.random.default_rng(1)
    state, out, scale = started(case), np.empty((WARM_UP + steps, d + 1)), np.full(d, case.sd.min())
    shape = adaptive.Shape(np.zeros(d), np.zeros((d, d)), np.zeros((d, d)))
    adaptive.guess(shape, state.point, scale)
    tuning = Tuning(scale, case.mean, warm_up=WARM_UP, acceptance=0.3)
    if name == "adaptive":
        adaptive.adaptive_metropolis(case.density, state, tuning._replace(scale=np.ones(d)), shape, rng, out)
    elif name == "nuts":
        tree = adaptive.Tree(np.zeros(nuts.ENTRIES), seed_streams(rng, 1), np.zeros((2**nuts.DEEPEST, d + 1)))
        tree.control[[nuts.STEP, nuts.TARGET]] = 1, 0.8
        nuts.restart(tree.control)
        adaptive.no_u_turn(case.density, state, tuning, shape, tree, out)
    else:
        # Lopsided and off centre, so that any error in its density or its draws would show.
        roots = [np.diag(2 * case.sd), np.tril(np.ones((d, d))) * case.sd[:, None] / 3]
        reference = tempering.Reference.of([1, 2], [case.mean, case.mean + case.sd], roots)
        sizes = (3, d), (3, tempering.COLUMNS), (3, tempering.MOVES + 1, d)
        ladder = tempering.Ladder(*map(np.zeros, sizes), np.zeros((3, 5), np.uint8), seed_streams(rng, 1))
        tempering.begin(ladder, state.point, scale, reference)
        tempering.tempering(case.density, state, tuning, ladder, reference, out)
    return out[WARM_UP:, :d]


@pytest.mark.parametrize(
    ("name", "target", "steps"),
    [
        *((name, target, 60_000) for name in ("adaptive", "nuts", "tempering") for target in ("gamma", "dirichlet")),
        ("nuts", "logistic", 8000),
    ],
)
def test_they_have_the_exact_moments_in_any_dimension(name, target, steps):
    case = CASES[target]
    z, correlation = ((draws(name, case, steps) - case.mean) / case.sd).T, case.covariance / np.outer(case.sd, case.sd)
    for j in range(len(z)):
        assert_mean(z[j], 0, resolves=0.03)
        assert_mean(z[j] ** 2, 1, resolves=0.06)
        assert_mean(z[j] * z[j - 1], correlation[j, j - 1], resolves=0.06)
