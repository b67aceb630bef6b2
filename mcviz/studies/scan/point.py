"""One size at one temperature: the run, its averages, and its Binder cumulant at the temperatures nearby."""

from collections.abc import Callable, Generator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mcviz.params import Values
from mcviz.run import Run
from mcviz.sim.model import Derived, Exact
from mcviz.studies.batch import Result, Work, advancing, job_seed

if TYPE_CHECKING:
    from mcviz.stats import Summary

QUANTITIES = ("energy", "abs_magnetisation", "specific_heat", "susceptibility", "binder")
FIELDS: dict[str, type] = {
    "algorithm": str, "measurements": int,
    **{f"{name}{suffix}": float for name in QUANTITIES for suffix in ("", "_mcse")},
    "energy_exact": float, "specific_heat_exact": float, "ess": float, "status": str,
    "nearby": list, "nearby_binder": list, "nearby_binder_mcse": list,
}  # fmt: skip

CRITICAL_BINDER = (0.56, 0.64)  # Where the curves of different sizes meet, and precision pays.
_CLUSTER_RANGE = (1.9, 2.5)  # Outside it the heat bath's τ is short, and its sweeps cost a tenth of Wolff's.
_HEAT_BATH_SWEEPS = 10
_PILOT_ROWS = 400
_MOST_ROWS = 1 << 19
_BLOCKS = 1000
_REACH = np.linspace(-1.5, 1.5, 9)  # Changes of 1/T, in units of one over the total energy's sd.


def _start(p: Values, size: int, temperature: float, seed: int) -> Generator[None, None, Run]:
    """A run whose rows are a sweep apart. It starts ordered: from disorder, stripes can last for very long."""
    algorithm, thin = p.algorithm, 1
    if algorithm == "auto":
        critical = _CLUSTER_RANGE[0] < temperature < _CLUSTER_RANGE[1]
        algorithm, thin = ("wolff", 1) if critical else ("heat-bath", _HEAT_BATH_SWEEPS)
    own = job_seed(seed, size, round(temperature * 1e12))
    run = Run("ising", size=size, temperature=temperature, algorithm=algorithm, start="up", seed=own, thin=thin)
    # The number of clusters in a sweep is fixed beforehand: counting flips as they come would bias the averages.
    while algorithm == "wolff":
        yield from advancing(run, _PILOT_ROWS * run.thin)
        factor = round(1 / run.trace["acceptance"][0, -_PILOT_ROWS:].mean() / run.thin)
        if factor < 2:
            break
        run.thin_by(min(factor, 16))
    return run


def _binder(run: Run) -> Derived:
    return next(derived for derived in run.subject.derived(run.params) if derived.name == "binder")


def _summarise(terms: Sequence[np.ndarray], combine: Callable[..., float], exact: Exact | None = None) -> "Summary":
    """A function of means, from the means of blocks. They have the same error, and take far less time."""
    from mcviz.stats import summarise_derived

    width = -(-len(terms[0]) // _BLOCKS)
    blocks = [term[len(term) % width :].reshape(1, -1, width).mean(axis=2) for term in terms]
    return summarise_derived(Derived("", "", "", (), lambda *same: same, combine), blocks, exact=exact)


def _reweighted(run: Run, energy: np.ndarray, size_of_m: np.ndarray) -> dict[str, list[float]]:
    """The Binder cumulant nearby, by weighting each state with exp(−Δ(1/T) E) (Ferrenberg and Swendsen)."""
    binder, p = _binder(run), run.params
    excess = (energy - energy.mean()) * p.size**2
    terms = binder.terms(size_of_m)
    rows = []
    for change in -_REACH / max(excess.std(), 6 * p.temperature):
        weight = np.exp(-change * excess)
        found = _summarise([weight, *(weight * term for term in terms)], lambda w, *t: binder.combine(*np.divide(t, w)))
        if found.mean is None or not found.mcse:
            return {}
        rows.append((1 / (1 / p.temperature + change), found.mean, found.mcse))
    return dict(zip(("nearby", "nearby_binder", "nearby_binder_mcse"), np.transpose(rows).tolist(), strict=True))


def _averages(run: Run, first: int) -> Result:
    from mcviz.stats import OK, mean_error

    columns = {name: np.ascontiguousarray(run.trace[name][0, first:]) for name in QUANTITIES[:2]}
    plain = [Derived(name, "", "", [name], lambda x: [x], float) for name in columns]
    exact = run.subject.exact(run.params)
    result: dict[str, Any] = {"status": OK, "nearby": [], "nearby_binder": [], "nearby_binder_mcse": []}
    for each in (*plain, *run.subject.derived(run.params)):
        found = _summarise(each.terms(*(columns[name] for name in each.needs)), each.combine, exact.get(each.name))
        result |= {each.name: found.mean, f"{each.name}_mcse": found.mcse, f"{each.name}_exact": found.exact}
        if result["status"] == OK:
            result["status"] = found.status
    if result["status"] == OK:
        result |= _reweighted(run, *columns.values())
    ess = min(mean_error(column)[2] for column in columns.values())
    return result | {"ess": ess or None}


def measure(p: Values, size: int, temperature: float, seed: int) -> Work:
    run = yield from _start(p, size, temperature, seed)
    settling = max(100, min(p.steps, _MOST_ROWS) // 5)
    spread = -(-p.steps // _MOST_ROWS)
    run.thin_by(spread)
    yield from advancing(run, settling * run.thin)
    # The burn-in alone decides on the length, so that the draws kept cannot influence their own number.
    binder = _binder(run)
    rough = binder.combine(*(t.mean() for t in binder.terms(run.trace["abs_magnetisation"][0, -settling * 3 // 4 :])))
    steps = p.steps * (p.focus if CRITICAL_BINDER[0] < rough < CRITICAL_BINDER[1] else 1)
    wider = -(-steps // (spread * _MOST_ROWS))
    run.thin_by(wider)
    first = run.trace.rows
    yield from advancing(run, steps // (spread * wider) * run.thin)
    result = {"algorithm": run.params.algorithm, "measurements": run.trace.rows - first, **_averages(run, first)}
    return {name: result[name] for name in FIELDS}
