"""A run at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mcviz.core.draws import Draws
from mcviz.core.model import Model
from mcviz.core.spec import Finding, P, Snapshot
from mcviz.core.trace import Trace
from mcviz.core.transition import Transition
from mcviz.engine.registry import BUILT_IN
from mcviz.stats import Summary, hamiltonian, summarise_draws
from mcviz.stats.recorded import fault


@dataclass(frozen=True)
class RunSnapshot(Snapshot[P]):
    spec: Model[P, Any]
    picture: Any  # The model's own snapshot of its state.
    latest: Transition[P] | None = None  # The step that led here, if it was taken to be explained.
    initial: P | None = None  # The settings at step 0, and each (step, action, arguments) since.
    events: Sequence[tuple[int, str, Mapping[str, Any]]] = ()
    draws: Draws = field(kw_only=True)

    @property
    def trace(self) -> Trace:
        return self.draws.trace

    def summary(self, burn_in: int | None = None, names: Sequence[str] | None = None) -> Mapping[str, Summary]:
        """Statistics of the current segment, by quantity. Empty for a run that is not stationary."""
        return summarise_draws(self.draws, burn_in, names)

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        early = self.spec.name not in BUILT_IN and self.draws.first_row(burn_in) >= self.trace.rows  # No draws yet.
        found = {} if early else dict(self.spec.result(self.params, self.draws, self.picture, burn_in))
        if self.draws.stationary and any(each.mcse for each in found.values()) and (why := fault(self.draws, burn_in)):
            found |= {name: replace(each, mcse=None, note=why.status) for name, each in found.items() if each.mcse}
        if count := self.draws.divergences(burn_in):
            found["divergences"] = Finding("Divergent transitions", count, note="part of the law may have been missed")
        return found | hamiltonian.warnings(self.draws, burn_in)

    def conclusions(self, burn_in: int | None = None) -> list[Finding]:
        return [finding for finding in super().conclusions(burn_in) if finding.value is not None]

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        result: dict[str, Any] = {}
        for name, finding in self.result(burn_in).items():
            extras = {f"{name}_mcse": finding.mcse, f"{name}_exact": finding.exact}
            result |= {name: finding.value} | {key: value for key, value in extras.items() if value is not None}
        return {"result": result} if result else {}
