"""Diagnosing chains from any program, with the statistics and plots of a run."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mcviz.core import asking
from mcviz.core.dataset import Dataset
from mcviz.core.draws import Draws
from mcviz.core.errors import InputError, listed
from mcviz.core.keyed import Keyed
from mcviz.core.params import SEED, Choice, Data, Integer, Values, frame_text
from mcviz.core.spec import ExperimentSpec, Finding, Preset, Snapshot
from mcviz.engine import registry
from mcviz.engine.experiment import Experiment
from mcviz.files.chains import Chains, from_arrays, from_text, read_chains
from mcviz.files.chains.chains import MOST_CHAINS
from mcviz.files.chains.draws import NO_DRAWS, as_draws
from mcviz.files.frames import HasFrames
from mcviz.files.saved import Saved
from mcviz.stats import Summary, hamiltonian, report, summarise_draws
from mcviz.stats.length import judge
from mcviz.stats.notebook import as_html
from mcviz.studies.diagnose.examples import EXAMPLES, example


def _settings() -> Iterator[str]:
    """The names of all models' parameters."""
    return (param.name for model in registry.usable_models() for param in model.declared({}))


@dataclass(frozen=True)
class ChainFiles(Data):
    """A path, several paths (as text, one on each line), arrays by name, or a data frame."""

    several = True

    def parse(self, value: Any) -> Chains | None:
        if value is None or isinstance(value, Chains):
            return value
        if isinstance(value, Dataset):
            return Chains.of(value)
        if text := frame_text(value):
            return from_text(text, _settings)
        if hasattr(value, "keys"):
            return from_arrays({name: value[name] for name in value.keys()})  # noqa: SIM118
        if isinstance(value, str | os.PathLike):
            value = os.fspath(value).split("\n")
        value = list(value) if isinstance(value, Iterator) else value  # As from Path.glob.
        if isinstance(value, list | tuple) and all(isinstance(path, str | os.PathLike) for path in value):
            return read_chains(value, _settings)
        if not isinstance(value, list | tuple | np.ndarray):
            self.refuse(value)
        return from_arrays({"x": value})


class Params(Values):
    def _has_segments(self) -> bool:
        return bool(self.files and len(self.files.segments) > 1)

    def _has_chains(self) -> bool:
        return bool(self.files and len(self.files.lengths) > 1)

    files = ChainFiles("Chains", "mcviz or CmdStan CSV, CODA, or a table of numbers. Several files are several chains.",
                       None, lambda path: read_chains([path], _settings), lambda data: data,
                       "Chains (*.csv *.tsv *.txt *.dat *.out *.ind *.log)", effect="restart")  # fmt: skip
    example = Choice("Example", "The output of a small Metropolis program, for when there are no files.",
                     "none", {"none": "None"} | {name: each.title for name, each in EXAMPLES.items()}, effect="restart",
                     when=files.among(None))  # fmt: skip
    segment = Integer("Segment (0: last)", "Which segment of an mcviz trace to summarise; 0 is the last.",
                      0, 0, 10**9, slider=(0, 20), effect="restart", when=_has_segments)  # fmt: skip
    chain = Integer("Chain (0: all)", "One chain to look at alone, at its full length; 0 is all together.",
                    0, 0, MOST_CHAINS, slider=(0, 8), effect="restart", when=_has_chains)  # fmt: skip


def _notes(draws: Draws, burn_in: int | None) -> list[str]:
    return [*(f"{report.finding_text(each)}." for each in hamiltonian.warnings(draws, burn_in).values()), *draws.notes]


@dataclass(frozen=True)
class ChainsSnapshot(Snapshot[Params]):
    draws: Draws = field(kw_only=True)

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        if not self.draws.quantities:
            return {}
        found = {"verdict": Finding("Verdict", None, note=judge(self.draws, burn_in).text)}
        found |= hamiltonian.warnings(self.draws, burn_in)
        return found | {f"note{i}": Finding("Note", None, note=note) for i, note in enumerate(self.draws.notes, 1)}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        if not self.draws.quantities:
            return {}
        found, notes = judge(self.draws, burn_in), _notes(self.draws, burn_in)
        return {"long_enough": found.enough, "verdict": found.text, "suggested_burn_in": found.burn_in, "notes": notes}


class Diagnosis(Experiment[Params]):
    """There is nothing to run: it is finished from the start."""

    def __init__(self, spec: ExperimentSpec, p: Params, seed: int) -> None:
        super().__init__(spec, p, seed)
        chosen = (p.segment, p.chain) if p.files else ()
        self._recorded = as_draws(data, *chosen) if (data := p.files or example(p.example, self.seed)) else NO_DRAWS
        self.draws = asking.answered(self._recorded, spec.asked(p))
        self.step = self.total = self.draws.step

    def _change(self, new: Params) -> None:
        if self.spec.asked(new) != self.spec.asked(self.params):  # The same draws keep their statistics.
            self.draws = asking.answered(self._recorded, self.spec.asked(new))
        super()._change(new)

    def advance(self, steps: int = 1) -> None:
        """There are no steps to take."""

    @property
    def nbytes(self) -> int:
        return self.draws.trace.array.nbytes

    def snapshot(self) -> ChainsSnapshot:
        return ChainsSnapshot(self.spec, self.params, self.seed, self.step, draws=self.draws)

    def restore(self, saved: Saved) -> None:
        """The chains are among its parameters."""


class Diagnose(ExperimentSpec[Params]):
    name = "diagnose"
    title = "Your own chains"
    function = "diagnose"
    summarised = True
    params = Params
    presets = {name: Preset(each.title, {"example": name}, each.watch) for name, each in EXAMPLES.items()}

    def columns(self, p: Params) -> list[str]:
        return list(p.files.names) if p.files else ["x"] * (p.example in EXAMPLES)

    def implied(self, changes: Mapping[str, Any], current: Params) -> Mapping[str, Any]:
        return {"segment": 0, "chain": 0} if "files" in changes else {}

    def check(self, p: Params) -> None:
        if p.files and p.segment and p.segment not in p.files.segments:
            raise InputError(f"{p.files.name} has no segment {p.segment}, only {listed(p.files.segments, 8)}")
        if p.files and p.chain > len(p.files.lengths):
            raise InputError(f"{p.files.name} has no chain {p.chain}: the last is {len(p.files.lengths)}")


SPEC = Diagnose()


class Report(Keyed[Summary], HasFrames):
    """Each quantity's statistics by name. Printed, it is the table with the verdict and the notes."""

    def __init__(self, snapshot: ChainsSnapshot, burn_in: int) -> None:
        self.snapshot, self.draws, self._keys = snapshot, snapshot.draws, snapshot.draws.declared
        self.trace, self.notes, self.burn_in = (
            self.draws.trace,
            _notes(self.draws, burn_in),
            self.draws.burn_in(burn_in),
        )

    def summary(self, burn_in: int | None = None) -> Mapping[str, Summary]:
        return summarise_draws(self.draws, self.burn_in if burn_in is None else burn_in)

    @property
    def verdict(self) -> str:
        """Whether the chains ran long enough and, if not, what to do."""
        return judge(self.draws, self.burn_in).text

    def __getitem__(self, name: str) -> Summary:
        return self.summary()[name]

    def __repr__(self) -> str:
        return "\n".join([report.as_text(report.summary_table(self.draws, self)), self.verdict, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self.draws, self, [self.verdict], self.notes)

    def _draws(self) -> Draws:
        return self.draws


def diagnose(*sources: Any, burn_in: int = 0, seed: int = SEED.default, **params: Any) -> Report:
    """Diagnose chains in files, or in memory as arrays shaped (chains, draws), alone or by name.

    Other keywords are the study's parameters, such as `segment` and `chain`.
    """
    given = {"files": sources[0] if len(sources) == 1 else sources} if sources else {}
    snapshot = Diagnosis(SPEC, SPEC.resolve(given | params), seed).snapshot()
    if not snapshot.draws.quantities:
        raise InputError("there are no chains to diagnose: give files or arrays")
    return Report(snapshot, burn_in)
