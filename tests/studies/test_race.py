import numpy as np
import pytest

import mcviz
from mcviz.engine import registry
from mcviz.plots import compose
from mcviz.plots.pages.race import PAGE
from mcviz.studies.race import SPEC, race, settings
from mcviz.studies.race.efficiency import pilot
from tests.exactness import SIGMAS


def start(**params):
    return registry.entry(SPEC.name).start(SPEC.resolve(params), seed=3)


def test_each_side_is_an_ordinary_run_with_its_own_stream():
    experiment = start(sampler="mala", rival="mala", steps=50)
    for steps in 7, 100:
        experiment.advance(steps)
    a, b = experiment.runs.values()
    alone = mcviz.Run("gibbs", sampler="mala", seed=3)
    alone.advance(50)
    assert experiment.step == 50
    assert np.array_equal(a.trace.array, alone.trace.array)
    assert a.params == b.params
    assert not np.array_equal(a.trace.array, b.trace.array)


def test_a_change_retunes_only_the_side_it_concerns():
    p = SPEC.resolve({"sampler": "mala", "scale": 0.1, "rival_scale": 7})
    p = SPEC.resolve({"rival": "hmc"}, p)
    assert (p.scale, p.rival_scale) == (0.1, 0.28)
    p = SPEC.resolve({"log_density": "-(x - 100)^2 - y^2"}, p)
    assert (p.target, round(p.start1, -1)) == ("custom", 100)
    assert p.scale != 0.1


def test_the_error_of_ess_per_step_is_honest():
    """Against the exact (1 − ρ²)/(1 + ρ²) of Gibbs."""
    p = settings("A", SPEC.resolve({"rho": 0.9}))
    values, errors = np.transpose([pilot(p, seed) for seed in range(30)])
    assert 0.3 < np.sqrt(np.mean(((values - 0.19 / 1.81) / errors) ** 2)) < 1.5


def test_gibbs_slows_as_rho_rises():
    for rho in 0.3, 0.95:
        score = race(preset="rising-correlation", rho=rho, steps=100_000).scores()["A"]
        assert abs(score.per_step.value - (1 - rho**2) / (1 + rho**2)) < SIGMAS * score.per_step.error
        assert score.per_second.value == pytest.approx(score.per_step.value / score.step_time.value)


def test_a_tuned_random_walk_gains_severalfold_and_still_trails_gibbs():
    before, after = (race(preset="tune-random-walk", steps=100_000, **p).scores() for p in ({}, {"rival_scale": 1.5}))
    assert before["B"].acceptance.mean > 0.5
    assert 3 * before["B"].per_step.value < after["B"].per_step.value < after["A"].per_step.value


@pytest.mark.parametrize("preset", ["step-or-second", "banana"])
def test_hmc_learns_several_times_more_from_a_step(preset):
    assert race(preset=preset, steps=200_000).result()["per_step_ratio"].value > 3


def test_a_sampler_stuck_in_one_mode_gets_no_score():
    finished = race(target="two-modes", sampler="hmc", steps=30_000)
    assert finished.columns()["ess_per_step"][0] is None
    assert finished.columns()["ess_per_step"][1] > 0
    assert finished.result()["per_step_ratio"].value is None
    assert [row.warning for row in PAGE.table(compose.full_view(finished)).rows] == [True, False]
    assert pilot(finished.runs["A"].params, 1) is None


@pytest.mark.parametrize("target", ["normal", "ring"])
@pytest.mark.parametrize("steps", [0, 1, 3000])
def test_the_page_builds(target, steps):
    experiment = start(target=target)
    experiment.advance(steps)
    view = compose.full_view(experiment.snapshot(), slow=True)
    assert all(panel.build(view).marks for panel in PAGE.panels(view.params))
    table = PAGE.table(view)
    assert [len(row.cells) for row in table.rows] == [len(table.columns)] * 2


def test_the_cures_join_the_race():
    assert 5 < race(preset="ridge", steps=40_000).result()["per_step_ratio"].value < 10
    finished = race(target="two-modes", sampler="tempering", rival="nuts", steps=10_000)
    assert [score.per_second is None for score in finished.scores().values()] == [False, True]
    view = compose.full_view(finished, slow=True)
    assert all(panel.build(view).marks for panel in PAGE.panels(view.params))
