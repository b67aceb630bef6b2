"""One model, a seed and a log of events: the object behind the window, the command line and the library."""

import os
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy, deepcopy
from dataclasses import replace
from functools import partial
from statistics import median_low
from time import perf_counter, thread_time
from typing import Any, NamedTuple, Self

import numpy as np

from mcviz.core import asking
from mcviz.core.batch_sizer import BatchSizer
from mcviz.core.derivation import Derivation
from mcviz.core.draws import DIVERGENT, Draws, Remedy, Segment
from mcviz.core.errors import InputError, UnknownName, listed
from mcviz.core.extended import extended
from mcviz.core.model import Model, Witnesses
from mcviz.core.params import CHAINS, MEMORY, SECONDS, SEED, STEPS, THIN, Values, declarations, parse_all
from mcviz.core.spec import Finding, P
from mcviz.core.trace import Recorder, Trace, recorded_names
from mcviz.core.transition import Transition
from mcviz.engine import registry, vetting
from mcviz.engine.experiment import TOO_SLOW, Experiment, Frozen
from mcviz.engine.snapshot import RunSnapshot
from mcviz.files.frames import HasFrames
from mcviz.files.replay import Advance, check_trace
from mcviz.files.saved import Contents, Saved
from mcviz.stats import Summary, steps_to_target
from mcviz.stats.notebook import as_html
from mcviz.stats.report import finding_text
from mcviz.stats.stopping import TargetMissed

_BATCH_SECONDS = 0.1  # Kernels cannot be interrupted, so this is how long Ctrl-C may wait.
BRIEF = 0.003  # Seconds. The time of a shorter batch is largely overhead.
_SCRATCH_BYTES = 8 << 20  # Of rows that are about to be thinned.
_WORTH_THREADS = 0.001  # Seconds of work below which starting threads costs more than it saves.
_BURN_IN_PERCENT = 20  # Of a segment, left out of its statistics unless the user says otherwise.
_WITNESS_ROWS, _WITNESS_BYTES = 1 << 17, 32 << 20  # Of all witnesses together. Longer ones are thinned.
_NO_STATE = "lost"  # In place of a digest, for chains whose saved state could not be taken up.


class Event(NamedTuple):
    """Something done to a run after `step` steps: "set" with the changed values, or a model's action."""

    step: int
    action: str
    arguments: Mapping[str, Any]


def spawn_streams(seed: int, count: int) -> list[np.random.Generator]:
    """Independent streams. The i-th is the same however many there are."""
    return [np.random.Generator(np.random.SFC64(own)) for own in np.random.SeedSequence(seed).spawn(count)]


def fitting_thin(size: float, most: float) -> int:
    """The least thinning that brings `size` within `most`. It is odd, so that a chain which alternates is seen to."""
    return int(-(-size // max(most, 1))) | 1


def witness_draws(
    spec: Model, p: Values, seed: int, kept: dict[Witnesses, Draws], steps: int, ample: int
) -> Draws | None:
    """The draws of the chains that check a run. They follow from its seed, and share no random numbers with it."""
    if not (wanted := spec.witnesses(p, steps)):
        return None
    if wanted.params == p:  # More of the same sampler can show little but a missed mode, and that shows early.
        wanted = wanted._replace(steps=max(wanted.least, min(wanted.steps, ample + spec.warm_up(p))))
    if not (draws := kept.get(wanted)):
        rows = min(_WITNESS_ROWS, _WITNESS_BYTES // 8 // len(recorded_names(spec.places(p)))) // wanted.chains
        thin = fitting_thin(wanted.steps, rows)
        run = Run(spec, seed=seed ^ 1 << 61, chains=wanted.chains, thin=thin, **wanted.params)
        run.threads = 1  # A check must leave the other cores to the run and the window.
        run.advance(wanted.steps)
        for old in list(kept)[:-1]:
            kept.pop(old, None)
        draws = kept[wanted] = replace(run._recorded(), exact=dict)
    return draws


def _unreported(flags: Sequence[str]) -> list[float]:
    """What these flags hold in the steps of a sampler that has none."""
    return [0.0 if flag == DIVERGENT else np.nan for flag in flags]


class Run(Experiment[P], HasFrames):
    """A run of `model` with `chains` chains, recording every `thin`-th step in at most `memory` MiB.

    Other keywords are the model's parameters. They override the preset's, which override the defaults.
    """

    spec: Model[P, Any]
    recorder: Recorder
    threads: int | None = os.cpu_count()
    _latest: Transition[P] | None = None

    def __init__(
        self, model: str | Model[P, Any], *, preset: str | None = None, seed: int = SEED.default,
        chains: int | None = None, thin: int = THIN.default, memory: float = MEMORY.default, **params: Any,
    ) -> None:  # fmt: skip
        spec = registry.model(model) if isinstance(model, str) else model
        super().__init__(spec, spec.initial(preset, params), seed)
        self._outside = self._untried = spec.name not in registry.BUILT_IN
        self._trial = spec.layout(self.params)  # Or the digest of a model's trial, as of the latest steps.
        if self._outside:
            vetting.check_shapes(vetting.check_declarations(spec), self.params)
        self.chains = CHAINS.parse(spec.preset(preset).chains if chains is None else chains)
        self.initial = self.params
        self.events: list[Event] = []
        self.segments: tuple[Segment, ...] = (Segment(0, self.params, spec.warm_up(self.params)),)
        self.seconds = 0.0
        self.streams = spawn_streams(self.seed, self.chains)
        self.states = [spec.init(self.params, rng, chain) for chain, rng in enumerate(self.streams)]
        self._quantities, columns = spec.quantities(self.params), spec.places(self.params)
        self.recorder = Recorder(columns, spec.dtype, self.chains, THIN.parse(thin), MEMORY.parse(memory))
        self.recorder.allow_for(len(self._derived(self.params)))
        self._sizer: BatchSizer | None = None
        self._step_costs: deque[float] = deque(maxlen=9)  # Seconds. Their median outvotes a hold-up.
        self._witnesses: dict[Witnesses, Draws] = {}  # The latest two.

    @classmethod
    def start(cls, spec: Any, p: P, **setup: Any) -> Self:
        return cls(spec, **setup, **p)

    @property
    def setup(self) -> dict[str, Any]:
        return {"seed": self.seed, "chains": self.chains, "thin": self.thin, "memory": self.recorder.budget}

    @property
    def thin(self) -> int:
        return self.recorder.thin

    @property
    def trace(self) -> Trace:
        """Every recorded row, by quantity: arrays shaped (chains, steps). The start state is not a row."""
        return extended(self.recorder.trace(), self._derived(self.params))

    def _derived(self, p: P) -> Sequence[Derivation]:
        asked = self.spec.asked(p)
        return asking.derived(asked, list(self.recorder.places) if asked["derive"] else ())

    def _change(self, new: P) -> None:
        count, rows = len(self._derived(new)), self.recorder
        if count > len(self._derived(self.params)) and 8 * count * self.chains * rows.rows > rows.budget * 2**20:
            raise InputError(f"the derived columns would not fit in the trace's {rows.budget:g} MiB: thin it first")
        super()._change(new)
        rows.allow_for(count)

    def advance(self, steps: int = 1, watch: Callable[[int, np.ndarray], None] | None = None) -> None:
        """Take `steps` steps in every chain.

        `watch(step, rows)` sees every step before thinning: rows (chains, n, quantities) follow `step`.
        """
        steps = STEPS.parse(steps)
        self._make_room_for_flags(self.params)  # A file may be older than a sampler's flag.
        if steps > self.room:
            raise InputError(
                f"{steps:,} more steps do not fit in the trace's {self.recorder.budget:g} MiB, which has room for "
                f"{self.room:,}: thin the trace or raise memory"
            )
        if self._untried and steps:
            trial = vetting.try_out(self.spec, self.initial) if self._outside else self.spec.layout(self.params)
            if self._trial not in ("", trial):  # The model changed after the run was saved.
                self._retune(self.params)
            self._trial, self._untried = trial, False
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
                rows = np.empty((self.chains, count, len(self.recorder.names)), self.spec.dtype)
            began = perf_counter()
            self._fill(rows, threads=self.chains > 1 and self._sizer.cost(count) > _WORTH_THREADS)
            seconds = perf_counter() - began
            self._sizer.record(count, seconds)
            expected = count * median_low(self._step_costs or [0])
            self.seconds += expected if 0 < expected < BRIEF else seconds
            if self.thin == 1:
                self.recorder.rows += count
            else:
                self.recorder.append(rows[:, (-self.step - 1) % self.thin :: self.thin])
            self.step, self._latest = self.step + count, None
            if watch:
                watch(self.step - count, rows)

    def _make_room_for_flags(self, p: P) -> None:
        """Once a sampler has brought a flag, the trace keeps its column."""
        if self.spec.live_flags and (new := self.spec.columns(p)[len(self.recorder.names) :]):
            self.recorder = self.recorder.widened(new, _unreported(new))
            self.recorder.allow_for(len(self._derived(p)))

    def advance_explained(self, steps: int = 1) -> None:
        self.advance(steps - 1)
        before, last, resumed = deepcopy(self.states), list[np.ndarray](), len(self.events)
        self.advance(1, lambda step, rows: last.append(rows[:, -1].copy()))
        if len(self.events) == resumed:  # Or the model had changed since it was saved, and began from elsewhere.
            self._latest = Transition(self.params, self.step, before, deepcopy(self.states), last[0])

    def measure_step_cost(self) -> None:
        state, rng, sizer = deepcopy(self.states[0]), deepcopy(self.streams[0]), BatchSizer()
        costs: list[float] = []
        for _ in range(10):  # Batches grow sixteenfold, so ten reach any size.
            steps = min(sizer.batch(BRIEF / 2), 1 + _SCRATCH_BYTES // 8 // self.recorder.row_bytes)
            rows: np.ndarray = np.ones((steps, len(self.recorder.names)), self.spec.dtype)
            began = perf_counter()
            self.spec.advance(state, self.params, rng, self.step, rows)
            sizer.record(steps, seconds := perf_counter() - began)
            costs.append(seconds / steps)
            # Two batches that agree hold neither much overhead nor a hold-up.
            if len(costs) > 1 and seconds > BRIEF / 15 and 0.7 < costs[-1] / costs[-2] < 1.4:
                break
        self._step_costs.append(costs[-1] * self.chains)
        self.seconds = (self.step - self.segments[-1].start) * median_low(self._step_costs)

    def advance_until(self, mcse: float, quantity: str | None = None, burn_in: int | None = None) -> None:
        """Run until the MCSE of `quantity` (by default the first) can be believed and is below `mcse`."""
        while steps := self.steps_to_target(mcse, quantity, burn_in):
            if not self.room:
                raise self.target_missed(mcse, quantity, burn_in, "The trace is full: thin it, or raise memory.")
            self.advance(min(steps, self.room))

    def target_missed(self, mcse: float, quantity: str | None, burn_in: int | None, limit: str) -> InputError:
        return TargetMissed(self._draws(), quantity or self._quantities[0].name, mcse, burn_in, limit)

    def steps_to_target(self, mcse: float, quantity: str | None = None, burn_in: int | None = None) -> int:
        self._require_stationary()
        return steps_to_target(self._draws(), quantity or self._quantities[0].name, mcse, burn_in)

    def _require_stationary(self) -> None:
        if not self.spec.stationary(self.params):
            raise InputError(f"this {self.spec.name} run is not stationary, so it has findings but no statistics")

    def _fill(self, rows: np.ndarray, threads: bool) -> None:
        def fill(chain: int) -> None:
            if self._outside and rows.dtype.kind == "f":  # A cell that it misses must not pass for a draw.
                rows[chain] = np.nan
            self.spec.advance(self.states[chain], self.params, self.streams[chain], self.step, rows[chain])

        if threads:
            with ThreadPoolExecutor(self.threads) as pool:
                list(pool.map(fill, range(self.chains)))
        else:
            for chain in range(self.chains):
                fill(chain)
        if self.spec.live_flags and (used := len(self.spec.columns(self.params))) < rows.shape[2]:
            rows[..., used:] = _unreported(self.recorder.names[used:])

    def _retune(self, new: P) -> None:
        if not self.spec.live_flags and self.spec.columns(new) != self.spec.columns(self.params):
            raise InputError('a parameter that changes the quantities must be declared with effect="restart"')
        for chain, state in enumerate(self.states):
            self.spec.retune(state, self.params, new, self.step, chain)
        self._quantities = self.spec.quantities(new)
        self._make_room_for_flags(new)
        self._log("set", {name: value for name, value in new.items() if self.params[name] != value}, new)

    def act(self, action: str, **arguments: Any) -> None:
        kind = self._action(action)
        values = kind({d.name: d.default for d in declarations(kind)} | parse_all(declarations(kind), arguments))
        for state in self.states:
            self.spec.act(state, self.params, self.step, action, values)
        self._log(action, values, self.params)

    def _action(self, name: str) -> type[Values]:
        if name not in self.spec.actions:
            raise UnknownName("action", name, self.spec.actions)
        return self.spec.actions[name]

    def _log(self, action: str, arguments: Mapping[str, Any], params: P) -> None:
        self.events.append(Event(self.step, action, arguments))
        finished = self.segments[:-1] if self.segments[-1].start == self.step else self.segments
        self.segments = (*finished, Segment(self.step, params, self.spec.warm_up(params)))
        self.seconds, self._sizer, self._latest = 0.0, None, None
        self._step_costs.clear()

    def thin_by(self, factor: int) -> None:
        """Discard all but every `factor`-th row, as if the run had been thinned that much from the start."""
        self.recorder.thin_by(factor)

    @property
    def nbytes(self) -> int:
        return super().nbytes + sum(array.nbytes for state in self.states for array in state)

    def mark(self) -> "Run[P]":
        """The run as it is now, without its rows."""
        twin = copy(self)
        twin._latest = None
        twin.states, twin.streams, twin.events = deepcopy(self.states), deepcopy(self.streams), list(self.events)
        twin.recorder, twin._sizer, twin._step_costs = self.recorder.first(0), None, copy(self._step_costs)
        return twin

    def rewound(self, mark: "Run[P]") -> "Run[P] | None":
        """An earlier `mark` of this run, with its rows again. None if it is of another run."""
        if mark.initial is not self.initial:
            return None
        mark.recorder = self.recorder.first(mark.step // self.thin)
        return mark

    def copier(self, most_bytes: float) -> "Callable[[], Run[P]]":
        """What this returns makes, on any thread, a copy of the run as it is now, thinned to fit."""
        twin = self.mark()
        self.rewound(twin)

        def finish() -> "Run[P]":
            twin.thin_by(fitting_thin(twin.recorder.nbytes, most_bytes))
            return twin

        return finish

    def freeze(self, most_bytes: float) -> Callable[[], Frozen]:
        copied = self.copier(most_bytes)
        return lambda: Frozen((twin := copied()).snapshot(), twin.contents(), twin.nbytes)

    def _draws(self) -> Draws:
        return asking.answered(self._recorded(), self.spec.asked(self.params))

    def _recorded(self) -> Draws:
        spec, p, stationary = self.spec, self.params, self.spec.stationary(self.params)
        adapting = self.step - self.segments[-1].start <= self.segments[-1].warm_up > 0  # Too soon to blame it.
        return Draws(
            self._quantities, self.recorder.trace(), self.step, self.segments, stationary=stationary,
            seconds=self.seconds, derived=spec.derived(p),
            settings=[param for param in spec.declared(p) if param.effect == "live"],
            exact=lambda: spec.exact(p), burn_in_percent=_BURN_IN_PERCENT if stationary else 0,
            witnesses=partial(witness_draws, spec, self.segments[-1].params, self.seed, self._witnesses),
            remedies=lambda: () if adapting else spec.remedies(p), trapped=lambda: spec.trapped(p),
        )  # fmt: skip

    def snapshot(self) -> RunSnapshot[P]:
        picture = self.spec.snapshot(self.states, self.params)
        history = self._latest, self.initial, tuple(self.events)
        return RunSnapshot(self.spec, self.params, self.seed, self.step, picture, *history, draws=self._draws())

    def summary(self, burn_in: int | None = None, names: Sequence[str] | None = None) -> Mapping[str, Summary]:
        """Statistics of the current segment without its first `burn_in` steps (by default, a fifth)."""
        self._require_stationary()
        return self.snapshot().summary(burn_in, names)

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        """The model's findings beyond the summary, such as annealing's best energy."""
        return self.snapshot().result(burn_in)

    def remedies(self) -> Sequence[Remedy]:
        """Settings under which a chain that has no error bars would mix better."""
        return self.spec.remedies(self.params)

    def python(self, arguments: str) -> list[str]:
        steps = self.step - self.segments[-1].start or self.spec.steps
        shown = "dict(run.summary())" if self.spec.stationary(self.params) else "run.result()"
        return [f"run = mcviz.Run({self.spec.name!r}, {arguments})", f"run.advance({steps:_})", f"print({shown})"]

    def contents(self) -> Contents:
        """Recorded rows never change, so only the states are copied."""
        streams = [stream.bit_generator.state for stream in self.streams]
        words = [[*map(int, s["state"]["state"]), s["has_uint32"], s["uinteger"]] for s in streams]
        return super().contents() | {
            "initial": self.initial, "events": [event._asdict() for event in self.events], "step": self.step,
            "seconds": self.seconds, "trial": self._trial, "quantities": self.recorder.names, "trace": self.trace.array,
            "state": [deepcopy(state._asdict()) for state in self.states], "streams": np.array(words, np.uint64),
        }  # fmt: skip

    def restore(self, saved: Saved) -> None:
        self._restore_events(saved)
        self._trial = str(saved.fields.get("trial", ""))
        self.seconds, self._quantities = SECONDS.parse(saved["seconds"]), self.spec.quantities(self.params)
        if self.spec.layout(self.params) not in ("", self._trial):
            self._trial, self._untried = _NO_STATE, True
        for state, stored in zip(self.states, saved.parts("state"), strict=True) if self._trial != _NO_STATE else ():
            arrays = state._asdict()
            for name in stored.fields:  # Any that is newer than the file stays as `init` made it.
                if name not in arrays:
                    raise UnknownName("state array", name, arrays)
                arrays[name][...] = stored.array(name, np.empty_like(arrays[name], order="C"))
            self.spec.check_state(state, self.params)
        streams = saved.array("streams", np.empty((self.chains, 6), np.uint64))  # Four words, and a spare half.
        for stream, words in zip(self.streams, streams, strict=True):
            state = {"state": {"state": words[:4]}, "has_uint32": int(words[4]), "uinteger": int(words[5])}
            stream.bit_generator.state = {"bit_generator": "SFC64", **state}
        rows = self.step // self.thin
        own = [quantity.name for quantity in self._quantities]
        flagged = [[*own, *self.spec.flags[:count]] for count in range(len(self.spec.flags) + 1)]
        if (self._trial == _NO_STATE or self.spec.live_flags) and saved["quantities"] in flagged:  # By another sampler.
            self.recorder = Recorder(saved["quantities"], self.spec.dtype, self.chains, self.thin, self.recorder.budget)
        if saved["quantities"] != self.recorder.names:
            raise InputError(f"its quantities are {listed(saved['quantities'])}, not {listed(self.recorder.names)}")
        if rows * self.recorder.row_bytes * len(own) / len(self.recorder.names) > self.recorder.budget * 2**20:
            raise InputError("its trace does not fit its settings")
        self.recorder.allow_for(len(self._derived(self.params)))
        saved.array("trace", self.recorder.space(rows))
        self.recorder.rows = rows

    def _restore_events(self, saved: Saved) -> None:
        spec, p, self.step = self.spec, self.initial, STEPS.parse(saved["step"])
        segments, last = {0: p}, 0
        for stored in saved["events"]:
            step, action = STEPS.parse(stored["step"]), stored["action"]
            if not last <= step <= self.step:
                raise InputError("its events are out of order")
            declared = spec.declared(p) if action == "set" else declarations(self._action(action))
            arguments = parse_all(declared, saved.values(stored["arguments"], declared))
            if action == "set":
                spec.check(p := spec.params({**p, **arguments}))
                if "restart" in spec.effects(self.initial, p):
                    raise InputError("an event changes what cannot change during a run")
            self.events.append(Event(step, action, arguments))
            segments[step], last = p, step
        self.params = saved.params("params", spec)
        if spec.effects(p, self.params) - {"view"}:
            raise InputError("its events do not lead to its settings")
        self.segments = tuple(Segment(start, values, spec.warm_up(values)) for start, values in segments.items())

    def recompute(self, saved: Saved, seconds: float) -> Self:
        """It gives up after `seconds` of the processor's time, apart from compiling."""
        self._restore_events(saved)
        left = seconds

        def advance(run: Run, steps: int) -> None:
            def watch(*_: object) -> None:
                if thread_time() > began + left:
                    raise InputError(TOO_SLOW)

            nonlocal left
            run.threads = 1
            run.advance(0)
            began = thread_time()
            explained = bool(steps) and run.step + steps == self.step  # As a scene may be paused on its last step.
            run.advance(steps - explained, watch)
            if explained:
                run.advance_explained()
            left -= thread_time() - began
            del run.threads

        run = self._repeated(advance)
        run.seconds = SECONDS.parse(saved["seconds"])
        return run

    def _repeated(self, advance: Advance) -> Self:
        run = self.start(self.spec, self.initial, **self.setup)
        for event in self.events:
            advance(run, event.step - run.step)
            if event.action == "set":
                run.set(**{**run.params, **event.arguments})  # Naming every value leaves none to be implied.
            else:
                run.act(event.action, **event.arguments)
        advance(run, self.step - run.step)
        run.set(**self.params)  # Changes of view are not events.
        return run

    def replay(self, advance: Advance) -> Self:
        run, flags = self._repeated(advance), self.spec.flags if self.spec.live_flags else ()
        if not check_trace(self.trace, run.trace, flags):  # Keep the saved rounding, so that its CSV is the same.
            run.recorder = self.recorder.thinned(1)
        return run

    def __repr__(self) -> str:
        return f"<Run {self.spec.name}, seed {self.seed}, step {self.step:,}>"

    def _repr_html_(self) -> str:
        now, chains = self.snapshot(), f" in each of {self.chains} chains" * (self.chains > 1)
        heading = f"{self.spec.title}: {self.step:,} steps{chains}, seed {self.seed}."
        return as_html(now.draws, now.summary(), [heading], map(finding_text, now.result().values()))
