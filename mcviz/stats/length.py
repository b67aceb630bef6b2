"""Did the chains run long enough? One answer in words for all their quantities, with what to do next."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcviz.core.draws import Draws
from mcviz.core.errors import listed
from mcviz.stats import verdict
from mcviz.stats.recorded import fault, summarise_draws
from mcviz.stats.summary import Summary

WANTED_ESS = 400  # The MCSE is then a twentieth of the sd.
_FAR = 5.0  # Standard deviations between a start and the rest of its chain.
_ONE_CHAIN = "It cannot show a missed mode: run several, from starts far apart."
_ONE_ENSEMBLE = "Its walkers move by each other, so they are not independent runs, and may all have missed a mode."
_LONE = 10.0  # Ranges of the rest by which a single draw must be out, since skewed draws have outliers of their own.
_SEVERAL = 3  # Draws in a row that need not be as far.


@dataclass(frozen=True)
class Verdict:
    text: str
    enough: bool = False
    burn_in: int | None = None  # A better one, in steps.


def _approach(chain: np.ndarray) -> int:
    """The draws that a chain which starts far out takes to reach the middle of its second half; otherwise 0."""
    late = chain[len(chain) // 2 :: max(1, len(chain) // 20_000)]  # At most about 20,000 draws.
    if len(late) < 10 or not np.ptp(late) or late.min() <= chain[0] <= late.max():
        return 0
    with np.errstate(all="ignore"):
        middle = np.median(late)
        several = (chain[:_SEVERAL] > late.max()).all() or (chain[:_SEVERAL] < late.min()).all()
        if not abs(chain[0] - middle) > (_FAR * late.std() if several else _LONE * np.ptp(late)):
            return 0
    return int(np.argmax(chain <= middle if chain[0] > middle else chain >= middle))


def _suspect_starts(draws: Draws, burn_in: int | None) -> Iterator[np.ndarray]:
    """One look at all quantities passes over nearly every chain, as it starts among its own last draws."""
    trace, first = draws.trace, draws.first_row(burn_in)
    if trace.rows - first < 20:
        return
    start, late = trace.array[:, first], trace.array[:, max((first + trace.rows) // 2, trace.rows - 100) :]
    outside = ~((late.min(axis=1) <= start) & (start <= late.max(axis=1)))
    for column in np.flatnonzero(outside.any(axis=0)[: len(draws.quantities)]).tolist():
        if not (quantity := draws.quantities[column]).monitor and not quantity.formula:
            kept = draws.kept(quantity.name, burn_in)
            yield from kept if quantity.name in draws.gappy else (kept[i] for i in np.flatnonzero(outside[:, column]))


def better_burn_in(draws: Draws, burn_in: int | None) -> int | None:
    """Twice the longest approach from a far start, if there is one and that leaves half of the draws."""
    rows = max(map(_approach, _suspect_starts(draws, burn_in)), default=0)
    steps = verdict.round_up(draws.burn_in(burn_in) + 2 * rows * draws.trace.thin)
    return steps if rows and steps <= draws.length / 2 else None


def _ess(summary: Summary) -> float:
    of_mean = (summary.sd / summary.mcse) ** 2 if summary.sd and summary.mcse else math.inf
    return min(summary.ess_bulk or 0.0, summary.ess_tail or 0.0, of_mean)


def _on_mixing(summaries: Mapping[str, Summary], chains: int, walkers: int) -> Verdict:
    def having(status: str) -> Sequence[str]:
        return [name for name, summary in summaries.items() if summary.status == status]

    if names := having(verdict.NOT_FINITE):
        return Verdict(f"No answer for {listed(names)}: some draws are infinite, or too large to square.")
    if names := having(verdict.STUCK):
        return Verdict(f"Stuck: {listed(names)} hardly moved. Check the sampler, or try smaller steps.")
    if unconverged := having(verdict.NOT_CONVERGED):
        who = (
            "the two halves of the chain"
            if chains == 1
            else f"the {'walkers' if walkers > 1 else 'chains'}, or their halves,"
        )
        names = [name for name in unconverged if not summaries[name].source] or unconverged
        return Verdict(f"Not long enough: {who} disagree on {listed(names)}. Run much longer, or tune the sampler.")
    if names := having(verdict.HEAVY_TAILS):
        return Verdict(f"Tails too heavy: a few extreme draws decide the mean of {listed(names)}. Use the quantiles.")
    waiting = having(verdict.TOO_SHORT) or having(verdict.TOO_RARE) or having(verdict.IN_DOUBT)
    name = min(waiting or summaries, key=lambda name: _ess(summaries[name]))
    ess = _ess(summaries[name])
    if not ess:
        return Verdict(f"Not long enough: {listed([name])} has too few draws to measure its error.")
    worth = f"{listed([name])} is worth about {float(f'{ess:.2g}'):,.0f} independent draws"
    needed = verdict.needed_ess(chains)
    factor = verdict.round_up(max(WANTED_ESS, needed) / ess)
    longer = f"Run at least {f'{factor:,} times' if factor > 2 else 'twice'} as long"
    if waiting:
        why = f"{listed([name])} has no error bar. {summaries[name].reason}"
        if walkers > 1 and ess < needed:
            why = f"{worth}, and each of the {chains:,} walkers should give {verdict.ENOUGH_EACH}."
        elif ess < verdict.ENOUGH_ESS:
            why = f"{worth}."
        return Verdict(f"Not long enough: {why} {longer}.")
    if ess < WANTED_ESS:
        return Verdict(f"Long enough for the means only: {worth}. {longer}, to reach {WANTED_ESS} for the quantiles.")
    worth = f"{'even ' * (len(summaries) > 1)}{worth}."
    if chains == 1:
        return Verdict(f"Long enough, as far as one chain can show: {worth} {_ONE_CHAIN}", True)
    if chains == walkers:
        return Verdict(f"Long enough, as far as one ensemble can show: {worth} {_ONE_ENSEMBLE}", True)
    return Verdict(f"Long enough: {worth}", True)


def judge(draws: Draws, burn_in: int | None = None) -> Verdict:
    if (found_fault := fault(draws, burn_in)) and found_fault.status == verdict.DIVERGED:
        return Verdict(f"Not to be trusted, however long it runs. {found_fault.reason}")
    if better := better_burn_in(draws, burn_in):
        return Verdict(f"The start is far from equilibrium: drop a burn-in of {better:,} steps.", burn_in=better)
    summaries = summarise_draws(draws, burn_in, [quantity.name for quantity in draws.quantities])
    # Beside quantities that move, a constant is a setting or a fixed value, and the notes name it.
    moving = {q.name: summaries[q.name] for q in draws.quantities if not q.monitor and summaries[q.name].sd != 0}
    common = {name: summary for name, summary in moving.items() if summary.status != verdict.TOO_RARE}
    found = _on_mixing(common or moving or summaries, draws.trace.chains, draws.walkers)
    if common and (rare := [name for name in moving if name not in common]):
        found = replace(found, text=f"{found.text} Too rare to judge: {listed(rare)}.")
    return found
