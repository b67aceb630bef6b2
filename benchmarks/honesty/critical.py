"""The cells for the Potts model, the antiferromagnet, exchanges, and a scan's T_c and exponents."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

import numpy as np
from platformdirs import user_cache_path

import mcviz
from benchmarks.honesty.cells import Look, RunCell, Truths

_BATCHES, _ROWS, _TRUTH_SEED = 50, 20_000, 10**9  # Of a long run, and the rows in each.


@dataclass(frozen=True)
class LatticeCell(RunCell):
    """What is not known exactly comes from a jackknife of a long run, with the `reference` settings and thinning."""

    reference: Mapping[str, Any] = field(default_factory=dict)

    def _long_run(self) -> Truths:
        settings = {**self.settings, "chains": 1, **self.reference}
        key = sha256(repr((self.model, settings, _ROWS)).encode()).hexdigest()[:16]
        path = user_cache_path("mcviz", appauthor=False, ensure_exists=True) / f"truth-{key}.json"
        with suppress(OSError, ValueError):
            return json.loads(path.read_bytes())
        run = mcviz.Run(self.model, seed=_TRUTH_SEED, **settings)
        run.advance(run.thin * _ROWS * (_BATCHES + 1))
        columns = {name: run.trace[name][0, _ROWS:].reshape(_BATCHES, -1) for name in run.spec.columns(run.params)}

        def left_out(series: np.ndarray) -> np.ndarray:
            return (series.mean(axis=1).sum() - series.mean(axis=1)) / (_BATCHES - 1)

        values = {name: left_out(x) for name, x in columns.items() if name != "acceptance" and np.ptp(x)}
        for each in run.spec.derived(run.params):
            means = map(left_out, each.terms(*(columns[name] for name in each.needs)))
            values[each.name] = np.array(list(map(each.combine, *means)))
        truths = {name: (x.mean(), x.std() * np.sqrt(_BATCHES - 1)) for name, x in values.items()}
        path.write_text(json.dumps(truths), encoding="utf-8")
        return truths

    def truths(self) -> Truths:
        run = mcviz.Run(self.model, **self.settings)
        found = self._long_run()
        return {**found, **{name: (e.mean, 0.0) for name, e in run.spec.exact(run.params).items() if name in found}}


@dataclass(frozen=True)
class ExponentsCell:
    """A whole scan, at three lengths."""

    settings: Mapping[str, Any]
    shortest: int
    easy: bool = False

    @property
    def name(self) -> str:
        return "exponents: " + ", ".join(f"{name} {value}" for name, value in self.settings.items())

    def truths(self) -> Truths:
        return {}  # Each finding has its exact value.

    def looks(self, seed: int, truths: Truths) -> Iterator[Look]:
        for power in range(3):
            scan = mcviz.scan(**self.settings, steps=self.shortest * 10**power, focus=1, seed=seed)
            found = scan.snapshot().result().values()
            yield Look([(f.value - f.exact) / f.mcse for f in found if f.mcse], all(f.mcse for f in found))


def _potts(q: int, size: int, t: float, shortest: int, thin: int, easy: bool = False, **more: Any) -> LatticeCell:
    reference = {"algorithm": "heat-bath" if q > 4 or t > 1.05 else "wolff", "start": "ordered", "thin": thin}
    settings = {"q": q, "size": size, "temperature": t, **more}
    return LatticeCell("potts", settings, shortest, ("energy", "order"), 0.01, easy=easy, reference=reference)


def _ising(reference: Mapping[str, Any], shortest: int, easy: bool = False, **settings: Any) -> LatticeCell:
    return LatticeCell("ising", settings, shortest, ("energy",), 0.005, easy=easy, reference=reference)


_CLUSTERS, _DISTANT = {"algorithm": "swendsen-wang"}, {"partner": "any", "start": "halves"}
CRITICAL_PHENOMENA: list[Any] = [
    _potts(3, 24, 1.15, 1200, 2, easy=True),
    _potts(3, 16, 0.995, 2000, 2, easy=True, algorithm="wolff"),
    _potts(3, 24, 0.97, 2000, 1),
    _potts(4, 16, 0.91, 500, 4, algorithm="swendsen-wang"),
    _potts(6, 24, 0.8, 2000, 8, start="random"),
    _potts(7, 16, 0.79, 3000, 8, algorithm="wolff", start="random"),
    _potts(10, 24, 0.712, 3000, 30),
    _potts(10, 20, 0.695, 3000, 30),
    _potts(10, 12, 0.7, 1000, 8, algorithm="swendsen-wang"),
    _ising({"thin": 8}, 1500, easy=True, coupling=-1, size=16, temperature=3, field=1),
    _ising(_CLUSTERS, 3000, coupling=-1, size=24, temperature=2.0, field=0.8),
    _ising(_CLUSTERS, 2000, coupling=-1, size=15, temperature=1.6),
    _ising(_CLUSTERS, 1000, coupling=-1, size=11, temperature=1.7, field=0.5, boundary="free", algorithm="wolff"),
    _ising({"thin": 8, "algorithm": "heat-bath"}, 500, coupling=-1, size=12, temperature=1.5, field=2.5, **_CLUSTERS),
    _ising(_DISTANT, 600, easy=True, algorithm="kawasaki", size=12, temperature=4),
    _ising(_DISTANT, 600, algorithm="kawasaki", size=16, temperature=2.3),
    _ising(_DISTANT | {"thin": 2}, 1000, algorithm="kawasaki", size=12, temperature=1.4, concentration=0.3),
    ExponentsCell({"sizes": (8, 16, 32), "temperatures": (2.25, 2.3)}, 200),
    ExponentsCell({"q": 3, "sizes": (8, 12, 24), "temperatures": (0.99, 1.0)}, 400),
]
