import numpy as np
import pytest

from mcviz.compiler.bounds import bounds
from mcviz.compiler.native import Compiled
from mcviz.core.formula import COMPARISONS, FUNCTIONS, parse

ARGUMENTS = ("x", "x, y", "x > 1, y, x")
TEXTS = [
    *(f"{name}({ARGUMENTS[count - 1]})" for name, count in FUNCTIONS.items()),
    *(f"x {operator} y" for operator in (*"+-*/", *COMPARISONS)),
    *("x^2", "x^3", "x^-1", "x^-2", "x^0.5", "x^-0.5", "x^y", "2^x", "-0.5*log(x) + log(y > 0)", "1/log(x)"),
]


@pytest.mark.parametrize("text", TEXTS)
def test_bounds_hold_every_value_and_close_in_on_it(text):
    rng = np.random.default_rng(1)
    centres = rng.uniform(-5, 5, (2, 1, 2000))
    ends = centres + 10 ** rng.uniform(-3, 1, (2, 2, 2000)) * [[-1], [1]]
    ends[0, 0, :100], ends[0, 1, 100:200] = 0, 0
    ends.sort(axis=1)
    values = Compiled(parse(text)).over(*rng.uniform(ends[:, :1], ends[:, 1:], (2, 30, 2000)))
    low, high = bounds(parse(text), *map(tuple, ends))
    with np.errstate(invalid="ignore"):
        slack = 1e-12 * (1 + abs(values))
        assert ((low <= values + slack) & (values - slack <= high))[np.isfinite(values)].all()
    at_centres = Compiled(parse(text)).over(*centres[:, 0])
    finite = np.isfinite(at_centres)
    for end in bounds(parse(text), *map(tuple, centres + np.array([[-1e-13], [1e-13]]))):
        assert end[finite] == pytest.approx(at_centres[finite], rel=1e-6, abs=1e-6)


def test_bounds_take_a_range_for_each_variable_and_constant():
    formula = parse("a*b - c^2 + k", ("a", "b", "c"), ("k",))
    assert bounds(formula, (1.0, 2.0), (-1.0, 3.0), (-2.0, 1.0), (10.0, 10.0)) == (4, 16)
