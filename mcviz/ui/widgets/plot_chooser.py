"""The list from which a presenter picks the one supporting plot beside the picture."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcviz.plots import compose
from mcviz.ui.widgets.basic import Combo, tip
from mcviz.workspace.messages import Frame

_LONGEST = 22  # Characters of a title for which the headline gives up room.


class PlotChooser(Combo):
    chosen = Signal(object)  # Changes to the view.

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._options: list[tuple[str, str, str]] = []
        tip(self, "Supporting plot", "Choose the plot beside the picture.")
        self.activated.connect(self._choose)
        self.hide()

    def _choose(self, index: int) -> None:
        _, sheet, key = self._options[index]
        self.chosen.emit({"sheet": sheet, "beside": key or None, "enlarged": None})

    def show_frame(self, frame: Frame) -> None:
        panels = [panel for panel in compose.all_panels(frame.snapshot) if panel.sheet]
        options = [("Picture only", compose.MAIN, ""), *((p.title, p.sheet or "", p.key) for p in panels)]
        if options != self._options:
            self._options = options
            self.clear()
            for title, sheet, key in options:
                self.add_option(title, key, sheet if key else "")
        self.setCurrentIndex(index := max(self.findData(next((p.key for p in frame.panels if p.sheet), "")), 0))
        self.setMinimumContentsLength(min(len(options[index][0]), _LONGEST))
