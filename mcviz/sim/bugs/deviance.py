"""The deviance information criterion, from the draws of the deviance alone."""

from mcviz.core.draws import Derived, Draws
from mcviz.core.spec import Finding
from mcviz.sim.bugs.monitors import DEVIANCE
from mcviz.stats import summarise_draws
from mcviz.stats.derived import summarise_derived
from mcviz.stats.verdict import OK


def criteria(draws: Draws, burn_in: int | None) -> dict[str, Finding]:
    """DIC is the mean deviance plus pD, which is half its variance (Gelman et al., Bayesian Data Analysis, §7.2)."""
    deviance, kept = summarise_draws(draws, burn_in)[DEVIANCE], draws.kept(DEVIANCE, burn_in)
    centre = deviance.mean or 0.0  # Squares are taken about it, to keep their digits.

    def finding(label: str, share: int, note: str) -> Finding:
        derived = Derived(
            label, label, "", [DEVIANCE], lambda d: [d - centre, (d - centre) ** 2],
            lambda gap, square: share * (centre + gap) + (square - gap**2) / 2,
        )  # fmt: skip
        found = summarise_derived(derived, [kept]) if deviance.status == OK else deviance
        if found.status != OK:
            return Finding(label, None, note=found.status)
        return Finding(label, found.mean, found.mcse, note=note)

    return {"dic": finding("DIC", 1, "mean deviance + pD"), "pd": finding("pD", 0, "half the deviance's variance")}
