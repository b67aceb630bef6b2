"""Diagnosing chains from any program, with the statistics and plots of a run."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from mcviz.core.errors import InputError
from mcviz.core.experiment import Experiment, ExperimentSpec, Preset
from mcviz.core.params import SEED, Choice, Data, Integer, Values, frame_text
from mcviz.files.chains import Chains, from_arrays, from_text, read_chains
from mcviz.files.chains.chains import MOST_CHAINS, listed
from mcviz.studies.diagnose.examples import EXAMPLES, example
from mcviz.studies.diagnose.snapshot import ChainsSnapshot, look_at

if TYPE_CHECKING:
    from mcviz.stats import Summary


@dataclass(frozen=True)
class ChainFiles(Data):
    """A path, several paths (as text, one on each line), arrays by name, or a data frame."""

    several = True

    def parse(self, value: Any) -> Chains | None:
        if value is None or isinstance(value, Chains):
            return value
        if text := frame_text(value):
            return from_text(text)
        if hasattr(value, "keys"):
            return from_arrays({name: value[name] for name in value.keys()})  # noqa: SIM118
        if isinstance(value, str | os.PathLike):
            value = os.fspath(value).split("\n")
        value = list(value) if isinstance(value, Iterator) else value  # As from Path.glob.
        if isinstance(value, list | tuple) and all(isinstance(path, str | os.PathLike) for path in value):
            return read_chains(value)
        if not isinstance(value, list | tuple | np.ndarray):
            self.refuse(value)
        return from_arrays({"x": value})


class Diagnosis(Experiment):
    """There is nothing to run: it is finished from the start."""

    def __init__(self, spec: ExperimentSpec, p: Values, seed: int) -> None:
        self.spec, self.params, self.seed = spec, p, SEED.parse(seed)
        self._snapshot = look_at(spec, p, self.seed, p.files or example(p.example, self.seed))
        self.step = self.total = self._snapshot.step

    def advance(self, steps: int = 1) -> None:
        return

    def snapshot(self) -> ChainsSnapshot:
        return self._snapshot


class Diagnose(ExperimentSpec):
    name = "diagnose"
    title = "Your own chains"
    params = (
        ChainFiles(
            "files", "Chains", "mcviz or CmdStan CSV, CODA, or a table of numbers. Several files are several chains.",
            None, lambda path: read_chains([path]), lambda data: data,
            "Chains (*.csv *.tsv *.txt *.dat *.out *.ind *.log)", effect="restart",
        ),
        Choice(
            "example", "Example", "The output of a small Metropolis program, for when there are no files.", "none",
            {"none": "None"} | {name: each.title for name, each in EXAMPLES.items()},
            effect="restart", when=lambda p: p.files is None,
        ),
        Integer(
            "segment", "Segment (0: last)", "Which segment of an mcviz trace to summarise; 0 is the last.",
            0, 0, 10**9, slider=(0, 20), effect="restart", when=lambda p: bool(p.files and len(p.files.segments) > 1),
        ),
        Integer(
            "chain", "Chain (0: all)", "One chain to look at alone, at its full length; 0 is all together.",
            0, 0, MOST_CHAINS, slider=(0, 8), effect="restart",
            when=lambda p: bool(p.files and len(p.files.lengths) > 1),
        ),
    )  # fmt: skip
    presets = {name: Preset(each.title, {"example": name}, each.watch) for name, each in EXAMPLES.items()}

    def implied(self, changes: Mapping[str, Any], current: Values) -> Mapping[str, Any]:
        return {"segment": 0, "chain": 0} if "files" in changes else {}

    def check(self, p: Values) -> None:
        if p.files and p.segment and p.segment not in p.files.segments:
            raise InputError(f"{p.files.name} has no segment {p.segment}, only {listed(p.files.segments, 8)}")
        if p.files and p.chain > len(p.files.lengths):
            raise InputError(f"{p.files.name} has no chain {p.chain}: the last is {len(p.files.lengths)}")

    def start(self, p: Values, seed: int, chains: int = 1, thin: int = 1) -> Diagnosis:
        return Diagnosis(self, p, seed)


SPEC = Diagnose()


class Report(Mapping[str, "Summary"]):
    """Each quantity's statistics by name. Printed, it is the table with the verdict and the notes."""

    def __init__(self, snapshot: ChainsSnapshot, burn_in: int) -> None:
        self.snapshot, self.trace, self.notes = snapshot, snapshot.trace, list(snapshot.notes)
        self.burn_in = snapshot.burn_in(burn_in)

    def summary(self, burn_in: int | None = None) -> Mapping[str, "Summary"]:
        return self.snapshot.summary(self.burn_in if burn_in is None else burn_in)

    @property
    def verdict(self) -> str:
        """Whether the chains ran long enough and, if not, what to do."""
        return self.snapshot.verdict(self.burn_in).text

    def __getitem__(self, name: str) -> "Summary":
        return self.summary()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.trace)

    def __len__(self) -> int:
        return len(self.trace)

    def __repr__(self) -> str:
        from mcviz.stats import report

        return "\n".join([report.as_text(report.summary_table(self.snapshot, self)), self.verdict, *self.notes])


def diagnose(*sources: Any, burn_in: int = 0, seed: int = SEED.default, **params: Any) -> Report:
    """Diagnose chains in files, or in memory as arrays shaped (chains, draws), alone or by name.

    Other keywords are the study's parameters, such as `segment` and `chain`.
    """
    given = {"files": sources[0] if len(sources) == 1 else sources} if sources else {}
    snapshot = SPEC.start(SPEC.resolve(given | params), seed).snapshot()
    if not snapshot.quantities:
        raise InputError("there are no chains to diagnose: give files or arrays")
    return Report(snapshot, burn_in)
