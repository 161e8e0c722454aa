"""The limits and the seeds reach a function, however it takes them."""

import functools
import sys

import numpy as np
import pytest

import gpubmf

X = gpubmf.datasets.planted(60, 30, 6, density=0.3).X


def rows(X, k, seed):
    """The seed can be read off the result."""
    return np.eye(60, k, -(seed or 0), dtype=bool), X[:k]


def loose(X, **options):
    return rows(X, options.get("k", 2), options.get("seed"))


def named(X, rank=2, random_state=None):
    return rows(X, rank, random_state)


def mixed(X, *, n_components, **options):
    return rows(X, n_components, options.get("seed"))


def sizes_and_seeds(c):
    return [(run.factorization.k, run.factorization.factors[0].rows[0]) for run in c]


@pytest.mark.parametrize("function", [rows, loose, named, mixed])
def test_k_and_the_seeds_are_passed(function):
    c = gpubmf.compare(X, [function], k=6, seeds=range(3))
    assert sizes_and_seeds(c) == [(6, 0), (6, 1), (6, 2)]
    assert sizes_and_seeds(gpubmf.compare(X, [(function, {"k": 4})], k=6)) == [(4, 0)]


def test_options_get_only_what_was_asked_for():
    seen = []
    gpubmf.compare(X, [lambda X, **options: seen.append(options)], coverage=0.5, time_limit=9)
    assert seen == [{"coverage": 0.5, "time_limit": 9}]


def test_a_value_of_the_users_comes_first():
    own = {"rank": 3, "random_state": 7}
    entries = [(named, own), functools.partial(named, **own), functools.partial(loose, k=3, seed=7)]
    assert sizes_and_seeds(gpubmf.compare(X, entries, k=6, seeds=range(2))) == [(3, 7)] * 3


def test_a_default_that_stands_in_for_k_is_an_error():
    def unusual(X, tiles=2):
        return rows(X, tiles, 0)

    c = gpubmf.compare(X, [unusual, (unusual, {"tiles": 2})], k=6)
    assert "it was not given k=6, and found 2 factors, the default of tiles" in c.runs[0].error
    assert c.runs[1].finished


def test_a_function_that_exits_stops_no_other():
    c = gpubmf.compare(X, [lambda X: sys.exit(3), "grecond"])
    assert [run.error for run in c] == ["SystemExit: 3", None]
