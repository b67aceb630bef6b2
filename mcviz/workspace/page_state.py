"""One open page: its run, its pins and its view, and what the user can do to them."""

from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError
from mcviz.core.params import BURN_IN, Data, parse_all
from mcviz.core.spec import Snapshot
from mcviz.engine import saving
from mcviz.engine.experiment import Experiment
from mcviz.engine.registry import Entry
from mcviz.files.saved import Contents, Saved
from mcviz.plots import compose
from mcviz.plots.page import Act, Request, View, page_for
from mcviz.plots.pins import MOST_PINS, Pin
from mcviz.workspace.messages import Analysis, Notice, WorkerState
from mcviz.workspace.player import Player
from mcviz.workspace.view_state import ViewState, read_view

T = TypeVar("T")

_FORGOTTEN: dict[str, Any] = {"enlarged": None, "quantity": None, "burn_in": None, "zooms": {}}  # With the old run.


def _pin(snapshot: Snapshot, contents: Contents, view: ViewState) -> Pin:
    pin = compose.pin(View(snapshot, quantity=view.quantity, burn_in=view.burn_in))
    pin.contents = contents | {"view": view.contents()}
    return pin


class SavedPage(NamedTuple):
    experiment: Experiment
    view: Mapping[str, Any]  # What the file says of the ViewState. One saved without a window says nothing.

    @classmethod
    def read(cls, saved: Saved, pinned: bool = False) -> "SavedPage":
        experiment, view = saving.restore(saved), read_view(saved.fields.get("view", {}))
        parts = saved.parts("pins") if "pins" in saved.fields and not pinned else []
        if len(parts) > MOST_PINS or any(part["model"] != saved["model"] for part in parts):
            raise InputError("its pins are not those of one page")
        others = (cls.read(part, pinned=True) for part in parts)
        pins = tuple(_pin(one.snapshot(), one.contents(), ViewState(**own)) for one, own in others)
        return cls(experiment, view | {"pins": pins} if pins else view)


class PageState:
    """Its player is called through `post`: at once, unless a thread has taken that over to keep the run going."""

    def __init__(self, entry: Entry) -> None:
        self.entry, self.spec, self.page = entry, entry.spec, page_for(entry.name)
        self.notices: list[Notice] = []
        self.player = Player(entry, self.notices.append)
        self.post: Callable[..., None] = self._call
        self.changed: Callable[[], None] = lambda: None  # Hears of each new view.
        self.view = ViewState(speed=self.page.speed)
        self.latest: WorkerState | None = None
        self._kept: set[object] = set()  # Data and results that are saved, or that the user has let go.

    def _call(self, method: Callable[..., None], *arguments: Any) -> None:
        method(self.player, *arguments)
        self.latest = self.player.state(Analysis(), 0) if self.player.generation else None

    def borrow(self, use: Callable[[Experiment], T]) -> "Future[T]":
        """What `use` makes of the experiment, between two batches."""
        future: Future[T] = Future()
        self.post(Player.lend, use, future)
        return future

    def set_view(self, **changes: Any) -> None:
        self.view = replace(self.view, **changes)
        self.post(Player.set_view, self.view)
        self.changed()

    def begin(self, preset: str | None, values: Mapping[str, Any], setup: Mapping[str, Any], wanted: bool) -> None:
        """Start afresh, from a preset and changes to it. A long job starts at once only if `wanted`."""
        chosen = self.spec.preset(preset)
        own = {"sheet": chosen.sheet, "burn_in": setup.get("burn_in"), "speed": chosen.speed or self.page.speed}
        self.set_view(**_FORGOTTEN | own)
        self.post(Player.begin, preset, values, setup, wanted)

    def adopt(self, saved: SavedPage) -> None:
        """Show what was opened from a file. If that has no pins, those that are here stay, to compare it with."""
        self.set_view(**{**_FORGOTTEN, **saved.view})
        self.keep(saved.experiment.snapshot())
        self.post(Player.adopt, saved.experiment)

    def request(self, request: Request) -> None:
        if isinstance(request, Act):
            self.post(Player.act, request.action, request.arguments)
        elif request:
            values = dict(request.values)
            if "burn_in" in values and "burn_in" not in vars(self.spec.params):  # Unless it is the study's own.
                steps = values.pop("burn_in")
                self.set_view(burn_in=None if steps is None else BURN_IN.parse(steps))
            if values:
                self.post(Player.change, values, request.dragged)

    def prepare_pin(self) -> Callable[[], Pin]:
        """Freeze the run as it is now. The rest is slow, and any thread may do it."""
        frozen, view = self.borrow(lambda one: (one.snapshot(), one.contents())), replace(self.view, pins=())
        return lambda: _pin(*frozen.result(), view)

    def add_pin(self, pin: Pin) -> None:
        if len(self.view.pins) >= MOST_PINS:
            raise InputError(f"Up to {MOST_PINS} runs can be pinned: unpin them to make room.")
        self.set_view(pins=(*self.view.pins, pin))

    def freeze(self) -> "Future[tuple[Contents, Snapshot]]":
        """All that a file holds of the page, and the snapshot to `keep` once that is written."""
        shown = {"view": self.view.contents(), "pins": [pin.contents for pin in self.view.pins]}
        return self.borrow(lambda experiment: (experiment.contents() | shown, experiment.snapshot()))

    def keep(self, snapshot: Snapshot, data: bool = True) -> None:
        """Its results, and its data, need no question before they are discarded."""
        p = snapshot.params
        self._kept |= {(p, snapshot.seed, snapshot.step), *(_data(p.values()) if data else ())}

    def unsaved(self, changes: Mapping[str, Any] | None = None) -> str:
        """What making these changes would lose, or else closing the page: typed-in data, or a long job's results."""
        if not self.latest:
            return ""
        snapshot = self.latest.snapshot
        p, declared = snapshot.params, self.spec.declared(snapshot.params)
        replaced = _data(p.values() if changes is None else map(p.get, changes))
        edited = {data for data in replaced if data.path is None} - self._kept - _data(d.default for d in declared)
        if edited and not (changes and _data(changes.values())):  # Editing the table again is not discarding it.
            return "the data that you edited"
        harmless = {"burn_in", *(param.name for param in declared if param.effect != "restart")}
        restarts = not changes or bool(changes.keys() - harmless)
        lost = restarts and self.latest.background and snapshot.step
        return "results that are not saved" if lost and (p, snapshot.seed, snapshot.step) not in self._kept else ""

    def settings(self) -> dict[str, Any]:
        """What `resume` needs. Users' data is not copied, so a page that runs on some resumes with its defaults."""
        assert self.latest
        p, view = self.latest.snapshot.params, self.view
        declared = self.spec.declared(p)
        own_data = any(isinstance(d, Data) and p[d.name] != d.default for d in declared)
        values = {d.name: p[d.name] for d in declared if not isinstance(d, Data) and not own_data}
        setup = {name: value for name, value in self.latest.setup.items() if name != "memory" and not own_data}
        shown = {"speed": view.speed, "sheet": view.sheet, "notes": view.notes, "table_height": view.table_height}
        return {"values": values, "setup": setup, **shown}

    def resume(self, kept: Any) -> None:
        """Start as it was left, or with the defaults if those settings no longer hold."""
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            self.spec.resolve(kept["values"])
            setup = parse_all(self.spec.setup, self.spec.initial_setup(None, kept["setup"]))
            view = read_view(kept)
            self.begin(None, kept["values"], setup, wanted=False)
            return self.set_view(**view)
        self.begin(None, {}, {}, wanted=False)


def _data(values: Iterable[object]) -> set[Dataset]:
    return {value for value in values if isinstance(value, Dataset)}
