"""Names for columns and for the elements of arrays."""

import re
from collections.abc import Iterable, Sequence
from itertools import product


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with "(2)", "(3)" and so on after any that repeat."""
    kept: dict[str, int] = {}
    for name in names:
        new = name
        while new in kept:
            kept[name] += 1
            new = f"{name} ({kept[name]})"
        kept[new] = 1
    return list(kept)


def is_total(name: str) -> bool:
    """Whether a spreadsheet's last row of this name holds sums."""
    return re.fullmatch(r"(grand )?(totals?|totale|sum|summe|gesamt):?", name.lower()) is not None


def elements(name: str, labels: Sequence[Iterable[object]]) -> list[str]:
    """The names of an array's elements in C order, from the labels along each axis: p[1,1], p[1,2] and so on."""
    return [f"{name}[{','.join(map(str, index))}]" for index in product(*labels)] if labels else [name]
