"""Chains from files, derived from, saved, pinned and followed on the command line."""

import json

import numpy as np
import pytest
import xarray

import mcviz
from mcviz.cli import main
from mcviz.core.respelling import spellings
from mcviz.engine import registry

NOISE = np.random.default_rng(3).normal(size=(3, 2000))


def write(path, **columns):
    np.savetxt(path, np.column_stack(list(columns.values())), delimiter=",", header=",".join(columns), comments="")
    return str(path)


def test_derived_quantities_reach_netcdf_and_coda(tmp_path):
    path, out = write(tmp_path / "a.csv", a=NOISE[0], b=NOISE[1]), tmp_path / "out.nc"
    assert main(["diagnose", path, "--derive", "d = a - b", "--netcdf", str(out), "--coda", str(tmp_path / "c")]) == 0
    with xarray.open_dataset(out, group="posterior", engine="h5netcdf") as posterior:
        assert posterior["d"].to_numpy()[0] == pytest.approx(NOISE[0] - NOISE[1])
    assert mcviz.diagnose(tmp_path / "cindex.txt").trace["d"][0] == pytest.approx(NOISE[0] - NOISE[1])


@pytest.mark.parametrize(
    ("own", "others", "matched"),
    [
        ("b.1 b.2", "b[0] b[1]", {"b.1": "b[0]", "b.2": "b[1]"}),
        ("b[0] b[1]", "b[1] b[2]", {"b[0]": "b[1]", "b[1]": "b[2]"}),
        ("m[0,0] m[0,1]", "m.1.1 m.1.2", {"m[0,0]": "m.1.1", "m[0,1]": "m.1.2"}),
        ("b.1 b.2", "b[1] b[2] b[3]", {"b.1": "b[1]", "b.2": "b[2]"}),
        ("b[2] b[3]", "b[1] b[2]", {}),
        ("b[Ayr] b[Bath]", "b[1] b[2]", {}),
    ],
)
def test_arrays_that_count_from_0_and_from_1_are_lined_up(own, others, matched):
    assert spellings(own.split(), others.split()) == matched


def test_a_saved_burn_in_holds_when_resumed_and_when_pinned(tmp_path, capsys):
    far, saved = write(tmp_path / "far.csv", a=NOISE[0] + 30 * (np.arange(2000) < 300)), str(tmp_path / "far.mcviz")
    main(["diagnose", far, "--burn-in", "600", "--save", saved])
    capsys.readouterr()
    main(["resume", saved, "--json"])
    assert json.loads(capsys.readouterr().out)["summary"]["a"]["mean"] == pytest.approx(NOISE[0, 600:].mean())
    main(["diagnose", write(tmp_path / "near.csv", a=NOISE[1]), "--pin", saved])
    assert capsys.readouterr().out.count("] Verdict: Long enough") == 2


@pytest.mark.parametrize("shift", [0, 9])
def test_draws_that_are_cut_to_even_out_the_chains_still_count_against_them(shift):
    late, short, gap = np.arange(2000) >= 1300, NOISE[2, :300] + shift, np.where(np.arange(2000) < 700, np.nan, 0)
    for chains in (
        [NOISE[0, :1300], NOISE[1] + shift * late],
        [NOISE[0], NOISE[1], short],
        [NOISE[0] + shift * late, NOISE[1] + gap],
    ):
        report = mcviz.diagnose({"a": chains})
        assert (report["a"].status, report.verdict.startswith("Long")) == (
            ("not converged", False) if shift else ("ok", True)
        )


def test_derived_quantities_and_a_chosen_chain_wait_for_followed_files(tmp_path):
    paths, entry = [tmp_path / "1.csv", tmp_path / "2.csv"], registry.entry("diagnose")
    given = {"files": paths, "follow": True, "derive": "d = b - a; e = c", "chain": 2}
    study = entry.start(entry.spec.resolve(given), seed=1)
    for path in paths:
        assert not study.snapshot().draws.quantities
        write(path, a=NOISE[paths.index(path)], b=NOISE[2])
        study.refresh()
    draws = study.snapshot().draws
    assert draws.trace["d"][0] == pytest.approx(NOISE[2] - NOISE[1])
    assert "cannot give e = c" in " ".join(draws.notes)
    for path in paths:
        path.write_bytes(b"")
    study.refresh()
    assert not study.snapshot().draws.quantities


def test_emcees_own_shape_is_read_in_memory_once_its_walkers_are_known():
    steps = NOISE.reshape(500, 12)
    with pytest.raises(mcviz.InputError, match="walkers=12"):
        mcviz.diagnose({"x": steps})
    assert (mcviz.diagnose({"x": steps}, walkers=12).trace["x"] == steps.T).all()


def test_a_pin_with_two_readings_says_how_to_settle_it(tmp_path, capsys):
    weighted = write(tmp_path / "w.csv", weight=np.exp(NOISE[0]), a=NOISE[1])
    assert main(["diagnose", write(tmp_path / "a.csv", a=NOISE[2]), "--pin", weighted]) == 2
    assert "pin the saved file" in capsys.readouterr().err


def test_a_forest_rings_a_pins_unreliable_estimates_and_says_what_the_rings_mean(tmp_path):
    drifting, figure = write(tmp_path / "drift.csv", a=NOISE[0].cumsum()), tmp_path / "forest.csv"
    words = ["diagnose", write(tmp_path / "a.csv", a=NOISE[1]), "--pin", drifting, "--panel", "forest"]
    assert main([*words, "--plot-csv", str(figure), "--plot", str(tmp_path / "forest.svg")]) == 0
    assert any("drift" in line and "not yet reliable" in line for line in figure.read_text("utf-8").splitlines())
    assert "not yet reliable" in (tmp_path / "forest.svg").read_text("utf-8")
