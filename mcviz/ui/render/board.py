"""The grid of a tab's plots."""

from PySide6.QtCore import QRect, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QWidget

from mcviz.plots.layout import GRID, arrange
from mcviz.plots.page import Panel
from mcviz.ui.render.account_strip import AccountStrip
from mcviz.ui.render.panel_view import PanelView
from mcviz.ui.style import Style
from mcviz.workspace.messages import Frame
from mcviz.workspace.view_state import ViewState


class Board(QWidget):
    requested = Signal(object)
    zoomed = Signal(str, object)
    menu_wanted = Signal(str, object)
    enlarged = Signal(str)

    def __init__(self, parent: QWidget, style: Style) -> None:
        super().__init__(parent)
        self._style = style
        self.views: dict[str, PanelView] = {}  # Those of other sheets are kept, hidden.
        self._shown: list[PanelView] = []
        self.strip = AccountStrip(self, style)
        self.setMinimumSize(420, 240)

    def set_style(self, style: Style) -> None:
        self._style = style
        for view in (*self.views.values(), self.strip):
            view.set_style(style)

    def show_frame(self, frame: Frame, state: ViewState) -> None:
        shown = [self._view(panel) for panel in frame.panels]
        if shown != self._shown:
            for view in self._shown:
                if view not in shown:
                    view.hide()
                    view.forget()
            self._shown = shown
            self._place()
        for view in shown:
            view.view = frame.view
            view.offer(view.panel.key == state.enlarged, len(shown) > 1)
            view.show_zoom(state.zoom(view.panel.key))
            plot = frame.plots.get(view.panel.key)
            if plot is not None and plot is not view.plot:
                view.show_plot(plot)
        if self.strip.explain([view.plot for view in shown]):
            self._place()

    def show_zooms(self, state: ViewState) -> None:
        for key, view in self.views.items():
            view.show_zoom(state.zoom(key))

    def _view(self, panel: Panel) -> PanelView:
        if panel.key not in self.views:
            view = self.views[panel.key] = PanelView(self, self._style, panel)
            view.enlarged.connect(self.enlarged)
            view.requested.connect(self.requested)
            view.zoomed.connect(self.zoomed)
            view.menu_wanted.connect(self.menu_wanted)
        self.views[panel.key].panel = panel
        return self.views[panel.key]

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._place()

    def _place(self) -> None:
        width, height = self.width(), self.strip.place(self.width(), self.height())
        cells = arrange([view.panel for view in self._shown]) if self._shown else []
        for view, (row, column, rows, columns) in zip(self._shown, cells, strict=True):
            left, top = column * width // GRID, row * height // GRID
            right, bottom = (column + columns) * width // GRID, (row + rows) * height // GRID
            view.setGeometry(QRect(left, top, right - left, bottom - top))
            view.show()
