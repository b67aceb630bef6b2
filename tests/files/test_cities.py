import math

import numpy as np
import pandas as pd
import pytest

import mcviz
from mcviz.core.errors import InputError
from mcviz.core.reading import Question
from mcviz.files import cities
from mcviz.sim.tour import Params
from mcviz.sim.tour.distances import distances_of, matrix

POINTS = [[0.5, 1.25], [-3.5, 4], [10, 2.5], [7.75, -6]]
SQUARE = np.array([[0, 1, 2, 3], [1, 0, 4, 5], [2, 4, 0, 6], [3, 5, 6, 0]])
HEAD = "NAME: t\nTYPE: TSP\nCOMMENT : one: two\nDIMENSION : {}\nEDGE_WEIGHT_TYPE: {}\n"


def table(text):
    return matrix(distances_of(cities.read_text(text)))


def nodes(rule, points):
    rows = (f" {i + 1} {' '.join(map(str, point))}" for i, point in enumerate(points))
    return HEAD.format(len(points), rule) + "NODE_COORD_SECTION\n" + "\n".join(rows) + "\nEOF\n"


def published(rule, a, b):
    """As TSPLIB's documentation has them."""

    def nint(x):
        return int(x + 0.5)

    sides = abs(a - b)
    if rule == "GEO":
        (north, east), (other, west) = ([3.141592 * (int(v) + 5 * (v - int(v)) / 3) / 180 for v in p] for p in (a, b))
        q1, q2, q3 = math.cos(east - west), math.cos(north - other), math.cos(north + other)
        return int(6378.388 * math.acos(0.5 * ((1 + q1) * q2 - (1 - q1) * q3)) + 1)
    if rule == "ATT":
        r = math.sqrt(sum(sides**2) / 10)
        return nint(r) + (nint(r) < r)
    if "XRAY" in rule:
        sides[0] = min(sides[0], abs(sides[0] - 360))
        return nint(100 * max(sides / ([1.25, 1.5, 1.15] if rule == "XRAY2" else 1)))
    straight = math.sqrt(sum(sides**2))
    found = {"EUC": nint(straight), "CEIL": math.ceil(straight), "MAN": nint(sum(sides)), "MAX": max(map(nint, sides))}
    return found[rule.partition("_")[0]]


@pytest.mark.parametrize("rule", cities.tsplib.RULES)
def test_each_rule_rounds_as_published(rule):
    points = np.random.default_rng(0).integers(-360, 360, (25, 3 if "3D" in rule or "XRAY" in rule else 2)) / 4
    points[:3, :2] = [0, 0], [1.5, 2], [3, 4]
    points[:, 0] *= 1 + 2 * ("XRAY" in rule)
    expected = [[published(rule, a, b) * (i != j) for j, b in enumerate(points)] for i, a in enumerate(points)]
    assert table(nodes(rule, points)).tolist() == expected


@pytest.mark.parametrize(
    ("forms", "numbers"),
    [
        ("FULL_MATRIX", "9 1 2 3\n1 9 4 5 2 4 9 6\n3 5 6 9"),
        ("UPPER_ROW LOWER_COL", "1 2 3\n4 5\n6"),
        ("LOWER_ROW UPPER_COL", "1 2 4 3 5 6"),
        ("UPPER_DIAG_ROW LOWER_DIAG_COL", "0 1 2 3 0 4 5 0 6 0"),
        ("LOWER_DIAG_ROW UPPER_DIAG_COL", "0 1 0 2 4 0 3 5 6 0"),
    ],
)
def test_each_layout_of_a_matrix(forms, numbers):
    for form in forms.split():
        text = HEAD.format(4, "EXPLICIT") + f"EDGE_WEIGHT_FORMAT : {form} \nEDGE_WEIGHT_SECTION\n{numbers}\n"
        assert (table(text) == SQUARE).all()
        shown = cities.read_text(text.lower() + "DISPLAY_DATA_SECTION\n2 5 6\n1 3 4\n3 0 0\n4 1 1\nEOF")
        assert shown["x"].tolist() == [3, 5, 0, 1]


@pytest.mark.parametrize(
    "text",
    [
        "0.5 1.25\n-3.5 4\n10 2.5\n7.75 -6",
        "1,0.5,1.25\n2,-3.5,4\n3,10,2.5\n4,7.75,-6\n",
        "My towns\n\nTown;Y (km);People;X (km)\nA;1,25;10;0,5\nB;4;20;-3,5\n\nC;2,5;30;10\nD;-6;40;7,75\n",
        "id,across,up\n7,0.5,1.25\n9,-3.5,4\n3,10,2.5\n4,7.75,-6\n",
        '"A, b",0.5,1.25\nB,-3.5,4\nC,10,2.5\nD,7.75,-6\n',
        "name,x,y\nA,0.5,1.25\nB,-3.5,4\nC,10,2.5\nD,7.75,-6\nTotal,14.75,1.75\n",
        np.array(POINTS),
        pd.DataFrame(POINTS),
        pd.DataFrame(POINTS, columns=["x", "y"]),
    ],
)
def test_tables_as_people_save_them(text):
    found = cities.read_text(text) if isinstance(text, str) else Params.cities.parse(text)
    assert np.c_[found["x"], found["y"]].tolist() == POINTS
    assert found["rule"] == "plane"


@pytest.mark.parametrize(
    "text", [",A,B,C,D\nA,0,1,2,3\nB,1,0,4,5\nC,2,4,0,6\nD,3,5,6,0", "0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,6,0",
             pd.DataFrame(SQUARE).to_csv(), pd.DataFrame(SQUARE).to_csv(index=False),
             ",to B,to A,to D,to C\nA,1,0,3,2\nB,0,1,5,4\nC,4,2,6,0\nD,5,3,0,6",
             ",P,Q,R,S\nA,0,1,2,3\nB,1,0,4,5\nC,2,4,0,6\nD,3,5,6,0",
             ",A,B,C,D\nA,0,,,\nB,1,0,,\nC,2,4,0,\nD,3,5,6,0"]
)  # fmt: skip
def test_a_table_of_distances(text):
    assert (table(text) == SQUARE).all()


@pytest.mark.parametrize("rows", ["a,0,0\nb,-90,0\nc,0,45.5", "a,0°E,0°N\nb,90° W,0°\nc,0°,45°30′N"])
def test_latitude_and_longitude_give_great_circles_in_km(rows):
    quarter = 6371.0088 * np.pi / 2
    assert table(f"City,Lng,Lat\n{rows}")[0] == pytest.approx([0, quarter, quarter * 45.5 / 90])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x,y\n1,2\n3,\n5,6\n", "line 3: y is missing"),
        ("x,y\n1,2\n3,4\n", "3 to 10,000 cities, not 2"),
        ("lat,lon\n1,2\n95,4\n5,6\n", "latitude must lie within ±90"),
        ("a,b,c\n5,2,3\n3,4,1\n5,6,8\n7,7,7\n", "could be x"),
        ("0,1,2,3\n1,0,4,5\n2,4,0,6\n3,5,7,0", "way back"),
        (nodes("EUC_2D", POINTS).replace("TSP", "ATSP"), "symmetric"),
        (nodes("SPECIAL", POINTS), "EDGE_WEIGHT_TYPE"),
        (nodes("EUC_2D", POINTS).replace(": 4", ": 5"), "has 12 numbers"),
        (nodes("EUC_2D", POINTS).replace(": 4", ": 10001"), "not 10,001"),
        (nodes("EUC_2D", POINTS).replace("7.75", "7.x5"), "not a row of numbers"),
        (nodes("EUC_2D", POINTS).replace("EOF", "FIXED_EDGES_SECTION\n1 2\n-1"), "fixes"),
    ],
)
def test_bad_cities_get_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        cities.read_text(text)


def test_pandas_header_is_no_city():
    points = np.random.default_rng(0).random((9, 2))
    assert cities.read_text(pd.DataFrame(points).to_csv(index=False))["x"].tolist() == points[:, 0].tolist()
    with pytest.raises(Question, match="a header or a city") as asked:
        cities.read_text(text := "0,1\n0,0\n30,0\n30,40\n")
    found = {label: cities.read_text(text, choices=said)["y"].tolist() for label, said in asked.value.answers.items()}
    assert found == {"A header": [0, 0, 40], "A city": [1, 0, 0, 40]}


def test_columns_can_be_given_roles(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b,c\n5,2,3\n3,4,1\n5,6,8\n7,7,7\n", encoding="utf-8")
    found = mcviz.Run("tour", cities=path, column={"c": "latitude", "a": "longitude"}).params.cities
    assert (found["rule"], found["x"].tolist(), found["y"].tolist()) == ("sphere", [5, 3, 5, 7], [3, 1, 8, 7])
