"""What a class must be able to read: the strip with its picture, legends, labels and the box under the mouse."""

from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QObject, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QWidget

import mcviz
from mcviz.plots import compose
from mcviz.plots.marks import DASHES, Curve, Label, Plot
from mcviz.plots.page import View
from mcviz.ui.render.canvas import Canvas
from mcviz.ui.render.hover import Hover
from mcviz.ui.render.mark_painter import MarkPainter, Scales
from mcviz.ui.style import Style


@pytest.fixture
def canvas_of(qtbot):
    qtbot.addWidget(parent := QWidget())

    def made(plot, width, height, style=None):
        (canvas := Canvas(parent, style or Style())).resize(width, height)
        parent.show()
        canvas.show_plot(plot)
        return canvas

    return made


def test_the_strip_and_its_picture_reach_the_screen_together(launch, monkeypatch):
    app, passes, paint = launch("gibbs"), [{}], Canvas.paint_plot
    app.pause()
    app.press("step")
    board = app.tab.board

    class Watcher(QObject):
        def eventFilter(self, watched, event):
            passes.extend([{}] * (event.type() == QEvent.Type.UpdateRequest))
            return False

    def painted(canvas, painter):
        passes[-1][canvas] = board.strip.accounts[0] if canvas is board.strip else canvas.plot.account
        paint(canvas, painter)

    app.until(lambda: app.tab.frame.view.phase == 1)
    app.window.installEventFilter(watcher := Watcher())
    monkeypatch.setattr(Canvas, "paint_plot", painted)
    app.press("step")
    app.until(lambda: app.tab.frame.view.phase == 1 and any(board.strip in each for each in passes))
    app.window.removeEventFilter(watcher)
    screen = {}
    for each in passes:
        screen |= each
        if len(told := [screen[canvas] for canvas in (app.view(), board.strip) if canvas in screen]) == 2:
            assert told[0] is told[1]


def test_a_square_picture_alone_keeps_the_height_and_has_the_strip_beside_it(launch):
    app = launch("gibbs")
    app.pause()
    app.view().enlarged.emit("plane")
    app.press("step")
    view, board = app.view(), app.tab.board
    app.until(lambda: board.strip.isVisible() and board.strip.x() >= view.geometry().right())
    assert view.height() == board.height()
    assert view.ends("x")[1] < 6


def test_a_square_picture_in_a_low_cell_does_not_stretch_its_axis(canvas_of):
    (plane,) = compose.sheet(View(mcviz.Run("gibbs").snapshot()), "plane").plots
    canvas = canvas_of(plane, 960, 280)
    assert np.ptp(canvas.ends("x")) == pytest.approx(1.5 * np.ptp(canvas.ends("y")), rel=0.02)


@pytest.mark.parametrize("dashed", range(len(DASHES)))
def test_a_swatch_shows_the_whole_pattern_of_its_dashes(qtbot, dashed):
    (image := QImage(26, 10, QImage.Format.Format_ARGB32)).fill(0)
    with QPainter(image) as painter:
        marks = MarkPainter(painter, Style(presenting=True), Scales(Plot(""), QRectF()))
        marks.swatch(Curve((), (), 2, dashed), QRectF(image.rect()))
    inked = [image.pixelColor(x, 5).alpha() > 0 for x in range(26)]
    assert np.count_nonzero(np.diff([False, *inked, False])) // 2 >= len(DASHES[dashed]) // 2 + 1


@pytest.mark.parametrize("at", [0.02, 0.98])
def test_the_box_under_the_mouse_stays_inside_its_plot(qtbot, canvas_of, at):
    canvas = canvas_of(Plot("", [Curve([0, at, 1], [0, at, 1])], runs={0: "a long name, " * 8}), 220, 170)
    (hover := Hover(canvas)).move(QPointF(canvas.position(at, at)))
    qtbot.waitUntil(hover.label.isVisible)
    assert "a long name" in hover.label.text()
    assert canvas.rect().contains(hover.label.geometry())
    hover.hide()


@pytest.mark.parametrize("width", [220, 340, 900])
def test_the_labels_of_the_two_states_never_overlap(canvas_of, width):
    run = mcviz.Run("two-state", alpha=0.01234, beta=0.04321)
    diagram = compose.sheet(View(run.snapshot()), "diagram").plots[0]
    canvas, places = canvas_of(diagram, width, 400, Style(presenting=True)), []

    class Recorder(QPainter):
        def drawText(self, place, flags, text):
            places.append(place)

    with Recorder(image := QImage(width, 400, QImage.Format.Format_ARGB32)) as painter:
        for mark in (mark for mark in diagram.marks if isinstance(mark, Label)):
            MarkPainter(painter, canvas.look, canvas.scales()).draw(mark)
    assert len(places) == 6
    assert all(QRectF(image.rect()).contains(place) for place in places)
    assert not [pair for pair in combinations(places, 2) if pair[0].intersects(pair[1])]
