"""The hidden file that is written in place of its target, and the removal of abandoned ones.

A draft's name tells the machine and the process that write it. So a later save in the same folder
can tell that nobody will finish it. The same goes for an old file that has stepped aside while
several are replaced together.
"""

import contextlib
import errno
import os
import platform
import re
import time
import uuid
import zlib
from collections import defaultdict
from pathlib import Path

_NAME = re.compile(
    r"\.gpubmf-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{12}"
    r"\.(?:part|old\.(?P<target>.+))"
)
_DAY = 24 * 60 * 60
_CROWDED = 1000
_crowded_folders: set[Path] = set()
"""Those with more files than that are searched only once, so that many saves take linear time."""


def draft_for(target: Path, suffix: str = "") -> Path:
    """A new name beside `target`."""
    _clear_abandoned(target.parent)
    return target.parent / f"{_new_name()}.part{suffix}"


def aside_for(target: Path) -> Path:
    """A new name for the old `target`, while it and other files make way for their drafts."""
    return target.parent / f"{_new_name()}.old.{target.name}"


def require_writable(path: Path) -> None:
    """Try whether a file can be made at `path`, or in the last of its folders that exists."""
    target = path.resolve()
    draft = draft_for(next(place for place in (target, *target.parents) if place.parent.exists()))
    try:
        draft.write_bytes(b"\0")
    except OSError as error:
        denied = error.errno == errno.EACCES
        cause = "Its folder is write-protected" if denied else error.strerror
        raise OSError(error.errno, cause, os.fspath(path)) from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def _new_name() -> str:
    return f".gpubmf-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}"


def _machine() -> str:
    """Stands for the processes that can see each other's ids: a host, or a container on it."""
    namespace = Path("/proc/self/ns/pid")
    container = namespace.readlink() if namespace.is_symlink() else ""
    return f"{zlib.crc32(os.fsencode(f'{platform.node()} {container}')):08x}"


def _clear_abandoned(folder: Path) -> None:
    if folder in _crowded_folders:
        return
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:  # A folder can be writable without being readable.
        return
    if len(names) > _CROWDED:
        _crowded_folders.add(folder)
    asides: defaultdict[tuple[str, str], dict[Path, Path]] = defaultdict(dict)
    for name in filter(None, map(_NAME.match, names)):
        file = folder / name.string
        with contextlib.suppress(OSError):  # It is gone already, or another user's.
            if not _is_abandoned(file, name):
                continue
            if name["target"]:
                asides[name["machine"], name["process"]][file] = folder / name["target"]
            else:
                file.unlink()
    for of_one_writer in asides.values():
        with contextlib.suppress(OSError):
            _settle(of_one_writer)


def _settle(targets: dict[Path, Path]) -> None:
    """Old files go if all of their successors are in place. Otherwise they all come back."""
    is_replaced = all(target.exists() for target in targets.values())
    for aside, target in targets.items():
        if is_replaced:
            aside.unlink()
        else:
            aside.replace(target)


def _is_abandoned(file: Path, name: re.Match[str]) -> bool:
    import psutil

    if name["machine"] == _machine() and not psutil.pid_exists(int(name["process"])):
        return True
    # An old file keeps its time of writing, but its renaming counts as a change of status.
    status = file.stat()
    return time.time() - (status.st_ctime if name["target"] else status.st_mtime) > _DAY
