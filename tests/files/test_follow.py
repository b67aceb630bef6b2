"""Files that are still being written."""

import json
import os
import signal
import subprocess
import sys

import h5py
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcviz
from mcviz.core.reading import Choices, Question
from mcviz.engine import registry
from mcviz.files import long_tables
from mcviz.files.chains import read_chains
from mcviz.studies.diagnose import SPEC
from tests.files.test_chains import stan, text

DRAWS = np.random.default_rng(0).normal(size=(2, 60, 2)).round(6)


def following(*paths):
    return read_chains(paths, choices=Choices(follow=True)).follower


def append(path, content):
    with path.open("ab") as file:
        file.write(content if isinstance(content, bytes) else content.encode())


@settings(max_examples=15, deadline=None)
@given(st.lists(st.integers(1, 900), min_size=3, max_size=8), st.booleans())
def test_only_whole_rows_show_wherever_the_writer_pauses(tmp_path_factory, sizes, plain):
    content = (text(DRAWS[0], "θ,σ") if plain else stan(DRAWS[0], DRAWS[1, :9])).replace("\n", "\r\n").encode()
    follower, done = following(path := tmp_path_factory.mktemp("grows") / "a.csv"), 0
    for size in [*sizes, len(content)]:
        append(path, content[done : (done := done + size)])
        if (found := follower.look()).draws.size:
            np.testing.assert_array_equal(found.draws[0, :, :2], DRAWS[0, : found.lengths[0]])
    assert (found.lengths, follower.look() is found) == ([60], True)


def test_old_rows_are_not_read_again(tmp_path, monkeypatch):
    append(path := tmp_path / "a.csv", text(DRAWS[0], "x,y"))
    follower, added, add = following(path), [], long_tables.TableText.add
    monkeypatch.setattr(long_tables.TableText, "add", lambda self, more: (added.append(more), add(self, more)))
    append(path, "0.5,1.5\n0.25,2")
    assert (follower.look().lengths, added) == ([61], ["0.5,1.5\n"])


@pytest.mark.parametrize("rows", [10, 30, 60])
@pytest.mark.parametrize("replaced", [False, True])
def test_a_restarted_file_is_read_afresh(tmp_path, rows, replaced):
    append(path := tmp_path / "a.csv", text(DRAWS[0, :30], "x,y"))
    follower = following(path)
    if replaced:
        path.unlink()
        assert follower.look().notes == ["Waiting: a.csv does not exist yet."]
    path.write_text(text(DRAWS[1, :rows], "x,y"), "utf-8")
    np.testing.assert_array_equal(follower.look().draws[0], DRAWS[1, :rows])


def test_chains_join_as_their_warm_up_ends(tmp_path):
    paths = tmp_path / "a.csv", tmp_path / "b.csv"
    warming, _, rest = stan(DRAWS[1], DRAWS[0, :9]).partition("# Adapt")
    append(paths[0], stan(DRAWS[0]))
    append(paths[1], warming)
    with pytest.raises(Question, match="only warm-up rows: give --follow"):
        mcviz.diagnose(paths)
    follower = following(*paths)
    assert (follower.look().lengths, follower.look().notes[0]) == ([60], "Waiting: b.csv has only warm-up rows.")
    append(paths[1], f"# Adapt{rest}")
    np.testing.assert_array_equal(follower.look().draws[:, :, :2], DRAWS)


def test_a_bad_row_is_named_and_the_draws_stay(tmp_path):
    append(path := tmp_path / "a.csv", text(DRAWS[0], "x,y"))
    follower = following(path)
    append(path, "0.5,oops\n0.5,0.5\n")
    assert follower.look().lengths == [60]
    assert "line 62: 'oops'" in follower.look().notes[0]


def test_an_ensemble_that_grows_is_saved_as_it_stands(tmp_path):
    def write(steps):
        with h5py.File(tmp_path / "a.h5", "w") as file:
            file["mcmc/chain"] = DRAWS.swapaxes(0, 1)[:steps]

    write(10)
    study = registry.entry("diagnose").start(SPEC.resolve({"files": tmp_path / "a.h5", "follow": True}), seed=1)
    assert not study.refresh()
    write(60)
    assert study.refresh()
    study.save(tmp_path / "a.mcviz")
    loaded = mcviz.load(tmp_path / "a.mcviz")
    np.testing.assert_array_equal(loaded.draws.trace.array, DRAWS)
    assert not loaded.following


@pytest.mark.skipif(os.name == "nt", reason="Ctrl-C cannot be sent to one process")
def test_the_command_prints_each_new_state_and_writes_at_the_end(tmp_path):
    path, table = tmp_path / "a.csv", tmp_path / "table.csv"
    words = [sys.executable, "-m", "mcviz", "diagnose", "--follow", path, "--json", "--table", table]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as command:
        try:
            assert "does not exist yet" in command.stderr.readline()
            for rows, more in ((30, text(DRAWS[0, :30], "x,y")), (60, text(DRAWS[0, 30:]))):
                append(path, more)
                found = json.loads("".join(iter(lambda: command.stdout.readline() or "}\n", "}\n")) + "}")
                assert found["summary"]["x"]["mean"] == pytest.approx(DRAWS[0, :rows, 0].mean())
            command.send_signal(signal.SIGINT)
            assert command.wait(60) == 0
        finally:
            command.kill()
    assert table.read_text("utf-8-sig").splitlines()[1].startswith("x,")
