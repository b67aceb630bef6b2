"""Saving a run or a study as one .mcviz file, and opening it again. docs/files.md describes the format."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError
from mcviz.core.experiment import Experiment, ExperimentSpec
from mcviz.core.params import MEMORY, SEED, STEPS, Data, Number, Param, Values, parse_all, unknown
from mcviz.engine import registry
from mcviz.engine.run import Run
from mcviz.engine.snapshot import Event, Segment
from mcviz.files import archive
from mcviz.studies.batch import Batch, Study

SUFFIX = ".mcviz"
_SECONDS = Number("seconds", "", "", 0.0, 0, 1e12)


@dataclass(frozen=True)
class Frozen:
    """All that a file will hold. It shares nothing that the experiment can change, so any thread may write it."""

    fields: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]


def can_save(experiment: Experiment) -> bool:
    return isinstance(experiment, Run | Batch)


def freeze(experiment: Experiment) -> Frozen:
    """Quick however long the trace is: recorded rows never change, so only the states are copied."""
    fields = {"model": experiment.spec.name, "seed": experiment.seed, "params": experiment.params}
    if isinstance(experiment, Batch):
        return Frozen(fields | {"results": list(experiment.results)}, {})
    if not isinstance(experiment, Run):
        raise InputError(f"{experiment.spec.name} has nothing to save: export its table or plots instead")
    run = experiment
    fields |= {name: getattr(run, name) for name in ("initial", "chains", "thin", "memory", "step", "seconds")}
    fields |= {"quantities": list(run.trace), "events": list(run.events)}
    streams = [stream.bit_generator.state for stream in run.streams]
    words = [[*map(int, s["state"]["state"]), s["has_uint32"], s["uinteger"]] for s in streams]
    arrays = {name: array.copy() for name, array in _state_arrays(run).items()}
    return Frozen(fields, arrays | {"streams": np.array(words, np.uint64), "trace": run.trace.array})


def _state_arrays(run: Run) -> dict[str, np.ndarray]:
    return {
        f"state/{chain}/{name}": array
        for chain, state in enumerate(run.states)
        for name, array in state._asdict().items()
    }


def write(frozen: Frozen, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave an earlier one as it was."""
    datasets: dict[Dataset, int] = {}

    def plain(value: Any) -> Any:
        if isinstance(value, Dataset):
            return {"data": datasets.setdefault(value, len(datasets))}
        if isinstance(value, Event):
            return plain(vars(value))
        if isinstance(value, Mapping):
            return {key: plain(item) for key, item in value.items()}
        return [plain(item) for item in value] if isinstance(value, list | tuple) else value

    manifest = plain(frozen.fields)
    # The folder that the data came from stays out of a file that is meant to be shared.
    manifest["data"] = [{"name": data.name, "arrays": list(data.arrays)} for data in datasets]
    arrays = {f"data/{i}/{j}": array for data, i in datasets.items() for j, array in enumerate(data.arrays.values())}
    archive.write(path, manifest, {**arrays, **frozen.arrays})


class _Loader:
    """Trusts nothing: every value passes the checks that typed ones do, and every array must fit the settings."""

    def __init__(self, file: archive.Reader) -> None:
        self.file, self.fields = file, file.manifest
        self.spec: ExperimentSpec = registry.entry(self.fields["model"]).spec
        self.datasets = [self._dataset(i, **entry) for i, entry in enumerate(self.fields["data"])]

    def _dataset(self, index: int, name: str, arrays: Sequence[str]) -> Dataset:
        found = {key: self.file.array(f"data/{index}/{j}") for j, key in enumerate(arrays)}
        text = [array.ravel().view(np.uint32) for array in found.values() if array.dtype.kind == "U"]
        if not isinstance(name, str) or any((codes > 0x10FFFF).any() for codes in text):
            raise InputError("its data holds text that is not valid")
        return Dataset(name, found)

    def values(self, stored: Mapping[str, Any], declared: Sequence[Param]) -> dict[str, Any]:
        # Data comes only from inside the file: a path in its place is never followed.
        data = [param.name for param in declared if isinstance(param, Data) and stored.get(param.name) is not None]
        unset = {param.name for param in declared if param.default is None and stored.get(param.name) is None}
        given = {name: value for name, value in stored.items() if name not in unset}
        return given | {name: self.datasets[stored[name]["data"]] for name in data}

    def params(self, key: str) -> Values:
        stored = self.fields[key]
        return self.spec.resolve(self.values(stored, self.spec.declared(stored)))

    def batch(self, study: Study) -> Batch:
        batch = study.start(self.params("params"), SEED.parse(self.fields["seed"]))
        batch.restore(self.fields["results"])
        batch.snapshot().as_json()  # Results that do not fit together must fail here, not in a plot.
        return batch

    def run(self, least_memory: float) -> Run:
        fields = self.fields
        setup = {name: fields[name] for name in ("seed", "chains", "thin")}
        # A budget meant for a bigger machine must not stop the file from opening on this one.
        memory = min(MEMORY.parse(fields["memory"]), archive.MOST_BYTES / 2**20)
        run = Run(fields["model"], **setup, memory=max(memory, least_memory), **self.params("initial"))
        run.step, run.seconds = STEPS.parse(fields["step"]), _SECONDS.parse(fields["seconds"])
        self._events(run)
        for name, array in _state_arrays(run).items():
            self.file.array(name, into=array)
        for state in run.states:
            run.spec.check_state(state, run.params)
        streams = self.file.array("streams", into=np.empty((run.chains, 6), np.uint64))
        for stream, words in zip(run.streams, streams, strict=True):
            state = {"state": {"state": words[:4]}, "has_uint32": int(words[4]), "uinteger": int(words[5])}
            stream.bit_generator.state = {"bit_generator": "SFC64", **state}
        rows = run.step // run.thin
        if fields["quantities"] != list(run.trace) or rows > run.recorder.capacity:
            raise InputError("its trace does not fit its settings")
        self.file.array("trace", into=run.recorder.space(rows))
        run.recorder.rows = rows
        return run

    def _events(self, run: Run) -> None:
        model, p, last = run.spec, run.initial, 0
        segments = {0: p}
        for stored in self.fields["events"]:
            step, action = STEPS.parse(stored["step"]), stored["action"]
            if not last <= step <= run.step:
                raise InputError("its events are out of order")
            if action != "set" and action not in model.actions:
                raise unknown("action", action, model.actions)
            declared = model.declared(p) if action == "set" else model.actions[action]
            arguments = parse_all(declared, self.values(stored["arguments"], declared))
            if action == "set":
                p = Values({**p, **arguments})
                model.check(p)
                if "restart" in model.effects(run.initial, p):
                    raise InputError("an event changes what cannot change during a run")
            run.events.append(Event(step, action, arguments))
            segments[step], last = p, step
        current = self.params("params")
        if model.effects(p, current) - {"view"}:
            raise InputError("its events do not lead to its settings")
        run.params = current
        run.segments = tuple(Segment(start, values) for start, values in segments.items())


def load(path: str | os.PathLike[str], memory: float | str | None = None) -> Run | Batch:
    """Open a saved run or study. Nothing is recomputed, and it goes on exactly as if it had never stopped.

    `memory` raises a run's budget to that many MiB.
    """
    least = 0 if memory is None else MEMORY.parse(memory)
    with archive.reading(path) as file:
        loader = _Loader(file)
        return loader.batch(loader.spec) if isinstance(loader.spec, Study) else loader.run(least)
