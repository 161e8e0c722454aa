"""The stand-in for a GPU: CuPy under it agrees with NumPy, and its counters and checker work."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

RUN = Path(__file__).parent / "hostcupy" / "run"
rng = np.random.default_rng(0)
WORDS = rng.integers(0, 2**63, (37, 70), dtype="u8")
CELLS = rng.random((300, 41)) < 0.3
REALS = rng.random((50, 30), dtype="f4")
CASES = {
    "elementwise": (WORDS, lambda xp, x: (x >> 7) ^ ~x[::-1] & 255),
    "sums": (CELLS, lambda xp, x: xp.concatenate([x.sum(axis=0), x.sum(axis=1), x.sum()[None]])),
    "argmax": (WORDS, lambda xp, x: x.argmax(axis=1)),
    "scan": (CELLS, lambda xp, x: xp.cumsum(x)),
    "scan along an axis": (CELLS, lambda xp, x: xp.cumsum(x, axis=0)),
    "nonzero": (CELLS, lambda xp, x: xp.stack(xp.nonzero(x))),
    "mask": (REALS, lambda xp, x: x[x > 0.5]),
    "take": (WORDS, lambda xp, x: x[xp.asarray([3, 1, 3]), ::2]),
    "sort": (WORDS, lambda xp, x: xp.sort(x, axis=0)),
    "argsort": (WORDS, lambda xp, x: xp.argsort(x)),
    "float product": (CELLS, lambda xp, x: x.astype("f4").T @ x[:, 1:].astype("f4")),
    "double product": (CELLS, lambda xp, x: x.astype("f8") @ x[:9].astype("f8").T),
    "half product": (CELLS, lambda xp, x: x.astype("f2").T @ x.astype("f2")),
    "integer product": (WORDS, lambda xp, x: x @ x[0]),
}


@pytest.mark.parametrize("name", CASES)
def test_cupy_agrees_with_numpy(cupy, name):
    operand, operation = CASES[name]
    found = operation(cupy, cupy.asarray(operand)).get()
    np.testing.assert_array_equal(found, operation(np, operand), strict=True)


def test_the_counters(cupy):
    hostcupy = pytest.importorskip("hostcupy", reason="only the stand-in counts")
    cupy.get_default_pinned_memory_pool().free_all_blocks()
    with hostcupy.counting() as counts:
        int((cupy.asarray(CELLS) ^ True).sum())
    assert (counts.launches, counts.reads, counts.writes) == (2, 1, 1)
    assert (counts.read_bytes, counts.write_bytes) == (8, CELLS.size)
    assert CELLS.size <= counts.pinned_bytes < 2 * CELLS.size


KERNEL = """
typedef unsigned long long word;
struct __align__(16) Pair { word low, high; };
extern "C" __global__ void planted(word* x) {
    __shared__ word s[64];
    const int t = threadIdx.x, i = 64 * blockIdx.x + t;
    BODY
}
"""
BLOCKS, WARPS, LANES = "race between blocks", "race between warps", "race within a warp"
# The body of a kernel, with {} for a piece that is wrong or right, and the fault of the wrong one.
PLANTED = {
    "a read after a write": ("s[t] = t; {} x[i] = s[t ^ 32];", "", "__syncthreads();", WARPS),
    "a write after a read": (
        "s[t] = t; __syncthreads(); x[i] = s[t ^ 32]; {} s[t] = 0; __syncthreads(); x[i] += s[0];",
        *("", "__syncthreads_or(t);", WARPS),
    ),
    "a write after the reads of many": (
        "if (!t) s[0] = 1; __syncthreads(); x[i] = s[0]; {} if (t == 63) s[0] = 2;",
        *("__syncwarp();", "__syncthreads();", WARPS),
    ),
    "a vote is no barrier": (
        "s[t] = t; {} x[i] = s[t ^ 1];",
        *("__any_sync(~0u, t);", "__syncwarp();", LANES),
    ),
    "a barrier is for one block": (
        "x[i] = t; __syncthreads(); x[128 + i] = x[i ^ {}];",
        *("64", "32", BLOCKS),
    ),
    "a sum": ("if (!t) {};", "*x += 1", "atomicAdd(x, 1)", BLOCKS),
    "a read beside atomics": (
        "if (!t) atomicMax(x, i), x[1 + i] = {};",
        *("*x", "atomicCAS(x, 0, 0)", BLOCKS),
    ),
    "bytes of one word": ("((char*)x)[i / {}] = 1;", "2", "1", LANES),
    "a barrier for some": ("if ({} < 1) __syncthreads();", "t / 32", "i / 64", "divergent barrier"),
    "a shuffle in each branch": (
        "x[i] = t < {} ? __shfl_sync(~0u, t, 0) : __shfl_xor_sync(~0u, i, 1);",
        *("16", "32", "divergent warp operation"),
    ),
    "a load of two words": (
        "x[128 + i] = ((Pair*)(x + {}))->high;",
        *("1", "2", "misaligned access"),
    ),
    "a read before the start": (
        "x[128 + i] = x[t - {}];",
        "1",
        "0",
        "access outside device memory",
    ),
}


def findings_for(cupy, body):
    """Those of the checker for two blocks of two warps."""
    racecheck = pytest.importorskip("racecheck", reason="only the stand-in checks for races")
    with cupy.cuda.using_allocator(None), racecheck.checking() as findings:
        kernel = cupy.RawKernel(KERNEL.replace("BODY", body), "planted")
        kernel((2,), (64,), (cupy.zeros(256, "u8"),))
    return findings


@pytest.mark.parametrize("name", PLANTED)
def test_the_checker_tells_a_wrong_kernel_from_a_right_one(cupy, name):
    body, wrong, right, fault = PLANTED[name]
    faults = findings_for(cupy, body.format(wrong)).faults
    assert f"planted: {fault}" in {text.splitlines()[0] for text in faults}
    findings = findings_for(cupy, body.format(right))
    assert (findings.kernels, findings.faults) == ({"planted"}, set())


def test_a_race_is_told_with_both_of_its_lines(cupy):
    (fault,) = findings_for(cupy, "if (!t) s[0] = i;\n if (t == 32) x[i] = s[0];").faults
    assert {*fault.splitlines()} == {
        "planted: race between warps",
        "  write at line 7: if (!t) s[0] = i;",
        "  read at line 8: if (t == 32) x[i] = s[0];",
    }


@pytest.mark.parametrize(("body", "status"), [("x[i] = t;", 0), ("x[t] = i;", 1)])
def test_a_command_with_a_race_fails(cupy, body, status):
    pytest.importorskip("racecheck", reason="only the stand-in checks for races")
    kernel = f"cupy.RawKernel({KERNEL.replace('BODY', body)!r}, 'planted')"
    script = f"import cupy; {kernel}((2,), (64,), (cupy.zeros(128, 'u8'),)); print('done')"
    environment = os.environ | {"HOSTCUPY_RACES": "1"}
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (status, "done\n")
    assert f"found {status} fault(s) in planted" in done.stderr


def test_it_refuses_to_run_beside_another_cupy(tmp_path):
    for folder in "cupy", "cupy_rocm_7_0-14.2.0.dist-info", "cupy_cuda12x-14.2.0.dist-info":
        (tmp_path / folder).mkdir()
    (tmp_path / "cupy" / "__init__.py").touch()
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, RUN, "true"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "no other CuPy, but here is cupy_cuda12x-14.2.0" in done.stderr
