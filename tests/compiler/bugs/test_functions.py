import numpy as np
import pytest
from scipy import special

from mcviz.compiler.bugs.functions import FUNCTIONS
from tests import jags
from tests.compiler.running import assert_gives, network_of, value_of

x, u = np.array([1.5, -0.5, 2.5, -0.5, -2.5]), np.array([0.1, 0.5, 0.85])
A, S = np.arange(6.0).reshape(2, 3) ** 2, np.array([[2, 0.5], [0.5, 1]])
VALUES = {"x": x, "u": u, "A": A, "S": S, "k": 2}
IN_JAGS = {
    **{f"{name}(u)": getattr(np, name)(u) for name in ("cos", "cosh", "log", "sin", "sinh", "sqrt", "tan", "tanh")},
    **{f"arc{name}(u)": getattr(np, f"arc{name}")(u) for name in ("cos", "sin", "sinh", "tan", "tanh")},
    "c(arccosh(k), acosh(k), acos(u[1]), asin(u[1]), asinh(k), atan(k))": [
        *[np.arccosh(2)] * 2, np.arccos(0.1), np.arcsin(0.1), np.arcsinh(2), np.arctan(2)
    ],
    "c(exp(k), ilogit(k), phi(k), icloglog(k))": [np.exp(2), special.expit(2), special.ndtr(2), -np.expm1(-np.exp(2))],
    "c(logit(u), probit(u), cloglog(u))": np.r_[special.logit(u), special.ndtri(u), np.log(-np.log1p(-u))],
    "c(loggam(u), logfact(u))": special.gammaln(np.r_[u, u + 1]),
    "c(abs(x), round(x), trunc(x), step(x + 0.5))": np.r_[abs(x), 2, 0, 3, 0, -2, np.trunc(x), 1, 1, 1, 1, 0],
    "c(dround(x[1], 0), dround(x[3], 0), dround(u[3]/2, 1), dround(625*k, -2))": [2, 2, 0.4, 1200],
    "c(equals(3*u[1], 0.3), equals(k, 2.000001), dinterval(u[2], u), dsum(k, 1))": [1, 0, 1, 3],
    "c(x < 1.5, x >= 1.5, x == -0.5, x != -0.5)": np.r_[x < 1.5, x >= 1.5, x == -0.5, x != -0.5],
    "c(k > 1 && k <= 1, k > 1 || k <= 1, ifelse(k - 2, 5, 7))": [0, 1, 7],
    "c(-k^2, k^-1, 7 - k - 1, 8/k/2, k*3:4, pow(x, k), pow(u, u))": np.r_[-4, 0.5, 4, 2, 6, 8, x**2, u**u],
    "c(sum(x, A), prod(u), mean(A), sd(x), min(x, k), max(x, A))": [55.5, u.prod(), A.mean(), x.std(ddof=1), -2.5, 25],
    "c(sort(x), order(x), rank(x))": np.r_[np.sort(x), 5, 2, 4, 1, 3, 4, 2, 5, 3, 1],
    "c(rep(u, 2), rep(u, c(2, 0, 1)))": np.r_[u, u, 0.1, 0.1, 0.85],
    "c(length(A), dim(A), inprod(u, A[2, ]), logdet(S))": [6, 2, 3, u @ A[1], np.log(1.75)],
    "c(interp.lin(0.3, u, A[1, ]), interp.lin(k, u, A[1, ]), interp.lin(-k, u, A[2, ]))": [0.5, 4, 9],
    "t(A) %*% inverse(S)": A.T @ np.linalg.inv(S),
    "c(A %*% u, S[1, ] %*% A, u %*% u)": np.r_[A @ u, S[0] @ A, u @ u],
    "c(A[k, ], A[, k], A[k, c(3, 1)], x[A[1, k] + k])": [9, 16, 25, 1, 16, 25, 9, 2.5],
}  # fmt: skip
ELSEWHERE = {
    "A[, 3:3] %*% k": 2 * A[:, 2],
    "c(rank(x, k), ranked(x, k + 2), inprod2(u, u), gammap(k, 1.5))": [3, 1.5, u @ u, special.gammainc(2, 1.5)],
    "c(7 %% k, -7 %/% k, k**3, k^3^2, nrow(A), ncol(A), atanh(u[2]))": [1, -4, 8, 512, 2, 3, np.arctanh(0.5)],
    "c(sum(x[3:2]), prod(x[3:2]), !k, !k == 3)": [0, 1, 0, 1],
}


@pytest.mark.parametrize("expression", IN_JAGS | ELSEWHERE)
def test_value(expression):
    used = {name: value for name, value in VALUES.items() if name in expression}
    assert_gives(expression, np.array((IN_JAGS | ELSEWHERE)[expression], float), **used)


def test_no_function_is_left_out():
    text = " ".join(IN_JAGS | ELSEWHERE)
    of_laws = {name for name in FUNCTIONS if f"logdensity.{name[1:]}" in FUNCTIONS or name.startswith("logdensity.")}
    assert not [name for name in FUNCTIONS.keys() - of_laws if name + "(" * name[0].isalpha() not in text]


@pytest.mark.skipif(not jags.INSTALLED, reason="JAGS is not installed")
def test_jags_gives_the_same(tmp_path):
    statements = {f"out{i}": expression for i, expression in enumerate(IN_JAGS)}
    code = "model { z ~ dnorm(0, 1)\n" + "\n".join(f"{name} <- {value}" for name, value in statements.items()) + "}"
    theirs = jags.run(tmp_path, code, VALUES, list(statements), 1, burn_in=1)
    expected = np.concatenate([np.ravel(value, "F") for value in IN_JAGS.values()])
    np.testing.assert_allclose(np.ravel(list(theirs.values())), expected, rtol=1e-5)  # It writes six digits.


def test_links_on_the_left():
    network = network_of("log(v[1]) <- k; logit(v[2]) <- k; probit(v[3]) = k; cloglog(v[4]) <- k", k=2)
    np.testing.assert_allclose(value_of(network, "v"), IN_JAGS["c(exp(k), ilogit(k), phi(k), icloglog(k))"])
