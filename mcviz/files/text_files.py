"""Opening a file of text, within a limit on its size."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from mcviz.core.errors import InputError


@contextmanager
def reporting(path: str | os.PathLike[str]) -> Iterator[None]:
    """What keeps the file from being read comes out as one line."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        table = Path(path).suffix.lower() not in (".bug", ".bugs", ".jags", ".r", ".json", ".odc")
        raise InputError(f"{Path(path).name} is not UTF-8 text: save it as {'CSV ' * table}UTF-8") from None
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


@contextmanager
def opened(path: str | os.PathLike[str], most_bytes: int) -> Iterator[TextIO]:
    with reporting(path), Path(path).open(encoding="utf-8-sig") as file:
        check_size(Path(path).name, os.fstat(file.fileno()).st_size, most_bytes)
        yield file


def check_size(source: str, size: int, most_bytes: int) -> None:
    if size > most_bytes:
        raise InputError(f"{source} is larger than the limit of {most_bytes >> 20:,} MiB")


def read_text(path: str | os.PathLike[str], most_bytes: int) -> str:
    with opened(path, most_bytes) as file:
        text = file.read(most_bytes + 1)
    check_size(Path(path).name, len(text), most_bytes)  # A pipe has no size to look at first.
    return text
