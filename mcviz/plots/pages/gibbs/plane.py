"""The main picture: the target's contours, a fading cloud of older draws, and the latest moves."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots.accounts import WAITING
from mcviz.plots.marks import Axis, Curve, Image, Mark, Plot, Points
from mcviz.plots.page import Change, Point, RunView
from mcviz.plots.pages.gibbs.explain import dots, explain
from mcviz.plots.theme import series
from mcviz.sim.gibbs.moves import Move, Pair, recent
from mcviz.sim.gibbs.settings import Params, same_target, sampler, target
from mcviz.sim.gibbs.targets import Target

_PATH = 10  # Steps drawn as a path, as in Figure 3.
_CLOUD = 4000  # Draws in the cloud.
_SIDE = 300  # Pixels across the cloud.
# A soft dot: the weights of its corners, its sides and its centre, each with their offsets in the flat picture.
_STAMP = ((0.35, (-_SIDE - 1, -_SIDE + 1, _SIDE - 1, _SIDE + 1)), (0.8, (-_SIDE, -1, 1, _SIDE)), (1.0, (0,)))


@lru_cache(maxsize=4)
def _contours(aim: Target) -> list[Mark]:
    contours = aim.contours()
    stated = [f"{100 * contour.probability:.0f}" for contour in contours if contour.probability]
    label = f"contours of {', '.join(stated)}%" if stated else "contours"
    return [Curve(c.x, c.y, 1.0, colour="exact", alpha=0.75, label=label, scales=False) for c in contours]


def _cloud(draws: np.ndarray, view: Sequence[Pair], lines: int, colour: str) -> Image:
    """Soft dots, oldest first and faintest."""
    (left, right), (bottom, top) = view
    x, y = (draws[:, 0] - left) * (_SIDE / (right - left)), (top - draws[:, 1]) * (lines / (top - bottom))
    seen = (x >= 1) & (x < _SIDE - 1) & (y >= 1) & (y < lines - 1)
    at = y[seen].astype(np.intp) * _SIDE + x[seen].astype(np.intp)
    opacity = 40 + 170 * (1 - np.arange(len(draws))[::-1][seen] / max(len(draws), 400)) ** 2
    pixels = np.zeros(lines * _SIDE, np.uint8)
    for weight, offsets in _STAMP:
        level = (weight * opacity).astype(np.uint8)
        for offset in offsets:
            pixels[at + offset] = np.maximum(pixels[at + offset], level)
    extent, real = (left, right, bottom, top), (draws[:, 0], draws[:, 1])
    return Image(pixels.reshape(lines, _SIDE), extent, smooth=True, colour=colour, real=real, name="latest draws")


def _latest_draws(run: RunSnapshot[Params]) -> np.ndarray:
    """Those from this target. They outlive a change of ρ, so that the cloud follows the slider."""
    trace = run.trace
    first = max(0, trace.rows - _CLOUD // trace.chains)
    later = run.step
    # A drag makes a segment a frame, so only so many are searched.
    for segment in run.draws.segments[:-300:-1]:
        if not same_target(segment.params, run.params):
            first = max(first, later // trace.thin)
        if (later := segment.start) // trace.thin <= first:
            break
    return trace.array[:, max(first, later // trace.thin) :]


def _path(done: Sequence[Move], head: complex, stride: int, whole: bool, bold: bool, colour: str) -> list[Mark]:
    """`done` are the finished moves, `stride` to a step, and `head` is where the chain is drawn."""
    corners = np.array([*(move.origin for move in done), *(move.end for move in done[-1:]), head])
    marks: list[Mark] = [Curve(corners.real, corners.imag, 2.0 if bold else 1.5, colour=colour, label="path")]
    if bold:
        marks.append(dots([move.end for move in done[stride - 1 :: stride]], 6, colour=colour))
    rejected = [(len(done) - i, move.proposal) for i, move in enumerate(done) if not move.accepted]
    for young, old, alpha in (6, 2 * _PATH, 0.3), (2, 6, 0.55), (0, 2, 0.9):
        if crosses := [proposal for age, proposal in rejected if young < age <= old]:
            marks.append(dots(crosses, 7, symbol="cross", colour="bad", alpha=alpha, compared=False))
    if whole:
        marks.append(dots(corners[:1].tolist(), 13, symbol="ring", colour="ink", compared=False))
    return [*marks, dots([head], 10, colour=colour, compared=False)]


def plane(view: RunView[Params], title: str = "", colour: str = "c0") -> Plot:
    run, p = view.snapshot, view.params
    aim, method, state = target(p), sampler(p), run.picture
    (left, right), (bottom, top) = box = aim.view()
    shape = (top - bottom) / (right - left)
    square = 2 / 3 < shape < 3 / 2
    count = int(state.made[0])
    moves = recent(state.moves, count, _PATH * method.moves)
    whole = count == len(moves)
    draws = _latest_draws(run)
    colours = [series(i) if i and not view.compared else colour for i in range(len(draws))]
    marks: list[Mark] = []
    if draws.shape[1] > _PATH:
        lines = round(_SIDE * (shape if square else 0.85))  # So that dots come out round.
        marks += [_cloud(rows[:-1], box, lines, own) for own, rows in zip(colours, draws, strict=True)]
    marks += _contours(aim)
    for chain, rows in enumerate(draws[1:, -_PATH:], 1):
        marks.append(Curve(rows[:, 0], rows[:, 1], 1.5, colour=colours[chain], compared=False))
        marks.append(Points(rows[-1:, 0], rows[-1:, 1], 9, colour=colours[chain], compared=False))
    head, overlay, account = complex(*state.point), list[Mark](), WAITING if view.slow else None
    # The latest step can be explained only under the settings that made it.
    if view.slow and moves and run.step > run.draws.start:
        stage = min(int(view.phase * method.moves), method.moves - 1)
        *moves, current = moves[: len(moves) - method.moves + stage + 1]
        head, overlay, account = explain(current, view.phase * method.moves - stage, state.trajectory, p)
        account = replace(account, heading=f"Step {run.step:,}: {title or method.title}")
        moves.append(current._replace(accepted=True, proposal=head))
    marks += [*overlay, *_path(moves, head, method.moves, whole, view.slow or whole, colour)]
    if not method.certain:
        marks.append(dots([], 7, symbol="cross", colour="bad", label="rejected", compared=False))
    return Plot(
        title or method.title, marks, Axis("θ₁", left, right), Axis("θ₂", bottom, top), equal=square, account=account
    )


def move_start(view: RunView[Params], point: Point) -> Change:
    """Clicks are rounded to about a pixel, so that captions and commands stay short."""
    digits = [3 - int(np.ceil(np.log10(high - low))) for low, high in target(view.params).view()]
    return Change({"start1": round(point[0], digits[0]), "start2": round(point[1], digits[1])})
