"""What the readers find in each file, and how several files become one set of chains."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError, listed, quote
from mcviz.core.params import STEPS, THIN

MOST_BYTES = 512 << 20  # Of the files together.
MOST_CHAINS = 128  # Each is drawn, and has its own counts of ranks.
MOST_VALUES = 50_000_000  # 400 MB as floats.


@dataclass(frozen=True)
class Part:
    """The chains of one file. NaN is a missing value."""

    source: str
    names: Sequence[str]
    chains: Sequence[np.ndarray]  # Each shaped (rows, quantities).
    thin: int = 1
    segments: Mapping[int, int] = field(default_factory=lambda: {1: 0})  # Each one's number and first row.
    notes: Sequence[str] = ()  # What was left out or taken for granted.


class Chains(Dataset):
    """`draws` is shaped (chains, rows, quantities); each chain is NaN beyond its entry in `lengths`."""

    def __init__(self, name: str, whole: Part, paths: Sequence[Path]) -> None:
        self.lengths = [len(chain) for chain in whole.chains]
        check_size(name, len(self.lengths), max(self.lengths), len(whole.names))
        draws = np.full((len(self.lengths), max(self.lengths), len(whole.names)), np.nan)
        for padded, chain in zip(draws, whole.chains, strict=True):
            padded[: len(chain)] = chain
        self.names, self.thin, self.segments, self.notes = whole.names, whole.thin, whole.segments, whole.notes
        arrays: dict[str, Any] = {"draws": draws, "lengths": self.lengths, "segments": list(self.segments.items())}
        arrays |= {"names": self.names, "thin": [self.thin], "notes": np.array(self.notes, str)}
        super().__init__(name, arrays, "\n".join(map(str, paths)) or None)
        self.draws = self["draws"]

    @classmethod
    def of(cls, data: Dataset) -> "Chains":
        """From the plain arrays that a saved file holds."""
        chains = [chain[:length] for chain, length in zip(data["draws"], data["lengths"], strict=True)]
        segments = {STEPS.parse(number): STEPS.parse(row) for number, row in data["segments"]}
        names, thin, notes = distinct(map(str, data["names"])), THIN.parse(data["thin"][0]), map(str, data["notes"])
        return cls(data.name, Part(data.name, names, chains, thin, segments, list(notes)), ())


def is_flag(name: str) -> bool:
    """Whether a column is the sampler's own report. Stan ends such names in __, and so does mcviz."""
    return name.endswith("__") and name.lower() != "lp__"


def check_size(source: str, chains: int, rows: int, quantities: int) -> None:
    if chains > MOST_CHAINS:
        raise InputError(f"{source} has {chains:,} chains, and the limit is {MOST_CHAINS}")
    if chains * rows * quantities > MOST_VALUES:
        size = f"{chains:,} × {rows:,} draws of {quantities:,} quantities"
        raise InputError(f"{source} has {size}, and the limit is {MOST_VALUES:,} values: thin the chains")


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with "(2)", "(3)" and so on after any that repeat."""
    kept: dict[str, int] = {}
    for name in names:
        new = name
        while new in kept:
            kept[name] += 1
            new = f"{name} ({kept[name]})"
        kept[new] = 1
    return list(kept)


def thinning(counter: np.ndarray) -> int:
    """The usual distance between the iteration numbers of successive rows."""
    gaps = np.diff(counter)
    return int(np.clip(np.quantile(gaps, 0.5, method="lower"), 1, THIN.high)) if gaps.size else 1


def _copies(chains: Sequence[np.ndarray]) -> dict[int, int]:
    """Chains that repeat an earlier one, though they vary too much for that to be chance."""
    first: dict[bytes, int] = {}
    copies = {}
    for i, chain in enumerate(chains if len(chains) > 1 else ()):
        original = first.setdefault(hashlib.sha256(np.ascontiguousarray(chain).data).digest(), i)
        if original != i and np.count_nonzero(np.diff(np.sort(chain[:1000], axis=0), axis=0) > 0, axis=0).max() > 20:
            copies[i] = original
    return copies


def combine(parts: Sequence[Part], paths: Sequence[Path] = ()) -> Chains:
    first, chains = parts[0], []
    # The flags that all have go after the quantities.
    names = sorted((n for n in first.names if not is_flag(n) or all(n in part.names for part in parts)), key=is_flag)
    for part in parts:
        both = f"{first.source} and {part.source} are not chains of one run"
        if odd := [name for name in set(first.names) ^ set(part.names) if not is_flag(name)]:
            raise InputError(f"{both}: only one has {listed(map(quote, sorted(odd)))}")
        if part.thin != first.thin:
            raise InputError(f"{both}: one records every {first.thin:,} steps, and the other every {part.thin:,}")
        if part.segments != first.segments:
            raise InputError(f"{both}: their segments differ")
        place = {name: i for i, name in enumerate(part.names)}
        order = slice(None) if part.names == names else [place[name] for name in names]
        chains += [chain[:, order] for chain in part.chains]
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if flags := [name for name in names if is_flag(name)]:
        notes.append(f"The sampler's own columns are left out of the statistics: {listed(flags, 3)}.")
    with np.errstate(all="ignore"):
        copies = _copies(chains)
    notes += [f"Chain {i + 1} is left out: it is a copy of chain {j + 1} (the same seed?)." for i, j in copies.items()]
    chains = [chain for i, chain in enumerate(chains) if i not in copies]
    name = listed([part.source for part in parts], 2)
    return Chains(name, Part(name, names, chains, first.thin, first.segments, notes), paths)


def _as_chains(name: str, array: Any) -> list[np.ndarray]:
    try:
        chains = [np.ma.asarray(chain) for chain in (array if np.ndim(next(iter(array), 0)) else [array])]
        if all(chain.ndim == 1 and chain.size and chain.dtype.kind in "biufO" for chain in chains):
            return [np.ma.filled(chain.astype(float), np.nan) for chain in chains]
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{quote(name)} must be real numbers, shaped (draws,) or (chains, draws)")


def from_arrays(arrays: Mapping[str, Any]) -> Chains:
    """Chains in memory: for each name, one chain's draws or several chains, as in an array shaped (chains, draws)."""
    columns = [_as_chains(name, array) for name, array in arrays.items()]
    if len({tuple(map(len, column)) for column in columns}) != 1:
        raise InputError("give one or more quantities, all with the same numbers of chains and draws")
    chains, rows = len(columns[0]), max(map(len, columns[0]))
    if chains > rows:
        raise InputError(
            f"the data has {chains:,} chains of {rows:,} draws: transpose it to (chains, draws) or, if its columns "
            "are quantities, give them by name"
        )
    draws = [np.stack(quantities, axis=1) for quantities in zip(*columns, strict=True)]
    return combine([Part("your data", distinct(map(str, arrays)), draws)])
