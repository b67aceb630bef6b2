import shutil
import subprocess

import numpy as np
import pytest

from mcviz import InputError, Run
from mcviz.files import coda
from mcviz.files.coda import write_coda


@pytest.fixture
def run():
    run = Run("pumps", chains=2, thin=3)
    run.advance(100)
    run.set(alpha=2)
    run.advance(200)
    return run


@pytest.mark.parametrize("cells", [10, 200, 10**6])
def test_every_value_of_the_current_segment_is_written_exactly(run, tmp_path, monkeypatch, cells):
    monkeypatch.setattr(coda, "CELLS", cells)
    index, *chains = write_coda(run.snapshot().draws, tmp_path / "a")
    assert [path.name for path in (index, *chains)] == ["aindex.txt", "achain1.txt", "achain2.txt"]
    for line, name in zip(index.read_text("utf-8").splitlines(), run.trace, strict=True):
        written, first, last = line.split()
        assert written == name
        for path, draws in zip(chains, run.trace[name], strict=True):
            steps, values = np.loadtxt(path)[int(first) - 1 : int(last)].T
            np.testing.assert_array_equal(steps, np.arange(102, 301, 3))
            np.testing.assert_array_equal(values, draws[33:])


def test_a_refused_export_changes_nothing(run, tmp_path):
    write_coda(run.snapshot().draws, tmp_path / "a")
    (tmp_path / "bchain2.txt").mkdir()
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()}
    single = run.restarted(chains=1)
    with pytest.raises(InputError, match="no step has been recorded"):
        write_coda(single.snapshot().draws, tmp_path / "c")
    single.advance(10)
    with pytest.raises(InputError, match="more chains"):
        write_coda(single.snapshot().draws, tmp_path / "a")
    with pytest.raises(InputError, match="not a regular file"):
        write_coda(run.snapshot().draws, tmp_path / "b")
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
def test_r_reads_it(run, tmp_path):
    write_coda(run.snapshot().draws, tmp_path / "a")
    script = """if (!requireNamespace("coda", quietly = TRUE)) quit(status = 77)
        x <- coda::mcmc.list(lapply(c("achain1.txt", "achain2.txt"), coda::read.coda, "aindex.txt", quiet = TRUE))
        cat(coda::nchain(x), start(x), end(x), coda::thin(x), format(colMeans(as.matrix(x)), digits = 15))"""
    done = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    if done.returncode == 77:
        pytest.skip("R's coda is not installed")
    expected = [2, 102, 300, 3, *run.trace.array[:, 33:].mean(axis=(0, 1))]
    assert list(map(float, done.stdout.split())) == pytest.approx(expected, rel=1e-12), done.stderr
