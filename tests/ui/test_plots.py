"""Legends, dividers, scales, hovering and a plot's numbers, in the window."""

import csv

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mcviz.plots.marks import Bars, Curve
from mcviz.plots.theme import LIGHT, RUNS
from tests.ui.driver import LEFT, PLAIN, click, name_file, near, pick, pixels


def right_click(view):
    at = view.box.center().toPoint()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, view.mapToGlobal(at))
    QApplication.sendEvent(view.viewport(), event)
    return QApplication.activePopupWidget()


def test_four_pins_are_named_once_and_leave_every_plot_its_room(launch):
    app = launch("coin", setup={"steps": 0})
    for prior in "2579":
        app.run_for(500)
        app.press("pin")
        app.finish_jobs()
        app.enter("prior_a", prior)
    app.run_for(500)
    app.tab.state.set_view(sheet="Diagnostics")
    app.until(lambda: "ranks" in app.tab.board.views and app.view("ranks").plot.runs)
    board = app.tab.board
    assert [entry.label for entry in board.legend.entries[:5]] == [f"a = {a}" for a in "91257"]
    for role in RUNS:
        assert near(pixels(board.legend), LIGHT[role], 5).sum() > 50
        assert near(app.inside("trace"), LIGHT[role], 40).sum() > 20
    assert all(near(pixels(app.tab.results.grid), LIGHT[role], 5).sum() > 50 for role in RUNS[:2])
    for view in (view for view in board.views.values() if view.isVisible()):
        assert view.box.height() > 105
        assert view.box.top() < 35  # Nothing but one line stands above it.


def test_an_explained_step_takes_no_room_from_pinned_runs_supporting_plots(launch):
    app = launch("gibbs", setup={"steps": 3})
    app.press("pin")
    app.until(lambda: app.tab.board.strip.isVisible() and app.view().plot.runs)
    board = app.tab.board
    assert app.view().geometry().bottom() < board.strip.y()
    assert app.view("theta2").geometry().bottom() == board.height() - 1
    assert board.strip.geometry().right() < app.view("theta2").x()


def test_dividers_and_scales_are_set_with_the_mouse_and_saved(launch, tmp_path):
    app = launch("coin", setup={"steps": 0})
    app.run_for(2000)
    board, wide, high = app.tab.board, app.view().width(), app.view("update").height()
    upright, level = board.handles
    app.drag(upright, QPoint(3, 50), QPoint(-147, 50))
    app.drag(level, QPoint(50, 3), QPoint(50, 43))
    assert (app.view().width(), app.view("update").height()) == pytest.approx((wide - 150, high + 40), abs=2)
    pick(right_click(app.view()), "Logarithmic y axis")
    app.until(lambda: app.view().plot.y.log)
    bars = next(mark for mark in app.view().plot.marks if isinstance(mark, Bars))
    top = app.at(bars.left[35] + 0.01, bars.height[35])
    assert (pixels(app.view())[top.y() + 12 : int(app.view().box.bottom()) - 2, top.x()].min(axis=1) < 240).all()
    app.export("Save", tmp_path / "a.mcviz")
    QTest.mouseDClick(upright, LEFT, PLAIN, QPoint(3, 50))
    QTest.keyClick(app.view(), Qt.Key.Key_Y)
    app.until(lambda: not app.view().plot.y.log)
    assert app.view().width() == wide
    again = launch(file=tmp_path / "a.mcviz")
    again.until(lambda: again.tab.state.entry.name == "coin" and again.tab.frame and again.view().plot.y.log)
    assert again.view().width() == pytest.approx(wide - 150, abs=2)


def test_hovering_reads_a_real_draw_and_redraws_no_mark(launch, monkeypatch, tmp_path):
    app = launch("ising", setup={"steps": 0}, size=4, temperature=3)
    app.run_for(5000)
    view, painted = app.view("energy"), []
    curve = next(mark for mark in view.plot.marks if isinstance(mark, Curve))

    def hover(i):
        before = view.hover.label.text()
        QTest.mouseMove(view.viewport(), app.at(curve.x[i], curve.y[i], "energy"))
        app.until(lambda: view.hover.label.isVisible() and view.hover.label.text() != before)
        step, energy = (line.partition(" = ")[2] for line in view.hover.label.text().splitlines()[-2:])
        step = int(step.replace(",", ""))
        assert step == pytest.approx(curve.x[i], abs=40)
        assert float(energy.replace("−", "-")) == app.snapshot.trace["energy"][0, step - 1]
        app.qtbot.wait(20)

    hover(100)
    monkeypatch.setattr(view, "paint_plot", painted.append)
    hover(200)
    assert not painted
    monkeypatch.undo()
    menu = right_click(view)
    app.answer(name_file(tmp_path / "a.csv"))
    pick(menu, "Export its numbers")
    app.finish_jobs()
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        written = [float(row["energy"]) for row in csv.DictReader(file) if row["series"] == "energy"]
    np.testing.assert_array_equal(written, app.snapshot.trace["energy"][0])
    click(view.viewport())
    assert not view.hover.label.isVisible()
    entries = [action for action in right_click(app.view()).actions() if action.text().startswith("Logarithmic")]
    assert [entry.isEnabled() for entry in entries] == [False, False]
    QApplication.activePopupWidget().close()
