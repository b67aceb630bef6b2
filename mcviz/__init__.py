"""Markov chain Monte Carlo as it runs, beside its error and the exact answer."""

from importlib import import_module
from typing import Any

from mcviz.core.errors import InputError as InputError

# Imported on first use, so that `mcviz --help` does not wait for numba.
_PUBLIC = {
    "Run": "mcviz.engine.run",
    "load": "mcviz.engine.saving",
    "scan": "mcviz.studies.scan",
    "race": "mcviz.studies.race",
    "compare_cooling": "mcviz.studies.cooling",
    "monte_carlo_error": "mcviz.studies.error",
    "diagnose": "mcviz.studies.diagnose",
}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'mcviz' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return ["InputError", *_PUBLIC]
