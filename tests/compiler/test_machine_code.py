import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mcviz.compiler import flow
from mcviz.compiler.calculus import gradient
from mcviz.compiler.expression import ONE, ZERO, apply, evaluate, load, make, table
from mcviz.compiler.formula import COMPARISONS
from mcviz.compiler.graph import Graph
from mcviz.compiler.loops import BANK, Loop, Write
from mcviz.compiler.operations import ARITY, DEFINED, SPECIAL
from tests.compiler.running import after, by_machine, unknown, unknowns, value_of, with_unknowns

# Each is finite and tame for any arguments, so that the two ways differ only by rounding.
FORMULAS = [
    "a + b", "a - b", "a*b", "a/(1 + b^2)", "-a", "1 - a", "if(a > b, c, a)", "min(a, b)", "max(a, b)", "abs(a)",
    "exp(-a^2)", "log(1 + abs(a))", "sqrt(a^2 + 1)", "(1 + a^2)^ilogit(b)", "sin(a)", "atan(a)", "log(ilogit(a))",
    "log(1 - phi(atan(a)))", "icloglog(atan(a))", "lgamma(1 + abs(a))", "times0(a, b)", "gammainc(1 + sin(a)^2, b^2)",
]  # fmt: skip


def random_expression(rng, graph, count):
    """With the function that works it out from memory a step at a time, so that nothing is simplified."""
    pool = unknown(graph, rng.normal(size=count + 9)).data
    patterns = [pool[:1], pool[:count], pool[9:], rng.choice(pool, count), rng.choice(pool[:3], count)]
    leaves = [*map(load, patterns), table(rng.normal(size=count)), *map(table, (0, 1, -1, 2.5))]
    found = [(leaf, evaluate(leaf, graph.image, count)) for leaf in leaves]
    for _ in range(12):
        formula, chosen = rng.choice(FORMULAS), [found[-1 - int(len(found) * rng.random() ** 2)] for _ in "abc"]
        stepwise = evaluate(apply(formula, *(table(values) for _, values in chosen)), None, count)
        found.append((apply(formula, *(value for value, _ in chosen)), stepwise))
    return found[-4:]


@pytest.mark.parametrize("count", [1, 2, 4, 5, 8, 9, 31, 200])
@pytest.mark.parametrize("seed", range(5))
def test_machine_code_and_numpy_agree_on_any_expression(count, seed):
    graph = Graph()
    values, expected = zip(*random_expression(np.random.default_rng([count, seed]), graph, count), strict=True)
    assert_allclose([evaluate(value, graph.image, count) for value in values], expected, rtol=1e-9, atol=1e-11)
    assert_allclose(by_machine(graph, values, count, brief=not seed), expected, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("brief", [False, True])
@pytest.mark.parametrize(
    "op", ["exp", "log", "sqrt", "floor", "^", "if", "phi", "log_phi", "ilogit", "log_ilogit", "lgamma", *COMPARISONS]
)
def test_they_agree_at_the_edges(op, brief):
    edges = [0, 1, -1, 2, 3, 0.5, -2.5, 1e-200, 1e-5, 37, -37, 700, -700, 1e100, np.nan]
    edges += [np.inf, -np.inf] * (op not in ("^", "lgamma"))
    graph, *args = unknowns(*np.meshgrid(edges, edges), np.full(len(edges) ** 2, 7))
    value, count = make(op, *args[: ARITY.get(op, 2)]), len(edges) ** 2
    expected = evaluate(value, graph.image, count)
    told = ~np.isnan(evaluate(args[0] + args[1], graph.image, count)) if op == "^" else slice(None)  # In C, 1^NaN is 1.
    assert_allclose(by_machine(graph, [value], count, brief)[0][told], expected[told], rtol=1e-11, atol=1e-14)


@pytest.mark.parametrize("op", sorted({*DEFINED, *SPECIAL, "expm1", "asinh", "atanh"} - {"jump", "require", "chance"}))
def test_each_derivative_against_differences(op):
    graph, *args = unknowns(*np.random.default_rng(1).uniform(0.3, 0.7, (ARITY[op], 5)))
    value = make(op, -args[0]) if op == "ndtri_exp" else make(op, *args)
    slopes = gradient(value, ONE, lambda _: True)
    for arg in [] if op in ("bdtrik", "nbdtrik") else args:  # Only the whole parts of these two are used.
        step = np.zeros(len(graph.image))
        step[arg.data] = 1e-5
        above, below = (evaluate(value, graph.image + each, 5) for each in (step, -step))
        assert_allclose(evaluate(slopes.get(arg, ZERO), graph.image, 5), (above - below) / 2e-5, rtol=1e-4, atol=1e-8)
    assert_allclose(by_machine(graph, [value], 5)[0], evaluate(value, graph.image, 5), rtol=1e-10)


@pytest.mark.parametrize(("how", "combine"), [("+", np.add), ("*", np.multiply), ("max", np.maximum)])
@pytest.mark.parametrize("groups", [1, 3, 40])
def test_instances_that_share_a_target_are_all_counted(how, combine, groups):
    rng = np.random.default_rng(groups)
    values, own = rng.uniform(0.5, 1.5, 101), rng.integers(groups, size=101)
    graph, terms, targets = unknowns(values, expected := np.ones(groups))
    combine.at(expected, own, values)
    assert_allclose(after(graph, [Loop(101, [Write(load(targets.data[own]), terms, how)])], targets.data), expected)


WILD = [0, 4, -1, 1.5, 7, 2**31, 2**32 + 1, -(2**31), 2**63, 1e300, np.inf, -np.inf, np.nan]


def test_an_index_out_of_range_reads_nothing():
    statements = f"for (i in 1:{len(WILD) + 1}) {{ out[i, 1] <- m[k[i], 2]; out[i, 2] <- m[2, k[i]] }}"
    found = value_of(with_unknowns(statements, m=np.arange(9).reshape(3, 3), k=[*WILD, 3]), "out")
    assert_array_equal(found, [[np.nan, np.nan]] * len(WILD) + [[7, 5]])


def test_nor_does_its_derivative_write_anywhere():
    network = with_unknowns(f"for (i in 1:{len(WILD) + 1}) {{ out[i] <- m[k[i]] }}", m=[1, 2, 3], k=[*WILD, 3])
    graph, m = network.graph, network.variables["m"].addresses
    writes = flow.slopes(graph.families[0].value, ONE, lambda read: read.op == "pick")
    own = np.concatenate([variable.addresses for variable in network.variables.values()])
    found = after(graph, [Loop(len(WILD) + 1, writes)], np.r_[own, own + BANK]).reshape(2, -1)
    assert_array_equal(found, [graph.image[own], own == m[2]])


@pytest.mark.parametrize("exponent", [-3, -0.5, 2.5, 16, 17, 0.3, np.nan])
def test_a_constant_power(exponent):
    graph, base = unknowns([0.5, 2, -2])
    power = make("^", base, exponent)
    assert_allclose(by_machine(graph, [power], 3)[0], evaluate(power, graph.image, 3), rtol=1e-12)
