"""Ranges without brackets. JAGS follows R, in which 1:N-1 is (1:N)-1. To WinBUGS it is 1:(N-1)."""

from dataclasses import replace

from mcviz.compiler.bugs.syntax import Call, Expression, Number, Place, Source, Statement

_ARITHMETIC = ("+", "-", "*", "/")


def _ends(span: Expression) -> tuple[Expression, Expression] | None:
    """All that stands before its colon, and all that stands after."""
    if not isinstance(span, Call) or span.bracketed or len(span.arguments) != 2:
        return None
    left, right = span.arguments
    if span.name == ":":
        return left, right
    if span.name in _ARITHMETIC and (ends := _ends(left)):
        return ends[0], replace(span, arguments=(ends[1], right))
    if span.name in _ARITHMETIC and (ends := _ends(right)):
        return replace(span, arguments=(left, ends[0])), ends[1]
    return None


class WinBugsReading:
    """`source` as WinBUGS reads it. `places` are those of the ranges that it reads otherwise than JAGS."""

    def __init__(self, source: Source) -> None:
        self.places: list[Place] = []
        data, model = (tuple(map(self._statement, block)) for block in (source.data, source.model))
        self.source = source._replace(data=data, model=model)

    def _span(self, span: Expression) -> Expression:
        if isinstance(span, Call) and span.name != ":" and (ends := _ends(span)):
            self.places.append(span.place)
            span = replace(span, name=":", arguments=ends)
        return self._expression(span)

    def _expression(self, value: Expression) -> Expression:
        if isinstance(value, Call):
            return replace(value, arguments=tuple(map(self._expression, value.arguments)))
        if isinstance(value, Number) or not value.subscripts:
            return value
        return replace(value, subscripts=tuple(each and self._span(each) for each in value.subscripts))

    def _statement(self, statement: Statement) -> Statement:
        if bounds := statement.bounds:
            lower, upper = (end and self._expression(end) for end in (bounds.lower, bounds.upper))
            bounds = bounds._replace(lower=lower, upper=upper)
        loops = tuple(loop._replace(span=self._span(loop.span)) for loop in statement.loops)
        sides: dict = {side: self._expression(getattr(statement, side)) for side in ("target", "value")}
        return replace(statement, bounds=bounds, loops=loops, **sides)
