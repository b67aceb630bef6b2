"""Files outlive changes to the models that wrote them."""

from collections import namedtuple

import numpy as np
import pytest

import mcviz
from mcviz import InputError
from mcviz.engine import migrations, registry
from mcviz.files import archive
from mcviz.files.replay import replay
from scripts.make_fixtures import FIXTURES, eventful
from tests.engine.test_damaged import members, repack
from tests.outside import Matrix


def grown(model):
    """The model as a later release might have it: with one more parameter, and one more state array."""

    class Later(type(model)):
        class params(model.params):
            novelty = mcviz.Number("", "", 0.25, 0, 1)

        def implied(self, changes, current):
            return {**super().implied({k: v for k, v in changes.items() if k != "novelty"}, current), "novelty": 0.75}

        def init(self, p, rng, chain):
            state = super().init(p, rng, chain)
            return namedtuple("State", ("tally", *state._fields))(np.full(3, 7), *state)

    return Later()


def test_every_older_version_has_its_step():
    assert len(migrations._STEPS) == archive.VERSION - 1


@pytest.mark.parametrize("folder", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
@pytest.mark.parametrize("name", ["two-state", "ising", "annealing", "coin", "pumps"])
def test_a_new_parameter_and_state_array_break_no_file(monkeypatch, folder, name):
    before = mcviz.load(folder / f"{name}.mcviz")
    monkeypatch.setitem(vars(registry.entry(name)), "spec", grown(before.spec))
    after = mcviz.load(folder / f"{name}.mcviz")
    assert dict(after.params) == {**before.params, "novelty": 0.25}
    assert [state.tally.tolist() for state in after.states] == [[7, 7, 7]] * 2
    for run in (before, after):
        run.advance(30)
    np.testing.assert_array_equal(after.trace.array, before.trace.array)
    assert replay(after).step == after.step


@pytest.mark.parametrize("name", registry.models())
@pytest.mark.parametrize("folder", sorted(FIXTURES.iterdir()), ids=lambda folder: folder.name)
def test_an_array_that_was_lost_is_not_taken_for_a_new_one(tmp_path, folder, name):
    """A model that is compiled, or newer than a format, is saved now."""
    if name == "bugs" or not (source := folder / f"{name}.mcviz").exists():
        eventful(name).save(source := tmp_path / "new.mcviz")
    lost = [member for member in members(source) if member.startswith("state/1/")]
    assert lost
    for member in lost:
        with pytest.raises(InputError, match=r"damaged .* is missing"):
            mcviz.load(repack(source, tmp_path / "a.mcviz", {member: None}))


def test_what_a_model_no_longer_has_is_named(tmp_path):
    mcviz.Run(grown(Matrix())).save(tmp_path / "a.mcviz")
    mcviz.register(Matrix())
    with pytest.raises(InputError, match="needs the parameter 'novelty'"):
        mcviz.load(tmp_path / "a.mcviz")
    mcviz.register(type("Fewer", (Matrix,), {"params": grown(Matrix()).params}))
    with pytest.raises(InputError, match="needs the state array 'tally'"):
        mcviz.load(tmp_path / "a.mcviz")
