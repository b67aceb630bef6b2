"""The lattice's latest step, explained."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from mcviz.core.transition import Transition
from mcviz.plots.accounts import DECIDED, box, compared, factor, short, signed, told
from mcviz.plots.lattice import HIGHLIGHTED
from mcviz.plots.marks import Account, Curve, Mark, Plot, Shape
from mcviz.plots.page import RunView
from mcviz.plots.spin_moves import explain_visit, place, pointer
from mcviz.sim.ising import STAGES, Params
from mcviz.sim.ising.moves import ClusterMove, latest_move
from mcviz.sim.lattice.exchange import Exchange
from mcviz.sim.lattice.visits import Site, Visit

_REACH = 3  # Sites on each side of a seed that are enlarged.


def near(sites: np.ndarray, *marked: Site, palette: Sequence[str] = HIGHLIGHTED) -> Iterator[Mark]:
    """The sites round the first of those that are marked, enlarged."""
    seed = marked[0]
    side = 0.96 / (2 * _REACH + 1)
    for row, column in np.ndindex(2 * _REACH + 1, 2 * _REACH + 1):
        i, j = seed[0] + row - _REACH, seed[1] + column - _REACH
        if 0 <= i < len(sites) and 0 <= j < len(sites):
            square = box(0.02 + column * side, 0.98 - (row + 1) * side, side, side)
            yield from (Shape(*square, colour=palette[sites[i, j]]), Curve(*square, 1, colour="muted"))
    for down, across in np.subtract(marked, seed):
        if max(abs(down), abs(across)) <= _REACH:
            yield Curve(*box(0.5 + (across - 0.5) * side, 0.5 - (down + 0.5) * side, side, side), 3.5, colour="c4")


def _exchange(move: Exchange | None, made: Transition[Params], phase: float) -> Account:
    if not move:
        return Account(f"Step {made.step:,}", ["Every pair that was picked had two like spins", "Nothing changes"])
    spins, swapped = made.after[0].spins, move.u < move.chance
    if swapped and phase < DECIDED:  # It was the step's last change, so undoing it shows what it found.
        spins = spins.copy()
        spins[move.first], spins[move.second] = spins[move.second], spins[move.first]
    ratio = factor(-move.rise / made.params.temperature)
    lines = [
        f"Swapping these two unlike spins costs ΔE = {short(move.rise)}",
        f"r = exp(−ΔE/T) = {ratio}, so P(swap) = min(1, r) = {short(move.chance)}",
        f"{compared(move.u, move.chance)}: they {'change places' if swapped else 'stay'}",
    ]
    heading = f"The last exchange tried in step {made.step:,}: {place(move.first)} with {place(move.second)}"
    inset = list(near(spins, move.first, move.second))
    return Account(heading, lines, "good" if swapped else "bad", (move.u, move.chance), inset, 1.1)


def _cluster(move: ClusterMove, made: Transition[Params], sites: np.ndarray) -> Account:
    p, count = made.params, move.flipped
    bonds = f"{'Like' if p.coupling > 0 else 'Unlike'} neighbours join with p = 1 − exp(−2/T) = {short(move.bond)}"
    if not move.seed:
        spins = "n spins points up with 1/(1 + exp(−2hn/T))" if move.field else "spins points up or down by a fair toss"
        if p.coupling < 0:
            spins = "net spin M flips with 1/(1 + exp(2hM/T))" if move.field else "spins flips or not by a fair toss"
        lines = [bonds, f"Each cluster of {spins}", f"{count:,} of the {p.size**2:,} spins flipped (orange)"]
        return Account(f"Step {made.step:,}: the whole lattice is split into clusters", lines, "good")
    cost, draw = 2 * move.field * move.spin / p.temperature, None
    grown = f"The cluster grew to n = {count:,} spin{'s' * (count != 1)}"
    if p.coupling < 0 and move.field * move.net <= 0:
        rest = [
            grown,
            "Every one of them flips (orange): " + ("the field does not resist" if cost else "they always do"),
        ]
    elif p.coupling < 0:
        draw = move.u, float(np.exp(-2 * move.field * move.net / p.temperature))
        rest = [
            f"Its spins add up to M = {signed(move.net)}: exp(−2hM/T) = {short(draw[1])}",
            f"{compared(*draw)}: " + (f"all {count:,} flip (orange)" if count else "nothing flips"),
        ]
    elif cost <= 0:
        rest = [
            grown,
            f"It flips to {signed(-move.spin)} (orange), " + ("with the field" if cost else "as it always does"),
        ]
    elif count:
        draw = move.u, float(np.exp(-cost * count))
        rest = [f"{grown}: exp(−2|h|n/T) = {short(draw[1])}", f"{compared(*draw)}: it flips against the field (orange)"]
    else:  # The kernel stops growing a cluster as soon as it is too large for its u.
        most = int(-np.log(move.u) / cost)
        rest = [
            f"u = {short(move.u)} < exp(−2|h|n/T) only up to n = {most:,}",
            "The cluster grew larger: nothing flips",
        ]
    heading = (
        f"Step {made.step:,}: a cluster grows from the seed at {place(move.seed)}, whose spin is {signed(move.spin)}"
    )
    return Account(heading, [bonds, *rest], "good" if count else "bad", draw, list(near(sites, move.seed)), 1.1)


def explain(view: RunView[Params], made: Transition[Params], plot: Plot) -> Plot:
    move = made.replayed(latest_move)
    if isinstance(move, Visit):
        return explain_visit(plot, move, made.step, view.phase)
    if not isinstance(move, ClusterMove):
        return told(plot, _exchange(move, made, view.phase), view.phase, pointer(plot, move.first) if move else [])
    marks = pointer(plot, move.seed) if move.seed else []
    return told(plot, _cluster(move, made, view.snapshot.picture.sites), view.phase, marks)


def at_stage(index: int, view: RunView[Params], made: Transition[Params], plot: Plot) -> Plot:
    """Of Figure 2's four pictures, the one that follows the run explains it. After the last, none shows the move."""
    if (0, *STAGES)[index] < made.step <= STAGES[index]:
        return explain(view, made, plot)
    if made.step > STAGES[index] == STAGES[-1]:
        return replace(explain(view, made, plot), marks=plot.marks)
    return plot
