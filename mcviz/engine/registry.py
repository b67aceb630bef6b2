"""Every model and study, imported on first use. A new one takes its own files and one line here."""

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from mcviz.core.params import unknown

if TYPE_CHECKING:
    from mcviz.core.experiment import ExperimentSpec
    from mcviz.core.model import Model
    from mcviz.plots.page import Page


@dataclass(frozen=True)
class Entry:
    """`mcviz.PACKAGE.NAME` defines SPEC and `mcviz.plots.NAME` defines PAGE, with _ for - in the name."""

    name: str
    package: str
    tab: str
    label: str  # Tells it from the other pages of its tab.

    @property
    def spec(self) -> "ExperimentSpec":
        return import_module(f"mcviz.{self.package}.{self.name.replace('-', '_')}").SPEC

    @property
    def page(self) -> "Page":
        return import_module(f"mcviz.plots.pages.{self.name.replace('-', '_')}").PAGE


ENTRIES = {
    entry.name: entry
    for entry in (
        Entry("two-state", "sim", "Two-state chain", "Two-state chain"),
        Entry("ising", "sim", "Ising lattice", "Lattice"),
        Entry("scan", "studies", "Ising lattice", "Temperature scan"),
        Entry("gibbs", "sim", "Gibbs sampler", "One sampler"),
        Entry("race", "studies", "Gibbs sampler", "Side by side"),
        Entry("annealing", "sim", "Annealing", "One run"),
        Entry("cooling", "studies", "Annealing", "Compare cooling rates"),
        Entry("coin", "sim", "Bayesian inference", "Coin"),
        Entry("pumps", "sim", "Bayesian inference", "Pumps"),
        Entry("error", "studies", "Monte Carlo error", "Replicates"),
        Entry("diagnose", "studies", "Monte Carlo error", "Your own chains"),
    )
}
MODELS = [name for name, entry in ENTRIES.items() if entry.package == "sim"]
STUDIES = [name for name, entry in ENTRIES.items() if entry.package == "studies"]


def entry(name: str) -> Entry:
    if name not in ENTRIES:
        raise unknown("model", name, ENTRIES)
    return ENTRIES[name]


def model(name: str) -> "Model":
    if name not in MODELS:
        raise unknown("model", name, MODELS)
    return ENTRIES[name].spec  # type: ignore[return-value]
