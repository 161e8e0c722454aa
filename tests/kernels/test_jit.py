"""The cache of compiled kernels follows every source that a kernel can pull in."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

import gpubmf
from gpubmf.kernels.cpu import jit, sources

ROOT = Path(gpubmf.__file__).parent

KERNEL = """
from gpubmf.kernels.cpu.jit import kernel
from gpubmf.middle import plus_step

@kernel
def advance(x: int) -> int:
    return plus_step(x)
"""
MIDDLE = """
from gpubmf import step
from gpubmf.kernels.cpu.jit import inline

@inline
def plus_step(x):
    return x + step.STEP
"""


def test_an_upgrade_of_any_source_replaces_the_cached_kernel(tmp_path):
    copy = shutil.copytree(ROOT, tmp_path / "gpubmf", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / "top.py").write_text(KERNEL)
    (copy / "middle.py").write_text(MIDDLE)
    cache = tmp_path / "cache"

    def run_with(step):
        (copy / "step.py").write_text(f"STEP = {step}")
        code = "from gpubmf.top import advance; print(advance(10))"
        environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        command = [sys.executable, "-B", "-c", code]
        output = subprocess.check_output(command, cwd=tmp_path, env=environment)
        return int(output), {path: path.stat().st_mtime_ns for path in cache.rglob("*.nb?")}

    answer, files = run_with(step=1)
    assert (answer, len(files)) == (11, 2)
    (copy / "plot.py").write_text("# No kernel imports this file.")
    assert run_with(step=1) == (11, files)
    answer, files = run_with(step=2)
    assert (answer, len(files)) == (12, 2)


def test_the_shared_helpers_count_as_sources():
    cpu = ROOT / "kernels" / "cpu"
    users = [path for path in ROOT.rglob("*.py") if "\n@kernel" in path.read_text("utf-8")]
    reached = set().union(*map(sources.reached_from, users))
    assert {cpu / "jit.py", cpu / "lanes.py", cpu / "sets.py", *users} <= reached


def test_the_sources_of_kernels_import_in_the_form_that_is_followed():
    users = [path for path in ROOT.rglob("*.py") if "\n@kernel" in path.read_text("utf-8")]
    for path in set().union(*map(sources.reached_from, users)):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom):
                assert node.level == 0, path
            elif isinstance(node, ast.Import):
                assert not any(alias.name.startswith("gpubmf") for alias in node.names), path


class Sum(NamedTuple):
    terms: jit.Ints
    total: jit.OutInts
    scale: int


def test_a_named_tuple_takes_writable_arrays_for_its_inputs():
    @jit.kernel
    def add_up(job: Sum) -> None:
        for term in job.terms:
            job.total[0] += job.scale * term

    job = Sum(np.arange(4), np.zeros(1, dtype=np.int64), 10)
    add_up(job)
    assert job.total[0] == 60
