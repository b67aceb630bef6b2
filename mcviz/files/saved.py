"""An experiment's contents as a saved file, and back. docs/files.md describes the format."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mcviz.core.dataset import Dataset
from mcviz.core.errors import InputError
from mcviz.core.params import Data, Param
from mcviz.core.reading import Reading
from mcviz.core.spec import ExperimentSpec, P
from mcviz.files import archive

SUFFIX = ".mcviz"

# Nested mappings and lists of plain values, datasets and arrays. They share nothing that can still change.
Contents = dict[str, Any]


def write(contents: Contents, path: str | os.PathLike[str]) -> None:
    """Write the file whole, or leave an earlier one as it was. Each array is named by the keys that lead to it."""
    datasets: dict[Dataset, int] = {}
    arrays: dict[str, np.ndarray] = {}

    def plain(value: Any, *keys: object) -> Any:
        if type(value) in (str, int, float):  # Nearly all are, and the tests below are slow.
            return value
        if isinstance(value, np.ndarray):
            arrays[name := "/".join(map(str, keys))] = value
            return f"{name}.npy"
        if isinstance(value, Dataset):
            return {"data": datasets.setdefault(value, len(datasets))}
        if isinstance(value, Mapping):
            return {key: plain(item, *keys, key) for key, item in value.items()}
        return [plain(item, *keys, i) for i, item in enumerate(value)] if isinstance(value, list | tuple) else value

    manifest = plain(contents)
    # The folder that the data came from stays out of a file that is meant to be shared.
    manifest["data"] = [
        {"name": data.name, "arrays": list(data.arrays)}
        | ({"reading": data.reading.contents()} if data.reading else {})
        for data in datasets
    ]
    plain([list(data.arrays.values()) for data in datasets], "data")
    archive.write(path, manifest, arrays)


def _dataset(file: archive.Reader, index: int, name: str, arrays: Sequence[str], reading: Any = None) -> Dataset:
    found = {key: file.array(f"data/{index}/{j}") for j, key in enumerate(arrays)}
    text = [array.ravel().view(np.uint32) for array in found.values() if array.dtype.kind == "U"]
    if not isinstance(name, str) or any((codes > 0x10FFFF).any() for codes in text):  # The last code point.
        raise InputError("its data holds text that is not valid")
    return Dataset(name, found, reading=Reading.restored(reading) if reading else None)


@dataclass(frozen=True)
class Saved:
    """Contents as they are read back. Nothing is trusted: values pass the checks that typed ones do."""

    file: archive.Reader
    datasets: Sequence[Dataset]
    fields: Any
    folder: str = ""

    @classmethod
    def whole(cls, file: archive.Reader) -> Self:
        return cls(file, [_dataset(file, i, **entry) for i, entry in enumerate(file.manifest["data"])], file.manifest)

    def __getitem__(self, key: str) -> Any:
        return self.fields[key]

    def parts(self, key: str) -> list["Saved"]:
        """The contents that are listed under `key`."""
        return [Saved(self.file, self.datasets, part, f"{self.folder}{key}/{i}/") for i, part in enumerate(self[key])]

    def array(self, name: str, into: np.ndarray) -> np.ndarray:
        return self.file.array(self.folder + name, into)

    def values(self, stored: Mapping[str, Any], declared: Sequence[Param]) -> dict[str, Any]:
        # Data and code come only from inside the file: a path in their place is never followed.
        data = [param.name for param in declared if isinstance(param, Data) and stored.get(param.name) is not None]
        unset = {param.name for param in declared if param.default is None and stored.get(param.name) is None}
        given = {name: value for name, value in stored.items() if name not in unset}
        given |= {param.name: param.restored(given[param.name]) for param in declared if param.name in given}
        return given | {name: self.datasets[stored[name]["data"]] for name in data}

    def params(self, key: str, spec: ExperimentSpec[P]) -> P:
        """A parameter that is newer than the file has its default, whatever the others would imply."""
        declared = spec.declared(self[key])
        defaults = {param.name: param.default for param in declared if param.default is not None}
        return spec.resolve(defaults | self.values(self[key], declared))
