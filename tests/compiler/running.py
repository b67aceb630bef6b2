"""Expressions and models worked out in both ways: by NumPy, and as machine code."""

import numpy as np

from mcviz.compiler import flow
from mcviz.compiler.bugs.network import build
from mcviz.compiler.expression import load
from mcviz.compiler.graph import Graph
from mcviz.compiler.loops import STREAM
from mcviz.compiler.machine import Machine
from mcviz.sim.bugs.variates import VARIATES
from mcviz.sim.sfc import seed_streams


def unknown(graph, values):
    """A load of numbers that the compiler may not take for constants."""
    addresses = graph.allocate(np.size(values))
    graph.image[addresses] = np.ravel(values)
    return load(addresses)


def unknowns(*arrays):
    graph = Graph()
    return graph, *(unknown(graph, each) for each in arrays)


def after(graph, plan, addresses, brief=False):
    """The numbers at the addresses, once the plan has run."""
    machine = Machine({"plan": plan}, graph.image[: graph.size], addresses, VARIATES, brief)
    memory = machine.image.copy()
    memory.view(np.uint64)[STREAM : STREAM + 4] = seed_streams(np.random.default_rng(1), 1)[:, 0]
    machine.run("plan", memory)
    return memory[machine.index(addresses)]


def worked_out(graph, addresses, brief=False):
    return after(graph, flow.forward(flow.stages(graph.families, graph)), addresses, brief)


def by_machine(graph, values, count, brief=False):
    """A row for each expression."""
    rows = np.array([graph.store(value, count) for value in values])
    return worked_out(graph, rows.ravel(), brief).reshape(rows.shape)


def network_of(statements, **data):
    return build(f"model {{ {statements} }}", {name: np.array(value, float) for name, value in data.items()})


def with_unknowns(statements, **values):
    """A network in which these names are stochastic, and have these values."""
    values = {name: np.atleast_1d(np.array(value, float)) for name, value in values.items()}
    for name, value in values.items():
        loops = "".join(f"for (i{axis} in 1:{size}) " for axis, size in enumerate(value.shape))
        statements += f"\n{loops}{name}[{', '.join(f'i{axis}' for axis in range(value.ndim))}] ~ dflat()"
    network = network_of(statements)
    for name, value in values.items():
        network.graph.image[network.variables[name].addresses] = value.ravel("F")
    return network


def value_of(network, name):
    variable = network.variables[name]
    return worked_out(network.graph, variable.addresses).reshape(variable.shape, order="F")


def assert_gives(expression, expected, rtol=1e-9, **values):
    """Both when the values are data, and when they are unknowns."""
    for network in (network_of(f"out <- {expression}", **values), with_unknowns(f"out <- {expression}", **values)):
        found = value_of(network, "out")
        assert found.shape == np.atleast_1d(expected).shape
        np.testing.assert_allclose(found, np.atleast_1d(expected), rtol=rtol, atol=1e-12)
