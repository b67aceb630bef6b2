"""Calling a function in another process, for work that would hold the GIL and make the window stutter."""

import multiprocessing
import os
import pkgutil
import signal
from concurrent.futures import ProcessPoolExecutor
from typing import Any


def _call(name: str, arguments: tuple[Any, ...]) -> Any:
    if hasattr(os, "nice"):
        os.nice(5)
    return pkgutil.resolve_name(name)(*arguments)


def elsewhere(name: str, *arguments: Any) -> Any:
    """The function is given as "module:name", so that this process need not import it."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        return pool.submit(_call, name, arguments).result()
