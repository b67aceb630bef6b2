"""How the user's data was read: what each column was taken for, what the user said of it, and what must be asked."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from mcviz.core.errors import InputError, UnknownName, listed, quote

IGNORED = "ignored"
DECIMALS = ("point", "comma")


@dataclass(frozen=True)
class Choices:
    """What the user has said. The names are those of the flags and of the library's keywords."""

    column: Mapping[str, str] = field(default_factory=dict)  # A role, by a column's name or its number from 1.
    decimal: str | None = None
    walkers: int | None = None
    follow: bool = False

    def given(self) -> dict[str, Any]:
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}

    def __bool__(self) -> bool:
        return bool(self.given())

    def __or__(self, later: "Choices") -> "Choices":
        # Later columns go last, so that they win over the same column under its number.
        earlier = {name: role for name, role in self.column.items() if name not in later.column}
        return replace(replace(self, **later.given()), column=earlier | dict(later.column))

    def flags(self) -> list[str]:
        words = [word for name, role in self.column.items() for word in ("--column", f"{name}={role}")]
        words += ["--decimal", self.decimal] if self.decimal else []
        return words + ["--walkers", str(self.walkers)] * bool(self.walkers) + ["--follow"] * self.follow

    def roles(self, names: Sequence[str], known: Sequence[str]) -> dict[int, str]:
        """The roles that were given, by the column's place among `names`, in the order in which they were given."""
        if not self.column:
            return {}
        places = {str(i + 1): i for i in range(len(names))} | {name.lower(): i for i, name in enumerate(names)}
        places |= {name: i for i, name in enumerate(names)}
        found = {}
        for name, role in self.column.items():
            if (place := places.get(name, places.get(name.lower()))) is None:
                raise UnknownName("column", name, names)
            spelt = {each.replace("-", ""): each for each in known} | {"ignore": IGNORED}
            if (key := role.lower().replace("-", "").replace("_", "")) not in spelt:
                raise UnknownName("role", role, known)
            found[place] = spelt[key]
        return found


class Pasted(str):
    """A table's own text, which is never taken for a path."""


class ReadAs(NamedTuple):
    """A value for a parameter that takes tables, with the way to read it."""

    source: Any
    choices: Choices


@dataclass(frozen=True)
class Reading:
    columns: Mapping[str, str]  # Each one's role, by its name.
    roles: Sequence[str]  # Those that a column may be given.
    decimal: str | None = None  # None where the numbers were never text.
    walkers: int | None = None  # None for data that are not chains.
    notes: Sequence[str] = ()
    choices: Choices = Choices()
    source: str | None = None  # The paths or the pasted text, while they can be read again.

    def __str__(self) -> str:
        """In one line."""
        parts = []
        for role in dict.fromkeys(self.columns.values()):
            parts.append(f"{listed(name for name, own in self.columns.items() if own == role)} as {role}")
        parts += [f"decimal {self.decimal}"] if self.decimal else []
        parts += [f"{self.walkers:,} walkers"] if (self.walkers or 1) > 1 else []
        return " ".join([f"Read {'; '.join(parts)}.", *self.notes])

    def contents(self) -> dict[str, Any]:
        """For saved files and JSON. Where the data came from stays out."""
        return {"columns": dict(self.columns), "decimal": self.decimal, "walkers": self.walkers, "notes": self.notes}

    @classmethod
    def restored(cls, stored: Mapping[str, Any]) -> "Reading":
        columns = {str(name): str(role) for name, role in stored["columns"].items()}
        decimal = stored["decimal"] if stored["decimal"] in DECIMALS else None
        walkers = stored["walkers"] if type(stored["walkers"]) is int and 0 < stored["walkers"] < 2**31 else None
        return cls(columns, list(dict.fromkeys(columns.values())), decimal, walkers, list(map(str, stored["notes"])))


class Question(InputError):
    """Data with more than one plausible reading. Its message names the flags that settle it."""

    def __init__(self, doubt: str, answers: Mapping[str, Choices]) -> None:
        self.doubt, self.answers = doubt, answers
        self.about: tuple[str, ReadAs] | None = None  # The parameter, and the value that raised the question.
        options = [f"{_typed(choices.flags())} ({label[0].lower()}{label[1:]})" for label, choices in answers.items()]
        super().__init__(f"{doubt}: give {' or '.join(options)}")

    def changes(self) -> dict[str, dict[str, ReadAs]]:
        """For each answer, the parameter's value that gives it."""
        name, (source, choices) = self.about or ("", ReadAs(None, Choices()))
        return {label: {name: ReadAs(source, choices | more)} for label, more in self.answers.items() if name}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return InputError, self.args  # As it crosses from another process.


def _typed(words: Iterable[str]) -> str:
    return " ".join(word if word.replace("=", "").replace("-", "_").isidentifier() or word.isdigit() else f'"{word}"'
                    for word in words)  # fmt: skip


def which_role(source: str, name: str, doubt: str, roles: Mapping[str, str]) -> Question:
    """A question about one column. `roles` has the label of each answer."""
    answers = {label: Choices({name: role}) for role, label in roles.items()}
    return Question(f"{source}: {quote(name)} {doubt}", answers)
