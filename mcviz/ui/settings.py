"""What the window remembers from one launch to the next."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

_RECENT = 8  # Files in the menu.


def recall() -> dict[str, Any]:
    """A damaged entry counts as none."""
    stored, found = QSettings(), {}
    for key in stored.allKeys():
        with suppress(ValueError):
            found[key] = json.loads(str(stored.value(key)))
    return found


def remember(values: Mapping[str, Any]) -> None:
    for key, value in values.items():
        QSettings().setValue(key, json.dumps(value))


def recent_files() -> list[str]:
    paths = recall().get("recent")
    return [path for path in paths if isinstance(path, str)] if isinstance(paths, list) else []


def add_recent(path: Path) -> None:
    remember({"recent": list(dict.fromkeys([str(path.resolve()), *recent_files()]))[:_RECENT]})
