"""Recorded draws as a data frame, with a row for each chain and recorded step."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from mcviz.core.draws import Draws


def frame_columns(draws: Draws) -> dict[str, np.ndarray]:
    """Those of the CSV, without the settings. A quantity that has the name of one of the first takes its place."""
    trace = draws.trace
    steps = trace.steps(np.arange(trace.rows))
    starts, warm_ups = np.array([(segment.start, segment.warm_up) for segment in draws.segments]).T
    segments = np.searchsorted(starts, steps)
    shared = {"step": steps, "segment": segments}
    if warm_ups.any():
        shared["warm_up"] = steps <= (starts + warm_ups)[segments - 1]
    columns = {"chain": np.repeat(np.arange(1, trace.chains + 1), trace.rows)}
    columns |= {name: np.tile(values, trace.chains) for name, values in shared.items()}
    # Arithmetic on narrow whole numbers would overflow.
    return columns | {name: trace[name].astype(np.result_type(trace[name], np.int64)).ravel() for name in trace}


class HasFrames(ABC):
    @abstractmethod
    def _draws(self) -> Draws: ...

    def to_polars(self) -> Any:
        """Every recorded row, burn-in included."""
        import polars

        return polars.DataFrame(frame_columns(self._draws()))

    def to_pandas(self) -> Any:
        """The same for pandas, which mcviz does not install."""
        import pandas

        return pandas.DataFrame(frame_columns(self._draws()))
