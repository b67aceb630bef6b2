"""The full conditional of a conjugate node, as a formula in the model's own names.

Each child adds a term to each of two parameters, which start from the prior's. The tables give those terms, in which
y is the child, a and b are the arguments of its distribution, and the one that has the node is c * node + r.
"""

from collections.abc import Mapping
from functools import partial, reduce
from typing import NamedTuple

from mcviz.compiler.bugs.syntax import Call, Expression, Number, Place, Source, Statement, names, parse_expression
from mcviz.sim.bugs.children import NODE, Child, Unsure, children_of, has_node, substituted
from mcviz.sim.bugs.spelling import Sum, spelled

_ZERO, _ONE, _NOWHERE = Number(0.0), Number(1.0), Place(0, 0)


class _Family(NamedTuple):
    text: str  # With the two parameters as {0} and {1}.
    priors: Mapping[str, tuple[str, str]]
    children: Mapping[tuple[str, int], tuple[str, str]]  # By distribution, and by which argument has the node.


_FAMILIES = {
    "normal": _Family(
        "Normal(mean ({0}) / {P}, precision {P}), where {P} = {1}",
        {"dnorm": ("b * a", "b")},
        {("dnorm", 0): ("b * c * (y - r)", "b * c^2"), ("dlnorm", 0): ("b * c * (log(y) - r)", "b * c^2")},
    ),
    "gamma": _Family(
        "Gamma({0}, {1})",
        {"dgamma": ("a", "b"), "dexp": ("1", "a"), "dchisqr": ("a / 2", "1 / 2")},
        {
            ("dpois", 0): ("y", "c"),
            ("dexp", 0): ("1", "c * y"),
            ("dgamma", 1): ("a", "c * y"),
            ("dnorm", 1): ("1 / 2", "c * (y - a)^2 / 2"),
            ("dlnorm", 1): ("1 / 2", "c * (log(y) - a)^2 / 2"),
            ("ddexp", 1): ("1", "c * abs(y - a)"),
            ("dweib", 1): ("1", "c * y^a"),
        },
    ),
    "beta": _Family(
        "Beta({0}, {1})",
        {"dbeta": ("a", "b"), "dunif(0, 1)": ("1", "1")},
        {("dbern", 0): ("y", "1 - y"), ("dbin", 0): ("y", "b - y"), ("dnegbin", 0): ("b", "y")},
    ),
    "dirichlet": _Family(
        "Dirichlet({0})",
        {"ddirch": ("a", "0"), "ddirich": ("a", "0")},
        {("dcat", 0): ("onehot(y)", "0"), ("dmulti", 0): ("y", "0")},
    ),
    "multivariate normal": _Family(
        "Normal(mean inverse({P}) %*% ({0}), precision {P}), where {P} = {1}",
        {"dmnorm": ("b %*% a", "b")},
        {("dmnorm", 0): ("b %*% y", "b")},
    ),
    "wishart": _Family("Wishart({0}, {1})", {"dwish": ("a", "b")}, {("dmnorm", 1): ("(y - a) %*% t(y - a)", "1")}),
}


def _is(expression: Expression, value: float) -> bool:
    return isinstance(expression, Number) and expression.value == value


def _call(name: str, *arguments: Expression) -> Expression:
    """Without the zeros and ones that nobody would write."""
    first, last = arguments[0], arguments[-1]
    if len(arguments) == 2:
        if (name in ("+", "-") and _is(last, 0)) or (name in ("*", "/", "^") and _is(last, 1)):
            return first
        if (name in ("*", "/") and _is(first, 0)) or (name == "^" and _is(first, 1)):
            return first
        if (name == "+" and _is(first, 0)) or (name == "*" and (_is(first, 1) or _is(last, 0))):
            return last
        if name == "-" and _is(first, 0):
            return _call("-", last)
        if name == "*" and isinstance(first, Call) and first.name == "/" and _is(first.arguments[0], 1):
            return _call("/", last, first.arguments[1])
    return _ZERO if name == "-" and _is(last, 0) else Call(name, arguments, _NOWHERE)


def _linear(expression: Expression) -> tuple[Expression, Expression]:
    """The c and r for which it is c * NODE + r."""
    if expression is NODE:
        return _ONE, _ZERO
    if not has_node(expression):
        return _ZERO, expression
    assert isinstance(expression, Call)
    name, (slopes, rests) = expression.name, zip(*map(_linear, expression.arguments), strict=True)
    if name in ("+", "-"):
        return _call(name, *slopes), _call(name, *rests)
    if name in ("*", "/") and not has_node(expression.arguments[1]):
        return _call(name, slopes[0], rests[1]), _call(name, rests[0], rests[1])
    if name == "*" and not has_node(expression.arguments[0]):
        return _call(name, rests[0], slopes[1]), _call(name, rests[0], rests[1])
    raise Unsure


def _filled(form: Expression, values: Mapping[str, Expression]) -> Expression:
    if isinstance(form, Call):
        return _call(form.name, *(_filled(each, values) for each in form.arguments))
    if not names(form) <= values.keys():  # The distribution has too few arguments.
        raise Unsure
    return substituted(form, values)


def _added(term: Expression, child: Child) -> Expression:
    """Over the child's loops. A term that is the same in each turn is multiplied by their number."""
    counters, spans = {loop.counter for loop in child.loops}, [loop.span for loop in child.loops]
    ranges = [span.arguments for span in spans if isinstance(span, Call) and span.name == ":"]
    counts = [last for first, last in ranges if _is(first, 1)]
    if child.conditions or len(counts) < len(spans) or any(names(each) & counters for each in (term, *counts)):
        return Sum("Σ", (term,), _NOWHERE, loops=child.loops, conditions=child.conditions)
    return _call("*", term, reduce(partial(_call, "*"), counts))


def _terms(child: Child, family: _Family) -> list[Expression]:
    at, *others = (i for i, argument in enumerate(child.arguments) if has_node(argument))
    if others or (child.law, at) not in family.children:
        raise Unsure
    forms, (slope, rest) = list(map(parse_expression, family.children[child.law, at])), _linear(child.arguments[at])
    allowed = set().union(*map(names, forms))
    if ("c" not in allowed and not _is(slope, 1)) or ("r" not in allowed and not _is(rest, 0)):
        raise Unsure
    values = dict(zip("ab", child.arguments, strict=False)) | {"y": child.target, "c": slope, "r": rest}
    terms = [_filled(form, values) for form in forms]
    return [_added(term, child) if child.loops and not _is(term, 0) else term for term in terms]


def parameters(source: Source, statement: Statement, family: str) -> list[Expression]:
    """The two expressions that go into the family's text. It raises Unsure where they cannot be derived."""
    law, kind = statement.value, _FAMILIES.get(family)
    if not kind or not isinstance(law, Call):
        raise Unsure
    if not (prior := kind.priors.get(law.name) or kind.priors.get(spelled(law))):
        raise Unsure
    rows = [[_filled(parse_expression(form), dict(zip("ab", law.arguments, strict=False))) for form in prior]]
    # Sums come last, so that no lone term seems to be inside one.
    rows += [_terms(child, kind) for child in sorted(children_of(source, statement), key=lambda each: bool(each.loops))]
    return [reduce(lambda total, term: _call("+", total, term), terms) for terms in zip(*rows, strict=True)]


def full_conditional(source: Source, statement: Statement, family: str) -> str:
    """Such as "beta | rest ~ Gamma(gamma + alpha * N, delta + Σ_i theta[i])", or else just the family in words.

    Each Σ runs over a child's own loop. The gamma has a shape and a rate.
    """
    try:
        found = parameters(source, statement, family)
        precision = "P′" if "P" in set().union(*map(names, [statement.target, *found])) else "P"
        law = _FAMILIES[family].text.format(*map(spelled, found), P=precision)
        limits = zip(("above", "below"), statement.bounds[1:], strict=True) if statement.bounds else ()
        kept = " and ".join(f"{side} {spelled(limit)}" for side, limit in limits if limit)
        return f"{spelled(statement.target)} | rest ~ {law}" + f"; only {kept}" * bool(kept)
    except (Unsure, RecursionError):
        return family.capitalize() if family in ("dirichlet", "wishart") else family
