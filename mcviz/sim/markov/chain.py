"""A finite chain, and all that is known exactly about it. Each answer is worked out when first asked for."""

import threading
from collections.abc import Sequence

import numpy as np

from mcviz.core.once import once
from mcviz.sim.markov import powers, structure, walk
from mcviz.sim.markov.elimination import stationary_law, until_leaving
from mcviz.sim.markov.spectrum import Spectrum, spectrum
from mcviz.sim.markov.structure import Class


class Chain:
    """States are counted from 0 here, as they index its arrays."""

    def __init__(self, matrix: np.ndarray, names: Sequence[str]) -> None:
        self.matrix, self.names, self.size = matrix, names, len(matrix)
        self.matrix.flags.writeable = False
        self.turn = threading.RLock()  # The table and the plots both ask for the slowest answers.
        self.results: dict[tuple[object, ...], object] = {}

    @once
    def lookup(self) -> walk.Lookup:
        return walk.lookup(self.matrix)

    @once
    def classes(self) -> list[Class]:
        return structure.classes(self.matrix)

    @once
    def closed(self) -> list[Class]:
        return [each for each in self.classes() if each.closed]

    @once
    def recurrent(self) -> np.ndarray:
        return np.isin(np.arange(self.size), np.concatenate([each.states for each in self.closed()]))

    def converges(self) -> bool:
        """Whether the law at step n has a limit that is the same from every start."""
        return len(self.closed()) == 1 and self.closed()[0].period == 1

    @once
    def stationary_laws(self) -> np.ndarray:
        """A row for each closed class. Every stationary law is a mixture of them."""
        laws = np.zeros((len(self.closed()), self.size))
        for law, (states, _, _) in zip(laws, self.closed(), strict=True):
            law[states] = stationary_law(self.matrix[np.ix_(states, states)])
        return laws

    @once
    def absorption(self) -> np.ndarray:
        """The chance of ending in each closed class (columns), from each start (rows)."""
        members = np.zeros((self.size, len(self.closed())))
        for column, each in enumerate(self.closed()):
            members[each.states, column] = 1
        if members.shape[1] == 1:
            return np.ones_like(members)
        return members + until_leaving(self.matrix, ~self.recurrent(), self.matrix @ members)

    @once
    def reversible(self) -> bool:
        """Whether π(i) P(i, j) = π(j) P(j, i) for every stationary π."""
        return all(structure.is_balanced(self.matrix[np.ix_(each.states, each.states)]) for each in self.closed())

    def spectrum(self) -> Spectrum:
        with self.turn:
            return self._spectrum()

    def mixing_time(self) -> int | None:
        with self.turn:
            return self._mixing_time()

    @once
    def _spectrum(self) -> Spectrum:
        return spectrum(self.matrix, self.classes(), self.converges())

    @once
    def _mixing_time(self) -> int | None:
        return powers.mixing_time(self.matrix, self.stationary_laws()[0]) if self.converges() else None

    def law_at(self, step: int, start: int) -> np.ndarray:
        return powers.propagated(self.matrix, 1.0 * (np.arange(self.size) == start), np.array([step]))[0]

    @once
    def approach(self, start: int) -> powers.Approach:
        """To the long-run shares of time from each start. A periodic chain never gets there, so its table is cut."""
        until = np.inf
        if (period := max(each.period for each in self.closed())) > 1:
            until = max(32, 4 * period, 8 * self.size, 8 * min(self.hitting_times(None).max(), 1e15))
        return powers.approach(self.matrix, self.absorption() @ self.stationary_laws(), start, until)

    @once
    def hitting_times(self, target: int | None) -> np.ndarray:
        """The mean number of steps to `target`, or to any closed class. It is infinite where that may never come."""
        goal = self.recurrent() if target is None else np.arange(self.size) == target
        stopped = self.matrix * ~goal[:, None]
        unsure = structure.reaching(stopped, ~structure.reaching(stopped, goal))
        times = until_leaving(self.matrix, ~goal & ~unsure, np.ones((self.size, 1)))[:, 0]
        return np.where(unsure, np.inf, times)

    def centred(self) -> np.ndarray:
        """Each quantity less its mean, by state: a column for the state's number, and one for each indicator."""
        law = self.stationary_laws().sum(axis=0)
        values, top = np.c_[np.arange(self.size), np.eye(self.size)], law.argmax()
        values -= values[top]  # So that a mean of 1 − 10⁻²⁰ is not rounded to 1.
        return values - law @ values

    @once
    @np.errstate(all="ignore")
    def spreads(self) -> tuple[np.ndarray, np.ndarray]:
        """The variance and τ of each column f of `centred`, if there is one closed class.

        With g = f + Pg, the mean of n steps has a variance near (2 π(fg) − π(f²)) / n, for a periodic chain too.
        """
        law, f = self.stationary_laws()[0], self.centred()
        inside = self.recurrent() & (np.arange(self.size) != law.argmax())
        variances, g = law @ f**2, until_leaving(self.matrix, inside, f)
        taus = np.nan_to_num(2 * (law @ (f * g)) / variances - 1, nan=np.inf, posinf=np.inf, neginf=np.inf)
        return variances, np.where((variances > 0) & (taus > 1e-13), taus, 0.0)

    def autocorrelation(self, column: int, lags: np.ndarray) -> np.ndarray:
        law, f = self.stationary_laws()[0], self.centred()[:, column]
        return powers.propagated(self.matrix, law * f, np.asarray(lags, np.int64)) @ f / (law @ f**2)
