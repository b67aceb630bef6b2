"""The lesson that comes with mcviz: every scene opens, and what its note says is so."""

from functools import cache

import pytest
from scipy.stats import norm

from mcviz.plots import compose
from mcviz.workspace.paper_lesson import paper_lesson

SCENES = {scene.title: scene for scene in paper_lesson().scenes}


@cache
def played(title):
    """Its run once it has paused, its view and its note."""
    page, playback = SCENES[title].open()
    if playback.playing and playback.pause_at and page.experiment.recorder:
        page.experiment.finish(playback.pause_at)
    return page.experiment, page.view, SCENES[title].note


def agrees(summary):
    return summary.status == "ok" and abs(summary.gap) < 4


@pytest.mark.parametrize("title", SCENES)
def test_every_scene_opens_on_plots_that_its_page_has(title):
    run, view, note = played(title)
    panels = compose.all_panels(run.snapshot(), possible=True)
    assert compose.select(panels, view.get("sheet"))
    assert view.get("beside") in (None, *(panel.key for panel in panels))
    assert view.get("quantity") in (None, *compose.quantity_names(run.snapshot()))
    assert len(note) < 400  # It must leave the picture its room.


def test_it_goes_through_the_paper_in_order():
    models = list(dict.fromkeys(scene.model for scene in SCENES.values()))
    assert models == ["two-state", "ising", "coin", "gibbs", "error", "pumps", "bugs", "annealing"]


def two_state_tau(p):
    return (2 - p["alpha"] - p["beta"]) / (p["alpha"] + p["beta"])


def test_the_two_state_chain():
    run, _, _ = played("A chain that computes an average")
    assert (run.params.alpha, run.params.beta, run.step, run.summary()["x"].exact) == (0.75, 0.25, 1000, 0.75)
    run, view, note = played("The price of dependence")
    sticky, free = run.summary()["x"], (pin := view["pins"][0].view).summary["x"]
    assert agrees(sticky) and agrees(free) and sticky.exact == free.exact == 0.75  # noqa: PT018
    assert two_state_tau(pin.params) == 1
    assert f"{two_state_tau(run.params):.0f} of its steps" in note
    assert f"{two_state_tau(run.params) ** 0.5:.0f} times" in note
    run, _, _ = played("When a chain has no limit")
    assert run.params.alpha == run.params.beta == 1


def test_the_ising_model():
    run, _, note = played("Metropolis and the Ising model")
    assert (run.params.size, run.step, "85%" in note) == (256, 100, True)
    assert (1 - run.trace["magnetisation"][0, -1]) / 2 == pytest.approx(0.85, abs=4 * 0.0073)  # Its sd over runs.
    assert played("Order and disorder")[0].params.temperature == 3
    run, view, note = played("Hastings: any proposal will do")
    pin = view["pins"][0].view
    assert (run.params.proposal_up, pin.params.proposal_up, run.params.size) == (0.8, 0.5, 4)
    for energy in (run.summary()["energy"], pin.summary["energy"]):
        assert agrees(energy)
        assert f"−{-energy.exact:.3f} per spin" in note


def test_the_coin_and_the_gibbs_sampler():
    run, _, note = played("Bayes' formula for a coin")
    assert f"{run.params.heads} in {run.params.tosses} give 2/3" in note
    assert run.spec.exact(run.params)["theta"].mean == pytest.approx(2 / 3)
    run, _, _ = played("The Gibbs sampler")
    assert (run.params.rho, run.params.start1, run.params.start2, run.step) == (0.7, -2, -2, 10)
    run, _, note = played("Correlation slows it down")
    slow, quick = ((1 + rho**2) / (1 - rho**2) for rho in (run.params.rho, 0.7))
    assert f"about {slow:.0f} here, against {quick:.1f}" in note
    assert run.params.sampler == played("The Gibbs sampler")[0].params.sampler == "gibbs"


def test_the_monte_carlo_error():
    assert two_state_tau(played("How large is the error?")[0].params) == 1
    study, _, note = played("Dependence changes the constant")
    ratio = two_state_tau(study.params) ** 0.5
    assert f"is {ratio:.0f} times" in note
    assert f"about {2 * norm.cdf(1.96 / ratio) - 1:.0%} of" in note


def test_the_pumps():
    run, _, note = played("Ten pumps")
    total, data = run.summary()["total"], run.params.data
    assert (agrees(total), total.draws) == (True, 2000)
    assert f"add up to {(data['failures'] / data['time']).sum():.3f}" in note
    assert f"total is {total.exact:.3f}" in note
    assert total.mcse == pytest.approx(0.039, rel=0.25)  # An error from 1,000 effective draws is good to about 6%.
    run, _, note = played("The same model, in BUGS")
    run.advance(3000)
    own = run.summary()["total"]
    assert abs(own.mean - total.exact) < 4 * own.mcse
    assert f"total of {total.exact:.3f}" in note


def test_annealing():
    assert played("Cooling a law onto its minima")[0].params.size ** 2 == 16
    (slow, _, _), (fast, _, _) = played("Simulated annealing"), played("Cool too fast, and it freezes")
    for run in (slow, fast):
        run.advance(5000)
    assert (slow.params.field > 0, fast.params.rate) == (True, 0.5)
    assert (slow.states[0].spins > 0).all()
    assert fast.result()["gap"].value > 0.01
    assert len(set(fast.trace["energy"][0, 1000:])) == 1
