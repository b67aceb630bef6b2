"""What a model or study shows: its panels, how they answer the mouse, and its notes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from mcviz.core.draws import Draws, Exact, Remedy
from mcviz.core.errors import listed
from mcviz.core.params import Param
from mcviz.core.spec import P, Snapshot
from mcviz.core.transition import Transition
from mcviz.engine.registry import BUILT_IN
from mcviz.engine.snapshot import RunSnapshot
from mcviz.plots.marks import Logs, Plot
from mcviz.stats import Summary, report
from mcviz.stats.report import Table

S = TypeVar("S", bound=Snapshot, covariant=True)


@dataclass(frozen=True)
class View(Generic[S]):
    """A snapshot, and how the user is looking at it."""

    snapshot: S
    # The window works these two out in the background: they are None and empty until then.
    exact: Mapping[str, Exact] | None = None
    summary: Mapping[str, Summary] = field(default_factory=dict)
    quantity: str | None = None  # The one selected in the table.
    burn_in: int | None = None
    log_steps: bool = False
    zoom: tuple[float, float] | None = None  # The x range, once the user has zoomed this panel.
    logs: Mapping[str, Logs] = field(default_factory=dict)  # By the key of a panel.
    dividers: Mapping[str, Any] = field(default_factory=dict)  # Where they are dragged to, as `layout` has them.
    whole: bool = False  # Its numbers are wanted and not its picture, so a series keeps every step.
    thorough: bool = False  # There is time to use every draw, not just a sample.
    slow: bool = False  # Steps come slowly enough, or one by one, to be explained.
    phase: float = 1.0  # How far the animation of the latest step has come, from 0 to 1.
    reference: Any = None  # The page's newest `reference`. During a drag it may be a moment behind.
    beside: "View | None" = None  # The current run's view, while a pinned run is drawn to be laid over it.
    layout: Any = None  # That of the current run's plot, meanwhile.
    place: int = 0  # Among the pinned runs, from 1.
    pinned: "Sequence[View]" = ()  # For a plot of the current run that must make room for them.

    @property
    def params(self: "View[Snapshot[P]]") -> P:
        return self.snapshot.params

    @property
    def compared(self) -> bool:
        """Whether runs share the plot, so that colours must tell them apart, and not chains."""
        return bool(self.pinned or self.beside)

    @property
    def draws(self) -> Draws:
        assert self.snapshot.draws, "only a page that records draws may plot them"
        return self.snapshot.draws


AS_SEEN = ("quantity", "burn_in", "log_steps", "logs", "dividers")  # The fields of a view that the user chooses.
RunView = View[RunSnapshot[P]]  # Of the run of a model whose parameters are P.


@dataclass(frozen=True)
class Change:
    """A request to set parameters, or the view's `burn_in` or `quantity`.

    One entry of a parameter that is a mapping goes by the name that `entry_name` gives it.
    """

    values: Mapping[str, Any]
    dragged: bool = False


def entry_name(param: str, key: str) -> str:
    return f"{param}/{key}"


def split_name(name: str) -> tuple[str, str]:
    """The parameter that a control sets, and the key of its entry if it sets only one."""
    param, _, key = name.partition("/")
    return param, key


@dataclass(frozen=True)
class Act:
    """A request to carry out one of the model's actions."""

    action: str
    arguments: Mapping[str, Any] = field(default_factory=dict)


Request = Change | Act | None
Point = tuple[float, float]


@dataclass(frozen=True)
class Panel:
    """One plot on a page.

    The main picture has no `sheet`; several such panels share its place. Supporting panels are shown one
    sheet at a time. `build` runs between batches of steps and must take about a millisecond however long
    the trace is, unless the panel is `heavy`: then it is built in the background, with the statistics.
    """

    key: str
    title: str
    build: Callable[[View], Plot]
    _: KW_ONLY
    sheet: str | None = None
    heavy: bool = False
    large: bool = False  # It takes the main picture's place, and that joins the rest of its sheet.
    alone: bool = False  # Its sheet is shown without the main picture.
    general: bool = False  # It needs only draws, so a pinned file or run of another kind can be laid over it.
    animated: bool = False  # Uses the view's phase.
    # While steps are slow, it adds the account of the latest to the plot. Such a panel should be `animated`.
    explain: Callable[[View, Transition, Plot], Plot] | None = None
    by_name: bool = False  # A pinned run shows whichever it has of the quantities that are shown `beside` it.
    settings: Sequence[str] = ()  # View parameters whose controls are there only while it is shown.
    click: Callable[[View, Point], Request] | None = None
    stroke: Callable[[View, Point, Point], Request] | None = None  # Takes over the left button from panning.
    drags: Mapping[str, Callable[[View, float], Request]] = field(default_factory=dict)
    grab: Callable[[View, Point], Callable[[Point], Request] | None] | None = None  # What a drag from there moves.


@dataclass(frozen=True)
class Button:
    """A button under the parameters."""

    label: str
    help: str
    press: Callable[[View], Request]


@dataclass(frozen=True)
class Advice:
    """Why some estimates have no error bar. `text` has the cures in words too, for where there are no buttons."""

    reason: str
    text: str
    more_steps: int | None = None
    remedies: Sequence[Remedy] = ()

    @classmethod
    def on(cls, subject: str, summary: Summary, remedies: Sequence[Remedy]) -> "Advice":
        remedies = remedies if report.curable(summary) else ()
        opening = f"No error bar for {subject}. "
        return cls(opening + summary.reason, opening + report.advice(summary, remedies), summary.more_steps, remedies)


@dataclass(frozen=True)
class Export:
    """A file that only this page writes. It gets a File menu entry and the flag `--KEY FILE`."""

    key: str
    label: str
    suffixes: Sequence[str]
    write: Callable[[View, Path], None]


class Page(ABC, Generic[P]):
    """`notes` is Markdown; a line of the form `$$…$$` is typeset by matplotlib's mathtext."""

    notes: str = ""
    exports: Sequence[Export] = ()
    speed: float = 60.0  # Steps a second, unless a preset has its own.
    opening: str | None = None  # The preset that it opens on, where the defaults do not show its idea.
    titled_by = ""  # A choice that gives a figure its title, as the model's own is true of the default alone.
    highlights: Sequence[tuple[str, str]] = ()  # For an editor: patterns, each with a colour. The later one wins.

    @abstractmethod
    def panels(self, p: P) -> Sequence[Panel]:
        """Stationary runs get sheets of diagnostics, pairs and a forest besides these."""

    def controls(self, p: P) -> Mapping[str, Sequence[Param]]:
        """What stands in the form for these parameters: a choice among names, say, or a slider for each entry."""
        return {}

    def reference(self, p: P) -> Any:
        """Whatever the plots need that is slow and follows from the parameters alone. Nothing waits for it."""
        return None

    def headline(self, view: View) -> str:
        """One line above the plots. Built every frame."""
        return ""

    def readouts(self, view: View) -> Mapping[str, str]:
        """A few words under the sliders of these parameters, on how well they are tuned. Built every frame."""
        return {}

    def warning(self, p: P) -> str:
        """A line that stands out on screen and in every export, for settings that are wrong on purpose."""
        return ""

    def unshared(self, pinned: P, live: P) -> Collection[str]:
        """The view's settings that a pinned run keeps, since the current run's would mean nothing for it."""
        return ()

    def buttons(self, p: P) -> Sequence[Button]:
        return ()

    def table(self, view: View) -> Table | None:
        """A study's own table, in place of the statistics. Built in the background."""
        return None

    def advice(self, view: View) -> Sequence[Advice]:
        """One for each cause, the selected quantity's first. Built in the background."""
        flagged = [name for name, summary in view.summary.items() if summary.reason]
        causes: dict[str, list[str]] = {}
        for name in sorted(flagged, key=lambda name: name != view.quantity):
            source = view.summary[name].source or name
            causes.setdefault(view.summary.get(source, view.summary[name]).reason, []).append(name)
        remedies, advice = view.draws.remedies() if causes else (), []
        for names in causes.values():
            told = next((name for name in names if view.summary[name].source), names[0])  # It names the source.
            labels = listed(view.draws.declared[name].label for name in names)
            advice.append(Advice.on(labels, view.summary[told], remedies))
        return advice

    def dragged(self, changes: Mapping[str, Any], current: P) -> Mapping[str, Any]:
        """A slider's change, with any that it must push along to stay valid. Typed values get no such help."""
        return changes

    def pause_at(self, p: P) -> int | None:
        """The step after which there is nothing more to see."""
        return None


def page_for(name: str) -> Page:
    """The page of the model or study of this name. One that has none of its own gets the default."""
    return import_module(f"mcviz.plots.pages.{name.replace('-', '_') if name in BUILT_IN else 'default'}").PAGE
