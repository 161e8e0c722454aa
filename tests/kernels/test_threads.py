"""Threads, forks, spawned workers and Ctrl-C."""

import multiprocessing
import signal
import threading
from concurrent.futures import Future, ThreadPoolExecutor

import joblib
import pytest

import gpubmf
from gpubmf.kernels import threads
from tests.cases import rectangles

X = gpubmf.datasets.planted(30_000, 300, 5, density=0.2).X
METHODS = [name for name in gpubmf.METHODS if name != "grecon"]


def solve(method):
    options = {"effort": 0.01} if method in ("search", "bayes") else {}
    with gpubmf.options(threads=2):
        found = gpubmf.factorize(X, method, k=2, **options)
        return rectangles(found), gpubmf.assess(X, found).errors.tolist()


@pytest.fixture(scope="module")
def expected():
    return list(map(solve, METHODS))


def test_calls_from_several_threads(expected):
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(solve, 2 * METHODS)) == 2 * expected


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "start", sorted({"fork", "spawn"} & {*multiprocessing.get_all_start_methods()})
)
def test_calls_from_child_processes(expected, start):
    with multiprocessing.get_context(start).Pool(2) as pool:
        assert pool.map_async(solve, METHODS).get(300) == expected


def test_calls_from_joblib(expected):
    assert joblib.Parallel(2)(map(joblib.delayed(solve), METHODS)) == expected


@pytest.mark.parametrize("limit", [1, 3])
def test_slices_cover_the_range_within_the_thread_limit(limit):
    done = []
    with gpubmf.options(threads=limit):
        threads.spread(lambda a, b: done.append((range(a, b), threading.get_ident())), 1000, 1e9)
    assert sorted(i for span, _ in done for i in span) == list(range(1000))
    assert len(done) >= 50
    assert len({thread for _, thread in done}) <= limit


@pytest.fixture
def ctrl_c():
    """A background job starts with SIGINT ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda: signal.raise_signal(signal.SIGINT)
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_is_seen_between_slices(ctrl_c):
    done = []

    def work(start, stop):
        done.append(start)
        if len(done) == 3:
            ctrl_c()

    with gpubmf.options(threads=1), pytest.raises(KeyboardInterrupt):
        threads.spread(work, 1000, 1e10)
    assert len(done) == 3


def test_a_result_is_awaited_in_spells(monkeypatch):
    """On Windows, a wait without a timeout cannot be interrupted."""
    future, timeouts = Future(), []

    def wait(condition, timeout=None):
        timeouts.append(timeout)
        if len(timeouts) == 3:
            future.set_result(7)

    monkeypatch.setattr(threading.Condition, "wait", wait)
    assert threads.result_of(future) == 7
    assert len(timeouts) == 3
    assert all(timeout < 1 for timeout in timeouts)


def test_a_timeout_inside_the_task_is_its_result():
    future = Future()
    threading.Timer(0.01, future.set_exception, [TimeoutError("the task's own")]).start()
    with pytest.raises(TimeoutError, match="own"):
        threads.result_of(future)


@pytest.mark.parametrize("method", METHODS)
def test_slicing_changes_no_result(method, expected, monkeypatch):
    monkeypatch.setattr(threads, "_WORTH_A_THREAD_NS", 100)
    assert solve(method) == expected[METHODS.index(method)]


def test_the_caller_does_the_work_if_no_thread_can_be_started(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    done = []
    monkeypatch.setattr(threads, "_pool", lambda: ThreadPoolExecutor(2))
    monkeypatch.setattr(threading.Thread, "start", refuse)
    threads.spread(lambda start, stop: done.extend(range(start, stop)), 1000, 1e9)
    assert done == list(range(1000))
