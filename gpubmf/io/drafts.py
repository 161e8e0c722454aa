"""The hidden file that is written in place of its target, and the removal of abandoned ones.

A draft's name tells the machine and the process that write it. So a later save in the same folder
can tell that nobody will finish it.
"""

import contextlib
import os
import platform
import re
import time
import uuid
import zlib
from pathlib import Path

_NAME = re.compile(r"\.gpubmf-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9})-[0-9a-f]{12}\.part")
_DAY = 24 * 60 * 60
_CROWDED = 1000
_crowded_folders: set[Path] = set()
"""Those with more files than that are searched only once, so that many saves take linear time."""


def draft_for(target: Path, suffix: str = "") -> Path:
    """A new name beside `target`."""
    _remove_abandoned(target.parent)
    name = f".gpubmf-{_machine()}-{os.getpid()}-{uuid.uuid4().hex[:12]}.part"
    return target.with_name(name + suffix)


def _machine() -> str:
    """Stands for the processes that can see each other's ids: a host, or a container on it."""
    namespace = Path("/proc/self/ns/pid")
    container = namespace.readlink() if namespace.is_symlink() else ""
    return f"{zlib.crc32(os.fsencode(f'{platform.node()} {container}')):08x}"


def _remove_abandoned(folder: Path) -> None:
    if folder in _crowded_folders:
        return
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:  # A folder can be writable without being readable.
        return
    if len(names) > _CROWDED:
        _crowded_folders.add(folder)
    for name in filter(None, map(_NAME.match, names)):
        draft = folder / name.string
        with contextlib.suppress(OSError):  # It is gone already, or another user's.
            if _writer_has_ended(name) or time.time() - draft.stat().st_mtime > _DAY:
                draft.unlink()


def _writer_has_ended(name: re.Match[str]) -> bool:
    import psutil

    return name["machine"] == _machine() and not psutil.pid_exists(int(name["process"]))
