"""The replicates at one moment, and what they say about the error."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mcviz.core.draws import Exact, Quantity
from mcviz.core.params import Choice, Integer, Values
from mcviz.core.spec import Z95, Finding, Snapshot
from mcviz.stats.verdict import FAR
from mcviz.studies.error.record import CHECKS, MARKS
from mcviz.studies.error.theory import estimated_inflation


class Params(Values):
    """Besides the chosen model's own. The options of the two choices depend on the models that there are."""

    model = Choice("Model", "The chain that is run many times over.", "gibbs", {}, effect="restart")
    quantity = Choice("Quantity", "What is averaged.", "", {}, effect="restart")
    replicates = Integer("Replicates", "How many independent chains are run.",
                         200, 10, 2000, slider=(20, 1000), log=True, effect="restart")  # fmt: skip
    burn_in = Integer("Burn-in", "Steps that each replicate takes before its mean begins.",
                      200, 0, 10**9, slider=(0, 2000), advanced=True)  # fmt: skip


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None


@dataclass(frozen=True, eq=False, repr=False)
class ErrorSnapshot(Snapshot[Params]):
    quantity: Quantity
    exact: Exact | None
    inflation: np.ndarray | None  # The bracket of equation (9) at every length in MARKS, where it is known exactly.
    means: np.ndarray  # (replicates, len(lengths)): the running means.
    naive: np.ndarray  # (replicates, rows of `columns`): each one's own error bar, without and with autocorrelation.
    aware: np.ndarray
    opening: np.ndarray
    reference: Callable[[], tuple[float, float] | None]  # An independent estimate and its error. Slow, once.

    @property
    def lengths(self) -> np.ndarray:
        """How many steps each column of `means` averages."""
        return MARKS[: self.means.shape[1]]

    @cached_property
    def truth(self) -> float | None:
        """The exact mean or else that of all the replicates, unless independent chains show that to be biased."""
        if self.exact:
            return self.exact.mean
        if not self.means.size:
            return None
        latest = self.means[:, -1]
        pooled, error = float(latest.mean()), latest.std(ddof=1) / np.sqrt(len(latest))
        other, its_error = self.reference() or (pooled, 0.0)
        return other if abs(pooled - other) > FAR * np.hypot(error, its_error) else pooled

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        n, replicates = CHECKS[: self.naive.shape[1]], len(self.means)
        at = MARKS.searchsorted(n)
        misses = self.means[:, at] - (self.truth or 0)
        error = np.sqrt((misses**2).mean(axis=0))
        spread = (misses**2).std(axis=0, ddof=1) / np.sqrt(replicates)
        independent, bracket = np.empty(0), np.empty(0)
        if n.size:
            pooled = np.sqrt((self.naive[:, -1] ** 2).mean() * (n[-1] - 1) + misses[:, -1].var())
            sd = pooled if self.exact is None or self.exact.sd is None else self.exact.sd
            independent = (sd if sd < np.inf else np.nan) / np.sqrt(n)
            bracket = estimated_inflation(self.opening, n) if self.inflation is None else self.inflation[at]
        columns = {
            "n": n,
            "error": error,
            "error_mcse": np.divide(spread, 2 * error, out=np.zeros(len(n)), where=error > 0),
            "equation_9": independent * np.sqrt(bracket),
            "independent": independent,
            "bias": misses.mean(axis=0) if self.exact else np.full(len(n), np.nan),
            "bias_mcse": misses.std(axis=0, ddof=1) / np.sqrt(replicates),
        }
        for name, bars in (("naive", self.naive), ("aware", self.aware)):
            covered = (abs(misses) <= Z95 * bars).sum(axis=0)
            # Agresti and Coull's share keeps an error bar when every interval, or none, covers.
            share = (covered + 2) / (replicates + 4)
            columns[f"{name}_coverage"] = covered / replicates
            columns[f"{name}_coverage_mcse"] = np.sqrt(share * (1 - share) / (replicates + 4))
        return columns

    def columns(self) -> Mapping[str, np.ndarray]:
        """A row for each n with two significant figures. NaN stands for what is not known."""
        return self._columns

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        """The last row of `columns`."""
        if not self.naive.size:
            return {}
        last = {name: finite(column[-1]) for name, column in self._columns.items()}
        exact = None if self.inflation is None else last["equation_9"]
        return {
            "error": Finding(f"Actual error (n = {last['n']:,.0f})", last["error"], last["error_mcse"], exact),
            "naive_coverage": Finding("Naive coverage", last["naive_coverage"], last["naive_coverage_mcse"]),
            "aware_coverage": Finding("MCSE coverage", last["aware_coverage"], last["aware_coverage_mcse"]),
        }

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        points = [{name: finite(value) for name, value in row.items()} | {"n": int(row["n"])} for row in self.rows()]
        exact = self.exact.mean if self.exact else None
        return {"exact": exact, "result": points[-1] if points else None, "points": points}

    def __repr__(self) -> str:
        return f"<{len(self.means):,} replicates of {self.params.model}, seed {self.seed}, step {self.step:,}>"
