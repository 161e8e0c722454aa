import itertools

import numpy as np
import pandas as pd
import pytest

import gpubmf


def random_factors(rng, k):
    return rng.random((70, k)) < 0.4, rng.random((k, 9)) < 0.5


def cells(factors):
    return [np.outer(rows, columns) for rows, columns in zip(factors[0].T, factors[1], strict=True)]


@pytest.mark.parametrize(("k_found", "k_true"), [(4, 4), (2, 4), (5, 3), (0, 2)])
def test_no_other_matching_is_better(backend, k_found, k_true):
    rng = np.random.default_rng(k_found)
    found, truth = random_factors(rng, k_found), random_factors(rng, k_true)
    alike = np.zeros((max(k_found, k_true), k_true))
    for (i, ours), (j, true) in itertools.product(enumerate(cells(found)), enumerate(cells(truth))):
        alike[i, j] = (ours & true).sum() / (ours | true).sum()
    matchings = itertools.permutations(range(len(alike)), k_true)
    best = max(alike[matching, range(k_true)].mean() for matching in matchings)

    result = gpubmf.recovery(tuple(map(backend, found)), tuple(map(backend, truth)))
    assert result.score == pytest.approx(best)
    assert result.similarity == pytest.approx(alike[tuple(result.pairs.T)])
    assert result.to_frame().shape == (min(k_found, k_true), 3)


def test_lines_are_matched_by_name():
    A = pd.DataFrame([[1, 0], [1, 1], [0, 1]], index=list("abc"))
    B = pd.DataFrame([[1, 1, 0], [0, 0, 1]], columns=list("xyz"))
    assert gpubmf.recovery((A[::-1], B[list("zxy")]), (A, B)).score == 1


def test_factors_without_a_shared_cell_are_no_pair():
    result = gpubmf.recovery(([[1], [0]], [[1, 0]]), ([[0], [1]], [[0, 1]]))
    assert (len(result.pairs), result.by_true_factor.tolist()) == (0, [0])


def test_other_shapes_are_refused():
    with pytest.raises(gpubmf.InputError, match=r"\(2, 2\) and \(2, 3\)"):
        gpubmf.recovery(([[1], [0]], [[1, 0]]), ([[0], [1]], [[0, 1, 1]]))
