"""The statistics of a run's current segment."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, reduce
from math import ceil
from typing import TYPE_CHECKING

from mcviz.core.errors import InputError
from mcviz.core.model import Derived, Exact, Quantity
from mcviz.core.params import TARGET, unknown
from mcviz.stats import verdict
from mcviz.stats.derived import summarise_derived
from mcviz.stats.summary import Summary, confined, limited, summarise

if TYPE_CHECKING:
    from mcviz.engine.snapshot import RunSnapshot

_FIRST_ROWS = 200
_PATIENCE = 100_000  # Rows for which a stuck chain is given the benefit of the doubt.


class _Summaries(Mapping[str, Summary]):
    """Each summary is worked out when first asked for: a model may have ten thousand quantities."""

    def __init__(self, snapshot: "RunSnapshot", burn_in: int | None) -> None:
        self._run = snapshot
        self._burn_in = snapshot.burn_in(burn_in)
        self._declared: dict[str, Quantity | Derived] = {q.name: q for q in snapshot.quantities}
        self._declared |= {derived.name: derived for derived in snapshot.derived}
        self._done: dict[str, Summary] = {}

    @cached_property
    def _exact(self) -> Mapping[str, Exact]:
        return self._run.exact()

    def __getitem__(self, name: str) -> Summary:
        if name not in self._declared:
            raise KeyError(str(unknown("quantity", name, self._declared)))
        quantity = self._declared[name]
        bases = [self[n] for n in quantity.needs] if isinstance(quantity, Derived) else map(self._own, quantity.follows)
        return reduce(limited, bases, self._own(name))

    def _own(self, name: str) -> Summary:
        if name not in self._done:
            self._done[name] = self._summarise(self._declared[name])
        return self._done[name]

    def _summarise(self, quantity: Quantity | Derived) -> Summary:
        run, exact = self._run, self._exact.get(quantity.name)
        # The burn-in's time is left out with its draws, so that ESS per second describes the sampler alone.
        seconds = run.seconds * (1 - self._burn_in / max(1, run.step - run.segments[-1].start))
        if isinstance(quantity, Derived):
            columns = [run.draws(name, self._burn_in) for name in quantity.needs]
            return summarise_derived(quantity, columns, exact=exact, thin=run.trace.thin, seconds=seconds)
        draws = run.draws(quantity.name, self._burn_in)
        found = summarise(draws, exact=exact, thin=run.trace.thin, seconds=seconds, monitor=quantity.monitor)
        return confined(found, *quantity.mean_within)

    def __contains__(self, name: object) -> bool:
        return name in self._declared

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)

    def __repr__(self) -> str:
        return repr(dict(self))


def summarise_run(
    snapshot: "RunSnapshot", burn_in: int | None = None, names: Sequence[str] | None = None
) -> Mapping[str, Summary]:
    """Summaries by name. Those in `names` are worked out at once; with none, each is when first looked up."""
    summaries = _Summaries(snapshot, burn_in)
    if names is None:
        return summaries
    names = [names] if isinstance(names, str) else names
    for name in names:
        if name not in summaries:
            raise unknown("quantity", name, summaries)
    return {name: summaries[name] for name in names}


def steps_to_target(snapshot: "RunSnapshot", name: str, mcse: float, burn_in: int | None = None) -> int:
    """How many more steps to take before asking again: 0 once the MCSE can be trusted and is at most `mcse`."""
    target = TARGET.parse(mcse)
    if not snapshot.stationary:
        raise InputError(f"this {snapshot.spec.name} run is not stationary, so it has no Monte Carlo error")
    summary = summarise_run(snapshot, burn_in, [name])[name]
    length = snapshot.step - snapshot.segments[-1].start
    rows = summary.draws // snapshot.trace.chains
    if summary.status == verdict.HEAVY_TAILS:
        raise InputError(f"{name} has tails too heavy for a variance, so its mean has no MCSE")
    hopeless = summary.status in (verdict.STUCK, verdict.TRAPPED) and rows >= _PATIENCE
    if hopeless or summary.status == verdict.NOT_FINITE:
        raise InputError(f"{name} is {summary.status} after {length:,} steps, so its MCSE cannot reach {target:g}")
    if rows < _FIRST_ROWS:
        return max(0, (burn_in or 0) - length) + 2 * _FIRST_ROWS * snapshot.trace.thin
    if summary.mcse is None or summary.status not in (verdict.OK, verdict.DISAGREES):
        return length
    if summary.mcse <= target:
        return 0
    # The error falls as 1/√n. An early estimate is rough, so go no more than four times as far on its word.
    kept = length if burn_in is None else length - burn_in
    return ceil(kept * min(max(1.05 * (summary.mcse / target) ** 2 - 1, 0.05), 3))
