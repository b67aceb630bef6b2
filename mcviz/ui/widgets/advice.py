"""The line above the table that says why an error bar is missing, with its cures as buttons."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mcviz.plots.page import Advice, Change
from mcviz.ui.widgets.basic import Line, button, stack, tip

_REMEDIES = 2  # That get a button.


class AdviceBar(QWidget):
    """Its buttons stay the same widgets while their numbers change, so that a click is never lost."""

    more_wanted = Signal(object)
    requested = Signal(object)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.advice: Advice | None = None
        self.reason = Line(self, lines=2)
        self.more = button(self, "", "", lambda: self.more_wanted.emit(self.advice and self.advice.more_steps))
        self.remedies = [button(self, "", "", partial(self._apply, i)) for i in range(_REMEDIES)]
        stack(self, self.reason, self.more, *self.remedies, across=True, grow=self.reason, gap=6, margins=(6, 0))
        self.setStyleSheet("* { font-size: 12px; }")
        self.hide()

    def _apply(self, index: int) -> None:
        if self.advice:
            self.requested.emit(Change(self.advice.remedies[index].values))

    def show_advice(self, advice: Advice | None) -> None:
        self.advice = advice
        self.setVisible(advice is not None)
        if not advice:
            return
        self.reason.set_text(advice.reason)
        self.setAccessibleName(advice.text)
        self.more.setVisible(bool(advice.more_steps))
        self.more.setText(f"Run {advice.more_steps or 0:,} more steps")
        tip(self.more, self.more.text(), "Take them at full speed, and then pause.")
        for i, one in enumerate(self.remedies):
            one.setVisible(i < len(advice.remedies))
            for remedy in advice.remedies[i : i + 1]:
                one.setText(remedy.label)
                tip(one, remedy.label, f"Set {remedy.settings}.")
