import io
import re

import numpy as np
import PIL.Image
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mcviz
from mcviz.core.draws import Law
from mcviz.core.subprocesses import run_in_subprocess
from mcviz.engine import registry
from mcviz.plots import captions, compose
from mcviz.plots.figure import draw, render, save_figure
from mcviz.plots.figure_options import figure_options
from mcviz.plots.histogram import histogram_marks
from mcviz.plots.layout import GRID, arrange
from mcviz.plots.marks import Axis, Curve, Plot
from mcviz.plots.page import Panel
from mcviz.plots.ticks import ticks
from mcviz.stats import report


def view(**params):
    run = mcviz.Run("two-state", seed=3, **params)
    run.advance(1000)
    return compose.full_view(run.snapshot())


def test_a_figure_has_labels_a_legend_and_its_settings():
    figure = draw(compose.sheet(view(alpha=0.5), "mean", options=figure_options({"caption": "full"})))
    (axes,) = figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("step n", "mean of x")
    assert {"chain", "independent draws", "exact limit"} <= {text.get_text() for text in axes.get_legend().texts}
    assert re.search(r"α = 0\.5, .*seed = 3; 1,000 steps", figure.texts[-1].get_text())


def test_exports_include_pinned_runs_named_by_what_differs():
    sheet = compose.sheet(view(alpha=0.5), "mean", [compose.pin(view(alpha=0.1))])
    assert [text.get_text() for text in draw(sheet).axes[0].get_legend().texts][:2] == ["α = 0.5", "α = 0.1"]
    assert "Pinned: α = 0.1" in sheet.caption


def test_a_zoomed_plot_exports_as_it_is_seen():
    sheet = compose.sheet(view(), "mean", zooms={"mean": ((100, 200), None)})
    assert draw(sheet).axes[0].get_xlim() == (100, 200)


def test_text_is_never_read_as_markup():
    name = r"$\broken{$ <b>_x"
    sheet = compose.Sheet(name, [Plot(name, [Curve([0, 1], [0, 1], label=name)], Axis(name))], [(0, 0, 60, 60)], name)
    assert np.asarray(PIL.Image.open(io.BytesIO(render(sheet)))).std() > 0
    assert rb"$\broken{$ &lt;b&gt;_x" in render(sheet, ".svg")


def test_another_process_passes_its_errors_back():
    with pytest.raises(mcviz.InputError, match="must end in"):
        run_in_subprocess("mcviz.plots.figure:render", compose.sheet(view()), ".bmp")


@given(st.floats(-1e12, 1e12), st.floats(1e-9, 1e3), st.integers(20, 200), st.booleans())
def test_tick_labels_are_distinct_and_true(low, share, room, across):
    high = low + share * max(abs(low), 1e-6)
    found = ticks(Axis(), (low, high), room, across)
    assert len({text for _, text in found}) == len(found) > 0
    for at, text in found:
        plain = text.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", ",")).replace("×10", "e")
        assert float(plain) == pytest.approx(at, abs=1e-3 * (high - low))


@given(st.sets(st.floats(0, 1), min_size=1), st.integers(5, 200))
def test_named_ticks_never_overlap_however_unevenly_they_lie(places, room):
    found = ticks(Axis(ticks=dict.fromkeys(sorted(places), "0")), (0, 1), room, across=False)
    assert found
    assert (np.diff([at for at, _ in found]) * room > 1.69).all()  # A line of text is 1.7 characters high.


@given(st.integers(0, 4), st.integers(0, 5))
def test_panels_never_overlap(main, side):
    panels = [Panel("", "", None, sheet=sheet) for sheet in [None] * main + ["a"] * side] or [Panel("", "", None)]
    used = np.zeros((GRID, GRID), int)
    for row, column, rows, columns in arrange(panels):
        used[row : row + rows, column : column + columns] += 1
    assert used.max() == 1
    assert len(arrange(panels)) == len(panels)


def test_a_caption_uses_the_labels_of_the_window_and_a_legend_their_symbols():
    cold, hot = (mcviz.Run("ising", size=4, temperature=t, field=-0.5).snapshot() for t in (1, 2.4))
    assert captions.caption(cold).startswith("temperature T = 1, field h = −0.5, algorithm = Metropolis, coupling J")
    assert captions.caption(hot, beside=cold) == "temperature T = 2.4; 0 steps; burn-in 0."
    assert captions.differences([cold, hot]) == ["T = 1", "T = 2.4"]


def test_an_exported_figure_states_the_findings(tmp_path):
    run = mcviz.Run("pumps", seed=1)
    run.advance(2500)
    total = run.summary()["total"]
    save_figure(tmp_path / "a.svg", compose.full_view(run.snapshot()), "forest", caption="full")
    assert f"Total rate = {report.estimate(total.mean, total.mcse)}" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_few_draws_close_together_do_not_dwarf_their_law():
    x = np.linspace(-5, 5, 201)
    bars, law = histogram_marks(np.array([0.1, 0.11, 0.12]), Law(x, np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)))
    assert set(bars.right - bars.left) == {0.5}
    assert bars.height.max() == 2
    assert law.label == "exact"


def test_many_long_names_leave_room_for_the_plots():
    marks = [Curve([0, 1], [0, i], label=f"{i} " + "a very long name " * 20) for i in range(20)]
    cells = arrange([Panel("", "", None, sheet="a")] * 6)
    figure = draw(compose.Sheet("", [Plot("Title", marks, Axis("x"), Axis("y"))] * 6, cells, ""))
    figure.draw_without_rendering()
    assert all(min(axes.get_position().size * figure.get_size_inches()) > 1.5 for axes in figure.axes)


def test_studies_of_models_with_other_parameters_are_told_apart():
    error = registry.entry("error")
    runs = [error.start(error.spec.initial(None, {"model": m}), seed=1).snapshot() for m in ("two-state", "gibbs")]
    assert len(set(captions.differences(runs))) == 2
    assert "α = " in captions.caption(runs[0], beside=runs[1])
