"""Estimates from Markov chains, each with its Monte Carlo error and a verdict on whether to trust it."""

from mcviz.stats.derived import summarise_derived
from mcviz.stats.geyer import mean_error
from mcviz.stats.recorded import summarise_draws
from mcviz.stats.stopping import steps_to_target
from mcviz.stats.summary import Summary, summarise

__all__ = ["Summary", "mean_error", "steps_to_target", "summarise", "summarise_derived", "summarise_draws"]
