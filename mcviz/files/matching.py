"""Pairing two lists of names for the same things, such as a square table's rows and its columns."""

import re
from collections.abc import Sequence
from itertools import pairwise

from mcviz.core.errors import InputError, listed, quote

Words = tuple[str, ...]


def plain(name: str) -> str:
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", name.strip())  # A workbook's 1 arrives as 1.0.


def _cores(names: Sequence[str]) -> list[Words]:
    """Each name's words, without those that all begin or end with, as in "to wet" and "to dry"."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold() for name in names)
    words = [tuple(re.findall(r"[^\W\d]+|\d+|\S", name)) for name in spaced]
    for _ in range(2):
        while min(map(len, words)) > 1 and len({each[0] for each in words}) == 1:
            words = [each[1:] for each in words]
        words = [each[::-1] for each in words]
    return words


def _shortens(short: Words, full: Words) -> bool:
    letters = "".join(short).rstrip(".")
    return letters.isalpha() and ("".join(full).startswith(letters) or letters == "".join(word[0] for word in full))


def only_count(names: Sequence[str]) -> bool:
    """Whether they only number their places, as 0, 1, 2 and V1, V2, V3 do."""
    numbers = ["".join(core) for core in _cores(list(map(plain, names)))]
    return all(n.isdecimal() and len(n) < 10 for n in numbers) and all(int(a) < int(b) for a, b in pairwise(numbers))


def _only_pairing(fits: list[set[int]]) -> list[int] | None:
    """Where there is just one, some name always has a single partner left."""
    left = dict(enumerate(fits))
    found: dict[int, int] = {}
    while single := [i for i, places in left.items() if len(places) == 1]:
        found |= {i: min(left.pop(i)) for i in single}
        taken = set(found.values())
        left = {i: places - taken for i, places in left.items()}
    return [found[i] for i in range(len(fits))] if len(set(found.values())) == len(fits) else None


def places_of(wanted: Sequence[str], given: Sequence[str], fault: str) -> list[int]:
    """Where each of `wanted` is among as many `given`. If that is in doubt, the error is `fault` and the odd names."""
    wanted, given, in_turn = list(map(plain, wanted)), list(map(plain, given)), list(range(len(given)))
    for key in (str, str.casefold):
        places = {key(name): i for i, name in enumerate(given)}
        if len(places) == len(given) and set(map(key, wanted)) == set(places):
            return [places[key(name)] for name in wanted]
    ours, theirs = _cores(wanted), _cores(given)
    fits = [
        {j for j, other in enumerate(given) if name and name.casefold() == other.casefold()}
        or {j for j, other in enumerate(theirs) if core and core == other}
        or {j for j, other in enumerate(theirs) if _shortens(core, other) or _shortens(other, core)}
        for name, core in zip(wanted, ours, strict=True)
    ]
    counting = [names for names in (wanted, given) if only_count(names)]
    if len(counting) == 2 or not (any(wanted) and any(given)):
        return in_turn
    if all(i in places for i, places in enumerate(fits) if places) and (any(fits) or counting):
        return in_turn
    # Bare numbers may be an index, which says nothing of the order.
    if not any(names[0].isdecimal() for names in counting) and (order := _only_pairing(fits)):
        return order
    odd = [name for name, places in zip(wanted, fits, strict=True) if len(places) != 1] or wanted
    raise InputError(f"{fault} {listed(map(quote, odd))}: use the same names for both, not {listed(map(quote, given))}")


def column_order(source: str, rows: Sequence[str], columns: Sequence[str]) -> list[int]:
    """A square table's columns, in the order of its rows."""
    return places_of(rows, columns, f"{source}: columns are matched to rows by name, and no column is named")
