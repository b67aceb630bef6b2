"""The models of `by_nutpie`, in the BUGS language, with their data."""

from collections.abc import Iterator

import numpy as np

from benchmarks.bugs.cases import Case


def continuous() -> Iterator[Case]:
    rng, group = np.random.default_rng(0), np.repeat(np.arange(30), 5)
    x, wide = np.tile(np.arange(-2.0, 3), 30), rng.normal(size=(500, 5))

    def case(name: str, monitor: str, each: str, priors: str, **data: np.ndarray) -> Case:
        code = f"model {{ for (i in 1:length(y)) {{ {each} }} {priors} }}"
        return Case(name, {"code": code, "data": data, "monitor": monitor.split()})

    yield case(
        "schools", "mu tau theta", "y[i] ~ dnorm(theta[i], 1/se[i]^2); theta[i] ~ dnorm(mu, 1/tau^2)",
        "mu ~ dnorm(0, 1/25); tau ~ dt(0, 1/25, 1) T(0, )",
        y=np.array([28, 8, -3, 7, -1, 1, 18, 12]), se=np.array([15, 10, 16, 11, 9, 11, 10, 18]),
    )  # fmt: skip
    yield case(
        "logistic", "a b", "y[i] ~ dbern(ilogit(a + inprod(x[i, ], b)))",
        "a ~ dnorm(0, 0.01); for (j in 1:5) { b[j] ~ dnorm(0, 0.01) }",
        x=wide, y=1 * (wide @ rng.normal(size=5) > rng.logistic(size=500)),
    )  # fmt: skip
    yield case(
        "robust", "a b s nu", "y[i] ~ dt(a + b*x[i], 1/s^2, nu)",
        "a ~ dnorm(0, 1e-4); b ~ dnorm(0, 1e-4); s ~ dnorm(0, 0.01) T(0, ); nu ~ dgamma(2, 0.1)",
        x=x, y=3 + x + rng.standard_t(4, 150),
    )  # fmt: skip
    yield case(
        "counts", "m s b", "y[i] ~ dpois(exp(u[group[i]] + b*x[i]))",
        "for (j in 1:30) { u[j] ~ dnorm(m, 1/s^2) } m ~ dnorm(0, 0.01); b ~ dnorm(0, 0.01); s ~ dnorm(0, 1) T(0, )",
        x=x, group=group + 1, y=rng.poisson(np.exp(rng.normal(1, 0.5, 30)[group] + 0.2 * x)),
    )  # fmt: skip
    yield case(
        "growth", "ma mb sa sb s", "y[i] ~ dnorm(a[group[i]] + b[group[i]]*x[i], 1/s^2)",
        """for (j in 1:30) { a[j] ~ dnorm(ma, 1/sa^2); b[j] ~ dnorm(mb, 1/sb^2) } ma ~ dnorm(0, 1e-4)
        mb ~ dnorm(0, 1e-4); sa ~ dnorm(0, 0.01) T(0, ); sb ~ dnorm(0, 0.01) T(0, ); s ~ dnorm(0, 0.01) T(0, )""",
        x=x, group=group + 1, y=rng.normal(rng.normal(20, 3, 30)[group] + rng.normal(2, 0.5, 30)[group] * x),
    )  # fmt: skip
