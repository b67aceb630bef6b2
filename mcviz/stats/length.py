"""Did the chains run long enough? One answer in words for all their quantities, with what to do next."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from mcviz.core.draws import Draws
from mcviz.core.errors import listed
from mcviz.stats import verdict
from mcviz.stats.recorded import summarise_draws
from mcviz.stats.summary import Summary

WANTED_ESS = 400  # The MCSE is then a twentieth of the sd.
MOST_JUDGED = 200  # Quantities. Each costs up to a tenth of a second.
_FAR = 5.0  # Standard deviations between a start and the rest of its chain.


@dataclass(frozen=True)
class Verdict:
    text: str
    enough: bool | None = False  # None if no fault was found, but not every quantity was looked at.
    burn_in: int | None = None  # A better one, in steps.


def _round_up(value: float) -> int:
    decade = 10 ** math.floor(math.log10(max(value, 1)))
    return math.ceil(value / decade) * decade


def _approach(chain: np.ndarray) -> int:
    """The draws that a chain which starts far out takes to reach the middle of its second half; otherwise 0."""
    late = chain[len(chain) // 2 :: max(1, len(chain) // 20_000)]  # At most about 20,000 draws.
    if len(late) < 10 or late.min() <= chain[0] <= late.max():
        return 0
    with np.errstate(all="ignore"):
        middle = np.median(late)
        if not abs(chain[0] - middle) > _FAR * late.std():
            return 0
    return int(np.argmax(chain <= middle if chain[0] > middle else chain >= middle))


def better_burn_in(draws: Draws, burn_in: int | None) -> int | None:
    """Twice the longest approach from a far start, if there is one and that leaves half of the draws."""
    names = [quantity.name for quantity in draws.quantities[:MOST_JUDGED] if not quantity.monitor]
    rows = max((_approach(chain) for name in names for chain in draws.kept(name, burn_in)), default=0)
    steps = _round_up(draws.burn_in(burn_in) + 2 * rows * draws.trace.thin)
    return steps if rows and steps <= draws.length / 2 else None


def _ess(summary: Summary) -> float:
    of_mean = (summary.sd / summary.mcse) ** 2 if summary.sd and summary.mcse else math.inf
    return min(summary.ess_bulk or 0.0, summary.ess_tail or 0.0, of_mean)


def _on_mixing(summaries: Mapping[str, Summary], chains: int) -> Verdict:
    def having(status: str) -> Sequence[str]:
        return [name for name, summary in summaries.items() if summary.status == status]

    if names := having(verdict.NOT_FINITE):
        return Verdict(f"No answer for {listed(names)}: some draws are infinite, or too large to square.")
    if names := having(verdict.STUCK):
        return Verdict(f"Stuck: {listed(names)} hardly moved. Check the sampler, or try smaller steps.")
    if names := having(verdict.NOT_CONVERGED):
        who = "the two halves of the chain" if chains == 1 else "the chains, or their halves,"
        return Verdict(f"Not long enough: {who} disagree on {listed(names)}. Run much longer, or tune the sampler.")
    name = min(summaries, key=lambda name: _ess(summaries[name]))
    ess = _ess(summaries[name])
    if not ess:
        return Verdict(f"Not long enough: {listed([name])} has too few draws to measure its error.")
    worth = f"{listed([name])} is worth about {float(f'{ess:.2g}'):,.0f} independent draws"
    factor = _round_up(WANTED_ESS / ess)
    longer = f"Run at least {f'{factor:,} times' if factor > 2 else 'twice'} as long"
    if having(verdict.TOO_SHORT):
        return Verdict(f"Not long enough: {worth}. {longer}.")
    if ess < WANTED_ESS:
        return Verdict(f"Long enough for a rough mean only: {worth}. {longer}, to reach {WANTED_ESS}.")
    caveat = " One chain cannot show a missed mode: try several starts." if chains == 1 else ""
    return Verdict(f"Long enough: {'even ' * (len(summaries) > 1)}{worth}.{caveat}", True)


def judge(draws: Draws, burn_in: int | None = None) -> Verdict:
    if better := better_burn_in(draws, burn_in):
        return Verdict(f"The start is far from equilibrium: drop a burn-in of {better:,} steps.", burn_in=better)
    first = draws.quantities[:MOST_JUDGED]
    summaries = summarise_draws(draws, burn_in, [quantity.name for quantity in first])
    # Beside quantities that move, a constant is a setting or a fixed value, and the notes name it.
    moving = {q.name: summaries[q.name] for q in first if not q.monitor and summaries[q.name].sd != 0}
    found = _on_mixing(moving or summaries, draws.trace.chains)
    if len(first) == len(draws.quantities):
        return found
    caveat = f"Only the first {MOST_JUDGED} quantities were judged."
    return Verdict(f"{found.text} {caveat}", None if found.enough else False)
