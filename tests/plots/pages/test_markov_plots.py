import re

import numpy as np
import pytest

import mcviz
from mcviz.plots import compose
from mcviz.plots.layout import limits
from mcviz.plots.marks import Bars
from mcviz.plots.page import View
from mcviz.plots.pages.markov import PAGE
from mcviz.plots.pages.markov.geometry import geometry_of
from mcviz.sim.markov import chain_of


def plot(view, key, pins=()):
    return compose.build(compose.select(compose.all_panels(view.snapshot), key)[0], view, pins)


@pytest.mark.parametrize("values", [{}, {"preset": "islands"}, {"kind": "bottleneck", "states": 200}])
def test_the_account_has_the_number_that_made_the_move(values):
    run, words = mcviz.Run("markov", **values), np.random.SFC64()
    words.state = words.state | {"state": {"state": run.states[0].stream[:, 0].copy()}}
    chain, before = chain_of(run.params), 0
    for u in np.random.Generator(words).random(30):
        run.advance_explained()
        now, lines = run.trace["state"][0, -1] - 1, plot(View(run.snapshot(), slow=True), "diagram").account.lines
        shown, low, high, name = re.fullmatch(r"u = (\S+) is between (\S+) and (\S+), .* (\w+)", lines[1]).groups()
        assert (float(shown), name) == (pytest.approx(u, rel=0.005), chain.names[now])
        assert float(low) <= float(shown) <= float(high)
        if chain.size < 10:
            assert now == np.searchsorted(chain.matrix[before].cumsum(), u, "right")
        before = now


def test_visits_are_counted_rightly_as_the_run_grows_and_the_burn_in_moves():
    run = mcviz.Run("markov", chains=2)
    for steps, burn_in in ((50, None), (700, None), (1, 600), (0, 400), (30, 3)):
        run.advance(steps)
        view = View(run.snapshot(), burn_in=burn_in)
        bars = next(mark for mark in plot(view, "shares").marks if isinstance(mark, Bars))
        np.testing.assert_allclose(bars.height, [view.draws.kept(f"at[{i}]", burn_in).mean() for i in range(1, 5)])


@pytest.mark.parametrize(
    ("values", "headline"),
    [
        ({"matrix": [[1]]}, "Irreducible and aperiodic. Detailed balance holds."),
        ({"kind": "ring", "states": 30, "up": 1}, "Irreducible, with period 30. Detailed balance fails."),
        ({"matrix": np.eye(20)}, "Reducible: {1}, {2}, {3} and 17 more are closed."),
        (
            {"matrix": [[0, 1, 0], [0, 0, 1], [0, 1, 0]]},
            "Reducible: {2, 3} of period 2 is closed; 1 state is transient.",
        ),
        ({"preset": "ruin"}, "From $3, it ends in them with chances 0.7 and 0.3."),
        ({"kind": "bottleneck", "bridge": 1e-100}, "Irreducible and aperiodic."),
    ],
)
def test_degenerate_chains_are_described_and_drawn_beside_a_pin_of_another_size(values, headline):
    run, other = mcviz.Run("markov", **values, law_step=3), mcviz.Run("markov", target="Wind")
    run.advance(200)
    view, pins = compose.full_view(run.snapshot()), [compose.pin(View(other.snapshot()))]
    assert headline in PAGE.headline(view)
    for panel in PAGE.panels(run.params):
        drawn = plot(view, panel.key, pins)
        assert np.isfinite([limits(drawn, "x"), limits(drawn, "y")]).all()


@pytest.mark.parametrize("kind", ["ehrenfest", "ring"])
def test_only_a_ring_has_its_ends_side_by_side(kind):
    centres = geometry_of(mcviz.Run("markov", kind=kind, states=100).params).centres
    assert (abs(centres[0] - centres[-1]) < 2 * abs(np.diff(centres)).max()) == (kind == "ring")
