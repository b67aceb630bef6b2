"""The controls of the Potts page, the antiferromagnet and the data collapse."""

import numpy as np
import pytest

from mcviz.plots.marks import Image, Points


def marks(driver, key, kind):
    return [mark for mark in driver.view(key).plot.marks if isinstance(mark, kind)]


def test_the_mark_of_tc_follows_the_number_of_colours(launch):
    driver = launch("potts", size=12, start="random")
    driver.pause()
    driver.enter("q", "9")
    assert driver.control("temperature").param.marks == {"Tc": pytest.approx(1 / np.log(4))}
    assert marks(driver, "lattice", Image)[0].pixels.max() == 8


def test_choosing_the_antiferromagnet_draws_a_chessboard(launch):
    driver = launch("ising", size=8, temperature=0.5, start="chequered")
    driver.choose("coupling", -1)
    driver.pause()
    pixels = marks(driver, "lattice", Image)[0].pixels
    assert (pixels[1:] != pixels[:-1]).all()
    assert "staggered_magnetisation" in driver.tab.board.views


def test_a_slider_rescales_the_collapse_and_keeps_the_points(launch):
    driver = launch("scan", "scaling", sizes=(8, 16), temperatures=(2.3, 2.4), steps=500)
    if not driver.tab.frame.playing and not driver.snapshot.step:
        driver.press("toggle")
    driver.until(lambda: driver.snapshot.step == 4)
    driver.slide(driver.control("collapse_nu").slider, 0.1)
    driver.settle()
    p = driver.snapshot.params
    assert (driver.snapshot.step, p.collapse_nu < 0.6) == (4, True)
    wanted = (2.4 - p.collapse_tc) * 16 ** (1 / p.collapse_nu)
    driver.until(lambda: max(x for m in marks(driver, "collapse", Points) for x in m.x) == pytest.approx(wanted))
