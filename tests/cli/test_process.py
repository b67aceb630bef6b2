"""What only a process of its own can show: imports, signals and pipes."""

import os
import signal
import subprocess
import sys
from functools import partial
from importlib.metadata import version

import pytest

import mcviz

MCVIZ = [sys.executable, "-m", "mcviz"]
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def imported(folder, *words):
    code = (
        "import sys, types; from mcviz.cli import main; "
        "sys.modules['mcviz.ui.app'] = types.SimpleNamespace(launch=lambda *_: 0); "
        "assert main(sys.argv[1:]) == 0; print(*sys.modules, file=sys.stderr)"
    )
    result = subprocess.run([sys.executable, "-c", code, *words], cwd=folder, check=True, encoding="utf-8", **PIPES)
    return set(result.stderr.split())


@pytest.mark.parametrize("words", [["--help"], ["--version"], [], ["--tab", "ising", "--seed", "3"]])
def test_help_and_the_bare_window_load_no_model(tmp_path, words):
    assert not imported(tmp_path, *words) & {"numpy", "numba", "PySide6"}


def test_a_run_never_loads_qt(tmp_path):
    modules = imported(tmp_path, "run", "two-state", "--steps", "5", "--plot", "a.png")
    assert "matplotlib" in modules
    assert not modules & {"PySide6", "pyqtgraph", "mcviz.ui", "matplotlib.pyplot"}


def test_version():
    assert subprocess.check_output([*MCVIZ, "--version"], encoding="utf-8") == f"mcviz {version('mcviz')}\n"


def test_a_pipe_gets_utf_8_whatever_the_code_page():
    words = "run gibbs --start1 -9 --steps 3"
    out = subprocess.check_output([*MCVIZ, *words.split()], env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "θ₁ = −9" in out.decode()


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("stop", ["SIGINT", "SIGHUP"])
def test_being_stopped_keeps_earlier_files_and_the_work_so_far(tmp_path, stop):
    for name in ("a.csv", "a.mcviz"):
        (tmp_path / name).write_text("earlier")
    words = "run two-state --steps 1e12 --thin 1e6 --csv a.csv --save a.mcviz"
    heed = partial(signal.signal, getattr(signal, stop), signal.SIG_DFL)  # The tests may be run under nohup.
    with subprocess.Popen([*MCVIZ, *words.split()], cwd=tmp_path, preexec_fn=heed, **PIPES) as process:
        try:
            bar = process.stderr.read(12)
            process.send_signal(getattr(signal, stop))
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, out, bar) == (130, b"", b"\rtwo-state: ")
    rest = 10**12 - mcviz.load(tmp_path / "a-interrupted.mcviz").step
    assert err.endswith(f"`mcviz resume a-interrupted.mcviz --steps {rest} --save a.mcviz` carries on\n".encode())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-interrupted.mcviz", "a.csv", "a.mcviz"]
    assert (tmp_path / "a.csv").read_text("utf-8") == (tmp_path / "a.mcviz").read_text("utf-8") == "earlier"
    assert f"after {mcviz.load(tmp_path / 'a-interrupted.mcviz').step:,} steps".encode() in err


def test_a_closed_pipe_is_quiet_and_loses_no_file(tmp_path):
    with subprocess.Popen(
        [*MCVIZ, "run", "two-state", "--steps", "5", "--save", "a"], cwd=tmp_path, **PIPES
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)
    assert mcviz.load(tmp_path / "a").step == 5
