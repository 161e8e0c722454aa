"""A card or a host that is too small gives our own error, whatever was called."""

import contextlib
import errno
import pickle
import subprocess
import sys

import numpy as np
import pytest

import gpubmf
from gpubmf import plot, report, sklearn
from gpubmf.errors import CardFullError
from gpubmf.kernels.devices import is_card_full

CELLS = np.random.default_rng(0).random((70, 9)) < 0.4
CALLS = {
    "as_matrix": lambda X, f: gpubmf.as_matrix(X),
    "assess": gpubmf.assess,
    "assess_many": lambda X, f: gpubmf.assess_many(X, [f]),
    "boolean_product": lambda X, f: gpubmf.boolean_product(X, X.T),
    "boolean_rank": lambda X, f: gpubmf.boolean_rank(X),
    "choose_k": gpubmf.choose_k,
    "compare": lambda X, f: gpubmf.compare(X, ["grecond"]),
    "describe": lambda X, f: gpubmf.describe(X),
    "factorize": lambda X, f: gpubmf.factorize(X),
    "interpret": gpubmf.interpret,
    "posterior": lambda X, f: gpubmf.posterior(X),
    "recovery": lambda X, f: gpubmf.recovery(f, f),
    "reorder": gpubmf.reorder,
    "a method": lambda X, f: f.transform(X),
    "a class method": lambda X, f: gpubmf.Factorization.from_matrices(X, X.T),
    "a property": lambda X, f: f.packed_B.columns,
    "a cached property": lambda X, f: f.A,
    "an index": lambda X, f: f[:1],
    "plot": plot.matrix,
    "report": lambda X, f: report.factorization(X, f, "page.html"),
    "transformer": lambda X, f: sklearn.BMF(2).fit(X),
    "downstream_test": lambda X, f: sklearn.downstream_test(X, np.arange(70) % 2, sklearn.BMF(2)),
}


@contextlib.contextmanager
def room_for(cupy, size):
    """A card with `size` bytes free. CuPy's pool keeps to the limit as it would to the card's."""
    pool = cupy.get_default_memory_pool()
    pool.free_all_blocks()
    pool.set_limit(size=pool.used_bytes() + size)
    try:
        yield
    finally:
        pool.set_limit(size=0)


@pytest.mark.parametrize("call", CALLS)
def test_a_full_card_is_our_own_error(cupy, call, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    X, no_room = cupy.asarray(CELLS), cupy.cuda.MemoryPool()
    factors = gpubmf.factorize(X, k=3)
    no_room.set_limit(size=1)
    with cupy.cuda.using_allocator(no_room.malloc), pytest.raises(CardFullError, match="not fit"):
        CALLS[call](X, factors)


def test_the_runtime_and_the_driver_may_say_it_too(cupy):
    for kind in cupy.cuda.runtime.CUDARuntimeError, cupy.cuda.driver.CUDADriverError:
        assert [is_card_full(kind(status)) for status in (1, 2)] == [False, True]
    assert not is_card_full(MemoryError())


def test_a_guarded_function_can_be_sent_to_another_process():
    assert pickle.loads(pickle.dumps(gpubmf.assess)) is gpubmf.assess


def test_asso_on_the_definitions_fits_a_card_of_100_mb(cupy):
    X = gpubmf.datasets.planted(40_000, 500, 10, additive=0.01).X
    with room_for(cupy, 100_000_000), gpubmf.options(kernels="array-api"):
        found = gpubmf.factorize(X, "asso", k=1, device="cuda")
    expected = gpubmf.factorize(X, "asso", k=1, device="cpu")
    assert (found.k, found.packed_A, found.packed_B) == (1, expected.packed_A, expected.packed_B)


def test_a_job_that_cannot_fit_is_refused_with_its_size(cupy):
    ones = np.ones((20_000, 1), dtype=bool)
    refusal = pytest.raises(CardFullError, match="needs 50 MB of GPU memory, and 10 MB are free")
    with room_for(cupy, 10_000_000), refusal:
        gpubmf.boolean_product(ones, ones.T, device="cuda")


@pytest.mark.parametrize(
    "error",
    [
        MemoryError("Unable to allocate 2 GiB"),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        ImportError("lib.so: failed to map segment from shared object"),
    ],
)
def test_a_full_host_is_our_own_error(error):
    def progress(factors, coverage):
        raise error

    with pytest.raises(gpubmf.TooLargeError, match="needs more memory than is free"):
        gpubmf.factorize(CELLS, progress=progress)


@pytest.mark.skipif(sys.platform != "linux", reason="needs resource limits")
def test_a_job_that_outgrows_the_address_space_is_our_own_error():
    code = """
import resource, gpubmf, numpy as np, psutil
X = gpubmf.as_matrix(np.zeros((3000, 3000), dtype=bool))
X.to_array()
limit = psutil.Process().memory_info().vms + 100_000_000
resource.setrlimit(resource.RLIMIT_AS, (limit, limit))
try: [X.to_array() for _ in range(100)]
except gpubmf.TooLargeError as error: print(error)
"""
    assert "Unable to allocate" in subprocess.check_output([sys.executable, "-c", code], text=True)
