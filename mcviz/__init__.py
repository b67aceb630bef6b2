"""Markov chain Monte Carlo as it runs, beside its error and the exact answer."""

from importlib import import_module
from typing import Any

from mcviz.core.errors import InputError as InputError

# Imported on first use, so that `mcviz --help` does not wait for numba.
_MODULES = {
    "cli.showing": "show",
    "core.draws": "Derived Exact Quantity Remedy",
    "core.jit": "kernel",
    "core.model": "Model Witnesses",
    "core.params": "Choice Flag Integer Number Values",
    "core.spec": "Finding Preset",
    "engine.registry": "register",
    "engine.run": "Run",
    "engine.saving": "load",
    "files.netcdf": "write_netcdf",
    "studies.cooling": "compare_cooling",
    "studies.diagnose": "diagnose",
    "studies.error": "monte_carlo_error",
    "studies.race": "race",
    "studies.scan": "scan",
}
_PUBLIC = {name: f"mcviz.{module}" for module, names in _MODULES.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _PUBLIC:
        raise AttributeError(f"module 'mcviz' has no attribute {name!r}")
    return getattr(import_module(_PUBLIC[name]), name)


def __dir__() -> list[str]:
    return ["InputError", *_PUBLIC]
