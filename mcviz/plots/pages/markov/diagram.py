"""The state diagram with its walker, and the matrix as a picture. A probability in either can be dragged."""

from collections.abc import Callable, Iterator
from functools import lru_cache

import numpy as np

from mcviz.core.params import Overrides
from mcviz.plots import arrows
from mcviz.plots.accounts import DECIDED
from mcviz.plots.marks import Axis, Curve, Image, Label, Mark, Plot, Points, Shape
from mcviz.plots.page import Change, Point, Request, RunView
from mcviz.plots.pages.markov.facts import brief, known, state_axis
from mcviz.sim.markov import Chain, Params, chain_of, indicator
from mcviz.sim.markov.settings import entry_key, with_entries

DRAWN = 12  # States, up to which each is a disc and each move an arrow.
_LABELLED, _ARROWS = 26, 60  # Moves up to which all have their probability beside them, and all have an arrow.
_CHORDS = 150  # The strongest moves that a larger chain's diagram shows.
_TRAIL = 12  # Steps.
_GRIP = 0.16  # How near to a probability the mouse takes hold of it.
_PIXELS = 250  # Of the picture of a large matrix.
_CLASSES = ("c1", "c2", "c3", "c5", "c6", "c7")

# Points of the diagram are complex numbers.


@lru_cache(maxsize=4)
def _centres(size: int) -> np.ndarray:
    """Clockwise round a circle. Two lie side by side, and four make a square."""
    first = {1: 0, 2: np.pi, 4: 0.75 * np.pi}.get(size, np.pi / 2)
    return np.exp(1j * (first - 2 * np.pi * np.arange(size) / size)) * (size > 1)


def _radius(size: int) -> float:
    return min(0.29, 0.66 * np.sin(np.pi / max(size, 2)))


@lru_cache(maxsize=256)
def _route(size: int, source: int, target: int) -> tuple[np.ndarray, complex]:
    """The curve of a move, which keeps to the left, and the place of its label."""
    start, end, radius = _centres(size)[source], _centres(size)[target], _radius(size)
    if source == target:
        out = start or 1j
        rim, reach = radius * np.exp([0.5j, -0.5j]), (radius + 0.3) * np.exp([0.55j, -0.55j])
        curve = arrows.bezier(start + out * np.array([rim[0], *reach, rim[1]]))
        return curve, start + out * (radius + 0.29 + 0.08 * abs(out.real))
    along = (end - start) / abs(end - start)
    ends = start + radius * along * np.exp(0.45j), end - radius * along * np.exp(-0.45j)
    third, bend = (ends[1] - ends[0]) / 3, 0.1j * along * min(1, abs(end - start))
    curve = arrows.bezier(np.array([ends[0], ends[0] + third + bend, ends[1] - third + bend, ends[1]]))
    at = len(curve) // (2 if abs(end - start) < 1.8 or size == 2 else 3)  # Long moves cross in the middle.
    return curve, curve[at] + 1j * along * (0.1 + 0.06 * abs(along.imag))


def _chosen(view: RunView[Params]) -> int:
    """The state that is selected in the table."""
    quantity = view.draws.declared.get(view.quantity or "")
    return test[1] - 1 if (test := getattr(quantity, "indicates", None)) else 0


@lru_cache(maxsize=8)
def _moves(chain: Chain, chosen: int, edited: Overrides) -> dict[tuple[int, int], bool]:
    """Those that have an arrow, and whether they have a label. One that was dragged to zero keeps both."""
    pairs = [(i, j) for i in range(chain.size) for j in range(chain.size)]
    moves = [pair for pair in pairs if chain.matrix[pair] or entry_key(*pair) in edited]
    shown = [pair for pair in moves if len(moves) <= _ARROWS or pair[0] == chosen]
    return {pair: len(moves) <= _LABELLED or pair[0] == chosen for pair in shown}


def chance_text(chance: float) -> str:
    """Never 1 for what is not certain."""
    text = f"{chance:.3g}" if chance >= 0.01 else f"{chance:.2g}".replace("e-0", "e-").replace("-", "−")
    return "≈1" if text == "1" and chance < 1 else text


@lru_cache(maxsize=8)
def _arrows(chain: Chain, chosen: int, edited: Overrides) -> list[Mark]:
    marks: list[Mark] = []
    labels: list[Mark] = []
    for pair, labelled in _moves(chain, chosen, edited).items():
        (curve, at), chance = _route(chain.size, *pair), float(chain.matrix[pair])
        head = min(0.11, 0.42 * _radius(chain.size))
        marks += arrows.arrow(curve, head, 1 + 2.5 * chance, "muted" if chance else "grid", 1 if labelled else 0.45)
        labels += [Label(at.real, at.imag, chance_text(chance), 1.05 if chain.size < 8 else 0.85)] * labelled
    return marks + labels


@lru_cache(maxsize=4)
def _chords(chain: Chain) -> list[Mark]:
    """Each state's likeliest moves to others, as far as there is room for them."""
    rows = np.arange(0, chain.size, -(-chain.size // _CHORDS))
    others = np.where(rows[:, None] == np.arange(chain.size), 0, chain.matrix[rows])
    best = np.argsort(-others, axis=1)[:, : max(1, _CHORDS // len(rows))]
    row, place = np.nonzero(np.take_along_axis(others, best, axis=1))
    centres = _centres(chain.size)
    ends = np.c_[centres[rows[row]], centres[best[row, place]], np.full(len(row), np.nan + 1j * np.nan)].ravel()
    marks: list[Mark] = [Curve(ends.real, ends.imag, 1, colour="muted", alpha=0.3)]
    for state in range(chain.size) if chain.size <= 24 else (i * chain.size // 12 for i in range(12)):
        at = 1.1 * centres[state]
        anchor = (0.5 - 0.5 * centres[state].real, 0.5 - 0.5 * centres[state].imag)
        marks.append(Label(at.real, at.imag, brief(chain.names[state]), 0.85, anchor, colour="muted"))
    return marks


def _coloured(view: RunView[Params], size: int) -> Iterator[tuple[np.ndarray, str]]:
    """The states by colour: one for each closed class of a reducible chain, and grey for the rest."""
    if not (facts := known(view)) or len(facts.chain.classes()) == 1:
        yield np.arange(size), "muted"
        return
    yield np.flatnonzero(~facts.chain.recurrent()), "muted"
    for i, colour in enumerate(_CLASSES[: len(closed := facts.chain.closed())]):
        yield np.concatenate([each.states for each in closed[i :: len(_CLASSES)]]), colour


def _discs(view: RunView[Params], chain: Chain, here: int) -> Iterator[Mark]:
    centres, radius = _centres(chain.size), _radius(chain.size)
    for states, colour in _coloured(view, chain.size):
        for state in states.tolist():
            disc, at, name = centres[state] + radius * arrows.CIRCLE, centres[state], brief(chain.names[state], 10)
            yield Shape(disc.real, disc.imag, colour="c0" if state == here else "grid")
            if colour != "muted":
                yield Curve(disc.real, disc.imag, 3, colour=colour)
            size = radius * min(0.8, 2.9 / len(name))
            yield Label(at.real, at.imag, name, size, scaled=True, colour="paper" if state == here else "ink")


def diagram(view: RunView[Params]) -> Plot:
    chain, (now, before, _), edited = chain_of(view.params), view.snapshot.picture, view.params.probabilities
    # The walker waits while its number is drawn, and sets off with the verdict.
    way = np.clip((view.phase - DECIDED / 2) / (0.95 - DECIDED / 2), 0, 1) if view.draws.length else 1.0
    centres = _centres(chain.size)
    if chain.size <= DRAWN:
        here = now if way == 1 else before if way == 0 else -1
        marks = [*_discs(view, chain, here), *_arrows(chain, _chosen(view), edited)]
        if here < 0:
            token = np.interp(way, arrows.ALONG, _route(chain.size, before, now)[0])
            marks.append(Points([token.real], [token.imag], 18))
        every = all(_moves(chain, _chosen(view), edited).values())
        title = "Drag a probability up or down" if every else "Click a state to see and drag its probabilities"
        title = "The chain" if view.thorough else title
    else:
        marks, title = list(_chords(chain)), f"The chain, with some of its moves: now at {brief(chain.names[now], 30)}"
        for states, colour in _coloured(view, chain.size):
            marks.append(Points(centres[states].real, centres[states].imag, 8 if chain.size < 80 else 3, colour=colour))
        trail = centres[(view.draws.trace["state"][0, -_TRAIL:] - 1).clip(0, chain.size - 1)]
        token = centres[before] + way * (centres[now] - centres[before])
        if view.draws.trace.thin == 1 and len(trail):
            path = np.r_[trail[:-1], token]
            marks.append(Curve(path.real, path.imag, 1.5, alpha=0.6))
        marks.append(Points([token.real], [token.imag], 16))
    return Plot(title, marks, *_frame(chain), equal=True, bare=True)


@lru_cache(maxsize=8)
def _frame(chain: Chain) -> tuple[Axis, Axis]:
    """It has room for every loop, whether or not there is one, so that it holds still in a drag."""
    if chain.size > DRAWN:
        return Axis("", -1.45, 1.45), Axis("", -1.25, 1.25)
    loops = (_route(chain.size, i, i)[1] for i in range(chain.size))
    ends = np.r_[[*loops], _centres(chain.size) + 0.4j, _centres(chain.size) - 0.4j]
    return Axis("", ends.real.min() - 0.2, ends.real.max() + 0.2), Axis(
        "", ends.imag.min() - 0.1, ends.imag.max() + 0.1
    )


def _mover(p: Params, source: int, target: int, height: float, scale: float) -> Callable[[Point], Request]:
    """The probability follows the mouse from this `height`, and the row as it was then makes room in proportion."""
    row = chain_of(p).matrix[source]
    others = {key: value for key, value in p.probabilities.items() if not key.upper().startswith(f"P{source + 1}_")}
    # A state that only stays has no other move to take up the rest, so the next one does.
    spare = source == target and row[source] == 1 and len(row) > 1

    def move(point: Point) -> Request:
        if not (change := round((point[1] - height) / scale, 2)) or len(row) == 1:
            return Change({"probabilities": p.probabilities}, dragged=True)
        chance = min(max(round(float(row[target]) + change, 2), 0.0), 1.0)
        new = with_entries(row, source, {target: chance} | ({(source + 1) % len(row): 1 - chance} if spare else {}))
        kept = (
            j for j in range(len(row)) if new[j] or row[j] or j == target or entry_key(source, j) in p.probabilities
        )
        entries = {entry_key(source, j): float(f"{new[j]:.12g}") for j in kept}
        return Change({"probabilities": Overrides(others | entries)}, dragged=True)

    return move


def grab_arrow(view: RunView[Params], point: Point) -> Callable[[Point], Request] | None:
    if (chain := chain_of(view.params)).size > DRAWN:
        return None
    labelled = (pair for pair, shown in _moves(chain, _chosen(view), view.params.probabilities).items() if shown)
    away, pair = min((abs(_route(chain.size, *pair)[1] - complex(*point)), pair) for pair in labelled)
    return _mover(view.params, *pair, point[1], 1.5) if away < _GRIP else None


def choose_state(view: RunView[Params], point: Point) -> Request:
    away = abs(_centres(size := chain_of(view.params).size) - complex(*point))
    return Change({"quantity": indicator(int(away.argmin()))}) if away.min() < max(_radius(size), 0.1) else None


@lru_cache(maxsize=4)
def _matrix(chain: Chain) -> Plot:
    size, block = chain.size, -(-chain.size // _PIXELS)
    cuts = np.arange(0, size, block)
    values = np.maximum.reduceat(np.maximum.reduceat(chain.matrix, cuts), cuts, axis=1)
    shades = np.where(values > 0, 30 + 170 * np.sqrt(values / (1 if size <= DRAWN else values.max())), 0)
    edge = len(cuts) * block + 0.5
    marks: list[Mark] = [Image(shades.astype(np.uint8), (0.5, edge, edge, 0.5))]
    for i, j in np.argwhere(chain.matrix).tolist() if size <= DRAWN else ():
        text = chance_text(chain.matrix[i, j]).removeprefix("0" if size > 6 else "")
        marks.append(Label(j + 1, i + 1, text, 0.9 if size <= 6 else 0.65))
    x, y = state_axis(chain, "to state"), state_axis(chain, "from state")
    axes = Axis(x.label, 0.5, size + 0.5, ticks=x.ticks), Axis(y.label, size + 0.5, 0.5, ticks=y.ticks)
    return Plot("Transition matrix", marks, *axes, grid=False)


def matrix(view: RunView[Params]) -> Plot:
    return _matrix(chain_of(view.params))


def grab_cell(view: RunView[Params], point: Point) -> Callable[[Point], Request] | None:
    size, (target, source) = chain_of(view.params).size, (round(at) - 1 for at in point)
    inside = size <= DRAWN and min(source, target) >= 0 and max(source, target) < size
    return _mover(view.params, source, target, point[1], -size) if inside else None
