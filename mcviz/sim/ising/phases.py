"""What the antiferromagnet and the conserved lattice have in common with the plain ferromagnet."""

import math
from functools import lru_cache

import numpy as np
import scipy

from mcviz.sim.ising.settings import Params


@lru_cache(maxsize=2)
def chequer(size: int) -> np.ndarray:
    """1 where row + column is odd. Flipping those spins turns an antiferromagnet into a ferromagnet."""
    odd = np.arange(size).astype(np.uint8) & 1
    return odd[:, None] ^ odd


def frustrated(p: Params) -> bool:
    """Round a torus of odd side the spins cannot alternate, so a wall must cross every row and column."""
    return p.coupling < 0 and p.boundary == "periodic" and p.size % 2 == 1


def _log_sinh(temperature: float, field: float) -> float:
    """ln sinh(2/T) − ½ ln cosh(h/T), which is positive where the antiferromagnet is ordered."""
    pull = field / temperature
    log_sinh = 2 / temperature + math.log(-math.expm1(-4 / temperature) / 2)
    return log_sinh - float(np.logaddexp(pull, -pull) - math.log(2)) / 2


def critical_in_field(field: float) -> float:
    """The antiferromagnet's T_c, very nearly, or 0 if the field leaves it no order."""
    return scipy.optimize.brentq(_log_sinh, 1e-9, 3, (field,)) if _log_sinh(1e-9, field) > 0 else 0.0


def ferromagnet(p: Params) -> Params:
    """One that is about as far from its transition, and exactly as far if there is no field.

    A uniform field does not couple to the antiferromagnet's order, but lowers its transition, very nearly to where
    sinh²(2/T) = cosh(h/T) (Müller-Hartmann and Zittartz, 1977).
    """
    if p.coupling > 0:
        return p
    temperature = p.temperature
    if p.field:
        temperature = 2 / math.asinh(math.exp(max(_log_sinh(temperature, p.field), -13)))
    return Params({**p, "coupling": 1, "temperature": temperature, "field": 0.0})


def conserved_ups(p: Params) -> int | None:
    """How many spins are up, under exchanges."""
    return round(p.concentration * p.size**2) if p.algorithm == "kawasaki" else None
