"""One size at one temperature: the run, its averages, and the same at the temperatures nearby."""

from collections.abc import Generator
from typing import Any

import numpy as np

from mcviz.engine.run import Run
from mcviz.stats import mean_error
from mcviz.stats.verdict import OK
from mcviz.studies.batch import Result, Work, advancing, job_seed
from mcviz.studies.scan.lattices import Lattice, lattice_of
from mcviz.studies.scan.settings import Params

# A result holds any model's order parameter under the name of the Ising model's.
QUANTITIES = ("energy", "abs_magnetisation", "specific_heat", "susceptibility", "binder")
FIELDS: dict[str, type] = {
    "algorithm": str, "measurements": int,
    **{f"{name}{suffix}": float for name in QUANTITIES for suffix in ("", "_mcse")},
    "energy_exact": float, "specific_heat_exact": float, "ess": float, "status": str,
    "nearby": list, "nearby_binder": list, "nearby_binder_mcse": list, "nearby_quantities": list,
}  # fmt: skip

CRITICAL_BINDER = (0.56, 0.64)  # Where the curves of different sizes meet, and precision pays.
GROUPS = 20  # Stretches of a run, for a jackknife.
_HEAT_BATH_SWEEPS = 10  # So that a row costs about what one of Wolff's does.
_PILOT_ROWS = 400  # From which the mean size of a cluster is taken.
_MOST_ROWS = 1 << 19  # A longer run is thinned, which bounds memory.
_BLOCKS = 1000  # Means that stand for the draws.
REACH = np.linspace(-1.5, 1.5, 9)  # Changes of 1/T, in units of one over the total energy's sd.


def _start(p: Params, size: int, temperature: float, seed: int) -> Generator[None, None, Run]:
    """A run whose rows are a sweep apart."""
    algorithm, thin, lattice = p.algorithm, 1, lattice_of(p)
    if algorithm == "auto":
        critical = lattice.slow[0] < temperature < lattice.slow[1]
        algorithm, thin = ("wolff", 1) if critical else ("heat-bath", _HEAT_BATH_SWEEPS)
    own = job_seed(seed, size, round(temperature * 1e12))  # A key must be a whole number.
    settings = {**lattice.settings, "size": size, "temperature": temperature, "algorithm": algorithm}
    run = Run(lattice.spec, seed=own, thin=thin, **settings)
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


def _jackknifed(blocks: np.ndarray) -> np.ndarray:
    """The sum of all the blocks, and then without each group of them."""
    groups = np.add.reduceat(blocks[0], np.arange(GROUPS) * blocks.shape[1] // GROUPS)
    return groups.sum() - np.r_[0, groups]


def _reweighted(lattice: Lattice, p: Any, energy: np.ndarray, order: np.ndarray) -> dict[str, list[float]]:
    """The quantities nearby, by weighting each state with exp(−Δ(1/T) E) (Ferrenberg and Swendsen).

    `nearby_quantities` is (temperatures, QUANTITIES, 1 + GROUPS), flattened: see `_jackknifed`.
    """
    sites, mean, square = p.size**2, energy.mean(), order**2
    excess = (energy - mean) * sites
    # 1/T moves by a quarter at most, and not so far that a phase which the run never saw would take over.
    spread = max(excess.std(), 6 * p.temperature, sites * lattice.latent_heat / 2)
    terms = (1, excess, excess**2, order, square, square**2)
    binders, quantities = [], []
    for change in -REACH / spread:
        weight, temperature = np.exp(-change * excess), 1 / (1 / p.temperature + change)
        blocks = [_blocks(weight * term) for term in terms]
        w, *_, m2, m4 = blocks
        ratio = w.mean() * m4.mean() / (3 * m2.mean() ** 2)
        _, relative, _ = mean_error(w / w.mean() + m4 / m4.mean() - 2 * m2 / m2.mean())
        binders.append((temperature, 1 - ratio, ratio * relative))
        e, e2, m, m2, m4 = np.array([_jackknifed(each) for each in blocks[1:]]) / _jackknifed(w)
        heat, susceptibility = (e2 - e * e) / sites / temperature**2, sites * (m2 - m * m) / temperature
        quantities.append((mean + e / sites, m, heat, susceptibility, 1 - m4 / (3 * m2 * m2)))
    found = dict(zip(("nearby", "nearby_binder", "nearby_binder_mcse"), np.transpose(binders).tolist(), strict=True))
    return found | {"nearby_quantities": np.round(quantities, 9).ravel().tolist()}  # Rounding halves a saved file.


def _averages(lattice: Lattice, run: Run, first: int) -> Result:
    """A point has error bars on all its quantities or on none, and the status of the first that has a fault."""
    rows, names = run.trace.rows - first, ("energy", lattice.order, *QUANTITIES[2:])
    summary = run.summary((first + rows % -(-rows // _BLOCKS)) * run.thin, names)  # Whole blocks.
    status = next((found.status for found in summary.values() if found.status != OK), OK)
    result: dict[str, Any] = {"status": status} | {name: [] for name, kind in FIELDS.items() if kind is list}
    for name, found in zip(QUANTITIES, summary.values(), strict=True):
        result |= {name: found.mean, f"{name}_mcse": found.mcse if status == OK else None, f"{name}_exact": found.exact}
    columns = [np.ascontiguousarray(run.trace[name][0, first:]) for name in names[:2]]
    if status == OK:
        result |= _reweighted(lattice, run.params, *columns)
    return result | {"ess": min(mean_error(column)[2] for column in columns) or None}


def measure(p: Params, size: int, temperature: float, seed: int) -> Work:
    lattice = lattice_of(p)
    run = yield from _start(p, size, temperature, seed)
    settling = max(100, min(p.steps, _MOST_ROWS) // 5)  # The usual fifth.
    spread = -(-p.steps // _MOST_ROWS)
    run.thin_by(spread)
    yield from advancing(run, settling * run.thin)
    # The burn-in alone decides on the length, so that the draws kept cannot influence their own number.
    binder = next(derived for derived in run.spec.derived(run.params) if derived.name == "binder")
    rough = binder.combine(*(t.mean() for t in binder.terms(run.trace[lattice.order][0, -settling * 3 // 4 :])))
    steps = p.steps * (p.focus if CRITICAL_BINDER[0] < rough < CRITICAL_BINDER[1] else 1)
    wider = -(-steps // (spread * _MOST_ROWS))
    run.thin_by(wider)
    first = run.trace.rows
    yield from advancing(run, steps // (spread * wider) * run.thin)
    result = {"algorithm": run.params.algorithm, "measurements": run.trace.rows - first}
    result |= _averages(lattice, run, first)
    return {name: result[name] for name in FIELDS}
