"""Which update each node gets. `auto` tries Gibbs sampling briefly, and weighs its mixing against counted work."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.calculus import lowered, moved
from mcviz.compiler.expression import ZERO, walk
from mcviz.compiler.flow import inputs
from mcviz.sim.bugs.conjugacy import family_of
from mcviz.sim.bugs.gibbs import Updates
from mcviz.sim.bugs.posterior import Posterior
from mcviz.sim.bugs.scheme import Move, Scheme, Update

_LARGEST_BLOCK = 60  # Normal nodes that are drawn as one vector.
_MOST_SLICED = 3  # Nodes that a model may have, beside conjugate ones, for Gibbs sampling to be tried.
_BATCH, _BATCHES, _WATCHED = 30, 40, 40  # The trial's steps, and how many nodes it looks at.
_TRIAL_COST = 4e8  # Nanoseconds, by count.
_WELL_MIXED = 3.0  # An autocorrelation time that leaves little to gain.
_GRADIENTS_A_DRAW = 25  # That NUTS usually needs for an effective draw of the slowest node.


class Choice:
    """Each way gives the Gibbs moves, and the nodes that are to move together."""

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._unknowns = posterior, posterior.unknowns
        self._moves: dict[Nodes, Move] = {}
        self._updates: dict[Nodes, Updates] = {}
        self._families: dict[Nodes, str] = {}

    def _of(self, nodes: Nodes) -> Updates:
        if nodes not in self._updates:
            self._updates[nodes] = Updates(
                self._posterior, nodes, self._posterior.blanket(self._posterior.free_of(nodes))
            )
        return self._updates[nodes]

    def _family(self, nodes: Nodes) -> str:
        if nodes not in self._families:
            self._families[nodes] = family_of(self._of(nodes).whole, [nodes])
        return self._families[nodes]

    def _gibbs(self, nodes: Nodes) -> Move:
        if nodes not in self._moves:
            updates, family = self._of(nodes), self._family(nodes)
            if nodes.discrete and (values := updates.values()):
                update, plan = Update("exact", "", "Drawn exactly, by weighing each value."), updates.enumerated(values)
            elif not family:
                update, plan = Update("slice", "", "Updated by slice sampling."), updates.slices()
            else:
                if family in ("dirichlet", "wishart"):
                    plan = updates.conjugate_array(family)
                elif not nodes.scalar and updates.whole.addresses.size == nodes.addresses.size:
                    family, plan = "multivariate normal", updates.gaussian(nodes.addresses)
                else:
                    plan = updates.conjugate(family)
                name = family.capitalize() if family in ("dirichlet", "wishart") else family
                update = Update("conjugate", family, f"Drawn exactly from its {name} full conditional.")
            self._moves[nodes] = Move([nodes], update, plan)
        return self._moves[nodes]

    @cached_property
    def _rough(self) -> np.ndarray:
        """The addresses in which the density may jump, so that gradients would mislead."""
        posterior, found = self._posterior, [ZERO]
        formulas = [f.value for families, _ in posterior.flow.stages(posterior.needed) for f in families]
        for part in walk(*formulas, *(term.density for term in posterior.terms)):
            found += part.args[-1:] if part.op in ("jump", "pick") else []
        unknown = posterior.flow.downstream(posterior.free)
        for nodes, wall in ((term.nodes, term.wall) for term in posterior.terms):
            censors = [end for end in nodes.censored if unknown[inputs(end)].any()]
            found += [wall] if nodes.observed or nodes.discrete or censors else []
        return posterior.flow.upstream(inputs(*found))

    def _smooth(self, nodes: Nodes) -> bool:
        return not nodes.discrete and not self._rough[nodes.addresses].any()

    def gibbs(self) -> tuple[list[Move], list[Nodes]]:
        """A simplex or a matrix cannot move one element at a time, so one that is not conjugate is left to NUTS."""
        left = [nodes for nodes in self._unknowns if nodes.name in ("ddirch", "dwish") and not self._family(nodes)]
        return [self._gibbs(nodes) for nodes in self._unknowns if nodes not in left], left

    def joint(self) -> tuple[list[Move], list[Nodes]]:
        together = [nodes for nodes in self._unknowns if self._smooth(nodes) or nodes.name in ("ddirch", "dwish")]
        return [self._gibbs(nodes) for nodes in self._unknowns if nodes not in together], together

    def _blocked(self, moves: list[Move]) -> list[Move] | None:
        """With as many normal nodes as may be in one block, the smallest sets first."""
        posterior, block = self._posterior, list[Nodes]()
        normal = [nodes for nodes in self._unknowns if self._family(nodes) == "normal" and nodes.wall is ZERO]
        found = None
        for nodes in sorted(normal, key=lambda nodes: nodes.addresses.size):
            addresses = np.concatenate([posterior.free_of(each) for each in (*block, nodes)])
            if len(addresses) <= _LARGEST_BLOCK and family_of(blanket := posterior.blanket(addresses), [*block, nodes]):
                block, found = [*block, nodes], blanket
        if not found or len(found.addresses) < 2:
            return None
        update = Update("block", "normal", f"Drawn exactly, in one normal block of {len(found.addresses)} nodes.")
        plan = Updates(posterior, block[0], found).gaussian(found.addresses[None])
        return [Move(block, update, plan), *(move for move in moves if move.nodes[0] not in block)]

    def _gradient_cost(self) -> float:
        posterior = self._posterior
        whole = posterior.blanket(posterior.free)
        loops = [(len(f.targets), f.value) for families, _ in whole.stages for f in families]
        loops += [(len(term.slots), term.density) for term in whole.terms]
        work = sum(10 + count * (0.3 + len(moved(*lowered(value), whole.varies)) / 12) for count, value in loops)
        return 150 + 4 * len(posterior.free) + work

    def _tried(self, moves: list[Move], trial: Callable[[Scheme, int], np.ndarray]) -> tuple[float, float]:
        """The cost of an effective draw, and the autocorrelation time."""
        sets = sorted(map(self._posterior.free_of, self._unknowns), key=len)
        watched = np.concatenate([each[:: 1 + len(each) // 8] for each in sets])[:_WATCHED]
        scheme = Scheme(self._posterior, moves, [], False, [], watched)
        cost = scheme.machine.costs["step"]
        batches = int(min(_BATCHES, _TRIAL_COST / cost / _BATCH))
        if batches < 8:
            return cost * _WELL_MIXED * 3, np.inf
        rows = trial(scheme, batches * _BATCH)[batches // 4 * _BATCH :, :-1]
        ranks = np.column_stack([np.searchsorted(np.sort(column), column) for column in rows.T])
        moving = ranks[:, ranks.any(axis=0)]
        share = (moving.reshape(len(rows) // _BATCH, _BATCH, -1).mean(axis=1).var(axis=0) / moving.var(axis=0)).max(
            initial=0
        )
        time = max(1.0, _BATCH * share / max(1 - share, 0.01) ** 2)  # A slow chain shows only part of its slowness.
        return cost * time, time

    def automatic(self, trial: Callable[[Scheme, int], np.ndarray]) -> tuple[list[Move], list[Nodes]]:
        """`trial` gives the rows of a scheme's first steps, from starts that are always the same."""
        smooth = [nodes for nodes in self._unknowns if self._smooth(nodes)]
        if not smooth:
            return self.gibbs()
        sliced = 0
        for nodes in sorted(smooth, key=lambda nodes: -nodes.addresses.size):
            if (sliced := sliced + nodes.addresses.size * (not self._family(nodes))) > _MOST_SLICED:
                return self.joint()
        moves, left = self.gibbs()
        if left:
            return self.joint()
        cost, time = self._tried(moves, trial)
        if time > _WELL_MIXED and (blocked := self._blocked(moves)):
            if (other := self._tried(blocked, trial)[0]) <= cost:
                moves, cost = blocked, other
        if len(smooth) < len(self._unknowns) or cost < _GRADIENTS_A_DRAW * self._gradient_cost():
            return moves, []
        return self.joint()
