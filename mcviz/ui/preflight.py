"""Why Qt cannot start on Linux. Left to itself it aborts, blaming xcb-cursor0 whatever the cause."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from mcviz.errors import InputError

_HEADLESS = "`mcviz run` works without one"


def _check_library(path: Path) -> None:
    try:
        ctypes.CDLL(str(path))
    except OSError as error:
        listing = subprocess.run(["ldd", path], capture_output=True, text=True).stdout if shutil.which("ldd") else ""
        missing = ", ".join(dict.fromkeys(re.findall(r"(\S+) => not found", listing))) or error
        raise InputError(
            f"the window needs system libraries that are missing: {missing}; on Debian and Ubuntu ./start installs them"
        ) from None


def _check_x_server(display: str) -> None:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    refused = xcb.xcb_connection_has_error(connection)
    if refused:
        raise InputError(f"cannot connect to the display {display!r}; {_HEADLESS}")
    # The connection stays open: an X server may reset itself when its last client leaves.


def check() -> None:
    """Raise InputError with the real cause if the window could not open."""
    spec = find_spec("PySide6")
    if sys.platform != "linux" or spec is None or spec.origin is None:
        return
    qt = Path(spec.origin).parent / "Qt"
    display, wayland = os.environ.get("DISPLAY"), os.environ.get("WAYLAND_DISPLAY")
    platform = os.environ.get("QT_QPA_PLATFORM") or ("wayland" if wayland else "xcb")
    if platform == "xcb" and not display:
        raise InputError(f"there is no display: neither DISPLAY nor WAYLAND_DISPLAY is set; {_HEADLESS}")
    # A PySide6 from a system's own packages keeps Qt elsewhere, and brings its libraries with it.
    needed = qt / "plugins/platforms/libqxcb.so" if platform == "xcb" else qt / "lib/libQt6Widgets.so.6"
    if needed.exists():
        _check_library(needed)
    if platform == "xcb" and display:
        _check_x_server(display)
