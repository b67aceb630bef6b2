"""Linear algebra on one thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_TURN, _libraries = threading.Lock(), cache(ThreadpoolController)


@contextmanager
def on_one_thread() -> Iterator[None]:
    """The threads of BLAS would spin on the cores of the window, and a run must not depend on how many there are."""
    with _TURN, _libraries().limit(limits=1, user_api="blas"), np.errstate(all="ignore"):
        yield
