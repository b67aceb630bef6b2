"""A finished file is never lost. Windows refuses to rename a file that is open, which is imitated here."""

import errno
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

import mcviz
from mcviz.files.coda import write_coda


@pytest.fixture
def lock(monkeypatch):
    locked, replace = set(), Path.replace

    def refusing(source, target):
        if {source.name, Path(target).name} & locked:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    return locked.add


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir()}


def test_a_result_whose_target_is_locked_is_kept_beside_it(cli, lock):
    cli("run coin --steps 9 --csv wanted.csv")
    for name in ("a.csv", "new-a.csv"):
        Path(name).write_bytes(b"earlier")
    lock("a.csv")
    assert "new2-a.csv" in cli("run coin --steps 9 --csv a.csv", status=1).err
    found = contents()
    assert found.pop("new2-a.csv") == found.pop("wanted.csv")
    assert found == dict.fromkeys(("a.csv", "new-a.csv"), b"earlier")


@pytest.mark.parametrize("locked", ["aindex.txt", "achain1.txt", "achain2.txt"])
def test_coda_files_are_never_a_mixture_of_two_runs(cli, lock, locked):
    cli("run coin --steps 5 --chains 2 --coda a")
    before = contents()
    lock(locked)
    (run := mcviz.Run("coin", chains=2)).advance(9)
    with pytest.raises(mcviz.InputError, match=r"new-aindex\.txt"):
        write_coda(run.snapshot().draws, "a")
    assert {name: text for name, text in contents().items() if not name.startswith("new-")} == before
    assert mcviz.diagnose("new-aindex.txt").trace.array.shape == (2, 9, 2)


def test_a_target_that_is_open_elsewhere_is_refused_before_the_work(cli, monkeypatch):
    Path("a.csv").write_bytes(b"earlier")
    opened = Path.open

    def refusing(path, mode="r", *rest, **options):
        if path.name == "a.csv" and "+" in mode:
            raise PermissionError(errno.EACCES, "Permission denied")
        return opened(path, mode, *rest, **options)

    monkeypatch.setattr(Path, "open", refusing)
    assert "open in another program" in cli("run two-state --steps 1e15 --csv a.csv", status=2).err


@pytest.mark.parametrize("output", ["--csv a.csv", "--save a.mcviz", "--coda a"])
def test_a_full_disk_is_found_before_the_run(cli, monkeypatch, output):
    cli(line := f"run pumps --steps 50000 {output}")
    size = sum(map(len, contents().values()))
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=int(0.8 * size)))
    assert " MB, and " in cli(line, status=2).err
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=int(1.2 * size)))
    cli(line)
