"""A seeded monkey. MONKEY_SECONDS=600 lets it loose for ten minutes, and MONKEY_SEED changes what it does."""

import gc
import os
import random
import time
import weakref

import pytest
from PySide6.QtCore import QPoint, QTimer
from PySide6.QtWidgets import QAbstractButton, QApplication, QFileDialog, QMessageBox

from mcviz.engine import registry
from mcviz.ui.widgets.basic import Combo, Slider
from mcviz.ui.widgets.boxes import Box
from mcviz.ui.widgets.figure_dialog import FigureDialog
from mcviz.workspace.history import History
from tests.ui.driver import choose, click, name_file, pick, type_into, wheel

RUBBISH = ["", " ", "nan", "-inf", "1e999", "0", "-1", "2,5", "3", "1e-300", "9" * 30, "x^", "<b>", "$x$", "1:2:3"]
KEYS = ["Space", "Ctrl+Right", "Ctrl+R", "Ctrl+P", "Ctrl+P", "Ctrl+Shift+P", "Ctrl+L", "Ctrl+K", "F11", "F1", "Ctrl+C"]
KEYS += ["Ctrl+Z", "Ctrl+Z", "Ctrl+Shift+Z"]
LESSON_KEYS = ["Ctrl+D", "Ctrl+D", "PgUp", "PgUp", "PgDown", "Left", "Right", "Ctrl+Shift+D", "Ctrl+Shift+L", "B"]
LESSON_KEYS += ["Ctrl+Shift+R", "Ctrl+S", "Ctrl+Z"]


class Monkey:
    def __init__(self, app, folder, seed):
        self.app, self.folder, self.dice = app, folder, random.Random(seed)
        self.files = 0

    def move(self, moves):
        """An earlier change may take away the control in its hand. Faults in mcviz's slots never surface here."""
        try:
            self.dice.choice(moves)()
        except RuntimeError as error:
            if "already deleted" not in str(error):
                raise

    def some(self, kind, within=None):
        found = [w for w in (within or self.app.tab).findChildren(kind) if w.isVisible() and w.isEnabled()]
        found = [w for w in found if not getattr(w, "menu", lambda: None)()]
        return self.dice.choice(found) if found else None

    def slide(self):
        if slider := self.some(Slider):
            for share in [*self.dice.sample([-0.1, 1.1], 2), self.dice.random() ** 2]:
                self.app.slide(slider, share)

    def type(self):
        if box := self.some(Box):
            type_into(box, self.dice.choice(RUBBISH))

    def choose(self):
        if combo := self.some(Combo):
            choose(combo, self.dice.randrange(combo.count()))

    def press(self):
        if button := self.some(QAbstractButton):
            click(button)

    def key(self):
        self.app.keys(self.dice.choice(KEYS))

    def preset(self):
        menu = self.app.tab.transport.presets.menu()
        pick(menu, self.dice.choice(menu.actions()).text())

    def switch(self):
        self.app.window.show_page(self.dice.choice(list(registry.BUILT_IN)))

    def poke(self):
        if views := [view for view in self.app.tab.board.views.values() if view.isVisible()]:
            view = self.dice.choice(views)
            a, b = (QPoint(self.dice.randrange(view.width()), self.dice.randrange(view.height())) for _ in "ab")
            wheel(view, a, self.dice.randint(-20, 20))
            self.app.drag(view.viewport(), a, self.dice.choice([a, b]))

    def teach(self):
        self.app.keys(self.dice.choice(LESSON_KEYS))

    def rearrange(self):
        scenes = self.app.window.lessons.panel.list
        if scenes.isVisible() and scenes.count():
            rows = [scenes.visualItemRect(scenes.item(self.dice.randrange(scenes.count()))).center() for _ in "ab"]
            self.app.drag(scenes.viewport(), *rows)
        elif path := self.app.window.workspace.lesson.path:
            self.app.window.open_files([str(path)])

    def export(self):
        frame = self.app.tab.frame
        if frame and frame.snapshot.step < 10**5 and not self.app.window.jobs.doing:
            pick(self.app.menus.file, self.dice.choice(["Export figure", "Export CSV", "Save…"]))

    def answer(self):
        dialog = QApplication.activeModalWidget()
        if isinstance(dialog, QMessageBox):
            click(dialog.button(QMessageBox.StandardButton.Discard))
        elif isinstance(dialog, QFileDialog) and dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            self.files += 1
            name_file(self.folder / f"export{self.files}")(dialog)
        elif isinstance(dialog, FigureDialog):
            click(dialog.answers.buttons()[0])
        elif dialog:
            dialog.reject()


def test_a_monkey_breaks_nothing(launch, tmp_path, capfd):
    app = launch()
    monkey = Monkey(app, tmp_path, int(os.environ.get("MONKEY_SEED", 1)))
    timer = QTimer(app.window, interval=30)
    timer.timeout.connect(monkey.answer)
    timer.start()
    moves = [monkey.slide, monkey.type, monkey.choose, monkey.press, monkey.key, monkey.preset, monkey.poke] * 3
    moves += [monkey.switch, monkey.switch, monkey.export, monkey.rearrange, *[monkey.teach] * 4]
    end, done = time.monotonic() + float(os.environ.get("MONKEY_SECONDS", 0)), 0
    while done < 120 or time.monotonic() < end:
        monkey.move(moves)
        app.qtbot.wait(10)
        done += 1
        if done % 10 == 0:
            app.settle()
    app.finish_jobs()
    app.settle()
    assert app.window.close()
    complaints = capfd.readouterr().err
    assert not complaints, complaints


@pytest.mark.parametrize("name", registry.models())
def test_no_plot_or_cache_keeps_a_discarded_trace(launch, monkeypatch, name):
    monkeypatch.setattr(History, "add", lambda *arguments: None)  # It alone may, within the budget.
    app = launch(name, setup={"steps": 0})
    app.run_for(600)
    rows = weakref.ref(app.snapshot.trace.array.base)
    for sheet in app.tab.frame.sheets:
        app.tab.state.set_view(sheet=sheet)
        app.settle()
        app.until(lambda: all(app.view(panel.key).plot.message != "Working it out…" for panel in app.tab.frame.panels))
    gc.disable()  # It runs too seldom to be trusted with gigabytes.
    try:
        app.press("reset")
        app.rest()
        app.qtbot.waitUntil(lambda: rows() is None)
    finally:
        gc.enable()
