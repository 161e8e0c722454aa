"""The limits of the process: control groups, as made-up folders, and resource limits."""

import math
import os
import subprocess
import sys
import threading
import time

import pytest

import gpubmf
from gpubmf.kernels import cgroups, host, threads

MB = 10**6
VERSION_2 = "0::/jobs/mine", "/", "cgroup2"
VERSION_1 = "5:pids:/other\n4:cpu,memory:/jobs/mine", "/", "cgroup"
CONTAINER = "4:cpu,memory:/docker/abc/jobs/mine", "/docker/abc", "cgroup"


@pytest.fixture
def group(tmp_path, monkeypatch):
    def forget():
        host.cores.cache_clear()
        threads._pool.cache_clear()

    def make(layout, files):
        membership, top, kind = layout
        mounts = f"1 0 8:1 / / rw - ext4  rw\n2 1 0:3 {top} {tmp_path} rw shared:9 - {kind} none rw"
        (tmp_path / "jobs" / "mine").mkdir(parents=True)
        for name, text in {"cgroup": membership, "mountinfo": mounts, **files}.items():
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(cgroups, "_PROCESS", tmp_path)
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    forget()
    yield make
    forget()


def test_the_tightest_memory_limit_above_the_process_holds(group):
    files = {
        "jobs/mine/memory.max": "max",
        "jobs/mine/memory.current": 10 * MB,
        "jobs/memory.max": 100 * MB,
        "jobs/memory.current": 70 * MB,
        "jobs/memory.stat": f"anon {50 * MB}\ninactive_file {15 * MB}\nactive_file {5 * MB}",
        "memory.max": 900 * MB,
        "memory.current": 80 * MB,
    }
    group(VERSION_2, files)
    assert host.free_memory() == 50 * MB
    with pytest.raises(gpubmf.TooLargeError, match="are free"):
        gpubmf.BitMatrix.from_coordinates((50_000, 50_000), [], [])


@pytest.mark.parametrize("layout", [VERSION_1, CONTAINER])
def test_a_memory_limit_of_version_1(group, layout):
    files = {
        "jobs/mine/memory.limit_in_bytes": 100 * MB,
        "jobs/mine/memory.usage_in_bytes": 70 * MB,
        "jobs/mine/memory.stat": f"inactive_file 1\ntotal_inactive_file {15 * MB}",
        "memory.limit_in_bytes": 2**63 - 4096,
        "memory.usage_in_bytes": 80 * MB,
    }
    group(layout, files)
    assert host.free_memory() == 45 * MB


@pytest.mark.parametrize(
    ("layout", "files", "cores"),
    [
        (VERSION_2, {"jobs/cpu.max": "250000 100000", "jobs/mine/cpu.max": "max 100000"}, 3),
        (VERSION_2, {"jobs/mine/cpu.max": "10000 100000"}, 1),
        (VERSION_2, {"cpu.max": "9000000 100000"}, 64),
        (VERSION_1, {"jobs/cpu.cfs_quota_us": 200000, "jobs/cpu.cfs_period_us": 100000}, 2),
        (CONTAINER, {"cpu.cfs_quota_us": -1, "cpu.cfs_period_us": 100000}, 64),
    ],
)
def test_threads_keep_to_a_cpu_quota(group, monkeypatch, layout, files, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    group(layout, files)
    assert host.cores() == threads._pool()._max_workers == cores


@pytest.mark.parametrize(("value", "cores"), [("1", 1), ("3", 3), ("99", 8), ("0", 8), ("all", 8)])
def test_threads_keep_to_numba_num_threads(group, monkeypatch, value, cores):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(8), raising=False)
    monkeypatch.setenv("NUMBA_NUM_THREADS", value)
    used = set()

    def work(start, stop):
        used.add(threading.get_ident())
        time.sleep(0.001)

    with gpubmf.options(threads=16):
        threads.spread(work, 1000, 1e9)
    assert len(used) <= host.cores() == cores


def test_a_system_without_control_groups_sets_no_limit(group):
    assert cgroups.free_memory() == cgroups.cpu_quota() == math.inf


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
@pytest.mark.parametrize("limit", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_the_memory_guard_knows_the_limit_of_the_process(limit):
    code = f"""
import resource, gpubmf, scipy.sparse
resource.setrlimit(resource.{limit}, (2 << 30, 2 << 30))
gpubmf.as_matrix(scipy.sparse.coo_array((50_000, 50_000)))
try: gpubmf.as_matrix(scipy.sparse.coo_array((130_000, 130_000)))
except gpubmf.TooLargeError as error: print(error)
"""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "130,000 x 130,000" in output
