"""Kawasaki's dynamics: two spins change places, so the magnetisation never changes."""

from typing import Any, NamedTuple

import numpy as np

from mcviz.core.jit import inline, kernel
from mcviz.sim import sfc
from mcviz.sim.lattice.rules import Batch, record, record_staggered, thresholds
from mcviz.sim.lattice.streams import single_stream
from mcviz.sim.sfc import Word

_MOST = 8  # Bonds that an exchange can break.
_HALF = Word(32)
_Int: Any = np.int64  # In a kernel, `int` leaves a number unsigned.


class Exchange(NamedTuple):
    """An attempt on two unlike spins."""

    first: tuple[int, int]
    second: tuple[int, int]
    rise: int  # Of the energy.
    chance: float
    u: float


@inline
def _agreement(spins: np.ndarray, i: int, j: int, periodic: bool) -> int:
    """A site's spin times the sum of its neighbours'."""
    last, total = len(spins) - 1, 0
    for row, column, inside in (
        (i - 1 if i else last, j, i > 0), (i + 1 if i < last else 0, j, i < last),
        (i, j - 1 if j else last, j > 0), (i, j + 1 if j < last else 0, j < last),
    ):  # fmt: skip
        total += (periodic | inside) * (1 - 2 * int(spins[Word(row), Word(column)] != spins[Word(i), Word(j)]))
    return total


@kernel
def _sweeps(spins: np.ndarray, periodic: bool, distant: bool, batch: Batch) -> tuple[int, int, int, int, int, Word]:
    """Each step picks L² pairs of `spins` (L, L), and swaps each with probability min(1, exp(−ΔE/T)) (Kawasaki, 1966).

    A pair is a bond, or any two sites if `distant`. The table's entry is _MOST + half the fall in Σxₛxₜ. It returns
    the last pair whose spins differed, as two rows and columns, with that entry and its random word.
    """
    words, tables, fields, out = batch
    size, stream = len(spins), sfc.load(words)
    twice = ups = excess = 0  # Σxₛxₜ counted from both ends, the spins up, and how many more are on even sites.
    for i in range(size):
        for j in range(size):
            twice += _agreement(spins, i, j, periodic)
            ups += _Int(spins[i, j])
            excess += _Int(spins[i, j]) * (1 - 2 * ((i + j) & 1))
    latest = -1, 0, 0, 0, 0, Word(0)
    for step in range(len(out)):
        swaps = 0
        for _ in range(size * size):
            word, a, b, c, d = sfc.next_word(*stream)
            i, j = _Int((word >> _HALF) * Word(size) >> _HALF), _Int(np.uint32(word) * Word(size) >> _HALF)
            down = _Int(word & Word(1))
            k, n = i + down, j + 1 - down
            if distant:
                word, a, b, c, d = sfc.next_word(a, b, c, d)
                k, n = _Int((word >> _HALF) * Word(size) >> _HALF), _Int(np.uint32(word) * Word(size) >> _HALF)
            elif k == size or n == size:
                k, n = (k % size, n % size) if periodic else (i, j)
            spin = spins[Word(i), Word(j)]
            if spin != spins[Word(k), Word(n)]:
                fall = _agreement(spins, i, j, periodic)
                spins[Word(i), Word(j)] = 1 - spin  # The second flip follows the first, as they may share bonds.
                fall += _agreement(spins, k, n, periodic)
                word, a, b, c, d = sfc.next_word(a, b, c, d)
                swap = _Int(word < tables[0, Word(_MOST + fall)])
                spins[Word(i), Word(j)], spins[Word(k), Word(n)] = spin ^ swap, spin ^ swap ^ 1
                twice, swaps = twice - 4 * fall * swap, swaps + swap
                excess += swap * (2 * _Int(spin) - 1) * 2 * (((i + j) & 1) - ((k + n) & 1))
                latest = i, j, k, n, _MOST + fall, word
            stream = a, b, c, d
        record(out, step, size * size, twice // 2, ups, 2 * swaps, fields[min(step, len(fields) - 1)])
        record_staggered(out, step, size * size, excess)
    sfc.store(words, stream)
    return latest


def advance(
    spins: np.ndarray, streams: np.ndarray, periodic: bool, distant: bool, coupling: int, temperature: float,
    field: float | np.ndarray, out: np.ndarray,
) -> Exchange | None:  # fmt: skip
    """One sweep for each row of `out`. Returns the last attempt that could have changed anything."""
    rises = 2 * coupling * np.arange(-_MOST, _MOST + 1)
    chances = np.exp(np.minimum(-rises / temperature, 0))
    batch = single_stream(streams), thresholds(chances[None]), np.array(field, float, ndmin=1), out
    i, j, k, n, entry, word = _sweeps(spins, periodic, distant, batch)
    return Exchange((i, j), (k, n), int(rises[entry]), float(chances[entry]), int(word) / 2**64) if i >= 0 else None


def set_ups(spins: np.ndarray, streams: np.ndarray, ups: int, spared: np.ndarray | None = None) -> None:
    """Flip spins at random until so many are up. Sites that are `spared` go last."""
    surplus = int(np.count_nonzero(spins)) - ups
    rng, able = np.random.default_rng(streams), spins == (surplus > 0)
    needed = abs(surplus)
    for group in (able,) if spared is None else (able & ~spared, able & spared):
        sites = np.flatnonzero(group)
        chosen = rng.choice(sites, min(needed, len(sites)), replace=False, shuffle=False)
        spins.flat[chosen], needed = surplus < 0, needed - len(chosen)
