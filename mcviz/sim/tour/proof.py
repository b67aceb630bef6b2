"""The shortest tour by integer programming (Dantzig, Fulkerson and Johnson, 1954). It runs in another process.

Each road is taken or not, every city has two, and at least two leave every set of cities. Those sets are too many
to list, so one is added only when a solution breaks its rule.
"""

from collections.abc import Iterator
from time import monotonic

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.sparse.csgraph import connected_components, depth_first_order

_SCALE = 1e6  # The known tour's length, as the solver sees it. Its tolerances are absolute, near 1e-6.
_CLOSE = 1e-3  # On that scale, a billionth.


def _thin_sets(weights: np.ndarray) -> Iterator[np.ndarray]:
    """Sets of cities that roads of total weight under 2 leave, if there are any, by Stoer and Wagner's method."""
    count, labels = connected_components(weights > 1e-7, directed=False)
    if count > 1:
        yield from (labels == label for label in range(count))
        return
    members = np.eye(len(weights), dtype=bool)
    while len(weights) > 1:
        pull, last = np.zeros(len(weights)), 0
        for _ in range(len(weights) - 1):
            pull += weights[last]
            pull[last] = -np.inf
            before, last = last, int(pull.argmax())
        if pull[last] < 2 - 1e-4:
            yield members[last].copy()
        members[before] |= members[last]
        weights[before] += weights[last]
        weights[:, before] += weights[:, last]
        members, weights = np.delete(members, last, 0), np.delete(np.delete(weights, last, 0), last, 1)


def shortest(given: np.ndarray, known: np.ndarray, seconds: float) -> np.ndarray | None:
    """A tour that is proven shortest, or None if that takes over `seconds`. `known` is a good one to beat."""
    n, deadline, whole = len(given), monotonic() + seconds, (given == np.rint(given)).all()
    table = given + np.diag(np.full(n, np.inf))
    cheapest = table.min(axis=1) / 2
    table = table - cheapest - cheapest[:, None]  # Every tour loses the same, and no road is left below zero.
    if (length := table[known, np.roll(known, 1)].sum()) <= 0:
        return known
    # A better tour is below this: by a whole unit, if the distances are whole.
    beaten = min(_SCALE * (1 - whole / length) + _CLOSE, _SCALE - _CLOSE)
    a, b = np.nonzero(np.triu(table <= length, 1))
    costs, sets = table[a, b] * (_SCALE / length), np.zeros((0, n), bool)
    relaxed = True
    while (left := deadline - monotonic()) > 0:
        degrees = sparse.csr_array((np.ones(2 * len(a)), (np.r_[a, b], np.tile(np.arange(len(a)), 2))), (n, len(a)))
        inside, most = sparse.csr_array(sets[:, a] & sets[:, b], dtype=float), sets.sum(axis=1) - 1
        if relaxed:
            found = linprog(costs, inside, most, degrees, np.full(n, 2), (0, 1), options={"time_limit": left})
        else:
            rules = LinearConstraint(degrees, 2, 2), LinearConstraint(inside, ub=most)
            options = {"time_limit": left, "mip_rel_gap": 0}
            found = milp(costs, integrality=1, bounds=(0, 1), constraints=rules, options=options)
        if found.status:
            return known if found.status == 2 and not relaxed else None  # 2: the roads that are left hold no tour.
        if found.fun > beaten:
            return known
        weights = np.zeros((n, n))
        weights[a, b] = weights[b, a] = found.x if relaxed else found.x.round()
        if broken := [each if 2 * each.sum() <= n else ~each for each in _thin_sets(weights.copy())]:
            sets = np.unique(np.r_[sets, broken], axis=0)
        elif not relaxed:
            tour = depth_first_order(weights, 0, return_predecessors=False)
            coarse = found.fun < _SCALE / 2  # The solver's tolerances were those of a far longer tour.
            return shortest(given, tour, deadline - monotonic()) if coarse else tour
        else:  # Taking a road adds at least its reduced cost, which rules most of them out.
            useful = found.fun + found.lower.marginals <= beaten + _CLOSE
            a, b, costs, relaxed = a[useful], b[useful], costs[useful], False
    return None
