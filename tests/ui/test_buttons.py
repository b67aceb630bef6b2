"""The buttons that pages add to their forms."""

import pytest
from PySide6.QtWidgets import QAbstractButton

from mcviz.engine import registry
from mcviz.plots.page import Page, page_for
from mcviz.plots.pages import scan
from tests.ui.driver import click

SCAN = {"sizes": (8, 16, 24), "temperatures": (2.2, 2.27, 2.34), "steps": 1000, "focus": 1}
PAGES = [name for name in registry.BUILT_IN if type(page_for(name)).buttons is not Page.buttons]


def press(app, label):
    click(next(one for one in app.tab.form.button_row.findChildren(QAbstractButton) if one.text() == label))
    app.settle()


@pytest.mark.parametrize("name", PAGES)
def test_every_button_of_every_page_can_be_pressed(launch, name):
    app = launch(name, **SCAN) if name == "scan" else launch(name)
    app.pause()
    app.tab._refuse = lambda error, names: pytest.fail(repr(error))
    for button in page_for(name).buttons(app.snapshot.params):
        press(app, button.label)
        assert not (app.tab.notice.isVisible() and app.tab.notice.property("bad")), app.tab.notice.text.text()


def test_the_collapse_takes_the_fitted_values_and_the_exact_ones(launch):
    app = launch("scan", **SCAN)
    if not app.tab.frame.playing and not app.snapshot.step:
        app.press("toggle")
    app.until(lambda: app.snapshot.step == 9)
    press(app, "Fitted collapse")
    for name, found in app.snapshot.result().items():
        assert app.snapshot.params[f"collapse_{name}"] == pytest.approx(found.value, rel=1e-4)
    press(app, "Exact collapse")
    assert (app.snapshot.params.collapse_nu, app.snapshot.step) == (1, 9)


def test_a_fault_in_a_button_is_shown(launch, monkeypatch):
    monkeypatch.setattr(scan, "_use_fit", lambda view: 1 / 0)
    app = launch("scan", **SCAN)
    press(app, "Fitted collapse")
    assert app.tab.notice.isVisible()
    assert "division by zero" in app.tab.notice.text.text()
