"""Draws under another program's spelling of their names, such as theta[1] for Stan's theta.1."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mcviz.core.derivation import arrays_of, plain_name
from mcviz.core.draws import Draws


def _recounted(own: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """The elements of arrays that one side counts from 0, as PyMC does, and the other from 1."""
    found, theirs = dict[str, str](), arrays_of(list(others))
    for array, elements in arrays_of(list(own)).items():
        a, b = ({_index(name): name for name in side.values()} for side in (elements, theirs.get(array, {})))
        firsts = {min(min(side, default=()), default=None) for side in (a, b)}
        for shift in (1, -1) if firsts == {0, 1} else ():
            if (moved := {tuple(i + shift for i in index): name for index, name in a.items()}).keys() == b.keys():
                found |= {name: b[index] for index, name in moved.items()}
    return found


def _index(name: str) -> tuple[int, ...]:
    """Empty unless the subscripts are all numbers."""
    subscripts = plain_name(name).rstrip("]").rpartition("[")[2].split(",")
    return tuple(map(int, subscripts)) if all(one.isdecimal() and len(one) < 10 for one in subscripts) else ()


def spellings(own: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For those of the `own` names that the `others` write differently, how they do."""
    own, others = dict.fromkeys(own), dict.fromkeys(others)
    if own.keys() == others.keys():
        return {}
    theirs = {plain_name(name): name for name in others if name not in own}
    alike = {name: new for name in own if name not in others and (new := theirs.pop(plain_name(name), None))}
    return alike | _recounted(own, others)


def respelt(draws: Draws, names: Mapping[str, str]) -> Draws:
    """`draws` have no derived quantities yet."""
    if not names:
        return draws

    def new(old: Iterable[str]) -> list[str]:
        return [names.get(name, name) for name in old]

    def witnesses(steps: int, ample: int) -> Draws | None:
        return (others := draws.witnesses(steps, ample)) and respelt(others, names)

    quantities = [
        replace(q, name=names.get(q.name, q.name), label=names.get(q.name, q.label), follows=new(q.follows))
        for q in draws.quantities
    ]
    return replace(
        draws, quantities=quantities, gappy=frozenset(new(draws.gappy)), witnesses=witnesses,
        trace=draws.trace.renamed(names),
        derived=[replace(each, needs=new(each.needs)) for each in draws.derived],
        exact=lambda: {names.get(name, name): known for name, known in draws.exact().items()},
    )  # fmt: skip
