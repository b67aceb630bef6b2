"""The main window: its tabs, opening files, and closing without losing anything."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path
from time import perf_counter

from PySide6.QtCore import QByteArray, QSize, Qt, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QStackedWidget, QTabBar, QWidget

from mcviz.core.experiment import Experiment
from mcviz.core.params import Data
from mcviz.engine import registry, saving
from mcviz.plots.page import Change
from mcviz.ui import settings, style
from mcviz.ui.exports import Exports
from mcviz.ui.menus import THEMES, Menus
from mcviz.ui.status import Status
from mcviz.ui.tab import Tab
from mcviz.ui.threads.jobs import Jobs
from mcviz.ui.widgets import dialogs
from mcviz.ui.widgets.basic import stack
from mcviz.workspace.messages import Frame

_SIZE = QSize(1400, 900)
_NEWS_LASTS = 15_000  # Milliseconds.


class Window(QMainWindow):
    """Tabs are made when first shown, so call `show_page` before showing the window."""

    def __init__(self) -> None:
        super().__init__()
        self.setWindowTitle("mcviz")
        self.setWindowIcon(style.app_icon())
        self.setAcceptDrops(True)
        self.tabs: dict[str, Tab] = {}
        self.tab: Tab
        self.titles = list(dict.fromkeys(entry.tab for entry in registry.ENTRIES.values()))
        self._last_page = {entry.tab: name for name, entry in reversed(registry.ENTRIES.items())}
        self._leaving = self._closed = False
        self.jobs = Jobs(self)
        self.jobs.changed.connect(self._show_jobs)
        self.jobs.failed.connect(self._fail)
        self.exports = Exports(self, self.jobs)
        self.exports.said.connect(self._say)
        self.exports.saved_to.connect(settings.add_recent)
        self.exports.recording_changed.connect(self._show_recording)
        self._news = ""
        self._fading = QTimer(self, interval=_NEWS_LASTS, singleShot=True)
        self._fading.timeout.connect(lambda: self._say(""))
        body = QWidget(self)
        self.bar = QTabBar(body, expanding=False, drawBase=False)
        self.bar.setAccessibleName("Tabs")
        for title in self.titles:
            self.bar.addTab(title)
        self.bar.currentChanged.connect(lambda index: self.show_page(self._last_page[self.titles[index]]))
        self._stack = QStackedWidget(body)
        stack(body, self.bar, self._stack)
        self.setCentralWidget(body)
        self.status = Status(self)
        self.setStatusBar(self.status)
        self.style_now = style.Style()
        self.set_theme(settings.recall("theme", "system"))
        QApplication.styleHints().colorSchemeChanged.connect(self._follow_system)
        self.menus = Menus(self)
        room = self.screen().availableSize() - QSize(20, 60)  # Less the window's frame and title.
        self.resize(room.boundedTo(_SIZE))
        if self.size() != _SIZE:
            self.setWindowState(Qt.WindowState.WindowMaximized)
        self.restoreGeometry(QByteArray.fromBase64(settings.recall("geometry", "").encode()))

    def show_page(self, name: str, resume: bool = True) -> Tab:
        """A new tab starts as it was last left, unless the caller is about to start it."""
        entry = registry.entry(name)
        if name not in self.tabs:
            tab = self.tabs[name] = Tab(self._stack, entry, self.jobs)
            self._stack.addWidget(tab)
            tab.set_style(self.style_now)
            tab.pages.chosen.connect(self.show_page)
            tab.asking.connect(self.show_page)
            tab.board.menu_wanted.connect(self.menus.show_plot_menu)
            tab.copy_menu.addActions(self.menus.table_copies)
            tab.csv_wanted.connect(self.menus.actions["Export CSV"].trigger)
            tab.framed.connect(self._show_progress)
            if resume:
                settings.resume_tab(tab)
        self.exports.stop_recording()
        self.tab, self._last_page[entry.tab] = self.tabs[name], name
        self.bar.blockSignals(True)
        self.bar.setCurrentIndex(self.titles.index(entry.tab))
        self.bar.blockSignals(False)
        self._stack.setCurrentWidget(self.tab)
        if not self.bar.hasFocus():
            self.tab.setFocus()
        self.status.follow(self.tab)
        self._activate(self.isVisible())
        return self.tab

    def _activate(self, visible: bool) -> None:
        for tab in self.tabs.values():
            tab.set_active(visible and tab is self.tab)

    def showEvent(self, event: QShowEvent) -> None:
        self._activate(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self._activate(False)

    def _show_progress(self, frame: Frame) -> None:
        self.status.poke()
        if frame.background and frame.end:
            title = registry.entry(frame.snapshot.spec.name).tab
            share = f"  {frame.snapshot.step / frame.end:.0%}" if frame.playing else ""
            self.bar.setTabText(self.titles.index(title), title + share)

    def set_theme(self, name: str) -> None:
        self.theme = name if name in THEMES else "system"
        self._follow_system()

    def _follow_system(self) -> None:
        dark = style.system_is_dark() if self.theme == "system" else self.theme == "dark"
        self._restyle(replace(self.style_now, dark=dark))

    def toggle_presenting(self) -> None:
        presenting = not self.style_now.presenting
        for part in (self.menuBar(), self.bar):
            part.setVisible(not presenting)
        self._restyle(replace(self.style_now, presenting=presenting))
        full = Qt.WindowState.WindowFullScreen
        self.setWindowState(self.windowState() | full if presenting else self.windowState() & ~full)
        self._say("Press F11 or Escape to leave presentation mode" * presenting)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape and self.style_now.presenting:
            self.toggle_presenting()

    def focusNextPrevChild(self, forwards: bool) -> bool:
        self.tab.order_focus(self.bar)
        return super().focusNextPrevChild(forwards)

    def _restyle(self, new: style.Style) -> None:
        self.style_now = new
        QApplication.setPalette(style.palette(new))
        self.setStyleSheet(style.sheet(new))
        for tab in self.tabs.values():
            tab.set_style(new)
            tab.set_look()

    def _say(self, text: str) -> None:
        self._news = text
        self._fading.start() if text else self._fading.stop()
        self._show_jobs()

    def _show_recording(self, recording: bool) -> None:
        self._say("● Recording: press Ctrl+G to stop" * recording)

    def _show_jobs(self) -> None:
        self.status.news.set_text(", ".join(f"{doing}…" for doing in self.jobs.doing) or self._news)
        if self._leaving and not self.jobs.doing:
            self.close()

    def _fail(self, text: str) -> None:
        self._leaving, self._news = False, ""
        self.tab.notice.say(text, bad=True)

    def ask_to_open(self) -> None:
        self.open_files(dialogs.ask_to_open(self, "Open", f"Saved runs (*{saving.SUFFIX})", several=True))

    def open_files(self, paths: Sequence[str]) -> None:
        """Saved runs go to their own tabs. Other files are data: for this tab if it takes them, else chains."""
        data = [path for path in paths if not path.lower().endswith(saving.SUFFIX)]
        for path in (Path(path) for path in paths if path not in data):
            self.open_saved(path)
        for entry in (self.tab.entry, *reversed(registry.ENTRIES.values())) if data else ():
            for param in (param for param in entry.spec.params if isinstance(param, Data)):
                patterns = param.patterns.partition("(")[2].rstrip(")").split()
                fits = len(data) == 1 and any(fnmatch(data[0].lower(), pattern) for pattern in patterns)
                if param.several or (fits and entry is self.tab.entry):
                    self.show_page(entry.name).request(Change({param.name: data if param.several else data[0]}))
                    return

    def open_saved(self, path: Path) -> None:
        def show(experiment: Experiment) -> None:
            settings.add_recent(path)
            tab = self.show_page(experiment.spec.name, resume=False)
            if tab.may_discard():
                tab.adopt(experiment)
                self._say(f"Opened {path}")

        self.jobs.start(f"Opening {path.name}", lambda: saving.load(path), show)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if any(url.isLocalFile() for url in event.mimeData().urls()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        self.open_files([url.toLocalFile() for url in event.mimeData().urls() if url.isLocalFile()])

    def closeEvent(self, event: QCloseEvent) -> None:
        """With a file still being written, the window stays until that has succeeded."""
        self.exports.stop_recording()
        self._leaving = bool(self.jobs.doing)
        if self._leaving or not (self._closed or all(tab.may_discard() for tab in self.tabs.values())):
            event.ignore()
        else:
            self.shut_down()

    def shut_down(self) -> None:
        if self._closed:
            return
        self._closed = True
        if self.style_now.presenting:
            self.toggle_presenting()
        settings.remember("geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        settings.remember("theme", self.theme)
        settings.remember("page", self.tab.entry.name)
        for tab in self.tabs.values():
            settings.remember_tab(tab)
        self.hide()
        self.jobs.close()
        for tab in self.tabs.values():
            tab.worker.close()

    def wait_for_threads(self, seconds: float) -> bool:
        """Whether they all ended in time. One that is compiling cannot be interrupted."""
        deadline = perf_counter() + seconds
        return all(tab.worker.join(max(0.0, deadline - perf_counter())) for tab in self.tabs.values())
