"""Observed functions: dinterval and dround hold a node within limits, and dsum makes one node follow the others."""

from dataclasses import replace
from itertools import product

import numpy as np

from mcviz.compiler import arrays
from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.bugs.syntax import Call, Statement
from mcviz.compiler.expression import INFINITY, MINUS_INFINITY, ZERO, Expr, addends, apply, make, take, total
from mcviz.compiler.graph import Graph
from mcviz.compiler.shapes import Array, elements


def _terms(array: Array) -> list[Array]:
    """Its sum as two numbers: the last element that is unknown, and the rest."""
    graph, (owner, i) = array.graph, elements(array.sizes[:, None])
    unknown, last = ~graph.all_inputs(graph.known, array.value, array.size), np.zeros(array.count, np.int64)
    np.maximum.at(last, owner[unknown], i[unknown])
    others, array = i != last[owner], array.flat()
    rest = arrays.combined(graph, "+", array.at(owner[others], i[others]), array.sizes - 1)
    return [array.scalar(array.at(np.arange(array.count), last)), array.scalar(rest)]


def observed(statement: Statement, addresses: np.ndarray, y: Array, args: list[Array]) -> Nodes:
    """Its `x` is what is limited, not what is observed."""
    assert isinstance(statement.value, Call)
    name, x = statement.value.name, args[0].value
    if name == "sum":
        name, args = "dsum", [term for arg in args if arg.size for term in _terms(arg)] or [y.like(ZERO)]
    if name == "dinterval":
        cuts, count = args[1].flat(), arrays.lengths(args[1]).value
        above = apply("a + abs(a)*3e-16 + 1e-300", arrays.element(cuts, y.value))  # The lower limit itself is out.
        lower = make("if", make("==", y.value, 0), MINUS_INFINITY, above)
        upper = make("if", make("==", y.value, count), INFINITY, arrays.element(cuts, y.value + 1))
    else:  # There is a node for each element.
        single = np.zeros((y.size, 0), np.int64)
        args = [arg.like(arrays.each("a + 0*b", arg, y).value, single) for arg in args]
        x = args[0].value if name == "dround" else total(arg.value for arg in args)
        slack = apply("0.5/10^a", args[1].value) if name == "dround" else apply("1e-9*(1 + abs(a))", y.value)
        lower, upper = y.value - slack, y.value + slack
    return Nodes(statement, name, addresses[:, None], tuple(args), x, ZERO, lower, upper, True)


def _matched(value: Expr, count: int, nodes: Nodes) -> tuple[np.ndarray, np.ndarray]:
    """Which of the nodes `value` simply is, and in which of its instances. Each is matched once."""
    if value.op != "load" or nodes.observed or not nodes.scalar:
        return np.zeros(0, int), np.zeros(0, int)
    return np.intersect1d(nodes.addresses, np.broadcast_to(value.data, count), return_indices=True)[1:]


def _hand_over(limit: Nodes, others: list[Nodes], graph: Graph) -> list[Nodes]:
    """The others, with what the observation says built into them where possible, and what is left of it."""
    left, summing = np.ones(limit.count, bool), limit.name == "dsum"
    parts = addends(graph.reread(limit.x)) if summing else [limit.x]
    # A continuous part can make up any difference, so it is tried first.
    for discrete, (k, part), sign in product((False, True), enumerate(parts), (1, -1)[: 1 + summing]):
        changed = []
        for nodes in others:
            own, turns = _matched(part * sign, limit.count, nodes)
            own, turns = (each[left[turns] & (nodes.discrete == discrete)] for each in (own, turns))
            changed += nodes.split(~np.isin(np.arange(nodes.count), own))[0]
            if own.size and summing:
                rest = take(total(parts[:k] + parts[k + 1 :]), turns)
                graph.define(nodes.addresses[own], (graph.read(limit.addresses[turns]) - rest) * sign)
                changed.append(replace(nodes.take(own), observed=True, counted=False))
            elif own.size:
                changed.append(nodes.take(own).within(take(limit.lower, turns), take(limit.upper, turns)))
            left[turns] = False
        others = changed
    if summing and (left & ~graph.all_inputs(graph.known, limit.x, limit.count)).any():  # Nothing in it could move.
        raise limit.statement.place.error("an observed sum needs a term that is itself an unobserved single node")
    return others + limit.split(left)[0]


def applied(nodes: list[Nodes], graph: Graph) -> list[Nodes]:
    found = [each for each in nodes if each.law]
    for limit in (each for each in nodes if not each.law):
        found = _hand_over(limit, found, graph)
    return found
