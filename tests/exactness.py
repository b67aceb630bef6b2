"""Checks against exact answers, with tolerances that come from the Monte Carlo error.

They do not use mcviz's own statistics, so that a fault there cannot hide a fault in a sampler.
"""

import numpy as np
from scipy import stats

SIGMAS = 4.5  # With 40 batches, a right sampler fails one check in 17,000.
BATCHES = 40


def batch_means(draws):
    flat = np.asarray(draws, float).reshape(-1)
    return flat[len(flat) % BATCHES :].reshape(BATCHES, -1).mean(axis=1)


def assert_mean(draws, exact, resolves=None):
    """`resolves` is the largest error that the check may have: a wide one would pass anything."""
    means = batch_means(draws)
    error = means.std(ddof=1) / np.sqrt(BATCHES)
    assert abs(means.mean() - exact) <= SIGMAS * error + 1e-12, f"{means.mean()} ± {error} is not {exact}"
    assert resolves is None or error <= resolves, f"an error of {error} is too wide to tell"


def assert_frequencies(counts, probabilities):
    """A chi-squared test of nearly independent draws, with the rare outcomes pooled."""
    counts = np.asarray(counts)
    expected = np.asarray(probabilities) * counts.sum()
    assert not counts[expected == 0].any(), "an impossible outcome occurred"
    rare = expected < 10
    counts, expected = (np.append(a[~rare], a[rare].sum()) for a in (counts, expected))
    kept = expected > 0
    assert stats.chisquare(counts[kept], expected[kept]).pvalue > 1e-5
