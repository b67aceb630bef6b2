"""Whatever is done to a saved file, opening it gives a one-line InputError or a run that works."""

import io
import json
import zipfile
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcviz
from mcviz import InputError, Run
from mcviz.engine import registry
from mcviz.files import archive
from mcviz.files.csv import write_csv
from mcviz.plots import compose
from scripts.make_fixtures import CURRENT

SAVED = sorted(path for path in CURRENT.glob("*.mcviz") if path.stem != "lesson")
SAMPLE = SAVED[0].with_stem("pumps")
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-3, 9) | st.sampled_from([10**30, -0.5, 1e308, float("nan"), "", "set"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["data", "step", "x"]), inner),
    max_leaves=3,
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damaged") / "a.mcviz"


@cache
def members(source):
    with zipfile.ZipFile(source) as file:
        return {name: file.read(name) for name in file.namelist()}


def manifest(source):
    return json.loads(members(source)["mcviz.json"])


def npy(array):
    contents = io.BytesIO()
    np.save(contents, array)
    return contents.getvalue()


def repack(source, path, changed=(), **fields):
    """A file with valid checksums, as anyone with a zip program can make."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        text = json.dumps(manifest(source) | fields)
        for name, contents in (members(source) | {"mcviz.json": text} | dict(changed)).items():
            if contents is not None:
                file.writestr(name, contents)
    return path


def attempt(path):
    try:
        return mcviz.load(path)
    except InputError as error:
        message = str(error)
    assert message.startswith(f"cannot open {path}: ")
    assert "\n" not in message
    return None


def use(experiment, path):
    if isinstance(experiment, Run):
        experiment.advance(5)
        write_csv(experiment.snapshot(), path.with_suffix(".csv"))
    assert compose.sheet(compose.View(experiment.snapshot()), "main").plots
    experiment.save(path.with_stem("again"))


def test_every_truncation_is_refused(path):
    whole = SAMPLE.read_bytes()
    for length in (*range(40), *range(40, len(whole), 61), *range(len(whole) - 30, len(whole))):
        path.write_bytes(whole[:length])
        assert attempt(path) is None


@settings(max_examples=150)
@given(st.data())
def test_changed_bytes_are_noticed_or_harmless(path, data):
    contents = bytearray(SAMPLE.read_bytes())
    # The archive's directory is at the end, and has the fields that no checksum covers.
    places = st.integers(0, len(contents) - 1) | st.integers(len(contents) - 500, len(contents) - 1)
    for place, value in data.draw(st.dictionaries(places, st.integers(0, 255), min_size=1, max_size=3)).items():
        contents[place] = value
    path.write_bytes(contents)
    if run := attempt(path):
        original = mcviz.load(SAMPLE)
        run.advance(3)
        original.advance(3)
        assert run.params == original.params
        assert np.array_equal(run.trace.array, original.trace.array)


@pytest.mark.parametrize("source", [s for s in SAVED if s.stem in registry.BUILT_IN], ids=lambda source: source.stem)
@given(st.data())
def test_edited_fields(path, source, data):
    parent = fields = manifest(source)
    while True:
        key = data.draw(st.sampled_from(list(parent) if isinstance(parent, dict) else range(len(parent))))
        if not (isinstance(parent[key], dict | list) and parent[key] and data.draw(st.integers(0, 3))):
            break
        parent = parent[key]
    if data.draw(st.integers(0, 4)):
        parent[key] = data.draw(JUNK)
    else:
        del parent[key]
    if experiment := attempt(repack(source, path, {"mcviz.json": json.dumps(fields)})):
        use(experiment, path)


def extremes(dtype):
    if dtype.kind == "f":
        return [np.nan, np.inf, -np.inf, 0, -1, np.finfo(dtype).max]
    return [0, 2, np.iinfo(dtype).min, np.iinfo(dtype).max] if dtype.kind in "iu" else [0, 1]


@pytest.mark.parametrize("source", [s for s in SAVED if "trace.npy" in members(s)], ids=lambda source: source.stem)
def test_edited_states_and_data(path, source):
    for name in (name for name in members(source) if name.startswith(("state/0", "data", "streams"))):
        array = np.load(io.BytesIO(members(source)[name]))
        for value in extremes(array.dtype):
            if run := attempt(repack(source, path, {name: npy(np.full_like(array, value))})):
                use(run, path)


@pytest.mark.parametrize(
    ("contents", "cause"),
    [(b"", "empty"), (b"chain,step\n1,1\n", "not a file saved by mcviz"), (b"PK\x03\x04" + bytes(99), "cut short")],
)
def test_foreign_files(path, contents, cause):
    path.write_bytes(contents)
    with pytest.raises(InputError, match=cause):
        mcviz.load(path)


def test_what_is_no_file(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        mcviz.load(tmp_path / "absent.mcviz")
    with pytest.raises(InputError, match="not a regular file"):
        mcviz.load(tmp_path)


def vast_header():
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (10**12,)})
    return header.getvalue()


@pytest.mark.parametrize(
    ("changed", "fields", "cause"),
    [
        ({"mcviz.json": None}, {}, "not a file saved by mcviz"),
        ({"mcviz.json": "[" * 100_000}, {}, "damaged"),
        ({}, {"format": "other"}, "not a file saved by mcviz"),
        ({}, {"version": archive.VERSION + 1, "model": "of the future"}, "needs a newer mcviz"),
        ({}, {"step": 10**14}, "does not fit"),
        ({}, {"step": 1}, "out of order"),
        ({}, {"events": []}, "do not lead to its settings"),
        ({"trace.npy": None}, {}, "missing"),
        ({"trace.npy": npy(np.zeros((2, 3, 4)))}, {}, "does not fit"),
        ({"data/0/0.npy": npy(np.array([print], object))}, {}, "not a plain array"),
        ({"data/0/0.npy": vast_header()}, {}, "not a plain array"),
    ],
)
def test_each_cause_is_named(path, changed, fields, cause):
    with pytest.raises(InputError, match=cause):
        mcviz.load(repack(SAMPLE, path, changed, **fields))


def test_a_path_in_place_of_data_is_not_followed(path, tmp_path):
    (tmp_path / "other.csv").write_text("failures,time\n1,2\n3,4\n")
    run = Run("pumps", data=tmp_path / "other.csv")
    run.save(tmp_path / "a.mcviz")
    stored = manifest(tmp_path / "a.mcviz")["params"] | {"data": str(tmp_path / "other.csv")}
    assert attempt(repack(tmp_path / "a.mcviz", path, params=stored, initial=stored)) is None


@pytest.mark.parametrize(("limit", "member"), [("MOST_BYTES", "trace.npy"), ("MOST_JSON_BYTES", "mcviz.json")])
def test_a_small_file_that_unpacks_past_the_limit(path, monkeypatch, limit, member):
    monkeypatch.setattr(archive, limit, 1 << 20)
    assert repack(SAMPLE, path, {member: bytes(2 << 20)}).stat().st_size < 1 << 20
    with pytest.raises(InputError, match="limit"):
        mcviz.load(path)
