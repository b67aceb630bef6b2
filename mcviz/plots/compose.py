"""From a snapshot to finished plots: which panels it has, with pinned runs laid over them, and their caption."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from mcviz.core.errors import InputError, UnknownName
from mcviz.core.spec import Finding, Snapshot
from mcviz.plots import diagnostics, exploring
from mcviz.plots.accounts import WAITING
from mcviz.plots.captions import Brief, brief, caption, title
from mcviz.plots.figure_options import USUAL, FigureOptions, as_texts
from mcviz.plots.layout import Cell, arrange
from mcviz.plots.marks import Image, Mark, Plot, Zoom
from mcviz.plots.overlay import overlay
from mcviz.plots.page import Panel, View, page_for
from mcviz.plots.pins import Pin, names
from mcviz.plots.provenance import provenance
from mcviz.plots.scales import rescaled
from mcviz.stats import report, summarise_draws

MAIN = "main"
SUFFIXES = (".png", ".svg", ".pdf")
_PIXELS = 1024  # More than any picture in a frame can show.
MOST_PLOTS = 12  # In one figure.
SUMMARISED = 16  # Quantities that a view summarises unasked.


@dataclass(frozen=True)
class Sheet:
    """All that an exported figure shows, as plain data that another process can draw."""

    title: str
    plots: Sequence[Plot]
    cells: Sequence[Cell]
    caption: str
    warning: str = ""
    options: FigureOptions = USUAL
    brief: Brief | None = None  # The short caption.
    source: str = ""  # For the metadata.

    def lightened(self) -> "Sheet":
        """Without the detail that a frame of an animation cannot show, so that hundreds can be kept."""

        def shrink(mark: Mark) -> Mark:
            if not isinstance(mark, Image) or max(mark.pixels.shape) <= _PIXELS:
                return mark
            stride = -(-max(mark.pixels.shape) // _PIXELS) | 1  # An even one would see one colour of a checkerboard.
            return replace(mark, pixels=mark.pixels[::stride, ::stride].copy())

        return replace(self, plots=[replace(plot, marks=list(map(shrink, plot.marks))) for plot in self.plots])


def all_panels(snapshot: Snapshot, possible: bool = False) -> list[Panel]:
    """The main panels, then the supporting ones. With `possible`, also those that further steps might bring."""
    panels, draws = list(page_for(snapshot.spec.name).panels(snapshot.params)), snapshot.draws
    if draws and draws.stationary:
        panels += [*diagnostics.PANELS, *exploring.panels(draws, panels, possible)]
    return sorted(panels, key=lambda panel: panel.sheet is not None)


def sheet_names(panels: Sequence[Panel]) -> list[str]:
    return list(dict.fromkeys(panel.sheet for panel in panels if panel.sheet))


def select(panels: Sequence[Panel], name: str | None = None) -> list[Panel]:
    """The main picture with a sheet (by default the first), the main picture alone, or panels by their keys."""
    if name and "," in name:
        keys = [key.strip() for key in name.split(",") if key.strip()]
        named = {panel.key: panel for key in keys for panel in select(panels, key)}
        if not 0 < len(named) <= MOST_PLOTS:
            raise InputError(f"a figure has from 1 to {MOST_PLOTS} plots, not {len(named)}")
        return sorted(named.values(), key=lambda panel: panel.sheet is not None)
    sheets = sheet_names(panels)
    main = [panel for panel in panels if panel.sheet is None]
    if name is None:
        name = sheets[0] if sheets else MAIN
    if name not in sheets and (one := [panel for panel in panels if panel.key == name.lower()]):
        return one[:1]
    if name.lower() == MAIN and main:
        return main
    if supporting := [panel for panel in panels if panel.sheet and panel.sheet.lower() == name.lower()]:
        return supporting if supporting[0].alone else main + supporting
    raise UnknownName("plot", name, [MAIN, *sheets, *(panel.key for panel in panels)])


def presented(selected: Sequence[Panel], keys: Sequence[str | None], quantity: str | None) -> list[Panel]:
    """For a class, only one supporting panel stays: the first of these keys, or the quantity's own, or the first.

    The key of a quantity's own panel is its name, alone or before a hyphen.
    """

    def rank(panel: Panel) -> list[bool]:
        return [*(panel.key != key for key in keys), quantity not in (panel.key, panel.key.rpartition("-")[0])]

    supporting = sorted((panel for panel in selected if panel.sheet), key=rank)
    return [panel for panel in selected if not panel.sheet] + supporting[:1]


def quantity_names(snapshot: Snapshot) -> list[str]:
    """The rows of the statistics table."""
    return list(snapshot.draws.declared) if snapshot.draws else []


def full_view(snapshot: Snapshot, wanted: Sequence[str] | None = None, **fields: Any) -> View:
    """A view with its exact values and the statistics of the `wanted` and selected quantities worked out."""
    view = View(snapshot, thorough=True, **fields)
    if not (draws := snapshot.draws):
        return view
    first = list(islice(draws.declared, SUMMARISED))
    chosen = [*first[:1], *(first if wanted is None else wanted), view.quantity or ""]
    summary = summarise_draws(draws, view.burn_in, [name for name in chosen if name in draws.declared])
    return replace(view, exact=draws.exact(), summary=summary)


def build(panel: Panel, view: View, pins: Sequence[Pin] = (), zoom: Zoom = (None, None)) -> Plot:
    logs = view.logs.get(panel.key, (None, None))
    view = replace(view, log_steps=view.log_steps if logs[0] is None else logs[0])
    view = replace(view, zoom=zoom[0], pinned=[pin.asked_like(view) for pin in pins if pin.shows(panel, view)])
    plot = panel.build(view)
    if pins and not plot.bare:  # Pictures are left alone.
        pinned = [pin.plot(panel, view, plot.layout, place) for place, pin in enumerate(pins, 1)]
        plot = overlay(plot, pinned, names(view.snapshot, pins))
    if panel.explain and view.slow:
        made = view.snapshot.latest
        plot = panel.explain(view, made, plot) if made else replace(plot, account=WAITING)
    return rescaled(plot, logs).zoomed(zoom)


def numbers(view: View, key: str, pins: Sequence[Pin] = ()) -> Plot:
    """One plot as a CSV wants it: unzoomed, with every step of a trace."""
    panel = next(panel for panel in all_panels(view.snapshot, possible=True) if panel.key == key)
    return build(panel, replace(_with_reference(view), whole=True, logs={}, slow=False), pins)


def _with_reference(view: View) -> View:
    return replace(view, reference=page_for(view.snapshot.spec.name).reference(view.params))


def pin(view: View) -> Pin:
    """Freeze a view for comparison. Slow: it works out the view's statistics."""
    full = full_view(view.snapshot, quantity=view.quantity, burn_in=view.burn_in)
    return Pin(_with_reference(full), all_panels(view.snapshot))


def _listed(findings: Sequence[Finding]) -> str:
    return ";   ".join(map(report.finding_text, findings))


def built(
    view: View, panels: Sequence[Panel], pins: Sequence[Pin], zooms: Mapping[str, Zoom] | None = None
) -> list[Plot]:
    view = _with_reference(view)
    return [build(panel, view, pins, (zooms or {}).get(panel.key, (None, None))) for panel in panels]


def captioned(
    view: View, panels: Sequence[Panel], plots: Sequence[Plot], pins: Sequence[Pin], options: FigureOptions,
    findings: bool = False,
) -> Sheet:  # fmt: skip
    """These plots as a figure or a frame. It is quick without the `findings`."""
    snapshot, page = view.snapshot, page_for(view.snapshot.spec.name)
    results = _listed(snapshot.conclusions(view.burn_in)) if findings else ""
    lines, pinned = [page.headline(view), results, caption(snapshot, view.burn_in)], [one.view.snapshot for one in pins]
    for one in pins:
        told_of = caption(one.view.snapshot, one.asked_like(view).burn_in, snapshot)
        lines += [f"Pinned: {told_of}", _listed(one.conclusions(view)) if findings else ""]
    warnings = [page_for(run.spec.name).warning(run.params) for run in (snapshot, *pinned)]
    told = "\n".join(filter(None, lines)), " ".join(dict.fromkeys(filter(None, warnings)))
    plots = [replace(plot, account=None) if plot.account is WAITING else plot for plot in plots]
    heading, cells = title([snapshot, *pinned]) if len(panels) > 1 else "", arrange(panels, view.dividers)
    return Sheet(heading, plots, cells, *told, options, brief(snapshot, pinned))


def source(
    view: View, panels: Sequence[Panel], pins: Sequence[Pin], options: FigureOptions, zooms: Mapping[str, Zoom]
) -> str:
    """A figure's metadata."""
    figure = {"panels": ",".join(panel.key for panel in panels), "zooms": zooms, "options": as_texts(options)}
    return provenance(view, [one.asked_like(view) for one in pins], figure)


def sheet(
    view: View, which: str | Sequence[Panel] | None = None, pins: Sequence[Pin] = (), options: FigureOptions = USUAL,
    zooms: Mapping[str, Zoom] | None = None, findings: bool = False,
) -> Sheet:  # fmt: skip
    """The figure of these panels, or of those that `select` gives for a name. The `findings` may be slow."""
    panels = select(all_panels(view.snapshot, possible=True), which) if isinstance(which, str | None) else which
    made = captioned(view, panels, built(view, panels, pins, zooms), pins, options, findings)
    return replace(made, source=source(view, panels, pins, options, zooms or {}))
