"""Reading what is to be pinned: a saved run, or chains from any program."""

from collections.abc import Sequence
from pathlib import Path

from mcviz.core.errors import InputError, listed
from mcviz.core.reading import Question
from mcviz.core.spec import Snapshot
from mcviz.engine import registry, saving
from mcviz.engine.experiment import Experiment
from mcviz.files.archive import is_saved
from mcviz.plots.captions import FILES
from mcviz.plots.pins import comparable


def read_pinned(paths: Sequence[str], current: Snapshot) -> Experiment:
    """Several files are the chains of one fit."""
    if len(paths) == 1 and is_saved(paths[0]):
        other = saving.load(paths[0])
    else:
        entry = registry.entry(FILES)
        try:
            other = entry.start(entry.spec.resolve({"files": list(paths)}), **entry.spec.initial_setup(None, {}))
        except Question as question:  # Its answers would be taken for the current fit's.
            cure = "Diagnose it by itself, save that as a .mcviz file, and pin the saved file"
            raise InputError(f"cannot pin it as it is: {question.doubt}. {cure}") from None
    if not comparable(current, other.snapshot()):
        why = f"it is {other.spec.name}, not {current.spec.name}"
        why = "chains can only be set against draws that have statistics" if other.spec.name == FILES else why
        raise InputError(f"cannot pin {listed([Path(path).name for path in paths], 2)}: {why}")
    return other
