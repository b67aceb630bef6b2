"""What the Ising page draws and writes, and that each preset shows what it claims."""

from dataclasses import replace

import numpy as np
import polars
import pytest
from PIL import Image as Picture

from mcviz.core.errors import InputError
from mcviz.engine.run import Run
from mcviz.plots import compose
from mcviz.plots.lattice import spins_plot, write_png
from mcviz.plots.marks import Image
from mcviz.plots.page import View
from mcviz.plots.pages.ising import PAGE
from mcviz.sim.ising import applied_field

EXPORTS = {export.key: export for export in PAGE.exports}


def advanced(steps, **values):
    run = Run("ising", **values)
    run.advance(steps)
    return run


def picture(run, **look):
    return next(m for m in PAGE.panels(run.params)[0].build(View(run.snapshot(), **look)).marks if isinstance(m, Image))


@pytest.mark.parametrize("algorithm", ["metropolis", "wolff"])
def test_the_png_has_one_pixel_a_spin_and_white_is_down(tmp_path, algorithm):
    run = advanced(3, size=37, start="random", algorithm=algorithm)
    EXPORTS["lattice"].write(View(run.snapshot()), tmp_path / "a.png")
    with Picture.open(tmp_path / "a.png") as png:
        assert np.array_equal(png.convert("L"), 255 - 255 * run.states[0].spins)


def test_any_rectangle_of_signed_spins(tmp_path):
    spins = np.array([[1, -1, -1], [-1, -1, 1]], np.int8)
    write_png(spins, tmp_path / "a.png")
    with Picture.open(tmp_path / "a.png") as png:
        assert np.array_equal(png.convert("L"), 255 * (spins < 0))
    image = spins_plot(spins, "").marks[0]
    assert (image.pixels.tolist(), image.extent) == ([[1, 0, 0], [0, 0, 1]], (0, 3, 0, 2))


def test_the_cluster_is_highlighted_only_at_slow_speed():
    run = advanced(20, preset="clusters")
    before = run.states[0].spins.copy()
    run.advance(1)
    slow, fast = (np.array(image.palette)[image.pixels] for image in (picture(run, slow=True), picture(run)))
    assert np.array_equal(np.char.startswith(slow, "highlight"), before != run.states[0].spins)
    assert np.array_equal(fast == "up", run.states[0].spins)
    run.set(algorithm="metropolis")
    assert picture(run, slow=True).pixels.max() == 1


def test_the_brush_paints_the_site_under_the_mouse():
    run = Run("ising", size=10)
    assert PAGE.panels(run.params)[0].stroke is None
    run.set(brush="up", brush_size=0)
    stroke, view = PAGE.panels(run.params)[0].stroke, View(run.snapshot())
    act = stroke(view, (2.9, 9.1), (4.1, 9.9))
    run.act(act.action, **act.arguments)
    assert np.argwhere(run.states[0].spins).tolist() == [[0, 2], [0, 3], [0, 4]]
    assert stroke(view, (-5, 3), (-1e12, 4)) is None


def test_figure_2_fills_its_four_pictures_in_turn():
    run = advanced(20, preset="figure-2")
    plots = [panel.build(View(run.snapshot())) for panel in PAGE.panels(run.params) if panel.sheet is None]
    assert [plot.title.split(":")[0] for plot in plots] == ["Step 1", "Step 10", "Step 20", "Step 100"]
    assert plots[1].title.endswith(f"{run.trace['fraction_down'][0, 9]:.1%} white")
    assert plots[3].message


@pytest.mark.parametrize(
    "values",
    [
        {"size": 2, "temperature": 0.01, "field": -1000},
        {"size": 3, "temperature": 1e6, "field": 1e-9, "algorithm": "wolff", "thin": 7},
        {"size": 8, "boundary": "free", "field": 0.123, "chains": 3},
        {"size": 64, "temperature": 0.01, "algorithm": "swendsen-wang"},
        {"size": 64, "temperature": 3, "field": 0.1},
        {"size": 64, "temperature": 1e6},
        {"size": 16, "ramp": 1, "ramp_period": 4, "thin": 50, "stages": True},
    ],
)
def test_every_panel_builds_at_the_extremes(values):
    run = Run("ising", **values)
    for steps in (0, 1, 4, 3000):
        run.advance(steps)
        full = compose.full_view(run.snapshot())
        for view in (full, replace(full, exact=None, summary={})):
            assert all(plot.marks or plot.message for plot in (panel.build(view) for panel in PAGE.panels(run.params)))
            assert "β" in PAGE.headline(view)


def loop_area(run):
    steps = np.arange(2000, 4001)
    return -np.trapezoid(run.trace["magnetisation"][0, steps - 1], applied_field(run.params, steps))


def test_the_hysteresis_loop_closes_when_hot(tmp_path):
    cold, hot = advanced(4000, preset="hysteresis"), advanced(4000, preset="hysteresis", temperature=3)
    assert loop_area(cold) > 10 * abs(loop_area(hot))
    EXPORTS["loop"].write(View(cold.snapshot()), tmp_path / "a.csv")
    assert polars.read_csv(tmp_path / "a.csv").row(499) == (500, 0.5, cold.trace["magnetisation"][0, 499])
    with pytest.raises(InputError, match="ramp"):
        EXPORTS["loop"].write(View(Run("ising").snapshot()), tmp_path / "b.csv")


def test_wolff_forgets_in_about_ten_clusters_and_metropolis_in_thousands_of_sweeps():
    slow, quick = advanced(100_000, preset="slowing-down"), advanced(10_000, preset="slowing-down", algorithm="wolff")
    assert 5 < quick.summary(names=["abs_magnetisation"])["abs_magnetisation"].tau < 20
    draws = slow.snapshot().draws.kept("abs_magnetisation")[0]
    assert np.corrcoef(draws[500:], draws[:-500])[0, 1] > 0.5


def test_cluster_sizes_follow_the_temperature():
    shares = [advanced(300, preset="clusters", temperature=t).trace["acceptance"] for t in (4, 2.269, 1.5)]
    assert np.median(shares[0]) < 0.01
    assert shares[1].min() < 0.001 < 0.7 < shares[1].max()
    assert np.median(shares[2]) > 0.95


def test_burn_in_takes_tens_of_sweeps():
    energies = np.mean([advanced(200, preset="burn-in", seed=seed).trace["energy"][0] for seed in range(100)], axis=0)
    gaps = abs(energies - Run("ising", preset="burn-in").snapshot().draws.exact()["energy"].mean)
    assert gaps[9] > 0.1 > gaps[99:].max()


@pytest.mark.parametrize(("field", "words"), [(3.9, "T/Tc(h) ≈ 10.4 "), (-4, "no Tc"), (0, "T/Tc = 0.66")])
def test_the_antiferromagnet_s_tc_follows_its_field(field, words):
    # Near h = 4 the critical line is Tc = (4 − h)/ln 2.
    run = Run("ising", coupling=-1, size=16, temperature=1.5, field=field)
    assert words in PAGE.headline(View(run.snapshot()))
