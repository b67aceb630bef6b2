"""One model, a seed and a log of events: the object behind the window, the command line and the library."""

import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from statistics import median_low
from time import perf_counter
from typing import TYPE_CHECKING, Any

import numpy as np

from mcviz.core.batch_sizer import BatchSizer
from mcviz.core.errors import InputError, TraceFull
from mcviz.core.experiment import Experiment, Finding
from mcviz.core.model import Model
from mcviz.core.params import CHAINS, MEMORY, SEED, STEPS, THIN, Values, parse_all, unknown
from mcviz.core.trace import Recorder, Trace
from mcviz.engine import registry
from mcviz.engine.snapshot import Event, RunSnapshot, Segment

if TYPE_CHECKING:
    from mcviz.stats import Summary

_BATCH_SECONDS = 0.1  # Kernels cannot be interrupted, so this is how long Ctrl-C may wait.
BRIEF = 0.003  # Seconds. The time of a shorter batch is largely overhead.
_SCRATCH_BYTES = 8 << 20
_WORTH_THREADS = 0.001  # Seconds of work below which starting threads costs more than it saves.


def spawn_streams(seed: int, count: int) -> list[np.random.Generator]:
    """Independent streams. The i-th is the same however many there are."""
    return [np.random.Generator(np.random.SFC64(own)) for own in np.random.SeedSequence(seed).spawn(count)]


class Run(Experiment):
    """A run of `model` with `chains` chains, recording every `thin`-th step in at most `memory` MiB.

    Other keywords are the model's parameters. They override the preset's, which override the defaults.
    """

    spec: Model

    def __init__(
        self,
        model: str | Model,
        *,
        preset: str | None = None,
        seed: int = SEED.default,
        chains: int | None = None,
        thin: int = THIN.default,
        memory: float = MEMORY.default,
        **params: Any,
    ) -> None:
        self.spec = model if isinstance(model, Model) else registry.model(model)
        self.params = self.spec.initial(preset, params)
        self.seed = SEED.parse(seed)
        self.chains = CHAINS.parse(self.spec.preset(preset).chains if chains is None else chains)
        self.thin = THIN.parse(thin)
        self.memory = MEMORY.parse(memory)
        self.initial = self.params
        self.events: list[Event] = []
        self.segments: tuple[Segment, ...] = (Segment(0, self.params),)
        self.seconds = 0.0
        self.streams = spawn_streams(self.seed, self.chains)
        self.states = [self.spec.init(self.params, rng, chain) for chain, rng in enumerate(self.streams)]
        self._quantities = self.spec.quantities(self.params)
        names = [quantity.name for quantity in self._quantities]
        self.recorder = Recorder(names, self.spec.dtype, self.chains, self.thin, int(self.memory * 2**20))
        self._sizer: BatchSizer | None = None
        self._rehearsed: deque[float] = deque(maxlen=9)  # Seconds a step.
        self._step_cost = 0.0

    @property
    def trace(self) -> Trace:
        """Every recorded row, by quantity: arrays shaped (chains, steps). The start state is not a row."""
        return self.recorder.trace()

    @property
    def room(self) -> int:
        """How many more steps fit in the memory budget."""
        return max(0, (self.recorder.capacity + 1) * self.thin - 1 - self.step)

    def advance(self, steps: int = 1, watch: Callable[[int, np.ndarray], None] | None = None) -> None:
        """Take `steps` steps in every chain.

        `watch(step, rows)` sees every step before thinning: rows (chains, n, quantities) follow `step`.
        """
        steps = STEPS.parse(steps)
        if steps > self.room:
            raise TraceFull(
                f"{steps:,} more steps do not fit in the trace's {self.memory:g} MiB, which has room for "
                f"{self.room:,}: thin the trace or raise memory"
            )
        if self._sizer is None:
            self._fill(self.recorder.space(0), threads=False)  # Compiling is not sampling time.
            self._sizer = BatchSizer()
        end = self.step + steps
        while self.step < end:
            count = min(end - self.step, self._sizer.batch(_BATCH_SECONDS))
            if self.thin == 1:
                rows = self.recorder.space(count)
            else:
                count = min(count, max(1, _SCRATCH_BYTES // self.recorder.row_bytes))
                rows = np.empty((self.chains, count, len(self._quantities)), self.spec.dtype)
            began = perf_counter()
            self._fill(rows, threads=self.chains > 1 and self._sizer.cost(count) > _WORTH_THREADS)
            seconds = perf_counter() - began
            self._sizer.record(count, seconds)
            self.seconds += count * self._step_cost if 0 < count * self._step_cost < BRIEF else seconds
            if self.thin == 1:
                self.recorder.rows += count
            else:
                self.recorder.append(rows[:, (-self.step - 1) % self.thin :: self.thin])
            self.step += count
            if watch:
                watch(self.step - count, rows)

    def measure_step_cost(self) -> None:
        """Time the sampler on a copy of the run, so that ESS per second is right when steps come a few at a time."""
        state, rng, sizer = deepcopy(self.states[0]), deepcopy(self.streams[0]), BatchSizer()
        costs: list[float] = []
        for _ in range(10):
            steps = min(sizer.batch(BRIEF / 2), 1 + _SCRATCH_BYTES // 8 // self.recorder.row_bytes)
            rows: np.ndarray = np.ones((steps, len(self._quantities)), self.spec.dtype)
            began = perf_counter()
            self.spec.advance(state, self.params, rng, self.step, rows)
            sizer.record(steps, seconds := perf_counter() - began)
            costs.append(seconds / steps)
            # Two batches that agree hold neither much overhead nor a hold-up.
            if len(costs) > 1 and seconds > BRIEF / 15 and 0.7 < costs[-1] / costs[-2] < 1.4:
                break
        self._rehearsed.append(costs[-1] * self.chains)
        self._step_cost = median_low(self._rehearsed)
        self.seconds = (self.step - self.segments[-1].start) * self._step_cost

    def advance_until(self, mcse: float, quantity: str | None = None, burn_in: int | None = None) -> None:
        """Run until the MCSE of `quantity` (by default the first) can be trusted and is below `mcse`."""
        while steps := self.steps_to_target(mcse, quantity, burn_in):
            self.advance(steps)

    def steps_to_target(self, mcse: float, quantity: str | None = None, burn_in: int | None = None) -> int:
        """How many steps `advance_until` takes before it looks again: 0 once the target is met."""
        from mcviz.stats import steps_to_target

        self._require_stationary()
        return steps_to_target(self.snapshot(), quantity or self._quantities[0].name, mcse, burn_in)

    def _require_stationary(self) -> None:
        if not self.spec.stationary(self.params):
            raise InputError(f"this {self.spec.name} run is not stationary, so it has findings but no statistics")

    def _fill(self, rows: np.ndarray, threads: bool) -> None:
        def fill(chain: int) -> None:
            self.spec.advance(self.states[chain], self.params, self.streams[chain], self.step, rows[chain])

        if threads:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                list(pool.map(fill, range(self.chains)))
        else:
            for chain in range(self.chains):
                fill(chain)

    def _retune(self, new: Values) -> None:
        for chain, state in enumerate(self.states):
            self.spec.retune(state, self.params, new, self.step, chain)
        self._quantities = self.spec.quantities(new)
        self._log("set", {name: value for name, value in new.items() if self.params[name] != value}, new)

    def act(self, action: str, **arguments: Any) -> None:
        """Intervene in every chain, as by painting spins. It starts a new segment."""
        if action not in self.spec.actions:
            raise unknown("action", action, self.spec.actions)
        declared = self.spec.actions[action]
        values = Values({param.name: param.default for param in declared} | parse_all(declared, arguments))
        for state in self.states:
            self.spec.act(state, self.params, self.step, action, values)
        self._log(action, values, self.params)

    def _log(self, action: str, arguments: Mapping[str, Any], params: Values) -> None:
        self.events.append(Event(self.step, action, arguments))
        finished = self.segments[:-1] if self.segments[-1].start == self.step else self.segments
        self.segments = (*finished, Segment(self.step, params))
        self.seconds = 0.0
        self._sizer, self._step_cost = None, 0.0
        self._rehearsed.clear()

    def thin_by(self, factor: int) -> None:
        """Discard all but every `factor`-th row, as if the run had been thinned that much from the start."""
        factor = THIN.parse(factor)
        self.thin = THIN.parse(self.thin * factor)
        self.recorder.thin_by(factor)

    def restarted(self, **changes: Any) -> "Run":
        """A new run at step 0 with these changes, which may include seed, chains, thin and memory."""
        setup = {name: changes.pop(name, getattr(self, name)) for name in ("seed", "chains", "thin", "memory")}
        return Run(self.spec, **setup, **self.spec.resolve(changes, self.params))

    def snapshot(self) -> RunSnapshot:
        picture = self.spec.snapshot(self.states[self.spec.pictured(self.states, self.params)], self.params)
        return RunSnapshot(
            self.spec, self.params, self.seed, self.step,
            self._quantities, self.trace, self.segments, self.seconds, picture,
        )  # fmt: skip

    def summary(self, burn_in: int | None = None, names: Sequence[str] | None = None) -> "Mapping[str, Summary]":
        """Statistics of the current segment without its first `burn_in` steps (by default, a fifth)."""
        self._require_stationary()
        return self.snapshot().summary(burn_in, names)

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        """The model's findings beyond the summary, such as annealing's best energy."""
        return self.snapshot().result(burn_in)

    def __repr__(self) -> str:
        return f"<Run {self.spec.name}, seed {self.seed}, step {self.step:,}>"
