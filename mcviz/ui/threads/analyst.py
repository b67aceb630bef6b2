"""The slow work behind a tab: exact values, statistics and heavy plots, kept off the sampler's thread."""

import re
import traceback
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, wait
from dataclasses import replace
from textwrap import shorten
from typing import Any

from mcviz.core.draws import Draws, Exact
from mcviz.core.errors import InputError
from mcviz.core.params import Values
from mcviz.plots import compose, pins, tables
from mcviz.plots.page import Page, Panel, View, page_for
from mcviz.stats import report, summarise_draws
from mcviz.stats.listing import Listing
from mcviz.ui.threads.latest_job import LatestJobThread
from mcviz.workspace.messages import Analysis
from mcviz.workspace.view_state import ViewState

News = Analysis | Future | BaseException  # The Future is that of exact values or a reference, once it is done.
_EXACT_WAIT = 0.003  # Quick exact values arrive in time for their frame, so they don't flicker in a drag.


def explain(error: BaseException) -> str:
    """An exception as one line for the user. An unexpected one also leaves its traceback on stderr."""
    if isinstance(error, InputError):
        return str(error)
    traceback.print_exception(error)
    return shorten(re.sub(r"\x1b\[[\d;]*m", "", f"{type(error).__name__}: {error}"), 300)  # numba adds colour codes.


def _unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}") if len(text) < 75 else text


def analyse(view: View, shown: ViewState, panels: Sequence[Panel]) -> Analysis:
    """A page of the table, the findings and these panels' plots, pinned runs included."""
    snapshot, names = view.snapshot, pins.names(view.snapshot, shown.pins)
    listed = tables.listed(view, shown.pins, shown.listing)
    first = shown.first_row if shown.first_row < len(listed) else 0
    rows = listed[first : first + compose.SUMMARISED]
    wanted = [row.name for row in rows]
    view = compose.full_view(snapshot, wanted, quantity=view.quantity, burn_in=view.burn_in, log_steps=view.log_steps)
    view = replace(view, logs=shown.logs)
    own = list(snapshot.result(view.burn_in).values())
    # The table needs the room, so a pin has no notes, and no line that says nothing new.
    pinned = [[one for one in pin.conclusions(view) if one.label != "Note"] for pin in shown.pins]
    results = [own, *(result if any(one not in own for one in result) else [] for result in pinned)]
    findings = [
        (f"[{name}]  " if shown.pins else "") + (" " * 9).join(_unbroken(report.finding_text(one)) for one in result)
        for name, result in zip(names, results, strict=True)
        if result
    ]
    plots = {panel.key: compose.build(panel, view, shown.pins, shown.zoom(panel.key)) for panel in panels}
    table = tables.table_of(view, shown.pins, rows)
    advice = next(iter(page_for(snapshot.spec.name).advice(view)), None)
    count = max(len(listed), len(snapshot.draws.declared) if snapshot.draws and snapshot.draws.stationary else 0)
    return Analysis(
        None, snapshot.step, view.summary, table, findings, plots, advice, count, (first, len(listed)), shown.listing,
        [own, *pinned],
    )  # fmt: skip


def _rank(view: View, listing: Listing, still_wanted: Callable[[], bool]) -> bool:
    """Work out the statistics that the table's order needs. That can take long, so it stops if the user moves on."""
    if listing.ranks and view.snapshot.draws:
        summary = summarise_draws(view.draws, view.burn_in)
        for count, row in enumerate(tables.listed(view, (), Listing(listing.search))):
            if count > compose.SUMMARISED and not still_wanted():
                return False
            summary.get(row.name)
    return True


class Analyst:
    """It calls `deliver` from its own threads."""

    def __init__(self, deliver: Callable[[News], None]) -> None:
        self._deliver = deliver
        self.threads = LatestJobThread(), LatestJobThread(low_priority=True), LatestJobThread()
        self._asked: object = None
        self._wanted: object = None  # What the newest table is of.
        self._reference: tuple[int, Any] = 0, None  # With the generation of the run that it is for.
        self._exact: tuple[object, Future] | None = None

    def exact(self, p: object, draws: Draws) -> Mapping[str, Exact] | None:
        """The exact values under the parameters `p`, or None while they are being worked out."""
        if self._exact is None or self._exact[0] != p:
            self._exact = p, self.threads[0].submit(draws.exact)
            if not wait([self._exact[1]], _EXACT_WAIT).done:
                self._exact[1].add_done_callback(self._deliver)
        future = self._exact[1]
        return future.result() if future.done() and not future.exception() else None

    def reference(self, page: Page, p: Values, generation: int) -> Any:
        """The page's newest for this run. One that is a moment old does better in a drag than none."""

        def keep(future: Future) -> None:
            if error := future.exception():
                self._deliver(error)
            elif future.result() is not None:
                self._reference = generation, future.result()
                self._deliver(future)

        if self._asked != (p, generation):
            self._asked = p, generation
            self.threads[2].submit(lambda: page.reference(p)).add_done_callback(keep)
        own, newest = self._reference
        return newest if own == generation else None

    def offer(self, stretch: object, view: View, shown: ViewState, panels: Sequence[Panel], urgent: bool) -> None:
        exact, self._wanted = self._exact, (wanted := (stretch, shown.listing, shown.burn_in))

        def job() -> None:
            if exact and exact[1].result() is None:  # Waiting spares a second, equally slow, computation.
                return
            if _rank(view, shown.listing, lambda: self._wanted == wanted):
                self._deliver(replace(analyse(view, shown, panels), stretch=stretch))

        self.threads[1].submit(job, urgent).add_done_callback(self._check)

    def _check(self, future: Future) -> None:
        if error := future.exception():
            self._deliver(error)
