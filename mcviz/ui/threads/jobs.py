"""Work that the window starts and does not wait for: exports, opening files, pinning."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from mcviz.ui.threads.analyst import explain
from mcviz.ui.threads.latest_job import lower_priority

T = TypeVar("T")


class Jobs(QObject):
    changed = Signal()
    failed = Signal(str)
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(4, "mcviz-job", lower_priority)
        self._running: dict[Future, tuple[str, Callable[[Any], object]]] = {}
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    @property
    def doing(self) -> list[str]:
        """What is under way, in words. Jobs started without any are not worth mentioning or waiting for."""
        return [doing for doing, _ in self._running.values() if doing]

    def start(self, doing: str, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """`work` runs on another thread, and `then` on this one, unless it failed."""
        future = self._pool.submit(work)
        self._running[future] = doing, then
        future.add_done_callback(self._finished.emit)
        self.changed.emit()

    def _finish(self, future: Future) -> None:
        if future not in self._running:
            return
        _, then = self._running.pop(future)
        try:
            then(future.result())
        except Exception as error:
            self.failed.emit(explain(error))
        self.changed.emit()

    def close(self) -> None:
        self._running.clear()
        self._pool.shutdown()
