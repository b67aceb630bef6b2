"""The functions and operators of the language."""

from collections.abc import Callable
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from mcviz.compiler import arrays
from mcviz.compiler.arrays import Array, against_all, each, elements, joined, lengths, reduced, summed
from mcviz.compiler.bugs.distributions import ALIASES, HYPERGEOMETRIC, LAWS, shaped
from mcviz.compiler.bugs.scalar_laws import SCALAR_LAWS, Law
from mcviz.compiler.expression import ONE, Expr, apply, make, table
from mcviz.compiler.formula import COMPARISONS
from mcviz.core.errors import InputError

LINKS = {"log": "exp", "logit": "ilogit", "probit": "phi", "cloglog": "icloglog"}  # With their inverses.

_TO_EVEN = "floor(a + 0.5) - (a/2 - floor(a/2) == 0.25)"
_PLAIN = ("abs", "cos", "cosh", "exp", "log", "sin", "sinh", "sqrt", "tan", "tanh", *LINKS.values())
_INVERSES = ("cos", "cosh", "sin", "sinh", "tan", "tanh")
_OF_ONE, _OF_TWO = "jump(if(a == a, {}, 0/0))", "jump(if(a == a, if(b == b, {}, 0/0), 0/0))"  # NaN is not false.
_ELEMENTWISE = {
    **{name: (1, f"{name}(a)") for name in _PLAIN},
    **{prefix + name: (1, f"a{name}(a)") for name in _INVERSES for prefix in ("a", "arc")},
    **{sign: (2, f"a {sign} b") for sign in "+*/^"},
    **{sign: (2, _OF_TWO.format(f"a {sign} b")) for sign in COMPARISONS},
    "&&": (2, _OF_TWO.format("(a != 0)*(b != 0)")),
    "||": (2, _OF_TWO.format("(a != 0) + (b != 0) > 0")),
    "!": (1, _OF_ONE.format("a == 0")),
    "%%": (2, "a - b*jump(floor(a/b))"),
    "%/%": (2, "jump(floor(a/b))"),
    "cloglog": (1, "log(-log1p(-a))"),
    "equals": (2, _OF_TWO.format("(a == b) + (abs(a - b) < 2^-48) > 0")),  # As in JAGS, it forgives rounding.
    "gammap": (2, "gammainc(a, b)"),
    "ifelse": (3, "if(a == a, if(a, b, c), 0/0)"),
    "logfact": (1, "lgamma(a + 1)"),
    "loggam": (1, "lgamma(a)"),
    "logit": (1, "log(a) - log1m(a)"),
    "pow": (2, "a^b"),
    "probit": (1, "ndtri(a)"),
    "round": (1, "jump(floor(a + 0.5))"),
    "step": (1, _OF_ONE.format("a >= 0")),
    "trunc": (1, "jump(if(a < 0, -1, 1)*floor(abs(a)))"),
}


class Function(NamedTuple):
    apply: Callable[..., Array]
    least: int  # Arguments.
    most: int
    elementwise: bool = False


def whole_numbers(array: Array, what: str) -> np.ndarray:
    """Values that shape the model, and so must follow from the data."""
    if (values := array.graph.present(array.value, array.size)) is None:
        raise InputError(f"{what} must be known from the data, with no missing value")
    rounded = np.round(values)
    with np.errstate(invalid="ignore"):
        wrong = ~((abs(values - rounded) < 1e-9) & (abs(values) < 1e15))
    if wrong.any():
        raise InputError(f"{what} must be a whole number, not {values[wrong.argmax()]:g}")
    return rounded.astype(np.int64)


def _sequence(first: Array, last: Array) -> Array:
    """Empty if it would run backwards."""
    low, high = (whole_numbers(end.of_rank(0), "each end of a range") for end in (first, last))
    owner, i = elements(dims := np.maximum(high - low + 1, 0)[:, None])
    return first.like(table(low[owner] + i), dims)


def _rounded(x: Expr, digits: Expr) -> Expr:
    return apply(
        "jump(if(b < 0, a*10^-b, a/10^b))", apply(_TO_EVEN, apply("if(b < 0, a/10^-b, a*10^b)", x, digits)), digits
    )


def _over_all(how: str, pair: str, *args: Array) -> Array:
    return reduce(partial(each, pair), (reduced(how, arg) if arg.rank else arg for arg in args))


def _mean(x: Array) -> Array:
    return each("a/b", reduced("+", x), lengths(x))


def _inner_product(a: Array, b: Array) -> Array:
    arrays.check_sizes(a.flat().dims, b.flat().dims)
    return summed("a*b", a.flat(), b.flat())


def _ranks(x: Array) -> Array:
    """Of equal values, the earlier has the lower rank."""
    return against_all("(b < a) + (b == a)*(j <= i)", x, x)


def _rank(x: Array, which: Array | None = None) -> Array:
    if which:  # As in WinBUGS.
        return summed("jump(a <= b)", x.flat(), x.scalar(arrays.element(x.flat(), which.of_rank(0).value)))
    return each("jump(a)", _ranks(x.of_rank(1)))


def _order(x: Array) -> Array:
    x = x.of_rank(1)
    if x.value.constant:
        owner, i = elements(x.dims)
        return x.like(table(i[np.lexsort((np.broadcast_to(x.value.data, x.size), owner))] + 1))
    return each("jump(a)", against_all("(b == i)*j", x, _ranks(x)))


def _sort(x: Array) -> Array:
    x = x.of_rank(1)
    if x.value.constant:
        return x.like(x.at(elements(x.dims)[0], whole_numbers(_order(x), "an order") - 1))
    owner, j, i = elements(x.dims.repeat(2, axis=1))
    terms = make("if", make("==", _ranks(x).at(owner, j), table(i + 1)), x.at(owner, j), 0)
    return x.like(arrays.combined(x.graph, "+", terms, np.repeat(x.sizes, x.sizes)))


def _interpolated(x: Array, knots: Array, heights: Array) -> Array:
    """The first height, and the share of each rise that lies to the left of x."""
    knots, heights = knots.of_rank(1), heights.of_rank(1)
    arrays.check_sizes(knots.dims, heights.dims)
    owner, i = elements(np.maximum(knots.dims - 1, 0))
    pieces = {"l": knots.at(owner, i), "r": knots.at(owner, i + 1), "x": x.of_rank(0).at(owner)}
    rises = apply("(b - a)*min(max((x - l)/(r - l), 0), 1)", heights.at(owner, i), heights.at(owner, i + 1), **pieces)
    return x.scalar(heights.at(np.arange(x.count), 0) + arrays.combined(x.graph, "+", rises, knots.sizes - 1))


def _repeated(x: Array, times: Array) -> Array:
    x, counts = x.flat(), np.maximum(whole_numbers(times, "the count in rep"), 0)
    if (times.sizes == 1).all():
        owner, i, _ = elements(np.column_stack([x.sizes, counts]))
    else:
        arrays.check_sizes(x.dims, times.flat().dims)
        owner, i = (index[elements(counts[:, None])[0]] for index in elements(x.dims))
    return x.like(x.at(owner, i), np.bincount(owner, minlength=x.count)[:, None])


def _dim(x: Array) -> Array:
    dims = x.of_rank(max(x.rank, 1)).dims if x.rank < 2 else x.dims
    return x.like(table(dims), np.full((x.count, 1), dims.shape[1]))


def log_density(name: str, x: Array, *given: Array) -> Expr:
    """With minus infinity outside the support."""
    law, args = LAWS[name], shaped(name, list(given))
    if not isinstance(law, Law):
        arrays.check_sizes((x := x.of_rank(law.rank)).dims, law.dims(*args))
        lower, upper = law.support(*args)
        inside = law.log_density(x, *args)
    else:
        x, (lower, upper) = x.of_rank(0), law.support(*(values := [arg.value for arg in args]))
        inside = law.log_density(x.value, *values)
    return inside if x.rank else make("if", make(">=", x.value, lower) * make("<=", x.value, upper), inside, -np.inf)


def _of_law(kind: str, name: str, x: Array, *args: Array) -> Array:
    if kind in "pq":
        law = SCALAR_LAWS[name]
        if kind == "p":
            return each(lambda x, *args: law.tail(x, args, False), x, *args)
        return each(lambda p, *args: law.value_at(p, ONE - p, *args), x, *args)
    if name in SCALAR_LAWS and any(array.rank for array in (x, *args)):
        shape = each(lambda *values: ONE, x, *args)
        single = (Array(x.graph, each("a + 0*b", a, shape).value, np.zeros((shape.size, 0), int)) for a in (x, *args))
        return shape.like(_of_law(kind, name, *single).value)
    logarithm = log_density(name, x, *args)
    return x.scalar(make("exp", logarithm) if kind == "d" else logarithm)


def _of_hypergeometric(function: Callable[..., Array], x: Array, *args: Array) -> Array:
    return function(x.of_rank(0), *shaped("dhyper", list(args)))


def _law_functions() -> dict[str, Function]:
    found = {}
    for alias, name in ({name: name for name in LAWS} | ALIASES).items():
        count, law = len(LAWS[name].parameters.split()) + 1, SCALAR_LAWS.get(name)
        for kind in ("logdensity.", "d", *"pq" * bool(law and law.quantile)) if alias[0] == "d" else ():
            found[kind + alias[1:]] = Function(partial(_of_law, kind, name), count, count, bool(law))
    return found


_MANY = 1000
FUNCTIONS = (
    _law_functions()
    | {name: Function(partial(each, formula), count, count, True) for name, (count, formula) in _ELEMENTWISE.items()}
    | {
        "-": Function(lambda *args: each("a - b" if args[1:] else "-a", *args), 1, 2, True),
        ":": Function(_sequence, 2, 2),
        "%*%": Function(arrays.product, 2, 2),
        "c": Function(lambda *args: joined(args), 1, _MANY),
        "dim": Function(_dim, 1, 1),
        "dinterval": Function(lambda t, cuts: summed("jump(a > b)", t.of_rank(0), cuts), 2, 2),
        "dround": Function(partial(each, _rounded), 2, 2, True),
        "dsum": Function(lambda *args: reduce(partial(each, "a + b"), args), 1, _MANY, True),
        "inprod": Function(_inner_product, 2, 2),
        "inprod2": Function(_inner_product, 2, 2),
        "interp.lin": Function(_interpolated, 3, 3),
        "inverse": Function(arrays.inverse, 1, 1),
        "length": Function(lengths, 1, 1),
        "logdet": Function(arrays.log_determinant, 1, 1),
        "max": Function(partial(_over_all, "max", "max(a, b)"), 1, _MANY),
        "mean": Function(_mean, 1, 1),
        "min": Function(partial(_over_all, "min", "min(a, b)"), 1, _MANY),
        "ncol": Function(lambda x: x.scalar(table(x.of_rank(2).dims[:, 1])), 1, 1),
        "nrow": Function(lambda x: x.scalar(table(x.of_rank(2).dims[:, 0])), 1, 1),
        "order": Function(_order, 1, 1),
        "phyper": Function(partial(_of_hypergeometric, HYPERGEOMETRIC.below), 5, 5),
        "prod": Function(partial(_over_all, "*", "a*b"), 1, _MANY),
        "qhyper": Function(partial(_of_hypergeometric, HYPERGEOMETRIC.quantile), 5, 5),
        "rank": Function(_rank, 1, 2),
        "ranked": Function(lambda x, s: x.scalar(arrays.element(_sort(x), s.of_rank(0).value)), 2, 2),
        "rep": Function(_repeated, 2, 2),
        "sd": Function(lambda x: each("sqrt(a/(b - 1))", summed("(a - b)^2", x, _mean(x)), lengths(x)), 1, 1),
        "sort": Function(_sort, 1, 1),
        "sum": Function(partial(_over_all, "+", "a + b"), 1, _MANY),
        "t": Function(arrays.transposed, 1, 1),
    }
)
NAMES = sorted(name for name in FUNCTIONS if name[0].isalpha())
