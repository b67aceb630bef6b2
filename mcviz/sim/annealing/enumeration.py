"""Trying every configuration: of a whole tiny lattice, or of one row at a time on a narrow one."""

from dataclasses import dataclass

import numpy as np

from mcviz.sim.annealing.instance import Instance

MOST_LISTED = 20  # Spins up to which every energy is listed.
_MOST_SITES, _MOST_OPEN, _MOST_WORK = 4096, 22, 2**29  # Bound Python's loop, a table's axes, and all tables' entries.
_SPIN = np.array([-1, 1])  # The values along each axis of a table.


def _joined(table: np.ndarray, sites: list[int], field: int, links: list[tuple[int, int]]) -> np.ndarray:
    """`table`, which has an axis for each of `sites`, with a first axis for one more site."""
    pull = np.array(field, np.int64)
    for other, weight in links:
        pull = pull + weight * _SPIN.reshape([2 if site == other else 1 for site in sites])
    return np.stack([table + pull, table - pull])


def _links(instance: Instance, rank: np.ndarray) -> list[list[tuple[int, int]]]:
    """For the site of each rank, its bonds to those of lower rank."""
    links: list[list[tuple[int, int]]] = [[] for _ in rank]
    one, other, weights = instance.bonds()
    for a, b, weight in zip(rank[one].tolist(), rank[other].tolist(), weights.tolist(), strict=True):
        links[max(a, b)].append((min(a, b), weight))
    return links


def minimum_by_rows(instance: Instance) -> np.ndarray | None:
    """A configuration of least energy, or None if the lattice is too wide.

    Sites join one by one. A table holds the least energy so far for every configuration of the sites that
    still have a neighbour to come; a site that has none is set to whichever sign is better.
    """
    rows, columns = instance.shape
    across, along = columns * (1 + instance.wraps[0]), rows * (1 + instance.wraps[1])
    width = min(across, along) + 2  # At least the axes of any table.
    if instance.sites > _MOST_SITES or width > _MOST_OPEN or instance.sites << width > _MOST_WORK:
        return None
    rank = np.arange(instance.sites).reshape(instance.shape, order="C" if across <= along else "F").ravel()
    links, fields = _links(instance, rank), instance.weights[2].ravel()[np.argsort(rank)]
    last_needed = {other: site for site, bonds in enumerate(links) for other, _ in bonds}
    table, choices = np.array(0), []
    sites: list[int] = []
    for site in range(instance.sites):
        table, sites = _joined(table, sites, fields[site], links[site]), [site, *sites]
        for done in [other for other in sites if last_needed.get(other, 0) <= site]:
            down, up = np.moveaxis(table, sites.index(done), 0)
            table, sites = np.minimum(down, up), [other for other in sites if other != done]
            choices.append((done, sites, up <= down))
    is_up = np.zeros(instance.sites, np.int8)
    for site, others, choice in reversed(choices):
        is_up[site] = choice[tuple(is_up[others])]
    return (2 * is_up[rank] - 1).reshape(instance.shape)


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Every energy that a lattice of `sites` spins can have, per spin and in order, and how often it occurs."""

    levels: np.ndarray
    counts: np.ndarray
    sites: int

    def law(self, temperature: float) -> np.ndarray:
        """The probability of each level under P^(1/T), which at T = 0 is equation (10)'s limit."""
        gaps = (self.levels - self.levels[0]) * self.sites
        with np.errstate(over="ignore"):
            weights = self.counts * np.exp(-gaps / max(temperature, 1e-300))  # The floor stands in for T = 0.
        return weights / weights.sum()


def spectrum(instance: Instance) -> Spectrum | None:
    if instance.sites > MOST_LISTED:
        return None
    table = np.array(instance.offset)
    for site, links in enumerate(_links(instance, np.arange(instance.sites))):
        table = _joined(table, list(range(site))[::-1], instance.weights[2].flat[site], links)
    levels, counts = np.unique(table, return_counts=True)
    return Spectrum(instance.per_spin(levels), counts, instance.sites)
