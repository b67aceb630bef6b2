"""The stochastic nodes of one statement, or some of them, and the limits that observations put on others."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mcviz.compiler.arrays import Array
from mcviz.compiler.bugs.distributions import LAWS, SIMPLEXES, ArrayLaw
from mcviz.compiler.bugs.scalar_laws import Law
from mcviz.compiler.bugs.syntax import Statement
from mcviz.compiler.expression import INFINITY, MINUS_INFINITY, ZERO, Expr, addends, apply, evaluate, make, take, total
from mcviz.compiler.graph import Graph


def tighter(how: str, a: Expr, b: Expr) -> Expr:
    """The "max" of two lower limits, or the "min" of two upper ones."""
    absent = MINUS_INFINITY if how == "max" else INFINITY
    return b if a is absent else a if b is absent else apply(f"{how}(a, b)", a, b)


@dataclass(frozen=True, eq=False)
class Nodes:
    """Every expression has an instance for each node, but for `x`, which has one for each element."""

    statement: Statement
    name: str  # Of the distribution.
    addresses: np.ndarray  # (nodes, elements of each)
    args: tuple[Array, ...]
    x: Expr
    density: Expr  # Its logarithm, between the limits.
    lower: Expr
    upper: Expr
    observed: bool
    # What T leaves, and what I or an observation leaves, which does not change the density.
    truncated: tuple[Expr, Expr] = (MINUS_INFINITY, INFINITY)
    censored: tuple[Expr, Expr] = (MINUS_INFINITY, INFINITY)
    counted: bool = True  # In the deviance, if observed.

    @property
    def law(self) -> Law | ArrayLaw | None:
        """None for an observed function."""
        return LAWS.get(self.name)

    @property
    def count(self) -> int:
        return len(self.addresses)

    @property
    def values(self) -> list[Expr]:
        return [arg.value for arg in self.args]

    @property
    def scalar(self) -> bool:
        return not getattr(self.law, "rank", 0)

    @property
    def discrete(self) -> bool:
        return bool(self.law and self.law.discrete)

    @property
    def is_censored(self) -> bool:
        return self.censored != (MINUS_INFINITY, INFINITY)

    @property
    def is_limited(self) -> bool:
        return self.is_censored or self.truncated != (MINUS_INFINITY, INFINITY)

    @property
    def wall(self) -> Expr:
        """Zero within the limits, and minus infinity outside."""
        return make("require", make(">=", self.x, self.lower)) + make("require", make("<=", self.x, self.upper))

    def take(self, which: np.ndarray) -> "Nodes":
        if len(which) == self.count and (np.diff(which) > 0).all():
            return self
        elements = np.arange(self.addresses.size).reshape(self.addresses.shape)[which].ravel()
        pairs = {name: tuple(take(end, which) for end in getattr(self, name)) for name in ("truncated", "censored")}
        single = {name: take(getattr(self, name), which) for name in ("density", "lower", "upper")}
        args = tuple(arg.take(which) for arg in self.args)
        return replace(self, addresses=self.addresses[which], args=args, x=take(self.x, elements), **pairs, **single)  # type: ignore[arg-type]

    def split(self, flags: np.ndarray) -> tuple[list["Nodes"], list["Nodes"]]:
        """Those with the flag and those without, each if there are any."""
        chosen, rest = ([self.take(np.flatnonzero(side))] if side.any() else [] for side in (flags, ~flags))
        return chosen, rest

    def within(self, lower: Expr, upper: Expr, truncating: bool = False) -> "Nodes":
        limited = replace(self, lower=tighter("max", self.lower, lower), upper=tighter("min", self.upper, upper))
        if truncating:
            assert isinstance(self.law, Law)
            density = self.density - self.law.log_mass(lower, upper, *self.values)
            return replace(limited, density=density, truncated=(lower, upper))
        return replace(
            limited, censored=(tighter("max", self.censored[0], lower), tighter("min", self.censored[1], upper))
        )

    def strict_density(self, graph: Graph) -> Expr:
        """With further checks: the samplers keep counts whole, but the data and the starts may not."""
        counts = [self.values["abc".index(name)] for name in self.law.counts] if self.law else []
        whole = [self.x] * (self.discrete and self.scalar) + [n for n in counts if graph.is_known(n)]
        finite = [value for value in self.values if graph.is_known(value)] if isinstance(self.law, Law) else []
        checks = [apply("floor(a) == a", each) for each in whole] + [apply("abs(a) < inf", each) for each in finite]
        return self.density + self.wall + total(make("require", each) for each in checks)

    def hopeless(self, graph: Graph, image: np.ndarray) -> np.ndarray:
        """For each, whether a part of its density that no unknown has a say in is impossible."""
        found = np.zeros(self.count, bool)
        for part in addends(self.strict_density(graph)):
            if (fixed := graph.all_inputs(graph.known, part, self.count)).any():
                found |= fixed & ~np.isfinite(evaluate(part, image, self.count))
        return found

    @property
    def drawable(self) -> bool:
        """Whether there is a way to draw them from their prior, within their limits."""
        if isinstance(self.law, Law):
            return bool(self.law.quantile if self.is_limited else self.law.draw)
        return not self.is_limited and self.law is not None

    def arrays(self, graph: Graph) -> list[Array]:
        return [Array(graph, arg.value, arg.dims) for arg in self.args]

    def draw(self, graph: Graph) -> Expr:
        if isinstance(self.law, ArrayLaw):
            return self.law.draw(*self.arrays(graph)).value
        assert self.law
        if self.is_limited:
            return self.law.draw_between(self.lower, self.upper, *self.values)
        return apply(self.law.draw, *self.values)

    def summed_out(self) -> "Nodes":
        """For censored nodes on which nothing else depends: the chance of their limits, in place of their density."""
        assert isinstance(self.law, Law)
        ends = (tighter(how, *pair) for how, *pair in zip(("max", "min"), self.censored, self.truncated, strict=True))
        chance = self.law.log_mass(*ends, *self.values) - self.law.log_mass(*self.truncated, *self.values)
        density = chance + self.law.conditions(*self.values)
        return replace(
            self, x=ZERO, density=density, lower=MINUS_INFINITY, upper=INFINITY, observed=True, counted=False
        )


def _without_zeros(addresses: np.ndarray, shapes: Array) -> Iterator[tuple[np.ndarray, list[Array]]]:
    """Dirichlet nodes, less the elements that a shape of 0 holds at 0. Those with as many left come together."""
    graph, image = shapes.graph, evaluate(shapes.value, shapes.graph.image, shapes.size)
    zero = (graph.all_inputs(graph.steady, shapes.value, shapes.size) & (image == 0)).reshape(addresses.shape)
    zero &= ~zero.all(axis=1, keepdims=True) & (np.nan_to_num(graph.image[addresses]) == 0)
    graph.settle(addresses[zero], 0.0)
    for size in np.unique(sizes := (~zero).sum(axis=1)):
        owner, i = np.nonzero(~zero & (sizes == size)[:, None])
        own = addresses[owner, i].reshape(-1, size)
        if size == 1 and not graph.known[own].any():
            graph.settle(own, 1.0)
        else:
            yield own, [shapes.like(shapes.at(owner, i), np.full((len(own), 1), size))]


def nodes_of(statement: Statement, name: str, addresses: np.ndarray, args: list[Array], graph: Graph) -> list[Nodes]:
    """`addresses` has a row for each node. They are all observed, or none wholly is."""
    law, found, observed = LAWS[name], [], bool(graph.known[addresses].all())
    for own, given in _without_zeros(addresses, args[0]) if name == "ddirch" else [(addresses, args)]:
        x = graph.read(own)
        if name == "ddirch" and not observed:
            graph.shared.setdefault(SIMPLEXES, []).append(own)
        if isinstance(law, Law):
            values = [arg.value for arg in given]
            density, support = law.log_density(x, *values), law.support(*values)
        else:
            density, support = law.log_density(Array(graph, x, law.dims(*given)), *given), law.support(*given)
        found.append(Nodes(statement, name, own, tuple(given), x, density, *support, observed))
    return found
