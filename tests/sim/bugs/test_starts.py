import numpy as np
import pytest

from mcviz import Run


def settled(code, **data):
    run = Run("bugs", code=f"model {{ {code} }}", data=data, chains=6)
    run.advance(run.params.adapt + 300)
    return {name: run.trace[name][:, -300:] for name in run.trace}


def test_every_chain_finds_a_population_that_the_middle_of_its_priors_would_explode():
    rng = np.random.default_rng(0)
    counts = 30 * np.cumprod(rng.normal(1.02, 0.1, 20)) + rng.normal(0, 4, 20)
    draws = settled(
        """N[1] ~ dunif(0, 500);  growth ~ dunif(0, 10);  s ~ dunif(0, 10);  noise ~ dunif(0, 100)
        for (t in 1:19) { r[t] ~ dnorm(growth, s^-2);  N[t + 1] <- N[t]*r[t] }
        for (t in 1:20) { y[t] ~ dnorm(N[t], noise^-2) }""",
        y=counts,
    )
    assert np.abs(draws["growth"].mean(axis=1) - 1).max() < 0.1
    assert draws["noise"].mean(axis=1).max() < 8


@pytest.mark.parametrize(
    ("code", "low", "high"),
    [
        ("x ~ dnorm(5, 1); one ~ dbern(x)", 0, 1),
        ("x ~ dnorm(-3, 1); one ~ dnorm(0, x)", 0, 5),
        ("x ~ dpar(1, 1); many ~ dunif(0, x)", 5000, np.inf),
        ("x ~ dpois(10); many ~ dbin(0.9, x)", 5000, 5100),
        ("x ~ dunif(0, 100); one ~ dpar(2, 1000*x)", 0, 0.001),
    ],
)
def test_starts_are_found_where_the_prior_has_little_weight(code, low, high):
    draws = settled(code, one=1, many=5000)["x"]
    assert low <= draws.min() < draws.max() <= high
