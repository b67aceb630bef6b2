"""Choosing how a figure looks, by keyboard, beside its preview."""

import json

import PIL.Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mcviz.plots.theme import DARK
from tests.ui.driver import choose, name_file, near, pixels


def test_the_choices_show_in_the_preview_and_the_file_and_are_remembered(launch, tmp_path):
    app, seen = launch("two-state"), {}

    def fill(dialog):
        seen["size"] = dialog.size().expandedTo(dialog.minimumSizeHint()).toTuple()
        for key in (Qt.Key.Key_Down, Qt.Key.Key_Space):  # The list has the focus, and its second plot is on screen.
            QTest.keyClick(dialog.focusWidget(), key)
        QTest.keyClicks(dialog.typed, "90000x4")
        QTest.keyClick(dialog.typed, Qt.Key.Key_Return)
        seen["refusal"] = dialog.isVisible() and dialog.said.text()
        dialog.typed.selectAll()
        QTest.keyClicks(dialog.typed, "800x400")
        choose(dialog.themes, 1)
        step = app.snapshot.step
        app.until(lambda: dialog.preview.current and app.snapshot.step > step)
        seen["said"], seen["dark"] = dialog.said.text(), near(pixels(dialog.preview), DARK["paper"], 5).mean()
        app.answer(name_file(tmp_path / "a.png"))
        QTest.keyClick(dialog.typed, Qt.Key.Key_Return)

    app.answer(fill)
    app.keys("Ctrl+E")
    app.finish_jobs()
    assert seen["size"][0] <= 1024
    assert seen["size"][1] <= 700
    assert seen["refusal"].startswith("A figure cannot be 90000x4")
    assert seen["said"].startswith("800 × 400 pixels")
    assert seen["dark"] > 0.3
    with PIL.Image.open(tmp_path / "a.png") as image:
        assert (image.size, json.loads(image.info["Comment"])["panels"]) == ((800, 400), "mean,approach")

    def look(dialog):
        seen["again"] = dialog.typed.text(), dialog.themes.currentText()
        QTest.keyClick(dialog, Qt.Key.Key_Escape)

    app.answer(look)
    app.keys("Ctrl+E")
    assert seen["again"] == ("800x400", "Dark")


def test_a_slow_preset_s_figure_is_clean(launch, tmp_path):
    app = launch("gibbs", "figure-3")
    app.press("step")
    app.until(lambda: app.tab.board.strip.accounts[0].heading)
    app.export("Export figure", tmp_path / "a.svg")
    svg = (tmp_path / "a.svg").read_text("utf-8")
    assert "<!-- path -->" in svg
    assert "q/q" not in svg
