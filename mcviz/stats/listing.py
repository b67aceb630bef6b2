"""Finding one's way among thousands of quantities: searching, folding arrays, and putting the worst first."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mcviz.core.derivation import array_of
from mcviz.core.params import Flag, Param, Text
from mcviz.stats import verdict
from mcviz.stats.summary import Summary

_WORST_FIRST = (
    verdict.NOT_FINITE, verdict.STUCK, *verdict.WRONG, verdict.TOO_SHORT, verdict.HEAVY_TAILS, verdict.TOO_RARE,
    verdict.OK,
)  # fmt: skip
SEARCH = Text("Search", "Show only the quantities whose name holds one of these words. A star stands for anything.", "",
              name="search")  # fmt: skip
GROUP = Flag("Group arrays", "Give each array one row: that of its worst element.", False, name="group")
WORST_FIRST = Flag("Worst first", "Sort by status, and then by the effective sample size.", False, name="worst_first")
PARAMS: Sequence[Param] = SEARCH, GROUP, WORST_FIRST


@dataclass(frozen=True)
class Listing:
    """Which quantities a table has, and in what order."""

    search: str = ""
    group: bool = False  # A search shows elements all the same.
    worst_first: bool = False

    @property
    def ranks(self) -> bool:
        """Whether it needs the summaries of all that it finds."""
        return self.worst_first or (self.group and not self.search.strip())

    @classmethod
    def read(cls, given: Mapping[str, Any]) -> "Listing":
        """From whichever of its fields are among these values."""
        return cls(**{d.name: d.parse(given[d.name]) for d in PARAMS if given.get(d.name) is not None})


class Listed(NamedTuple):
    name: str
    among: int = 1  # The elements of which it is the worst.


def badness(summary: Summary) -> tuple[int, float]:
    """Least for the worst. The cause of a fault goes before those that it casts doubt on, and a constant last."""
    if summary.sd == 0:
        return 2 * len(_WORST_FIRST), 0
    doubted = summary.source is not None or summary.status == verdict.DIVERGED
    rank = 2 * _WORST_FIRST.index(verdict.OK) - 1 if doubted else 2 * _WORST_FIRST.index(summary.status)
    return rank, min(summary.ess_bulk or 0, summary.ess_tail or 0) if summary.ess_bulk else 0


def _holds(text: str, parts: Sequence[str]) -> bool:
    at = 0
    for part in parts:
        if (at := text.find(part, at)) < 0:
            return False
        at += len(part)
    return True


def arranged(labels: Mapping[str, str], summary: Mapping[str, Summary], listing: Listing) -> list[Listed]:
    """`labels` are by name."""
    words = [word.split("*") for word in re.findall(r"\S+", listing.search.casefold())]
    names = [
        name
        for name, label in labels.items()
        if not words or any(_holds(text.casefold(), word) for word in words for text in {name, label})
    ]
    found = list(map(Listed, names))
    if listing.group and not words:
        arrays: dict[tuple[str, str], list[str]] = {}
        for name in names:
            arrays.setdefault((array := array_of(name), "" if array else name), []).append(name)
        found = [Listed(min(own, key=lambda name: badness(summary[name])), len(own)) for own in arrays.values()]
    return sorted(found, key=lambda each: badness(summary[each.name])) if listing.worst_first else found
