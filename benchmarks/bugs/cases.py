"""The models to time: the gallery, and JAGS's own test suite if MCVIZ_BUGS_SUITE names a folder of it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mcviz.sim.bugs import gallery


class Case(NamedTuple):
    name: str
    settings: dict[str, Any]
    reference: dict[str, tuple[float, float]] = {}  # Means and sds.


def _reference(path: Path, monitor: list[str]) -> dict[str, tuple[float, float]]:
    """From a dump of the table that R's coda prints."""
    numbers, _, labels = path.read_text(encoding="utf-8").partition("Dimnames")
    names = re.findall(r'"([^"]+)"', labels.partition('"Mean"')[0]) or monitor
    columns = re.findall(r"-?[\d.]+(?:e[-+]?\d+)?|NA", numbers.partition("c(")[2])
    return {name: (float(columns[i]), float(columns[len(names) + i])) for i, name in enumerate(names)}


def suite() -> Iterator[Case]:
    folder = os.environ.get("MCVIZ_BUGS_SUITE")
    for path in sorted(Path(folder).glob("*/test*.cmd")) if folder else ():
        script = re.sub(r"/\*.*?\*/", "", path.read_text(encoding="utf-8"), flags=re.S)
        files = dict(re.findall(r'(model|data|inits|parameters) in *"?([\w.-]+)', script))
        named = {"code": files["model"], "data": files["data"], "inits": files.get("inits") or files["parameters"]}
        settings = {key: path.with_name(name) for key, name in named.items()}
        monitor = re.findall(r"monitor (\w[\w.]*(?:\[.*?\])?)", script)
        reference = _reference(path.with_name(f"bench-{path.stem}.R"), monitor)
        yield Case(f"{path.parent.name} {path.stem.removeprefix('test')}", {**settings, "monitor": monitor}, reference)


def examples() -> Iterator[Case]:
    return (Case(name, {"preset": name}) for name in gallery.EXAMPLES)


def large(name: str) -> dict[str, Any]:
    rng, rows = np.random.default_rng(0), 100_000
    if name == "regression":
        x = rng.normal(size=(rows, 10))
        code = """model { for (i in 1:length(y)) { logit(p[i]) <- a + inprod(x[i, ], b); y[i] ~ dbern(p[i]) }
            a ~ dnorm(0, 1e-4); for (j in 1:10) { b[j] ~ dnorm(0, 1e-4) } }"""
        return {"code": code, "data": {"x": x, "y": 1.0 * (x @ rng.normal(0, 0.3, 10) > rng.logistic(size=rows))}}
    group = rng.integers(10_000, size=rows)
    code = """model { for (i in 1:length(y)) { y[i] ~ dpois(exp(u[group[i]])) }
        for (j in 1:10000) { u[j] ~ dnorm(m, 1/s^2) } m ~ dnorm(0, 1e-4); s ~ dunif(0, 10) }"""
    return {"code": code, "data": {"group": group + 1, "y": rng.poisson(np.exp(rng.normal(size=10_000))[group])}}
