"""Derivatives of expressions in reverse mode, and expressions in the few operations that machine code has."""

from collections.abc import Callable

from mcviz.compiler.expression import ONE, ZERO, Expr, apply, make, pick, walk
from mcviz.compiler.operations import DEFINED, DIFFERENTIALS, NUMERIC, SERIES, coefficients

_FLAT = ("0", "0", "0")
_STEP = 1e-6  # Of a difference, as a share of the argument.
# A whole power of a whole number stays whole, and a negative number has only whole powers.
_POWER = (
    "if(a < 0, if(floor(b) == b, 1 - 2*(b - 2*floor(b/2)), 0/0), 1)"
    "*if((floor(a) == a)*(floor(abs(b)) == b), floor(c + 0.5), c)"
)


def moved(value: Expr, varies: Callable[[Expr], bool]) -> set[Expr]:
    """The parts that depend on a load or a pick that `varies`."""
    found: set[Expr] = set()
    for part in walk(value):
        if any(arg in found for arg in part.args) or (part.op in ("load", "pick") and varies(part)):
            found.add(part)
    return found


def _by_difference(part: Expr, i: int) -> Expr:
    step = apply(f"{_STEP}*abs(a) + 1e-12", part.args[i])
    above, below = (make(part.op, *part.args[:i], part.args[i] + h, *part.args[i + 1 :]) for h in (step, -step))
    return (above - below) / (step * 2)


def gradient(value: Expr, seed: Expr, varies: Callable[[Expr], bool]) -> dict[Expr, Expr]:
    """`seed` times the derivative of `value` by each load and pick that `varies`."""
    active, slopes, found = moved(value, varies), {value: seed}, dict[Expr, Expr]()
    hidden: set[Expr] = set()  # In a branch that may not be taken, where a slope of zero may meet an infinite one.
    for part in reversed(walk(value)):
        if part not in active or (slope := slopes.get(part, ZERO)) is ZERO:
            continue
        if part.op in ("load", "pick"):
            found |= {part: slope} if varies(part) else {}
            continue
        for i, (arg, rule) in enumerate(zip(part.args, DIFFERENTIALS.get(part.op, _FLAT), strict=False)):
            if arg not in active or rule == "0":
                continue
            share = slope * _by_difference(part, i) if rule == NUMERIC else apply(rule, *part.args, d=slope, v=part)
            if part in hidden and part.op not in ("+", "-", "if"):
                share = apply("if(a == 0, 0, b)", slope, share)
            if part in hidden or part.op in ("if", "times0"):
                hidden.add(arg)
            slopes[arg] = slopes.get(arg, ZERO) + share
    return found


def _power(base: Expr, exponent: Expr) -> Expr:
    n = exponent.data if exponent.op == "number" else None
    if n is None or not abs(n) <= 16 or 2 * n != int(2 * n):
        return apply(_POWER, base, exponent, apply("exp(times0(b, log(abs(a))))", base, exponent))
    value, square, whole = make("sqrt", base) if n % 1 else ONE, base, int(abs(n))
    while whole:
        value, square, whole = value * square if whole & 1 else value, square * square, whole >> 1
    return ONE / value if n < 0 else value


def _series(name: str, x: Expr) -> Expr:
    """By Horner's rule in x², for the even and the odd terms side by side."""
    halves = [ZERO, ZERO]
    for n, coefficient in reversed(list(enumerate(coefficients(name)))):
        halves[n % 2] = halves[n % 2] * (x * x) + coefficient
    return halves[0] + halves[1] * x


def lowered(*roots: Expr) -> list[Expr]:
    """With every defined operation, series and power written out."""
    new: dict[Expr, Expr] = {}

    def lower(root: Expr) -> Expr:
        for part in walk(root):
            if part in new:
                continue
            args = [new[arg] for arg in part.args]
            if part.op in DEFINED:
                new[part] = lower(apply(DEFINED[part.op][0], *args))
            elif part.op in SERIES:
                new[part] = _series(part.op, *args)
            elif part.op == "^":
                new[part] = lower(_power(*args))
            elif part.op == "pick":
                new[part] = pick(args[0].data, args[1], part.data)
            elif tuple(args) == part.args:
                new[part] = part
            else:  # Simplifying may bring back a defined operation.
                again = make(part.op, *args)
                new[part] = again if again.op == part.op else lower(again)
        return new[root]

    return [lower(root) for root in roots]
