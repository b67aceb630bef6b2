"""Which quantities a plot shows, for any draws: the selected one, and those that belong beside it."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from mcviz.core.derivation import array_of
from mcviz.core.draws import Quantity
from mcviz.plots.page import View

_WORD = re.compile(r"`[^`]*`|(?:\[[^\]]*\]|[^\s,;])+")
_SCORES = ("lp__", "lp", "deviance")  # Their scale is nothing like that of a model's unknowns.


def selected(view: View) -> Quantity:
    """The column to show. A function of means has no draws of its own, so the first one behind it stands in."""
    recorded, name = view.draws, view.quantity
    if name is not None and name not in recorded.trace:
        name = next((derived.needs[0] for derived in recorded.derived if derived.name == name), None)
    found = recorded.declared.get(name) if name else None
    return found if isinstance(found, Quantity) else recorded.quantities[0]


def leader(view: View) -> View:
    """The view that decides what is shown: a pinned run follows the current one, even if its model is another."""
    return view.beside or view


def label(view: View, name: str) -> str:
    return view.draws.declared[name].label if name in view.draws.declared else name


def unknowns(view: View) -> Iterator[str]:
    """The columns that describe the target, and not the sampler."""
    return (q.name for q in view.draws.quantities if not q.monitor and q.name not in _SCORES)


def relatives(view: View, name: str) -> list[str]:
    """The elements of its array or, of a scalar, all the scalars."""
    array = array_of(name)
    found = [other for other in unknowns(view) if other.startswith(array) and array_of(other) == array]
    return found if name in found else [name, *found]


def page_of(names: Sequence[str], name: str, most: int) -> tuple[Sequence[str], str]:
    """Up to `most` of the names, this one among them if it can be, and the words that say which."""
    first = names.index(name) // most * most if name in names else 0
    shown = names[first : first + most]
    return shown, f", {first + 1:,} to {first + len(shown):,} of {len(names):,}" * (len(names) > most)


def partners(view: View, most: int) -> tuple[list[str], list[str]]:
    """The columns that the user has paired the selected one with, and any words that name none."""
    text, trace = view.params.get("pair"), view.draws.trace
    text = text.strip() if isinstance(text, str) else ""  # A model from outside may mean something else by it.
    found, unknown = list[str](), list[str]()
    for word in [text] if text in trace else _WORD.findall(text):
        word = word.strip("`")
        own = [word] if word in trace else list(islice((name for name in trace if array_of(name) == word), most + 1))
        found += own
        unknown += [word] * (not own)
    return [name for name in dict.fromkeys(found) if name != selected(view).name][:most], unknown


def neighbours(view: View, most: int) -> list[str]:
    """Others to set against the selected quantity: those that it is derived from, the scalars, and then any."""
    own = selected(view)
    scalars = islice((name for name in unknowns(view) if not array_of(name)), most + 1)
    others = chain(own.follows[:most] if own.formula else (), scalars, islice(unknowns(view), 2 * most + 2))
    scores = (name for name in _SCORES if name in view.draws.declared and name != own.name)
    return [name for name in dict.fromkeys(others) if name != own.name][:most] or list(scores)[:most]


def toggled(text: str, name: str) -> str:
    """The names to pair with, once this one is added to them or taken from them."""
    word, words = name if _WORD.fullmatch(name) else f"`{name}`", _WORD.findall(text)
    return " ".join([other for other in words if other != word] if word in words else [*words, word])
