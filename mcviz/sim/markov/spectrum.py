"""The eigenvalues of a transition matrix, and its spectral gap with what rounding may have done to it.

A general solver can be far out on such a matrix, so all that is known of its form is used first.
"""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from mcviz.core.blas import on_one_thread
from mcviz.sim.markov.powers import MOST_SQUARINGS, squares
from mcviz.sim.markov.structure import Class, is_balanced

_NARROW = 1e-6  # A gap below this has lost too many digits to 1 − |λ|.
_SQUARINGS = 16  # They widen such a gap to under 0.07.
_NUDGE = 1e-15  # A relative change to the entries, of the size of the solver's own errors.


class Spectrum(NamedTuple):
    eigenvalues: np.ndarray  # By falling modulus.
    gap: float | None  # 1 − the second largest modulus. None if it is too small or too ill-conditioned to find.
    error: float  # An estimate of the gap's.


def _merged(block: np.ndarray) -> np.ndarray:
    """With states whose rows are proportional made one, which removes an eigenvalue 0 and keeps the others.

    Chains with a memory of k steps have 0 in a Jordan block of size k, which a solver turns into 10^(−16/k).
    """
    probe = np.random.default_rng(0).random(len(block))
    while len(block) > 1:
        sums = block.sum(axis=1)
        keys = block @ probe[: len(block)] / np.maximum(sums, 1e-300)
        order = np.argsort(keys, kind="stable")
        alike = np.flatnonzero(np.diff(keys[order]) < 1e-13)
        kept = np.ones(len(block), bool)
        for i, j in zip(order[alike][::-1], order[alike + 1][::-1], strict=True):
            if sums[i] and np.allclose(block[i] * (ratio := sums[j] / sums[i]), block[j], 1e-14, 0):
                block[:, i] += ratio * block[:, j]
                kept[j] = False
        if kept.all():
            break
        block = block[kept][:, kept]
    return block


@on_one_thread()
def _of_class(block: np.ndarray, balanced: bool, nudged: bool) -> np.ndarray:
    if balanced:  # It is then similar to a symmetric matrix, however uneven its stationary law.
        return np.linalg.eigvalsh(np.sqrt(block) * np.sqrt(block.T)).astype(complex)
    shift = block.diagonal().min()  # A lazy chain has its Jordan blocks there.
    core = _merged(_merged(block - shift * np.eye(len(block))).T)
    if nudged:
        rng = np.random.default_rng(1)
        order = rng.permutation(len(core))
        core = (core * (1 + _NUDGE * rng.standard_normal(core.shape)))[np.ix_(order, order)].T
    # NumPy holds the GIL for up to 500 results. Rows of zeros cost its solver little, and give exact zeros.
    found = np.linalg.eigvals(np.pad(core, (0, max(0, 501 - len(core)) * (len(core) > 100))))
    found = found[found != 0]
    return np.r_[found, np.zeros(len(block) - len(found), complex)] + shift


def spectrum(matrix: np.ndarray, classes: Sequence[Class], ergodic: bool) -> Spectrum:
    """The matrix is block triangular in its classes, so each is solved alone. Unless it is `ergodic` the gap is 0."""
    blocks = [np.ix_(each.states, each.states) for each in classes]
    balanced = [len(each.states) == 1 or is_balanced(matrix[at]) for each, at in zip(classes, blocks, strict=True)]

    def solve(power: np.ndarray, nudged: bool = False) -> np.ndarray:
        found = np.concatenate([_of_class(power[at], even, nudged) for at, even in zip(blocks, balanced, strict=True)])
        return found[np.lexsort((-found.real, -abs(found).round(13)))]

    eigenvalues = latest = solve(matrix)
    if not ergodic or len(matrix) == 1:
        return Spectrum(eigenvalues, float(ergodic), 0.0)
    # The eigenvalues of Pᵐ are λᵐ, and its entries are accurate, so a narrow gap is read off a high power.
    for count, power in enumerate(islice(squares(matrix), 0, MOST_SQUARINGS, _SQUARINGS)):
        power = power if count else matrix
        latest = solve(power) if count else latest
        if (second := float(abs(latest[1]))) < 1 - _NARROW:
            error = 0.0 if all(balanced) else 3 * abs(float(abs(solve(power, nudged=True)[1])) - second)
            with np.errstate(divide="ignore"):
                gap = float(-np.expm1(np.log(second) / 2.0 ** (_SQUARINGS * count))) if count else 1 - second
            return Spectrum(eigenvalues, gap if error < 0.1 * (1 - second) else None, gap * error / (1 - second))
    return Spectrum(eigenvalues, None, 0.0)
