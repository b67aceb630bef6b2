"""Whether a full conditional is normal, gamma or beta, from the way in which its logarithm depends on the node.

No table of conjugate pairs is needed. Each part of an expression is a sum of multiples of some functions of the node
x: its powers, log x and log(1 − x). A blanket that has only x and x² is normal, whatever its distributions are called.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mcviz.compiler.bugs.nodes import Nodes
from mcviz.compiler.expression import INFINITY, ONE, ZERO, Expr, candidates, reads, walk
from mcviz.core.formula import COMPARISONS
from mcviz.sim.bugs.posterior import Blanket

# With the powers of x: the logarithms, and the conditions x > 0 and x ≤ 1, which must add nothing to its own support.
_LOG, _LOG1M, _POSITIVE, _BELOW_ONE, _OTHER = "log", "log1m", "positive", "below one", "other"
_FAMILIES: dict[str, set[object]] = {
    "normal": {0, 1, 2}, "gamma": {0, 1, _LOG, _POSITIVE}, "beta": {0, _LOG, _LOG1M, _POSITIVE, _BELOW_ONE},
    "dirichlet": {0, _LOG, _POSITIVE},
}  # fmt: skip
_ROUNDS = 5  # In which the forms of formulas that define each other must settle.


class Form(NamedTuple):
    basis: frozenset
    single: bool = False  # In each instance it is a multiple of just one power.
    bare: bool = False  # In each instance it is x itself, or constant.


def _form(*basis: object) -> Form:
    return Form(frozenset(basis))


_CONSTANT, _NODE, _UNKNOWN = Form(frozenset([0]), True, True), Form(frozenset([1]), True, True), _form(_OTHER)


def _either(forms: Iterable[Form]) -> Form:
    bases, singles, bares = zip(*forms, strict=True)
    return Form(frozenset().union(*bases), all(singles), all(bares))


def _times(a: Form, b: Form) -> Form:
    if _CONSTANT in (a, b):
        return (b if a == _CONSTANT else a)._replace(bare=False)
    if any(isinstance(each, str) for each in a.basis | b.basis) or len(a.basis) * len(b.basis) > 16:
        return _UNKNOWN
    return Form(frozenset(i + j for i in a.basis for j in b.basis), a.single and b.single)


def _power(a: Form, exponent: float) -> Form:
    if a.single:
        return Form(frozenset(each * exponent for each in a.basis), True)
    return _times(a, a) if exponent == 2 else _UNKNOWN


def _of_operation(part: Expr, args: list[Form]) -> Form:
    op, first = part.op, args[0]
    if op in ("+", "-"):
        return _form(*_either(args).basis)
    if op in ("*", "times0", "/"):
        return _times(first, _power(args[1], -1) if op == "/" and args[1] != _CONSTANT else args[1])
    if op == "sqrt" or (op == "^" and part.args[1].op == "number"):
        return _power(first, 0.5 if op == "sqrt" else part.args[1].data)
    if op == "if" and first == _CONSTANT:
        return _either(args[1:])
    if op == "log" and first.single:
        return _form(0, _LOG)
    if op == "log1m" and first.bare:
        return _form(0, _LOG1M)
    if op in (">", ">=") and first.single and part.args[1] is ZERO:
        return _form(_OTHER, _POSITIVE)
    if op == "<=" and first.bare and part.args[1] is ONE:
        return _form(_OTHER, _BELOW_ONE)
    return _UNKNOWN


class _Forms:
    def __init__(self, blanket: Blanket) -> None:
        self._blanket, self._forms = blanket, [_CONSTANT, _NODE]
        self._kinds = np.zeros(len(blanket.reach), np.int32)  # For each address, the number of its form.
        self._kinds[blanket.addresses] = 1
        for families, turns in blanket.stages:
            for left in reversed(range(1 if turns is None else _ROUNDS)):
                before = self._kinds.copy() if turns is not None else None
                for family in families:
                    form = self.of(family.value, family.how == "=")
                    form = form if family.how == "=" else _form(*form.basis) if family.how == "+" else _UNKNOWN
                    self._forms += [form] * (form not in self._forms)
                    self._kinds[family.targets] = self._forms.index(form)
                if before is None or (before == self._kinds).all():
                    break
                if not left:
                    self._forms.append(_UNKNOWN)
                    self._kinds[np.concatenate([family.targets for family in families])] = len(self._forms) - 1

    def of(self, value: Expr, alone: bool = True) -> Form:
        active = [read for read in reads(value) if self._blanket.varies(read)]
        found: dict[Expr, Form] = {}
        for part in walk(value):
            args = [found[arg] for arg in part.args]
            if part in active and all(arg == _CONSTANT for arg in args):
                kinds = np.flatnonzero(np.bincount(self._kinds[candidates(part)].ravel()))
                # Where there are several, each may be another node than the one being updated.
                found[part] = _either([*(self._forms[k] for k in kinds), *[_CONSTANT] * (len(active) > 1 or not alone)])
            elif all(arg == _CONSTANT for arg in args):
                found[part] = _CONSTANT
            elif part.op == "log" and (chance := part.args[0]).op == "chance":
                plain = found[chance.args[0]] == _CONSTANT and found[chance.args[1]].bare
                found[part] = _form(0, _LOG, _LOG1M) if plain else _UNKNOWN
            elif part.op == "require" and args[0].basis - {_OTHER} and part.args[0].op in COMPARISONS:
                found[part] = _form(*args[0].basis - {_OTHER})
            else:
                found[part] = _of_operation(part, args)
        return found[value]


def _only_own_walls(blanket: Blanket, own: list[Nodes]) -> bool:
    for term in blanket.terms:
        limits = blanket.moves(term.nodes.lower) or blanket.moves(term.nodes.upper)
        if term.wall is not ZERO and (limits or term.nodes not in own):
            return False
    return True


def _is_wishart(blanket: Blanket, nodes: Nodes) -> bool:
    """Whether each is nothing but the whole precision of some normal vectors."""
    own = np.zeros(len(blanket.reach), bool)
    own[nodes.addresses] = True
    for term in blanket.terms:
        moving = [i for i, value in enumerate(term.nodes.values) if blanket.moves(value)]
        if term.nodes is nodes and not moving:
            continue
        if term.nodes.name != "dmnorm" or moving != [1] or term.nodes.args[1].sizes[0] != nodes.addresses.shape[1]:
            return False
        precision = term.nodes.values[1]
        if precision.op not in ("load", "pick") or not own[candidates(precision)].all():
            return False
    return True


def family_of(blanket: Blanket, own: list[Nodes]) -> str:
    """The family of the full conditional of each of these nodes, or of all together if normal. Empty if none."""
    first = own[0]
    if any(nodes.discrete for nodes in own) or not _only_own_walls(blanket, own):
        return ""
    if first.name == "dwish":
        return "wishart" if _is_wishart(blanket, first) else ""
    forms = _Forms(blanket)
    basis = set().union(*(forms.of(term.density).basis for term in blanket.terms))
    supports = {(ZERO, INFINITY): "gamma", (ZERO, ONE): "beta"}
    tried = ["dirichlet"] if first.name == "ddirch" else [supports.get((first.lower, first.upper), "normal"), "normal"]
    return next((name for name in tried if basis <= _FAMILIES[name] and (name != "normal" or 2 in basis)), "")
