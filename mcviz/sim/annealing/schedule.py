"""Cooling schedules. Each carries on from the temperature in force when its settings last changed."""

import math
from typing import NamedTuple

import numpy as np

from mcviz.core.jit import kernel
from mcviz.core.params import Values

SCHEDULES = {"geometric": "Geometric", "logarithmic": "Logarithmic", "linear": "Linear", "manual": "Manual"}


class Cooling(NamedTuple):
    """The schedule began after step `began`, and stood at `temperature` after step `since`."""

    began: int
    since: int
    temperature: float


@kernel
def _fill(kind: int, cooling: Cooling, rate: float, slope: float, steps: np.ndarray, out: np.ndarray) -> None:
    began, since, temperature = cooling
    for i in range(len(steps)):
        step = max(steps[i], since)
        if kind == 0:
            out[i] = temperature * rate ** float(step - since)
        elif kind == 1:
            # The paper's D/log n, shifted so that it starts at D and not at infinity.
            out[i] = temperature * (math.log(since - began + math.e) / math.log(step - began + math.e))
        elif kind == 2:
            out[i] = max(0.0, temperature - slope * (step - since))
        else:
            out[i] = temperature


def temperatures(p: Values, cooling: Cooling, steps: np.ndarray) -> np.ndarray:
    """The temperature of each of these steps from `cooling.since` on."""
    out = np.empty(len(steps))
    _fill(list(SCHEDULES).index(p.schedule), cooling, p.rate, p.t0 / p.duration, steps, out)
    return out


def temperature(p: Values, cooling: Cooling, step: int) -> float:
    return float(temperatures(p, cooling, np.array([step]))[0])


def frozen_by(p: Values) -> int | None:
    """A round number of steps by which the temperature is under a fiftieth of `t0`, and the spins have settled."""
    if p.schedule == "linear":
        steps = p.duration + 100.0
    elif p.schedule == "geometric" and p.rate < 1:
        steps = max(500, math.log(50) / -math.log(max(p.rate, 0.5)))
    else:
        return None
    unit = 10 ** int(math.log10(steps))
    return math.ceil(steps / unit) * unit


def retuned(cooling: Cooling, old: Values, new: Values, step: int) -> Cooling:
    """Only a new `t0` moves the temperature: in proportion, or to `t0` itself on the manual schedule."""
    if all(old[name] == new[name] for name in ("schedule", "t0", "rate", "duration")):
        return cooling
    now = temperature(old, cooling, step)
    if new.t0 != old.t0:
        now = new.t0 if new.schedule == "manual" or not old.t0 else now / old.t0 * new.t0
    return Cooling(cooling.began, step, now)
