"""Small files that were once misread or refused, each with its right result."""

from pathlib import Path

import numpy as np
import pytest

import mcviz
from mcviz.core.reading import Question

CASES = Path(__file__).parent / "cases"


def diagnose(name, **options):
    return mcviz.diagnose(CASES / name, **options)


def pumps(name, **options):
    return mcviz.Run("pumps", data=CASES / name, **options)


@pytest.mark.parametrize("name", ["weighted.1.txt", "weighted-bare_1.txt", "weighted-bare.paramnames"])
def test_weights_are_applied(name):
    found = diagnose(name)
    assert (list(found), found.trace.rows) == (["minuslogpost", "rate"], 6000)
    assert found["rate"].mean == pytest.approx(1.017, abs=5e-4)


def test_flattened_walkers_are_a_question_whose_answer_gives_the_ensemble():
    with pytest.raises(Question, match=r"rows 32 apart.*--walkers 32.*--walkers 1 "):
        diagnose("walkers-flat.csv")
    flat, labelled = diagnose("walkers-flat.csv", walkers=32), diagnose("walkers-labelled.csv")
    np.testing.assert_array_equal(flat.trace.array, labelled.trace.array)
    assert (flat.draws.walkers, labelled.draws.walkers, flat.trace.array.shape) == (32, 32, (32, 200, 1))
    assert flat["a"].rhat == pytest.approx(1.199, abs=5e-4)
    assert flat.verdict.startswith("Not long enough")
    assert diagnose("walkers-flat.csv", walkers=1).trace.array.shape == (1, 6400, 1)


@pytest.mark.parametrize(
    ("name", "shape", "thin", "walkers", "names"),
    [
        ("replicates.log", (2, 500), 1, 1, ["rate"]),
        ("appended-batches.csv", (1, 600), 1, 1, ["x"]),
        ("repeated-state.log", (1, 99), 1000, 1, ["lnL"]),
        ("walkers-200.csv", (200, 25), 1, 200, ["a"]),
        ("CODAindex_run2.txt", (1, 30), 1, 1, ["a", "b"]),
        ("CODAchain_run2.txt", (1, 30), 1, 1, ["a", "b"]),
        ("ragged.log", (1, 30), 1, 1, ["Posterior"]),
        ("draws.npy", (1, 50), 1, 1, ["column 1", "column 2"]),
        ("draws.h5", (4, 25), 1, 4, ["x[1]"]),
    ],
)
def test_layouts(name, shape, thin, walkers, names):
    found = diagnose(name)
    assert (found.trace.array.shape[:2], found.trace.thin, found.draws.walkers) == (shape, thin, walkers)
    assert list(found) == names


def test_replicates_disagree_and_batches_do_not():
    assert diagnose("replicates.log")["rate"].rhat == pytest.approx(1.739, abs=5e-4)
    found = diagnose("appended-batches.csv")["x"]
    assert (found.rhat, found.mean) == pytest.approx((1.001, 0.139), abs=5e-4)


def test_what_is_left_out_is_named():
    assert "line 51" in diagnose("repeated-state.log").notes[0]
    assert "k[1]" in diagnose("ragged.log").notes[0]


def test_names_with_commas():
    means = {name: found.mean for name, found in diagnose("comma-names.csv").items()}
    assert means == pytest.approx({"S[1,1]": 0.966, "S[2,1]": 2.023, "mu": 2.999, "deviance": 100.002}, abs=6e-4)


def test_independent_draws_are_long_enough():
    assert diagnose("independent-skewed.csv").verdict.startswith("Long enough")
    rare = diagnose("rare-indicator.csv")
    assert (rare["z"].status, rare.verdict[:11]) == ("too rare", "Long enough")


def test_a_year_is_not_the_operating_time():
    run = pumps("period-and-hours.csv")
    assert run.params.data["time"].sum() == 10_950
    assert run.params.data.reading.columns == {
        "unit": "name", "period": "ignored", "operating hours": "time", "failures": "failures",
    }  # fmt: skip
    assert pumps("period-and-hours.csv", column={"period": "time"}).params.data["time"].sum() == 8078


def test_a_unit_that_never_ran_is_left_out():
    data = pumps("zero-time.csv").params.data
    assert (data["name"].tolist(), data["time"].tolist()) == (["A", "C"], [12, 30])
    assert str(data.reading).endswith("no time and no failures: B.")


def test_a_workbook_serves_wherever_a_table_does():
    data = pumps("failures.xlsx").params.data
    assert (data["failures"].sum(), data["time"].sum()) == (8, 46)
    np.testing.assert_array_equal(diagnose("failures.xlsx").trace["time"][0], data["time"])
