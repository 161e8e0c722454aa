"""A second process that compiles kernels while a first command is still busy with its earlier ones.

A job says what it will need late. The process leaves those kernels in the cache on disk.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from importlib import import_module

from gpubmf.kernels import host, settings

LATE_MODULES = {
    "panda": ("sweeps.first_fit",),
    "exact": (
        "sweeps.repair",
        "sweeps.fractional",
        "sweeps.fooling",
        "sweeps.colouring",
        "sweeps.peeling",
        "sweeps.dominance",
    ),
    "race": ("sweeps.swaps", "cpu.refit.chains"),
    "rebuilding": ("sweeps.rebuilding.moves",),
}
"""The modules with the kernels of each stage."""


class _Helper:
    """What has been expected during one command, and the process that works on it."""

    def __init__(self) -> None:
        self.expected: dict[str, bool] = {}
        """For each stage, whether a process has been given it."""
        self.is_first_run = False
        self.process: subprocess.Popen[bytes] | None = None

    def start_if_useful(self) -> None:
        stages = [stage for stage, is_given in self.expected.items() if not is_given]
        is_busy = self.process is not None and self.process.poll() is None
        has_a_core = min(settings.current().threads or 2, host.cores()) > 1
        if stages and self.is_first_run and has_a_core and not is_busy:
            self.expected = dict.fromkeys(self.expected, True)
            code = f"import {__name__} as ahead; ahead.compile_stages({stages})"
            quiet = subprocess.DEVNULL
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-c", code], stdin=quiet, stdout=quiet, stderr=quiet
            )


_helper: ContextVar[_Helper | None] = ContextVar("helper", default=None)


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Allow the second process inside the block. It ends with the block."""
    token = _helper.set(helper := _Helper())
    try:
        yield
    finally:
        _helper.reset(token)
        if helper.process:
            helper.process.terminate()
            helper.process.wait()


def expect(*stages: str) -> None:
    """Say which stages are to come. They are compiled in this order, if this is a first run."""
    if helper := _helper.get():
        for stage in stages:
            helper.expected.setdefault(stage, False)
        helper.start_if_useful()


def note_an_empty_cache() -> None:
    """Say that a kernel had to be compiled."""
    if helper := _helper.get():
        helper.is_first_run = True
        helper.start_if_useful()


def compile_stages(stages: list[str]) -> None:
    for stage in stages:
        for name in LATE_MODULES[stage]:
            for part in vars(import_module(f"gpubmf.kernels.{name}")).values():
                if hasattr(part, "compiled"):
                    part.compiled()
