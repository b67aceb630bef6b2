"""One legend for a sheet: first its runs by colour, and then what each kind of mark means."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mcviz.plots.marks import Bars, Curve, Mark, Plot, Points, Rules
from mcviz.plots.theme import RUNS


class Legends(NamedTuple):
    """Each entry is a mark, whose label is its text."""

    shared: Sequence[Mark]
    own: Sequence[Sequence[Mark]]  # For each plot, those that would be misread in another.


def look(mark: Mark) -> tuple[object, ...]:
    """What a reader matches a mark to its entry by."""
    if isinstance(mark, Curve | Rules):
        return "line", mark.colour, int(mark.dashed), mark.width > 2.5
    return mark.symbol if isinstance(mark, Points) else "area", mark.colour


def _meanings(plot: Plot) -> list[Mark]:
    """One mark for each label. Lines and symbols that every run has in its own colour are shown in none."""
    labelled = {mark.label: mark for mark in plot.marks if mark.label}.values()
    coloured = {RUNS[run] for run in plot.runs}
    return [
        replace(mark, colour="exact") if mark.colour in coloured and isinstance(mark, Curve | Points | Rules) else mark
        for mark in labelled
    ]


def _runs(plots: Sequence[Plot]) -> list[Mark]:
    names = {run: name for plot in plots for run, name in plot.runs.items()}
    return [Bars((), (), (), colour=RUNS[run], label=names[run], alpha=1.0) for run in sorted(names)]


def legends(plots: Sequence[Plot]) -> Legends:
    """A lone plot keeps the whole legend to itself."""
    meanings = list(map(_meanings, plots))
    if len(plots) == 1:
        return Legends((), [[*_runs(plots), *meanings[0]]])
    uses: dict[object, set[str]] = {}  # All that each look stands for, anywhere on the sheet.
    for plot, entries in zip(plots, meanings, strict=True):
        named = {look(entry) for entry in entries}
        for entry in entries:
            uses.setdefault(look(entry), set()).add(entry.label)
        for mark in plot.marks if not plot.bare else ():
            if not mark.label and not mark.run and mark.alpha and mark.colour == RUNS[0] and look(mark) not in named:
                uses.setdefault(look(mark), set()).add("")
    shared = {(m.label, look(m)): m for entries in meanings for m in entries if len(uses[look(m)]) == 1}
    own = [[entry for entry in entries if len(uses[look(entry)]) > 1] for entries in meanings]
    return Legends([*_runs(plots), *shared.values()], own)


def legend(plot: Plot) -> Sequence[Mark]:
    return legends([plot]).own[0]
