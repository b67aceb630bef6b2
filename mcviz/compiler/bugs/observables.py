"""Observed functions: dinterval and dround hold a node within limits, and dsum makes one node follow the others."""

from dataclasses import replace

import numpy as np

from mcviz.compiler import arrays
from mcviz.compiler.arrays import Array
from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.bugs.syntax import Call, Statement
from mcviz.compiler.expression import INFINITY, MINUS_INFINITY, ZERO, Expr, apply, make, take, total
from mcviz.compiler.graph import Graph


def observed(statement: Statement, addresses: np.ndarray, y: Array, args: list[Array]) -> Nodes:
    """Its `x` is what is limited, not what is observed."""
    assert isinstance(statement.value, Call)
    name, x = statement.value.name, args[0].value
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
    left = np.ones(limit.count, bool)
    # A continuous part can make up any difference, so it is tried first.
    for discrete, part in (
        (d, p) for d in (False, True) for p in (limit.values if limit.name == "dsum" else [limit.x])
    ):
        changed = []
        for nodes in others:
            own, turns = _matched(part, limit.count, nodes)
            own, turns = (each[left[turns] & (nodes.discrete == discrete)] for each in (own, turns))
            changed += nodes.split(~np.isin(np.arange(nodes.count), own))[0]
            if own.size and limit.name == "dsum":
                rest = total(value for value in limit.values if value is not part)
                graph.define(nodes.addresses[own], graph.read(limit.addresses[turns]) - take(rest, turns))
                changed.append(replace(nodes.take(own), observed=True, counted=False))
            elif own.size:
                changed.append(nodes.take(own).within(take(limit.lower, turns), take(limit.upper, turns)))
            left[turns] = False
        others = changed
    return others + limit.split(left)[0]


def applied(nodes: list[Nodes], graph: Graph) -> list[Nodes]:
    found = [each for each in nodes if each.law]
    for limit in (each for each in nodes if not each.law):
        found = _hand_over(limit, found, graph)
    return found
