"""The two-state chain's page: its diagram, Figure 1, and the approach to equilibrium."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from mcviz.core.spec import Z95
from mcviz.core.transition import Transition
from mcviz.plots import traces
from mcviz.plots.accounts import compared, short, told
from mcviz.plots.arrows import ALONG, CIRCLE, arrow, bezier
from mcviz.plots.marks import Account, Axis, Curve, Label, Mark, Plot, Points, Rules, Shape
from mcviz.plots.page import Page, Panel, RunView
from mcviz.sim.two_state import Params, classify, equilibrium, latest_draw, probability_of_one, replicate_frequency

# Points of the diagram are complex numbers.
_CENTRES = (-1.0, 1.0)
_RADIUS = 0.42  # Of a state, whose centres are 2 apart.


def _route(source: int, target: int) -> np.ndarray:
    """The arrow from one state to another, as a cubic Bézier curve."""
    if source == target:
        rim = _RADIUS * np.exp(1j * np.pi * np.array([0.8, 1.2]))
        points = np.array([rim[0], -1.3 + 0.85j, -1.3 - 0.85j, rim[1]]) - 1
    else:
        rim = _RADIUS * np.exp(1j * np.pi * np.array([0.25, 0.75]))
        points = np.array([rim[0] - 1, -0.3 + 0.72j, 0.3 + 0.72j, rim[1] + 1])
    curve = bezier(points)
    return -curve if source else curve


@lru_cache(maxsize=4)
def _arrows(alpha: float, beta: float) -> list[Mark]:
    marks: list[Mark] = []
    for source, target, symbol, chance, at in (
        (0, 1, "α = ", alpha, 0.88j),
        (1, 0, "β = ", beta, -0.88j),
        (0, 0, "1 − α = ", 1 - alpha, -1.72 + 0.68j),
        (1, 1, "1 − β = ", 1 - beta, 1.72 + 0.68j),
    ):
        marks += arrow(_route(source, target), 0.2, 1 + 3 * chance, "muted" if chance else "grid")
        marks.append(Label(at.real, at.imag, f"{symbol}{chance:.4g}", 0.175, scaled=True))
    return marks


def _diagram(view: RunView[Params]) -> Plot:
    now, before = view.snapshot.picture
    moving = view.phase < 0.8 and view.snapshot.step > 0
    marks = list(_arrows(view.params.alpha, view.params.beta))
    for state, centre in enumerate(_CENTRES):
        disc = centre + _RADIUS * CIRCLE
        here = state == now and not moving
        marks.append(Shape(disc.real, disc.imag, colour="c0" if here else "grid", compared=False))
        marks.append(Label(centre, 0, str(state), 0.36, scaled=True, colour="paper" if here else "ink"))
    if moving:
        token = np.interp(view.phase / 0.8, ALONG, _route(before, now))
        marks.append(Points([token.real], [token.imag], 18, compared=False))
    return Plot("The chain", marks, Axis("", -2.45, 2.45), Axis("", -1.1, 1.1), equal=True, bare=True)


def _running_mean(view: RunView[Params]) -> Plot:
    run = view.snapshot
    rows, lows, highs = run.trace.envelope("x", *traces.visible_rows(view), bins=1000, width=view.whole)
    steps = run.trace.steps(rows)
    zeros, ones = steps[lows[0] == 0], steps[highs[0] == 1]
    states = np.repeat([0.0, 1.0], [len(zeros), len(ones)])
    marks = traces.segment_marks(view)
    marks.append(Points(np.r_[zeros, ones], states, 3, colour="muted", label="visited states", compared=False))
    for name, colour, label in (("x_independent", "c1", "independent draws"), ("x", "c0", "chain")):
        x, means = traces.running_estimate(view, name)
        if name == "x" and run.draws.burn_in(view.burn_in) and not view.compared:  # As the paper draws it.
            early, whole = traces.running_mean(view, name, run.draws.first_row(0))
            marks.append(Curve(early, whole.mean(axis=0), 1.5, alpha=0.9, dashed=2, compared=False,
                               label="with the burn-in"))  # fmt: skip
        marks.append(Curve(x, means.mean(axis=0), colour=colour, label=label, compared=name == "x"))
        if name == "x" and len(means) > 1:
            marks += [
                Curve(x, mean, 1, alpha=0.5, name=f"chain {c}", compared=False) for c, mean in enumerate(means, 1)
            ]
    marks += traces.exact_line(view, "x", "exact limit")
    return Plot("Running mean", marks, traces.step_axis(view, "step n"), Axis("mean of x", -0.05, 1.05))


def _explain(view: RunView[Params], made: Transition[Params], plot: Plot) -> Plot:
    (now, before), u = made.after[0].x.tolist(), latest_draw(made)
    chance = 1 - made.params.beta if before else made.params.alpha
    lines = [
        f"The chain is in state {before}, and draws u between 0 and 1",
        f"It {'stays in 1 if u < 1 − β' if before else 'moves to 1 if u < α'} = {short(chance, 4)}",
        f"{compared(u, chance)}: it {'stays in' if now == before else 'moves to'} {now}",
    ]
    heading = f"Step {made.step:,}; from the same u, the independent draw is {made.rows[0, 1]}"
    return told(plot, Account(heading, lines, draw=(u, chance)), view.phase)


@lru_cache(maxsize=4)
def _approach(p: Params, seed: int) -> Plot:
    start, decay = p.start, abs(1 - p.alpha - p.beta)
    steps = int(np.clip(-5 / np.log(decay), 10, 200)) if 0 < decay < 1 else 10
    n = np.arange(steps + 1)
    share = replicate_frequency(p, start, steps, seed)
    error = Z95 * np.sqrt(share * (1 - share) / p.replicates)
    marks: list[Mark] = [
        Points(n, share, 6 if steps < 40 else 3, y_bars=(share - error, share + error),
               label=f"{p.replicates:,} chains (95%)"),
        Curve(n, probability_of_one(p, start, n), 1.5, colour="exact", label="exact"),
    ]  # fmt: skip
    if (limit := equilibrium(p)) is not None:
        marks.append(Rules("y", [limit], 1, colour="muted", label="π₁", compared=False))
    return Plot(f"Forgetting the start x₀ = {start}", marks, Axis("step n"), Axis("P(xₙ = 1)", -0.05, 1.05))


class TwoStatePage(Page[Params]):
    speed, opening = 30.0, "memory"
    notes = r"""
A chain hops between two states (§1 of the paper). From 0 it moves with probability α, and from 1 with
probability β. Wherever it starts, the chance of finding it in state 1 tends to

$$\pi_1 = \frac{\alpha}{\alpha + \beta}$$

and it gets there at the rate λ = 1 − α − β:

$$P(x_n = 1) = \pi_1 + (x_0 - \pi_1)\,\lambda^n$$

The mean of the visited states therefore estimates π₁, as does the mean of independent draws. Dependence has
a price: the chain needs τ steps to learn what one independent draw tells.

$$\tau = \frac{1 + \lambda}{1 - \lambda}$$
"""

    def panels(self, p: Params) -> Sequence[Panel]:
        return (
            Panel("mean", "Running mean", _running_mean, animated=True, explain=_explain, drags=traces.BURN_IN_DRAG),
            Panel("diagram", "State diagram", _diagram, sheet="Chain", animated=True, explain=_explain),
            Panel("approach", "Approach to equilibrium", lambda v: _approach(v.params, v.snapshot.seed), sheet="Chain"),
        )

    def headline(self, view: RunView[Params]) -> str:
        p = view.params
        limit = equilibrium(p)
        numbers = "" if limit is None else f"   π₁ = {limit:.4g}   λ = {round(1 - p.alpha - p.beta, 12):.4g}"
        return classify(p) + numbers.replace("-", "−")


PAGE = TwoStatePage()
