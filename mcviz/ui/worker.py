"""A tab's thread. It alone touches the experiment: it advances it in short batches and emits frames."""

from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from queue import Empty, SimpleQueue
from time import perf_counter
from typing import Any

from PySide6.QtCore import QThread, Signal

from mcviz.catalogue import Entry
from mcviz.errors import InputError
from mcviz.experiment import Experiment
from mcviz.files.saved import can_save
from mcviz.pace import Pace
from mcviz.params import CHAINS, SEED, THIN, UNLIMITED
from mcviz.run import BRIEF, Run
from mcviz.sim.model import Model
from mcviz.ui.analyst import Analyst, explain
from mcviz.ui.clock import Clock
from mcviz.ui.framer import Framer
from mcviz.ui.lane import Lane, give_way
from mcviz.ui.messages import Analysis, Look, Moment, Notice

_FRAME = 1 / 60
_SHORTEST = 0.002  # Seconds. A shorter batch would be mostly overhead.
_MOST_BYTES = 3 << 20  # Rows of one batch. New memory can be slow to come, and must not cost a frame.
_REHEARSALS = 0.7  # Seconds between them.
SETUP = {param.name: param for param in (SEED, CHAINS, THIN)}


@dataclass(frozen=True)
class _Request:
    method: Callable[..., None]
    arguments: tuple[Any, ...] = ()
    counted: bool = True


@dataclass
class _Target:
    """Run until a quantity's MCSE is below `mcse`, looking again at step `check`."""

    mcse: float
    quantity: str | None
    check: int


class Worker(QThread):
    """Other threads call the methods from `post` to `busy_for`, and post those from `adopt` on."""

    framed = Signal(object)
    noticed = Signal(object)

    def __init__(self, entry: Entry) -> None:
        super().__init__()
        self._subject = entry.subject
        self._requests: SimpleQueue[_Request] = SimpleQueue()
        self._analyst = Analyst(self._deliver)
        self._framer, self._framing = Framer(entry.page, self._analyst, self._deliver), Lane()
        self._lanes = (self._framing, *self._analyst.threads)
        self._look, self._analysis = Look(), Analysis()
        self._clock, self._pace = Clock(), Pace()
        self._experiment: Experiment
        self._target: _Target | None = None
        self.posted = self._handled = self._generation = self._interventions = 0
        self._visible = self._dirty = self._in_flight = self._closing = self._starved = False
        self._next_frame = self._next_rehearsal = 0.0
        self._busy_since = UNLIMITED
        self._planned: int | None = None  # Where the preset or the command line said to pause.
        self._rested = False  # It paused there, and the user has not asked for a pause since.
        self._complaint = ""

    def post(self, method: Callable[..., None], *arguments: Any) -> None:
        self.posted += 1
        self._requests.put(_Request(method, arguments))

    def painted(self) -> None:
        """The last frame is on screen, so the next may follow."""
        self._in_flight = False
        if self._starved or self._framer.unfinished:
            self._wake()

    def close(self) -> None:
        self._closing = True
        for lane in self._lanes:
            lane.close()
        self._wake()

    def join(self, seconds: float) -> bool:
        """Whether it and its helper threads ended in time."""
        ended = self.wait(round(1000 * seconds))
        for thread in self._lanes:
            thread.join(seconds / 3)
        return ended and not any(thread.is_alive() for thread in self._lanes)

    @property
    def busy_for(self) -> float:
        """Seconds since the current batch began."""
        return perf_counter() - min(self._busy_since, perf_counter())

    def _deliver(self, news: Analysis | BaseException | None) -> None:
        self._requests.put(_Request(self._receive, (news,), counted=False))

    def _wake(self) -> None:
        self._requests.put(_Request(lambda: None, counted=False))

    def run(self) -> None:
        if not isinstance(self._subject, Model):  # A study takes every core.
            give_way(10)
        while not self._closing:
            self._busy_since = UNLIMITED
            self._serve(self._idle_time())
            self._busy_since = perf_counter()
            if self._generation and not self._closing:
                try:
                    self._publish()
                    self._sample()
                except Exception as error:
                    self._fail(error)
        if self._generation:
            self._experiment.rest()

    def _idle_time(self) -> float | None:
        """How long there is nothing to do but wait for requests. None is for ever."""
        times = []
        if self._active:
            times.append(self._clock.next_due() if self._hurried else max(self._clock.next_due(), self._next_frame))
        self._starved = bool(self._generation) and self._wants_frame
        if self._starved and not self._in_flight:
            times.append(self._next_frame)
        return max(0.0, min(times) - perf_counter()) if times else None

    def _serve(self, timeout: float | None) -> None:
        requests = []
        try:
            requests.append(self._requests.get(timeout=timeout))
            while True:
                requests.append(self._requests.get_nowait())
        except Empty:
            pass
        for request, following in zip(requests, [*requests[1:], None], strict=False):
            self._handled += request.counted
            self._dirty |= request.counted
            names = self._changed_by(request)
            if names and following and names == self._changed_by(following):
                continue  # Of a drag's values only the newest matters.
            try:
                request.method(*request.arguments)
            except Exception as error:
                self.noticed.emit(Notice(explain(error), "error", names, getattr(error, "position", None)))

    def _changed_by(self, request: _Request) -> tuple[str, ...]:
        return tuple(request.arguments[0]) if request.method == self.change else ()

    @property
    def _active(self) -> bool:
        return self._clock.playing and (self._visible or self._clock.hurried or self._experiment.background)

    @property
    def _hurried(self) -> bool:
        return self._clock.unlimited or self._experiment.background

    @property
    def _wants_frame(self) -> bool:
        return self._dirty or (self._visible and self._framer.unfinished)

    def _publish(self) -> None:
        now = perf_counter()
        if self._in_flight or not self._wants_frame or now < self._next_frame - _SHORTEST:
            return
        # A hidden job only shows its progress.
        self._next_frame = max(self._next_frame + _FRAME, now + _FRAME / 2) if self._visible else now + 0.5
        self._dirty = False
        experiment, clock = self._experiment, self._clock
        end = min((end for end in (clock.end, experiment.total) if end is not None), default=None)
        moment = Moment(
            experiment.snapshot(), self._look, self._analysis, self._generation, self._interventions, self._handled,
            clock.playing, clock.slow, clock.phase, experiment.background, experiment.step == experiment.total,
            can_save(experiment), end, experiment.chains, experiment.thin,
        )  # fmt: skip
        self._in_flight = True
        self._framing.submit(lambda: self._frame(moment))

    def _frame(self, moment: Moment) -> None:
        """On a thread of its own, so that building plots takes no time from the sampler or the window."""
        try:
            self.framed.emit(self._framer.frame(moment))
        except Exception as error:
            self._in_flight = False
            self._deliver(error)

    def _sample(self) -> None:
        """Take the steps that are due, for as long as there is until the next frame."""
        if not self._active:
            return
        experiment = self._experiment
        if experiment.background:
            self._advance(experiment.total or 1)
            return
        seconds = min(max(self._next_frame - perf_counter(), _SHORTEST), _FRAME)
        ready = experiment.prepare(seconds)
        most = self._pace.batch(seconds) if ready is None else ready
        if isinstance(experiment, Run):
            most = min(most, (1 + _MOST_BYTES // experiment.recorder.row_bytes) * experiment.thin)
        if steps := int(min(self._clock.owed(), most)):
            began = perf_counter()
            steps = self._advance(steps)
            self._pace.record(steps, seconds := perf_counter() - began)
            if isinstance(experiment, Run) and seconds < BRIEF and not self._hurried and began > self._next_rehearsal:
                self._next_rehearsal = began + _REHEARSALS
                experiment.rehearse()

    def _advance(self, steps: int) -> int:
        experiment, clock, before = self._experiment, self._clock, self._experiment.step
        room = experiment.room if isinstance(experiment, Run) else UNLIMITED
        ends = [clock.end, experiment.total, self._target.check if self._target else None]
        steps = int(min(steps, room, *(end - before for end in ends if end is not None)))
        if steps > 0:
            experiment.advance(steps)
        if experiment.step > before:
            clock.pay(experiment.step - before)
            self._dirty = True
        if experiment.step in (clock.end, experiment.total):
            rested = clock.playing and not clock.hurried
            self.pause()
            clock.end, self._rested = None, rested
        elif self._target and experiment.step == self._target.check:
            self._check_target(self._target)
        elif not room:
            self.pause()
            self.noticed.emit(Notice("The trace has filled its memory budget, so the run has paused.", "full"))
        return experiment.step - before

    def _check_target(self, target: _Target) -> None:
        run = self._experiment
        assert isinstance(run, Run)
        steps = run.steps_to_target(target.mcse, target.quantity, self._look.burn_in)
        target.check = run.step + steps
        if not steps:
            self.pause()
            self.noticed.emit(Notice(f"The MCSE is below {target.mcse:g} after {run.step:,} steps.", "info"))

    def _receive(self, news: Analysis | BaseException | None) -> None:
        if isinstance(news, BaseException):
            self._fail(news)
        else:
            self._analysis, self._dirty = news or self._analysis, True

    def _fail(self, error: BaseException) -> None:
        """Pause and say why, once: the frame that shows the pause may meet the same fault."""
        if self._clock.playing or repr(error) != self._complaint:
            self._complaint = repr(error)
            self.pause()
            self.noticed.emit(Notice(f"Paused. {explain(error)}"))

    def adopt(self, experiment: Experiment, playing: bool = False) -> None:
        """Take over an experiment in place of the current one."""
        if self._generation:
            self.pause()
        self._experiment, self._pace = experiment, Pace()
        self._generation += 1
        end = self._subject.pause_at(experiment.params) if self._planned is None else self._planned
        self._clock.end = end if playing or not experiment.step else None
        # The start is shown before the first step, which may have to wait for the compiler.
        self._dirty, self._next_frame = True, 0.0
        if playing:
            self.play()

    def begin(self, preset: str | None, values: Mapping[str, Any], setup: Mapping[str, Any], wanted: bool) -> None:
        """Start afresh. A long job waits unless it is `wanted`."""
        chosen = self._subject.preset(preset)
        setup = {"seed": SEED.default, "chains": chosen.chains, **setup}
        p = self._subject.initial(preset, values)
        experiment = self._subject.start(p, **{name: setup[name] for name in SETUP if name in setup})
        self._planned = None if experiment.background else setup.get("steps", chosen.steps)
        self.adopt(experiment, wanted or not experiment.background)

    def change(self, changes: Mapping[str, Any], dragged: bool = False) -> None:
        """Set parameters, or the seed, chains or thinning, restarting if one of them needs it."""
        experiment = self._experiment
        setup = {name: SETUP[name].parse(value) for name, value in changes.items() if name in SETUP}
        given = {name: value for name, value in changes.items() if name not in SETUP}
        given = dict(self._subject.dragged(given, experiment.params)) if dragged else given
        new = self._subject.resolve(given, experiment.params)
        effects = self._subject.effects(experiment.params, new)
        restart = any(getattr(experiment, name) != value for name, value in setup.items())
        if restart or "restart" in effects:
            self._planned = None
            self.reset(new, setup)
        else:
            experiment.set(**{name: new[name] for name in given})
            self._pace = Pace()
            if "live" in effects:
                self._carry_on()

    def _carry_on(self) -> None:
        """A run that paused by itself goes on when it is given something new to show."""
        if self._rested:
            self.play()

    def reset(self, p: Any = None, setup: Mapping[str, int] | None = None) -> None:
        old = self._experiment
        new = self._subject.start(p or old.params, **{name: getattr(old, name) for name in SETUP} | dict(setup or {}))
        self.adopt(new, (self._clock.playing or self._rested) and not new.background)

    def act(self, action: str, arguments: Mapping[str, Any]) -> None:
        assert isinstance(self._experiment, Run)
        self._experiment.act(action, **arguments)
        self._interventions += 1
        self._carry_on()

    def thin(self, factor: int) -> None:
        assert isinstance(self._experiment, Run)
        self._experiment.thin_by(factor)
        self.play()

    def play(self) -> None:
        if self._experiment.step != self._experiment.total:
            self._clock.play()
            self._rested = False

    def pause(self, single: bool = False) -> None:
        if self._clock.hurried:
            self._clock.end = None
        self._clock.pause(single)
        self._target, self._dirty, self._rested = None, True, False
        self._experiment.rest()

    def toggle(self) -> None:
        self.pause() if self._clock.playing else self.play()

    def step(self) -> None:
        if self._experiment.background:
            self.run_for(1)
        else:
            self.pause(single=True)
            self._advance(1)

    def run_for(self, steps: int) -> None:
        self.pause()
        self.play()
        self._clock.end, self._clock.hurried = self._experiment.step + steps, self._clock.playing

    def run_until(self, mcse: float, quantity: str | None) -> None:
        if not isinstance(self._experiment, Run):
            raise InputError("only a single run can go on until its MCSE is small enough")
        self.pause()
        self.play()
        self._clock.end, self._clock.hurried = None, True
        self._target = _Target(mcse, quantity, self._experiment.step)

    def set_speed(self, speed: float) -> None:
        self._clock.speed = speed

    def set_look(self, look: Look) -> None:
        self._look = look

    def set_visible(self, visible: bool) -> None:
        self._visible, self._next_frame = visible, 0.0

    def lend(self, use: Callable[[Experiment], object], future: Future) -> None:
        """Let `use` read the experiment between two batches."""
        try:
            future.set_result(use(self._experiment))
        except Exception as error:
            future.set_exception(error)
