"""Draws are the same thing, whether a run recorded them or a file holds them."""

import csv
import pickle

import numpy as np
import pytest

import mcviz
from mcviz.core.draws import Draws, Quantity, Segment
from mcviz.core.params import Values
from mcviz.core.spec import Snapshot
from mcviz.core.trace import Trace
from mcviz.files.coda import write_coda
from mcviz.files.csv import write_csv
from mcviz.plots import diagnostics
from mcviz.plots.page import View
from mcviz.stats import summarise_draws
from tests.exactness import assert_mean
from tests.outside import WARM_UP, Matrix, variant


@pytest.fixture
def run():
    made = mcviz.Run(Matrix(), chains=2)
    made.advance(2000)
    return made


def test_an_array_is_known_by_its_name(run):
    whole = run.trace["p"]
    assert whole.shape == (2, 2000, 2, 3)
    np.testing.assert_array_equal(whole[:, :, 1, 2], run.trace["p[2,3]"])
    assert_mean(whole[:, WARM_UP:, 1, 0], 21, resolves=0.1)
    assert list(run.summary(names=["p"])) == [f"p[{i},{j}]" for i in (1, 2) for j in (1, 2, 3)]
    for name in ("q", "p[", "p[1"):
        with pytest.raises(KeyError, match="unknown quantity"):
            run.trace[name]


@pytest.mark.parametrize("names", [("b[1]", "b[2]", "b[10]"), ("b.1", "b.2", "b.10"), ("b[0]", "b[1]", "b[2]")])
def test_elements_are_in_the_order_of_their_numbers(names):
    trace = mcviz.diagnose({"bb[1]": [9, 9], **{names[i]: [i, i] for i in (2, 0, 1)}}).trace
    assert trace["b"].tolist() == [[[0, 1, 2]] * 2]


def test_warm_up_is_never_in_the_statistics(run):
    run.set(centre=5)
    run.advance(WARM_UP + 30)
    for burn_in in (None, 0, 10):
        found = run.summary(burn_in)["p[1,1]"]
        assert (found.draws, found.mean) == (60, pytest.approx(run.trace["p[1,1]"][:, -30:].mean()))
    assert run.summary(WARM_UP + 20)["p[1,1]"].draws == 20


def test_running_to_a_target_gets_past_the_warm_up():
    run = mcviz.Run(variant(flags=("other__", "depth__")))
    run.advance_until(0.1)
    found = run.summary()["p[1,1]"]
    assert abs(found.mean - 11) < 4.5 * found.mcse <= 0.45


def marked(snapshot):
    return [list(mark.at) for mark in diagnostics.PANELS[0].build(View(snapshot)).marks if mark.label == "divergent"]


def test_flags_are_counted_and_marked_but_not_summarised(run):
    assert "divergent__" not in run.summary()
    assert run.result(burn_in=1000)["divergences"].value == 2 * 10
    (steps,) = marked(run.snapshot())
    np.testing.assert_allclose(steps, np.arange(100, 2001, 100), atol=8)  # A stretch of the plot is 8 steps wide.


def test_a_run_and_its_csv_are_the_same_draws(run, tmp_path):
    mcviz.register(Matrix())
    run.set(centre=2)
    run.advance(1000)
    write_csv(run.snapshot(), tmp_path / "a.csv")
    read = mcviz.diagnose(tmp_path / "a.csv")
    assert list(read) == list(run.summary())
    for name, ours in run.summary(0).items():
        assert (read[name].mean, read[name].mcse, read[name].draws) == (ours.mean, ours.mcse, ours.draws)
    assert read.draws.divergences() == run.snapshot().draws.divergences(0) == 20
    assert marked(read.snapshot)


def test_coda_has_neither_warm_up_nor_flags(run, tmp_path):
    index, *_ = write_coda(run.snapshot().draws, tmp_path / "a")
    read = mcviz.diagnose(index)
    assert list(read.trace) == list(run.summary())
    np.testing.assert_array_equal(read.trace["p"], run.trace["p"][:, WARM_UP:])


def test_any_number_of_chains_needs_no_experiment(tmp_path):
    x = np.random.default_rng(1).normal(size=(300, 40, 1))
    draws = Draws([Quantity("x", "x")], Trace({"x": 0}, x), 40, [Segment(0, Values({}))])
    summary = summarise_draws(draws)
    assert (summary["x"].mean, summary["x"].draws) == (pytest.approx(x.mean()), x.size)
    snapshot = Snapshot(None, Values({}), 0, 40, draws=draws)
    for panel in diagnostics.PANELS:
        assert panel.build(View(snapshot, summary=summary)).marks
    write_csv(snapshot, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(encoding="utf-8") as file:
        assert [int(row["chain"]) for row in csv.DictReader(file)] == np.arange(1, 301).repeat(40).tolist()


def test_a_summary_crosses_to_another_process():
    run = mcviz.Run("ising", size=4)
    run.advance(500)
    summary = run.summary()
    assert pickle.loads(pickle.dumps(summary)) == dict(summary)
