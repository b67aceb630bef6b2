"""The stochastic statements that depend on a node, read off the syntax tree and written in terms of that node."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from mcviz.compiler.bugs.syntax import Call, Expression, Loop, Number, Reference, Source, Statement, names, parts
from mcviz.sim.bugs.spelling import spelled

NODE = Number(float("nan"))  # Stands for the node in a child's arguments, and is known by its identity.
_MOST_PARTS = 300  # Of one child, written out. Nobody would read more.


class Unsure(Exception):
    """The text alone does not settle it."""


class Child(NamedTuple):
    """`target ~ law(arguments)` for each turn of `loops` in which the two sides of each condition are equal."""

    target: Expression
    law: str
    arguments: tuple[Expression, ...]
    loops: tuple[Loop, ...]
    conditions: tuple[tuple[Expression, Expression], ...]


def has_node(expression: Expression) -> bool:
    return any(part is NODE for part in parts(expression))


def substituted(expression: Expression, values: Mapping[str, Expression]) -> Expression:
    if isinstance(expression, Call):
        return replace(expression, arguments=tuple(substituted(each, values) for each in expression.arguments))
    if isinstance(expression, Number):
        return expression
    if expression.subscripts is None:
        return values.get(expression.name, expression)
    return replace(expression, subscripts=tuple(each and substituted(each, values) for each in expression.subscripts))


def _is_range(subscript: Expression | None) -> bool:
    return subscript is None or any(isinstance(part, Call) and part.name == ":" for part in parts(subscript))


def _counter(subscript: Expression | None, loops: tuple[Loop, ...]) -> Loop | None:
    bare = subscript.name if isinstance(subscript, Reference) and subscript.subscripts is None else None
    return next((loop for loop in loops if loop.counter == bare), None)


def _apart(one: Reference, other: Reference) -> bool:
    """Whether they are surely different elements, as b[1] and b[2] are."""
    pairs = zip(one.subscripts or (), other.subscripts or (), strict=False)
    return any(isinstance(a, Number) and isinstance(b, Number) and a.value != b.value for a, b in pairs)


def _counters(statement: Statement) -> set[str]:
    return {loop.counter for loop in statement.loops}


def _mentioned(statement: Statement) -> set[str]:
    return set().union(*map(names, [statement.target, *statement.inputs, *(loop.span for loop in statement.loops)]))


class _Finder:
    def __init__(self, source: Source, node: Statement) -> None:
        self.node = node
        self.definitions: dict[str, list[Statement]] = defaultdict(list)
        for statement in source.model:
            self.definitions[statement.target.name].append(statement)
        self.variables = set().union(*(_mentioned(each) - _counters(each) for each in source.model))
        self.carriers: set[str] = set()  # The deterministic names whose values depend on the node's.
        uses = [(each.target.name, names(each.value)) for each in source.model if not each.stochastic]
        while more := {name for name, used in uses if used & {node.target.name, *self.carriers}} - self.carriers:
            self.carriers |= more
        if node.target.name in self.carriers or _counters(node) & self.variables:
            raise Unsure
        self._mentions: list[Reference] = []
        self._parts = 0

    def _written_out(self, expression: Expression) -> Expression:
        """With NODE for each mention of the node. What does not depend on it is left as it was written."""
        self._parts += 1
        if self._parts > _MOST_PARTS:
            raise Unsure
        if isinstance(expression, Number):
            return expression
        if isinstance(expression, Call):
            arguments = tuple(map(self._written_out, expression.arguments))
            return replace(expression, arguments=arguments) if any(map(has_node, arguments)) else expression
        if any(has_node(self._written_out(each)) for each in expression.subscripts or () if each):
            raise Unsure
        if expression.name == self.node.target.name and not _apart(expression, self.node.target):
            self._mentions.append(expression)
            return NODE
        if expression.name in self.carriers and has_node(value := self._written_out(self._value_of(expression))):
            return value
        return expression

    def _value_of(self, reference: Reference) -> Expression:
        found = [each for each in self.definitions[reference.name] if not _apart(each.target, reference)]
        if len(found) != 1 or found[0].stochastic or found[0].link:
            raise Unsure
        defined, given, values = found[0].target.subscripts or (), reference.subscripts or (), {}
        if len(defined) != len(given):
            raise Unsure
        for theirs, ours in zip(defined, given, strict=True):
            loop = _counter(theirs, found[0].loops)
            # A loop that starts later leaves elements to the data.
            if loop and ours and not _is_range(ours) and spelled(loop.span).startswith("1:"):
                values[loop.counter] = ours
            elif not (isinstance(theirs, Number) and isinstance(ours, Number)):
                raise Unsure
        if len(values) != sum(not isinstance(each, Number) for each in defined) or values.keys() != _counters(found[0]):
            raise Unsure
        return substituted(found[0].value, values)

    def _conditions(self, mention: Reference) -> Iterator[tuple[Expression, Expression]]:
        """What must be equal for `mention` to be the node."""
        own, given = self.node.target.subscripts, mention.subscripts
        if own is None or given is None:
            if any(own or given or ()) and (own is None or not all(map(_is_range, own)) or self._shares_its_name()):
                raise Unsure
            return
        if len(own) != len(given):
            raise Unsure
        for ours, theirs in zip(own, given, strict=True):
            if _is_range(ours) or _is_range(theirs):
                same = (ours and spelled(ours)) == (theirs and spelled(theirs))
                whole = _is_range(ours) and _is_range(theirs) and not (ours and theirs) and not self._shares_its_name()
                if not same and not whole:
                    raise Unsure
            elif ours and theirs and not (isinstance(ours, Number) and isinstance(theirs, Number)):
                yield theirs, ours

    def _shares_its_name(self) -> bool:
        return len(self.definitions[self.node.target.name]) > 1

    def child(self, statement: Statement) -> Child | None:
        assert isinstance(statement.value, Call)
        # Its counters get names that nothing else can have, until it is known which of them are the node's.
        own: dict[str, Expression] = {
            name: Reference(f"#{name}", None, statement.place) for name in _counters(statement)
        }
        loops = tuple(Loop(f"#{each.counter}", substituted(each.span, own), each.place) for each in statement.loops)
        self._mentions, self._parts = [], 0
        arguments = [self._written_out(substituted(each, own)) for each in statement.value.arguments]
        if any(has_node(self._written_out(substituted(limit, own))) for limit in statement.inputs[1:]):
            raise Unsure
        if not self._mentions:
            return None
        truncated = statement.bounds and statement.bounds.letter == "T"  # Its density has a further factor.
        if truncated or len(set(map(spelled, self._mentions))) > 1 or len(own) < len(loops):
            raise Unsure
        final: dict[str, Expression] = {}
        conditions = []
        for theirs, ours in self._conditions(self._mentions[0]):
            loop, same = _counter(theirs, loops), _counter(ours, self.node.loops)
            alike = loop and same and spelled(substituted(loop.span, final)) == spelled(same.span)
            if loop and alike and loop.counter not in final:
                final[loop.counter] = ours
            else:
                conditions.append((theirs, ours))
        free, taken = [loop for loop in loops if loop.counter not in final], self.variables | _counters(self.node)
        for loop in free:
            name = next(each for each in (loop.counter[1:], *"ijklmn", f"{loop.counter[1:]}′") if each not in taken)
            final[loop.counter], taken = Reference(name, None, loop.place), taken | {name}
        if conditions and not free:
            raise Unsure
        return Child(
            substituted(substituted(statement.target, own), final),
            statement.value.name,
            tuple(substituted(each, final) for each in arguments),
            tuple(Loop(spelled(final[each.counter]), substituted(each.span, final), each.place) for each in free),
            tuple((substituted(theirs, final), ours) for theirs, ours in conditions),
        )


def children_of(source: Source, node: Statement) -> list[Child]:
    """All of them, or else Unsure is raised."""
    finder = _Finder(source, node)
    return [child for statement in source.model if statement.stochastic and (child := finder.child(statement))]
