"""The status bar: how far the run has come, how fast, and what is going on in the background."""

from time import perf_counter

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QProgressBar, QStatusBar, QWidget

from mcviz.stats.report import count
from mcviz.ui.tab import Tab
from mcviz.ui.widgets.basic import Line
from mcviz.workspace.messages import Frame

_TICK = 200  # Milliseconds.
_PATIENCE = 0.7  # Seconds that one batch may take before the wait is explained.


class Status(QStatusBar):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, sizeGripEnabled=False)
        self.news, self.position = Line(self), Line(self, right=True)
        self.progress = QProgressBar(self, textVisible=False, maximum=1000)
        self.progress.setAccessibleName("Progress")
        self.progress.hide()
        self.progress.setFixedSize(140, 12)
        self.addWidget(self.news, 1)
        self.addPermanentWidget(self.position, 1)
        self.addPermanentWidget(self.progress)
        self.setContentsMargins(8, 0, 10, 0)
        self._tab: Tab | None = None
        self._since = (0, 0, 0.0)  # The generation, step and time from which the rate is measured.
        self._rate = 0.0
        self._timer = QTimer(self, interval=_TICK, singleShot=True)
        self._timer.timeout.connect(self._refresh)

    def follow(self, tab: Tab) -> None:
        self._tab, self._since, self._rate = tab, (0, 0, 0.0), 0.0
        self._refresh()

    def poke(self) -> None:
        """There is a new frame. Digits that changed with every one could not be read."""
        if not self._timer.isActive() or not (self._tab and self._tab.frame and self._tab.frame.playing):
            self._refresh()

    def _measure(self, frame: Frame) -> None:
        (generation, step, then), now, reached = self._since, perf_counter(), frame.snapshot.step
        if not frame.playing or generation != frame.generation or reached < step:
            self._since, self._rate = (frame.generation if frame.playing else 0, reached, now), 0.0
        elif now - then > 1 and reached - step > 4:
            self._since, self._rate = (generation, reached, now), (reached - step) / (now - then)

    def _refresh(self) -> None:
        if not self._tab or not (frame := self._tab.frame):
            self.position.set_text("Starting…")
            return
        self._measure(frame)
        step, end = frame.snapshot.step, frame.end
        parts = [f"{step:,} of {end:,} finished" if frame.background else f"step {step:,}"]
        if (thin := frame.setup.get("thin", 1)) > 1:
            parts.append(f"one in {thin:,} kept")
        if self._tab.state.preparing:
            parts.insert(0, "Compiling the next model…")
        elif frame.playing and self._tab.worker.busy_for > _PATIENCE:
            parts.insert(0, "Working (a kernel compiles on its first use)…")
        elif self._rate and not frame.background:
            parts.insert(0, f"{count(self._rate)} steps/s")
        elif not frame.playing and not frame.finished:
            parts.insert(0, "paused")
        self.position.set_text("" if frame.finished and not frame.background else "   ·   ".join(parts))
        self.progress.setVisible(bool(end) and frame.playing)
        self.progress.setValue(1000 * step // end if end else 0)
        if frame.playing:
            self._timer.start()
