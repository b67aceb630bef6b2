"""What a page has discarded, kept for undoing within its memory budget."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from mcviz.engine.experiment import Experiment
from mcviz.plots.pins import Pin

_DEEPEST = 100  # Steps that can be undone.


@dataclass
class Discarded:
    """What one action put aside. Undoing it is a swap with what is there now, and so is redoing it."""

    action: str  # Such as "reset", for "Undo reset".
    experiment: Experiment | None = None
    view: Mapping[str, Any] = field(default_factory=dict)  # Fields of the ViewState, perhaps its pins.
    values: Mapping[str, Any] = field(default_factory=dict)  # Live parameters, where text was typed over.
    worked: float = 0.0  # Seconds that the experiment had taken.
    planned: int | None = None  # Where it was to pause.
    thin: int | None = None  # As it began.

    @property
    def nbytes(self) -> int:
        pins: Sequence[Pin] = self.view.get("pins", ())
        return (self.experiment.nbytes if self.experiment else 0) + sum(pin.nbytes for pin in pins)


class History:
    def __init__(self) -> None:
        self.past: list[Discarded] = []
        self.future: list[Discarded] = []
        self.nbytes = 0

    def add(self, discarded: Discarded) -> None:
        """What could have been redone is work too, so it joins the past instead of going."""
        self.past, self.future = [*self.past, *self.future, discarded][-_DEEPEST:], []
        self.recount()

    def recount(self) -> None:
        self.nbytes = sum(each.nbytes for each in (*self.past, *self.future))

    def largest_run(self) -> Experiment | None:
        """Of those that thinning would shrink."""
        runs = [each.experiment for each in (*self.past, *self.future) if each.experiment]
        thinnable = (run for run in runs if run.recorder and 2 * run.recorder.nbytes > run.nbytes)
        return max(thinnable, key=lambda run: run.nbytes, default=None)

    def forget_oldest(self) -> bool:
        """Whether there was any. The latest stays, so that one step can always be undone."""
        if len(self.past) + len(self.future) < 2:
            return False
        (self.past if len(self.past) > 1 or len(self.future) < 2 else self.future).pop(0)
        self.recount()
        return True
