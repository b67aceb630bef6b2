"""The settings. No rule was tuned on `HELD_OUT`: a cell that leads to a change moves to `TUNED`."""

import math
from typing import Any

import numpy as np
from scipy.signal import lfilter

from benchmarks.honesty.cells import Cell, FileCell, RunCell, ScanCell
from benchmarks.honesty.critical import CRITICAL_PHENOMENA

_THETAS = ("theta2", "theta1")
_EVEN = ("susceptibility", "energy", "abs_magnetisation", "specific_heat")
_LOGNORMAL = "-x^2/2 - log(y) - log(y)^2/2"
_TC = 2.269185


def _plane(target: str, sampler: str, knows: str = "all", shortest: int = 2000, **more: Any) -> RunCell:
    settings = {"log_density" if "x" in target else "target": target, "sampler": sampler, **more}
    return RunCell("gibbs", settings, shortest, _THETAS, 0.1, knows)


def _modes(*modes: tuple[float, float, float, float]) -> str:
    """A mixture of round normals, each given by its weight, centre and sd."""
    terms = (f"{w / sd**2:.6g}*exp(-((x - {x})^2 + (y - {y})^2)/{2 * sd**2:.6g})" for w, x, y, sd in modes)
    return f"log({' + '.join(terms)})".replace("- -", "+ ")


def _lattice(size: int, temperature: float, target: float = 3.0, knows: str = "all", **more: Any) -> RunCell:
    return RunCell("ising", {"size": size, "temperature": temperature, **more}, 3000, _EVEN, target, knows)


def _finite_chains(knows: str) -> list[RunCell]:
    def cell(shortest: int, target: float, easy: bool = False, known: Any = None, **settings: Any) -> RunCell:
        return RunCell("markov", settings, shortest, ("state", "at[3]"), target, knows, easy, known or {})

    return [
        cell(250, 0.03, easy=True),
        cell(1300, 0.05, easy=True, preset="islands"),
        cell(1300, 0.05, easy=True, preset="ehrenfest"),  # Periodic.
        cell(2500, 0.1, preset="bottleneck"),
        cell(2500, 0.1, kind="bottleneck", bridge=1e-4),
        cell(2500, 0.1, kind="bottleneck", bridge=1e-12),
        cell(2000, 0.05, weights="10 10 1 0.01 1 1", proposal="line"),  # A small mode behind a barrier.
        cell(500, 0.03, matrix="0.5 0.499 0.001 0; 0.5 0.5 0 0; 0 0 0.7 0.3; 0 0 0.4 0.6"),  # Transient at first.
        cell(500, 0.03, known={"state": 4, "at[1]": 0.7, "at[3]": 0}, preset="ruin"),  # Two closed classes.
    ]


def _ar(rng: np.random.Generator, shape: tuple[int, int], phi: float) -> np.ndarray:
    noise = rng.normal(size=shape)
    noise[:, 1:] *= math.sqrt(1 - phi**2)
    return lfilter([1], [1, -phi], noise, axis=1)


def _decay(shape: tuple[int, int], share: float) -> np.ndarray:
    """A start that is forgotten over this share of the chain."""
    return np.exp(-np.arange(shape[1]) / (share * shape[1]))


_NEEDLE = _modes((0.3, -15, 0, 0.1), (0.7, 15, 10, 2))

TUNED: list[Cell] = [
    RunCell("two-state", {"preset": "sticky"}, 6200, ("x",), 0.02, easy=True),
    RunCell("two-state", {"alpha": 0.9, "beta": 0.9}, 125, ("x",), 0.005, easy=True),
    RunCell("two-state", {"alpha": 0.02, "beta": 0.9}, 160, ("x",), 0.005, "bare"),
    RunCell("two-state", {"alpha": 0.0002, "beta": 0.01}, 5000, ("x",), 0.01, "bare"),
    RunCell("gibbs", {"rho": 0.95}, 2450, _THETAS, 0.05, easy=True),
    RunCell("gibbs", {"rho": 0.95}, 2450, _THETAS, 0.05, "bare", easy=True),
    RunCell("gibbs", {"sampler": "random-walk", "chains": 4}, 400, _THETAS, 0.05, easy=True),
    RunCell("gibbs", {"log_density": _LOGNORMAL}, 560, _THETAS, 0.05, easy=True),
    RunCell("gibbs", {"log_density": _LOGNORMAL}, 560, _THETAS, 0.05, "bare", easy=True),
    RunCell("ising", {"size": 8, "temperature": _TC}, 3500, ("energy",), 0.02, easy=True),
    RunCell("ising", {"size": 16, "temperature": _TC, "algorithm": "wolff"}, 700, _EVEN, 0.3, easy=True),
    RunCell("ising", {"size": 32, "temperature": 3}, 1300, _EVEN, 0.1, easy=True),
    RunCell(
        "ising",
        {"size": 32, "temperature": 1.5, "field": 0.0005, "algorithm": "swendsen-wang"},
        400,
        _EVEN,
        1,
        easy=True,
    ),
    RunCell("coin", {}, 560, ("theta",), 0.005, easy=True),
    RunCell("coin", {"tosses": 30, "heads": 0, "prior_a": 0.2}, 1000, ("theta",), 0.001, "bare"),
    RunCell("pumps", {}, 160, ("total",), 0.05, easy=True),
    RunCell("pumps", {"alpha": 0.1}, 130, ("total",), 0.05, "bare", easy=True),
    RunCell("pumps", {"alpha": 100}, 400, ("total",), 0.05, "bare"),
    *(_plane("banana", sampler) for sampler in ("random-walk", "mala", "independence", "hmc")),
    *(_plane("banana", sampler, "blind") for sampler in ("gibbs", "componentwise", "random-walk", "mala")),
    _plane("banana", "independence", "blind"),
    *(_plane("funnel", sampler) for sampler in ("gibbs", "random-walk", "hmc")),
    *(_plane("funnel", sampler, "blind") for sampler in ("gibbs", "componentwise", "mala", "hmc")),
    _plane("two-modes", "hmc"),
    _plane("two-modes", "mala", "blind"),
    _plane("two-modes", "random-walk", "bare", scale=1.0),
    _plane("ring", "mala", "blind"),
    _plane("banana", "random-walk", "bare"),
    _plane("normal", "independence", "blind", scale=0.6),
    _plane("normal", "independence", "blind", hastings=False, centre2=0.3),
    _plane("logaddexp(-x^2/2 - y^2/2, -3 - (x - 9)^2/2 - (y - 9)^2/2)", "random-walk", "blind"),
    RunCell("gibbs", {"rho": 0.99, "sampler": "nuts"}, 250, _THETAS, 0.05, easy=True),
    RunCell("gibbs", {"rho": 0.99, "sampler": "adaptive"}, 1000, _THETAS, 0.05, "blind", easy=True),
    RunCell("gibbs", {"target": "two-modes", "sampler": "tempering"}, 700, _THETAS, 0.1, "blind", easy=True),
    *(_plane("banana", sampler, "blind") for sampler in ("nuts", "adaptive")),
    *(_plane("funnel", "nuts", knows, 1000) for knows in ("all", "blind")),
    _plane("funnel", "nuts", "blind", 1000, halving=False),
    _plane("funnel", "nuts", "blind", 1000, form="non-centred"),
    _plane("funnel", "adaptive"),
    _plane("two-modes", "nuts", "blind"),
    _plane(_modes((0.3, 0, 0, 1), (0.7, 80, -60, 1)), "tempering", "blind", 500),
    *(_plane(_NEEDLE, "tempering", knows, 500, peaks=False) for knows in ("all", "blind")),
    _plane(_NEEDLE, "tempering", "blind", 500),
    _plane(_modes((0.15, 40, 40, 0.6), (0.8, -9, 3, 1.1), (0.05, 5, -70, 1)), "tempering", shortest=500),
    _lattice(32, 2.2, field=0.003, start="up"),
    _lattice(32, 2.2, field=0.003, start="up", chains=4),
    _lattice(32, 2.0, boundary="free"),
    _lattice(24, 1.8, 0.1, boundary="free"),
    _lattice(32, 2.269),
    _lattice(48, 2.269, 3),
    _lattice(32, 2.15, 0.3),
    _lattice(32, 1.5, 0.01, start="random"),
    _lattice(16, 2.0, 0.1, field=0.02, algorithm="heat-bath"),
    _lattice(24, 2.0, 0.3, boundary="free", algorithm="wolff"),
    _lattice(32, 2.1, 0.3, algorithm="wolff"),
    _lattice(8, 1.7, 0.1, algorithm="heat-bath"),
    _lattice(10, 1.3, 0.01, boundary="free", start="up"),
    _plane("-2*log(1 + x^2/3) - y^2/2", "random-walk"),
    ScanCell(16, 2.0, "auto", 500),
    ScanCell(64, 2.25, "metropolis", 2000),
    ScanCell(32, 2.2, "heat-bath", 2000),
    ScanCell(16, 2.27, "auto", 250, easy=True),
    *CRITICAL_PHENOMENA,
    FileCell("half-Cauchy", lambda rng, shape: abs(rng.standard_cauchy(shape)), None),
    FileCell("Pareto(1.2)", lambda rng, shape: 1 + rng.pareto(1.2, shape), 6),
    FileCell("Pareto(1.4)", lambda rng, shape: 1 + rng.pareto(1.4, shape), 3.5, 300, 3),
    FileCell("lognormal(3)", lambda rng, shape: rng.lognormal(0, 3, shape), math.exp(4.5)),
    FileCell("lognormal(1)", lambda rng, shape: rng.lognormal(0, 1, shape), math.exp(0.5), chains=1, easy=True),
    FileCell("exponential", lambda rng, shape: rng.exponential(size=shape), 1, 25, easy=True),
    FileCell("3% indicator", lambda rng, shape: 1.0 * (rng.random(shape) < 0.03), 0.03, 25, easy=True),
    FileCell("gamma(0.1)", lambda rng, shape: rng.gamma(0.1, size=shape), 0.1, 25),
    FileCell("an oscillation", lambda rng, shape: lfilter([1], [1, -1.6, 0.95], rng.normal(size=shape)), 0, easy=True),
    FileCell("sticky lognormal(2)", lambda rng, shape: np.exp(2 * _ar(rng, shape, 0.9)), math.exp(2), 500),
    FileCell("noise on a slow drift", lambda rng, shape: rng.normal(size=shape) + _ar(rng, shape, 0.9995) / 8, 0),
    FileCell("a fading start", lambda rng, shape: _ar(rng, shape, 0.5) + _decay(shape, 0.2), 0),
]

HELD_OUT: list[Cell] = [
    RunCell("two-state", {"alpha": 0.2, "beta": 0.05, "chains": 2}, 440, ("x",), 0.01, "bare", easy=True),
    *(cell for knows in ("all", "bare") for cell in _finite_chains(knows)),
    RunCell("gibbs", {"rho": -0.8, "sampler": "componentwise"}, 2400, _THETAS, 0.05, "blind", easy=True),
    RunCell("ising", {"size": 12, "temperature": 2.8, "field": 0.1, "boundary": "free"}, 3000, _EVEN, 0.1, easy=True),
    RunCell("coin", {"preset": "survey"}, 560, ("theta",), 0.001, easy=True),
    RunCell("pumps", {"alpha": 0.5, "chains": 2}, 70, ("total",), 0.05, "bare", easy=True),
    _plane("banana", "hmc", "blind", chains=2),
    _plane("funnel", "independence", "blind"),
    _plane("funnel", "mala"),
    _plane("two-modes", "componentwise", "blind", scale=1.2),
    _plane("-3*log(1 + (x^2 + y^2)/4)", "random-walk", "blind"),
    _plane("-(1 - x)^2/2 - 5*(y - x^2)^2", "mala"),
    _plane("-x^2/2 - (y - exp(x))^2*2", "random-walk", "blind"),
    _plane("logaddexp(-2*(x^2 + y^2), -2 - 2*(x - 4)^2 - 2*(y + 3)^2)", "hmc", "bare"),
    _plane("log(x) - x - (y - x)^2/2", "nuts", "blind", 1000),
    _plane("-3*log(1 + (x^2 + (y - 5*x)^2)/4)", "adaptive", "blind"),
    _plane(
        _modes((0.6, 0, 9, 1), (0.1, 33, 0, 0.8), (0.3, -5, -25, 1.3)), "tempering", "blind", 500, rungs=3, peaks=False
    ),
    _plane("log((1 + (x^2 + y^2)/5)^-3.5 + 9*(hypot(x - 30, y + 12) < 0.4))", "tempering", "blind", 500),
    _lattice(40, 2.23, 2, field=-0.001),
    _lattice(20, 1.9, 0.3, boundary="free", field=0.005, start="up"),
    _lattice(36, 2.1, 2, boundary="free", algorithm="heat-bath"),
    _lattice(24, 2.1, 0.1, chains=2),
    _lattice(28, 2.2, field=0.01, algorithm="wolff"),
    ScanCell(48, 2.22, "metropolis", 2000),
    FileCell("Pareto(1.6)", lambda rng, shape: 1 + rng.pareto(1.6, shape), 8 / 3, 200, 2),
    FileCell("Student's t, 5", lambda rng, shape: rng.standard_t(5, shape), 0, 50, 2, easy=True),
    FileCell("a slow climb", lambda rng, shape: _ar(rng, shape, 0.7) - 2 * _decay(shape, 0.5), 0, 200),
    FileCell("inverse gamma(1.1)", lambda rng, shape: 1 / rng.gamma(1.1, size=shape), 10, 250),
]

CELLS = [*TUNED, *HELD_OUT]
