"""Parameters, declared once. Controls, flags, validation, saved files and reference docs follow from these."""

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal, InvalidOperation
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, NoReturn, Self, TypeVar, overload

from mcviz.core.errors import InputError, UnknownName, listed, quote

if TYPE_CHECKING:
    from mcviz.core.dataset import Dataset


T = TypeVar("T")


class Values(Mapping[str, Any]):
    """Checked parameter values: frozen, hashable, and readable as `p.size` or `p["size"]`.

    A subclass declares its parameters as class attributes, `size = Integer(…)`, so mypy knows their names and types.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        vars(self).update(values)

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("parameters change through set()")

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]

    def __iter__(self) -> Iterator[str]:
        return iter(vars(self))

    def __len__(self) -> int:
        return len(vars(self))

    def __hash__(self) -> int:
        return hash(frozenset(vars(self).items()))

    def __repr__(self) -> str:
        return repr(vars(self))


@dataclass(frozen=True)
class Param(Generic[T]):
    """`effect` says what a change does: start a new segment, restart the run, or only change what is shown."""

    label: str
    help: str
    default: T
    _: KW_ONLY
    name: str = ""  # In a subclass of Values, that of its attribute.
    effect: Literal["live", "restart", "view"] = "live"
    advanced: bool = False
    when: Callable[[Any], bool] = lambda p: True  # Whether it matters, given the other values.

    several = False  # Whether its flag takes several words, and may be repeated. `parse` gets one on each line.

    def __set_name__(self, owner: type, name: str) -> None:
        object.__setattr__(self, "name", name)

    @overload
    def __get__(self, values: Values, owner: type) -> T: ...
    @overload
    def __get__(self, values: object, owner: type) -> Self: ...
    def __get__(self, values: Any, owner: type) -> Any:
        return values[self.name] if isinstance(values, Values) else self

    def among(self, *values: T) -> Callable[[Values], bool]:
        """A `when` for another parameter, which matters only while this one has one of these values."""
        return lambda p: p[self.name] in values

    def unless(self, *values: T) -> Callable[[Values], bool]:
        return lambda p: p[self.name] not in values

    def parse(self, value: Any) -> Any:
        """Check a Python value or typed text, and return the value in its one canonical type."""
        raise NotImplementedError

    def restored(self, stored: Any) -> Any:
        """What `parse` is given for a value from a saved file."""
        return stored

    def combined(self, old: Any, new: Any) -> Any:
        """The value once `old` has been changed by `new`. Both are parsed."""
        return new

    def text(self, value: Any) -> str:
        """Text that `parse` reads back as exactly `value`."""
        return str(value)

    def show(self, value: Any) -> str:
        """Short text for captions and legends."""
        return self.text(value)

    @property
    def expects(self) -> str:
        """The valid values, in words."""
        return "text"

    def refuse(self, value: object) -> NoReturn:
        raise InputError(f"{self.name} must be {self.expects}, not {quote(value)}")


@dataclass(frozen=True)
class Number(Param[T]):
    """A real number from `low` to `high` inclusive. A comma or a point marks the decimals, in any locale."""

    low: float
    high: float
    _: KW_ONLY
    slider: tuple[float, float] | None = None  # Defaults to the valid range.
    log: bool = False
    marks: Mapping[str, float] = field(default_factory=dict)  # Special values, one click away.

    def parse(self, value: Any) -> Any:
        try:
            number = float(value.replace(",", ".").replace("−", "-") if isinstance(value, str) else value)
        except (TypeError, ValueError, OverflowError):
            self.refuse(value)
        if not self.low <= number <= self.high:
            self.refuse(value)
        return number + 0.0  # Minus zero would print as "-0".

    def text(self, value: Any) -> str:
        return repr(value).removesuffix(".0")

    def show(self, value: Any) -> str:
        return f"{value:.7g}"

    @property
    def expects(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Integer(Number[T]):
    """A whole number. "10000", "10,000", "10 000" and "1e4" are all ten thousand."""

    def parse(self, value: Any) -> Any:
        text = str(value).strip().replace("−", "-")
        if isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}([,.\s'])\d{3}(\1\d{3})*", text):
            if re.fullmatch(r"\d+\.000", text):
                raise InputError(f"{self.name} {quote(value)} is ambiguous: write it without the point")
            text = re.sub(r"\D", "", text)
        try:
            number = Decimal(text.replace(",", "."))
            if self.low <= number <= self.high and number == number.to_integral_value():
                return int(number)
        except InvalidOperation:
            pass
        self.refuse(value)

    def show(self, value: Any) -> str:
        return str(value)

    @property
    def expects(self) -> str:
        return f"a whole number from {int(self.low):,} to {int(self.high):,}"


@dataclass(frozen=True)
class Numbers(Param[tuple[Any, ...]]):
    """Up to `most` distinct values of `item`, sorted. As text: "16 32 64", or "2.1:2.4:13" for even spacing."""

    item: Number
    most: int

    def parse(self, value: Any) -> tuple[Any, ...]:
        numbers = []
        several = isinstance(value, Iterable) and not isinstance(value, str) and getattr(value, "ndim", 1) > 0
        for part in value if several else [value]:
            for word in self._words(part) if isinstance(part, str) else [part]:
                numbers += self._range(word) if ":" in str(word) else [self.item.parse(word)]
        if not 1 <= len(set(numbers)) <= self.most:
            raise InputError(f"{self.name} needs 1 to {self.most} values, not {len(set(numbers))}")
        return tuple(sorted(set(numbers)))

    def _words(self, text: str) -> list[str]:
        # A comma between digits is a decimal comma, unless that reading is impossible.
        listing = isinstance(self.item, Integer) or "." in text
        return [w for w in re.split(r"[\s;,]+" if listing else r",?[\s;]+", text) if w]

    def _range(self, word: str) -> list[Any]:
        if word.count(":") != 2:
            self.refuse(word)
        first, last, points = word.split(":")
        low, high = self.item.parse(first), self.item.parse(last)
        count = Integer("", "", 2, 2, self.most, name=f"the count in {self.name}").parse(points)
        return [self.item.parse(float(f"{low + (high - low) * i / (count - 1):.12g}")) for i in range(count)]

    def text(self, value: Any) -> str:
        if len(value) > 4:
            short = f"{self.item.text(value[0])}:{self.item.text(value[-1])}:{len(value)}"
            try:
                if self.parse(short) == value:
                    return short
            except InputError:
                pass
        return " ".join(map(self.item.text, value))

    @property
    def expects(self) -> str:
        return f"a list, or FIRST:LAST:COUNT, each {self.item.expects}"


@dataclass(frozen=True)
class Choice(Param[str]):
    """One of `options`, which maps each value to its label. A menu adds the `hints` of those that may mislead."""

    options: Mapping[str, str]
    hints: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def parse(self, value: Any) -> str:
        key = str(value).strip()
        for option in [key] if key in self.options else self.options:
            if key.lower().replace("_", "-") == option.lower().replace("_", "-"):
                return option
        raise UnknownName(self.name, value, self.options)

    def show(self, value: Any) -> str:
        return self.options[value]

    @property
    def expects(self) -> str:
        return "one of " + ", ".join(self.options)


@dataclass(frozen=True)
class Flag(Param[bool]):
    """Yes or no."""

    def parse(self, value: Any) -> bool:
        word = str(value).strip().lower()
        if word not in ("yes", "true", "on", "1", "no", "false", "off", "0"):
            self.refuse(value)
        return word in ("yes", "true", "on", "1")

    def text(self, value: Any) -> str:
        return "yes" if value else "no"

    @property
    def expects(self) -> str:
        return "yes or no"


@dataclass(frozen=True)
class Text(Param[str]):
    """One line of text. `check` raises InputError, with a position where it can give one."""

    check: Callable[[str], object] = lambda text: None

    def parse(self, value: Any) -> str:
        if not isinstance(value, str):
            self.refuse(value)
        self.check(value)
        return str(value)  # Not NumPy's own kind of text.


@dataclass(frozen=True)
class Expression(Text):
    """A formula, which may have several lines and comments."""

    def one_line(self, value: str) -> str:
        return re.sub(r"\s*(#.*|[\r\n])(\s|#.*)*", " ", value).strip()

    def show(self, value: Any) -> str:
        line = self.one_line(value)
        return line if len(line) <= 500 else f"{line[:499]}…"


class CodeText(str):
    """A program's text, which is never taken for a path. `path` is the file that it was read from, if any."""

    path: str | None = None


@dataclass(frozen=True)
class Code(Param[str]):
    """A program, given as a path or as its text, which has a brace or several lines. It is not compiled here."""

    read: Callable[[str], str]
    patterns: str  # For the file dialog.

    def parse(self, value: Any) -> CodeText:
        if isinstance(value, CodeText):
            return value
        if not isinstance(value, str | os.PathLike) or value == "":
            self.refuse(value)
        if isinstance(value, str) and re.search(r"[{\n]|<-| ~ ", value) and not os.path.isfile(value):  # noqa: PTH113
            return CodeText(value)
        code = CodeText(self.read(os.fspath(value)))
        code.path = str(Path(value).resolve())
        return code

    def restored(self, stored: Any) -> CodeText:
        return CodeText(stored) if isinstance(stored, str) else self.refuse(stored)

    def text(self, value: Any) -> str:
        return getattr(value, "path", None) or str(value)

    def show(self, value: Any) -> str:
        """The title in its opening comment. Unlike the file's name, that is the same once the run has been saved."""
        title = re.match(r"\s*#+ *(\w[^\n:]{0,39}?)\.? *[:\n]", value)
        return title[1] if title else "your own"

    @property
    def expects(self) -> str:
        return f"a file: {self.patterns}"


@dataclass(frozen=True)
class Names(Param[tuple[str, ...]]):
    """Names in the order given, each with any subscripts. As text: "mu theta Y[26,2]", or with commas between."""

    several = True

    def parse(self, value: Any) -> tuple[str, ...]:
        parts = [value] if isinstance(value, str) else [] if value is None else value
        if not isinstance(parts, Iterable):
            self.refuse(value)
        names = []
        for part in sorted(parts, key=str) if isinstance(parts, set | frozenset) else parts:
            if not isinstance(part, str):
                self.refuse(part)
            for word in re.findall(r"[^\s,;\[]++(?:\s*+\[[^\[\]]*+\])?|[^\s,;]", part):
                if not re.fullmatch(r"[^\W\d][\w.]*(\[.*\])?", name := "".join(word.split())):
                    self.refuse(part)
                names.append(name)
        return tuple(dict.fromkeys(names))

    def text(self, value: Any) -> str:
        return " ".join(value)

    def show(self, value: Any) -> str:
        return listed(value) or "automatic"

    @property
    def expects(self) -> str:
        return "names, such as mu theta b[1:3]"


class Overrides(Mapping[str, float]):
    """Numbers by name, frozen and hashable. As a change it replaces all earlier ones, where a dict adds to them."""

    def __init__(self, numbers: Mapping[str, float] | None = None) -> None:
        self._numbers = dict(sorted((numbers or {}).items()))

    def __getitem__(self, name: str) -> float:
        return self._numbers[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __hash__(self) -> int:
        return hash(tuple(self._numbers.items()))

    def __repr__(self) -> str:
        return repr(self._numbers)


class _FurtherOverrides(Overrides):
    """Those that have yet to be added to the earlier ones."""


@dataclass(frozen=True)
class Constants(Param[Overrides]):
    """Finite numbers by name. As text: "delta=2 alpha=1"."""

    several = True

    def parse(self, value: Any) -> Overrides:
        given = value
        if isinstance(value, str):
            first, *rest = re.split(r"(?<![^\s,;])([^\s,;=]+)\s*=", value)
            if first.strip():
                self.refuse(value)
            given = {name: number.strip().rstrip(",;") for name, number in zip(rest[::2], rest[1::2], strict=True)}
        if not isinstance(given, Mapping) or not all(isinstance(name, str) for name in given):
            self.refuse(value)
        numbers = {name: Number("", "", 0.0, -1e300, 1e300, name=name).parse(given[name]) for name in given}
        return Overrides(numbers) if type(value) is Overrides else _FurtherOverrides(numbers)

    def restored(self, stored: Any) -> Overrides:
        return Overrides(self.parse(stored))

    def combined(self, old: Any, new: Any) -> Overrides:
        return Overrides({**old, **new}) if isinstance(new, _FurtherOverrides) else new

    def text(self, value: Any) -> str:
        return " ".join(f"{name}={number!r}".removesuffix(".0") for name, number in value.items())

    def show(self, value: Any) -> str:
        return ", ".join(f"{name} = {number:.7g}" for name, number in value.items()) or "none"

    @property
    def expects(self) -> str:
        return "NAME=NUMBER, any number of times"


@dataclass(frozen=True)
class Formulas(Param[str]):
    """Definitions such as "ld50 = -alpha/beta", in a list or between semicolons. A spec checks them, by its columns."""

    several = True

    def parse(self, value: Any) -> str:
        from mcviz.core.derivation import definitions  # NumPy would slow down --help.

        if isinstance(value, Mapping):
            value = [f"{name} = {text}" for name, text in value.items()]
        parts = [value] if isinstance(value, str) else [] if value is None else value
        if not isinstance(parts, list | tuple) or not all(isinstance(part, str) for part in parts):
            self.refuse(value)
        return "; ".join(dict.fromkeys(definitions("\n".join(parts))))

    @property
    def expects(self) -> str:
        return "NAME = EXPRESSION, any number of times"


@dataclass(frozen=True)
class Level(Number[float]):
    """That of the credible interval in a summary. A model that shows it elsewhere too may declare it itself."""


@dataclass(frozen=True)
class Data(Param[Any]):
    """The user's own data: a file's path, a mapping of arrays or a Dataset. The default may be None.

    Every source passes through `check`, which returns the data in canonical form. With `columns` and
    `read_text` the window edits the data as a table: pastes and edited cells arrive as delimited text.
    """

    read: Callable[[str], "Dataset"]
    check: Callable[["Dataset"], "Dataset"]
    patterns: str  # For the file dialog, such as "Tables (*.csv *.txt)".
    _: KW_ONLY
    columns: Sequence[str] = ()
    read_text: Callable[[str], "Dataset"] | None = None

    @property
    def editable(self) -> bool:
        return bool(self.columns)

    def parse(self, value: Any) -> "Dataset | None":
        from mcviz.core.dataset import Dataset  # NumPy would slow down --help.

        if value is None:
            return self.default
        if isinstance(value, str | os.PathLike):
            value = self.read(os.fspath(value))
        elif isinstance(value, Mapping):
            try:
                value = Dataset("your data", value)
            except ValueError:
                raise InputError(f"{self.name} must hold plain arrays of numbers or text") from None
        elif not isinstance(value, Dataset):
            self.refuse(value)
        return self.check(value)

    def text(self, value: Any) -> str:
        return "" if value is None else value.path or value.name

    def show(self, value: Any) -> str:
        return "none" if value is None else value.name

    @property
    def expects(self) -> str:
        return f"a file: {self.patterns}"


@cache
def declarations(kind: type[Values]) -> tuple[Param, ...]:
    """The parameters of a subclass of Values in the order of their declaration, inherited ones first."""
    attributes = {name: value for base in reversed(kind.__mro__) for name, value in vars(base).items()}
    return tuple(value for value in attributes.values() if isinstance(value, Param))


def parse_all(declared: Sequence[Param], given: Mapping[str, Any]) -> dict[str, Any]:
    """Check each given value against its declaration."""
    params = {param.name: param for param in declared}
    for name in given:
        if name not in params:
            raise UnknownName("parameter", name, params)
    return {name: params[name].parse(value) for name, value in given.items()}


MOST_STEPS = 10**15  # Below 2⁵³, so a float holds any step exactly.
SEED: Number = Integer("Seed", "The same seed and settings give the same trace.", 1, 0, 2**63 - 1, name="seed")
STEPS: Number = Integer("Steps", "How many steps to run.", 10_000, 0, MOST_STEPS, name="steps")
CHAINS: Number = Integer("Chains", "Chains run side by side, from dispersed starts.", 1, 1, 8, name="chains")
THIN: Number = Integer("Thin", "Record only every k-th step.", 1, 1, 10**9, slider=(1, 1000), log=True, name="thin")
BURN_IN: Number = Integer("Burn-in", "Steps left out at the start of the segment.", None, 0, MOST_STEPS, name="burn_in")
MEMORY: Number = Number("Memory", "The trace's memory budget in MiB.", 1024.0, 0.001, 2**20, name="memory")
TARGET: Number = Number("Target MCSE", "Run until the Monte Carlo error is below this.", None, 1e-12, 1e12, name="mcse")
SECONDS: Number = Number("Seconds", "A time that was measured, as read from a file.", 0.0, 0, 1e12, name="seconds")
UNLIMITED = math.inf  # As a speed.

# What every summary can be asked for.
DERIVE = Formulas("Derive", "Further quantities, such as ld50 = -alpha/beta, or beta > 0.", "", name="derive",
                  effect="view", advanced=True)  # fmt: skip
LEVEL = Level("Credible level", "The probability inside the interval.", 0.95, 0.01, 0.9999, slider=(0.5, 0.99),
              name="level", effect="view", advanced=True)  # fmt: skip
PAIR = Text("Pair with", "Up to five quantities, or an array, that the pairs plot sets against the selected one.", "",
            name="pair", effect="view")  # fmt: skip
INTERVAL = Choice("Interval", "Which interval the table gives. Setting the level adds the errors of its ends.", "plain",
                  {"plain": "Equal tails", "equal-tailed": "Equal tails, with errors", "hdi": "Highest density"},
                  name="interval", effect="view", advanced=True)  # fmt: skip
