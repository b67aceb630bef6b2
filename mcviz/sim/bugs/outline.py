"""A model in outline: one node for each variable, what it depends on, and the loops around it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from mcviz.compiler.bugs.syntax import Call, Expression, Loop, Reference, Source, Statement, names, parts
from mcviz.sim.bugs.spelling import spelled

# Distributions whose first argument is the centre of the data or, for dbin, of their share.
_CENTRED = {"dnorm", "dt", "dlogis", "ddexp", "dpois", "dbern", "dbin", "dbinom", "dmnorm", "dmt"}
_SIZES = (":", "length", "dim")


@dataclass(frozen=True)
class Node:
    name: str
    label: str  # With its subscripts, such as theta[i].
    role: str  # That of its first statement. What only the data gives is a "constant".
    plates: tuple[str, ...]  # Such as "i in 1:N", from the outermost in.
    parents: tuple[str, ...] = ()
    statements: tuple[Statement, ...] = ()  # The one that says most about it first.


Outline = Mapping[str, Node]


def _plate(loop: Loop) -> str:
    return f"{loop.counter} in {spelled(loop.span)}"


def _references(statement: Statement) -> Iterator[Reference]:
    """Of variables, in the order of the text. Counters are left out, and so is what only gives a size."""
    found = [part for each in statement.inputs for part in parts(each)]
    ends = {end for part in found if isinstance(part, Call) and part.name in _SIZES for end in parts(part)}
    counters = {loop.counter for loop in statement.loops}
    named = (part for part in found if isinstance(part, Reference) and part not in ends and part.name not in counters)
    return iter(sorted(named, key=lambda part: part.place))


def _given(use: Reference, statement: Statement) -> Node:
    """It stands in those of the statement's loops that it varies with."""
    inner = {part.name for part in parts(use) if isinstance(part, Reference)}
    return Node(use.name, spelled(use), "constant", tuple(_plate(x) for x in statement.loops if x.counter in inner))


def outline(source: Source, roles: Mapping[Statement, str]) -> Outline:
    defined: dict[str, list[Statement]] = {}
    for statement in source.model:
        defined.setdefault(statement.target.name, []).append(statement)
    nodes: dict[str, Node] = {}
    for name, statements in defined.items():
        statements.sort(key=lambda each: (not each.stochastic, -len(each.loops)))
        uses = [(use, each) for each in statements for use in _references(each) if use.name != name]
        for use, each in uses:
            if use.name not in defined and use.name not in nodes:
                nodes[use.name] = _given(use, each)
        first, parents = statements[0], tuple(dict.fromkeys(use.name for use, _ in uses))
        plates = tuple(map(_plate, first.loops))
        nodes[name] = Node(name, spelled(first.target), roles[first], plates, parents, tuple(statements))
    return nodes


def ancestors(nodes: Outline, name: str) -> list[str]:
    """The nearest first."""
    found = [name]
    for each in found:
        found += [parent for parent in nodes[each].parents if parent not in found]
    return found[1:]


def _factors(nodes: Outline, value: Expression, name: str, depth: int = 4) -> list[str] | None:
    """The constants that multiply the variable `name` to give `value`. None if it is anything but such a product."""
    if isinstance(value, Reference) and value.name == name:
        labels = (nodes[each] for each in names(value) - {name} if each in nodes)
        return [] if all(node.role in ("constant", "observed") for node in labels) else None  # Not a hidden label.
    if isinstance(value, Reference) and depth and (node := nodes.get(value.name)) and node.role == "deterministic":
        first = node.statements[0]
        return None if first.link else _factors(nodes, first.value, name, depth - 1)
    if isinstance(value, Call) and value.name == "*":
        for one, other in (value.arguments, value.arguments[::-1]):
            given = isinstance(other, Reference) and other.name in nodes and nodes[other.name].role == "constant"
            if given and isinstance(other, Reference) and (inner := _factors(nodes, one, name, depth)) is not None:
                return [*inner, other.name]
    return None


def measured_by(nodes: Outline, name: str) -> list[str]:
    """The observed variable that `name` is the centre or a prediction of, then any that it must be divided by.

    For y[i] ~ dpois(theta[i] * t[i]), theta is measured by y / t. Empty if the data are on no such scale.
    """
    own = nodes[name].statements[0]
    if nodes[name].role == "partly observed":
        return [name]
    for node in nodes.values():
        if node.role not in ("observed", "partly observed") or not isinstance(law := node.statements[0].value, Call):
            continue
        if own.stochastic and nodes[name].role == "prediction" and spelled(own.value) == spelled(law):
            return [node.name]
        if law.name in _CENTRED and (factors := _factors(nodes, law.arguments[0], name)) is not None:
            trials = law.arguments[1:] if law.name.startswith("dbin") else ()
            if all(isinstance(count, Reference) for count in trials):
                return [node.name, *factors, *(count.name for count in trials if isinstance(count, Reference))]
    return []
