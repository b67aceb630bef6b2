"""Expressions and full conditionals as plain text."""

from mcviz.compiler.bugs.syntax import Expression, Number, Reference

_BINDING = {"||": 1, "&&": 2, "!": 3, "+": 5, "-": 5, "*": 6, "/": 6, ":": 8, "^": 10}
_BINDING |= dict.fromkeys(("==", "!=", "<", "<=", ">", ">="), 4)
_SPECIAL, _NEGATION, _ATOM = 7, 9, 11


def _binding(expression: Expression) -> int:
    if isinstance(expression, Number | Reference):
        return _ATOM
    if expression.name == "-" and len(expression.arguments) == 1:
        return _NEGATION
    return _SPECIAL if expression.name.startswith("%") else _BINDING.get(expression.name, _ATOM)


def _within(expression: Expression, least: int) -> str:
    return spelled(expression) if _binding(expression) >= least else f"({spelled(expression)})"


def spelled(expression: Expression) -> str:
    """An expression as tidy text, with only the brackets that it needs."""
    if isinstance(expression, Number):
        return repr(expression.value).removesuffix(".0")
    if isinstance(expression, Reference):
        subscripts = ",".join(spelled(each) if each else "" for each in expression.subscripts or ())
        return expression.name if expression.subscripts is None else f"{expression.name}[{subscripts}]"
    name, arguments, binding = expression.name, expression.arguments, _binding(expression)
    if binding == _ATOM:
        return f"{name}({', '.join(map(spelled, arguments))})"
    if len(arguments) == 1:
        return name + _within(arguments[0], binding + 1)
    left = _within(arguments[0], binding + (name in ("^", ":") or binding == _BINDING["=="]))
    return left + (name if name in ("^", ":") else f" {name} ") + _within(arguments[1], binding + 1)
