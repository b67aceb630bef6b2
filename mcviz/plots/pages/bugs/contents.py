"""What the page needs to know of a compiled model, worked out once, and the draws that a frame has time for."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary, proxy

import numpy as np

from mcviz.plots import diagnostics
from mcviz.plots.page import RunView
from mcviz.sim.bugs.outline import Outline, outline
from mcviz.sim.bugs.program import Program, compiled
from mcviz.sim.bugs.settings import Params

NO_DRAWS = "No draws yet."
_RECENT = 400  # Rows that stand in for a segment too young to have as many of its own.
_LIVE_CELLS = 1 << 15  # Draws × quantities that a frame has time for.
_CELLS = 1 << 21  # The same for an export.


@dataclass(eq=False)
class Contents:
    program: Program

    def __post_init__(self) -> None:
        self.made: dict[object, Any] = {}  # Whatever a plot wants to keep for as long as the program lasts.

    @cached_property
    def nodes(self) -> Outline:
        return outline(self.program.source, self.program.roles)

    @cached_property
    def columns(self) -> dict[str, int]:
        return {name: i for i, name in enumerate(self.program.monitors)}

    @cached_property
    def elements(self) -> dict[str, list[str]]:
        """The columns of each monitored variable."""
        found: dict[str, list[str]] = {}
        for name in self.columns:
            found.setdefault(variable(name), []).append(name)
        return found

    @cached_property
    def arrays(self) -> list[str]:
        return [name for name, columns in self.elements.items() if len(columns) > 1 and name in self.nodes]


_contents: WeakKeyDictionary[Program, Contents] = WeakKeyDictionary()


def contents(p: Params) -> Contents:
    program = compiled(p)
    return _contents.get(program) or _contents.setdefault(program, Contents(proxy(program)))


def variable(column: str) -> str:
    return column.partition("[")[0]


def subscripts(column: str) -> list[int]:
    """Counted from 0."""
    return [int(number) - 1 for number in re.findall(r"\d+", column.partition("[")[2])]


def leader(view: RunView[Params]) -> RunView[Params]:
    """The view that decides what is shown: a pinned run follows the current one, even if its model is another."""
    return view.beside or view


def selected(view: RunView[Params]) -> str:
    return diagnostics.selected(leader(view)).name


class Sample(NamedTuple):
    values: np.ndarray  # (quantities, draws). NaN for a quantity that the run lacks.
    remark: str = ""  # For the title, while they are not yet the posterior's.


def rows_shown(view: RunView[Params]) -> tuple[int, str]:
    """The first row to draw, and a remark if that is earlier than the statistics begin.

    Each move of a slider starts a segment, and each segment with adaptation. The latest rows keep the plots following.
    """
    draws, rows = view.draws, view.draws.trace.rows
    first = draws.first_row(view.burn_in)
    if rows - first >= _RECENT or (rows > first and not draws.start):
        return first, ""
    adapting = draws.length < draws.segments[-1].warm_up
    return max(rows - _RECENT, rows // 2 if not draws.start else 0), " (adapting)" if adapting else " (latest draws)"


def sample(view: RunView[Params], names: list[str], most: int = _CELLS) -> Sample:
    """At most about `most` draws of each. Rows are evenly spaced and aligned, so the picture holds still."""
    trace = view.draws.trace
    # A pinned run's program may have left the cache, and is not worth compiling again.
    own = {name: i for i, name in enumerate(trace)} if view.beside else contents(view.params).columns
    first, remark = rows_shown(view)
    room = max(min(most, (_CELLS if view.thorough else _LIVE_CELLS) // len(names)) // trace.chains, 8)
    stride = max((1 << ((trace.rows - first) // room).bit_length()) - 1, 1)  # Odd, for a chain that alternates.
    stride += 2 * (stride == 1 and trace.rows - first > room)
    rows, places = np.arange(first + -first % stride, trace.rows, stride), np.array([own.get(n, -1) for n in names])
    values = np.array(trace.array[:, rows[:, None], places].reshape(-1, len(names)).T, order="C")
    values[places < 0] = np.nan
    return Sample(values, remark)


class Estimates(NamedTuple):
    mean: np.ndarray
    quantiles: np.ndarray  # At 2.5%, 25%, 75% and 97.5%.
    remark: str


@np.errstate(all="ignore")
def estimates(view: RunView[Params], names: list[str]) -> Estimates | None:
    values, remark = sample(view, names)
    if not values.size or np.isnan(values).all():
        return None
    values.sort()
    places = (np.array([0.025, 0.25, 0.75, 0.975]) * (values.shape[1] - 1)).round().astype(int)
    return Estimates(values.mean(axis=1), values[:, places].T, remark)
