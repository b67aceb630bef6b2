"""The findings above the table. They scroll where they would leave it no room."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QScrollArea, QWidget

from mcviz.core.spec import Finding
from mcviz.plots.theme import RUNS, Theme
from mcviz.stats import report
from mcviz.ui.widgets.basic import label, unsplit

_MARGINS = 6, 4  # Pixels.


def side_by_side(results: Sequence[Sequence[Finding]], theme: Theme) -> str:
    """As markup, the findings that are numbers: each once, with its value in every run behind that run's colour."""
    runs = [{one.label: one for one in result if one.value is not None} for result in results]

    def told(name: str) -> str:
        if len(runs) == 1:
            return escape(report.finding_text(runs[0][name]))
        values = (
            f'<span style="color: {theme[colour]}">■</span> {report.finding_value(run[name])}'
            for run, colour in zip(runs, RUNS, strict=False)
            if name in run
        )
        return "&emsp;".join([escape(name), *values])

    names = dict.fromkeys(name for run in runs for name in run)
    return "&emsp;&emsp; ".join(f'<span style="white-space: nowrap">{told(name)}</span>' for name in names)


class Findings(QScrollArea):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, widgetResizable=True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.text = label(self, wrap=True)
        self.text.setAccessibleName("Findings")
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.text.setContentsMargins(*_MARGINS, *_MARGINS)
        self.text.setMinimumWidth(1)
        self.setWidget(self.text)
        for part in (self.text, self.viewport()):
            part.setAutoFillBackground(False)
        self.wanted = 0  # Pixels of height.
        self.hide()

    def lines(self, count: int) -> int:
        """The height of so many."""
        return count * (self.text.fontMetrics().lineSpacing() + 1) + 2 * _MARGINS[1]

    def show_text(self, text: str, markup: bool, width: int) -> None:
        steady = text and text.count("\n") == self.text.text().count("\n")
        self.text.setTextFormat(Qt.TextFormat.RichText if markup else Qt.TextFormat.PlainText)
        self.text.setText(text if markup else unsplit(text))
        self.setVisible(bool(text))
        # The room for them does not shrink with every digit, or the plots would jump about.
        self.wanted = max(self.text.heightForWidth(width) if text else 0, self.wanted if steady else 0)
