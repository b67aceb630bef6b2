"""From a snapshot to finished plots: which panels it has, with pinned runs laid over them, and their caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mcviz.core.experiment import Finding, Snapshot
from mcviz.core.model import Model
from mcviz.core.params import unknown
from mcviz.core.table import Table
from mcviz.engine import registry
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots import diagnostics
from mcviz.plots.captions import caption as caption
from mcviz.plots.layout import Cell, arrange
from mcviz.plots.marks import Plot, Zoom
from mcviz.plots.page import Page, Panel, View
from mcviz.plots.pins import Pin, names, overlay
from mcviz.stats import report

MAIN = "main"
SUFFIXES = (".png", ".svg", ".pdf")
SUMMARISED = 16  # Quantities that a view summarises unasked.


@dataclass(frozen=True)
class Sheet:
    """All that an exported figure shows, as plain data that another process can draw."""

    title: str
    plots: Sequence[Plot]
    cells: Sequence[Cell]
    caption: str
    warning: str = ""
    dark: bool = False


def page_of(snapshot: Snapshot) -> Page:
    return registry.entry(snapshot.spec.name).page


def has_statistics(snapshot: Snapshot) -> bool:
    return isinstance(snapshot, RunSnapshot) and snapshot.stationary


def all_panels(page: Page, snapshot: Snapshot) -> list[Panel]:
    """The main panels, then the supporting ones."""
    panels = [*page.panels(snapshot.params), *(diagnostics.PANELS if has_statistics(snapshot) else ())]
    return sorted(panels, key=lambda panel: panel.sheet is not None)


def sheet_names(panels: Sequence[Panel]) -> list[str]:
    return list(dict.fromkeys(panel.sheet for panel in panels if panel.sheet))


def select(panels: Sequence[Panel], name: str | None = None) -> list[Panel]:
    """The main picture with a sheet (by default the first), the main picture alone, or one panel by its key."""
    sheets = sheet_names(panels)
    main = [panel for panel in panels if panel.sheet is None]
    if name is None:
        name = sheets[0] if sheets else MAIN
    if name not in sheets and (one := [panel for panel in panels if panel.key == name.lower()]):
        return one[:1]
    if name.lower() == MAIN and main:
        return main
    if supporting := [panel for panel in panels if panel.sheet and panel.sheet.lower() == name.lower()]:
        return main + supporting
    raise unknown("plot", name, [MAIN, *sheets, *(panel.key for panel in panels)])


def quantity_names(snapshot: Snapshot) -> list[str]:
    """The rows of the statistics table."""
    if not isinstance(snapshot, RunSnapshot):
        return []
    return [*snapshot.trace, *(derived.name for derived in snapshot.derived)]


def count_quantities(snapshot: Snapshot) -> int:
    return len(snapshot.trace) + len(snapshot.derived) if has_statistics(snapshot) else 0  # type: ignore[attr-defined]


def full_view(snapshot: Snapshot, wanted: Sequence[str] | None = None, **fields: Any) -> View:
    """A view with its exact values and the statistics of the `wanted` and selected quantities worked out."""
    view = View(snapshot, thorough=True, **fields)
    if not isinstance(snapshot, RunSnapshot):
        return view
    known = quantity_names(snapshot)
    chosen = [*known[:1], *(known[:SUMMARISED] if wanted is None else wanted), view.quantity or ""]
    among = set(known)
    chosen = [name for name in dict.fromkeys(chosen) if name in among]
    return replace(view, exact=snapshot.exact(), summary=snapshot.summary(view.burn_in, chosen))


def build(panel: Panel, view: View, pins: Sequence[Pin] = (), zoom: Zoom = (None, None)) -> Plot:
    view = replace(view, zoom=zoom[0])
    plot = panel.build(view)
    if pins:
        plot = overlay(plot, [pin.plot(panel.key, view) for pin in pins], names(view.snapshot, pins))
    for which, ends in zip("xy", zoom, strict=True):
        if ends:
            plot = replace(plot, **{which: replace(getattr(plot, which), low=ends[0], high=ends[1])})
    return plot


def pin(view: View) -> Pin:
    """Freeze a view for comparison. Slow: it works out the view's statistics."""
    full = full_view(view.snapshot, quantity=view.quantity, burn_in=view.burn_in)
    return Pin(full, all_panels(page_of(view.snapshot), view.snapshot))


def table_of(view: View, names: Sequence[str] | None = None) -> Table | None:
    """The page's own table, or else the statistics of `names`: by default, all that the view has."""
    own = page_of(view.snapshot).table(view)
    if own is not None or not view.summary:
        return own
    return report.summary_table(view.snapshot, {n: view.summary[n] for n in names or view.summary if n in view.summary})


def settled(snapshot: Snapshot, result: Mapping[str, Finding]) -> list[Finding]:
    """Of a model's findings, those that have a value; a study's verdict may be in words alone."""
    return [one for one in result.values() if one.value is not None or not isinstance(snapshot.spec, Model)]


def _findings(snapshot: Snapshot, result: Mapping[str, Finding]) -> str:
    return ";   ".join(map(report.finding_text, settled(snapshot, result)))


def sheet(
    view: View,
    which: str | None = None,
    pins: Sequence[Pin] = (),
    dark: bool = False,
    zooms: Mapping[str, Zoom] | None = None,
    findings: bool = False,
) -> Sheet:
    """The figure of the panels that `select` gives for `which`. The `findings` may be slow to work out."""
    snapshot, page = view.snapshot, page_of(view.snapshot)
    panels = select(all_panels(page, snapshot), which)
    results = _findings(snapshot, snapshot.result(view.burn_in)) if findings else ""
    lines = [page.headline(view), results, caption(snapshot, view.burn_in)]
    for one in pins:
        run = one.view.snapshot
        lines += [f"Pinned: {caption(run, one.view.burn_in, snapshot)}", _findings(run, one.result)]
    warnings = [page.warning(view.params), *(page.warning(pin.view.params) for pin in pins)]
    return Sheet(
        snapshot.spec.title if len(panels) > 1 else "",
        [build(panel, view, pins, (zooms or {}).get(panel.key, (None, None))) for panel in panels],
        arrange(panels),
        "\n".join(filter(None, lines)),
        " ".join(dict.fromkeys(filter(None, warnings))),
        dark,
    )
