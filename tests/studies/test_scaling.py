"""A scan's reweighted curves and exponents, for both models."""

import csv
import json

import numpy as np
import pytest

import mcviz
from mcviz.cli import main
from mcviz.sim import potts
from mcviz.studies.scan import SPEC, analysis
from mcviz.studies.scan.curves import jackknife
from scripts.make_fixtures import FIXTURES
from tests.exactness import SIGMAS

QUICK = {"sizes": (8, 12, 24), "temperatures": (2.25, 2.3), "steps": 2000, "focus": 2}


@pytest.mark.parametrize(("q", "size", "temperatures"), [(3, 4, [0.95, 1.05]), (7, 3, [0.8, 0.9])])
def test_points_and_curves_equal_enumeration(q, size, temperatures):
    study = mcviz.scan(size, temperatures, q=q, steps=20_000, focus=1)
    for row in study.points:
        for name in ("energy", "order", "specific_heat", "susceptibility", "binder"):
            known = potts.SPEC.exact(potts.SPEC.resolve({"q": q, "size": size, "temperature": row["temperature"]}))
            assert abs(row[name] - known[name].mean) < SIGMAS * row[f"{name}_mcse"]
    between, found = np.linspace(temperatures[0] - 0.03, temperatures[1] + 0.03, 5), study.snapshot().analysis
    for name, values in found.curves[size].at(between).items():
        laws = (potts.SPEC.exact(potts.SPEC.resolve({"q": q, "size": size, "temperature": t})) for t in between)
        known = np.array([law[found.column(name)].mean for law in laws])
        assert (abs(values[:, 0] - known) < SIGMAS * jackknife(values)).all()
        assert (jackknife(values) < 0.06 * abs(known)).all()


def test_three_colours_have_their_own_exponents():
    study = mcviz.scan([8, 16, 32], [0.99, 1.0], model="potts", steps=10_000)
    assert abs(study.tc.mean - 1 / np.log(1 + 3**0.5)) < 3 * study.tc.mcse < 0.003
    for name, known in {"gamma_over_nu": 26 / 15, "beta_over_nu": 2 / 15, "nu": 5 / 6}.items():
        assert abs(study.exponents[name].mean - known) < 3 * study.exponents[name].mcse < 0.09


def test_the_fit_does_not_know_the_exact_values(monkeypatch):
    study = mcviz.scan(**QUICK)
    false = analysis.lattice_of(study.params)._replace(critical=9.0, exponents={})
    for module in (analysis, analysis.critical):
        monkeypatch.setattr(module, "lattice_of", lambda p: false)
    blind = analysis.Analysis(study.params, study.snapshot().finished)
    monkeypatch.undo()
    assert (blind.tc, blind.exponents) == (study.tc, study.exponents)
    assert blind.exponents["nu"].mcse


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"sizes": (8, 24)}, "three sizes"),
        ({"sizes": (4, 8, 12, 16)}, "three sizes"),
        ({"temperatures": (2.8, 3)}, "not found Tc"),
        ({"temperatures": (2.0, 2.6)}, "add temperatures"),
        ({"algorithm": "metropolis", "steps": 500}, "not converged"),
        ({"q": 4, "temperatures": (0.91,)}, "logarithms"),
        ({"q": 8, "sizes": (8,), "temperatures": (0.75,)}, "first order"),
    ],
)
def test_an_exponent_that_cannot_be_believed_has_a_reason_and_no_error(changes, words):
    for exponent in mcviz.scan(**QUICK | changes).exponents.values():
        assert (exponent.mcse, words in exponent.note) == (None, True), exponent.note


def test_a_model_brings_its_temperatures_but_typed_ones_stay():
    p = SPEC.resolve({"q": 8})
    assert (p.model, p.temperatures[0] < 1 / np.log(1 + 8**0.5) < p.temperatures[-1]) == ("potts", True)
    typed = SPEC.resolve({"temperatures": "0.7 0.8"}, p)
    assert SPEC.resolve({"sizes": 4, "q": 8}, typed).temperatures == (0.7, 0.8)
    assert SPEC.resolve({"model": "ising"}, typed).temperatures == SPEC.resolve({}).temperatures


def test_a_larger_grid_keeps_the_points_of_its_own_model_only():
    old = mcviz.scan(4, [1.0], q=3, steps=200)
    for changes, kept in (({"sizes": (4, 6), "temperatures": (1.0, 1.1)}, 1), ({"q": 4, "temperatures": 1.0}, 0)):
        (new := old.restarted(**changes)).inherit(old)
        assert new.step == kept


@pytest.mark.parametrize("folder", ["0.1.0", "format-2"])
def test_an_older_file_says_what_its_exponents_lack(folder):
    study = mcviz.load(FIXTURES / folder / "scan.mcviz")
    assert (study.params.model, study.exponents["nu"].mcse) == ("ising", None)
    assert {(row["temperature"], "run the scan again" in row["note"]) for row in study.peaks} == {(None, True)}


def test_everything_exports(tmp_path, capsys):
    words = ["scan", "--sizes", "8", "12", "24", "--temperatures", "2.25", "2.3", "--steps", "2000", "--focus", "2"]
    files = {key: tmp_path / f"{key}.csv" for key in ("exponents", "peaks", "curves", "collapse", "table")}
    flags = [word for key, path in files.items() for word in (f"--{key}", str(path))]
    assert main([*words, *flags, "--collapse-nu", "0.5", "--json", "--quiet", "--save", str(tmp_path / "a.mcviz")]) == 0
    printed = json.loads(capsys.readouterr().out)
    rows = {key: list(csv.DictReader(path.read_text("utf-8-sig").splitlines())) for key, path in files.items()}
    found = {row["quantity"]: (float(row["mean"]), float(row["mcse"])) for row in rows["exponents"]}
    assert found == {k: (v["mean"], v["mcse"]) for k, v in {"tc": printed["tc"], **printed["exponents"]}.items()}
    assert mcviz.load(tmp_path / "a.mcviz").exponents["nu"].mcse == found["nu"][1]
    written = [row["note"] or float(row["temperature"]) for row in rows["peaks"]]
    assert written == [row["note"] or row["temperature"] for row in printed["peaks"]]
    assert float(rows["table"][0]["T"]) == pytest.approx(found["tc"][0], abs=found["tc"][1])
    first, point = rows["collapse"][0], printed["points"][0]
    assert float(first["scaled_temperature"]) == pytest.approx((2.25 - printed["tc"]["exact"]) * 64)
    assert float(first["scaled_susceptibility"]) == pytest.approx(point["susceptibility"] / 8**1.75)
    assert abs(float(rows["curves"][0]["binder"]) - point["binder"]) < SIGMAS * point["binder_mcse"]
