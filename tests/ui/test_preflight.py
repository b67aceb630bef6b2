"""Where Qt would abort, the app names the cause. No test here reaches a real display."""

import socket
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import QLibraryInfo

from mcviz import InputError
from mcviz.ui import preflight

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="elsewhere there is always a display")


@pytest.fixture(autouse=True)
def bare(monkeypatch, tmp_path):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(tmp_path))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "DISPLAY is not set"),
        ({"DISPLAY": "nonsense"}, "the display 'nonsense'"),
        ({"WAYLAND_DISPLAY": "gone"}, "the Wayland display 'gone'"),
        ({"WAYLAND_DISPLAY": "gone", "DISPLAY": "nonsense"}, "the display 'nonsense'"),
        ({"QT_QPA_PLATFORM": "wayland-egl;xcb"}, "the Wayland display 'wayland-0'"),
        ({"QT_QPA_PLATFORM": "typo"}, "asks for 'typo'"),
    ],
)
def test_the_cause_is_named(monkeypatch, settings, cause):
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(InputError, match=cause):
        preflight.check()


@pytest.mark.parametrize(("platforms", "chosen"), [("xcb;Offscreen:x=1", "offscreen"), ("wayland;xcb", "wayland")])
def test_one_platform_that_works_is_enough(monkeypatch, tmp_path, platforms, chosen):
    loaded = []
    monkeypatch.setattr(preflight, "_check_library", lambda path: loaded.append(path.name))
    monkeypatch.setenv("QT_QPA_PLATFORM", platforms)
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    with socket.socket(socket.AF_UNIX) as compositor:
        compositor.bind("wayland-0")
        preflight.check()
    assert loaded == [f"libq{chosen}.so"]


def test_a_missing_library_is_named(tmp_path):
    plugin = Path(QLibraryInfo.path(QLibraryInfo.LibraryPath.PluginsPath), "platforms/libqoffscreen.so")
    (tmp_path / "plugin.so").write_bytes(plugin.read_bytes().replace(b"libc.so.6\0", b"libZ.so.6\0"))
    with pytest.raises(InputError, match=r"missing: .*libZ\.so\.6"):
        preflight._check_library(tmp_path / "plugin.so")
