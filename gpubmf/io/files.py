"""Replacing files only once their successors are complete."""

import errno
import os
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from gpubmf.io.drafts import aside_for, draft_for

_WRITE_BITS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def require_unprotected(path: str | os.PathLike[str]) -> None:
    """Refuse a write-protected file. Renaming another file over it would pass the protection by."""
    file = Path(path)
    if file.exists() and not (os.access(file, os.W_OK) and file.stat().st_mode & _WRITE_BITS):
        raise PermissionError(errno.EACCES, "The file is write-protected", os.fspath(path))


@contextmanager
def replacing(path: str | os.PathLike[str], *, binary: bool = False) -> Iterator[IO[Any]]:
    """Open a new file that takes the place of `path` if the block ends without an error."""
    mode = "wb" if binary else "w"
    text: dict[str, Any] = {} if binary else {"encoding": "utf-8", "newline": ""}
    if Path(path).exists() and not Path(path).is_file():  # A device or a pipe must not be replaced.
        with Path(path).open(mode, **text) as file:
            yield file
        return
    draft = _start_draft(path)
    try:
        with draft.open(mode, **text) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(Path(path).resolve())
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_together(paths: Sequence[Path]) -> Iterator[list[Path]]:
    """Yield a draft for each of `paths`, with its suffix. All take their places, or none does.

    Absent folders are made, and removed again after an error.
    """
    new_folders = {folder for path in paths for folder in path.parents if not folder.exists()}
    drafts: list[Path] = []
    try:
        for path in paths:
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), os.fspath(path))
            path.parent.mkdir(parents=True, exist_ok=True)
            drafts.append(_start_draft(path, path.suffix))
        yield drafts
        _exchange(drafts, [path.resolve() for path in paths])
    except BaseException:
        for draft in drafts:
            draft.unlink(missing_ok=True)
        for folder in sorted(new_folders, reverse=True):
            with suppress(OSError):
                folder.rmdir()
        raise


def _start_draft(path: str | os.PathLike[str], suffix: str = "") -> Path:
    """Make an empty draft that is as private as the file at `path`."""
    require_unprotected(path)
    target = Path(path).resolve()
    draft = draft_for(target, suffix)
    try:
        draft.touch(0o600 if target.exists() else 0o666, exist_ok=False)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    with suppress(OSError):  # There is no old file, or the file system has no modes.
        shutil.copymode(target, draft)
    return draft


def _exchange(drafts: list[Path], targets: list[Path]) -> None:
    """All old files step aside first, so that not even a killed process leaves old beside new."""
    old = {target: aside_for(target) for target in targets if target.exists()}
    moves = [*old.items(), *zip(drafts, targets, strict=True)]
    begun = []
    try:
        for source, destination in moves:
            begun.append((source, destination))
            source.replace(destination)
    except BaseException:
        for source, destination in reversed(begun):
            if destination.exists() and not source.exists():
                destination.replace(source)
        raise
    for aside in old.values():
        aside.unlink()
