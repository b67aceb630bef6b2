"""What must hold for every model and study, whatever is added to the catalogue."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mcviz
from mcviz.core.errors import InputError
from mcviz.core.params import Choice
from mcviz.engine import registry
from mcviz.plots import compose, formulas
from mcviz.plots.layout import limits
from mcviz.plots.page import View


def small(name):
    return {"size": 12} if any(param.name == "size" for param in registry.entry(name).spec.params) else {}


def variants():
    """Each model with each option of each choice that needs no file."""
    for name in registry.MODELS:
        yield pytest.param(name, small(name), id=name)
        spec = registry.model(name)
        for param in spec.params:
            for option in param.options if isinstance(param, Choice) and param.effect != "view" else ():
                try:
                    spec.resolve({param.name: option})
                except InputError:
                    continue
                if option != param.default:
                    yield pytest.param(name, {**small(name), param.name: option}, id=f"{name}-{param.name}-{option}")


@pytest.mark.parametrize(("name", "params"), list(variants()))
@settings(max_examples=4)
@given(batches=st.lists(st.integers(0, 40), min_size=2, max_size=5), seed=st.integers(0, 2**63 - 1))
def test_batching_never_changes_results(name, params, batches, seed):
    whole, pieces = (mcviz.Run(name, seed=seed, chains=2, **params) for _ in range(2))
    whole.advance(100 + sum(batches))
    for steps in (1, 7, 92, *batches):
        pieces.advance(steps)
        pieces.snapshot()
    np.testing.assert_array_equal(pieces.trace.array, whole.trace.array)


@pytest.mark.parametrize("name", registry.MODELS)
def test_chains_have_their_own_streams_and_thinning_only_drops_rows(name):
    one, three, thinned = (mcviz.Run(name, **small(name), **setup) for setup in ({}, {"chains": 3}, {"thin": 7}))
    for run in (one, three, thinned):
        run.advance(60)
        run.advance(40)
    np.testing.assert_array_equal(three.trace.array[:1], one.trace.array)
    assert not np.array_equal(three.trace.array[1], three.trace.array[2])
    np.testing.assert_array_equal(thinned.trace.array, one.trace.array[:, 6::7])


PRESETS = [(name, preset) for name, entry in registry.ENTRIES.items() for preset in (None, *entry.spec.presets)]


@pytest.mark.parametrize(("name", "preset"), PRESETS)
def test_every_panel_can_be_drawn_from_the_first_step(name, preset):
    entry = registry.entry(name)
    chosen = entry.spec.preset(preset)
    experiment = entry.spec.start(entry.spec.initial(preset, {}), 1, chosen.chains)
    for steps in (0, 1, 2, 30):
        if not experiment.background:
            experiment.advance(steps if experiment.total is None else min(steps, experiment.total - experiment.step))
        snapshot = experiment.snapshot()
        panels = compose.all_panels(entry.page, snapshot)
        assert len({panel.key for panel in panels}) == len(panels)
        assert chosen.sheet in (None, compose.MAIN, *compose.sheet_names(panels))
        for view in (View(snapshot, slow=True, phase=0.3), View(snapshot, log_steps=True)):
            assert isinstance(entry.page.headline(view), str)
            for plot in (panel.build(view) for panel in panels):
                assert plot.marks or plot.message
                assert np.isfinite([limits(plot, "x"), limits(plot, "y")]).all()
                assert plot.bare or not plot.marks or plot.x.label


@pytest.mark.parametrize("name", registry.ENTRIES)
def test_notes_typeset_and_offer_experiments(name):
    entry = registry.entry(name)
    pictures = formulas.typeset(formulas.split(entry.page.notes)[1::2], "#000000", 17)
    assert pictures
    assert all(picture.startswith(b"\x89PNG") for picture in pictures)
    if name in registry.MODELS:
        assert 3 <= sum(bool(preset.watch) for preset in entry.spec.presets.values()) <= 6
