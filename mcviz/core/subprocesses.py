"""Calling a function in another process, for work that would hold the GIL and make the window stutter.

multiprocessing would do, but it runs the caller's own script again unless that is written to prevent it.
"""

import atexit
import os
import pickle
import pkgutil
import subprocess
import sys
from typing import Any

from mcviz.core.errors import InputError

_children: set[subprocess.Popen] = set()


def run_in_subprocess(name: str, *arguments: Any, timeout: float | None = None) -> Any:
    """The function is given as "module:name", so that this process need not import it.

    Its exception is raised here; so is subprocess.TimeoutExpired.
    """
    command, request = [sys.executable, "-P", "-m", __name__], pickle.dumps((name, arguments))
    # In a session of its own, it is spared the Ctrl-C that this process handles.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True) as child:
        _children.add(child)
        try:
            reply, _ = child.communicate(request, timeout)
        finally:
            child.kill()
            _children.discard(child)
    if child.returncode:
        raise InputError(f"a helper process was stopped (status {child.returncode}): memory may have run out")
    result, error = pickle.loads(reply)
    if error:
        raise error
    return result


@atexit.register
def stop_all() -> None:
    """The window may close while a background thread is still waiting for an answer."""
    for child in list(_children):
        child.kill()


def _serve() -> tuple[Any, Exception | None]:
    if hasattr(os, "nice"):
        os.nice(5)  # Behind the window, but not starved.
    name, arguments = pickle.load(sys.stdin.buffer)
    try:
        return pkgutil.resolve_name(name)(*arguments), None
    except Exception as error:
        return None, error


if __name__ == "__main__":
    pickle.dump(_serve(), sys.stdout.buffer)
