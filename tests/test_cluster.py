"""Dask, on a local cluster of two worker processes."""

import itertools
import os

import dask
import dask.array as da
import numpy as np
import psutil
import pytest
from distributed import Client
from scipy import sparse

import gpubmf
from gpubmf.quality import chunks
from tests.cases import rectangles

X, TRUTH = gpubmf.datasets.planted(500, 70, 6, density=0.2, additive=0.05)
RNG = np.random.default_rng(0)
MEMBERS = [(RNG.random((500, k % 5)) < 0.3, RNG.random((k % 5, 70)) < 0.3) for k in range(60)]


@pytest.fixture
def client():
    address = {"host": "127.0.0.1", "dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, **address) as client:
        yield client


def curves(scores):
    return [(a.undercover.tolist(), a.overcover.tolist(), a.q()) for a in scores]


def stop_a_worker(client):
    """Abruptly, so that what it held is lost."""
    psutil.Process(next(iter(client.run(os.getpid).values()))).kill()


def test_assess_many_survives_a_worker(client, monkeypatch):
    monkeypatch.setattr(chunks, "working_size", lambda anchor: 200)

    def members():
        yield from MEMBERS[:30]
        stop_a_worker(client)
        yield from MEMBERS[30:]

    expected = curves(gpubmf.assess_many(X, MEMBERS))
    assert curves(gpubmf.assess_many(X, MEMBERS, client=client)) == expected
    assert curves(gpubmf.assess_many(X, members(), client=client)) == expected
    plugins = client.run_on_scheduler(lambda dask_scheduler: list(dask_scheduler.worker_plugins))
    assert not [name for name in plugins if name.startswith("gpubmf")]


def test_compare_survives_a_worker(client):
    data = {"planted": X, "flipped": X.T}
    methods = ["grecond", "asso", "greess", "8m", lambda cells: (cells, np.eye(cells.shape[1]))]

    def progress(done, total):
        if done == 4:
            stop_a_worker(client)

    remote = gpubmf.compare(data, methods, k=4, client=client, progress=progress)
    local = gpubmf.compare(data, methods, k=4)
    assert curves(run.assessment for run in remote) == curves(run.assessment for run in local)


def test_a_function_that_kills_its_workers_fails_alone(tmp_path):
    methods = {"before": "grecond", "fatal": lambda X: os._exit(1), "after": "asso"}
    settings = {"distributed.scheduler.allowed-failures": 0}
    address = {"host": "127.0.0.1", "dashboard_address": None}
    with dask.config.set(settings), Client(n_workers=1, threads_per_worker=1, **address) as client:
        c = gpubmf.compare(X, methods, k=2, client=client, save=tmp_path / "c.sqlite")
    assert [run.finished for run in c] == [True, False, True]
    assert "killed its worker" in gpubmf.load(tmp_path / "c.sqlite")["fatal"].error


def test_assess_by_row_blocks(client):
    cells, hidden = X.to_array(), np.eye(500, 70, dtype=bool)
    expected = curves([gpubmf.assess(X, TRUTH, missing=hidden)])
    blocks = da.from_array(cells, chunks=(130, 70))
    for data, factors, missing in [
        (blocks, TRUTH, hidden),
        (blocks.rechunk((77, 30)), (da.from_array(TRUTH.A, 90), TRUTH.B), da.from_array(hidden)),
        (blocks.map_blocks(sparse.csr_array), (TRUTH.A, TRUTH.B), hidden),
    ]:
        assert curves([gpubmf.assess(data, factors, missing=missing)]) == expected


def test_transform_on_workers(client):
    blocks = da.from_array(X.to_array(), chunks=(130, -1))
    assert np.array_equal(TRUTH.transform(blocks).compute(), TRUTH.transform(X))


def test_errors_in_row_blocks():
    cells = X.to_array().astype(int)
    cells[205, 3] = 2
    with pytest.raises(gpubmf.InputError, match="starts at row 200: the value 2 at row 5"):
        gpubmf.assess(da.from_array(cells, chunks=100), TRUTH)
    with pytest.raises(gpubmf.InputError, match="X is 70 x 500"):
        gpubmf.assess(da.from_array(cells.T), TRUTH)
    with pytest.raises(gpubmf.InputError, match="only assess and transform take a Dask array"):
        gpubmf.factorize(da.from_array(cells))


def test_a_search_does_not_depend_on_the_workers(client):
    options = {"k": 8, "effort": 0.02, "max_columns": 20, "client": client}
    on_two = gpubmf.factorize(X, "search", **options)
    assert gpubmf.assess(X, on_two).errors[-1] < gpubmf.assess(X, TRUTH).errors[-1]
    assert "client" not in on_two.options

    exchanges = itertools.count()

    def nthreads(ask=client.nthreads):
        if next(exchanges) == 3:
            stop_a_worker(client)
        return ask()

    client.nthreads = nthreads
    assert rectangles(gpubmf.factorize(X, "search", **options)) == rectangles(on_two)
    client.cluster.scale(1)
    assert rectangles(gpubmf.factorize(X, "search", **options)) == rectangles(on_two)
    timed = gpubmf.factorize(X, "search", coverage=0.6, time_limit=0.3, client=client)
    assert timed.stop_reason == "coverage"


def test_a_posterior_is_the_same_here_and_on_any_number_of_workers(client):
    told = []

    def lose_a_worker(factors, coverage):
        told.append(factors)
        if np.count_nonzero(told) == 2 and factors:
            stop_a_worker(client)

    expected = gpubmf.posterior(X, 4, effort=0.3)
    found = gpubmf.posterior(X, 4, effort=0.3, client=client, progress=lose_a_worker)
    assert np.count_nonzero(told) > 2
    assert len(expected._samples.shares) > 1  # There are chains to share out.
    np.testing.assert_array_equal(found.predict(), expected.predict())
    assert found.evidence == expected.evidence
