"""What is particular to Stan's CSV: settings in comments, warm-up rows, and the sampler's own columns."""

import re

import numpy as np

from mcviz.core.errors import InputError
from mcviz.core.params import THIN
from mcviz.files.grid import Grid


def _settings(grid: Grid) -> dict[str, str]:
    found = (re.match(r"\s*#\s*(\w+)\s*=\s*(\w+)", text) for _, text in reversed(grid.comments))
    return {match[1]: match[2].lower() for match in found if match}


def _count(text: str) -> int:
    return int(text) if re.fullmatch("[0-9]{1,12}", text) else 0


def wrote(grid: Grid) -> bool:
    named = any(name.lower() == "lp__" for name in grid.header or ())
    return named or any("stan_version_major" in text for _, text in grid.comments[:5])


def warm_up(grid: Grid) -> tuple[int, int]:
    """How many rows are warm-up, and the thinning."""
    settings = _settings(grid)
    if (method := settings.get("method", "sample")) not in ("sample", "sampling"):
        raise InputError(f"{grid.source} comes from Stan's {method} method, so it is not a Markov chain")
    thin = min(max(1, _count(settings.get("thin", ""))), int(THIN.high))
    for line, text in grid.comments:
        if "Adaptation terminated" in text:
            return int(np.searchsorted(grid.lines, line)), thin
    # Without adaptation, or in a run that was cut short, there is no such line.
    saved = settings.get("save_warmup") in ("1", "true") and settings.get("algorithm") != "fixed_param"
    steps = _count(settings.get("num_warmup") or settings.get("warmup", "")) if saved else 0
    return -(-steps // thin), thin
