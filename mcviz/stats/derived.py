"""Smooth functions of means, such as a specific heat, with errors by the delta method.

To first order f(means) is the mean of the series f + ∇f · (terms − means), so that series has its error.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from mcviz.core.draws import Derived, Exact
from mcviz.stats import verdict
from mcviz.stats.mixing import BLOCKS
from mcviz.stats.summary import Summary, completed, summarise
from mcviz.stats.tally import DIRECT, sample_rows

_CHUNK = 1 << 15  # Draws whose terms are worked out at once.


def _terms(derived: Derived, columns: Sequence[np.ndarray], rows: slice | np.ndarray) -> np.ndarray:
    """Shaped (terms, chains, rows)."""
    return np.array(derived.terms(*(np.asarray(column[:, rows], float) for column in columns)), float)


def _block_means(derived: Derived, columns: Sequence[np.ndarray], width: int) -> tuple[np.ndarray, np.ndarray]:
    """The terms' means over each whole block, and over every draw."""
    chains, rows = columns[0].shape
    stretch = max(1, _CHUNK // chains // width) * width
    blocks, totals = [], []
    for first in range(0, rows, stretch):
        terms = _terms(derived, columns, slice(first, first + stretch))
        whole = terms.shape[2] // width
        blocks.append(terms[:, :, : whole * width].reshape(len(terms), chains, whole, width).mean(axis=3))
        totals.append(terms.sum(axis=(1, 2)))
    return np.concatenate(blocks, axis=2), np.sum(totals, axis=0) / (chains * rows)


def _value(combine: Callable[..., float], means: np.ndarray) -> float:
    try:
        return float(combine(*means))
    except (ArithmeticError, ValueError):  # Such as the root of a variance that noise has made negative.
        return np.nan


def _gradient(combine: Callable[..., float], means: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    nudges = np.diag(np.maximum(1e-4 * spreads, 1e-9 * abs(means)) + 1e-300)  # Above rounding, and never 0.
    return np.array([(_value(combine, means + h) - _value(combine, means - h)) / (2 * h.max()) for h in nudges])


def summarise_derived(
    derived: Derived, columns: Sequence[np.ndarray], *, exact: Exact | float | None = None, thin: int = 1,
    seconds: float | None = None,
) -> Summary:  # fmt: skip
    """`columns` are the draws of `derived.needs`, each shaped (chains, n). There is no sd and no quantiles."""
    chains, rows = columns[0].shape
    summary = Summary(draws=chains * rows)
    if not rows:
        return completed(summary, exact, thin, seconds)
    width = 1 if chains * rows <= DIRECT else -(-chains * rows // BLOCKS)
    with np.errstate(all="ignore"):
        blocks, means = _block_means(derived, columns, width)
        sample = _terms(derived, columns, sample_rows(rows, DIRECT // chains))
        value = _value(derived.combine, means)
        gradient = _gradient(derived.combine, means, sample.std(axis=(1, 2)))
        linear, single = (np.einsum("t,tcn->cn", gradient, terms - means[:, None, None]) for terms in (blocks, sample))
    summary = replace(summary, mean=value if np.isfinite(value) else None)
    if not np.isfinite(means).all():
        summary = replace(summary, status=verdict.NOT_FINITE)
    elif rows >= verdict.FEWEST_DRAWS and (blocks == blocks[:, :, :1]).all():
        summary = replace(summary, status=verdict.STUCK)
    elif summary.mean is not None and np.isfinite(linear).all():
        found = summarise(linear)
        summary = replace(summary, mcse=found.mcse, rhat=found.rhat, status=found.status)
        if found.mcse:
            ess = float(single.var()) / found.mcse**2 or summary.draws
            summary = replace(summary, tau=summary.draws / ess, ess_bulk=ess)
    return completed(summary, exact, thin, seconds)
