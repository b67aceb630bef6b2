"""One model or study: it passes what the user does to the worker, and the worker's frames to the widgets."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QWidget

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError
from mcviz.core.experiment import Experiment
from mcviz.core.params import BURN_IN
from mcviz.engine.registry import Entry
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots import compose
from mcviz.plots.marks import Zoom
from mcviz.plots.page import Act, Button, Change, Request
from mcviz.plots.pins import MOST_PINS, Pin
from mcviz.ui.tab_layout import TabLayout
from mcviz.ui.threads.jobs import Jobs
from mcviz.ui.threads.worker import Worker
from mcviz.ui.widgets import dialogs
from mcviz.ui.widgets.controls import DataControl
from mcviz.ui.widgets.goal import GoalDialog
from mcviz.workspace.messages import Frame, Notice, ViewState
from mcviz.workspace.player import SETUP, Player

T = TypeVar("T")
_THIN_BY = 10


class Tab(TabLayout):
    framed = Signal(object)
    csv_wanted = Signal()
    asking = Signal(str)

    def __init__(self, parent: QWidget, entry: Entry, jobs: Jobs) -> None:
        super().__init__(parent, entry, jobs)
        self.entry, self._jobs = entry, jobs
        self.frame: Frame | None = None
        self.look = ViewState()
        self.speed = 1.0
        self._kept: set[object] = set()  # Data and results that are saved, or that the user has let go.
        self._overwrite = False  # Whether the next settled frame replaces what is half typed.
        self.worker = Worker(entry)
        self.worker.framed.connect(self._show_frame)
        self.worker.noticed.connect(self._show_notice)
        self.transport.commanded.connect(lambda command: getattr(self, command)())
        self.transport.sped.connect(self.set_speed)
        self.transport.requested.connect(self.request)
        self.form.requested.connect(self.request)
        for chooser in (self.transport, self.notes):
            chooser.preset_chosen.connect(self.choose_preset)
        self.form.pressed.connect(self._press)
        self.board.requested.connect(self.request)
        self.board.zoomed.connect(self._zoom)
        self.sheets.chosen.connect(self._choose_sheet)
        self.board.enlarged.connect(self.enlarge)
        self.log_steps.toggled.connect(self._set_log_steps)
        self.burn_in.entered.connect(lambda text: self.request(Change({"burn_in": text.strip() or None})))
        self.results.selected.connect(lambda quantity: self.set_look(quantity=quantity))
        self.results.paged.connect(lambda row: self.set_look(first_row=row))
        self.set_speed(entry.spec.speed)
        self.worker.start()

    def begin(self, preset: str | None, values: Mapping[str, Any], setup: Mapping[str, Any], wanted: bool) -> None:
        """Start afresh, from a preset and changes to it. A long job starts at once only if `wanted`."""
        chosen = self.entry.spec.preset(preset)
        self._forget_view(sheet=chosen.sheet, burn_in=setup.get("burn_in"), quantity=None)
        self.set_speed(chosen.speed or self.entry.spec.speed)
        self.worker.post(Player.begin, preset, values, setup, wanted)
        self.notice.say(chosen.watch)
        folded = [d for d in self.entry.spec.params if d.advanced and d.name in chosen.values]
        if any(d.label.lower() in chosen.watch.lower() for d in folded):  # The text asks for it.
            self.form.unfold()

    def adopt(self, experiment: Experiment) -> None:
        """Show an experiment that was opened from a file."""
        self._forget_view(burn_in=None, quantity=None)
        self.mark_saved(experiment.snapshot())
        self.worker.post(Player.adopt, experiment)

    def _forget_view(self, **look: Any) -> None:
        self._overwrite, self.alone = True, None
        self.notice.hide()
        self.board.show_all()
        self.set_look(**look)

    def borrow(self, use: Callable[[Experiment], T]) -> "Future[T]":
        """What `use` makes of the experiment, on the worker's thread."""
        future: Future[T] = Future()
        self.worker.post(Player.lend, use, future)
        return future

    def choose_preset(self, name: str | None) -> None:
        if self.may_discard():
            self.begin(name, {}, {"seed": self.frame.snapshot.seed} if self.frame else {}, name is not None)

    def request(self, request: Request) -> None:
        if isinstance(request, Act):
            self.worker.post(Player.act, request.action, request.arguments)
        elif isinstance(request, Change) and not self.frame:
            self.worker.post(Player.change, request.values)
        elif isinstance(request, Change) and self.frame:
            values, p = dict(request.values), self.frame.view.params
            if "burn_in" in values and "burn_in" not in p:
                self._set_burn_in(values.pop("burn_in"))
            effects = {d.name: d.effect for d in self.entry.spec.declared(p)}
            restarts = any(effects.get(name, "restart") == "restart" for name in values)
            if not self.may_discard(results=restarts, data=[p.get(name) for name in values], replacing=values):
                self.form.show_frame(self.frame, force=True)
                self.transport.seed.show_text(str(self.frame.snapshot.seed), force=True)
            elif values:
                self.worker.post(Player.change, values, request.dragged)

    def _press(self, button: Button) -> None:
        if self.frame:
            self.request(button.press(self.frame.view))

    def _set_burn_in(self, steps: object) -> None:
        try:
            self.set_look(burn_in=None if steps is None else BURN_IN.parse(steps))
        except InputError as error:
            self.burn_in.refuse(None)
            self.notice.say(str(error), bad=True)

    def _set_log_steps(self, log: bool) -> None:
        self.board.show_all()
        self.set_look(log_steps=log)

    def _zoom(self, key: str, zoom: Zoom) -> None:
        self.set_look(zooms={**self.look.zooms, key: zoom})

    def set_look(self, **changes: Any) -> None:
        self.look = replace(self.look, **changes)
        self.burn_in.show_text("" if self.look.burn_in is None else str(self.look.burn_in))
        sheet = self.alone or (compose.MAIN if self.style_now.presenting else self.look.sheet)
        self.worker.post(Player.set_look, replace(self.look, sheet=sheet))

    def enlarge(self, key: str) -> None:
        """Give one plot all the room, or bring the others back."""
        self.alone = None if self.alone == key else key
        self.set_look()

    def _choose_sheet(self, sheet: str) -> None:
        self.alone = None
        self.set_look(sheet=sheet)

    def set_speed(self, speed: float) -> None:
        self.speed = speed
        self.transport.show_speed(speed)
        self.worker.post(Player.set_speed, speed)

    def set_active(self, active: bool) -> None:
        self.worker.post(Player.set_visible, active)

    def toggle(self) -> None:
        self.worker.post(Player.toggle)

    def step(self) -> None:
        self.worker.post(Player.step)

    def reset(self) -> None:
        if self.may_discard(data=()):
            if self.notice.property("bad"):
                self.notice.hide()
            self.worker.post(Player.reset)

    def ask_goal(self) -> None:
        if not self.frame:
            return
        run, name, label, now = self.frame.snapshot, self.frame.view.quantity, None, None
        if isinstance(run, RunSnapshot) and run.stationary and run.quantities:
            labels = {q.name: q.label for q in run.quantities} | {d.name: d.label for d in run.derived}
            chosen = name or run.quantities[0].name
            label, now = labels[chosen], self.frame.view.summary.get(chosen)
        dialog = GoalDialog(self, label, now.mcse if now else None)
        if dialog.exec():
            goal = (Player.run_until, dialog.mcse, name) if dialog.mcse else (Player.run_for, dialog.steps)
            self.worker.post(*goal)
        dialog.deleteLater()

    def paste_table(self) -> None:
        for one in self.form.controls.values():
            if isinstance(one, DataControl) and one.param.columns:
                return one.edit_table(paste=True)
        self.notice.say("This page has no table of data to paste into.")

    def pin(self) -> None:
        if frame := self.frame:
            self._jobs.start("Pinning", lambda: compose.pin(frame.view), self._add_pin)

    def _add_pin(self, pin: Pin) -> None:
        if len(self.look.pins) >= MOST_PINS:
            self.notice.say(f"Up to {MOST_PINS} runs can be pinned: unpin them to make room.", bad=True)
        else:
            self.set_look(pins=(*self.look.pins, pin))

    def unpin(self) -> None:
        self.set_look(pins=())

    def _thin(self) -> None:
        self.notice.hide()
        self.worker.post(Player.thin, _THIN_BY)

    def mark_saved(self, snapshot: Any) -> None:
        self._kept |= {(snapshot.params, snapshot.seed, snapshot.step), *_data(snapshot.params.values())}

    def may_discard(self, results: bool = True, data: Any = None, replacing: Mapping[str, Any] | None = None) -> bool:
        """Ask before losing a long job's results, or typed-in data among `data` (by default, all of it)."""
        if not self.frame:
            return True
        snapshot = self.frame.snapshot
        defaults = _data(d.default for d in snapshot.spec.declared(snapshot.params))
        edited = {d for d in _data(snapshot.params.values() if data is None else data) if d.path is None}
        edited -= self._kept | defaults
        if replacing and _data(replacing.values()):  # Editing the table again is not discarding it.
            edited = set()
        mark = (snapshot.params, snapshot.seed, snapshot.step)
        unsaved = results and self.frame.background and snapshot.step > 0 and mark not in self._kept
        if not edited and not unsaved:
            return True
        what = "the data that you edited" if edited else "results that are not saved"
        if self.isHidden():  # The answer may be to save, and that acts on the tab in front.
            self.asking.emit(self.entry.name)
        question = f"This discards {what} ({snapshot.spec.title}). To keep it, cancel and choose File ▸ Save."
        if agreed := dialogs.may_discard(self, question):
            self._kept |= {mark}
        return agreed

    def _show_frame(self, frame: Frame) -> None:
        # The answer waits in the event queue behind the repaints, so frames never outrun the screen.
        QTimer.singleShot(0, self, self.worker.painted)
        settled = frame.handled == self.worker.posted
        self.frame = frame
        self.display(frame, self.look, settled)
        if settled:
            self.form.show_frame(frame, self._overwrite)
            self._overwrite = False
        self.framed.emit(frame)

    def _show_notice(self, notice: Notice) -> None:
        if notice.kind == "full":
            offers = {"Export CSV…": self.csv_wanted.emit, f"Thin by {_THIN_BY}": self._thin, "Reset": self.reset}
            self.notice.say(notice.text, True, offers)
        elif not self.form.refuse(notice):
            if set(notice.names) & set(SETUP):
                self.transport.seed.refuse(None)
            self.notice.say(notice.text, notice.kind == "error")


def _data(values: Any) -> set[Dataset]:
    return {value for value in values if isinstance(value, Dataset)}
