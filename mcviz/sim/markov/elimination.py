"""Linear systems in I − P without a subtraction, after Grassmann, Taksar and Heyman (1985).

A pivot 1 − P(k, k) is taken as the sum of the rest of its row. So every entry of a result keeps its relative
accuracy, even where parts of the chain are joined by probabilities of 10⁻¹² or 10⁻¹⁰⁰.
"""

import numpy as np

from mcviz.core.jit import inline, kernel

_LEAST = 1e-300  # In place of a pivot that has underflowed.


@inline
def _add(row: np.ndarray, share: float, other: np.ndarray, count: int) -> None:
    """A share of zero is passed over, which makes a sparse chain quick and keeps an overflow from spreading."""
    if share > 0:
        for j in range(count):
            row[j] += share * other[j]


@kernel
def _censor(a: np.ndarray) -> None:
    """Remove the states n − 1, …, 1 of `a` (n, n) in turn, leaving the chain as it is seen on the earlier ones.

    Afterwards a[k, k] is the chance that k moves to an earlier state, a[k, :k] is where to, and a[:k, k] is the
    chance of moving from each earlier state to k.
    """
    for k in range(len(a) - 1, 0, -1):
        pivot = 0.0
        for j in range(k):
            pivot += a[k, j]
        a[k, k] = max(pivot, _LEAST)
        for j in range(k):
            a[k, j] /= a[k, k]
        for i in range(k):
            _add(a[i], a[i, k], a[k], k)


@kernel
def _substitute(a: np.ndarray, x: np.ndarray) -> None:
    """Turn b (n, m) into the x with x = b + Px and x[0] = 0, in place. `a` is P after `_censor`."""
    n, m = x.shape
    for k in range(n - 1, 0, -1):
        for c in range(m):
            x[k, c] /= a[k, k]
        for i in range(1, k):
            _add(x[i], a[i, k], x[k], m)
    for k in range(1, n):
        for j in range(1, k):
            _add(x[k], a[k, j], x[j], m)


def stationary_law(matrix: np.ndarray) -> np.ndarray:
    """Of an irreducible chain. Exponents are kept apart, as a valley of 10⁻⁴⁰⁰ may lie between two peaks."""
    _censor(a := np.array(matrix, order="C"))
    digits, powers = np.ones(len(a)), np.zeros(len(a), np.intc)
    for k in range(1, len(a)):
        if (flows := digits[:k] * a[:k, k]).any():
            top = powers[:k][flows > 0].max()
            digits[k], power = np.frexp(np.ldexp(flows, powers[:k] - top).sum() / a[k, k])
            powers[k] = power + top
        else:
            digits[k] = 0
    law = np.ldexp(digits, powers - powers.max())
    return law / law.sum()


def until_leaving(matrix: np.ndarray, inside: np.ndarray, rewards: np.ndarray) -> np.ndarray:
    """From each state, the expected sum of `rewards` (n, m) over the steps until the chain is first not `inside`.

    `inside` is a mask, and the chain must be sure to leave it.
    """
    a = np.zeros((inside.sum() + 1,) * 2)
    a[1:, 0], a[1:, 1:] = matrix[np.ix_(inside, ~inside)].sum(axis=1), matrix[np.ix_(inside, inside)]
    x = np.zeros((len(a), rewards.shape[1]))
    x[1:] = rewards[inside]
    _censor(a)
    _substitute(a, x)
    sums = np.zeros(rewards.shape)
    sums[inside] = x[1:]
    return sums
