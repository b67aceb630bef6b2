"""The protocol that every model implements."""

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np

from mcviz.core.experiment import ExperimentSpec, Finding
from mcviz.core.params import Param, Values

if TYPE_CHECKING:
    from mcviz.engine.run import Run
    from mcviz.engine.snapshot import RunSnapshot

State = TypeVar("State")


@dataclass(frozen=True)
class Quantity:
    """One column of the trace."""

    name: str
    label: str
    help: str = ""
    spacing: float | None = None  # The distance between the levels of a discrete quantity.
    monitor: bool = False  # Describes the sampler, not the target, so being constant is not being stuck.
    follows: Sequence[str] = ()  # Slower columns that sway it unseen, so it is trusted no further than they are.
    mean_within: tuple[float, float] = (-np.inf, np.inf)  # Where the true mean is known to lie.


@dataclass(frozen=True)
class Derived:
    """A smooth function of means, such as a specific heat. The delta method gives its error.

    `terms` maps stretches of the columns named in `needs` to the series to average; `combine` maps
    those averages to the estimate.
    """

    name: str
    label: str
    help: str
    needs: Sequence[str]
    terms: Callable[..., Sequence[np.ndarray]]
    combine: Callable[..., float]


@dataclass(frozen=True)
class Law:
    """A distribution: probabilities `p` of the levels `x` if discrete, otherwise a density on a grid."""

    x: np.ndarray
    p: np.ndarray
    discrete: bool = False


@dataclass(frozen=True)
class Exact:
    """What is known exactly about a quantity at equilibrium."""

    mean: float
    sd: float | None = None
    law: Callable[[], Law] | None = None
    autocorrelation: Callable[[np.ndarray], np.ndarray] | None = None  # At lags counted in steps.
    detail: Any = None  # For the model's own plots.


class Model(ExperimentSpec, Generic[State]):
    """A Markov chain and its exact answers.

    `State` is a NamedTuple of arrays whose shapes depend on restarting parameters only. With the
    chain's Generator it holds everything carried between steps, which is how runs are saved.
    """

    dtype: type = np.float64
    steps: int = 10_000  # How long `mcviz run` runs unless told.
    actions: Mapping[str, Sequence[Param]] = MappingProxyType({})  # Interventions and their arguments.

    @abstractmethod
    def quantities(self, p: Values) -> Sequence[Quantity]:
        """The trace's columns. Live parameters must not change their names."""

    @abstractmethod
    def init(self, p: Values, rng: np.random.Generator, chain: int) -> State:
        """Chain 0 starts where the parameters say; later chains start far apart."""

    @abstractmethod
    def advance(self, state: State, p: Values, rng: np.random.Generator, step: int, out: np.ndarray) -> None:
        """Take one step for each row of `out` and fill it; `step` steps have been taken so far.

        Results must not depend on how steps are batched. With no rows it only compiles its kernels.
        """

    def pictured(self, states: Sequence[State], p: Values) -> int:
        """The chain whose state is shown."""
        return 0

    def snapshot(self, state: State, p: Values) -> Any:
        """A copy of whatever the plots need beyond the trace. Called once a frame, for the pictured chain."""
        return None

    def exact(self, p: Values) -> Mapping[str, Exact]:
        """Exact answers by quantity or derived name. May be slow: the window asks in the background."""
        return {}

    def derived(self, p: Values) -> Sequence[Derived]:
        return ()

    def stationary(self, p: Values) -> bool:
        """Whether averages over the chain mean anything."""
        return True

    def retune(self, state: State, old: Values, new: Values, step: int, chain: int) -> None:
        """Adjust the state when live parameters change."""
        return

    def act(self, state: State, p: Values, step: int, action: str, arguments: Values) -> None:
        """Carry out one of `actions`."""
        raise NotImplementedError

    def check_state(self, state: State, p: Values) -> None:
        """Raise InputError if a state read from a file could make a kernel misbehave."""
        return

    def result(self, snapshot: "RunSnapshot", burn_in: int | None) -> Mapping[str, Finding]:
        """Findings beyond the summary table. May be slow."""
        return {}

    def start(self, p: Values, seed: int, chains: int = 1, thin: int = 1) -> "Run":
        from mcviz.engine.run import Run

        return Run(self, seed=seed, chains=chains, thin=thin, **p)
