"""Redraw the pictures in assets/, from the real window and its own exports. It needs no display.

Name any of tour, diagnostics, bugs and figures to redraw only those.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import PIL.Image
import PIL.ImageQt
from PySide6.QtCore import QEventLoop, QSettings, QTimer
from PySide6.QtWidgets import QApplication

import mcviz
from mcviz.plots import compose
from mcviz.plots.figure import save_figure
from mcviz.ui.app import open_window
from mcviz.ui.tab import Tab
from mcviz.ui.window import Window
from mcviz.workspace.player import Player

ASSETS = Path(__file__).parent.parent / "assets"
FRAME = 0.1  # Seconds.


def wait(seconds: float) -> None:
    loop = QEventLoop()
    QTimer.singleShot(round(1000 * seconds), loop.quit)
    loop.exec()


def stage(window: Window, name: str, steps: int, chains: int = 1, **values: Any) -> Tab:
    """A page paused after `steps` steps, with its statistics worked out."""
    tab = window.show_page(name, resume=False)
    tab.state.begin(None, values, {"steps": 0, "chains": chains}, wanted=True)
    tab.worker.post(Player.run_for, steps)
    while not (f := tab.frame) or not tab.settled or not f.fresh or f.analysis.step < steps:
        wait(FRAME)
    return tab


def grab(window: Window) -> PIL.Image.Image:
    return PIL.ImageQt.fromqpixmap(window.grab()).convert("RGB")


def film(window: Window, tab: Tab, speed: float, frames: int, **ramp: tuple[float, float]) -> list[PIL.Image.Image]:
    """A running page, while the parameters in `ramp` go from one value to another in the first half."""
    tab.state.set_view(speed=speed)
    tab.commands["toggle"]()
    shots = []
    for i in range(frames):
        for name, (first, last) in ramp.items():
            tab.form.controls[name].emit_value(round(first + (last - first) * min(1, 2 * i / frames), 3))
        wait(FRAME)
        shots.append(grab(window))
    return shots


def tour(window: Window) -> None:
    frames = film(window, stage(window, "ising", 3000, size=128, temperature=2.9), 4000, 26, temperature=(2.9, 2.35))
    frames += film(window, stage(window, "gibbs", 4), 1.5, 20)
    frames += film(window, stage(window, "gibbs", 300, target="banana", sampler="hmc"), 600, 16)
    frames += film(window, stage(window, "annealing", 1, problem="picture"), 900, 22)
    frames += film(window, stage(window, "error", 40), 500, 16)
    sample = PIL.Image.new("RGB", (frames[0].width, 5 * frames[0].height))
    for i, frame in enumerate(frames[19::20]):
        sample.paste(frame, (0, i * frame.height))
    palette = sample.quantize(64, PIL.Image.Quantize.MAXCOVERAGE, kmeans=3)
    first, *rest = (frame.quantize(palette=palette, dither=PIL.Image.Dither.NONE) for frame in frames)
    first.save(ASSETS / "tour.gif", save_all=True, append_images=rest, duration=round(1200 * FRAME), loop=0)


def diagnostics(window: Window) -> None:
    window.set_theme("dark")
    stage(window, "ising", 40_000, chains=4, size=32, algorithm="swendsen-wang").state.set_view(sheet="Diagnostics")
    wait(2)
    grab(window).save(ASSETS / "diagnostics.png", optimize=True)


def own_model(window: Window) -> None:
    window.set_theme("light")
    stage(window, "bugs", 20_000, chains=4)
    wait(2)
    grab(window).save(ASSETS / "bugs.png", optimize=True)


def main(wanted: list[str]) -> None:
    app = QApplication([])
    with tempfile.TemporaryDirectory() as settings:
        QSettings.setDefaultFormat(QSettings.Format.IniFormat)
        QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, settings)
        window = open_window(None, None, {}, {}, None)
        window.showNormal()
        window.resize(1280, 720)
        for name, draw in {"tour": tour, "diagnostics": diagnostics, "bugs": own_model}.items():
            if name in wanted:
                draw(window)
        window.shut_down()
        window.wait_for_threads(60)
        app.quit()
    if "figures" in wanted:
        figures()


def figures() -> None:
    for number, model in enumerate(("two-state", "ising", "gibbs"), 1):
        preset = f"figure-{number}"
        run = mcviz.Run(model, preset=preset)
        run.advance(run.spec.presets[preset].steps)
        save_figure(ASSETS / f"{preset}.png", compose.full_view(run.snapshot(), burn_in=0), compose.MAIN)


if __name__ == "__main__":
    main(sys.argv[1:] or ["tour", "diagnostics", "bugs", "figures"])
