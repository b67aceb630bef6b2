"""Shortcuts as this system spells them. Qt gives "Ctrl" to macOS's Command key, but only in shortcuts, not in text."""

import re
import sys

MAC = sys.platform == "darwin"
PRESENT = "Ctrl+Meta+F" if MAC else "F11"  # macOS keeps F11 for itself.
_MAC_NAMES = {"Ctrl": "⌘", "Shift": "⇧", "Meta": "⌃", "Right": "→", "Enter": "↩"}


def spelled(text: str) -> str:
    """`text`, with any shortcut in it as the user's keyboard shows it."""

    def on_mac(match: re.Match[str]) -> str:
        return "".join(_MAC_NAMES.get(key, key) for key in match[0].split("+"))

    return re.sub(r"\bCtrl(\+\w+)*", on_mac, text) if MAC else text
