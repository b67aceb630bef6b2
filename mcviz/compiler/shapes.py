"""A scalar, vector or matrix for each instance of a loop, held as one formula for all their elements."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcviz.compiler.expression import Expr, take, walk
from mcviz.compiler.graph import Graph, check_count
from mcviz.core.errors import InputError


def elements(dims: np.ndarray) -> list[np.ndarray]:
    """For each element of arrays of these sizes, by columns: its instance, and then its index along each axis."""
    check_count(dims.prod(axis=1, dtype=float).sum())
    sizes = dims.prod(axis=1)
    owner = np.repeat(np.arange(len(dims)), sizes)
    found, rest = [owner], np.arange(len(owner)) - (np.cumsum(sizes) - sizes)[owner]
    for axis in dims.T[:-1]:
        rest, index = np.divmod(rest, axis[owner])
        found.append(index)
    return [*found, rest][: 1 + dims.shape[1]]


def shape_text(dims: np.ndarray) -> str:
    return " × ".join(map(str, dims)) + (" elements" if len(dims) == 1 else "") if len(dims) else "a single number"


def check_sizes(a: np.ndarray, b: np.ndarray) -> None:
    if a.shape != b.shape or (a != b).any():
        i = (a != b).any(axis=1).argmax() if a.shape == b.shape else 0
        raise InputError(f"the sizes do not match: {shape_text(a[i])} against {shape_text(b[i])}")


@dataclass(frozen=True, eq=False)
class Array:
    """`value` has an instance for each element, in the order of `elements`. `dims` is (instances, rank)."""

    graph: Graph
    value: Expr
    dims: np.ndarray

    @property
    def count(self) -> int:
        return len(self.dims)

    @property
    def rank(self) -> int:
        return self.dims.shape[1]

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.dims.prod(axis=1)

    @property
    def size(self) -> int:
        return int(self.sizes.sum())

    def like(self, value: Expr, dims: np.ndarray | None = None) -> "Array":
        return Array(self.graph, value, self.dims if dims is None else dims)

    def scalar(self, value: Expr) -> "Array":
        return self.like(value, self.dims[:, :0])

    def squeezed(self) -> "Array":
        """Without the axes that have one element in every instance."""
        return self.like(self.value, self.dims[:, (self.dims != 1).any(axis=0)])

    def of_rank(self, rank: int) -> "Array":
        array = self.squeezed() if self.rank > rank else self
        if array.rank > rank:
            wanted = ("a single number", "a vector", "a matrix")[rank]
            raise InputError(f"this needs {wanted}, not {shape_text(array.dims[array.sizes.argmax()])}")
        return self.like(self.value, np.pad(array.dims, ((0, 0), (0, rank - array.rank)), constant_values=1))

    def flat(self) -> "Array":
        return self.like(self.value, self.sizes[:, None])

    def at(self, owner: np.ndarray, *index: np.ndarray | int) -> Expr:
        """These elements of these instances."""
        place, stride = (np.cumsum(self.sizes) - self.sizes)[owner], np.ones_like(owner)
        for axis, along in zip(self.dims.T, index, strict=False):
            place, stride = place + stride * along, stride * axis[owner]
        if len(place) > 2 * self.size and self.value.args and self.value.op != "pick":
            return self.graph.read(self.graph.store(self.value, self.size)[place])
        return self.graph.reread(take(self.value, place))

    def take(self, instances: np.ndarray) -> "Array":
        owner, *index = elements(self.dims[instances])
        return self.like(self.at(instances[owner], *index), self.dims[instances])

    def drawn(self) -> "Array":
        """Random numbers that may be read more than once."""
        return self.like(self.graph.read(self.graph.store(self.value, self.size)))

    def shape_by_shape(self, function: Callable[["Array"], "Array"], elementwise: bool) -> "Array":
        """Apply it to the instances of each shape apart. It gives as many elements, or else one number."""
        if (self.dims == self.dims[:1]).all():
            return self.once_each(function)
        result, kinds = self if elementwise else self.scalar(self.value), np.unique(self.dims, axis=0)
        addresses, owner = self.graph.allocate(result.size), elements(result.dims)[0]
        for own in ((self.dims == kind).all(axis=1) for kind in kinds):
            self.graph.define(addresses[own[owner]], self.take(np.flatnonzero(own)).once_each(function).value)
        return result.like(self.graph.read(addresses))

    def once_each(self, function: Callable[["Array"], "Array"]) -> "Array":
        """Apply the function to the distinct instances only."""
        if self.count == 1 or not self.size or (self.sizes != self.sizes[0]).any():
            return function(self)
        leaves = [part.data for part in walk(self.value) if not part.args and np.size(part.data) > 1]
        rows = np.hstack(
            [self.sizes[:, None], self.dims, *(each.reshape(self.count, -1) for each in leaves)], dtype=float
        )
        _, first, again = np.unique(rows.view(f"V{rows[0].nbytes}").ravel(), return_index=True, return_inverse=True)
        return function(self) if len(first) == self.count else function(self.take(first)).take(again)
