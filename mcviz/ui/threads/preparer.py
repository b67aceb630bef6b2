"""The thread on which a page compiles its next model, while its worker goes on with the present one."""

from collections.abc import Callable
from concurrent.futures import Future

from PySide6.QtCore import QObject, Qt, Signal

from mcviz.ui.threads.latest_job import LatestJobThread


class Preparer(QObject):
    _finished = Signal(object, object)

    def __init__(self, parent: QObject, thread: LatestJobThread) -> None:
        super().__init__(parent)
        self._thread = thread
        self._finished.connect(self._finish, Qt.ConnectionType.QueuedConnection)

    def start(self, work: Callable[[], object], then: Callable[[Future], None]) -> None:
        """`then` runs on the window's thread, also for work that was skipped for newer."""
        self._thread.submit(work).add_done_callback(lambda future: self._finished.emit(then, future))

    def _finish(self, then: Callable[[Future], None], future: Future) -> None:
        then(future)
