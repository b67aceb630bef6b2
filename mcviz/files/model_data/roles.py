"""What the columns of a model's data are taken for, over all the tables that it comes from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from mcviz.core.reading import IGNORED, Choices, Reading

NUMBER, FACTOR = "number", "factor"
ROLES = (NUMBER, FACTOR, IGNORED)


@dataclass
class Tables:
    """It hands each table the user's choices, and collects how each was read."""

    choices: Choices
    _columns: dict[str, str] = field(default_factory=dict)
    _decimal: str | None = None

    def given(self, names: Sequence[str]) -> dict[int, str]:
        """A name that this table lacks may be another's."""
        known = {*map(str.lower, names), *map(str, range(1, len(names) + 1))}
        own = {name: role for name, role in self.choices.column.items() if name.lower() in known}
        return Choices(own).roles(names, ROLES)

    def note(self, columns: Mapping[str, str], decimal: str) -> None:
        self._columns |= columns
        self._decimal = decimal if self._decimal != "comma" else "comma"

    def reading(self) -> Reading | None:
        """None if there was no table."""
        self.choices.roles(list(self._columns), ROLES)  # Each name must have been some table's.
        return Reading(self._columns, ROLES, self._decimal) if self._columns else None
