"""What is drawn of NUTS, adaptive Metropolis and tempering is what they did."""

import numpy as np
import pytest

from mcviz.plots.marks import Curve, Points, Shape
from mcviz.plots.page import View
from mcviz.plots.pages.gibbs import PAGE, ladder, tree
from mcviz.plots.pages.gibbs.plane import plane
from mcviz.sim.gibbs.moves import recent
from mcviz.sim.gibbs.settings import target
from mcviz.sim.samplers import tempering
from tests.exactness import SIGMAS, batch_means
from tests.plots.pages.test_gibbs import marks, run


def last_move(made):
    return recent(made.states[0].moves, int(made.states[0].made[0]), 1)[0]


@pytest.mark.parametrize("settings", [{"preset": "nuts"}, {"preset": "divergences", "adapt": 20}])
def test_the_draw_is_a_point_of_the_doublings_that_were_kept(settings):
    made, endings = run(0, **settings), set()
    for _ in range(150):
        made.advance(1)
        move, row = last_move(made), {name: made.trace[name][0, -1] for name in made.trace}
        kept = [each.points[1:] for each in tree.doublings(made.states[0], move.origin) if each.kept]
        assert list(map(len, kept)) == [2**depth for depth in range(int(row["treedepth__"]))]
        assert complex(row["theta1"], row["theta2"]) in np.concatenate([[move.origin], *kept])
        lines = plane(View(made.snapshot(), slow=True)).account.lines
        assert lines[1].startswith("Diverged") == row["divergent__"]
        assert not kept or f"one of {2 ** len(kept)} points" in lines[2]
        endings.add(lines[1])
    assert len(endings) >= 2
    marked = [x for each in marks(made, Points) if each.label == "divergent" for x in each.x]
    flagged = made.trace["divergent__"][0] == 1
    flagged[: made.params.adapt] = False
    assert marked == made.trace["theta1"][0, flagged].tolist()
    assert bool(marked) == (settings["preset"] == "divergences")


def test_a_shorter_step_takes_more_doublings_and_goes_as_far():
    long, short = (run(400, preset="nuts", scale=scale).trace for scale in (0.2, 0.05))
    jumps = [np.hypot(*np.diff(trace.array[0, :, :2].T)).mean() for trace in (long, short)]
    depths = batch_means(short["treedepth__"] - long["treedepth__"])
    assert depths.mean() > SIGMAS * depths.std(ddof=1) / np.sqrt(len(depths))
    assert 2 / 3 < jumps[0] / jumps[1] < 3 / 2


def test_the_shaded_ellipse_is_the_law_of_the_proposal_while_it_is_learnt():
    made, distances = run(0, preset="adaptive"), []
    for _ in range(400):
        made.advance(1)
        move, one_sd = last_move(made), marks(made, Shape, slow=True)[1]
        ring = np.c_[one_sd.x - move.origin.real, one_sd.y - move.origin.imag][:-1]
        step = np.array([(move.proposal - move.origin).real, (move.proposal - move.origin).imag])
        distances.append(step @ np.linalg.solve(2 * ring.T @ ring / len(ring), step))
    assert abs(np.mean(distances) - 2) < 4.5 * 2 / np.sqrt(400)  # χ² with two degrees of freedom.
    (ellipse,) = (curve for curve in marks(made, Curve) if curve.label.startswith("proposal"))
    assert np.corrcoef(ellipse.x, ellipse.y)[0, 1] > 0.97
    assert "adapting, step 400 of 500" in PAGE.headline(View(made.snapshot()))


def test_swaps_are_explained_with_their_own_numbers():
    made, verdicts = run(0, target="two-modes", sampler="tempering", adapt=30), set()
    p, state = made.params, made.states[0]
    for step in range(60):
        made.advance(1)
        k, betas, before = step % 2, state.rungs[:, tempering.BETA], state.routes[: p.rungs, -1]
        log_r = -2 * np.log1p(((before / [4.6, 1.5]) ** 2).sum(axis=1) / 2)
        gains = target(p).code.over(*before.T) - log_r
        account = plane(View(made.snapshot(), slow=True)).account
        u, chance = account.draw
        assert chance == pytest.approx(min(1, np.exp((betas[k] - betas[k + 1]) * (gains[k + 1] - gains[k]))), rel=0.02)
        swapped = np.array_equal(state.points[k], before[k + 1])
        assert swapped == (u <= chance) == account.lines[2].endswith("swapped")
        ends = np.array([curve.y[-2:] for curve in ladder.PANELS[0].build(View(made.snapshot())).marks[1::2]])
        assert all((now != then) == swapped for then, now in ends if then in (k, k + 1))
        verdicts.add(swapped)
    assert verdicts == {True, False}


def test_the_non_centred_funnel_is_drawn_in_both_planes():
    made = run(50, target="funnel", form="non-centred", sampler="random-walk")
    funnel, own = (panel.build(View(made.snapshot(), slow=True)) for panel in PAGE.panels(made.params)[:2])
    x, y = made.trace.array[0, -1, :2]
    for plot, across in (funnel, x), (own, x * np.exp(-y / 2)):
        path = next(mark for mark in plot.marks if mark.label == "path")
        assert (path.x[-1], path.y[-1]) == pytest.approx((across, y))
    assert (funnel.account, own.x.label, len(own.account.lines)) == (None, "z", 3)
