"""Turning snapshots into plots, doing as little for each frame as will keep the picture alive."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from mcviz.core.errors import InputError
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots import compose
from mcviz.plots.marks import Plot
from mcviz.plots.page import Page, Panel, View
from mcviz.ui.threads.analyst import Analyst
from mcviz.workspace.messages import Frame, ViewState, WorkerState

_FRAMES_A_TURN = 3  # While the run plays, one supporting plot is rebuilt every so many frames.


class FrameBuilder:
    """The main picture is rebuilt for every frame, supporting plots in turn, and heavy ones by the analyst."""

    def __init__(self, page: Page, analyst: Analyst, fail: Callable[[BaseException], None]) -> None:
        self._page, self._analyst, self._fail = page, analyst, fail
        self._panels: Sequence[Panel] = ()
        self._sheets: Sequence[str] = ()
        self._stale: dict[str, Panel] = {}
        # What the last frame was made from, and what the analyst was last given.
        self._setting: object = None
        self._progress: object = None
        self._analysis: object = None
        self._offered: object = None
        self._frames = 0
        self._animating = False

    @property
    def unfinished(self) -> bool:
        """Whether another frame is needed even if nothing else happens."""
        return bool(self._stale) or self._animating

    def frame(self, moment: WorkerState) -> Frame:
        snapshot, look, analysis = moment.snapshot, moment.look, moment.analysis
        segment = snapshot.segments[-1].start if isinstance(snapshot, RunSnapshot) else 0
        stretch = (moment.generation, segment, snapshot.params)
        fresh = analysis.stretch == stretch
        view = self._view(moment, fresh)
        setting, progress = (stretch, look, moment.interventions), (snapshot.step, view.exact is None, view.slow)
        changed, analysed = setting != self._setting, analysis is not self._analysis
        moved = analysed or progress != self._progress
        self._setting, self._progress, self._analysis = setting, progress, analysis
        if changed:
            self._choose_panels(moment)
        plots = {panel.key: self._build(panel, view, look) for panel in self._due(moment, view, changed or moved)}
        if (offer := (setting, snapshot.step, moment.playing)) != self._offered:
            self._offered = offer
            heavy = [panel for panel in self._panels if panel.heavy]
            self._analyst.offer(stretch, replace(view, phase=1.0), look, heavy, changed or not moment.playing)
        return Frame(
            **vars(moment), view=view, panels=self._panels, sheets=self._sheets, fresh=fresh,
            plots={**analysis.plots, **plots} if analysed else plots, headline=self._page.headline(view),
        )  # fmt: skip

    def _view(self, moment: WorkerState, fresh: bool) -> View:
        snapshot, look = moment.snapshot, moment.look
        exact, quantity = None, look.quantity
        if isinstance(snapshot, RunSnapshot):
            exact = self._analyst.exact(snapshot)
            if quantity not in snapshot.trace and all(d.name != quantity for d in snapshot.derived):
                quantity = None
        summary, phase = moment.analysis.summary if fresh else {}, moment.phase if snapshot.step else 1.0
        return View(snapshot, exact, summary, quantity, look.burn_in, look.log_steps, slow=moment.slow, phase=phase)

    def _choose_panels(self, moment: WorkerState) -> None:
        panels = compose.all_panels(self._page, moment.snapshot)
        self._sheets = compose.sheet_names(panels)
        try:
            self._panels = compose.select(panels, moment.look.sheet)
        except InputError:  # The chosen sheet has gone with a change of parameters.
            self._panels = compose.select(panels)

    def _due(self, moment: WorkerState, view: View, moved: bool) -> list[Panel]:
        light = {panel.key: panel for panel in self._panels if not panel.heavy}
        if moved:  # Those that have waited longest stay in front.
            self._stale = {key: panel for key, panel in (self._stale | light).items() if key in light}
        animating = view.slow and (moved or self._animating)
        due = [p for p in light.values() if (p.sheet is None and moved) or (p.animated and animating)]
        waiting = [panel for panel in self._stale.values() if panel not in due]
        self._frames += 1
        due += waiting[: 0 if self._frames % _FRAMES_A_TURN else 1] if moment.playing else waiting
        for panel in due:
            self._stale.pop(panel.key, None)
        self._animating = view.phase < 1 and any(panel.animated for panel in light.values())
        return due

    def _build(self, panel: Panel, view: View, look: ViewState) -> Plot:
        try:
            return compose.build(panel, view, look.pins, look.zoom(panel))
        except Exception as error:
            self._fail(error)
            return Plot(panel.title, message="This plot could not be drawn.")
