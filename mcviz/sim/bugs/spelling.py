"""An expression of the BUGS language as tidy text."""

from dataclasses import dataclass

from mcviz.compiler.bugs.syntax import Call, Expression, Loop, Number, Reference

_BINDING = {"||": 1, "&&": 2, "!": 3, "+": 5, "-": 5, "*": 6, "/": 6, ":": 8, "^": 10}
_BINDING |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 4)
_SUM, _SPECIAL, _NEGATION, _ATOM = 5.5, 7, 9, 11


@dataclass(frozen=True, eq=False)
class Sum(Call):
    """Its one argument, added up over the turns of `loops` in which the two sides of each condition are equal."""

    loops: tuple[Loop, ...] = ()
    conditions: tuple[tuple[Expression, Expression], ...] = ()


def _binding(expression: Expression) -> float:
    if isinstance(expression, Number | Reference):
        return _ATOM
    if isinstance(expression, Sum):
        return _SUM
    if expression.name == "-" and len(expression.arguments) == 1:
        return _NEGATION
    return _SPECIAL if expression.name.startswith("%") else _BINDING.get(expression.name, _ATOM)


def _within(expression: Expression, least: float) -> str:
    return spelled(expression) if _binding(expression) >= least else f"({spelled(expression)})"


def spelled(expression: Expression) -> str:
    """An expression as tidy text, with only the brackets that it needs."""
    if isinstance(expression, Number):
        return repr(expression.value).removesuffix(".0")
    if isinstance(expression, Reference):
        subscripts = ",".join(spelled(each) if each else "" for each in expression.subscripts or ())
        return expression.name if expression.subscripts is None else f"{expression.name}[{subscripts}]"
    if isinstance(expression, Sum):
        over = ",".join(loop.counter for loop in expression.loops)
        if expression.conditions:
            over += ": " + ", ".join(f"{spelled(left)} = {spelled(right)}" for left, right in expression.conditions)
        return f"Σ_{over if len(over) == 1 else '{' + over + '}'} {_within(expression.arguments[0], _SUM)}"
    name, arguments, binding = expression.name, expression.arguments, _binding(expression)
    if binding == _ATOM:
        return f"{name}({', '.join(map(spelled, arguments))})"
    if len(arguments) == 1:
        return name + _within(arguments[0], binding + 1)
    left = _within(arguments[0], binding + (name in ("^", ":") or binding == _BINDING["=="]))
    right = _within(arguments[1], _ATOM if name == ":" else binding + 0.5)  # JAGS and WinBUGS differ on a bare 1:N-1.
    return left + (name if name in ("^", ":") else f" {name} ") + right
