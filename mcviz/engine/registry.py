"""Every model and study by name: the built-in ones, those of installed packages, and those given to `register`.

Each is imported on first use, so `mcviz --help` waits for none of them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

from mcviz.core.errors import InputError, UnknownName
from mcviz.core.params import Values

if TYPE_CHECKING:
    from mcviz.core.model import Model
    from mcviz.core.spec import ExperimentSpec
    from mcviz.engine.experiment import Experiment

_GROUP = "mcviz.models"  # Of entry points.
_RUN = "mcviz.engine.run:Run"


@dataclass(frozen=True)
class Entry:
    name: str
    tab: str
    label: str  # Tells it from the other pages of its tab.
    find: Callable[[], Any]
    experiment: str = _RUN  # The class that carries it out.

    @cached_property
    def spec(self) -> "ExperimentSpec":
        return self.find()

    def start(self, p: Values, **setup: Any) -> "Experiment":
        return resolve_name(self.experiment).start(self.spec, p, **setup)


def _built_in(name: str, tab: str, label: str, study: str = "") -> Entry:
    """A model's SPEC is in mcviz.sim.NAME. That of a study, with the class `study`, is in mcviz.studies.NAME."""
    module = f"mcviz.{'studies' if study else 'sim'}.{name.replace('-', '_')}"
    return Entry(name, tab, label, partial(resolve_name, f"{module}:SPEC"), f"{module}:{study}" if study else _RUN)


BUILT_IN = {
    entry.name: entry
    for entry in (
        _built_in("two-state", "Two-state chain", "Two-state chain"),
        _built_in("markov", "Two-state chain", "Any finite chain"),
        _built_in("ising", "Ising lattice", "Lattice"),
        _built_in("potts", "Ising lattice", "Potts"),
        _built_in("scan", "Ising lattice", "Scan", "Scan"),
        _built_in("gibbs", "Gibbs sampler", "One sampler"),
        _built_in("race", "Gibbs sampler", "Side by side", "Race"),
        _built_in("annealing", "Annealing", "One run"),
        _built_in("tour", "Annealing", "Travelling salesman"),
        _built_in("cooling", "Annealing", "Compare cooling rates", "Batch"),
        _built_in("coin", "Bayesian inference", "Coin"),
        _built_in("pumps", "Bayesian inference", "Pumps"),
        _built_in("bugs", "Bayesian inference", "Your own model"),
        _built_in("error", "Monte Carlo error", "Replicates", "Replicates"),
        _built_in("diagnose", "Monte Carlo error", "Your own chains", "Diagnosis"),
    )
}
STUDIES = [name for name, entry in BUILT_IN.items() if entry.experiment != _RUN]
_registered: dict[str, Entry] = {}


def _checked(model: Any) -> "Model":
    from mcviz.engine.vetting import check_declarations

    if (spec := check_declarations(model)).name in BUILT_IN:
        raise InputError(f"a model needs a name of its own, and {spec.name} is that of a built-in one")
    return spec


def register(model: "Model | type[Model]") -> None:
    """Add a model from outside the package, in place of any earlier one of its name."""
    spec = _checked(model)
    _registered[spec.name] = Entry(spec.name, spec.title, spec.title, lambda: spec)


def _load(point: EntryPoint) -> "Model":
    try:
        if (model := _checked(point.load())).name != point.name:
            raise InputError(f"it calls itself {model.name}")
    except Exception as error:  # Another package's code may fail in any way.
        raise InputError(f"the installed model {point.name} ({point.value}) cannot be used: {error}") from error
    return model


@cache
def _installed() -> dict[str, Entry]:
    points = (point for point in entry_points(group=_GROUP) if point.name not in BUILT_IN)
    return {point.name: Entry(point.name, point.name, point.name, partial(_load, point)) for point in points}


def entries() -> dict[str, Entry]:
    return BUILT_IN | _installed() | _registered


def models() -> list[str]:
    return [name for name in entries() if name not in STUDIES]


def entry(name: str) -> Entry:
    if found := BUILT_IN.get(name) or entries().get(name):
        return found
    raise UnknownName("model", name, entries())


def model(name: str) -> "Model":
    if name in STUDIES or not (name in BUILT_IN or name in entries()):
        raise UnknownName("model", name, models())
    return cast("Model", entry(name).spec)


def usable_models() -> Iterator["Model"]:
    """It imports them all. An installed one that fails is passed over: it says why when it is asked for by name."""
    for name in models():
        with suppress(InputError):
            yield model(name)
