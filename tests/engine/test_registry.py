"""Models from outside the package."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import PIL.Image
import pytest

import mcviz
from mcviz import InputError
from mcviz.engine import registry
from mcviz.files.replay import replay
from mcviz.reproduce import as_command
from tests.engine.test_damaged import repack
from tests.exactness import assert_mean
from tests.outside import QUEUE, Matrix, register_queue, variant


def test_the_manuals_model_is_short_and_right():
    assert len(QUEUE.splitlines()) <= 42
    register_queue()
    run = mcviz.Run("queue", load=0.8, chains=2)
    run.advance(2_000_000)
    assert_mean(run.trace["length"], 4, resolves=0.06)
    assert (run.summary()["length"].exact, run.summary()["length"].status) == (pytest.approx(4), "ok")
    assert as_command(run) == "mcviz --tab queue --load 0.8 --seed 1 --chains 2"


def test_it_saves_opens_continues_and_replays(tmp_path):
    mcviz.register(Matrix)
    run = mcviz.Run("matrix", rows=4, chains=2)
    run.advance(70)
    run.set(centre=3)
    run.advance(20)
    run.save(tmp_path / "a.mcviz")
    opened = mcviz.load(tmp_path / "a.mcviz")
    for each in (run, opened):
        each.advance(60)
    np.testing.assert_array_equal(opened.trace.array, run.trace.array)
    assert opened.segments == run.segments == replay(opened).segments


@pytest.mark.parametrize("name", ["queue", "matrix"])
def test_it_has_every_command(cli, name):
    register_queue(), mcviz.register(Matrix())
    assert name in cli("--help").out
    found = cli(f"run {name} --steps 900 --json --csv a.csv --coda a --table a.tex --plot a.png --save a.mcviz").json
    assert cli("replay a.mcviz --json").json["summary"].keys() == found["summary"].keys()
    cli(f"run {name} --steps 200 --seed 2 --pin a.mcviz --panel diagnostics --plot b.png --animation b.gif --frames 2")
    with PIL.Image.open("a.png") as picture:
        assert len(picture.getcolors(10**6)) > 100
    assert cli(f"error --model {name} --replicates 10 --steps 300 --json").json["result"]["n"] == 100


def test_a_file_names_the_model_that_it_needs(tmp_path):
    mcviz.Run(Matrix()).save(tmp_path / "a.mcviz")
    with pytest.raises(InputError, match=r"needs the model 'matrix'.*install or register") as refusal:
        mcviz.load(tmp_path / "a.mcviz")
    assert "damaged" not in str(refusal.value)


@pytest.mark.parametrize("name", ["trap", "trap:SPEC", "trap.SPEC", "../trap", "mcviz.sim.coin:SPEC"])
def test_a_file_cannot_choose_an_import(tmp_path, monkeypatch, name):
    (tmp_path / "trap.py").write_text("raise SystemExit('imported')", encoding="utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    mcviz.Run("coin").save(tmp_path / "a.mcviz")
    with pytest.raises(InputError, match="unknown here"):
        mcviz.load(repack(tmp_path / "a.mcviz", tmp_path / "b.mcviz", model=name))


def test_registering_again_replaces_the_model():
    for title in ("first", "second"):
        mcviz.register(variant(title=title))
    assert (registry.model("matrix").title, registry.models().count("matrix")) == ("second", 1)


def test_an_installed_package_is_found_and_a_broken_one_harms_nothing(tmp_path):
    about = tmp_path / "queues-1.0.dist-info"
    about.mkdir()
    for path, text in {
        tmp_path / "queues.py": QUEUE.replace("mcviz.register(Queue())", "open('imported', 'w').close()"),
        about / "METADATA": "Metadata-Version: 2.1\nName: queues\nVersion: 1.0\n",
        about / "entry_points.txt": "[mcviz.models]\nqueue = queues:Queue\nlost = absent:Model\ncoin = absent:Coin\n",
    }.items():
        path.write_text(text, encoding="utf-8")

    def command(line):
        path = os.pathsep.join(filter(None, (str(tmp_path), os.environ.get("PYTHONPATH"))))
        words, environment = [sys.executable, "-m", "mcviz", *line.split()], {**os.environ, "PYTHONPATH": path}
        return subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8")

    assert "queue" in command("--help").stdout
    assert command("run coin --steps 5").returncode == 0
    assert not (tmp_path / "imported").exists()
    assert command("run queue --steps 50 --save a.mcviz").returncode == 0
    assert json.loads(command("resume a.mcviz --steps 7 --json").stdout)["steps"] == 57
    assert command("error --model queue --replicates 10 --steps 300").returncode == 0
    assert "installed model lost (absent:Model) cannot be used: No module" in command("run lost").stderr
    with zipfile.ZipFile(tmp_path / "a.mcviz") as file:
        assert b"queues" not in file.read("mcviz.json")
