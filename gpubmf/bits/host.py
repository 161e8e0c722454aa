"""How much of this machine the process may use."""

import functools
import os


@functools.cache
def cores() -> int:
    """How many threads can run at once."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def free_memory() -> int:
    """The bytes that can still be allocated."""
    import psutil

    return psutil.virtual_memory().available
