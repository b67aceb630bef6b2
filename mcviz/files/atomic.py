"""Writing files whole or not at all, and never losing one that is finished."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from mcviz.core.errors import InputError, listed, size_text

Where = str | os.PathLike[str]


def _spare_name(folder: Path) -> Path:
    return folder / f".mcviz-{secrets.token_hex(6)}.part"


@contextmanager
def scratch(beside: Where) -> Iterator[BinaryIO]:
    """A temporary file. On Windows, `tempfile` tries for ever in a folder that cannot be written."""
    path = _spare_name(Path(beside).resolve().parent)
    try:
        with path.open("x+b") as file:
            yield file
    finally:
        with suppress(OSError):
            path.unlink()


def _check_replaceable(path: Where) -> None:
    """Renaming needs only the folder's permission, so the file's own is looked at here."""
    if Path(path).exists():
        if not Path(path).is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        if not Path(path).stat().st_mode & 0o222 or not os.access(path, os.W_OK):  # Any write bit.
            raise InputError(f"cannot write {path}: it is read-only")


def check_writable(path: Where) -> None:
    """Fail now, before the work, if writing `path` would."""
    try:
        _check_replaceable(path)
        with scratch(path):
            pass
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from error
    try:
        Path(path).open("r+b").close()
    except PermissionError as error:
        raise InputError(f"cannot write {path}: it is open in another program") from error
    except OSError:  # It does not exist yet.
        pass


def free_space(path: Where) -> int:
    return shutil.disk_usage(Path(path).resolve().parent).free


def check_space(path: Where, size: float) -> None:
    if size > (free := free_space(path)):
        sizes = f"it needs about {size_text(size)}, and {size_text(free)} are free"
        raise InputError(f"cannot write {path}: {sizes}; thin the trace (--thin)")


def _move_in(finished: Sequence[Path], targets: Sequence[Path]) -> None:
    """All take their places, or none does. One rename is that already; of several, the old files first step aside."""
    old = [target for target in targets if target.exists()] if len(targets) > 1 else []
    aside = [_spare_name(target.parent) for target in old]
    with ExitStack() as undo:
        for source, target in (*zip(old, aside, strict=True), *zip(finished, targets, strict=True)):
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()
    for path in aside:
        with suppress(OSError):
            path.unlink()


def _rescue(finished: Sequence[Path], targets: Sequence[Path]) -> list[Path]:
    """Give finished files free names beside their targets, or failing that leave them under their own."""
    choices = ([t.with_name(f"new{n if n > 1 else ''}-{t.name}") for t in targets] for n in count(1))
    free = next(names for names in choices if not any(map(os.path.lexists, names)))
    try:
        _move_in(finished, free)
    except OSError:
        return list(finished)
    return free


@contextmanager
def replacing_all(paths: Sequence[Where]) -> Iterator[list[BinaryIO]]:
    """Yield files that take the places of `paths` only once all are complete and on disk."""
    targets = [Path(path).resolve() for path in paths]
    partials = [_spare_name(target.parent) for target in targets]
    try:
        with ExitStack() as stack:
            for path in paths:
                _check_replaceable(path)
            files: list[BinaryIO] = [stack.enter_context(partial.open("x+b")) for partial in partials]
            yield files
            for file in files:
                file.flush()
                os.fsync(file.fileno())
    except BaseException as error:
        for partial in partials:
            with suppress(OSError):
                partial.unlink()
        if isinstance(error, OSError):
            raise InputError(f"cannot write {paths[0]}: {error.strerror or error}") from error
        raise
    for target, partial in zip(targets, partials, strict=True):
        with suppress(OSError):
            shutil.copymode(target, partial)
    try:
        _move_in(partials, targets)
    except OSError as error:
        kept = _rescue(partials, targets)
        cause = f"cannot replace {listed(paths)} ({error.strerror or error}; is it open in another program?)"
        raise InputError(f"{cause}: the result is in {', '.join(map(str, kept))}") from error


@contextmanager
def replacing(path: Where) -> Iterator[BinaryIO]:
    with replacing_all([path]) as (file,):
        yield file


def write_whole(path: Where, contents: bytes) -> None:
    with replacing(path) as file:
        file.write(contents)
