"""The container of a saved file: a zip archive of one JSON document and NPY arrays. Nothing in it is executed."""

import json
import math
import os
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from mcviz.core.errors import InputError
from mcviz.files.atomic import replacing

VERSION = 2  # engine/migrations.py brings older files up to it.
MOST_BYTES = 8 << 30  # Of the whole file, packed or unpacked.
MOST_JSON_BYTES = 64 << 20  # Parsed, it takes many times as much memory.
_MANIFEST = "mcviz.json"
_PACKED = 4 << 20  # Larger arrays are stored as they are: deflating a long trace takes longer than sampling it.
_CHUNK = 1 << 20  # Bytes copied at a time, which bounds memory.


class Refused(InputError):
    """A message that already names the cause, unlike a complaint about some part of a damaged file."""


def _check_size(total: int, manifest: int) -> None:
    if total > MOST_BYTES:
        raise Refused(f"it holds {total / 2**30:,.1f} GiB, and the limit is {MOST_BYTES / 2**30:g} GiB")
    if manifest > MOST_JSON_BYTES:
        raise Refused(f"its events and results take over {MOST_JSON_BYTES / 2**20:g} MiB, which is the limit")


def write(path: str | os.PathLike[str], manifest: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    head = {"format": "mcviz", "version": VERSION, "written_by": version("mcviz")}
    text = json.dumps(head | dict(manifest)).encode()
    try:
        # Each array also has its own header and two of the archive's.
        _check_size(len(text) + sum(array.nbytes + 1024 for array in arrays.values()) + 1024, len(text))
    except Refused as error:
        raise InputError(f"cannot save {path}: {error}; thin the trace or export it as CSV") from None
    with replacing(path) as file, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_MANIFEST, text)
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_DEFLATED if array.nbytes <= _PACKED else zipfile.ZIP_STORED
            with archive.open(f"{name}.npy", "w", force_zip64=array.nbytes > 1 << 30) as member:
                _write_array(member, array)


def _write_array(member: IO[bytes], array: np.ndarray) -> None:
    header = {"descr": npy.dtype_to_descr(array.dtype), "fortran_order": False, "shape": array.shape}
    npy.write_array_header_1_0(member, header)
    for piece in _pieces(array):
        member.write(piece.data)


def _pieces(array: np.ndarray) -> Iterator[np.ndarray]:
    """The array's bytes in C order, a little at a time. They are views wherever its rows are contiguous."""
    if array.ndim > 1 and not array.flags.c_contiguous:
        for row in array:
            yield from _pieces(row)
    elif array.nbytes:
        flat = np.ravel(array).view(np.uint8)
        yield from (flat[start : start + _CHUNK] for start in range(0, len(flat), _CHUNK))


class Reader:
    """An open file. It sets memory aside only for as many bytes as the archive declares."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        if _MANIFEST not in archive.namelist():
            raise Refused("it is not a file saved by mcviz")
        size = archive.getinfo(_MANIFEST).file_size
        _check_size(sum(member.file_size for member in archive.infolist()), size)
        with self._open(_MANIFEST) as member:
            self.manifest = json.loads(member.read(size))
        if self.manifest.get("format") != "mcviz":
            raise Refused("it is not a file saved by mcviz")
        found = self.manifest["version"]
        if type(found) is not int or found < 1:
            raise InputError("its format version is not valid")
        if found > VERSION:
            raise Refused(f"it needs a newer mcviz (its format is version {found}, and this one reads {VERSION})")

    def _open(self, name: str) -> IO[bytes]:
        if name not in self._archive.NameToInfo:
            raise InputError(f"{name!r} is missing")
        if self._archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError(f"{name!r} is packed in an unknown way")
        return self._archive.open(name)

    def array(self, name: str, into: np.ndarray | None = None) -> np.ndarray:
        """Read an array of numbers or text. One read `into` another must have its type and shape."""
        with self._open(f"{name}.npy") as member:
            if npy.read_magic(member) != (1, 0):
                raise InputError(f"{name} is not a plain array")
            shape, fortran, dtype = npy.read_array_header_1_0(member)
            size = self._archive.getinfo(f"{name}.npy").file_size - member.tell()
            if fortran or dtype.kind not in "biufcU" or not dtype.itemsize or math.prod(shape) * dtype.itemsize != size:
                raise InputError(f"{name} is not a plain array")
            if into is None:
                into = np.empty(shape, dtype)
            elif (shape, dtype) != (into.shape, into.dtype):
                raise InputError(f"{name} does not fit the settings")
            for piece in _pieces(into):
                piece[:] = np.frombuffer(member.read(len(piece)), np.uint8, len(piece))
        return into


def is_saved(path: str | os.PathLike[str]) -> bool:
    """Whether a file is one of these by its name or its contents, and not, say, a workbook."""
    with suppress(OSError, ValueError, zipfile.BadZipFile):
        if Path(path).is_file():
            with zipfile.ZipFile(path) as archive:
                return _MANIFEST in archive.namelist()
    return Path(path).suffix.lower() == ".mcviz"


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Reader]:
    """Open a saved file. Whatever goes wrong inside the block comes out as one line about this file."""
    start = b""
    try:
        if not Path(path).is_file():
            raise Refused("it is not a regular file" if Path(path).exists() else "there is no such file")
        _check_size(Path(path).stat().st_size, 0)
        with Path(path).open("rb") as file:
            start = file.read(4)
            if start != b"PK\x03\x04":
                raise Refused("it is not a file saved by mcviz" if start else "it is empty")
            with zipfile.ZipFile(file) as archive:
                yield Reader(archive)
    except Refused as error:
        raise InputError(f"cannot open {path}: {error}") from None
    except InputError as error:
        raise InputError(f"cannot open {path}: it is damaged ({error})") from error
    except MemoryError as error:
        raise InputError(f"cannot open {path}: there is not enough free memory") from error
    except Exception as error:  # zipfile, zlib, json and NumPy each have several ways to object to bad bytes.
        cause = error.strerror if isinstance(error, OSError) and not start else "it is damaged or cut short"
        raise InputError(f"cannot open {path}: {cause}") from error
