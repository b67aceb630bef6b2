"""The statistics of recorded draws: those of the current segment, after burn-in."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from math import ceil
from weakref import WeakKeyDictionary

from mcviz.core.draws import Derived, Draws, Exact
from mcviz.core.errors import InputError, UnknownName
from mcviz.core.keyed import Keyed
from mcviz.core.params import TARGET
from mcviz.stats import verdict
from mcviz.stats.derived import summarise_derived
from mcviz.stats.summary import Summary, confined, limited, summarise

_FIRST_ROWS = 200  # Fewer give too rough an error to plan by.
_PATIENCE = 100_000  # Rows for which a stuck chain is given the benefit of the doubt.
_REMEMBERED = 4  # Burn-ins whose statistics are kept.

# Draws never change, so the table, the findings and the plots share one set of statistics, by burn-in and name.
_known: WeakKeyDictionary[Draws, dict[int, dict[str, Summary]]] = WeakKeyDictionary()


class _Summaries(Keyed[Summary]):
    """Each summary is worked out when first asked for: there may be ten thousand quantities."""

    def __init__(self, draws: Draws, burn_in: int | None) -> None:
        self._draws, self._keys, self._burn_in = draws, draws.declared, draws.burn_in(burn_in)
        if len(known := _known.setdefault(draws, {})) > _REMEMBERED:
            known.clear()
        self._done = known.setdefault(self._burn_in, {})

    @cached_property
    def _exact(self) -> Mapping[str, Exact]:
        return self._draws.exact()

    def __getitem__(self, name: str) -> Summary:
        if name not in self:
            raise KeyError(str(UnknownName("quantity", name, self)))
        quantity = self._draws.declared[name]
        bases = [self[n] for n in quantity.needs] if isinstance(quantity, Derived) else map(self._own, quantity.follows)
        return reduce(limited, bases, self._own(name))

    def _own(self, name: str) -> Summary:
        if name not in self._done:
            self._done[name] = self._summarise(name)
        return self._done[name]

    def _summarise(self, name: str) -> Summary:
        draws, quantity, exact = self._draws, self._draws.declared[name], self._exact.get(name)
        # The burn-in's time is left out with its draws, so that ESS per second describes the sampler alone.
        seconds, thin = draws.seconds * (1 - self._burn_in / max(1, draws.length)), draws.trace.thin
        if isinstance(quantity, Derived):
            columns = [draws.kept(needed, self._burn_in) for needed in quantity.needs]
            return summarise_derived(quantity, columns, exact=exact, thin=thin, seconds=seconds)
        kept = draws.kept(name, self._burn_in)
        found = summarise(kept, exact=exact, thin=thin, seconds=seconds, monitor=quantity.monitor)
        return confined(found, *quantity.mean_within)

    def __repr__(self) -> str:
        return repr(dict(self))

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return dict, (dict(self),)  # Another process gets the statistics, not the draws.


def summarise_draws(
    draws: Draws, burn_in: int | None = None, names: Sequence[str] | None = None
) -> Mapping[str, Summary]:
    """Summaries by name, or none if the draws are not stationary.

    Those in `names`, where an array stands for its elements, are worked out at once; with no names, each is when
    first looked up.
    """
    if not draws.stationary:
        return {}
    summaries = _Summaries(draws, burn_in)
    if names is None:
        return summaries
    chosen: dict[str, Summary] = {}
    for name in [names] if isinstance(names, str) else names:
        if not (elements := [name] if name in summaries else draws.trace.elements(name)):
            raise UnknownName("quantity", name, summaries)
        chosen |= {element: summaries[element] for element in elements}
    return chosen


def steps_to_target(draws: Draws, name: str, mcse: float, burn_in: int | None = None) -> int:
    """How many more steps to take before asking again: 0 once the MCSE can be trusted and is at most `mcse`."""
    if name not in draws.declared:
        raise UnknownName("quantity", name, draws.declared)
    target, summary, length = TARGET.parse(mcse), _Summaries(draws, burn_in)[name], draws.length
    rows = summary.draws // draws.trace.chains
    if summary.status == verdict.HEAVY_TAILS:
        raise InputError(f"{name} has tails too heavy for a variance, so its mean has no MCSE")
    hopeless = summary.status in (verdict.STUCK, verdict.TRAPPED) and rows >= _PATIENCE
    if hopeless or summary.status == verdict.NOT_FINITE:
        raise InputError(f"{name} is {summary.status} after {length:,} steps, so its MCSE cannot reach {target:g}")
    if rows < _FIRST_ROWS:
        return max(0, max(burn_in or 0, draws.segments[-1].warm_up) - length) + 2 * _FIRST_ROWS * draws.trace.thin
    if summary.mcse is None or summary.status not in (verdict.OK, verdict.DISAGREES):
        return length
    if summary.mcse <= target:
        return 0
    # The error falls as 1/√n. An early estimate is rough, so go no more than four times as far on its word.
    kept = length if burn_in is None else length - burn_in
    return ceil(kept * min(max(1.05 * (summary.mcse / target) ** 2 - 1, 0.05), 3))
