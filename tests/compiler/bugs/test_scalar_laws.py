import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special, stats

from mcviz.compiler.bugs.scalar_laws import SCALAR_LAWS
from mcviz.compiler.calculus import gradient
from mcviz.compiler.expression import INFINITY, ONE, ZERO, apply, evaluate
from tests.compiler.running import assert_gives, by_machine, unknowns
from tests.exactness import assert_frequencies


class ScaledGamma(stats.rv_continuous):
    """The precision of a half-t deviation."""

    def _pdf(self, x, s, df):
        return stats.t.pdf(x**-0.5, df, scale=s) * x**-1.5

    def _ppf(self, p, s, df):
        return stats.t.isf(p / 2, df, scale=s) ** -2

    def _cdf(self, x, s, df):
        return 2 * stats.t.sf(x**-0.5, df, scale=s)


CASES = [
    ("dbern", (0.3,), stats.bernoulli(0.3)),
    ("dbeta", (2.5, 0.7), stats.beta(2.5, 0.7)),
    ("dbetabin", (2.5, 1.5, 12), stats.betabinom(12, 2.5, 1.5)),
    ("dbin", (0.3, 17), stats.binom(17, 0.3)),
    ("dbin", (0.8, 900), stats.binom(900, 0.8)),
    ("dchisqr", (3.5,), stats.chi2(3.5)),
    ("ddexp", (1, 2.5), stats.laplace(1, 0.4)),
    ("dexp", (2.5,), stats.expon(scale=0.4)),
    ("df", (3, 7.5), stats.f(3, 7.5)),
    ("dgamma", (0.4, 2.5), stats.gamma(0.4, scale=0.4)),
    ("dgamma", (300, 2.5), stats.gamma(300, scale=0.4)),
    ("dgen.gamma", (1.7, 2.5, 0.6), stats.gengamma(1.7, 0.6, scale=0.4)),
    ("dgeom", (0.3,), stats.geom(0.3)),
    ("dlnorm", (1, 4), stats.lognorm(0.5, scale=np.e)),
    ("dlogis", (1, 2.5), stats.logistic(1, 0.4)),
    ("dnchisqr", (3, 2.5), stats.ncx2(3, 2.5)),
    ("dnegbin", (0.3, 2.5), stats.nbinom(2.5, 0.3)),
    ("dnorm", (1, 4), stats.norm(1, 0.5)),
    ("dnt", (0.6, 4, 5), stats.nct(5, 1.2, scale=0.5)),
    ("dpar", (2.5, 3), stats.pareto(2.5, scale=3)),
    ("dpois", (4.2,), stats.poisson(4.2)),
    ("dpois", (700,), stats.poisson(700)),
    ("dscaled.gamma", (2, 3), ScaledGamma(a=0)(2, 3)),
    ("dt", (1, 4, 2.5), stats.t(2.5, 1, 0.5)),
    ("dunif", (-1, 3), stats.uniform(-1, 4)),
    ("dweib", (1.7, 2.5), stats.weibull_min(1.7, scale=2.5 ** (-1 / 1.7))),
]
LEVELS = np.array([0.001, 0.04, 0.2, 0.45, 0.65, 0.9, 0.999])
DRAWS = 20_000


def cases(needs=None):
    chosen = [case for case in CASES if not needs or getattr(SCALAR_LAWS[case[0]], needs)]
    return pytest.mark.parametrize(("name", "args", "exact"), chosen, ids=[case[0] for case in chosen])


def named(args):
    return ", ".join("abc"[: len(args)]), dict(zip("abc", args, strict=False))


def test_no_proper_law_is_left_out():
    assert {name for name, *_ in CASES} == SCALAR_LAWS.keys() - {"dflat", "dloglik"}


@cases()
def test_density(name, args, exact):
    (letters, values), discrete = named(args), SCALAR_LAWS[name].discrete
    x = np.append(exact.ppf(LEVELS), [end for end in np.add(exact.support(), (-1, 1)) if np.isfinite(end)])
    expected = exact.logpmf(x) if discrete else exact.logpdf(x)
    call = f"{name[1:]}(x, {letters})"
    assert_gives(f"c(logdensity.{call}, d{call})", [*expected, *np.exp(expected)], 1e-8, x=x, **values)


@cases("quantile")
def test_distribution_and_quantile_functions(name, args, exact):
    (letters, values), x = named(args), np.r_[exact.ppf(LEVELS), exact.median() + 0.5, -1e3]
    expression = f"c(p{name[1:]}(x, {letters}), q{name[1:]}(p, {letters}))"
    assert_gives(expression, [*exact.cdf(x), *exact.ppf(LEVELS)], 1e-6, x=x, p=LEVELS, **values)


def assert_drawn_from(draws, exact, low=-np.inf, high=np.inf):
    edges = np.unique(np.clip([-np.inf, *exact.ppf(np.linspace(0.01, 0.99, 40)), np.inf], low, high))
    chances = np.diff(exact.cdf(edges))
    assert ((draws > low) & (draws <= high)).all()
    assert_frequencies(np.bincount(np.searchsorted(edges, draws) - 1, minlength=len(chances)), chances / chances.sum())


@cases()
def test_draws(name, args, exact):
    graph, *loads = unknowns(*args)
    draw = apply(SCALAR_LAWS[name].draw, *loads)
    assert_drawn_from(by_machine(graph, [draw], DRAWS)[0], exact)
    assert_drawn_from(evaluate(draw, graph.image, DRAWS, np.random.default_rng(1)), exact)


@cases("quantile")
@pytest.mark.parametrize("levels", [(0.1, 0.8), (0.6, 1)])
def test_truncation(name, args, exact, levels):
    law, (low, high) = SCALAR_LAWS[name], exact.ppf(levels)
    graph, lower, upper, *loads = unknowns(low, high, *args)
    mass, draws = by_machine(graph, [law.log_mass(lower, upper, *loads), law.draw_between(lower, upper, *loads)], 1500)
    low -= law.discrete  # A count may equal its lower limit.
    assert mass[0] == pytest.approx(np.log(exact.cdf(high) - exact.cdf(low)), abs=1e-8)
    assert draws.min() > low
    if high - low > law.discrete:
        assert_drawn_from(draws, exact, low, high)


@pytest.mark.parametrize(
    ("name", "args", "limit", "expected"),
    [
        ("dnorm", (0, 1), 60, special.log_ndtr(-60)),
        ("dlnorm", (0, 1), np.exp(60), special.log_ndtr(-60)),
        ("dexp", (2,), 900, -1800),
        ("dweib", (2, 3), 100, -30_000),
        ("dlogis", (0, 1), 900, -900),
    ],
)
def test_a_far_tail_does_not_underflow(name, args, limit, expected):
    graph, lower, upper, *loads = unknowns(limit, np.inf, *args)
    masses = [SCALAR_LAWS[name].log_mass(lower, end, *loads) for end in (INFINITY, upper)]
    assert_allclose(by_machine(graph, masses, 1), expected, rtol=1e-9)


@cases()
def test_gradient_against_differences(name, args, exact):
    law, x = SCALAR_LAWS[name], exact.ppf(LEVELS[1:-1])
    graph, at, lower, *loads = unknowns(x, exact.ppf(0.02), *args)
    value = law.log_density(at, *loads) - (law.log_mass(lower, INFINITY, *loads) if law.below else ZERO)
    smooth = [at, lower] * (not law.discrete) + [v for v, a in zip(loads, "abc", strict=False) if a not in law.counts]
    slopes = gradient(value, ONE, smooth.__contains__)
    for leaf, found in zip(smooth, by_machine(graph, [slopes.get(v, ZERO) for v in smooth], len(x)), strict=True):
        step = np.zeros(len(graph.image))
        step[leaf.data] = 1e-5 * graph.image[leaf.data]
        above, below = (evaluate(value, graph.image + each, len(x)) for each in (step, -step))
        assert_allclose(found, (above - below) / (2 * step[leaf.data]), rtol=1e-4, atol=1e-6)
