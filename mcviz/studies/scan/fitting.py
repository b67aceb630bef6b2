"""Least squares in which corrections to scaling are unknowns of a natural size, so that the error allows for them."""

from collections.abc import Sequence

import numpy as np

Corrections = tuple[tuple[float, float], ...]  # The natural size of each coefficient, and its power of L.


def covariance_of(corrections: Corrections, sizes: Sequence[int]) -> np.ndarray:
    """What they add to the covariance of a quantity between sizes."""
    terms = np.array([sd * np.array(sizes, float) ** power for sd, power in corrections])
    return terms.T @ terms


def least_squares(
    design: np.ndarray, y: np.ndarray, covariance: np.ndarray, excused: float = 1.0
) -> tuple[np.ndarray, float]:
    """The coefficients of the rows of `design`, and the error of the last. A reduced χ² above `excused` widens it."""
    precision = np.linalg.inv(covariance)
    spread = np.linalg.pinv(design @ precision @ design.T)
    solution = spread @ design @ precision @ y
    residuals = y - solution @ design
    misfit = max(1.0, residuals @ precision @ residuals / max(1, len(y) - len(design)) / excused)
    return solution, float(np.sqrt(spread[-1, -1] * misfit))
