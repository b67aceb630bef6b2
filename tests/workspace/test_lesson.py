"""Lessons without a window."""

import json
import zipfile

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcviz
from mcviz import InputError
from mcviz.cli import main
from mcviz.engine import registry
from mcviz.files.replay import replay
from mcviz.workspace import lesson as lessons
from mcviz.workspace import scene as scenes
from mcviz.workspace.player import Player
from mcviz.workspace.view_state import ViewState
from mcviz.workspace.workspace import Workspace, read_pages
from scripts.make_fixtures import CURRENT, FIXTURES
from tests.engine.test_damaged import JUNK, manifest, members, repack

LESSON = CURRENT / "lesson.mcviz"


def show(workspace, scene):
    (page := workspace.show(scene.model, resume=False)).adopt(*scene.open())
    return page


def reopened(lesson, path):
    lesson.prepare_save()(path)
    assert not lesson.unsaved
    return read_pages(path)


def chain(workspace, steps, playing=False):
    (page := workspace.show("two-state", resume=False)).begin(None, {}, {}, True)
    page.post(Player.advance, steps)
    page.post(Player.play if playing else Player.pause)
    return page


@pytest.mark.parametrize("name", registry.BUILT_IN)
def test_every_page_can_be_a_scene_and_comes_back_as_it_was(name, tmp_path):
    (workspace := Workspace()).adopt(read_pages(CURRENT / f"{name}.mcviz")[0])
    (page := workspace.pages[name]).add_pin(page.prepare_pin()())
    page.set_view(log_steps=True, speed=7.0, zooms={"a": ((1.0, 2.0), None)}, beside="b", notes=True)
    workspace.lesson.add(page)()
    again = show(Workspace(), reopened(workspace.lesson, tmp_path / "a.mcviz").scene)
    old, new = page.latest.snapshot, again.latest.snapshot
    assert (new.params, new.step, again.view.contents()) == (old.params, old.step, page.view.contents())
    assert json.dumps(new.as_json()) == json.dumps(old.as_json())
    assert [pin.view.snapshot.step for pin in again.view.pins] == [old.step]
    if old.draws:
        np.testing.assert_array_equal(new.draws.trace.array, old.draws.trace.array)


def test_a_scene_is_untouched_by_what_follows_and_leaves_nothing_of_it_but_an_undo():
    page = chain(workspace := Workspace(), 50, playing=True)
    workspace.lesson.add(page)()
    for _ in range(2):
        page.post(Player.advance, 30)
        page.post(Player.change, {"alpha": 0.1})
        page.add_pin(page.prepare_pin()())
        page.set_view(sheet="Diagnostics", burn_in=4, table_height=99, speed=2.0)
        page.post(Player.pause)
        show(workspace, workspace.lesson.scene)
        assert (page.latest.snapshot.step, page.latest.playing, page.view) == (50, True, ViewState())
        assert (page.view.speed, page.view.table_height) == (page.page.speed, None)
    page.post(Player.undo)
    assert (page.latest.snapshot.step, page.latest.snapshot.params.alpha, len(page.view.pins)) == (80, 0.1, 1)


def test_a_scene_pauses_where_its_preset_would_and_a_single_step_stays_explained():
    (page := (workspace := Workspace()).show("two-state")).begin("figure-1", {}, {}, True)
    workspace.lesson.add(page)()
    page.post(Player.step)
    workspace.lesson.add(page)()
    playing, stepped = workspace.lesson.scenes
    assert (show(workspace, playing).latest.end, page.latest.slow) == (1000, False)
    assert (show(workspace, stepped).latest.playing, page.latest.slow) == (False, True)
    assert page.latest.snapshot.latest.step == 1


def test_a_long_run_that_is_quick_to_make_takes_no_room_and_goes_on_exactly(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "RECOMPUTING", 60)
    page = chain(workspace := Workspace(), 300_000)
    page.add_pin(page.prepare_pin()())
    page.post(Player.change, {"alpha": 0.2})
    page.post(Player.advance, 700_000)
    assert not workspace.lesson.add(page)()
    again = show(Workspace(), reopened(workspace.lesson, path := tmp_path / "a.mcviz").scene)
    assert path.stat().st_size < 2000
    for each in (page, again):
        each.post(Player.advance, 100)
    np.testing.assert_array_equal(again.latest.snapshot.trace.array, page.latest.snapshot.trace.array)
    assert again.view.pins[0].view.summary["x"] == page.view.pins[0].view.summary["x"]
    assert mcviz.load(path).step == 1_000_000


def test_so_do_replicates(tmp_path, monkeypatch):
    monkeypatch.setattr(scenes, "RECOMPUTING", 60)
    (page := (workspace := Workspace()).show("error", resume=False)).begin("independent", {}, {}, True)
    page.post(Player.advance, 600)
    workspace.lesson.add(page)()
    again = show(Workspace(), reopened(workspace.lesson, path := tmp_path / "a.mcviz").scene)
    assert path.stat().st_size < 2000
    np.testing.assert_array_equal(again.latest.snapshot.means, page.latest.snapshot.means)


@pytest.mark.parametrize("playing", [False, True])
def test_one_that_is_slow_to_make_is_thinned_only_if_it_is_playing(monkeypatch, playing):
    monkeypatch.setattr(scenes, "RECOMPUTING", 0)
    monkeypatch.setattr(scenes, "MOST_PLAYING", 30_000)
    whole = (page := chain(workspace := Workspace(), 100_001, playing)).latest.snapshot.trace.array
    remark = workspace.lesson.add(page)()
    run = workspace.lesson.scene.open()[0].experiment
    assert (run.thin > 1, f"one step in {run.thin}" in remark) == (playing, playing)
    np.testing.assert_array_equal(run.trace.array, whole[:, run.thin - 1 :: run.thin])
    assert replay(run).step == 100_001


def test_a_scene_that_does_not_fit_is_taken_back_and_deleted_ones_give_way(monkeypatch):
    page, lesson = chain(workspace := Workspace(), 10_000), workspace.lesson
    monkeypatch.setattr(lessons, "MOST_BYTES", 2.5 * page.latest.snapshot.trace.array.nbytes)
    for _ in range(2):
        lesson.add(page)()
    with pytest.raises(InputError, match="a lesson holds up to"):
        lesson.add(page)()
    lesson.current = 0
    lesson.retype(title="typed meanwhile")
    lesson.tidy()
    assert (len(lesson.scenes), lesson.scene.title) == (2, "typed meanwhile")
    page.post(Player.advance, 9000)
    with pytest.raises(InputError, match="a lesson holds up to"):
        lesson.add(page, update=True)()
    lesson.tidy()
    assert show(workspace, lesson.scene).latest.snapshot.step == 10_000
    lesson.delete()
    lesson.add(page)()
    lesson.tidy()
    assert (len(lesson.scenes), [step.action for step in lesson.past]) == (2, ["adding the scene"])


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(["delete", "move", "type", "undo"]), st.integers(0, 2)), max_size=10))
def test_whatever_a_lesson_has_been_can_be_had_back_by_undoing(edits):
    lesson = read_pages(LESSON)
    seen = [lesson.scenes]
    for i, (edit, index) in enumerate(edits):
        lesson.current = min(index, len(lesson.scenes) - 1)
        if edit == "undo" and lesson.past:
            lesson.undo()
        elif edit == "type":
            lesson.retype(note=str(i))
        else:
            lesson.delete() if edit == "delete" else lesson.move(i % 3)
        seen += [lesson.scenes] * (edit != "type")
    found = [*(step.scenes for step in lesson.future), lesson.scenes]
    while lesson.past:
        lesson.undo()
        found.append(lesson.scenes)
    assert seen[0] in found
    assert {tuple(scene.kept for scene in each) for each in seen} <= {tuple(s.kept for s in each) for each in found}


@pytest.mark.parametrize("path", sorted(FIXTURES.rglob("lesson.mcviz")), ids=lambda path: path.parent.name)
def test_the_lesson_of_every_format_opens_whole(path, tmp_path):
    assert not any("pins" in name and "trace" in name for name in members(path))  # They have the first scene's rows.
    lesson = reopened(read_pages(path), tmp_path / "again.mcviz")
    assert (lesson.scene.title, lesson.scene.note, lesson.left_out) == ("Playing", "α < β\n<b>Not bold</b>", "")
    first, second, third = (show(Workspace(), scene) for scene in lesson.scenes)
    assert [(page.latest.snapshot.step, page.latest.playing) for page in (first, second)] == [(40, 1), (100_040, 0)]
    assert [(len(page.view.pins), page.view.burn_in) for page in (first, second)] == [(1, 3)] * 2
    first.post(Player.advance, 100_000)
    np.testing.assert_array_equal(first.latest.snapshot.trace.array, second.latest.snapshot.trace.array)
    assert third.drafts == {"code": "model { not run yet"}


def test_damage_costs_only_the_scenes_that_it_touches_and_an_unknown_model_costs_none(tmp_path):
    lesson = read_pages(repack(LESSON, tmp_path / "a.mcviz", {"data/0/0.npy": b"x"}))
    assert (len(lesson.scenes), lesson.path) == (2, None)
    assert lesson.left_out == "a.mcviz is damaged: scene 3 is left out of its 3."
    first, *rest = manifest(LESSON)["scenes"]
    foreign = first | {"page": first["page"] | {"model": "urn"}}
    lesson = reopened(read_pages(repack(LESSON, tmp_path / "a.mcviz", scenes=[foreign, *rest])), tmp_path / "b.mcviz")
    assert manifest(tmp_path / "b.mcviz")["scenes"][0] == foreign
    with pytest.raises(InputError, match="needs the model 'urn'"):
        lesson.scene.open()
    with pytest.raises(InputError, match="none of its scenes"):
        read_pages(repack(LESSON, tmp_path / "a.mcviz", scenes=[3]))


@settings(max_examples=60)
@given(st.integers(0, 1), st.data(), JUNK)
def test_junk_in_a_scene_is_refused_in_words(tmp_path_factory, index, data, junk):
    stored = json.loads(json.dumps(manifest(LESSON)["scenes"]))
    part = data.draw(st.sampled_from([stored[index], stored[index]["page"]]))
    part[data.draw(st.sampled_from(sorted(part)))] = junk
    lesson = read_pages(repack(LESSON, tmp_path_factory.getbasetemp() / "junk.mcviz", scenes=stored))
    assert len(lesson.scenes) == 3 - bool(lesson.left_out)
    for scene in lesson.scenes[:-1]:
        try:
            show(Workspace(), scene)
        except InputError as error:
            assert "\n" not in str(error)  # noqa: PT017


def test_the_first_scene_loads_and_no_single_run_replaces_a_lesson(tmp_path, capsys):
    (path := tmp_path / "a.mcviz").write_bytes(before := LESSON.read_bytes())
    assert mcviz.load(path).step == 40
    assert main(["resume", str(path), "--steps", "5", "--save", str(tmp_path / "b.mcviz")]) == 0
    assert "first page or scene" in capsys.readouterr().err
    for command in (["resume", str(path)], ["run", "two-state", "--steps", "1e8"]):
        assert main([*command, "--save", str(path)]) == 2
        assert "is a lesson" in capsys.readouterr().err
    chain(workspace := Workspace(), 5)
    for save in (mcviz.Run("two-state").save, workspace.prepare_save()):
        with pytest.raises(InputError, match="is a lesson"):
            save(path)
    assert path.read_bytes() == before
    assert zipfile.is_zipfile(tmp_path / "b.mcviz")
