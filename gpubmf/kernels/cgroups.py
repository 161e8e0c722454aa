"""The limits that Linux control groups set: those of a container, a batch job or a service."""

import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_PROCESS = Path("/proc/self")
# For versions 2 and 1: the file of the limit, that of the use, and the prefix in memory.stat.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)


def cpu_quota() -> float:
    """How many cores' worth of time the process gets; infinite if there is no quota."""
    cores = math.inf
    for group in _groups("cpu"):
        version_1 = _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        match _words(group / "cpu.max") or version_1:
            case [quota, period] if quota.isdigit():  # "max" and "-1" mean no quota.
                cores = min(cores, int(quota) / int(period))
    return cores


def free_memory() -> float:
    """The bytes that are left under the tightest limit; infinite if there is none."""
    free = math.inf
    for group in _groups("memory"):
        for limit_file, use_file, prefix in _MEMORY_FILES:
            match _words(group / limit_file) + _words(group / use_file):
                case [limit, used] if limit.isdigit():
                    free = min(free, int(limit) - int(used) + _cached_files(group, prefix))
    return free


def _cached_files(group: Path, prefix: str) -> int:
    """The bytes that count as used, but that the system gives back when they are needed."""
    words = _words(group / "memory.stat")
    statistics = dict(zip(words[::2], words[1::2], strict=True))
    return sum(int(statistics.get(prefix + kind, 0)) for kind in ("active_file", "inactive_file"))


def _groups(controller: str) -> Iterator[Path]:
    """The folders of the process's group and of those above it, whose limits hold too."""
    paths = {}
    for line in _text(_PROCESS / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers:
            paths["cgroup2"] = PurePosixPath(path)
        elif controller in controllers.split(","):
            paths["cgroup"] = PurePosixPath(path)
    for line in _text(_PROCESS / "mountinfo").splitlines():
        mount, _, system = line.partition(" - ")
        kind = system.partition(" ")[0]
        if kind in paths:
            # In a container, the mount shows only the groups from `top` down.
            top, folder = mount.split(" ")[3:5]
            is_shown = paths[kind].is_relative_to(top)
            own = paths[kind].relative_to(top) if is_shown else PurePosixPath()
            yield from (Path(folder, group) for group in (own, *own.parents))


def _words(path: Path) -> list[str]:
    return _text(path).split()


def _text(path: Path) -> str:
    """Empty if the system has no such file, or hides it."""
    try:
        return path.read_text("utf-8", "surrogateescape")
    except OSError:
        return ""
