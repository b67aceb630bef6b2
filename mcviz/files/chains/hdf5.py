"""HDF5 files, which hold ArviZ's NetCDF or emcee's chains. Nothing outside the file itself is ever read."""

import math
import subprocess
import warnings
from pathlib import Path
from typing import Any

from mcviz.core.errors import InputError, listed, quote
from mcviz.core.reading import Choices
from mcviz.core.subprocesses import run_in_subprocess
from mcviz.files.chains import emcee, inference_data
from mcviz.files.chains.chains import MOST_BYTES, Part
from mcviz.files.text_files import reporting

SUFFIXES = (".nc", ".nc4", ".netcdf", ".cdf", ".h5", ".hdf5", ".hdf", ".hd5")
_PATIENCE = 15.0  # Seconds for any file,
_SLOWEST = 1e6  # and one more for so many bytes.


def _check_contents(file: Any, source: str) -> None:
    import h5py

    def fault(name: str, link: Any) -> str | None:
        if isinstance(link, h5py.ExternalLink):
            return f"{quote(name)} links to another file: copy it into this one"
        if isinstance(link, h5py.HardLink) and isinstance(item := file[name], h5py.Dataset):
            if item.is_virtual or item.external:
                return f"{quote(name)} is stored in another file: copy it into this one"
            if math.prod(item.chunks or ()) * item.dtype.itemsize > MOST_BYTES:  # One is unpacked whole.
                return f"{quote(name)} has chunks larger than the limit of {MOST_BYTES >> 20} MiB"
        return None

    if found := file.visititems_links(fault):
        raise InputError(f"{source}: {found}")


def read(path: Path, choices: Choices) -> Part:
    """In another process, as some damage sends the HDF5 library round a loop for ever, holding the GIL."""
    with reporting(path):
        seconds = _PATIENCE + path.stat().st_size / _SLOWEST
    try:
        return run_in_subprocess(f"{__name__}:_read", path, choices, timeout=seconds)
    except subprocess.TimeoutExpired:
        raise InputError(f"{path.name} seems damaged: reading it did not end within {seconds:,.0f} s") from None


def _read(path: Path, choices: Choices) -> Part:
    import h5netcdf
    import h5py

    # Through Python's own file HDF5 takes no lock, which would stop a sampler that is still writing.
    with reporting(path), path.open("rb") as raw, warnings.catch_warnings(action="ignore"):
        if raw.read(3) == b"CDF":
            raise InputError(f"{path.name} is NetCDF 3: open it with xarray, and write it with engine='h5netcdf'")
        try:
            with h5py.File(raw, "r") as file:
                _check_contents(file, path.name)
                if "posterior" not in file and (runs := emcee.runs_in(file)):
                    return emcee.from_groups(path.name, runs, choices)
                if "posterior" not in file and not {"chain", "draw"} <= set(file):
                    holds = f"it has {listed(file) or 'nothing'}: read the draws with h5py, and write NPZ or CSV"
                    raise InputError(f"{path.name} is HDF5, but neither ArviZ's posterior nor emcee's chain; {holds}")
            with h5netcdf.File(raw, "r") as file:
                return inference_data.read(path.name, {"posterior": file, "/": file, **file.groups}, choices)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # HDF5 has many ways to object to bad bytes.
            cause = " ".join(str(error).split())[:120]
            raise InputError(f"{path.name} is not a whole NetCDF or HDF5 file ({cause})") from None
