"""`mcviz.show`, and what the command line does with many quantities and with pinned files."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from types import SimpleNamespace

import numpy as np
import pytest

import mcviz
from mcviz.cli import showing
from mcviz.stats import summarise_draws
from tests import outside

DRAWS = np.random.default_rng(1).normal(size=(4, 500))


@pytest.fixture
def shown(monkeypatch, launches, tmp_path):
    """Calls `show`, with the other process's part done here, and gives the page that the window would open."""

    def start(*arguments):
        showing._open(*arguments)
        return SimpleNamespace(wait=lambda: 0)

    def show(*sources, **params):
        mcviz.show(*sources, **params)
        assert not list(temporary.iterdir())
        return launches[-1][-1][0][0]

    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(showing, "_start", start)
    monkeypatch.setattr(showing, "run_in_subprocess", lambda name: None)
    return show


def summary(page):
    return summarise_draws(page.experiment.snapshot().draws, page.view.get("burn_in"))


def test_a_run_is_shown_ready_to_go_on_and_a_saved_file_is_left_in_place(shown, tmp_path):
    (run := mcviz.Run("gibbs", derive="theta1 > 0")).advance(500)
    run.save(path := tmp_path / "run.mcviz")
    copies = [shown(run).experiment, shown(path).experiment]
    for one in (run, *copies):
        one.advance(10)
    assert all((one.trace["theta1 > 0"] == run.trace["theta1 > 0"]).all() for one in copies)
    assert path.exists()


def test_arrays_files_and_reports_are_shown_with_their_settings(shown, tmp_path):
    np.savetxt(path := tmp_path / "chain.txt", DRAWS[0])
    assert summary(shown(path, burn_in=100))["column 1"].mean == pytest.approx(DRAWS[0, 100:].mean())
    assert summary(shown({"a": DRAWS}, derive="b = 2*a"))["b"].mean == pytest.approx(2 * DRAWS.mean())
    assert summary(shown(mcviz.diagnose(DRAWS, burn_in=7)))["x"].mean == pytest.approx(DRAWS[:, 7:].mean())


def test_a_model_from_outside_and_bare_draws_keep_their_segment_and_burn_in(shown):
    mcviz.register(outside.Matrix)
    (run := mcviz.Run("matrix", chains=2, thin=2, derive="twice = 2*p[1,2]")).advance(300)
    run.set(centre=3)
    run.advance(1000)
    for source in (run, run.snapshot().draws):
        page = shown(source)
        assert page.experiment.spec.name == "diagnose"
        assert summary(page)["twice"].mean == pytest.approx(run.summary()["twice"].mean)


@pytest.mark.parametrize(
    ("sources", "params"),
    [((), {}), (("absent.csv",), {}), (("absent.mcviz",), {}), ((3,), {}), ((DRAWS,), {"burn_in": -1}),
     ((DRAWS,), {"derive": "y + 1"}), ((DRAWS,), {"colour": 1}), (("run",), {"rho": 0.1})],
)  # fmt: skip
def test_bad_input_is_refused_in_the_caller(shown, launches, sources, params):
    with pytest.raises(mcviz.InputError):
        shown(*([mcviz.Run("gibbs")] if params.get("rho") else sources), **params)
    assert not launches
    assert not os.listdir(tempfile.tempdir)  # noqa: PTH208


SCRIPT = """
import sys, mcviz
from mcviz.cli import showing
start = showing._start
showing._start = lambda *arguments: (child := start(*arguments), print(child.pid))[0]
mcviz.show({"a": [0.1, 0.5, 0.2, 0.9]})
assert not any(name.startswith(("PySide6", "pyqtgraph")) for name in sys.modules)
"""


def test_the_window_outlives_the_script_and_leaves_no_file(tmp_path):
    (temporary := tmp_path / "temporary").mkdir()
    environment = os.environ | {"TMPDIR": str(temporary), "XDG_CONFIG_HOME": str(tmp_path)}
    ended = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, timeout=120)
    assert (ended.returncode, ended.stderr) == (0, "")
    for _ in range(1200):
        if not (left := list(temporary.iterdir())):
            break
        time.sleep(0.05)
    os.kill(int(ended.stdout), signal.SIGTERM)  # It raises if the process has gone.
    assert not left


def write(path, draws):
    np.savetxt(path, np.column_stack(list(draws.values())), delimiter=",", header=",".join(draws), comments="")


def test_the_worst_of_many_quantities_are_printed(cli):
    rng = np.random.default_rng(1)
    draws = {f"v.{i + 1}": rng.normal(size=400) for i in range(150)}
    write("many.csv", draws | {"v.140": draws["v.140"].cumsum()})

    def rows(flags):
        return [line.split()[0] for line in cli(f"diagnose many.csv {flags}").out.splitlines() if line.startswith("v.")]

    assert (len(usual := rows("")), usual[99:101]) == (110, ["v.100", "v.140"])
    assert rows("--worst-first")[0] == "v.140"
    assert rows("--group") == ["v.140,"]
    assert rows("--search v.15") == ["v.15", "v.150"]


def test_files_and_runs_are_pinned_against_each_other(cli, tmp_path):
    for chain in (0, 1):
        write(f"fit_{chain}.csv", {"theta1": DRAWS[chain] + 5, "other": DRAWS[chain + 2]})
    out = cli("run gibbs --steps 2000 --level 0.8 --pin 'fit_*.csv' --save run.mcviz --table both.csv").out
    pinned = next(line for line in out.splitlines() if line.startswith("theta1 "))
    assert "fit_0.csv and fit_1.csv" in pinned
    assert f" {DRAWS[:2].mean() + 5:.3f} " in pinned
    assert "other,fit_0.csv" in (tmp_path / "both.csv").read_text(encoding="utf-8-sig")
    cli("diagnose fit_0.csv --pin run.mcviz --pin fit_1.csv --panel forest --plot forest.svg")
    assert "Pinned: Gibbs" in (tmp_path / "forest.svg").read_text(encoding="utf-8")
    assert "cannot pin fit_0.csv" in cli("run annealing --steps 5 --pin fit_0.csv", 2).err
