"""The kinds of setting that are tried. Each gives, for a seed, its estimates at three lengths and at a target."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from platformdirs import user_cache_path

import mcviz
from mcviz.core.model import Model
from mcviz.engine import registry
from mcviz.studies.scan import point

Truths = Mapping[str, tuple[float, float]]  # A value and its own error, by quantity.

_BATCHES = 50  # Of a long run.
_TRUTH_WORK = 3e9  # Spins updated in one.
_TRUTH_SEED = 10**9  # Far from any that is tried.


class Look(NamedTuple):
    """What the user is shown at one length. `ok` is about the cell's chief quantities."""

    gaps: list[float]  # In errors, for each error bar.
    ok: bool


def _gaps(shown: Mapping[str, tuple[float | None, float | None]], truths: Truths) -> list[float]:
    bars = {name: pair for name, pair in shown.items() if pair[1] is not None and name in truths}
    # An error of zero is right for a state that is never visited again, and a lie for any other.
    return [
        (mean - truths[name][0]) / (np.hypot(mcse, truths[name][1]) or 1e-300) for name, (mean, mcse) in bars.items()
    ]


@cache
def lattice_truths(size: int, temperature: float, field: float = 0.0, boundary: str = "periodic") -> Truths:
    """From a long cluster run and a jackknife, with none of mcviz's statistics. They are kept on disk."""
    key = sha256(repr((size, temperature, field, boundary, _TRUTH_WORK)).encode()).hexdigest()[:16]
    path = user_cache_path("mcviz", appauthor=False, ensure_exists=True) / f"truth-{key}.json"
    with suppress(OSError, ValueError):
        return json.loads(Path(path).read_bytes())
    algorithm = "wolff" if abs(field) * size**2 < temperature / 2 and temperature < 2.4 else "swendsen-wang"
    settings = {"size": size, "temperature": temperature, "field": field, "boundary": boundary}
    run = mcviz.Run("ising", **settings, algorithm=algorithm, start="up", seed=_TRUTH_SEED)
    steps = min(int(_TRUTH_WORK) // size**2, 10**7) // _BATCHES
    run.advance(steps * (_BATCHES + 1))
    e, m = (run.trace[name][0, steps:].reshape(_BATCHES, -1) for name in ("energy", "magnetisation"))
    signed = abs(m) * np.tanh(field * size**2 * abs(m) / temperature)  # The mean of m given |m|.
    sums = np.array([x.mean(axis=1) for x in (e, e * e, signed, abs(m), m**2, m**4)])
    e, e2, m, a, m2, m4 = (sums.sum(axis=1, keepdims=True) - sums) / (_BATCHES - 1)
    values = {
        "energy": e, "magnetisation": m, "abs_magnetisation": a, "fraction_down": (1 - m) / 2,
        "specific_heat": size**2 * (e2 - e * e) / temperature**2,
        "susceptibility": size**2 * (m2 - a * a) / temperature, "binder": 1 - m4 / (3 * m2 * m2),
    }  # fmt: skip
    truths = {name: (x.mean(), x.std() * np.sqrt(_BATCHES - 1)) for name, x in values.items()}
    path.write_text(json.dumps(truths), encoding="utf-8")
    return truths


@cache
def _variant(model: str, knows: str) -> Model:
    """A built-in model as it is; "blind", without its exact values; or "bare", as if written by a user."""
    spec = registry.model(model)
    members = {} if knows == "all" else {"exact": Model.exact}
    members |= {"witnesses": Model.witnesses} if knows == "bare" else {}
    return type("Variant", (type(spec),), members)()


@dataclass(frozen=True)
class RunCell:
    """An `easy` cell's middle length gives its slowest chief quantity about 1,000 effective draws."""

    model: str
    settings: Mapping[str, Any]
    shortest: int
    chief: tuple[str, ...]
    target: float  # For the first of them.
    knows: str = "all"
    easy: bool = False
    known: Mapping[str, float] = field(default_factory=dict)  # Truths that the model does not have.

    @property
    def name(self) -> str:
        told = ", ".join(f"{name} {value}" for name, value in self.settings.items())
        return f"{self.model}: {told or 'defaults'}" + ("" if self.knows == "all" else f" ({self.knows})")

    def truths(self) -> Truths:
        run = mcviz.Run(self.model, **self.settings)
        p, exact = run.params, run.spec.exact(run.params)
        found = {name: (exact[name].mean, 0.0) for name in exact if np.isfinite(exact[name].mean)}
        if self.model == "ising" and "binder" not in exact:
            return {**lattice_truths(p.size, p.temperature, p.field, p.boundary), **found}
        return found | {name: (value, 0.0) for name, value in self.known.items()}

    def _look(self, run: "mcviz.Run", truths: Truths) -> Look:
        summary = run.summary(names=[name for name in run.summary() if name in truths][:16])
        shown = {name: (s.mean, s.mcse) for name, s in summary.items()}
        found = run.result() if self.model == "coin" else {}
        shown |= {name: (each.value, each.mcse) for name, each in found.items()}
        truths = {**truths, **{name: (each.exact, 0.0) for name, each in found.items()}}
        return Look(_gaps(shown, truths), all(summary[name].status == "ok" for name in self.chief))

    def start(self, seed: int) -> "mcviz.Run":
        return mcviz.Run(_variant(self.model, self.knows), seed=seed, **self.settings)

    def looks(self, seed: int, truths: Truths) -> Iterator[Look]:
        run = self.start(seed)
        for power in range(3):
            run.advance(self.shortest * 10**power - run.step)
            yield self._look(run, truths)
        yield self.stopped(seed, truths, run.step)

    def stopped(self, seed: int, truths: Truths, most: int) -> Look:
        """As `--mcse` with `--steps most`. A run that does not stop by itself shows nothing."""
        run = self.start(seed)
        with suppress(mcviz.InputError):
            while (steps := run.steps_to_target(self.target, self.chief[0])) and run.step < most:
                run.advance(min(steps, most - run.step))
            if not steps:
                return self._look(run, truths)._replace(ok=True)
        return Look([], False)

    def patience(self, truths: Truths) -> str:
        """How long one run takes to earn its error bars, and failing that, with the first remedy that it offers."""
        run, told = self.start(0), []
        for _ in range(2):
            look = Look([], False)
            while not look.ok and (steps := min(max(self.shortest, 3 * run.step), run.room)):
                run.advance(steps)
                look = self._look(run, truths)
            worst = max(map(abs, look.gaps), default=0)
            told.append(f"{run.step:,} steps, worst gap {worst:.1f}" if look.ok else f"not in {run.step:,}")
            if look.ok or not (remedies := run.remedies()):
                break
            told.append(remedies[0].label.lower())
            run = run.restarted(**remedies[0].values)
        return "; ".join(told)


@dataclass(frozen=True)
class ScanCell:
    """One point of a scan. A scan has no stopping rule."""

    size: int
    temperature: float
    algorithm: str
    shortest: int
    easy: bool = False

    @property
    def name(self) -> str:
        return f"scan: size {self.size}, temperature {self.temperature}, {self.algorithm}"

    def truths(self) -> Truths:
        return lattice_truths(self.size, self.temperature)

    def looks(self, seed: int, truths: Truths) -> Iterator[Look]:
        for power in range(3):
            steps = self.shortest * 10**power
            scan = mcviz.scan(
                [self.size], [self.temperature], steps=steps, algorithm=self.algorithm, focus=1, seed=seed
            )
            row = scan.points[0]
            shown = {name: (row[name], row[f"{name}_mcse"]) for name in point.QUANTITIES}
            yield Look(_gaps(shown, truths), row["converged"])


@dataclass(frozen=True)
class FileCell:
    """Chains from another program. With no `mean`, every error bar is a lie."""

    title: str
    draw: Callable[[np.random.Generator, tuple[int, int]], np.ndarray]
    mean: float | None
    shortest: int = 100
    chains: int = 4
    easy: bool = False

    @property
    def name(self) -> str:
        return f"file: {self.chains} × {self.title}"

    def truths(self) -> Truths:
        return {"x": (np.inf if self.mean is None else self.mean, 0.0)}

    def looks(self, seed: int, truths: Truths) -> Iterator[Look]:
        for power in range(3):
            draws = self.draw(np.random.default_rng([seed, power]), (self.chains, self.shortest * 10**power))
            s = mcviz.diagnose({"x": draws})["x"]
            yield Look(_gaps({"x": (s.mean, s.mcse)}, truths), s.status == "ok")


Cell = RunCell | ScanCell | FileCell
