"""Why Qt cannot start on Linux. Left to itself it aborts, blaming xcb-cursor0 whatever the cause."""

import ctypes
import os
import re
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from mcviz.core.errors import InputError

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


def _check_x_server() -> None:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    screen = ctypes.c_int()  # Only when asked for it does xcb check that the screen exists.
    if xcb.xcb_connection_has_error(ctypes.c_void_p(xcb.xcb_connect(None, ctypes.byref(screen)))):
        raise InputError(f"cannot connect to the display {os.environ['DISPLAY']!r}; {_HEADLESS}")
    # The connection stays open: an X server may reset itself when its last client leaves.


def _check_platform(name: str, qt: Path) -> None:
    if name == "xcb" and not os.environ.get("DISPLAY"):
        raise InputError(f"there is no display: DISPLAY is not set; {_HEADLESS}")
    wayland = os.environ.get("WAYLAND_DISPLAY") or "wayland-0"
    if name == "wayland" and not Path(os.environ.get("XDG_RUNTIME_DIR", ""), wayland).is_socket():
        raise InputError(f"cannot connect to the Wayland display {wayland!r}; {_HEADLESS}")
    if qt.exists():  # A PySide6 from a system's own packages keeps Qt elsewhere, and brings its libraries with it.
        plugin = qt / f"plugins/platforms/libq{name}.so"
        if not plugin.exists():
            raise InputError(f"QT_QPA_PLATFORM asks for {name!r}, which Qt does not have")
        _check_library(plugin)
    if name == "xcb":
        _check_x_server()


def check() -> None:
    """Raise InputError with the real cause if the window could not open."""
    spec = find_spec("PySide6")
    if sys.platform != "linux" or spec is None or spec.origin is None:
        return
    wanted = os.environ.get("QT_QPA_PLATFORM") or ("wayland;xcb" if os.environ.get("WAYLAND_DISPLAY") else "xcb")
    causes = []
    for platform in wanted.lower().split(";"):  # Qt takes the first that works; each is name[-variant][:options].
        try:
            return _check_platform(re.split("[-:]", platform)[0], Path(spec.origin).parent / "Qt")
        except InputError as cause:
            causes.append(cause)
    raise causes[-1 if os.environ.get("DISPLAY") else 0]
