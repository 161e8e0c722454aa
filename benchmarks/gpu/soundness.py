"""The stages that time nothing: the GPU tests, alone and under compute-sanitizer."""

import importlib.util
import shutil
import subprocess
import sys

from benchmarks.gpu.figures import Row
from benchmarks.gpu.plan import ROOT
from benchmarks.harness import check
from gpubmf.kernels import card, host

_UNPOOLED = "benchmarks.gpu.unpooled"
_CORES_PER_WORKER = 2
_MOST_WORKERS = 8
"""Each holds a CUDA context on the card."""


def tests(plan):
    yield from _passes("the GPU tests", _pytest("gpu", plan.selection))


def sanitize(tool, plan):
    """First the kernels' own checks, which take seconds, and then the kernels' tests."""
    sanitizer = shutil.which("compute-sanitizer")
    if not sanitizer or card.describe().is_stand_in:
        yield Row(tool, {}, "not run: it needs compute-sanitizer on the PATH, and a real card")
        return
    # CuPy makes calls that may fail, and handles their errors itself.
    under = [sanitizer, f"--tool={tool}", "--error-exitcode=1", "--report-api-errors=no"]
    under.append("--target-processes=all")
    yield from _passes(f"{tool} of the kernels' checks", [*under, sys.executable, "-m", _UNPOOLED])
    # Without a pool every array calls cudaMalloc, which the capture of a stream forbids.
    selection = f"({plan.selection}) and not stream" if plan.selection else "not stream"
    command = [*under, *_pytest("gpu and kernels", selection), "-p", _UNPOOLED]
    yield from _passes(f"{tool} of the kernels' tests", command)


def _pytest(marks, selection):
    command = [sys.executable, "-m", "pytest", "-q", "--require-gpu", "-m", marks, "-k", selection]
    workers = min(host.cores() // _CORES_PER_WORKER, _MOST_WORKERS)
    if workers > 1 and importlib.util.find_spec("xdist"):
        command.append(f"--numprocesses={workers}")
    return command


def _passes(job, command):
    status = subprocess.run(command, cwd=ROOT).returncode
    yield Row(job, {}, f"FAILED with the exit status {status}" if status else "passed")
    check(not status, job)
