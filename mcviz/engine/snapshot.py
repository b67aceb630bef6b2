"""A run at one moment, and the statistics that follow from it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mcviz.core.experiment import Finding, Snapshot
from mcviz.core.model import Derived, Exact, Model, Quantity
from mcviz.core.params import BURN_IN, Values
from mcviz.core.trace import Trace

if TYPE_CHECKING:
    from mcviz.stats import Summary


@dataclass(frozen=True)
class Event:
    """Something done to a run after `step` steps: "set" with the changed values, or a model's action."""

    step: int
    action: str
    arguments: Mapping[str, Any]


@dataclass(frozen=True)
class Segment:
    """The steps after `start` that share parameters and see no intervention."""

    start: int
    params: Values


@dataclass(frozen=True)
class RunSnapshot(Snapshot):
    quantities: Sequence[Quantity]
    trace: Trace
    segments: Sequence[Segment]
    seconds: float  # Spent sampling the current segment.
    picture: Any  # The model's own snapshot of the pictured chain.

    @property
    def model(self) -> Model:
        assert isinstance(self.spec, Model)
        return self.spec

    @property
    def stationary(self) -> bool:
        return self.model.stationary(self.params)

    @property
    def derived(self) -> Sequence[Derived]:
        return self.model.derived(self.params)

    def exact(self) -> Mapping[str, Exact]:
        return self.model.exact(self.params)

    def burn_in(self, steps: int | None = None) -> int:
        """How many of the current segment's steps are left out: the first fifth unless told."""
        length = self.step - self.segments[-1].start
        return length // 5 if steps is None else min(length, BURN_IN.parse(steps))

    def first_row(self, burn_in: int | None = None) -> int:
        """The first row that statistics use."""
        return (self.segments[-1].start + self.burn_in(burn_in)) // self.trace.thin

    def draws(self, name: str, burn_in: int | None = None) -> np.ndarray:
        """A column's rows in the current segment, after burn-in: (chains, draws)."""
        return self.trace[name][:, self.first_row(burn_in) :]

    def summary(self, burn_in: int | None = None, names: Sequence[str] | None = None) -> "Mapping[str, Summary]":
        """Statistics of the current segment, by quantity. Empty for a run that is not stationary."""
        from mcviz.stats import summarise_run  # SciPy takes half a second to import.

        return summarise_run(self, burn_in, names) if self.stationary else {}

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        return self.model.result(self, burn_in)

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        report: dict[str, Any] = {}
        if self.stationary:
            report["summary"] = {name: vars(summary) for name, summary in self.summary(burn_in).items()}
        for name, finding in self.result(burn_in).items():
            extras = {f"{name}_mcse": finding.mcse, f"{name}_exact": finding.exact}
            report.setdefault("result", {}).update(
                {name: finding.value} | {key: value for key, value in extras.items() if value is not None}
            )
        return report
