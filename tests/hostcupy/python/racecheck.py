"""The Python half of the race checker: which kernels it gets, and its findings in words."""

import contextlib
import ctypes
import linecache
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field

FLAGS = (
    "-fsanitize=thread,alignment",
    "-gdwarf-4",  # addr2line misreads the file names of version 5.
    "--param=tsan-instrument-func-entry-exit=0",
    "-nodefaultlibs",  # The hooks are those of checker.h.
    "-fno-thread-jumps",  # These two would copy a barrier into several branches.
    "-fno-tree-dominator-opts",
)
_OPERATIONS = "read", "write", "atomic", "wait", "access"  # In the order of device.h.

is_on = os.environ.get("HOSTCUPY_RACES", "0") != "0"
"""Whether hand-written kernels are compiled for the checker."""

_take_findings = ctypes.CDLL("libhostcupy.so").hostcupy_take_findings
_take_findings.restype = ctypes.c_char_p


@dataclass
class Findings:
    """The names of the kernels that ran under the checker, and a paragraph for each fault."""

    kernels: set[str] = field(default_factory=set)
    faults: set[str] = field(default_factory=set)

    def collect(self) -> None:
        """Add what the checker has found since it was last asked."""
        for line in _take_findings().decode().splitlines():
            kernel, *fault = line.split("\t")
            self.kernels.add(kernel)
            if fault:
                self.faults.add(_describe(kernel, *fault))

    def __str__(self) -> str:
        kernels = ", ".join(sorted(self.kernels))
        summary = f"hostcupy: the race checker found {len(self.faults)} fault(s) in {kernels}"
        return "\n".join([*sorted(self.faults), summary])


_open_findings = [Findings()]
"""Those of the process, and of each `checking` block that has not ended."""


@contextlib.contextmanager
def checking() -> Iterator[Findings]:
    """Turn the checker on for kernels that are compiled in the block, and give its findings.

    They are complete when the block has ended. Its faults are then the caller's to report.
    """
    global is_on
    _open_findings[-1].collect()
    _open_findings.append(findings := Findings())
    was_on, is_on = is_on, True
    try:
        yield findings
    finally:
        is_on = was_on
        _open_findings.pop().collect()


def report_at_exit() -> None:
    """Print the findings that no block has taken. A fault makes the exit status 1."""
    findings = _open_findings[0]
    findings.collect()
    if findings.kernels:
        print(findings, file=sys.stderr, flush=True)
    if findings.faults:
        sys.stdout.flush()
        os._exit(1)  # `sys.exit` has no effect any more.


def _describe(kernel: str, description: str, library: str, *numbers: str) -> str:
    first, first_site, second, second_site = map(int, numbers)
    lines = [f"{kernel}: {description}"]
    for operation, site in (first, first_site), (second, second_site):
        if site:
            innermost, *callers = _source_lines(library, site) or ["an unknown line"]
            lines.append(f"  {_OPERATIONS[operation]} at {innermost}")
            lines += [f"    called at {caller}" for caller in callers]
    return "\n".join(lines)


def _source_lines(library: str, site: int) -> list[str]:
    """The line of an instruction, and those through which it was inlined, with their text."""
    command = ["addr2line", "--inlines", "--exe", library, hex(site)]
    places = re.findall(r"(?m)^(.*\.cu):(\d+)", subprocess.check_output(command, text=True))
    return [f"line {n}: {linecache.getline(path, int(n)).strip()}" for path, n in places]
