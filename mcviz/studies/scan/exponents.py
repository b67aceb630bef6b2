"""The critical exponents, from how each quantity grows with the size at a fixed Binder cumulant.

Where U has a given value, (T − T_c) L^(1/ν) has one too. So sizes can be compared there without knowing T_c or ν, and
much of a run's noise cancels: χT ∝ L^(γ/ν), ⟨m⟩ ∝ L^(−β/ν), and the slopes of U and ln⟨m²⟩ against 1/T ∝ L^(1/ν).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mcviz.studies.scan.critical import Points
from mcviz.studies.scan.curves import Curves
from mcviz.studies.scan.fitting import Corrections, covariance_of, least_squares
from mcviz.studies.scan.lattices import EXPONENTS, Lattice
from mcviz.studies.scan.point import GROUPS

BINDER = 0.6  # Near the crossing, where points run longest and corrections are least.
SMALLEST = 8  # Below it, the corrections are no longer small.
_FEWEST, _LEAST_LARGEST, _LEAST_RATIO = 3, 24, 1.5  # Of the sizes, for an error bar.
_NEAR = (0.45, 0.645)  # The Binder cumulants of the points that bear on the fit.
_ROUGH = (GROUPS - 1) / (GROUPS - 4)  # A fit that is weighted by estimated covariances is this much less sure.
_EXCUSED = 2.0  # A reduced χ² that chance often reaches with so few sizes.
_LOOSER = 0.1  # Added to each variance, since two slopes that look closely tied over so few groups may not be.
_BACKGROUND = ((1.2, -1.0),)  # The slope of ln⟨m²⟩ also has a part that does not grow with L.
# The rows of `Scaling.logs` that each exponent is fitted to, with the share of the lattice's corrections in them.
_FITTED = {"gamma_over_nu": ([0], 1.0), "beta_over_nu": ([1], 0.5), "nu": ([2, 3], 1.0)}


@dataclass(frozen=True)
class Exponent:
    """It has an `mcse` only if that can be believed. `note` says how it was found, or what is missing."""

    mean: float | None
    mcse: float | None
    note: str


class Scaling(NamedTuple):
    """The sizes that reach BINDER, and there the logarithms of χT, ⟨m⟩, dU/dβ and d ln⟨m²⟩/dβ, with β = 1/T."""

    sizes: list[int]
    logs: np.ndarray  # (sizes, 4, 1 + GROUPS)

    def rows(self, name: str) -> np.ndarray:
        return self.logs[:, _FITTED[name][0]]


def _logs(curves: Curves, size: int, near: float) -> np.ndarray | None:
    if (t := curves.where_binder_is(BINDER, near)) is None:
        return None
    value, slope = curves.along(t), curves.along(t, slopes=True)
    m, chi = value["abs_magnetisation"], value["susceptibility"]
    square = chi * t / size**2 + m * m
    square_slope = (slope["susceptibility"] * t + chi) / size**2 + 2 * m * slope["abs_magnetisation"]
    found = np.array([chi * t, m, -t * t * slope["binder"], -t * t * square_slope / square])
    return np.log(found) if (found > 0).all() else None


def scaling(curves: Mapping[int, Curves], near: float) -> Scaling:
    """`near` chooses between temperatures at which a cumulant has the same value."""
    found = {size: _logs(own, size, near) for size, own in curves.items() if size >= SMALLEST}
    kept = {size: logs for size, logs in found.items() if logs is not None}
    return Scaling(list(kept), np.reshape(list(kept.values()), (-1, 4, 1 + GROUPS)))


def _slope(found: Scaling, name: str, corrections: Corrections) -> tuple[float, float]:
    """Against ln L, and its error. Several rows share it, each with its own intercept and corrections."""
    rows, (_, share), count = found.rows(name), _FITTED[name], len(found.sizes)
    kinds = np.eye(rows.shape[1])
    covariance = np.kron(covariance_of(corrections, found.sizes) * share**2, kinds)
    if name == "nu":
        covariance += np.kron(covariance_of(_BACKGROUND, found.sizes), np.diag([0, 1]))
    for own, each in zip(np.eye(count), rows, strict=True):
        noise = (GROUPS - 1) * np.cov(each[:, 1:], bias=True) * (_ROUGH + _LOOSER * kinds)
        covariance += np.kron(np.diag(own), noise + 1e-12 * kinds)
    design = np.vstack([np.tile(kinds, count), np.log(found.sizes).repeat(len(kinds))])
    solution, error = least_squares(design, rows[:, :, 0].ravel(), covariance, _EXCUSED)
    return float(solution[-1]), error


def _doubt(found: Scaling, sizes: list[int], flagged: Points, bracketed: bool) -> str:
    """Why the fit, if there is one, can have no error bar."""

    def enough(sizes: list[int]) -> bool:
        return len(sizes) >= _FEWEST and sizes[-1] >= max(_LEAST_LARGEST, _LEAST_RATIO * sizes[0])

    if not enough(sizes):
        return f"it takes three sizes from {SMALLEST} up, the largest at least {_LEAST_LARGEST} and 1.5 times the least"
    for size in sizes:
        if any(_NEAR[0] < (result["binder"] or 0) < _NEAR[1] for result in flagged.get(size, {}).values()):
            return f"points of size {size} near Tc have not converged: raise the steps"
    if not bracketed:
        return "the scan has not found Tc"
    if not enough(found.sizes):
        missed = next(size for size in sizes if size not in found.sizes)
        cure = "add temperatures there" + ", or raise the steps" * (missed in flagged)
        return f"no converged point of size {missed} is close enough to Tc: {cure}"
    return ""


def estimate(
    found: Scaling, lattice: Lattice, sizes: tuple[int, ...], flagged: Points, bracketed: bool, why_not: str = ""
) -> dict[str, Exponent]:
    """`flagged` are the points that have not converged. With `why_not`, no error is given."""
    doubt = lattice.no_power_laws or why_not or _doubt(found, [s for s in sizes if s >= SMALLEST], flagged, bracketed)
    if lattice.latent_heat or len(found.sizes) < 2:
        return dict.fromkeys(EXPONENTS, Exponent(None, None, doubt))
    exponents = {}
    for name in EXPONENTS:
        mean, error = _slope(found, name, lattice.corrections)
        if name == "nu" and mean < 3 * error:
            exponents[name] = Exponent(None, None, doubt or "it is lost in the noise: raise the steps")
            continue
        mean, error = (
            (1 / mean, error / mean**2) if name == "nu" else (-mean if name == "beta_over_nu" else mean, error)
        )
        note = doubt or f"sizes {', '.join(map(str, found.sizes))}"
        exponents[name] = Exponent(mean, None if doubt else error, note)
    return exponents
