import numba
import numpy as np
import pytest
from scipy import stats

from mcviz.sim.sfc import load, seed_streams
from mcviz.sim.variates import WIDTHS, gamma, gamma_constants, normal
from tests.exactness import assert_frequencies

TAILS = np.geomspace(1e-6, 0.01, 12, endpoint=False)
LEVELS = np.r_[0, TAILS, np.linspace(0.01, 0.99, 99), 1 - TAILS[::-1], 1]


@numba.njit
def draw(words, constants, out):
    stream = load(words)
    for i in range(len(out)):
        out[i], stream = gamma(constants[0], constants[1], constants[2], stream) if len(constants) else normal(stream)
    return out


def assert_law(constants, law, count):
    draws = draw(seed_streams(np.random.default_rng(1), 1), constants, np.empty(count))
    assert_frequencies(np.histogram(draws, law.ppf(LEVELS))[0], np.diff(LEVELS))


def test_the_ziggurat_closes_at_the_peak():
    assert WIDTHS[-2] * (1 - np.exp(-(WIDTHS[-2] ** 2) / 2)) == pytest.approx(
        WIDTHS[0] * np.exp(-(WIDTHS[1] ** 2) / 2), 1e-9
    )


def test_normal_into_its_far_tails():
    assert_law(np.empty(0), stats.norm, 20_000_000)


@pytest.mark.parametrize("shape", [0.03, 0.5, 1, 1.01, 2.8, 23.8, 1e9])
def test_gamma(shape):
    assert_law(gamma_constants(np.array([shape]))[0], stats.gamma(shape), 3_000_000)
