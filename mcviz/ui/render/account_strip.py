"""The strip under a tab's plots, in which a slow step is explained."""

from collections.abc import Sequence

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QWidget

from mcviz.plots.accounts import accounts_of, strip, strip_height
from mcviz.plots.marks import Account, Plot
from mcviz.ui.render.canvas import Canvas
from mcviz.ui.style import Style


class AccountStrip(Canvas):
    def __init__(self, parent: QWidget, style: Style) -> None:
        super().__init__(parent, style)
        self.accounts: Sequence[Account] = []
        self.setAccessibleName("The latest step, explained")
        self.setEnabled(False)  # It neither zooms nor takes the focus.
        self.hide()

    def explain(self, plots: Sequence[Plot | None]) -> bool:
        """Show these plots' accounts, and say whether the strip has come or gone, and so must be placed."""
        old, self.accounts = self.accounts, accounts_of(plots)
        if old != self.accounts:
            self._draw()
        return bool(old) != bool(self.accounts)

    def place(self, width: int, height: int, most: float) -> int:
        """Take the bottom of this room, if there is anything to tell. Returns the height that is left."""
        own = round(min(strip_height(width, height), most)) if self.accounts else 0
        self.setVisible(bool(own))
        if own:
            self.setGeometry(0, height - own, width, own)
            self._draw()
        return height - own

    def place_aside(self, room: QRect) -> None:
        """Take the middle of this room, beside a plot."""
        spare = max(0, room.height() - room.width() // 4) // 2
        self.show()
        self.setGeometry(room.adjusted(0, spare, 0, -spare))
        self._draw()

    def _draw(self) -> None:
        if self.accounts:
            self.setAccessibleDescription("\n".join(line for account in self.accounts for line in account.lines))
            self.show_plot(strip(self.accounts, max(self.width() - 12, 1) / max(self.height() - 8, 1)))
