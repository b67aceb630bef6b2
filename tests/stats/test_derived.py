import math

import numpy as np
import pytest

from mcviz.core.draws import Derived
from mcviz.stats import summarise, summarise_derived
from tests.stats.chains import ar1

VARIANCE = Derived("variance", "variance", "", ["x"], lambda x: (x, x * x), lambda m, m2: m2 - m * m)


@pytest.mark.parametrize("n", [20_000, 400_000])
def test_a_variance_gets_its_known_error(n):
    draws = 50 + ar1(0.8, n, 2)
    s = summarise_derived(VARIANCE, [draws], exact=1.0)
    tau = (1 + 0.8**2) / (1 - 0.8**2)  # Squares of a normal AR(1) have autocorrelation φ²ᵏ, and variance 2.
    assert s.mean == pytest.approx(draws.var(), rel=1e-9)
    assert s.mcse == pytest.approx(np.sqrt(2 * tau / draws.size), rel=0.1)
    assert s.tau == pytest.approx(tau, rel=0.2)
    assert (s.status, s.sd, s.q50, s.draws) == ("ok", None, None, draws.size)


def test_a_linear_function_has_the_error_of_that_mean():
    a, b = ar1(0.5, 9000), ar1(0.9, 9000, seed=1)
    s = summarise_derived(Derived("d", "d", "", ["a", "b"], lambda a, b: (a, b), lambda a, b: a - 2 * b), [a, b])
    direct = summarise(a - 2 * b)
    assert [s.mean, s.mcse, s.rhat] == pytest.approx([direct.mean, direct.mcse, direct.rhat], rel=1e-6)


@pytest.mark.parametrize(
    ("draws", "status"),
    [([], "too short"), ([1.0], "too short"), ([1.0, 2, 4], "too short"), ([0.3] * 100, "stuck"),
     ([1, np.nan] * 50, "not finite")],
)  # fmt: skip
def test_hopeless_draws_get_no_error(draws, status):
    s = summarise_derived(VARIANCE, [np.array([draws])])
    assert (s.status, s.mcse) == (status, None)


@pytest.mark.parametrize("root", [math.sqrt, np.sqrt])
def test_an_undefined_value_is_none(root):
    s = summarise_derived(Derived("d", "d", "", ["x"], lambda x: (x,), root), [ar1(0, 100) - 5])
    assert (s.mean, s.mcse) == (None, None)
