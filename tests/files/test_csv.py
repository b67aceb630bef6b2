import csv
import errno
import os
import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import polars
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcviz import InputError, Run
from mcviz.core.params import Number, Text, Values
from mcviz.core.spec import Snapshot
from mcviz.core.trace import Trace
from mcviz.files.csv import streaming, write_csv
from mcviz.sim.two_state import TwoState


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_rows_carry_their_chain_step_segment_and_settings(tmp_path):
    run = Run("two-state", chains=2, thin=2)
    run.advance(4)
    run.set(alpha=0.1)
    run.set(alpha=0.5)  # No step was taken in between, so no segment is left empty.
    run.advance(1)
    run.set(beta=1)
    run.advance(3)
    write_csv(run.snapshot(), tmp_path / "a.csv")
    header, *rows = read(tmp_path / "a.csv")
    assert header == ["chain", "step", "segment", "x", "x_independent", "alpha", "beta"]
    one_chain = [
        ["2", "1", "0.75", "0.25"],
        ["4", "1", "0.75", "0.25"],
        ["6", "3", "0.5", "1.0"],
        ["8", "3", "0.5", "1.0"],
    ]
    assert [row[:3] + row[5:] for row in rows] == [[chain, *row] for chain in "12" for row in one_chain]
    assert [int(row[3]) for row in rows] == run.trace["x"].ravel().tolist()


def test_a_run_with_no_steps_is_a_header(tmp_path):
    write_csv(Run("two-state").snapshot(), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"chain,step,segment,x,x_independent,alpha,beta\n"


@given(st.data(), st.sampled_from([32, 64]))
def test_every_float_comes_back_exactly(tmp_path_factory, data, width):
    values = np.array(data.draw(st.lists(st.floats(width=width), min_size=1, max_size=40)), f"f{width // 8}")
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    run = Run("two-state").snapshot()
    write_csv(replace(run, draws=replace(run.draws, trace=Trace({"x": 0}, values[None, :, None]))), path)
    assert [repr(float(row[3])) for row in read(path)[1:]] == [repr(float(value)) for value in values]


class Talkative(TwoState):
    class params(TwoState.params):
        note = Text("", "", "plain")
        x = Number("", "", -1.0, -1, 1)
        idle = Number("", "", 0.0, 0, 1, when=lambda p: False)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [("=1+1", "'=1+1"), ("-(x^2)/2", "'-(x^2)/2"), ('max(x, "y")', 'max(x, "y")'), ("a\rb\nβ", "a\rb\nβ"), ("", "")],
)
def test_text_stays_text_and_no_column_is_named_twice(tmp_path, typed, shown):
    run = Run(Talkative(), note=typed)
    run.advance(1)
    write_csv(run.snapshot(), tmp_path / "a.csv")
    header, row = read(tmp_path / "a.csv")
    assert dict(zip(header[7:], row[7:], strict=True)) == {"note": shown, "x_setting": "-1.0"}


def test_thousands_of_segments_across_blocks(tmp_path):
    run = Run("two-state")
    alphas = np.linspace(0, 1, 2000)
    for alpha in alphas:
        run.set(alpha=alpha)
        run.advance(100)
    write_csv(run.snapshot(), tmp_path / "a.csv")
    table = polars.read_csv(tmp_path / "a.csv")
    assert np.array_equal(table["alpha"], alphas.repeat(100))
    assert np.array_equal(table["segment"], np.arange(1, 2001).repeat(100))
    assert np.array_equal(table["step"], np.arange(1, 200_001))
    assert np.array_equal(table["x"], run.trace["x"][0])


def test_memory_does_not_grow_with_the_trace(tmp_path):
    run = Run("two-state")
    run.advance(3_000_000)
    tracemalloc.start()
    write_csv(run.snapshot(), tmp_path / "a.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < (tmp_path / "a.csv").stat().st_size / 5


@pytest.mark.parametrize("thin", [1, 3])
def test_a_streamed_file_is_the_same_file(tmp_path, thin):
    whole, sparse = Run("gibbs", chains=3, thin=thin), Run("gibbs", chains=3, thin=100)
    whole.advance(500)
    write_csv(whole.snapshot(), tmp_path / "whole.csv")
    with streaming(sparse.snapshot(), tmp_path / "streamed.csv", thin) as stream:
        for steps in (1, 7, 492):
            sparse.advance(steps, watch=stream)
    assert (tmp_path / "streamed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert len(list(tmp_path.iterdir())) == 2


def test_a_full_disk_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    (tmp_path / "a.csv").write_text("earlier")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_csv(Run("two-state").snapshot(), tmp_path / "a.csv")
    assert [path.read_text("utf-8") for path in tmp_path.iterdir()] == ["earlier"]


@dataclass(frozen=True)
class Results(Snapshot):
    def columns(self):
        return {"=name": ["@a", "b"], "mean": np.array([0.1 + 0.2, np.nan]), "n": [-3, None], "ok": [True, np.False_]}


def test_a_study_writes_its_columns(tmp_path):
    write_csv(Results(TwoState(), Values({}), 1, 2), tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_bytes() == b"'=name,mean,n,ok\n'@a,0.30000000000000004,-3,TRUE\nb,,,FALSE\n"
