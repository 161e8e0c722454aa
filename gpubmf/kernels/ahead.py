"""A second process that compiles kernels while a first run is still busy with its earlier ones.

It takes those that `gpubmf compare` needs late, and leaves them in the cache on disk.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module

from gpubmf.kernels import host, settings

LATE_MODULES = (
    "sweeps.first_fit",
    "sweeps.repair",
    "sweeps.fractional",
    "sweeps.fooling",
    "sweeps.colouring",
    "sweeps.peeling",
    "sweeps.dominance",
    "cpu.refit.chains",
    "sweeps.swaps",
)

_started: ContextVar[list[subprocess.Popen[bytes]] | None] = ContextVar("started", default=None)


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Allow the second process inside the block. It ends with the block."""
    processes: list[subprocess.Popen[bytes]] = []
    token = _started.set(processes)
    try:
        yield
    finally:
        _started.reset(token)
        for process in processes:
            process.terminate()
            process.wait()


def note_an_empty_cache() -> None:
    """Start the second process, if it is allowed, has not started, and would have a core."""
    processes = _started.get()
    if processes == [] and min(settings.current().threads or 2, host.cores()) > 1:
        command = [sys.executable, "-P", "-c", f"import {__name__} as a; a.compile_late_kernels()"]
        quiet = subprocess.DEVNULL
        processes.append(subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet))


def compile_late_kernels() -> None:
    for name in LATE_MODULES:
        for part in vars(import_module(f"gpubmf.kernels.{name}")).values():
            if hasattr(part, "compiled"):
                part.compiled()
