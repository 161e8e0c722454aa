"""The stand-in for a GPU: CuPy under it agrees with NumPy, and its counters count."""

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
    with hostcupy.counting() as counts:
        int((cupy.asarray(CELLS) ^ True).sum())
    assert (counts.launches, counts.reads, counts.writes) == (2, 1, 1)
    assert (counts.read_bytes, counts.write_bytes) == (8, CELLS.size)


def test_it_refuses_to_run_beside_another_cupy(tmp_path):
    for folder in "cupy", "cupy_rocm_7_0-14.2.0.dist-info", "cupy_cuda12x-14.2.0.dist-info":
        (tmp_path / folder).mkdir()
    (tmp_path / "cupy" / "__init__.py").touch()
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, RUN, "true"]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert "no other CuPy, but here is cupy_cuda12x-14.2.0" in done.stderr
