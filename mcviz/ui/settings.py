"""What the window remembers from one launch to the next."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSettings

from mcviz.core.errors import InputError
from mcviz.core.params import BURN_IN, UNLIMITED, Data, Number, parse_all
from mcviz.ui.tab import Tab
from mcviz.workspace.player import SETUP

_RECENT = 8
_SPEED = Number("speed", "", "", 1.0, 1, UNLIMITED)


def recall(key: str, default: Any) -> Any:
    """A damaged entry counts as none."""
    with suppress(ValueError):
        value = json.loads(str(QSettings().value(key)))
        if isinstance(value, type(default)):
            return value
    return default


def remember(key: str, value: Any) -> None:
    QSettings().setValue(key, json.dumps(value))


def recent_files() -> list[str]:
    return [path for path in recall("recent", []) if isinstance(path, str)]


def add_recent(path: Path) -> None:
    remember("recent", list(dict.fromkeys([str(path.resolve()), *recent_files()]))[:_RECENT])


def remember_tab(tab: Tab) -> None:
    """Users' data is not copied into the settings, so a tab that runs on some opens with its defaults."""
    if frame := tab.frame:
        snapshot = frame.snapshot
        declared = snapshot.spec.declared(snapshot.params)
        own_data = any(isinstance(d, Data) and snapshot.params[d.name] != d.default for d in declared)
        values = {d.name: snapshot.params[d.name] for d in declared if not isinstance(d, Data) and not own_data}
        setup = {"seed": snapshot.seed, "chains": frame.chains, "thin": frame.thin}
        view = {"speed": tab.speed, "sheet": tab.look.sheet, "notes": tab.notes_open, "table": tab.table_height}
        remember(f"tabs/{tab.entry.name}", {"values": values, "setup": {} if own_data else setup, **view})


def resume_tab(tab: Tab) -> None:
    """Start a tab as it was left, or with its defaults if those settings no longer hold."""
    kept = recall(f"tabs/{tab.entry.name}", {})
    try:
        tab.entry.spec.resolve(kept["values"])
        setup, speed = parse_all(list(SETUP.values()), kept["setup"]), _SPEED.parse(kept["speed"])
        sheet, table = kept["sheet"] and str(kept["sheet"]), kept["table"] and BURN_IN.parse(kept["table"])
    except (InputError, KeyError, TypeError):
        tab.begin(None, {}, {}, wanted=False)
        return
    tab.begin(None, kept["values"], setup, wanted=False)
    tab.set_speed(speed)
    tab.set_look(sheet=sheet)
    tab.table_height = table
    if kept.get("notes"):
        tab.toggle_notes()
