"""Turning snapshots into plots, doing as little for each frame as will keep the picture alive."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mcviz.errors import InputError
from mcviz.experiment import Snapshot
from mcviz.plots import compose
from mcviz.plots.marks import Plot
from mcviz.plots.page import Page, Panel, View
from mcviz.snapshot import RunSnapshot
from mcviz.ui.analyst import Analyst
from mcviz.ui.clock import Clock
from mcviz.ui.messages import Analysis, Look

_FRAMES_A_TURN = 2  # While the run only grows, one supporting plot is rebuilt every so many frames.


class Framer:
    """The main picture is rebuilt for every frame, supporting plots in turn, and heavy ones by the analyst."""

    def __init__(self, page: Page, analyst: Analyst, fail: Callable[[BaseException], None]) -> None:
        self._page, self._analyst, self._fail = page, analyst, fail
        self.look = Look()
        self.analysis = Analysis()
        self.panels: Sequence[Panel] = ()
        self.sheets: Sequence[str] = ()
        self.fresh = False
        self._sent = self.analysis
        self._setting: object = None
        self._progress: object = None
        self._offered: object = None
        self._stale: dict[str, Panel] = {}
        self._frames = 0
        self._animating = False

    @property
    def unfinished(self) -> bool:
        """Whether another frame is needed even if nothing else happens."""
        return bool(self._stale) or self._animating

    def invalidate(self) -> None:
        """The state has changed without a step, so every plot is out of date."""
        self._setting = self._offered = None

    def _view(self, snapshot: Snapshot, clock: Clock) -> View:
        look, exact, quantity = self.look, None, self.look.quantity
        if isinstance(snapshot, RunSnapshot):
            exact = self._analyst.exact(snapshot)
            if quantity not in snapshot.trace and all(d.name != quantity for d in snapshot.derived):
                quantity = None
        summary = self.analysis.summary if self.fresh else {}
        phase = clock.phase if snapshot.step else 1.0
        return View(snapshot, exact, summary, quantity, look.burn_in, look.log_steps, slow=clock.slow, phase=phase)

    def _choose_panels(self, snapshot: Snapshot) -> None:
        panels = compose.all_panels(self._page, snapshot)
        self.sheets = compose.sheet_names(panels)
        try:
            self.panels = compose.select(panels, self.look.sheet)
        except InputError:  # The chosen sheet has gone with a change of parameters.
            self.panels = compose.select(panels)

    def _build(self, panel: Panel, view: View) -> Plot:
        try:
            return compose.build(panel, view, self.look.pins, self.look.zoom(panel))
        except Exception as error:
            self._fail(error)
            return Plot(panel.title, message="This plot could not be drawn.")

    def compose(self, snapshot: Snapshot, generation: int, clock: Clock) -> tuple[View, dict[str, Plot]]:
        """The view of a snapshot, and those of its plots that are due."""
        segment = snapshot.segments[-1].start if isinstance(snapshot, RunSnapshot) else 0
        stretch = (generation, segment, snapshot.params)
        self.fresh = self.analysis.stretch == stretch
        view = self._view(snapshot, clock)
        setting = (stretch, self.look)
        progress = (snapshot.step, view.exact is None, view.slow, id(self.analysis))
        changed, moved = setting != self._setting, progress != self._progress
        self._setting, self._progress = setting, progress
        if changed:
            self._choose_panels(snapshot)
            self._stale = {}
        light = [panel for panel in self.panels if not panel.heavy]
        if changed or moved:
            self._stale |= {panel.key: panel for panel in light}
        self._frames += 1
        due = [
            panel
            for panel in light
            if changed
            or (panel.sheet is None and panel.key in self._stale)
            or (panel.animated and view.slow and (moved or self._animating))
        ]
        waiting = [panel for panel in self._stale.values() if panel not in due]
        due += waiting[: 0 if self._frames % _FRAMES_A_TURN else 1] if clock.playing else waiting
        for panel in due:
            self._stale.pop(panel.key, None)
        self._animating = view.phase < 1 and any(panel.animated for panel in light)
        plots = {panel.key: self._build(panel, view) for panel in due}
        if self.analysis is not self._sent:
            self._sent = self.analysis
            plots = {**self.analysis.plots, **plots}
        if (offer := (setting, snapshot.step, clock.playing)) != self._offered:
            self._offered = offer
            heavy = [panel for panel in self.panels if panel.heavy]
            self._analyst.offer(stretch, replace(view, phase=1.0), self.look, heavy, changed or not clock.playing)
        return view, plots
