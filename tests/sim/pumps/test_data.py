import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mcviz import InputError, Run
from mcviz.sim.pumps.data import read_text


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("failures,time\n5,94.32\n0,1500", "1 2"),
        ("\ufeffPlant 3: failures and time\r\n\r\nTIME;Name;Failures\r\n94,32;A;5\r\n;;\r\n1500;B;0\r\n", "A B"),
        ("Failures, time and cause in 2024\nfailures,time\n5,94.32\n0,1500", "1 2"),
        ("Site;Notes;No. of failures;Failure rate;Operating time (h)\nA;ok;5;0,05;94,32\nB;;0;0;1.500", "A B"),
        ("pump id\tfailure_count\ttime [h]\n17\t5.0\t94.32\n4\t0\t1,500.00", "17 4"),
        ("name\tfailures\ttime\n\t5\t94,32\n\t\t\nB\t0\t1500\n", "1 B"),
        ("name,failures,time\n#1,5,94.32\n# retired\n#2,0,1500\nTotal,5,1594.32", "#1 #2"),
        ("name,failures,time\nA,5,94.32\nB,0,1500\n,5,1594.32", "A B"),
        ("\t\tname\tfailures\ttime\n\t\tNA\t5\t94.32\n\t\t=1+1\t0\t1500", "NA =1+1"),
        ("y t\n5 94.32\n0 1500", "1 2"),
        ("5\t94.32\n0\t1500", "1 2"),
        ("A\t5\t94,32\nB\t0\t1500", "A B"),
        ("7\t5\t94,32\n8\t0\t1500", "7 8"),
    ],
)
def test_data_as_people_write_it(text, names):
    data = read_text(text)
    assert [data[key].tolist() for key in ("name", "failures", "time")] == [names.split(), [5, 0], [94.32, 1500]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,failures,time\nA,1,2\n\nB,-1,3", r"line 4 \('B'\): failures cannot be negative"),
        ("failures,time\n1,0\n-2,3", "line 2: time must be above zero"),
        ("failures,time\n1.5,2\n2,3", "line 2: failures must be a whole number, not 1.5"),
        ("failures,time\n1,2\n2,\n3,4", "line 3: time is missing"),
        ("failures,time\n,2\n2,\n3,4", "line 2: failures is missing"),
        ("failures,time\n1,2\n2,inf", "line 3: time must be from"),
        ("failures,time\n1,2\ninf,2", "line 3: failures must be at most"),
        ("failures,time\nfive,2\n2,3\n1,1", "line 2: 'five' in column 'failures' is not a number"),
        ("failures,time\n1,2", "2 to 10,000 units, not 1"),
        ("failures,time\n" + "1,2\n" * 10_001, "2 to 10,000 units, not 10,001"),
        ("failures,age\n1,2\n2,3", "no column named time; it has 'failures', 'age'"),
        ("failures,time,Time\n1,2,3\n2,3,4", "more than one column that could be time"),
        ("4\t1\t2\n9\t2\t3", "needs a header row"),
    ],
    ids=range(13),
)
def test_a_bad_file_names_its_row(tmp_path, text, message):
    (tmp_path / "bad.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        Run("pumps", data=tmp_path / "bad.csv")


def test_a_bad_edit_names_the_tables_row():
    with pytest.raises(InputError, match=r"^row 2 \('B'\): time must be above zero"):
        read_text("name\tfailures\ttime\nA\t1\t2\nB\t1\t0")


@pytest.mark.parametrize("text", ["94,32\n15,72", "name\tfailures\ttime\nA\t1\t1.234\nB\t1\t94,32"])
def test_a_paste_or_edit_with_two_meanings_is_refused(text):
    with pytest.raises(InputError, match="could"):
        read_text(text)


@pytest.mark.parametrize(
    "arrays",
    [{}, {"failures": [1, 2]}, {"failures": [1, 2], "time": [1]}, {"failures": ["a", "b"], "time": [1, 2]},
     {"failures": [[1, 2]], "time": [[1, 2]]}, {"failures": 1, "time": 2}, {"failures": [1, 2], "time": [1, 2j]}],
)  # fmt: skip
def test_bad_arrays(arrays):
    with pytest.raises(InputError):
        Run("pumps", data=arrays)


@given(st.lists(st.tuples(st.text("ab 1,;#.é", max_size=6), st.integers(0, 10**9), st.floats(1e-12, 1e12)), min_size=2))
def test_the_editors_table_is_read_back_unchanged(rows):
    data = Run("pumps", data=dict(zip(("name", "failures", "time"), zip(*rows, strict=True), strict=True))).params.data
    lines = ["\t".join(map(str, row)) for row in zip(*(data[key].tolist() for key in data.arrays), strict=True)]
    again = read_text("\n".join(["name\tfailures\ttime", *lines]))
    for key, array in data.arrays.items():
        np.testing.assert_array_equal(again[key], array)
