"""What an expression may do beyond a typed formula: each operation's derivatives, and its value on arrays."""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import scipy

from mcviz.core import formula

NUMERIC = "?"  # A derivative by differences. An inexact gradient costs acceptance, but adds no bias.
_GAMMA = "d*exp((a - 1)*log(b) - b - lgamma(a))"
_BETA = "d*exp((a - 1)*log(c) + (b - 1)*log(1 - c) + lgamma(a + b) - lgamma(a) - lgamma(b))"

# These are kept whole, so that they simplify and differentiate well, until they become machine code.
# Each has its definition, and then its differentials as in `formula`.
DEFINED = {
    "times0": ("if(a == 0, 0, a*b)", "d*b", "if(a == 0, 0, a*d)"),  # Zero even if b is infinite.
    "log1m": ("log(-a + 1)", "d/(a - 1)"),
    "ilogit": ("if(a > 0, 1, exp(-abs(a)))*(1/(1 + exp(-abs(a))))", "d*v*(1 - v)"),
    "log_ilogit": ("if(a > 0, 0, a) - log(1 + exp(-abs(a)))", "d*ilogit(-a)"),
    "phi": ("if(a < 0, 0, 1) + if(a < 0, 1, -1)*mills(abs(a))*exp(-abs(a)^2/2)", "d*exp(-abs(a)^2/2)/sqrt(2*pi)"),
    "log_phi": (
        "log(if(a < 0, mills(abs(a)), phi(a))) - if(a < 0, abs(a)^2/2, 0)",
        "d*if(a < 0, 1, exp(-abs(a)^2/2))/if(a < 0, mills(abs(a)), phi(a))/sqrt(2*pi)",
    ),
    "icloglog": ("-expm1(-exp(a))", "d*exp(a - exp(a))"),
    "chance": ("if(a, b, 1 - b)", "0", "if(a, d, -d)"),  # Of the outcome a, if that of a 1 is b.
    "require": ("if(a, 0, -inf)", "0"),
    "jump": ("a", "0"),  # Marks a value that is not continuous in what it is made from.
    # Stirling's series at a + 8, from which the recurrence leads back.
    "lgamma": (
        "if(a >= 0, (a + 7.5)*log(a + 8) - (a + 8) + log(2*pi)/2 + stirling(1/(a + 8)^2)/(a + 8) - if(a > 1e30, "
        "8*log(a + 8), log(a*(a + 1)*((a + 2)*(a + 3))*((a + 4)*(a + 5)*((a + 6)*(a + 7))))), 0/0)",
        "d*psi(a)",
    ),
    "psi": (
        "log(a + 8) - 0.5/(a + 8) - psi_tail(1/(a + 8)^2)"
        " - (2*a + 7)*(1/(a*(a + 7)) + 1/((a + 1)*(a + 6)) + 1/((a + 2)*(a + 5)) + 1/((a + 3)*(a + 4)))",
        NUMERIC,
    ),
    "mills": ("mills_series(8/(4 + a) - 1)*(8/(4 + a))", NUMERIC),  # Φ(−a) exp(a²/2), for a ≥ 0.
}
# Power series in their one argument, from the constant up. That of `mills` is fitted when first needed.
_SERIES = {
    "stirling": (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156),
    "psi_tail": (0, 1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760),
}
SERIES = (*_SERIES, "mills_series")

# Functions of scipy.special, which machine code calls one number at a time.
SPECIAL = {
    "ndtri": ("d*sqrt(2*pi)*exp(v^2/2)",),
    "ndtri_exp": (NUMERIC,),
    "gammainc": (NUMERIC, _GAMMA),
    "gammaincc": (NUMERIC, f"-{_GAMMA}"),
    "betainc": (NUMERIC, NUMERIC, _BETA),
    "betaincc": (NUMERIC, NUMERIC, f"-{_BETA}"),
    **dict.fromkeys(("gammaincinv", "gammainccinv", "stdtr", "stdtrit", "ive", "pdtrik"), (NUMERIC, NUMERIC)),
    **dict.fromkeys(("betaincinv", "chndtr", "chndtrix", "nctdtr", "nctdtrit", "hyp1f1"), (NUMERIC, NUMERIC, NUMERIC)),
    **dict.fromkeys(("bdtrik", "nbdtrik"), ("0", "0", "0")),
}
_IN_C = {
    "expm1": ("d*(v + 1)",),
    "asinh": ("d/sqrt(a^2 + 1)",),
    "acosh": ("d/sqrt(a^2 - 1)",),
    "atanh": ("d/(1 - a^2)",),
}
# Random variates. The last argument only tells apart two of them in one formula.
RANDOM: dict[str, Callable[..., Any]] = {
    "runif": lambda rng, n, tag: rng.random(n),
    "rnorm": lambda rng, n, tag: rng.standard_normal(n),
    "rgamma": lambda rng, n, shape, tag: rng.standard_gamma(shape, n),
    "rpois": lambda rng, n, mean, tag: rng.poisson(mean, n),
    "rbinom": lambda rng, n, size, chance, tag: rng.binomial(np.asarray(size, np.int64), chance, n),
}

DIFFERENTIALS = (
    formula.DIFFERENTIALS | SPECIAL | _IN_C | {name: rules[1:] for name, rules in DEFINED.items()}
    | {"^": ("d*b*a^(b - 1)", "d*times0(v, log(a))")} | dict.fromkeys(SERIES, (NUMERIC,))
)  # fmt: skip
ARITY = formula.FUNCTIONS | {name: len(rules) for name, rules in DIFFERENTIALS.items() if name.isidentifier()}
ARITY |= {name: draw.__code__.co_argcount - 2 for name, draw in RANDOM.items()}


def on_arrays(name: str) -> Callable[..., Any] | None:
    """None for an operation that has only its definition."""
    if name in SERIES:
        return lambda a: np.polynomial.polynomial.polyval(a, coefficients(name))
    if name in DEFINED and name != "lgamma":
        return None
    return getattr(scipy.special, name) if name in SPECIAL else formula.on_arrays(name)


@cache
def coefficients(name: str) -> tuple[float, ...]:
    if name in _SERIES:
        return _SERIES[name]
    chebyshev = np.polynomial.chebyshev
    fitted = chebyshev.chebinterpolate(lambda t: scipy.special.erfcx((8 / (t + 1) - 4) / 2**0.5) / (2 * t + 2), 21)
    return tuple(chebyshev.cheb2poly(fitted).tolist())


@cache
def special_address(name: str) -> int:
    """That of SciPy's C function, which takes doubles and then an integer that it ignores."""
    from scipy.special import cython_special

    read = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    point = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    wanted = f"double ({'double, ' * ARITY[name]}int".encode()
    for key, capsule in cython_special.__pyx_capi__.items():  # One function may have versions for other types.
        if key.removeprefix("__pyx_fuse_").lstrip("0123456789_") == name and read(capsule).startswith(wanted):
            return int(point(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, read(capsule)))
    raise LookupError(name)
