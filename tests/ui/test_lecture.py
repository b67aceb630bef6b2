"""What a lecturer needs in front of a class."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from mcviz.plots.theme import LIGHT
from mcviz.ui.widgets.goal import GoalDialog
from tests.ui.driver import choose, click, near, pixels, press_answer


def test_any_plot_can_have_all_the_room_even_when_presenting(launch, tmp_path):
    app = launch("two-state")
    app.pause()

    def shown():
        app.settle()
        return [key for key, view in app.tab.board.views.items() if view.isVisible()]

    QTest.keyClick(app.view("approach"), Qt.Key.Key_Return)
    assert shown() == ["approach"]
    assert app.view("approach").size() == app.tab.board.size()
    assert app.view("mean").view is None  # A hidden plot must not keep a discarded run alive.
    app.export("Export figure", tmp_path / "a.svg")
    assert "Forgetting" in (svg := (tmp_path / "a.svg").read_text("utf-8"))
    assert "Running mean" not in svg
    app.window.toggle_presenting()
    assert shown() == ["approach"]
    click(app.view("approach").enlarge)
    assert shown() == ["mean", "approach"]  # It is the one that was last worked on.


def test_the_acceptance_rate_is_under_the_step_size_and_starts_afresh_with_it(launch):
    app = launch("gibbs", sampler="random-walk")
    app.pause()
    app.enter("scale", "5")
    readout = app.control("scale").readout
    assert readout.isVisible()
    assert readout.text == "no proposals yet"
    app.run_for(500)
    assert readout.text == f"{app.snapshot.trace['acceptance'][0, -500:].mean():.1%} accepted"


def test_a_study_keeps_its_sliders_when_presenting(launch):
    app = launch("race", "tune-random-walk")
    app.window.toggle_presenting()
    assert {name for name, one in app.tab.form.controls.items() if one.isVisible()} == {
        "target", "rho", "sampler", "rival", "rival_scale",
    }  # fmt: skip


def test_presenting_keeps_the_choices_the_pins_the_key_numbers_and_one_supporting_plot(launch):
    app = launch("gibbs", "high-correlation")
    app.pause()
    app.run_for(2000)
    app.keys("F5")
    app.press("pin")
    app.finish_jobs()
    app.choose("sampler", "random-walk")
    app.pause()
    assert [panel.key for panel in app.tab.frame.panels] == ["plane", "theta1"]
    choose(app.tab.beside, app.tab.beside.findData("theta2"))
    app.tab.state.set_view(quantity="theta2")
    app.rest()
    assert [key for key, view in app.tab.board.views.items() if view.isVisible()] == ["plane", "theta2"]
    grid = app.tab.results.grid
    titles = [grid.horizontalHeaderItem(j).text().strip() for j in range(grid.columnCount()) if grid.columnWidth(j)]
    assert titles == ["quantity", "run", "estimate", "± error", "effective draws", "exact", "status"]
    app.until(lambda: [grid.table.rows[grid.rowAt(1) + i].key for i in (0, 1)] == ["theta2"] * 2)
    assert grid.isVisible()
    assert grid.viewport().height() >= 2 * grid.rowHeight(0)


def test_a_preset_unfolds_the_setting_that_it_asks_for_and_the_status_stays_in_sight(launch):
    app = launch("coin", "timid")
    assert app.tab.form.controls["scale"].isVisible()
    app.pause()
    app.unfold()
    grid = app.tab.results.grid
    status = grid.columnCount() - 1
    assert grid.horizontalHeader().visualIndex(status) == status
    app.tab.results.setFixedWidth(500)
    app.until(lambda: grid.horizontalHeader().visualIndex(status) == 1)


def test_a_table_pastes_straight_on_to_its_page_which_is_named_before_it_is_lost(launch):
    app = launch("pumps")
    QApplication.clipboard().setText("failures\ttime\n3\t10\n0\t2,5\n")
    app.answer(lambda dialog: click(dialog.answers.button(QDialogButtonBox.StandardButton.Ok)))
    app.keys("Ctrl+V")
    app.settle()
    assert app.snapshot.params.data["time"].tolist() == [10, 2.5]
    app.window.show_page("two-state")
    asked = []
    app.answer(lambda dialog: asked.append(dialog.text()) or press_answer("Cancel")(dialog))
    assert not app.window.close()
    assert "pumps: the data that you edited" in asked[0]


@pytest.mark.parametrize(("now", "offered"), [(0.00027, 0.0001), (0.011, 0.001), (45, 10), (None, 0.01)])
def test_run_until_offers_a_precision_that_is_not_yet_reached(qtbot, now, offered):
    qtbot.addWidget(dialog := GoalDialog(None, "x", now))
    assert float(dialog.mcse_box.text()) == offered


def test_step_brings_the_account_of_the_move_and_playing_fast_takes_it_away(launch):
    app = launch("ising", size=256)
    app.pause()
    board = app.tab.board
    assert not board.strip.isVisible()
    app.press("step")
    app.until(lambda: app.tab.frame.view.phase == 1 and board.strip.accounts[0].shown == 3)
    (account,) = board.strip.accounts
    assert f"step {app.snapshot.step:,}:" in account.heading
    assert app.view("lattice").geometry().bottom() < board.strip.geometry().top()
    assert near(pixels(board.strip)[:, board.width() // 3 :], LIGHT[account.colour]).sum() > 200
    app.press("toggle")
    app.until(lambda: not board.strip.isVisible())
