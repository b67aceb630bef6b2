"""Draws under another program's spelling of their names, such as theta[1] for Stan's theta.1."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mcviz.core.derivation import plain_name
from mcviz.core.draws import Draws


def spellings(own: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For those of the `own` names that the `others` write differently, how they do."""
    own, others = dict.fromkeys(own), dict.fromkeys(others)
    theirs = {plain_name(name): name for name in others if name not in own}
    return {name: new for name in own if name not in others and (new := theirs.pop(plain_name(name), None))}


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
