"""Each page opens on settings that soon earn their error bars."""

import pytest

import mcviz
from mcviz.engine import registry
from mcviz.stats import summarise_draws
from mcviz.workspace.clock import gathering_speed
from mcviz.workspace.page_state import PageState
from mcviz.workspace.player import Player

SECONDS = 45


def steps_within(seconds, speed, slow_start):
    steps = 0.0
    for _ in range(10 * seconds):
        steps += 0.1 * (gathering_speed(int(steps), speed) if slow_start else speed)
    return int(steps)


@pytest.mark.parametrize("name", [name for name in registry.BUILT_IN if name not in registry.STUDIES])
def test_a_model_earns_its_error_bars_or_is_still_moving_well_into_its_first_minute(name):
    page = PageState(registry.entry(name))
    page.open()
    preset = page.spec.preset(page.page.opening)
    page.post(Player.advance, steps_within(SECONDS, preset.speed or page.page.speed, preset.slow_start))
    draws = page.latest.snapshot.draws
    if draws.stationary:
        assert {summary.status for summary in summarise_draws(draws).values()} == {"ok"}
    assert page.latest.playing


@pytest.mark.parametrize("name", registry.STUDIES)
def test_a_study_opens_on_something_to_see(name):
    page = PageState(registry.entry(name))
    page.open()
    assert page.latest.playing or page.latest.snapshot.step
    page.post(Player.pause)


def test_a_magnet_that_has_only_just_started_is_young_rather_than_trapped():
    for seed in range(10):
        (run := mcviz.Run("ising", preset="domains", seed=seed)).advance(50)
        assert "trapped" not in {summary.status for summary in run.summary().values()}


def test_a_slow_start_owes_its_first_step_at_once():
    page = PageState(registry.entry("two-state"))
    page.open()
    assert page.view.speed == 1
    assert page.player.clock.owed() >= 1
