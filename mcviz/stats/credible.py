"""Posterior probabilities and the ends of credible intervals, each with its Monte Carlo error."""

from collections.abc import Sequence

import numpy as np

from mcviz.core.draws import Derived
from mcviz.core.spec import Z95, Finding
from mcviz.stats.derived import summarise_derived
from mcviz.stats.tally import tally
from mcviz.stats.verdict import FAR, IN_DOUBT, OK, STUCK, TOO_RARE, TOO_SHORT

_FEWEST = 10  # Draws on the rarer side of a cut, for their share to have an error worth stating.


def probability_below(draws: np.ndarray, cut: float, label: str, exact: float) -> Finding:
    share = summarise_derived(Derived("", "", "", (), lambda x: [x < cut], lambda mean: mean), [draws], exact=exact)
    rarer = min(share.mean, 1 - share.mean) * share.draws if share.mean is not None else 0
    if rarer < _FEWEST or share.status in (STUCK, TOO_RARE):
        return Finding(label, None, None, exact, "too few draws that far out" if share.draws >= 100 else TOO_SHORT)
    note = "" if share.status == OK else share.status
    return Finding(label, share.mean if share.mcse else None, share.mcse or None, exact, note)


def quantiles(
    draws: np.ndarray, levels: Sequence[float], labels: Sequence[str], exact: Sequence[float]
) -> list[Finding]:
    """A quantile's error is that of the share of draws below it, carried back through the quantile function."""
    found = tally(draws)
    findings = []
    for level, label, truth in zip(levels, labels, exact, strict=True):
        value = float(found.quantiles([level])[0]) if found else 0.0
        share = probability_below(draws, value, label, level)
        if not found or share.mcse is None:
            findings.append(Finding(label, None, None, truth, share.note))
            continue
        low, high = found.quantiles(np.clip(level + Z95 * share.mcse * np.array([-1, 1]), 0, 1))
        error = float(high - low) / (2 * Z95)
        belied = abs(value - truth) > FAR * error
        findings.append(Finding(label, value, None if belied else error, truth, IN_DOUBT if belied else ""))
    return findings
