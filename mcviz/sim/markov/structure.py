"""What follows from which moves are possible: classes, periods, and what can be reached."""

from typing import NamedTuple

import numpy as np
import scipy

_BALANCED = 1e-9  # The relative difference between two flows that rounding may leave.


class Class(NamedTuple):
    """States that can all reach each other."""

    states: np.ndarray  # From 0, rising.
    closed: bool  # It cannot be left, so its states are recurrent. Those of any other are transient.
    period: int  # 0 for a state that can never return to itself.


def _graph(matrix: np.ndarray) -> "scipy.sparse.csr_array":
    return scipy.sparse.csr_array(matrix > 0)  # SciPy takes a dense array's tiny entries for zeros.


def _tree(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The states that the first can reach, nearest first, and the state from which each is reached."""
    order, parents = scipy.sparse.csgraph.breadth_first_order(_graph(matrix), 0)
    return order, parents


def _period(block: np.ndarray) -> int:
    """The greatest common divisor of depth(i) + 1 − depth(j) over all moves i → j."""
    if len(block) == 1 or block.diagonal().any():
        return int(block.any())
    order, parents = _tree(block)
    depths = np.zeros(len(block), int)
    for state in order[1:]:
        depths[state] = depths[parents[state]] + 1
    sources, targets = np.nonzero(block)
    return int(np.gcd.reduce(np.flatnonzero(np.bincount(abs(depths[sources] + 1 - depths[targets])))))


def classes(matrix: np.ndarray) -> list[Class]:
    """In the order of their first states."""
    _, labels = scipy.sparse.csgraph.connected_components(_graph(matrix), connection="strong")
    leaves = ((matrix > 0) & (labels[:, None] != labels)).any(axis=1)
    members = (np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist()))
    return [Class(own, not leaves[own].any(), _period(matrix[np.ix_(own, own)])) for own in members]


def reaching(matrix: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """The mask of the states from which some of the mask `goal` can be reached."""
    found, new = goal.copy(), goal
    while new.any():
        new = (matrix[:, new] > 0).any(axis=1) & ~found
        found |= new
    return found


def is_balanced(block: np.ndarray) -> bool:
    """Whether some w > 0 has w(i) P(i, j) = w(j) P(j, i) throughout a class. Logarithms keep w from underflowing."""
    if ((block > 0) != (block.T > 0)).any():
        return False
    logs, weights = np.log(block, where=block > 0, out=np.zeros(block.shape)), np.zeros(len(block))
    order, parents = _tree(block)
    for state in order[1:]:
        weights[state] = weights[parent := parents[state]] + logs[parent, state] - logs[state, parent]
    flows = weights[:, None] + logs
    return bool((abs(flows - flows.T)[block > 0] < _BALANCED).all())
