"""Models from outside the package: the manual's own, and one that uses everything a model may declare."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

import mcviz

MANUAL = (Path(__file__).parent.parent / "docs" / "extending.md").read_text(encoding="utf-8")
QUEUE = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
WARM_UP = 50


def register_queue(old="", new=""):
    """The manual's model, perhaps with one edit."""
    assert old in QUEUE
    scope = {"__name__": "manual"}
    exec(QUEUE.replace(old, new), scope)
    return scope["Queue"]


class Params(mcviz.Values):
    centre = mcviz.Number("Centre", "Where the draws lie.", 0.0, -10, 10)
    rows = mcviz.Integer("Rows", "Of the matrix.", 2, 1, 20, effect="restart")


class State(NamedTuple):
    age: np.ndarray
    last: np.ndarray


class Matrix(mcviz.Model):
    """p[i,j] is normal about centre + 10i + j. It is far off during warm-up, and every 100th step diverges."""

    name, title, params = "matrix", "Rows & columns", Params
    flags = ("divergent__", "depth__")

    def quantities(self, p):
        return [mcviz.Quantity(f"p[{i},{j}]", f"p{i}{j}") for i in range(1, p.rows + 1) for j in (1, 2, 3)]

    def init(self, p, rng, chain):
        return State(np.zeros((), np.int64), np.zeros((3, p.rows)).T)  # Neither is an array in plain rows.

    def warm_up(self, p):
        return WARM_UP

    def retune(self, state, old, new, step, chain):
        state.age[...] = 0

    def advance(self, state, p, rng, step, out):
        means = p.centre + np.add.outer(10 * np.arange(1, p.rows + 1), [1, 2, 3])
        for i, row in enumerate(out, step + 1):
            state.age[...] += 1
            state.last[...] = 0.5 * state.last + rng.normal(size=means.shape)
            row[:] = *(means + state.last + 1000 * (state.age <= WARM_UP)).ravel(), i % 100 == 0, 3


def variant(**members):
    return type("Variant", (Matrix,), members)()
