"""Cooling rates compared: many seeds anneal one problem at each rate, down to the same temperature."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from mcviz.core.params import SEED, Integer, Number, Numbers, Param, declarations
from mcviz.core.spec import Z95, Finding, Preset
from mcviz.engine.run import Run
from mcviz.sim.annealing import SPEC as ANNEALING
from mcviz.sim.annealing import problems
from mcviz.sim.annealing.minimum import minimum
from mcviz.sim.annealing.problems import ProblemParams
from mcviz.sim.annealing.settings import Params as Annealing
from mcviz.stats.verdict import ENOUGH_EXCURSIONS
from mcviz.studies.batch import Batch, BatchSnapshot, Study, Work, advancing, job_seed

_MOST_ROWS = 20_000  # A longer run is thinned to about this many.
_CHECKPOINTS = 48  # Steps after which a run's best energy is kept.
# Small enough for hundreds of runs.
_DEFAULTS = {"problem": "random-field", "size": 16, **problems.OWN_SETTINGS["random-field"]}


class Params(ProblemParams):
    rates = Numbers("Rates r", "Each step multiplies the temperature by one of these.",
                    (0.9, 0.99, 0.999, 0.9999), Number("", "", 0.99, 0.01, 0.9999999, name="rates"), 8,
                    effect="restart")  # fmt: skip
    runs = Integer("Seeds per rate", "How many independent runs each rate gets.",
                   100, 2, 2000, slider=(5, 1000), log=True, effect="restart")  # fmt: skip
    fall = Number("Cool by a factor", "Each run ends once the temperature has fallen by this factor.",
                  30.0, 1.1, 1e6, slider=(2, 1000), log=True, effect="restart", advanced=True)  # fmt: skip
    t0 = replace(Annealing.t0, help="Where cooling starts.")
    algorithm = Annealing.algorithm


_OWN = (Params.rates, Params.runs, Params.fall)
_SHARED = [
    replace(param, default=_DEFAULTS.get(param.name, param.default), effect="restart")
    for param in declarations(Params)
    if param not in _OWN
]


@dataclass(frozen=True, eq=False)
class Outcome:
    """One rate's finished runs. `gaps` holds each run's best energy per spin above the target, after `steps`."""

    rate: float
    steps: np.ndarray
    gaps: np.ndarray  # (runs, steps)

    @property
    def runs(self) -> int:
        return len(self.gaps)

    @property
    def gap(self) -> np.ndarray:
        return self.gaps.mean(axis=0)

    @property
    def gap_mcse(self) -> np.ndarray:
        """NaN where too few runs are above the target for their spread to be measured."""
        error = self.gaps.std(axis=0, ddof=1) / math.sqrt(self.runs)
        return np.where(((self.gaps > 0).sum(axis=0) >= ENOUGH_EXCURSIONS) & (error > 0), error, np.nan)

    @property
    def success(self) -> np.ndarray:
        """The share of the runs that have reached the target."""
        return (self.gaps <= 0).mean(axis=0)

    @property
    def success_interval(self) -> tuple[np.ndarray, np.ndarray]:
        """Wilson's 95% interval, which stays honest when none or all succeed."""
        share, pull = self.success, Z95**2 / self.runs
        spread = np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        low, high = (share + pull / 2 - spread) / (1 + pull), (share + pull / 2 + spread) / (1 + pull)
        return np.clip(low, 0, share), np.clip(high, share, 1)


def _plan(p: Params, rate: float) -> tuple[np.ndarray, int]:
    """The steps after which a run's best energy is kept, and the thinning that holds them all."""
    steps = math.ceil(math.log(p.fall) / -math.log(rate))
    thin = -(-steps // _MOST_ROWS)
    rows = -(-steps // thin)
    # The start is best seen on a logarithmic scale, but most runs find the minimum in their second half.
    kept = np.r_[np.geomspace(1, rows, _CHECKPOINTS // 2), np.linspace(1, rows, _CHECKPOINTS // 2)]
    return np.unique(kept.round().astype(np.int64)) * thin, thin


@dataclass(frozen=True)
class CoolingSnapshot(BatchSnapshot[Params]):
    @cached_property
    def optimum(self) -> float | None:
        return next((result["optimum"] for result in self.results if result), None)

    @cached_property
    def best_energy(self) -> float | None:
        return min((result["best"][-1] for result in self.results if result), default=None)

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Of each rate with two runs or more. The target is the exact minimum, or else the best that any run found."""
        target = self.best_energy if self.optimum is None else self.optimum
        by_rate: dict[float, list[Any]] = {rate: [] for rate in self.params.rates}
        for (rate, _), result in self.finished:
            by_rate[rate].append(result)
        return [
            Outcome(rate, np.array(runs[0]["steps"], np.int64), np.array([run["best"] for run in runs]) - target)
            for rate, runs in by_rate.items()
            if len(runs) > 1
        ]

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        if not self.step:
            return {}
        note = "none is available, so gaps are to the best energy found" if self.optimum is None else ""
        best, optimum = Finding("Best energy per spin", self.best_energy), self.optimum
        return {"best_energy": best, "optimum": Finding("Exact minimum", optimum, note=note)}

    def columns(self) -> Mapping[str, list[Any]]:
        """A row for each rate, at the end of its runs."""
        names = ("rate", "steps", "runs", "gap", "gap_mcse", "success", "success_low", "success_high")
        ends = [[float(a[-1]) for a in (o.gap, o.gap_mcse, o.success, *o.success_interval)] for o in self.outcomes]
        rows = [(o.rate, int(o.steps[-1]), o.runs, *own) for o, own in zip(self.outcomes, ends, strict=True)]
        return {name: [None if math.isnan(row[i]) else row[i] for row in rows] for i, name in enumerate(names)}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        return {"points": self.rows(), "result": {"best_energy": self.best_energy, "optimum": self.optimum}}


class CoolingStudy(Study[Params]):
    name = "cooling"
    title = "Cooling rates compared"
    function = "compare_cooling"
    params = Params
    fields = {"steps": list, "best": list, "optimum": float}
    grid = ("rates", "runs")
    snapshot_type = CoolingSnapshot
    presets = {
        "random-field": Preset(
            "Random field",
            watch="The fastest cooling almost never finds the minimum; a thousand times slower, most runs do.",
        ),
        "small-glass": Preset(
            "A small spin glass", {"problem": "spin-glass", "size": 10},
            "With only 100 spins, thousands of steps still miss the minimum in most runs.",
        ),
        "large-glass": Preset(
            "A large spin glass", {"problem": "spin-glass", "size": 48, "runs": 20},
            "No run finds the minimum, and each tenfold slowing only about halves the gap.",
        ),
    }  # fmt: skip
    implied, check = staticmethod(problems.implied), staticmethod(problems.check)

    def declared(self, given: Mapping[str, Any]) -> Sequence[Param]:
        return _SHARED[0], *_OWN, *_SHARED[1:]

    def jobs(self, p: Params) -> Sequence[tuple[float, int]]:
        # The rates take turns, so that a comparison stopped early is still a fair one.
        return [(rate, index) for index in range(p.runs) for rate in p.rates]

    def work(self, p: Params, job: tuple[float, int], seed: int) -> Work:
        rate, index = job
        steps, thin = _plan(p, rate)
        shared = {param.name: p[param.name] for param in _SHARED}
        own = job_seed(seed, index, int(np.float64(rate).view(np.uint64)))
        run = Run(ANNEALING, seed=own, thin=thin, rate=rate, **shared)
        yield from advancing(run, int(steps[-1]))
        lowest = minimum(problems.problem(p).instance)
        best = run.trace["best_energy"][0, steps // thin - 1]
        return {"steps": steps.astype(float).tolist(), "best": best.tolist(), "optimum": lowest and lowest.energy}


SPEC = CoolingStudy()


def compare_cooling(
    *, preset: str | None = None, seed: int = SEED.default, executor: Executor | None = None, **params: Any
) -> CoolingSnapshot:
    """Anneal one problem `runs` times at each of `rates`, on all cores or on `executor`."""
    batch = Batch(SPEC, SPEC.initial(preset, params), seed, executor)
    batch.finish()
    return cast(CoolingSnapshot, batch.snapshot())
