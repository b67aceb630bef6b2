"""Writing a file whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mcviz.core.errors import InputError


def check_replaceable(path: str | os.PathLike[str]) -> None:
    """Renaming needs only the folder's permission, so the file's own is looked at here."""
    if Path(path).exists():
        if not Path(path).is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if not Path(path).stat().st_mode & 0o222 or not os.access(path, os.W_OK):  # Any write bit.
            raise InputError(f"cannot write {path}: it is read-only")


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only once it is complete and on disk."""
    target = Path(path).resolve()
    partial = target.parent / f".mcviz-{secrets.token_hex(6)}.part"
    try:
        check_replaceable(path)
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            partial.unlink()


def write_whole(path: str | os.PathLike[str], contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)
