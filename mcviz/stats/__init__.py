"""Estimates from Markov chains, each with its Monte Carlo error and a verdict on whether to trust it."""

from mcviz.stats.derived import summarise_derived
from mcviz.stats.geyer import mean_error
from mcviz.stats.runs import steps_to_target, summarise_run
from mcviz.stats.summary import Summary, summarise
from mcviz.stats.verdict import DISAGREES, HEAVY_TAILS, NOT_CONVERGED, NOT_FINITE, OK, STUCK, TOO_SHORT, TRAPPED

__all__ = [
    "DISAGREES",
    "HEAVY_TAILS",
    "NOT_CONVERGED",
    "NOT_FINITE",
    "OK",
    "STUCK",
    "TOO_SHORT",
    "TRAPPED",
    "Summary",
    "mean_error",
    "steps_to_target",
    "summarise",
    "summarise_derived",
    "summarise_run",
]
