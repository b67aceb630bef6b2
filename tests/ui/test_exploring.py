"""Deriving, searching, pairing and pinning files, in the window."""

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

import mcviz
from mcviz.plots.theme import LIGHT
from tests.ui.driver import LEFT, PLAIN, choose, click, name_file, near, pick, type_into


def write(path, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return str(path)


def names(app):
    return [app.cell(row, "quantity") for row in range(app.tab.results.grid.rowCount())]


def on_row(app, row, act=QTest.mouseClick, held=PLAIN):
    grid = app.tab.results.grid
    act(grid.viewport(), LEFT, held, grid.visualItemRect(grid.item(row, 0)).center())


def test_derived_quantities_and_the_interval_are_typed_undone_and_saved(launch, tmp_path):
    app = launch("gibbs", setup={"steps": 4000})
    app.pause()
    app.run_for(4000)
    app.unfold()
    bar = app.tab.results.asking
    assert not {"derive", "level", "interval", "pair"} & app.tab.form.controls.keys()
    type_into(bar.derive, "gap = theta1 - theta2; wide = gap + * 2")
    app.until(bar.complaint.isVisible)
    assert (bar.derive.selectedText(), len(names(app))) == ("*", 3)
    type_into(bar.derive, "gap = theta1 - theta2; gap > 1")
    app.until(lambda: names(app)[3:] == ["gap", "gap > 1"] and app.tab.frame.view.quantity == "gap")
    assert not bar.complaint.isVisible()
    type_into(bar.level, "0.8")
    app.until(lambda: app.tab.results.table.columns[4].title == "10%")
    assert " ± " in app.cell(3, "10%")
    choose(bar.kind, bar.kind.findData("hdi"))
    app.until(lambda: app.tab.results.table.columns[4].title == "80% HDI from")
    app.export("Save", tmp_path / "run.mcviz")
    step = app.snapshot.step
    type_into(bar.derive, "")
    app.until(lambda: len(names(app)) == 3)
    for shown in (("0.8", "hdi"), ("0.8", "equal-tailed"), ("0.95", "plain")):
        app.keys("Ctrl+Z")
        app.until(lambda shown=shown: bar.derive.text() and (bar.level.text(), bar.kind.currentData()) == shown)
    app.keys("Ctrl+Z")
    app.until(lambda: not bar.derive.text() and len(names(app)) == 3)
    app.keys("Ctrl+Shift+Z")
    app.until(lambda: len(names(app)) == 5)
    assert app.snapshot.step == step
    app.window.open_files([str(tmp_path / "run.mcviz")])
    app.until(lambda: app.tab.results.table.columns[4].title == "80% HDI from" and bar.level.text() == "0.8")
    assert names(app)[3:] == ["gap", "gap > 1"]


def test_a_long_table_is_grouped_sorted_searched_and_paired_from(launch):
    rng = np.random.default_rng(1)
    draws = {f"{array}[{i + 1}]": rng.normal(size=(2, 300)) for array in "uv" for i in range(40)}
    app = launch("diagnose", files=draws | {"v[33]": draws["v[33]"].cumsum(axis=1), "divergent__": draws["u[1]"] > 1})
    app.rest()
    pager = app.tab.results.pager
    click(pager.worst, QPoint(6, pager.worst.height() // 2))
    app.until(lambda: names(app)[0] == "v[33]")
    click(pager.group, QPoint(6, pager.group.height() // 2))
    app.until(lambda: names(app)[0] == "v[33], worst of 40" and len(names(app)) == 2)
    on_row(app, 0)
    on_row(app, 0, QTest.mouseDClick)
    app.until(lambda: pager.range.text() == "1 to 16 of 40" and pager.search.text() == "v[")
    type_into(pager.search, "u[1]")
    app.until(lambda: names(app) == ["u[1]"])
    on_row(app, 0, held=Qt.KeyboardModifier.ControlModifier)
    app.until(lambda: app.tab.frame.panels[0].key == "pairs" and app.view().plot.title == "u[1] against v[33]")
    crosses = near(app.inside(), LIGHT["alarm"])
    assert crosses[: len(crosses) // 2].sum() > 100
    assert not crosses[len(crosses) // 2 :].any()
    QTest.keyRelease(app.window, Qt.Key.Key_Control)


def test_a_file_is_pinned_against_a_run_and_saved_with_it(launch, tmp_path):
    x, y = np.random.default_rng(1).normal(size=(2, 2000))
    path = write(tmp_path / "theirs.csv", theta1=x + 8, other=y)
    app = launch("gibbs")
    app.pause()
    app.run_for(3000)
    app.answer(name_file(path))
    pick(app.menus.actions["Pin a file"].parent(), "Pin a file")
    app.until(lambda: "other" in names(app))
    assert (app.cell(1, "run"), float(app.cell(1, "mean"))) == ("theirs.csv", pytest.approx(x.mean() + 8, abs=0.001))
    click(app.tab.sheets.buttons["Forest"])
    app.until(lambda: "densities" in app.tab.board.views and app.view("densities").plot.marks)
    pinned = near(app.inside("densities"), LIGHT["c3"], 20).any(axis=0)
    assert pinned[-len(pinned) // 3 :].sum() > 50
    assert not pinned[: len(pinned) // 3].any()
    app.export("Save", tmp_path / "both.mcviz")
    app.press("unpin")
    app.until(lambda: "other" not in names(app))
    app.window.open_files([str(tmp_path / "both.mcviz")])
    app.until(lambda: "other" in names(app))
    assert mcviz.load(tmp_path / "both.mcviz").step == app.snapshot.step
