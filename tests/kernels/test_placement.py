"""Where "auto" runs a job, and where the result is."""

import sys

import numpy as np
import pytest

import gpubmf
from gpubmf.engine.method import Cost, Method
from gpubmf.kernels import placement, startup
from gpubmf.kernels.devices import on_gpu, to_host
from gpubmf.kernels.placement import Job, place, run_placed

HOST = np.empty(0)
SMALL = Job(words=1e4, calls=100, transfer=1e3, memory=1e4)
LARGE = Job(words=1e12, calls=100, transfer=1e7, memory=1e7)
X, TRUTH = gpubmf.datasets.planted(100, 20, 4, additive=0.02)

JOBS = {
    "factorize": lambda X, A, B, **how: gpubmf.factorize(X, k=3, **how).A,
    "product": lambda X, A, B, **how: gpubmf.boolean_product(A, B, **how),
    "rank": lambda X, A, B, **how: gpubmf.boolean_rank(A, effort=0.01, **how).factorization.A,
    "assess": lambda X, A, B, **how: gpubmf.assess(X, (A, B), **how).errors,
    "assess_many": lambda X, A, B, **how: gpubmf.assess_many(X, [(A, B)], **how).errors,
}
ON_THE_HOST = ("assess", "assess_many")


@pytest.fixture
def probes(monkeypatch):
    """The questions for a GPU, in a process that has not started CUDA and will find none."""
    asked = []
    monkeypatch.setattr(placement, "gpu_problem", lambda: asked.append(1) or "there is none")
    monkeypatch.setattr(startup, "expected_seconds", startup.expected_seconds.__wrapped__)
    monkeypatch.setattr(placement, "_start", placement._Start())
    monkeypatch.delitem(sys.modules, "gpubmf.kernels.cuda.launch", raising=False)
    return asked


@pytest.fixture
def kernels_used(cupy, monkeypatch):
    """The names of the CUDA primitives that are called."""
    from gpubmf.kernels.cuda.checking import Checked

    names, is_sound = set(), Checked.is_sound
    monkeypatch.setattr(Checked, "is_sound", lambda self: names.add(self.name) or is_sound(self))
    return names


@pytest.mark.parametrize(
    ("job", "from_host", "from_card"),
    [
        (SMALL, False, False),
        (LARGE, True, True),
        (LARGE._replace(host_share=0.5), True, True),
        (LARGE._replace(host_share=1), False, False),
        (LARGE._replace(transfer=1e14), False, True),
        (SMALL._replace(transfer=1e10), False, True),
        (LARGE._replace(memory=1e15), False, True),
        (SMALL._replace(memory=1e15), False, True),
    ],
)
def test_whether_a_job_runs_on_the_card(cupy, job, from_host, from_card):
    assert on_gpu(place(HOST, "auto", job)) == from_host
    assert on_gpu(place(cupy.empty(0), "auto", job)) == from_card


def test_cpu_and_cuda_insist(cupy):
    for home in HOST, cupy.empty(0):
        assert on_gpu(place(home, "cuda", SMALL))
        assert not on_gpu(place(home, "cpu", LARGE))


def test_the_definitions_run_where_the_input_is(cupy):
    with gpubmf.options(kernels="array-api"):
        assert on_gpu(place(cupy.empty(0), "auto", SMALL))
        assert not on_gpu(place(HOST, "auto", LARGE))


@pytest.mark.parametrize(
    ("is_cached", "in_memory", "seconds"), [(True, "0", 2), (False, "0", 7), (True, "1", 7)]
)
def test_cuda_starts_only_once_the_jobs_would_have_repaid_it(
    probes, monkeypatch, tmp_path, is_cached, in_memory, seconds
):
    monkeypatch.setenv("CUPY_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("CUPY_CACHE_IN_MEMORY", in_memory)
    if is_cached:
        (tmp_path / "kernel.cubin").touch()
    half_a_second = Job(placement._CORE_WORDS_PER_SECOND / 2, calls=1, transfer=0, memory=0)
    with gpubmf.options(threads=1):
        for job in [SMALL] * 1000 + [half_a_second] * 2 * seconds:
            place(HOST, "auto", job)
        assert not probes
        assert not on_gpu(place(HOST, "auto", half_a_second))
        assert probes


def test_a_job_saves_no_more_than_its_time_limit(probes):
    place(HOST, "auto", LARGE._replace(time_limit=1))
    assert not probes
    place(HOST, "auto", LARGE._replace(time_limit=60))
    assert probes


@pytest.mark.parametrize(("method", "asks_for_a_card"), [("8m", True), ("panda+", False)])
def test_a_method_that_stays_on_the_host_starts_no_card(probes, method, asks_for_a_card):
    words = np.broadcast_to(np.uint64(0), (10**8, 10**4))
    huge = gpubmf.BitMatrix((10**8, 64 * 10**4), rows=words)
    place(HOST, "auto", gpubmf.METHODS[method].job(huge, k=20))
    assert bool(probes) == asks_for_a_card


@pytest.mark.parametrize(
    ("shape", "options", "asks_for_a_card"),
    [
        ((100, 30), {"k": 5}, False),
        ((8_124, 119), {"k": 20}, True),
        ((8_124, 119), {"coverage": 0.95}, False),
        ((50_000, 2_000), {"coverage": 0.95}, True),
        ((50_000, 2_000), {"k": None}, False),
    ],
)
def test_which_searches_are_worth_a_card(probes, monkeypatch, shape, options, asks_for_a_card):
    monkeypatch.setattr(placement.host, "cores", lambda: 2)
    X = gpubmf.datasets.planted(*shape, 20).X
    job = gpubmf.METHODS["search"].job(X, options.get("k"), options)
    for _ in range(100):
        place(HOST, "auto", job)
    assert bool(probes) == asks_for_a_card


def test_the_share_on_the_host_may_depend_on_the_goal_and_the_options(probes, monkeypatch):
    def nothing(context, *, by_hand=False):
        yield from ()

    def cost(data, options):
        is_exact = options["k"] is None and options["coverage"] is None
        return Cost(first=1e12, host_share=1 if is_exact or options["by_hand"] else 0.5)

    method = Method(nothing, "Nothing", exact=False, covers_zeros=False, cost=cost)
    monkeypatch.setitem(gpubmf.METHODS, "nothing", method)
    for options, asks_for_a_card in [
        ({}, False),
        ({"k": 2}, True),
        ({"coverage": 0.9}, True),
        ({"k": 2, "by_hand": True}, False),
    ]:
        probes.clear()
        gpubmf.factorize(X, "nothing", **options)
        assert bool(probes) == asks_for_a_card, options


@pytest.mark.parametrize("name", JOBS)
@pytest.mark.parametrize("home", ["cpu", "cuda"])
def test_a_job_crosses_over_and_its_result_comes_back(cupy, kernels_used, monkeypatch, home, name):
    """These jobs are small, so they leave the card; and go there if it is said to be faster."""
    given = [matrix.to_device(home) for matrix in (X, TRUTH.packed_A, TRUTH.packed_B)]
    given = [matrix.to_array() for matrix in given]
    expected = JOBS[name](X.to_array(), TRUTH.A, TRUTH.B, device="cpu")
    if home == "cpu":
        monkeypatch.setattr(placement, "_card_saves", lambda job: 100)
        monkeypatch.setattr(placement, "_NEVER_WORTH_MOVING", 0)
    kernels_used.clear()
    found = JOBS[name](*given)
    work = kernels_used - {"pack", "unpack", "transpose", "count"}
    assert bool(work) == (home == "cpu"), kernels_used
    assert on_gpu(found) == (home == "cuda" and name not in ON_THE_HOST)
    np.testing.assert_array_equal(to_host(found), expected)


def test_only_auto_leaves_a_card_that_turns_out_to_be_full(cupy):
    def work(anchor):
        return cupy.empty(1 << 45) if on_gpu(anchor) else "done on the host"

    assert run_placed(work, HOST, "auto", LARGE) == "done on the host"
    with pytest.raises(gpubmf.TooLargeError, match="does not fit on the GPU"):
        run_placed(work, HOST, "cuda", LARGE)
