"""Two samplers side by side on one target, compared by effective sample size per step and per second."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from mcviz.core.experiment import Experiment, ExperimentSpec, Finding, Preset, Snapshot
from mcviz.core.params import SEED, STEPS, Integer, Param, Values
from mcviz.engine.run import Run
from mcviz.engine.snapshot import RunSnapshot
from mcviz.sim.gibbs import SPEC as GIBBS
from mcviz.sim.gibbs.samplers import sampler
from mcviz.studies.race.efficiency import Score, score

SIDES = {"A": "", "B": "rival_"}  # Each side's prefix to the names of its own parameters.
_SHARED = ("target", "rho", "log_density", "start1", "start2")
_OWN = ("sampler", "scale", "leaps", "stretch", "centre1", "centre2")
_DEFAULTS = {"A": GIBBS.resolve({}), "B": GIBBS.resolve({"sampler": "random-walk"})}


def _name(side: str, name: str) -> str:
    if name in _SHARED:
        return name
    return "rival" if (side, name) == ("B", "sampler") else SIDES[side] + name


def _own(side: str, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: given[_name(side, name)] for name in (*_SHARED, *_OWN) if _name(side, name) in given}


def settings(side: str, p: Mapping[str, Any]) -> Values:
    """One side's parameters, as the Gibbs model names them."""
    return Values({**_DEFAULTS[side], **_own(side, p)})


def _declare(side: str, param: Param) -> Param:
    return replace(
        param,
        name=_name(side, param.name),
        label=param.label if param.name in _SHARED else f"{param.label} {side}",
        default=_DEFAULTS[side][param.name],
        effect="restart",
        when=lambda p: param.when(settings(side, p)),
    )


@dataclass(frozen=True)
class RaceSnapshot(Snapshot):
    runs: Mapping[str, RunSnapshot]
    _scores: dict[int | None, Mapping[str, Score]] = field(default_factory=dict, compare=False, repr=False)

    def title(self, side: str) -> str:
        return f"{side}: {sampler(self.runs[side].params).title}"

    def scores(self, burn_in: int | None = None) -> Mapping[str, Score]:
        if burn_in not in self._scores:
            self._scores[burn_in] = {side: score(run, burn_in) for side, run in self.runs.items()}
        return self._scores[burn_in]

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        """How many times better A is than B."""
        a, b = self.scores(burn_in).values()
        if not (a.per_step and a.per_second and b.per_step and b.per_second):
            return {"per_step_ratio": Finding("A ÷ B", None, note="no verdict until both samplers can be trusted")}
        return {
            "per_step_ratio": Finding("A ÷ B per step", *(a.per_step / b.per_step)),
            "per_second_ratio": Finding("A ÷ B per second", *(a.per_second / b.per_second)),
        }

    def _rows(self, burn_in: int | None) -> list[dict[str, Any]]:
        rows = []
        for side, found in self.scores(burn_in).items():
            row = {"side": side, "sampler": self.runs[side].params.sampler, "acceptance": found.acceptance.mean}
            row |= {"acceptance_mcse": found.acceptance.mcse, "slower": found.slower}
            row |= {key: getattr(found.summary, key) for key in ("mean", "mcse", "exact", "ess_bulk", "status")}
            for key, rate in ("ess_per_step", found.per_step), ("ess_per_second", found.per_second):
                row[key], row[f"{key}_error"] = rate or (None, None)
            rows.append(row)
        return rows

    def columns(self) -> Mapping[str, Sequence[Any]]:
        rows = self._rows(None)
        return {key: [row[key] for row in rows] for key in rows[0]}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        result: dict[str, float | None] = {}
        for name, finding in self.result(burn_in).items():
            result |= {name: finding.value, f"{name}_mcse": finding.mcse}
        return {"samplers": self._rows(burn_in), "result": result}


class Race(Experiment):
    """Each side is an ordinary run, which `mcviz.Run("gibbs", …)` repeats from the seed `runs[side].seed`."""

    total: int

    def __init__(self, spec: ExperimentSpec, p: Values, seed: int) -> None:
        self.spec, self.params, self.seed, self.total = spec, p, SEED.parse(seed), p.steps
        # With one stream for both, their errors would not be independent.
        self.runs = {side: Run(GIBBS, seed=self.seed ^ (i << 62), **settings(side, p)) for i, side in enumerate(SIDES)}

    def advance(self, steps: int = 1) -> None:
        steps = min(STEPS.parse(steps), self.total - self.step)
        for run in self.runs.values():
            run.advance(steps)
        self.step += steps

    def snapshot(self) -> RaceSnapshot:
        runs = {side: run.snapshot() for side, run in self.runs.items()}
        return RaceSnapshot(self.spec, self.params, self.seed, self.step, runs)


class RaceStudy(ExperimentSpec):
    name = "race"
    title = "Two samplers side by side"
    speed = 3000.0
    params = (
        *(_declare("A", param) for param in GIBBS.params if param.name in _SHARED),
        *(_declare(side, param) for side in SIDES for param in GIBBS.params if param.name in _OWN),
        Integer(
            "steps", "Steps", "How many steps each sampler takes.", 1_000_000, 1, 5_000_000,
            slider=(1000, 5_000_000), log=True, effect="restart", advanced=True,
        ),
    )  # fmt: skip
    presets = {
        "rising-correlation": Preset(
            "Gibbs slows as ρ rises",
            {"rho": 0.95},
            "At ρ = 0.95 Gibbs needs about 20 steps for one independent draw. Drag ρ, and its point follows the "
            "exact curve down.",
        ),
        "tune-random-walk": Preset(
            "Tune a random walk",
            {"rho": 0.9, "rival_scale": 0.3},
            "The walk accepts most proposals and learns little. Raise its step size to the top of its curve, near "
            "1.5: it gains severalfold, and still trails Gibbs.",
        ),
        "step-or-second": Preset(
            "Per step or per second?",
            {"target": "ring", "sampler": "hmc", "rival": "independence", "leaps": 20},
            "HMC learns more from each step, but a step costs twenty gradients. Compare the last columns: per "
            "second, the simple sampler wins.",
        ),
        "banana": Preset(
            "Gradients on the banana",
            {"target": "banana", "sampler": "hmc"},
            "HMC follows the curve of the banana, and learns several times as much from a step as the random walk.",
        ),
    }

    def implied(self, changes: Mapping[str, Any], current: Values) -> Mapping[str, Any]:
        return {
            _name(side, name): value
            for side in SIDES
            for name, value in GIBBS.implied(_own(side, changes), settings(side, current)).items()
        }

    def check(self, p: Values) -> None:
        GIBBS.check(settings("A", p))

    def start(self, p: Values, seed: int, chains: int = 1, thin: int = 1) -> Race:
        return Race(self, p, seed)


SPEC = RaceStudy()


def race(*, preset: str | None = None, seed: int = SEED.default, **params: Any) -> RaceSnapshot:
    """Run two samplers to the end. `scores()` of the result has each one's ESS per step and per second."""
    experiment = SPEC.start(SPEC.initial(preset, params), seed)
    experiment.advance(experiment.total)
    return experiment.snapshot()
