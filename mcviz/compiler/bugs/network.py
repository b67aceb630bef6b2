"""A model and its data as a network: variables, formulas for the deterministic nodes, and the stochastic nodes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from mcviz.compiler.bugs import observables, syntax
from mcviz.compiler.bugs.distributions import ALIASES, DISTRIBUTIONS, LAWS, OBSERVABLE, ArrayLaw, shaped
from mcviz.compiler.bugs.functions import LINKS, whole_numbers
from mcviz.compiler.bugs.lowering import Lowering, Scope, Variable, at, suggestion
from mcviz.compiler.bugs.nodes import Nodes, nodes_of
from mcviz.compiler.bugs.ranges import WinBugsReading
from mcviz.compiler.bugs.scalar_laws import Law
from mcviz.compiler.bugs.syntax import Call, Reference, Source, Statement
from mcviz.compiler.expression import INFINITY, MINUS_INFINITY, ZERO, make
from mcviz.compiler.graph import check_count
from mcviz.compiler.shapes import Array, check_sizes, elements, shape_text
from mcviz.core.errors import InputError

_MOST_SHAPES = 6  # Lengths of a `dcat` in one statement that each get code of their own.
_PARTLY_OBSERVED = ("dmnorm", "dmnorm.vcov", "dmt")


def _law_name(statement: Statement) -> str:
    assert isinstance(statement.value, Call)
    name = ALIASES.get(statement.value.name, statement.value.name)
    if name not in DISTRIBUTIONS:
        raise statement.value.place.error(f"mcviz has no distribution {name}{suggestion(name, DISTRIBUTIONS)}")
    return name


class Network(Lowering):
    """Each variable is sized, and then defined, when it is first needed. The data's scalars are not `steady`."""

    def __init__(self, source: Source, data: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.source, self._data = source, data
        self.variables: dict[str, Variable] = {}
        self.scalars: dict[str, int] = {}  # The addresses of those that the data give.
        self.targets: dict[Statement, np.ndarray] = {}
        self.nodes: list[Nodes] = []
        self._declared = {each.name: each for each in source.declared if each.subscripts}
        self._statements: dict[str, list[Statement]] = defaultdict(list)
        self._scopes: dict[Statement, Scope] = {}
        self._sizing: set[str] = set()
        self._defining: dict[str, bool] = {}  # True while it goes on.
        self._recursive = False
        for statement in (*source.data, *source.model):
            self._statements[statement.target.name].append(statement)
            if statement.stochastic:
                _law_name(statement)
        for statements in list(self._statements.values()):
            if any(self.scope(each).count for each in statements):
                self.variable(statements[0].target)
        random = [each for each in source.model if each.stochastic and self.scope(each).count]
        for statement in sorted(random, key=lambda each: _law_name(each) != "ddirch"):  # `dcat` looks for these.
            with self._lowering(statement):
                self._add_nodes(statement)
        self.nodes = observables.applied(self.nodes, self.graph)
        self._check_used()

    def name_of(self, address: int) -> str:
        """Empty for an address that is no variable's."""
        found = (each for each in self.variables.values() if 0 <= address - each.base < np.prod(each.shape))
        return next((each.elements(np.array([address]))[0] for each in found), "")

    def scope(self, statement: Statement) -> Scope:
        if statement not in self._scopes:
            self._scopes[statement] = super().scope(statement)
        return self._scopes[statement]

    @contextmanager
    def _lowering(self, statement: Statement) -> Iterator[None]:
        before = self.graph.origin, self.graph.once
        self.graph.origin, self.graph.once = statement, statement.stochastic and statement in self.source.data
        try:
            with at(statement.place):
                yield
        finally:
            self.graph.origin, self.graph.once = before

    def variable(self, reference: Reference, valued: bool = True) -> Variable:
        name = reference.name
        if name not in self.variables:
            if name not in self._data and not self._statements[name]:
                known = [*self._data, *(other for other, own in self._statements.items() if own)]
                raise InputError(
                    f"{name} is neither defined in the model nor given in the data{suggestion(name, known)}"
                )
            if name in self._sizing:
                raise InputError(
                    f"the size of {name} depends on {name} itself: give its indices, or declare it with var"
                )
            self._sizing.add(name)
            with at(reference.place):
                self._allocate(name)
        if valued and name not in self._defining:
            self._define_all(name)
        self._recursive |= valued and self._defining[name]
        return self.variables[name]

    def _allocate(self, name: str) -> None:
        given = self._data.get(name)
        shape = None if given is None else given.shape or (1,)
        if declared := self._declared.get(name):
            with at(declared.place):
                sizes = (self.array(size, Scope()).of_rank(0) for size in declared.subscripts or () if size)
                stated = tuple(max(0, int(whole_numbers(size, f"the size of {name}")[0])) for size in sizes)
                if shape and [n for n in shape if n != 1] != [n for n in stated if n != 1]:
                    sides = (shape_text(np.array(each)) for each in (stated, shape))
                    raise InputError("{} is declared with {}, but the data give it {}".format(name, *sides))
            shape = stated
        shape = shape or self._extent(name)
        check_count(np.prod(shape, dtype=float))
        addresses = self.graph.allocate(int(np.prod(shape)))
        self.variables[name] = Variable(name, self.graph.size - len(addresses), shape)
        if given is not None:
            values = given.ravel(order="F")
            self.graph.settle(addresses[~np.isnan(values)], values[~np.isnan(values)], steady=values.size > 1)
            if values.size == 1 and not np.isnan(values[0]):
                self.scalars[name] = int(addresses[0])

    def _extent(self, name: str) -> tuple[int, ...]:
        """The greatest indices on the left of its statements. One that is left open follows from the right."""
        statements = [each for each in self._statements[name] if self.scope(each).count]
        if not statements:
            raise InputError(f"{name} is defined only in loops that have no turns")
        sizes: dict[int, int] = {}
        for statement in statements:
            with at(statement.place):
                for axis, subscript in enumerate(statement.target.subscripts or ()):
                    if subscript:
                        indices = whole_numbers(self.array(subscript, self.scope(statement)), f"an index of {name}")
                        sizes[axis] = max(sizes.get(axis, 1), int(indices.max(initial=1)))
        rank = max(len(each.target.subscripts or ()) for each in statements)
        if rank and len(sizes) == rank:
            return tuple(sizes[axis] for axis in range(rank))
        first = next((each for each in statements if name not in syntax.names(each.value)), None)
        if not first:
            return tuple(sizes.get(axis, 1) for axis in range(rank)) or (1,)
        with self._lowering(first):
            dims, scope = self._dims(first).tolist(), self.scope(first).take(np.zeros(1, int))
            for axis, subscript in enumerate(first.target.subscripts or ()):
                if subscript is None or self.array(subscript, scope).rank:
                    sizes.setdefault(axis, dims[0] if dims else 1)
                    dims = dims[1:]
        return tuple(sizes.get(axis, 1) for axis in range(rank)) or tuple(dims) or (1,)

    def _arguments(self, statement: Statement, scope: Scope) -> list[Array]:
        assert isinstance(statement.value, Call)
        found = [self.array(each, scope) for each in statement.value.arguments]
        return found if _law_name(statement) in OBSERVABLE else shaped(_law_name(statement), found)

    def _dims(self, statement: Statement) -> np.ndarray:
        scope = self.scope(statement).take(np.zeros(1, int))
        if not statement.stochastic or _law_name(statement) in OBSERVABLE:
            return self.array(statement.value, scope).dims[0]
        law = LAWS[_law_name(statement)]
        return (
            law.dims(*self._arguments(statement, scope))[0] if isinstance(law, ArrayLaw) and law.rank else np.zeros(0)
        )

    def _target(self, statement: Statement, scope: Scope) -> tuple[np.ndarray, np.ndarray]:
        """Its addresses, and their sizes in each turn."""
        offset, addresses, _ = self.locate(statement.target, self.variable(statement.target, False), scope)
        if offset.value is not ZERO:
            raise InputError(f"an index of {statement.target.name} on the left must be known from the data")
        return addresses, offset.dims

    def _claim(self, statement: Statement, addresses: np.ndarray) -> None:
        """One definition each. But what the data, or formulas of the data, give may also be observed."""
        variable, random = self.variables[statement.target.name], self._is_random(statement)
        taken = np.bincount(addresses - variable.base, minlength=len(variable.addresses))
        twice = {statement: taken > 1}
        for other in self._statements[variable.name]:
            if other in self.targets:
                theirs = np.zeros(len(taken), bool)
                theirs[self.targets[other] - variable.base] = True
                observes = random != self._is_random(other) and self.graph.known[variable.addresses]
                twice[other] = (taken > 0) & theirs & ~np.asarray(observes)
        for other, flags in twice.items():
            if flags.any():
                where = f"on line {other.place.line}" if other is not statement else "in another turn of the loop"
                raise InputError(f"{self.name_of(variable.base + flags.argmax())} is defined twice: here and {where}")
        if not random and (given := self.graph.known[addresses]).any():
            raise InputError(
                f"{self.name_of(addresses[given.argmax()])} is defined by <- here, but is also in the data"
            )
        self.targets[statement] = addresses

    def _is_random(self, statement: Statement) -> bool:
        return statement.stochastic and statement not in self.source.data

    def _define_all(self, name: str) -> None:
        outermost, first = not any(self._defining.values()), len(self.graph.families)
        self._defining[name] = True
        for statement in self._statements[name]:
            if not self._is_random(statement) and self.scope(statement).count:
                with self._lowering(statement):
                    self._define(statement, self.scope(statement))
        self._defining[name] = False
        if self._recursive:
            self.graph.fold(self.graph.families[first:])
            self._recursive = not outermost

    def _define(self, statement: Statement, scope: Scope) -> None:
        addresses, dims = self._target(statement, scope)
        self._claim(statement, addresses)
        if statement.link and statement.link not in LINKS:
            raise InputError(f"{statement.link} is not a link function: those are {', '.join(LINKS)}")
        if statement.stochastic and _law_name(statement) not in OBSERVABLE:
            for nodes in self._nodes(statement, scope):
                if not nodes.drawable:
                    raise InputError(f"the data block cannot draw from this {nodes.name}")
                self.graph.define(nodes.addresses, nodes.draw(self.graph))
            return
        value = self.array(statement.value, scope)
        check_sizes(value.like(ZERO, dims).squeezed().dims, value.squeezed().dims)
        self.graph.define(addresses, make(LINKS[statement.link], value.value) if statement.link else value.value)

    def _add_nodes(self, statement: Statement) -> None:
        scope = self.scope(statement)
        addresses, dims = self._target(statement, scope)
        self._claim(statement, addresses)
        owner, known = elements(dims)[0], self.graph.known[addresses]
        missing = np.bincount(owner, ~known, scope.count)
        for turns in map(np.flatnonzero, (missing == 0, missing > 0)):
            if turns.size and _law_name(statement) in OBSERVABLE:
                part = scope.take(turns)
                value, own = self.array(statement.value, part), self._target(statement, part)[0]
                check_sizes(value.like(ZERO, dims[turns]).squeezed().dims, value.squeezed().dims)
                if missing[turns[0]]:
                    self.graph.define(own, value.value)
                else:
                    args = self._arguments(statement, part)
                    self.nodes.append(observables.observed(statement, own, value.like(self.graph.read(own)), args))
            elif turns.size:
                self.nodes += self._nodes(statement, scope.take(turns))

    def _nodes(self, statement: Statement, scope: Scope) -> Iterator[Nodes]:
        """Those of each size apart."""
        name, args = _law_name(statement), self._arguments(statement, scope)
        law, (addresses, dims) = LAWS[name], self._target(statement, scope)
        if isinstance(law, ArrayLaw):
            sizes = np.unique(args[0].sizes)
            if len(sizes) > 1 and (law.rank or len(sizes) <= _MOST_SHAPES):
                for size in sizes:
                    yield from self._nodes(statement, scope.take(np.flatnonzero(args[0].sizes == size)))
                return
        x = Array(self.graph, ZERO, dims).squeezed()
        wanted = x.like(ZERO, law.dims(*args) if isinstance(law, ArrayLaw) else dims[:, :0])
        if x.rank and not wanted.rank:
            raise InputError(f"{name} gives one number, but the left side has {shape_text(dims[0])}: use a loop")
        check_sizes(x.dims, wanted.squeezed().dims)
        addresses = addresses.reshape(scope.count, -1)
        if (given := self.graph.known[addresses]).any() and not given.all() and name not in _PARTLY_OBSERVED:
            first = self.name_of(addresses[given][0])
            raise InputError(f"a node of {name} must be wholly observed or wholly missing, unlike {first}")
        if not (bounds := statement.bounds):
            yield from nodes_of(statement, name, addresses, args, self.graph)
            return
        if wanted.rank:
            raise InputError(f"{name} cannot be truncated or censored")
        if bounds.letter == "T" and not (isinstance(law, Law) and (law.below or name == "dflat")):
            raise InputError(f"{name} cannot be truncated with T")
        limits = self.scalar(bounds.lower, scope, MINUS_INFINITY), self.scalar(bounds.upper, scope, INFINITY)
        for nodes in nodes_of(statement, name, addresses, args, self.graph):
            yield nodes.within(*limits, truncating=bounds.letter == "T" and name != "dflat")

    def _check_used(self) -> None:
        defined = self.graph.known.copy()
        for addresses in self.targets.values():
            defined[addresses] = True
        for reference, addresses in self.used:
            if not defined[addresses].all():
                name = self.name_of(addresses[~defined[addresses]][0])
                why = "is missing in the data, and the model gives it no distribution"
                raise reference.place.error(f"{name} {why if reference.name in self._data else 'is never defined'}")
        for statement in self.source.data:
            if (unknown := ~self.graph.known[own := self.targets.get(statement, np.zeros(0, int))]).any():
                raise statement.place.error(f"{self.name_of(own[unknown][0])} does not follow from the data alone")
        self.used.clear()


def _attempt(source: Source, data: Mapping[str, np.ndarray]) -> Network | InputError:
    try:
        return Network(source, data)
    except InputError as error:
        return error
    except RecursionError:
        return InputError("too many of the model's variables are defined by ones that come after them", 0)


def build(text: str, data: Mapping[str, np.ndarray]) -> Network:
    """A range such as 1:N-1 is read in the one way that makes sense of the model. If both do, it is refused."""
    found, other = _attempt(source := syntax.parse(text), data), WinBugsReading(source)
    if other.places:
        second = _attempt(other.source, data)
        if isinstance(found, InputError):
            found = second
        elif isinstance(second, Network):
            raise min(other.places).error(
                "this range needs brackets: JAGS reads 2:N-1 as (2:N)-1 and WinBUGS as 2:(N-1), and both fit here"
            )
    if isinstance(found, InputError):
        raise found
    return found
