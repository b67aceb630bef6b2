"""What a run records: the nodes that were asked for, or else a useful choice of them, and the deviance."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mcviz.compiler import flow
from mcviz.compiler.bugs.lowering import Variable, suggestion
from mcviz.compiler.bugs.scalar_laws import LEAST, NEAR_ONE
from mcviz.compiler.expression import ZERO, addends, apply, evaluate, load, rebuilt, table, total, walk
from mcviz.compiler.graph import Family
from mcviz.compiler.loops import Loop, Plan, Write, assign
from mcviz.core.errors import InputError, quote
from mcviz.sim.bugs.posterior import Posterior, fused

DEVIANCE = "deviance"
MOST_MONITORED = 100_000
_USUAL, _USUAL_FORMULAS = 1000, 200  # Columns chosen unasked: in all, and up to which vectors of formulas are added.


def _elements(variable: Variable, request: str, subscripts: str | None) -> np.ndarray:
    if subscripts is None:
        return variable.addresses
    parts = [re.fullmatch(r"(?:(\d{1,9})(?::(\d{1,9}))?)?", part) for part in subscripts.split(",")]
    ranges = [
        range(int(m[1] or 1), int(m[2] or m[1] or size) + 1)
        for m, size in zip(parts, variable.shape, strict=False)
        if m
    ]
    fits = all(each and each[0] >= 1 and each[-1] <= size for each, size in zip(ranges, variable.shape, strict=False))
    if not (fits and len(ranges) == len(parts) == len(variable.shape)):
        whole = ",".join(f"1:{size}" for size in variable.shape)
        raise InputError(f"cannot monitor {quote(request)}: it is not a part of {variable.name}[{whole}]")
    return variable.addresses.reshape(variable.shape, order="F")[np.ix_(*(np.array(r) - 1 for r in ranges))].ravel("F")


class Monitors:
    """`names` and `addresses` are the columns, and `plan` brings them up to date after the updates."""

    def __init__(self, posterior: Posterior, requests: Sequence[str]) -> None:
        self._posterior, network, graph = posterior, posterior.network, posterior.graph
        self._changing = np.zeros(graph.size, bool)
        for addresses in network.targets.values():
            self._changing[addresses] = ~graph.known[addresses]
        self._counted = [nodes for nodes in network.nodes if nodes.observed and nodes.counted and nodes.law]
        self.has_deviance = bool(self._counted) and DEVIANCE not in network.variables
        columns: dict[str, int] = {}
        deviance = graph.allocate(1, 0.0)
        for request in requests or self._usual():
            if request == DEVIANCE and self.has_deviance:
                columns[DEVIANCE] = deviance[0]
            else:
                variable, addresses = self._requested(request)
                if len(columns) + len(addresses) > MOST_MONITORED:
                    raise InputError(f"cannot monitor {quote(request)}: the limit is {MOST_MONITORED:,} nodes in all")
                columns |= dict(zip(variable.elements(addresses), addresses.tolist(), strict=True))
        if not columns:
            raise InputError("the model has nothing to sample: every node is known from the data", 0)
        self.has_deviance &= DEVIANCE in columns
        self.names, self.addresses = list(columns), np.array(list(columns.values()))
        densities = [nodes.density for nodes in self._counted if self.has_deviance]
        wanted = np.append(self.addresses[self.addresses != deviance[0]], flow.inputs(*densities))
        stages = posterior.flow.stages(posterior.flow.upstream(wanted) & ~posterior.needed)
        self.plan = flow.forward([(list(map(self._unclamped, families)), turns) for families, turns in stages])
        self.plan += self._deviance(deviance) if self.has_deviance else []

    def _unclamped(self, family: Family) -> Family:
        """An underflow is held inside its support. Its logarithm is unknown, and is recorded as infinite."""
        if family.value.random or not any(part.op in ("log", "log1m", "ndtri") for part in walk(family.value)):
            return family
        edge = f"if(a == {LEAST!r}, 0, if(a == {NEAR_ONE!r}, 1, a))"
        changed = rebuilt([family.value], lambda part: apply(edge, part) if part.op == "load" else part)
        return replace(family, value=changed[0])

    @np.errstate(invalid="ignore")  # Impossible data are refused later, at their line.
    def _deviance(self, address: np.ndarray) -> Plan:
        """Minus twice the log-density of the observed nodes."""
        loops, constant = [], 0.0
        for nodes in self._counted:
            parts = [part for part in addends(nodes.density) if part.op != "require"]
            constant += evaluate(total(part for part in parts if part.constant), np.zeros(0), nodes.count).sum()
            if (rest := total(part for part in parts if not part.constant)) is not ZERO:
                loops.append(Loop(nodes.count, [Write(load(address), rest * -2, "+")]))
        return assign(address, table(-2 * constant)) + fused(loops)

    def _requested(self, request: str) -> tuple[Variable, np.ndarray]:
        """Of a whole variable, only the elements that change, if any do."""
        network, match = self._posterior.network, re.fullmatch(r"([^\[\]]+)(?:\[(.*)\])?", request)
        if not match or match[1] not in network.variables:
            known = [*network.variables, *[DEVIANCE] * self.has_deviance]
            hint = suggestion(match[1] if match else request, known)
            raise InputError(f"cannot monitor {quote(request)}: the model has no such node{hint}")
        addresses = _elements(variable := network.variables[match[1]], request, match[2])
        changing = self._changing[addresses]
        if not (chosen := addresses[changing if changing.any() else network.graph.known[addresses]]).size:
            raise InputError(f"cannot monitor {quote(request)}: it is never defined")
        return variable, chosen

    def _usual(self) -> list[str]:
        """The small before the large, and stochastic nodes before vectors of formulas. Scalars are listed first."""
        network = self._posterior.network
        sizes = {name: int(self._changing[variable.addresses].sum()) for name, variable in network.variables.items()}
        random = {nodes.statement.target.name for nodes in network.nodes}
        chosen, count = [], 0
        for name in sorted(sizes, key=lambda name: (name not in random and sizes[name] > 1, sizes[name])):
            if sizes[name] and count + sizes[name] <= (
                _USUAL if name in random or sizes[name] == 1 else _USUAL_FORMULAS
            ):
                chosen.append(name)
                count += sizes[name]
        if not chosen and (large := [name for name in sizes if sizes[name]]):
            variable = network.variables[min(large, key=sizes.__getitem__)]
            chosen = variable.elements(variable.addresses[self._changing[variable.addresses]][:_USUAL])
        return [
            *sorted(chosen, key=lambda name: sizes.get(name, 2) > 1),
            *[DEVIANCE] * (self.has_deviance and bool(chosen)),
        ]
