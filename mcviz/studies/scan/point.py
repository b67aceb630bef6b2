"""One size at one temperature: the run, its averages, and its Binder cumulant at the temperatures nearby."""

from collections.abc import Generator
from typing import Any

import numpy as np

from mcviz.engine.run import Run
from mcviz.sim import ising
from mcviz.stats import mean_error
from mcviz.stats.verdict import OK
from mcviz.studies.batch import Result, Work, advancing, job_seed
from mcviz.studies.scan.settings import Params

QUANTITIES = ("energy", "abs_magnetisation", "specific_heat", "susceptibility", "binder")
FIELDS: dict[str, type] = {
    "algorithm": str, "measurements": int,
    **{f"{name}{suffix}": float for name in QUANTITIES for suffix in ("", "_mcse")},
    "energy_exact": float, "specific_heat_exact": float, "ess": float, "status": str,
    "nearby": list, "nearby_binder": list, "nearby_binder_mcse": list,
}  # fmt: skip

CRITICAL_BINDER = (0.56, 0.64)  # Where the curves of different sizes meet, and precision pays.
_CLUSTER_RANGE = (1.9, 2.5)  # Outside it the heat bath's τ is short, and its sweeps cost a tenth of Wolff's.
_HEAT_BATH_SWEEPS = 10  # So that a row costs about what one of Wolff's does.
_PILOT_ROWS = 400  # From which the mean size of a cluster is taken.
_MOST_ROWS = 1 << 19  # A longer run is thinned, which bounds memory.
_BLOCKS = 1000  # Means that stand for the draws.
_REACH = np.linspace(-1.5, 1.5, 9)  # Changes of 1/T, in units of one over the total energy's sd.


def _start(p: Params, size: int, temperature: float, seed: int) -> Generator[None, None, Run[ising.Params]]:
    """A run whose rows are a sweep apart. It starts ordered: from disorder, stripes can last for very long."""
    algorithm, thin = p.algorithm, 1
    if algorithm == "auto":
        critical = _CLUSTER_RANGE[0] < temperature < _CLUSTER_RANGE[1]
        algorithm, thin = ("wolff", 1) if critical else ("heat-bath", _HEAT_BATH_SWEEPS)
    own = job_seed(seed, size, round(temperature * 1e12))  # A key must be a whole number.
    run = Run(ising.SPEC, size=size, temperature=temperature, algorithm=algorithm, start="up", seed=own, thin=thin)
    # The number of clusters in a sweep is fixed beforehand: counting flips as they come would bias the averages.
    while algorithm == "wolff":
        yield from advancing(run, _PILOT_ROWS * run.thin)
        factor = round(1 / run.trace["acceptance"][0, -_PILOT_ROWS:].mean() / run.thin)
        if factor < 2:
            break
        run.thin_by(min(factor, 16))  # In stages, as a short pilot is rough.
    return run


def _blocks(series: np.ndarray) -> np.ndarray:
    """The means of blocks have the same mean and error as the draws, and take far less time to study."""
    width = -(-len(series) // _BLOCKS)
    return series[len(series) % width :].reshape(1, -1, width).mean(axis=2)


def _reweighted(p: ising.Params, energy: np.ndarray, size_of_m: np.ndarray) -> dict[str, list[float]]:
    """The Binder cumulant nearby, by weighting each state with exp(−Δ(1/T) E) (Ferrenberg and Swendsen)."""
    excess, square = (energy - energy.mean()) * p.size**2, size_of_m**2
    rows = []
    for change in -_REACH / max(excess.std(), 6 * p.temperature):  # 1/T moves by a quarter at most.
        weight = np.exp(-change * excess)
        w, m2, m4 = map(_blocks, (weight, weight * square, weight * square**2))
        ratio = w.mean() * m4.mean() / (3 * m2.mean() ** 2)
        _, relative, _ = mean_error(w / w.mean() + m4 / m4.mean() - 2 * m2 / m2.mean())
        rows.append((1 / (1 / p.temperature + change), 1 - ratio, ratio * relative))
    return dict(zip(("nearby", "nearby_binder", "nearby_binder_mcse"), np.transpose(rows).tolist(), strict=True))


def _averages(run: Run[ising.Params], first: int) -> Result:
    """A point has error bars on all its quantities or on none, and the status of the first that has a fault."""
    rows = run.trace.rows - first
    summary = run.summary((first + rows % -(-rows // _BLOCKS)) * run.thin, QUANTITIES)  # Whole blocks.
    status = next((found.status for found in summary.values() if found.status != OK), OK)
    result: dict[str, Any] = {"status": status, "nearby": [], "nearby_binder": [], "nearby_binder_mcse": []}
    for name, found in summary.items():
        result |= {name: found.mean, f"{name}_mcse": found.mcse if status == OK else None, f"{name}_exact": found.exact}
    columns = [np.ascontiguousarray(run.trace[name][0, first:]) for name in QUANTITIES[:2]]
    if status == OK:
        result |= _reweighted(run.params, *columns)
    return result | {"ess": min(mean_error(column)[2] for column in columns) or None}


def measure(p: Params, size: int, temperature: float, seed: int) -> Work:
    run = yield from _start(p, size, temperature, seed)
    settling = max(100, min(p.steps, _MOST_ROWS) // 5)  # The usual fifth.
    spread = -(-p.steps // _MOST_ROWS)
    run.thin_by(spread)
    yield from advancing(run, settling * run.thin)
    # The burn-in alone decides on the length, so that the draws kept cannot influence their own number.
    binder = next(derived for derived in run.spec.derived(run.params) if derived.name == "binder")
    rough = binder.combine(*(t.mean() for t in binder.terms(run.trace["abs_magnetisation"][0, -settling * 3 // 4 :])))
    steps = p.steps * (p.focus if CRITICAL_BINDER[0] < rough < CRITICAL_BINDER[1] else 1)
    wider = -(-steps // (spread * _MOST_ROWS))
    run.thin_by(wider)
    first = run.trace.rows
    yield from advancing(run, steps // (spread * wider) * run.thin)
    result = {"algorithm": run.params.algorithm, "measurements": run.trace.rows - first, **_averages(run, first)}
    return {name: result[name] for name in FIELDS}
