"""From a snapshot to finished plots: which panels it has, with pinned runs laid over them, and their caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from mcviz import catalogue
from mcviz.experiment import Snapshot
from mcviz.params import unknown
from mcviz.plots import diagnostics
from mcviz.plots.layout import Cell, arrange
from mcviz.plots.marks import Plot, Zoom
from mcviz.plots.page import Page, Panel, View
from mcviz.plots.pins import Pin, names, overlay
from mcviz.snapshot import RunSnapshot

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
    return catalogue.entry(snapshot.subject.name).page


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


def caption(snapshot: Snapshot, burn_in: int | None = None) -> str:
    """The settings in force, the seed and the length."""
    p = snapshot.params
    declared = [d for d in snapshot.subject.declared(p) if d.when(p) and p[d.name] is not None]
    parts = [f"{d.name} = {d.show(p[d.name])}" for d in declared if d.effect != "view"]
    parts.append(f"seed = {snapshot.seed}")
    text = ", ".join(parts) + "."
    if not isinstance(snapshot, RunSnapshot):
        return text
    trace, start = snapshot.trace, snapshot.segments[-1].start
    text += f" {snapshot.step:,} steps" + (f" in each of {trace.chains} chains" if trace.chains > 1 else "")
    text += f", one in {trace.thin:,} recorded" if trace.thin > 1 else ""
    text += f"; these settings since step {start:,}" if start else ""
    return text + (f"; burn-in {snapshot.burn_in(burn_in):,}." if snapshot.stationary else ".")


def sheet(
    view: View,
    which: str | None = None,
    pins: Sequence[Pin] = (),
    dark: bool = False,
    zooms: Mapping[str, Zoom] | None = None,
) -> Sheet:
    """The figure of the panels that `select` gives for `which`."""
    snapshot, page = view.snapshot, page_of(view.snapshot)
    panels = select(all_panels(page, snapshot), which)
    lines = [page.headline(view), caption(snapshot, view.burn_in)]
    lines += [f"Pinned: {caption(pin.view.snapshot, pin.view.burn_in)}" for pin in pins]
    warnings = [page.warning(view.params), *(page.warning(pin.view.params) for pin in pins)]
    return Sheet(
        snapshot.subject.title if len(panels) > 1 else "",
        [build(panel, view, pins, (zooms or {}).get(panel.key, (None, None))) for panel in panels],
        arrange(panels),
        "\n".join(filter(None, lines)),
        " ".join(dict.fromkeys(filter(None, warnings))),
        dark,
    )
