"""The temperature scan: the periodic Ising lattice at several sizes and temperatures, and its T_c."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from mcviz.core.params import SEED
from mcviz.core.spec import Finding, Preset
from mcviz.sim.ising.exact import CRITICAL
from mcviz.stats.report import finding_text
from mcviz.stats.verdict import ENOUGH_ESS, TOO_SHORT
from mcviz.studies.batch import Batch, BatchSnapshot, Result, Study, Work
from mcviz.studies.scan import critical, point
from mcviz.studies.scan.critical import Critical
from mcviz.studies.scan.settings import Params


def converged(result: Result) -> bool:
    return result["status"] == "ok" and all(result[name] is not None for name in point.QUANTITIES)


def _mixed(result: Result) -> bool:
    """Its chain has, though the error of a quantity that rare states decide may be missing."""
    ready = result["status"] == TOO_SHORT and (result["ess"] or 0) >= ENOUGH_ESS and result["binder"] is not None
    return ready or converged(result)


@dataclass(frozen=True)
class ScanSnapshot(BatchSnapshot[Params]):
    @cached_property
    def by_size(self) -> critical.Points:
        """The finished points."""
        sizes: dict[int, dict[float, Result]] = {}
        for (size, temperature), result in sorted(self.finished, key=lambda pair: pair[0]):
            bars = {} if converged(result) else {f"{name}_mcse": None for name in point.QUANTITIES}
            sizes.setdefault(size, {})[temperature] = {**result, **bars}  # Files of 0.1.0 have bars on any point.
        return sizes

    @cached_property
    def points(self) -> list[dict[str, Any]]:
        """A row for each finished point, by size and then by temperature."""
        return [
            {"size": size, "temperature": temperature}
            | {name: result[name] for name, kind in point.FIELDS.items() if kind is not list}
            | {"converged": converged(result)}
            for size, results in self.by_size.items()
            for temperature, result in results.items()
        ]

    def _where(self, wanted: Callable[[Result], bool]) -> critical.Points:
        kept = {size: {t: r for t, r in results.items() if wanted(r)} for size, results in self.by_size.items()}
        return {size: results for size, results in kept.items() if results}

    @cached_property
    def trusted(self) -> critical.Points:
        return self._where(converged)

    @cached_property
    def tc(self) -> Critical:
        found = critical.estimate(self.trusted, self._where(_mixed), self.params.sizes, self.params.temperatures)
        if self.step == len(self.jobs) or len(self.params.sizes) < 2:
            return found
        return replace(found, note="not enough points yet" if found.mean is None else "from the points so far")

    def result(self, burn_in: int | None = None) -> Mapping[str, Finding]:
        return {"tc": Finding("Tc", self.tc.mean, self.tc.mcse, CRITICAL, self.tc.note)}

    def columns(self) -> Mapping[str, Sequence[Any]]:
        return {name: [row[name] for row in self.points] for name in self.points[0]} if self.points else {}

    def as_json(self, burn_in: int | None = None) -> dict[str, Any]:
        return {"points": self.points, "tc": vars(self.tc) | {"exact": CRITICAL}}


class Scan(Batch):
    """A scan, finished or not."""

    def snapshot(self) -> ScanSnapshot:
        return cast(ScanSnapshot, super().snapshot())

    @property
    def points(self) -> list[dict[str, Any]]:
        """A dict for each finished point, with the columns of the CSV file."""
        return self.snapshot().points

    @property
    def tc(self) -> Critical:
        return self.snapshot().tc

    def __repr__(self) -> str:
        return f"<Scan, {self.step} of {self.total} points; {finding_text(self.snapshot().result()['tc'])}>"


class TemperatureScan(Study[Params]):
    name = "scan"
    title = "Temperature scan"
    fields = point.FIELDS
    grid = ("sizes", "temperatures")
    replayed = ("algorithm", "measurements", *point.QUANTITIES)
    snapshot_type = ScanSnapshot
    function = "scan"
    params = Params
    presets = {
        "crossing": Preset(
            "Find Tc",
            watch="The Binder cumulants of all sizes cross at one temperature, within about 0.001 of Onsager's.",
            sheet="Crossing",
        ),
        "wide": Preset(
            "From order to disorder", {"sizes": (8, 16, 32), "temperatures": "1.5:3.5:41", "steps": 4000},
            "|m| falls ever more sharply as the lattice grows, closing in on the infinite lattice's curve.",
        ),
        "large": Preset(
            "Sizes 40 to 100", {"sizes": (40, 60, 80, 100)},
            "The peak of χ grows as L^(7/4), about fivefold from 40 to 100, while that of C only creeps up as ln L.",
        ),
        "scaling": Preset(
            "One curve for all sizes", {"sizes": (12, 24, 48), "temperatures": "2.1:2.6:26", "focus": 3},
            "Divided by L^(7/4) and drawn against (T − Tc) L, the susceptibilities of all sizes fall on one curve.",
            sheet="Crossing",
        ),
        "slowing-down": Preset(
            "Metropolis falls behind", {"algorithm": "metropolis", "steps": 200_000, "focus": 1},
            "Near Tc the points of the largest lattice turn to crosses: this many sweeps are too few for Metropolis.",
        ),
    }  # fmt: skip

    def jobs(self, p: Params) -> Sequence[tuple[int, float]]:
        # Within a size the critical points go first: they take longest, and give T_c soonest.
        temperatures = sorted(p.temperatures, key=lambda temperature: abs(temperature - 2.27))
        return [(size, temperature) for size in p.sizes for temperature in temperatures]

    def work(self, p: Params, job: tuple[int, float], seed: int) -> Work:
        return point.measure(p, *job, seed)


SPEC = TemperatureScan()


def scan(
    sizes: Any = None, temperatures: Any = None, *, preset: str | None = None, seed: int = SEED.default,
    executor: Executor | None = None, **params: Any,
) -> Scan:  # fmt: skip
    """Run a scan on every core, or on `executor`. Other keywords are `steps`, `algorithm` and `focus`."""
    grid = {name: value for name, value in (("sizes", sizes), ("temperatures", temperatures)) if value is not None}
    study = Scan(SPEC, SPEC.initial(preset, grid | params), seed, executor)
    study.finish()
    return study
