"""The decorators that compile kernels, and their cache on disk."""

import hashlib
import inspect
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

F = TypeVar("F", bound=Callable[..., Any])

_FOLDER = Path(os.environ.get("MCVIZ_CACHE") or user_cache_path("mcviz", appauthor=False)) / "kernels"


class _Cache(FunctionCache):
    """A damaged or full cache costs a compilation and nothing more."""

    def load_overload(self, *args: Any) -> Any:
        try:
            return super().load_overload(*args)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *args: Any) -> None:
        with suppress(Exception):
            super().save_overload(*args)


@cache
def _fingerprint(name: str) -> str:
    """Hash a module and the kernel modules it imports: numba alone misses a change in a callee's file."""
    module = sys.modules[name]
    digest = hashlib.sha256(Path(inspect.getfile(module)).read_bytes())
    used = {v.__name__ if inspect.ismodule(v) else getattr(v, "__module__", "") for v in vars(module).values()}
    for other in sorted(u for u in used if str(u).startswith("mcviz.") and u not in (name, __name__)):
        if {"kernel", "inline"} & vars(sys.modules[other]).keys():
            digest.update(_fingerprint(other).encode())
    return digest.hexdigest()[:16]


def kernel(function: F) -> F:
    """Compile on first use, release the GIL while running, and keep the result on disk."""
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    theirs = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_FOLDER / _fingerprint(function.__module__))
    with suppress(RuntimeError):  # No folder can be written: compile on every launch.
        compiled._cache = _Cache(function)
    numba.config.CACHE_DIR = theirs
    return cast(F, compiled)


def inline(function: F) -> F:
    """A helper that LLVM pastes into the kernels that call it, so their loops can vectorise."""
    return cast(F, numba.njit(nogil=True, error_model="numpy", forceinline=True)(function))
