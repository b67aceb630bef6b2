"""Shortcuts as this system spells them. Qt gives "Ctrl" to macOS's Command key, but only in shortcuts, not in text."""

import re
import sys

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

MAC = sys.platform == "darwin"
PRESENT = "Ctrl+Meta+F" if MAC else "F11"  # macOS keeps F11 for itself.
_MAC_NAMES = {"Ctrl": "⌘", "Shift": "⇧", "Meta": "⌃", "Right": "→", "Enter": "↩"}


def spelled(text: str) -> str:
    """`text`, with any shortcut in it as the user's keyboard shows it."""

    def on_mac(match: re.Match[str]) -> str:
        return "".join(_MAC_NAMES.get(key, key) for key in match[0].split("+"))

    return re.sub(r"\bCtrl(\+\w+)*", on_mac, text) if MAC else text


def is_command(event: QEvent) -> bool:
    """Whether a box of text must leave this key to the window. Qt's would keep Ctrl+E, K and U as Emacs's keys."""
    if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
        return False
    letter = chr(event.key()) if Qt.Key.Key_A <= event.key() <= Qt.Key.Key_Z else None
    held = event.modifiers() & (Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier)
    return held == Qt.KeyboardModifier.ControlModifier and letter not in (None, *"ACVXYZ")
