"""The arrays in an R dump or a BUGS list. Nothing is executed: only the functions of `r_functions` are known."""

import inspect
from collections.abc import Iterator
from typing import Any

import numpy as np
from lark import Token, Tree

from mcviz.core.errors import InputError, UnknownName, quote
from mcviz.files.model_data.arrays import Arrays, collect, place
from mcviz.files.model_data.limits import DEEPEST, MOST_NAMES, MOST_VALUES, check_count
from mcviz.files.model_data.plain_numbers import read_numbers
from mcviz.files.model_data.r_functions import FUNCTIONS, JOINING, List, Value, flat, numbers, seq, shaped
from mcviz.files.model_data.r_syntax import parse

Arguments = list[tuple[str | None, Value]]

_CONSTANTS = {"TRUE": 1.0, "T": 1.0, "FALSE": 0.0, "F": 0.0, "Inf": np.inf, "pi": np.pi, "NULL": []}
_CONSTANTS |= dict.fromkeys(("NA", "NaN", "NA_real_", "NA_integer_", "NA_character_"), np.nan)
_RESERVED = _CONSTANTS.keys() - {"T", "F", "pi"}  # R lets those three be assigned.
_OPERATORS = {"+": np.add, "-": np.subtract, "−": np.subtract, "*": np.multiply, "/": np.divide, "^": np.power}
_KEYWORDS = {"from": "from_", "length": "length_out", "length.out": "length_out", "len": "length_out"}
_MOST_MADE = 5 * MOST_VALUES  # With those on the way to a result, which bounds the time and the memory.


def _name(token: Any) -> str:
    return str(token) if token.type == "NAME" else token[1:-1]


def _size(value: Value, depth: int = 0) -> int:
    if depth > DEEPEST:
        raise InputError(f"this is nested more than {DEEPEST} deep")
    # A member costs more time than a number does.
    return sum(100 + _size(each, depth + 1) for _, each in value.members) if isinstance(value, List) else value.size


def _operate(left: Value, sign: str, right: Value) -> np.ndarray:
    if sign == ":":
        return seq(left, right)
    left, right = numbers(left), numbers(right)
    if left.shape != right.shape and min(left.size, right.size) != 1:
        raise InputError(f"the two sides of {sign} differ in size")
    return np.asarray(_OPERATORS[sign](left, right))


def _structure(arguments: Arguments, in_bugs: bool) -> Value:
    """Of the attributes, only the dimensions matter. A factor is already its codes."""
    named = dict(reversed(arguments))
    if (data := named.get(".Data", named.get(None))) is None:
        raise InputError("structure needs its values, as .Data")
    dim = named.get(".Dim", named.get("dim"))
    if dim is None and not isinstance(data, List):
        for name in named:
            if name and name.lower().strip(".") in ("dim", "dims"):
                raise UnknownName("attribute", name, [".Dim", "dim"])
        if sum(name is None for name, _ in arguments) > (".Data" not in named):
            raise InputError("structure needs its values in one c(…), and its dimensions as .Dim")
    if isinstance(data, List) and (names := named.get(".Names", named.get("names"))) is not None:
        return List([(str(name), value) for name, (_, value) in zip(flat(names), data.members, strict=False)])
    return data if dim is None else shaped(data, dim, by_rows=in_bugs and ".Data" in named)


def _apply(name: str, arguments: Arguments) -> Value:
    """Arguments are matched as in R: by name first, and the others in order."""
    signature = inspect.signature(function := FUNCTIONS[name])
    given: dict[str, Value] = {}
    for key, value in arguments:
        if key:
            keyword = key if key in signature.parameters else _KEYWORDS.get(key, key)
            if keyword not in signature.parameters or keyword in given:
                raise InputError(f"{name} cannot take {quote(key)} here")
            given[keyword] = value
    unnamed, free = [value for key, value in arguments if not key], [p for p in signature.parameters if p not in given]
    given |= dict(zip(free, unnamed, strict=False))
    needed = (key for key, parameter in signature.parameters.items() if parameter.default is parameter.empty)
    if len(unnamed) > len(free) or not all(key in given for key in needed):
        raise InputError(f"{name} has too {'many' if len(unnamed) > len(free) else 'few'} arguments")
    return function(**given)


class _Reader:
    def __init__(self) -> None:
        self.assigned: dict[str, Value] = {}
        self.in_bugs = False  # Within a list that stands alone, as BUGS has it.
        self.position = 0  # Of what is being worked out.
        self._made = 0

    def value(self, node: Any, depth: int = 0) -> Value:
        if depth > DEEPEST:
            raise InputError(f"this is nested more than {DEEPEST} deep")
        value = self._word(node) if isinstance(node, Token) else getattr(self, f"_{node.data}")(node, depth + 1)
        self._made += _size(value)
        if self._made > _MOST_MADE:
            check_count(self._made)
        return value

    def _word(self, token: Any) -> Value:
        self.position = token.start_pos
        if token.type == "NUMBER":
            return np.array(float(token.removesuffix("L")))
        if token.type == "RUN":
            check_count(token.count(","))
            return read_numbers(token)
        if token.type == "STRING":
            return np.array(_name(token), object)
        if (name := _name(token)) in self.assigned and name not in _RESERVED:
            return self.assigned[name]
        if name not in _CONSTANTS:
            raise InputError(f"{quote(name)} is not a number, NA, or a name that is assigned above")
        return np.array(_CONSTANTS[name])

    def _unary(self, node: Any, depth: int) -> Value:
        return _operate(np.array(0.0), node.children[0], self.value(node.children[1], depth))

    def _binary(self, node: Any, depth: int) -> Value:
        left, sign, right = node.children
        operands = self.value(left, depth), self.value(right, depth)
        self.position = sign.start_pos
        return _operate(operands[0], sign, operands[1])

    def _call(self, node: Any, depth: int) -> Value:
        name, *children = node.children
        self.position = name.start_pos
        if name not in (*JOINING, *FUNCTIONS, "list", "data.frame", "structure"):
            raise InputError(f"the function {quote(name)} cannot be used in data: write out its result with dump()")
        arguments: Arguments = []
        for child in children:
            if isinstance(child, Tree) and child.data == "named":
                arguments.append((_name(child.children[0]), self.value(child.children[1], depth)))
            elif getattr(child, "type", "") == "RUN" and name != "c":  # Only there are its numbers as good as one.
                if child.count(",") > MOST_NAMES:
                    raise InputError(f"{name} has too many arguments: put the numbers in c(…)")
                arguments += [(None, np.array(number)) for number in flat(self.value(child, depth))]
            else:
                own = name == "data.frame" and child in self.assigned  # data.frame(x, y) names its columns so.
                arguments.append((str(child) if own else None, self.value(child, depth)))
        self.position = name.start_pos
        if name in JOINING:
            return JOINING[name](*(value for _, value in arguments))
        if name == "structure":
            return _structure(arguments, self.in_bugs)
        if name in FUNCTIONS:
            return _apply(str(name), arguments)
        return List([(key, value) for key, value in arguments if key not in ("stringsAsFactors", "row.names")])


def _named(value: Value, name: str | None = None, depth: int = 0) -> Iterator[tuple[str, np.ndarray]]:
    """A list stands for its members, whatever it is called itself."""
    if not isinstance(value, List):
        if name is None:
            raise InputError("each value needs a name, as in list(N = 3) or N <- 3")
        yield name, value
    elif depth > 1:
        raise InputError("lists cannot be nested so deeply")
    else:
        for key, member in value.members:
            yield from _named(member, key, depth + 1)


def _sets(value: Value, name: str | None) -> list[Arrays]:
    """A list of nothing but lists is a set for each."""
    members = value.members if isinstance(value, List) else []
    several = members and all(isinstance(member, List) for _, member in members)
    return [collect(_named(member)) for _, member in members] if several else [collect(_named(value, name))]


def read_r(text: str, source: str) -> list[Arrays]:
    """A set for each list, and a last one for the assignments of arrays."""
    reader, sets, total = _Reader(), [], 0
    assigned: Arrays = {}
    statements: Any = parse(text, source).children
    try:
        for statement in statements:
            first, reader.in_bugs = statement.children[0], statement.data == "call"
            with np.errstate(all="ignore"):  # As in R, 1/0 is Inf.
                value = reader.value(statement if reader.in_bugs else statement.children[1])
            reader.position = first.start_pos
            check_count(total := total + _size(value))
            found = _sets(value, None if reader.in_bugs else _name(first))
            if isinstance(value, List):
                sets += found
            else:
                earlier = [(name, assigned[name]) for name in found[0] if name in assigned]
                assigned |= collect([*earlier, *found[0].items()]) if earlier else found[0]
            if not reader.in_bugs:
                reader.assigned[_name(first)] = value
    except InputError as error:
        raise InputError(f"{place(text, source, reader.position)}: {error}", reader.position) from None
    return [*sets, assigned] if assigned else sets
