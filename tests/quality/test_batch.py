import tracemalloc

import numpy as np
import pytest

import gpubmf
from gpubmf.quality import chunks

RNG = np.random.default_rng(0)
X = RNG.random((70, 9)) < 0.5
AS, BS = RNG.random((12, 70, 5)) < 0.3, RNG.random((12, 5, 9)) < 0.3
MIXED = [(A[:, : i % 6], B[: i % 6]) for i, (A, B) in enumerate(zip(AS, BS, strict=True))]


def assert_equal_to_assess(scores, members, **options):
    assert len(scores) == len(members)
    for index, member in enumerate(members):
        single = gpubmf.assess(X, member, **options)
        assert scores[index].undercover.tolist() == single.undercover.tolist()
        assert scores[index].overcover.tolist() == single.overcover.tolist()
        assert (scores.q_dbp[index], scores.q_afp[index]) == (single.q_dbp, single.q_afp)
        assert scores.q(0.3)[index] == single.q(0.3)
        assert scores.coverage[index] == single.coverage[-1]


@pytest.fixture(params=[400, 1 << 19])
def _chunk_size(request, monkeypatch):
    monkeypatch.setattr(chunks, "working_size", lambda anchor: request.param)


@pytest.mark.usefixtures("_chunk_size")
def test_equals_assess_bit_for_bit(backend):
    options = {"missing": np.eye(70, 9), "M": 7}
    members = ((backend(A), backend(B)) for A, B in MIXED)
    assert_equal_to_assess(gpubmf.assess_many(backend(X), members, **options), MIXED, **options)
    for data in X, backend(X):
        scores = gpubmf.assess_many(data, backend(AS), backend(BS))
        assert_equal_to_assess(scores, list(zip(AS, BS, strict=True)))


@pytest.mark.parametrize("k", [0, 1, 64, 130, 1030])
@pytest.mark.parametrize("density", [0.02, 0.9])
def test_long_curves_that_fall_equal_assess_bit_for_bit(backend, k, density):
    rng = np.random.default_rng(k)
    data = rng.random((70, 9)) < 1 - density
    As, Bs = rng.random((3, 70, k)) < 0.05, rng.random((3, k, 9)) < 0.1
    scores = gpubmf.assess_many(backend(data), backend(As), backend(Bs))
    for index, member in enumerate(zip(As, Bs, strict=True)):
        single = gpubmf.assess(data, member)
        assert scores[index].errors.tolist() == single.errors.tolist()
        assert (scores.q_dbp[index], scores.q_afp[index]) == (single.q_dbp, single.q_afp)


def test_other_ways_to_pass_members():
    objects = [gpubmf.Factorization.from_matrices(*pair) for pair in MIXED]
    assert_equal_to_assess(gpubmf.assess_many(X, objects), MIXED)
    assert_equal_to_assess(gpubmf.assess_many(X, *zip(*MIXED, strict=True)), MIXED)
    scores = gpubmf.assess_many(X, AS.astype(float), BS.astype(np.int8))
    assert_equal_to_assess(scores, list(zip(AS, BS, strict=True)))
    assert scores.to_frame()["q"].tolist() == scores.q().tolist()
    assert scores[-1].errors[-1] == scores.errors[-1]
    assert gpubmf.assess_many(X, []).to_frame().empty


@pytest.mark.usefixtures("_chunk_size")
def test_a_bad_member_is_named():
    with pytest.raises(gpubmf.InputError, match="factorization 3: X is 70 x 9, A is 69 x 5"):
        gpubmf.assess_many(X, [*MIXED[:3], (AS[0, 1:], BS[0])])
    spoiled = AS.astype(int)
    spoiled[7, 60, 2] = 5
    with pytest.raises(gpubmf.InputError, match="factorization 7: the value 5 at row 60, column 2"):
        gpubmf.assess_many(X, spoiled, BS)
    with pytest.raises(gpubmf.InputError, match=r"must be \(12, k, m\)"):
        gpubmf.assess_many(X, AS, BS[1:])
    with pytest.raises(gpubmf.InputError, match="factorization 11 has an A but no B"):
        gpubmf.assess_many(X, list(AS), list(BS[1:]))
    with pytest.raises(gpubmf.InputError, match="for one, use assess"):
        gpubmf.assess_many(X, gpubmf.factorize(X))


def test_memory_does_not_grow_with_the_batch():
    data, truth = gpubmf.datasets.planted(20_000, 30, 10)

    def peak(count):
        tracemalloc.start()
        gpubmf.assess_many(data, ((truth.A, truth.B) for _ in range(count)))
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(1)
    assert peak(2000) < peak(400) + 2000 * 1000


@pytest.mark.parametrize("home", ["cpu", "cuda"])
@pytest.mark.parametrize("wrap", [tuple, lambda pair: gpubmf.Factorization.from_matrices(*pair)])
def test_members_go_to_the_card_a_chunk_at_a_time(counted, home, wrap):
    data, members = gpubmf.as_matrix(X).to_device(home), list(map(wrap, MIXED))
    few, many = (counted(gpubmf.assess_many, data, members * n, device="cuda") for n in (1, 9))
    assert many.writes == few.writes <= 4
    assert many.reads == few.reads <= 3
    assert many.launches == few.launches


def test_a_chunk_of_stacks_takes_a_few_launches(cupy, counted, monkeypatch):
    given = gpubmf.as_matrix(X).to_device("cuda"), cupy.asarray(AS), cupy.asarray(BS)
    one = counted(gpubmf.assess_many, *given, device="cuda")
    monkeypatch.setattr(chunks, "working_size", lambda anchor: 6 * (70 + 5 * 9))
    two = counted(gpubmf.assess_many, *given, device="cuda")
    assert 0 < two.launches + two.fills_and_copies - one.launches - one.fills_and_copies <= 6
    assert (two.reads - one.reads, two.writes) == (2, 0)
    assert one.launches + one.fills_and_copies <= 8


def test_members_leave_the_card_a_chunk_at_a_time(cupy, counted):
    members = [gpubmf.Factorization.from_matrices(*map(cupy.asarray, pair)) for pair in MIXED]
    assert counted(gpubmf.assess_many, X, members * 9, device="cpu").reads == 2


def test_factors_do_not_visit_the_card_on_their_way_to_the_cpu(counted):
    data = gpubmf.as_matrix(X).to_device("cuda")
    counts = counted(gpubmf.assess, data, MIXED[5], device="cpu")
    assert (counts.writes, counts.reads, counts.launches) == (0, 1, 0)
