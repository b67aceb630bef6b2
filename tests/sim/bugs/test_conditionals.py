"""Full conditionals as text. Each formula is checked against the model's joint density, worked out with SciPy."""

import operator

import numpy as np
import pytest
from scipy import stats

from mcviz.compiler.bugs.syntax import Number, Reference, parse, parse_expression
from mcviz.sim.bugs import gallery
from mcviz.sim.bugs.conditionals import full_conditional, parameters
from mcviz.sim.bugs.spelling import Sum, spelled

inv = np.linalg.inv
FUNCTIONS = {
    "+": operator.add, "-": lambda a, b=None: -a if b is None else a - b, "*": operator.mul, "/": operator.truediv,
    "^": operator.pow, ":": lambda a, b: np.arange(a, b + 1), "log": np.log, "abs": abs, "t": lambda a: a[None],
    "%*%": lambda a, b: (a[:, None] if a.ndim < b.ndim else a) @ b, "onehot": lambda k: np.eye(3)[int(k) - 1],
}  # fmt: skip
LAWS = {
    "dnorm": lambda x, m, t: stats.norm.logpdf(x, m, t**-0.5),
    "dlnorm": lambda x, m, t: stats.lognorm.logpdf(x, t**-0.5, scale=np.exp(m)),
    "dgamma": lambda x, a, b: stats.gamma.logpdf(x, a, scale=1 / b),
    "dexp": lambda x, b: stats.expon.logpdf(x, scale=1 / b),
    "ddexp": lambda x, m, b: stats.laplace.logpdf(x, m, 1 / b),
    "dweib": lambda x, v, b: stats.weibull_min.logpdf(x, v, scale=b ** (-1 / v)),
    "dchisqr": stats.chi2.logpdf, "dpois": stats.poisson.logpmf, "dbeta": stats.beta.logpdf,
    "dbern": stats.bernoulli.logpmf, "ddirch": stats.dirichlet.logpdf,
    "dunif": lambda x, a, b: stats.uniform.logpdf(x, a, b - a),
    "dbin": lambda x, p, n: stats.binom.logpmf(x, n, p),
    "dnegbin": lambda x, p, r: stats.nbinom.logpmf(x, r, p),
    "dcat": lambda x, p: np.log(p[int(x) - 1]),
    "dmulti": lambda x, p, n: stats.multinomial.logpmf(x, n, p),
    "dmnorm": lambda x, m, t: stats.multivariate_normal.logpdf(x, m, inv(t)),
    "dwish": lambda x, r, k: stats.wishart.logpdf(x, k, inv(r)),
}  # fmt: skip
FAMILIES = {  # The log-density given the two parameters, and a random point.
    "normal": (lambda x, m, p: LAWS["dnorm"](x, m / p, p), lambda rng: rng.normal()),
    "gamma": (LAWS["dgamma"], lambda rng: rng.gamma(2)),
    "beta": (LAWS["dbeta"], lambda rng: rng.random()),
    "dirichlet": (lambda x, a, _: LAWS["ddirch"](x, a), lambda rng: rng.dirichlet([1, 1, 1])),
    "multivariate normal": (lambda x, m, p: LAWS["dmnorm"](x, inv(p) @ m, p), lambda rng: rng.normal(size=3)),
    "wishart": (LAWS["dwish"], lambda rng: np.cov(rng.normal(size=(3, 9)))),
}


def turns(loops, values):
    if not loops:
        yield values
    for turn in value(loops[0].span, values) if loops else ():
        yield from turns(loops[1:], values | {loops[0].counter: turn})


def index(reference, values):
    subscripts = reference.subscripts or ()
    return tuple(slice(None) if each is None else np.int64(value(each, values)) - 1 for each in subscripts)


def value(expression, values):
    if isinstance(expression, Number):
        return expression.value
    if isinstance(expression, Reference):
        return np.asarray(values[expression.name])[index(expression, values)]
    if isinstance(expression, Sum):
        each = turns(expression.loops, values)
        kept = (turn for turn in each if all(value(a, turn) == value(b, turn) for a, b in expression.conditions))
        return sum(value(expression.arguments[0], turn) for turn in kept)
    return FUNCTIONS[expression.name](*(value(each, values) for each in expression.arguments))


def joint(source, values):
    """It also brings the deterministic nodes up to date, each of which comes before its uses."""
    total = 0
    for statement in source.model:
        for turn in turns(statement.loops, values):
            if statement.stochastic:
                arguments = (value(each, turn) for each in statement.value.arguments)
                total += LAWS[statement.value.name](value(statement.target, turn), *arguments)
            else:
                values[statement.target.name][index(statement.target, turn)] = value(statement.value, turn)
    return total


# The node is that of the first statement.
MODELS = [
    ("gamma", "for (i in 1:3) { u[i] ~ dgamma(a, b); m[i] <- u[i] * x[i] } for (j in 1:3) { n[j] ~ dpois(m[j]) }"),
    ("gamma", "for (i in 1:3) { u[i] ~ dexp(a) } for (i in 2:3) { n[i] ~ dpois(u[i] / 2) }"),
    ("gamma", "s ~ dchisqr(a); for (i in 1:3) { x[i] ~ dweib(a, s * b); u[i] ~ dgamma(b, s) } b ~ dexp(2 * s)"),
    ("gamma", "s ~ dgamma(a, b); for (i in 1:3) { x[i] ~ dlnorm(a, s); u[i] ~ ddexp(b, s / a); m[i] ~ dnorm(1, s) }"),
    ("normal", "s ~ dnorm(a, 1 / b); for (i in 1:3) { m[i] <- a - (s - b) * x[i] / 3 + s; u[i] ~ dnorm(-m[i], 1/a) }"),
    ("normal", "u[2] ~ dnorm(0, a); for (i in 1:3) { x[i] ~ dlnorm(u[1] + u[2] * m[i], b) }"),
    ("normal", "for (k in 1:3) { u[k] ~ dnorm(0, a) } for (k in 1:3) { x[k] ~ dnorm(u[z[k]] + k, b) }"),
    ("normal", "for (t in 2:3) { u[t] ~ dnorm(a * u[t - 1], b) }"),
    ("normal", "for (i in 1:3) { u[i] ~ dnorm(a, b); for (j in 1:i) { Y[j, i] ~ dnorm(u[i] * x[j], a) } }"),
    ("normal", "for (i in 1:3) { u[i] ~ dnorm(a, b); for (j in 1:i) { Y[j, i] ~ dnorm(u[j] * x[i], a) } }"),
    ("beta", "s ~ dunif(0, 1); for (i in 1:3) { n[i] ~ dbin(s, 9); z[i] ~ dnegbin(s, 2) } one ~ dbern(s)"),
    ("beta", "for (i in 1:3) { u[i] ~ dbeta(a, b); n[i] ~ dbin(u[i], 9) }"),
    ("dirichlet", "u[1:3] ~ ddirch(x[]); for (i in 1:3) { z[i] ~ dcat(u[]) } n ~ dmulti(u, 7)"),
    ("multivariate normal", "u[1:3] ~ dmnorm(x[], R[,]); for (i in 1:3) { Y[i, 1:3] ~ dmnorm(u[], W[,]) }"),
    ("wishart", "W ~ dwish(R, 4); for (i in 1:3) { Y[i, ] ~ dmnorm(x[], W[,]) }"),
]


@pytest.mark.parametrize(("family", "text"), MODELS)
def test_the_formula_is_proportional_to_the_joint_density(family, text):
    rng, source = np.random.default_rng(1), parse(f"model {{ {text} }}")
    (density, point), node = FAMILIES[family], source.model[0]
    values = {name: np.array(rng.gamma(2)) for name in "abs"} | {name: rng.random(3) for name in "umx"}
    values |= {"n": [2, 0, 5], "z": [2, 3, 2], "one": 1, "Y": rng.normal(size=(3, 3))}
    values |= {name: np.cov(rng.normal(size=(3, 9))) for name in "RW"}
    for turn in turns(node.loops, values):
        gaps = []
        for _ in range(4):
            values[node.target.name][index(node.target, turn)] = x = point(rng)
            whole = joint(source, values)
            gaps.append(whole - density(x, *(value(each, turn) for each in parameters(source, node, family))))
        assert np.ptp(gaps) < 1e-9


def test_the_pumps_read_as_in_the_paper():
    source = parse(gallery.code_path("pumps").read_text(encoding="utf-8"))
    assert [full_conditional(source, source.model[i], "gamma") for i in (0, 2)] == [
        "theta[i] | rest ~ Gamma(alpha + y[i], beta + t[i])",
        "beta | rest ~ Gamma(gamma + alpha * length(y), delta + Σ_i theta[i])",
    ]


def test_a_truncated_prior_keeps_its_limits():
    source = parse("model { t ~ dgamma(1, 2) T(0.5, top)  for (i in 1:N) { y[i] ~ dnorm(0, t) } }")
    assert full_conditional(source, source.model[0], "gamma") == (
        "t | rest ~ Gamma(1 + N / 2, 2 + Σ_i y[i]^2 / 2); only above 0.5 and below top"
    )


def test_a_label_becomes_a_condition():
    source = parse("model { for (k in 1:K) { mu[k] ~ dnorm(0, p) } for (k in 1:N) { y[k] ~ dnorm(mu[z[k]], P) } }")
    assert full_conditional(source, source.model[0], "normal") == (
        "mu[k] | rest ~ Normal(mean (Σ_{i: z[i] = k} P * y[i]) / P′, precision P′), where P′ = p + Σ_{i: z[i] = k} P"
    )


@pytest.mark.parametrize(
    "rest",
    [
        "y ~ dnorm(inprod(b[], x[]), 1)",
        "for (i in 1:3) { y[i] ~ dnorm(b[i] - b[g[i]], 1) }",
        "for (i in 1:3) { y[i] ~ dnorm(b[i], 1) T(0, ) }",
        "for (i in 1:3) { y[i] ~ dnorm(b[i], b[i]) }",
        "for (i in 1:3) { y[i] ~ dnorm(b[i] * b[i], 1) }",
        "for (i in 1:3) { log(m[i]) <- b[i]; y[i] ~ dnorm(m[i], 1) }",
        "for (i in 1:3) { y[i] ~ dnorm(b[i], 1) } b[4] <- -sum(b[1:3])",
        "m[1] <- b[1]; for (i in 2:3) { m[i] <- m[i - 1] + b[i]; y[i] ~ dnorm(m[i], 1) }",
        "for (i in 1:3) { m[i] <- m[i - 1] + b[i]; y[i] ~ dnorm(m[i], 1) }",
        "for (i in 1:3) { y[i] ~ dnorm(b[i] * k, 1) }",
    ],
)
def test_what_is_not_sure_is_only_named(rest):
    source = parse(f"model {{ for (k in 1:3) {{ b[k] ~ dnorm(0, 1) }} {rest} }}")
    assert full_conditional(source, source.model[0], "normal") == "normal"


@pytest.mark.parametrize(
    "text",
    ["a - (b - c)", "(a + b) * c / (d * e)", "(-a)^2 - -a^2", "(a^b)^c", "Y[i,,1:(N - 1)]", "f(1e-06, !(a && b))"],
)
def test_spelling_keeps_only_the_brackets_that_matter(text):
    assert spelled(parse_expression(f"(({text}))")) == text
