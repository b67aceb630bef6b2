"""Calling a function in another process, for work that would hold the GIL and make the window stutter.

multiprocessing would do, but it runs the caller's own script again unless that is written to prevent it.
"""

import os
import pickle
import pkgutil
import subprocess
import sys
from typing import Any


def elsewhere(name: str, *arguments: Any, timeout: float | None = None) -> Any:
    """The function is given as "module:name", so that this process need not import it.

    Its exception is raised here; so is subprocess.TimeoutExpired.
    """
    command, request = [sys.executable, "-P", "-m", __name__], pickle.dumps((name, arguments))
    # In a session of its own, it is spared the Ctrl-C that this process handles.
    child = subprocess.run(
        command, input=request, stdout=subprocess.PIPE, timeout=timeout, check=True, start_new_session=True
    )
    result, error = pickle.loads(child.stdout)
    if error:
        raise error
    return result


def _serve() -> tuple[Any, Exception | None]:
    if hasattr(os, "nice"):
        os.nice(5)
    name, arguments = pickle.load(sys.stdin.buffer)
    try:
        return pkgutil.resolve_name(name)(*arguments), None
    except Exception as error:
        return None, error


if __name__ == "__main__":
    pickle.dump(_serve(), sys.stdout.buffer)
