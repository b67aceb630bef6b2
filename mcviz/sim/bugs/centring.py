"""Coordinates for random effects that have no funnel, whether the data say much about them or little.

A node x has a prior of mean μ and precision τ, and all else adds about bx − λx²/2 to its log-density. Then
q = (x − m)√(τ + λ), with m = (τμ + b)/(τ + λ), is about standard normal whatever μ and τ are (Kleppe 2019). With λ = 0
that is the non-centred form, and as λ grows it becomes the centred one. The warm-up learns λ and b for each node.
"""

import numpy as np

from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.bugs.scalar_laws import SCALAR_LAWS
from mcviz.compiler.calculus import gradient
from mcviz.compiler.expression import ONE, ZERO, apply, load
from mcviz.compiler.loops import BANK, Loop, Plan, Write, assign
from mcviz.sim.bugs.transforms import Transform

# The rows of `learnt`: λ and b, then sums that are weighted by 1/(τ + λ). Those are of 1, of x, of the slope of the
# whole log-density, of that slope without the prior's part, and of the product of the two.
_INFORMATION, _PULL, SUMS, ROWS = 0, 1, 2, 7
_SHIFT = "((p - n*a)/(b + n))"  # m − μ
_FARTHEST = 3.0  # How many of its sds the data's value b/λ is taken to be from the node.


def transform(nodes: Nodes, q: np.ndarray, learnt: np.ndarray) -> Transform:
    """`learnt` has the addresses (ROWS, nodes)."""
    names = {"q": load(q), "x": load(nodes.addresses), "n": load(learnt[_INFORMATION]), "p": load(learnt[_PULL])}
    formulas = f"{_SHIFT} + q*sqrt(1/(b + n))", "-log(b + n)/2", f"(x - a - {_SHIFT})*sqrt(b + n)"
    gap, log_jacobian, inverse = (apply(each, *nodes.values[:2], **names) for each in formulas)
    # Rounding would lose a small gap from μ, and with it all that keeps τ from growing without bound.
    density = SCALAR_LAWS[nodes.name].log_density(gap, ZERO, *nodes.values[1:])
    return Transform(nodes.values[0] + gap, log_jacobian, inverse, density)


def first_guess(nodes: Nodes, learnt: np.ndarray) -> Plan:
    """Unless something has been learnt: the data say as much as the prior, and agree with the node's value."""
    precision, information, pull = nodes.values[1], load(learnt[_INFORMATION]), load(learnt[_PULL])
    guess = apply("if(a == a, b, c*x)", information, pull, precision, x=load(nodes.addresses))
    return assign(learnt[_PULL], guess) + assign(
        learnt[_INFORMATION], apply("if(a == a, a, b)", information, precision)
    )


def survey(nodes: Nodes, q: np.ndarray, learnt: np.ndarray) -> Loop:
    """Add to the sums, after a gradient has been taken."""
    both = nodes.values[1] + load(learnt[_INFORMATION])
    whole = load(q + BANK) * apply("sqrt(a)", both)
    rest = whole - gradient(nodes.density, ONE, lambda read: read is nodes.x).get(nodes.x, ZERO)
    terms = ONE, nodes.x, whole, rest, whole * rest
    return Loop(len(q), [Write(load(row), term / both, "+") for row, term in zip(learnt[SUMS:], terms, strict=True)])


def learn(learnt: np.ndarray, draws: float) -> np.ndarray:
    """Set λ and b from the sums, and give the factor by which the scale of each q changes.

    By Stein's identity, the covariance of the two slopes is the mean curvature of all but the prior.
    """
    old, weight = learnt[_INFORMATION].copy(), learnt[SUMS]
    x, whole, rest, product = learnt[SUMS + 1 :] / weight
    new = np.maximum(product - whole * rest, (rest / _FARTHEST) ** 2)
    change = np.sqrt((np.maximum(draws / weight - old, 0) + new) * weight / draws)
    known = np.isfinite(change * (rest + new * x)) & (change > 0)
    learnt[_INFORMATION, known], learnt[_PULL, known] = new[known], (rest + new * x)[known]
    return np.where(known, change, 1.0)
