"""What the window and the command line drive: a run of one model, or a study made of many runs."""

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from mcviz.core.errors import InputError
from mcviz.core.params import Param, Values, parse_all, unknown

Z95 = 1.96  # Standard errors on each side of a 95% interval.


@dataclass(frozen=True)
class Preset:
    """Named settings. One with `watch` is also a "try this" experiment in the notes."""

    title: str
    values: Mapping[str, Any] = field(default_factory=dict)
    watch: str = ""  # What to do, and what to look for.
    steps: int | None = None  # The window pauses here; the command line runs this many.
    speed: float | None = None  # Steps a second in the window.
    chains: int = 1
    sheet: str | None = None  # Which supporting plots to show.


@dataclass(frozen=True)
class Finding:
    """A result that is not a column's mean: an interval's end, a best energy, a critical temperature."""

    label: str
    value: float | None
    mcse: float | None = None
    exact: float | None = None
    note: str = ""
    figures: int = 6  # To show of a value that has no error.


class ExperimentSpec(ABC):
    """The declarations that a model and a study share. Specs hold no state."""

    name: str
    title: str
    params: Sequence[Param]
    presets: Mapping[str, Preset]
    speed: float = 60.0  # Steps a second when the window opens.

    def declared(self, given: Mapping[str, Any]) -> Sequence[Param]:
        """The parameters, for a spec where they depend on a choice among `given` (not yet checked)."""
        return self.params

    def implied(self, changes: Mapping[str, Any], current: Values) -> Mapping[str, Any]:
        """Further changes that these bring, such as a problem's own schedule. Explicit values win."""
        return {}

    def dragged(self, changes: Mapping[str, Any], current: Values) -> Mapping[str, Any]:
        """A slider's change, with any that it must push along to stay valid. Typed values get no such help."""
        return changes

    def pause_at(self, p: Values) -> int | None:
        """The step after which the window has nothing more to show."""
        return None

    def check(self, p: Values) -> None:
        """Raise InputError where values are valid one by one but not together."""
        return

    def preset(self, name: str | None) -> Preset:
        if name is None:
            return Preset("Defaults")
        if name not in self.presets:
            raise unknown(f"{self.name} preset", name, self.presets)
        return self.presets[name]

    def resolve(self, changes: Mapping[str, Any], current: Values | None = None) -> Values:
        """Complete, checked values: `changes` on top of `current`, or of the defaults."""
        declared = self.declared({**(current or {}), **changes})
        parsed = parse_all(declared, changes)
        before = {} if current is None else {param.name: param for param in self.declared(current)}
        base = Values({d.name: current[d.name] if current and before.get(d.name) == d else d.default for d in declared})
        p = Values({**base, **parse_all(declared, self.implied(parsed, base)), **parsed})
        self.check(p)
        return p

    def initial(self, preset: str | None, changes: Mapping[str, Any]) -> Values:
        """The values that an experiment starts with."""
        return self.resolve({**self.preset(preset).values, **changes})

    def effects(self, old: Values, new: Values) -> set[str]:
        """The effects of the parameters that differ."""
        return {d.effect for d in self.declared(new) if d.name not in old or old[d.name] != new[d.name]}

    @abstractmethod
    def start(self, p: Values, seed: int, chains: int = 1, thin: int = 1) -> "Experiment":
        """A new experiment at step 0. It must return at once."""


@dataclass(frozen=True)
class Snapshot:
    """An experiment at one moment. Nothing in it changes afterwards, so any thread may read it."""

    spec: ExperimentSpec
    params: Values
    seed: int
    step: int

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        """The findings beyond the summary table. May be slow."""
        return {}

    def columns(self) -> Mapping[str, Sequence[Any] | np.ndarray]:
        """A study's results at full precision, for CSV and JSON."""
        return {}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        """What `--json` prints after `model`, `params`, `seed` and `steps`."""
        return {}


class Experiment(ABC):
    """One thread at a time may use an experiment; others read its snapshots."""

    spec: ExperimentSpec
    params: Values
    seed: int
    step: int = 0
    chains: int = 1
    thin: int = 1
    total: int | None = None  # The step at which it is finished, if there is one.
    background: bool = False  # A long job: it waits to be started, and goes on while its tab is hidden.

    @abstractmethod
    def advance(self, steps: int = 1) -> None:
        """Take `steps` steps. A background job may take fewer: it returns within about 20 ms."""

    def prepare(self, seconds: float) -> int | None:
        """For one that works ahead of `step`: do so for about `seconds`, and say how many steps are ready."""
        return None

    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    def set(self, **changes: Any) -> None:
        """Change live parameters and views. Bad values change nothing."""
        new = self.spec.resolve(changes, self.params)
        for param in self.spec.declared(new):
            if param.effect == "restart" and self.params.get(param.name) != new[param.name]:
                raise InputError(f"{param.name} cannot change during a run: use restarted({param.name}=…)")
        if "live" in self.spec.effects(self.params, new):
            self._retune(new)
        self.params = new

    def restarted(self, **changes: Any) -> Self:
        """A new experiment at step 0 with these changes. This one is left as it is."""
        return self.spec.start(self.spec.resolve(changes, self.params), self.seed, self.chains, self.thin)  # type: ignore[return-value]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file from which `mcviz.load` carries on exactly."""
        from mcviz.engine import saving

        saving.write(saving.freeze(self), path)

    def _retune(self, new: Values) -> None:
        """Called just before live parameters change."""
        return

    def suspend(self) -> None:
        """Stop any work in the background, keeping what is finished. `advance` resumes it."""
        return
