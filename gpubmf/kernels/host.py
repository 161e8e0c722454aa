"""How much of this machine the process may use."""

import functools
import math
import os
from collections.abc import Iterator

from gpubmf.kernels import cgroups


@functools.cache
def cores() -> int:
    """How many threads can run at once: one for each core, within the CPU quota.

    NUMBA_NUM_THREADS lowers it. Joblib and batch systems set that to share a machine out.
    """
    if hasattr(os, "sched_getaffinity"):
        allowed = len(os.sched_getaffinity(0))
    else:
        allowed = os.cpu_count() or 1
    wanted = os.environ.get("NUMBA_NUM_THREADS", "").strip()
    if wanted.isdecimal() and int(wanted) > 0:
        allowed = min(allowed, int(wanted))
    return math.ceil(min(allowed, cgroups.cpu_quota()))


def free_memory() -> int:
    """The bytes that can still be allocated, within the limits of the process and its group."""
    import psutil

    available = psutil.virtual_memory().available
    return max(0, int(min(available, cgroups.free_memory(), *_left_by_resource_limits())))


def _left_by_resource_limits() -> Iterator[int]:
    """The bytes that are left under ``ulimit -v`` and ``ulimit -d``."""
    import psutil

    if not hasattr(psutil, "RLIMIT_AS"):  # Only Linux and FreeBSD have both.
        return
    process = psutil.Process()
    used = process.memory_info()
    for resource, size in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
        limit, _ = process.rlimit(resource)
        if limit != psutil.RLIM_INFINITY:
            yield limit - size
