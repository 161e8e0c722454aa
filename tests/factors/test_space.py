"""`transform` and `inverse_transform`."""

import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest

import gpubmf
from gpubmf.kernels.devices import to_host
from tests.cases import X5, X6, random_matrices

NAN = np.nan


def with_intents(B, **weights):
    found = gpubmf.Factorization.from_matrices(np.zeros((1, len(B))), B)
    return dataclasses.replace(found, objective=gpubmf.Objective(**weights))


def greedy(ones, zeros, B, reward, penalty):
    chosen = np.zeros(len(B), dtype=bool)
    while True:
        free = B & ~(chosen @ B)
        gains = reward * (free & ones).sum(axis=1) - penalty * (free & zeros).sum(axis=1)
        if gains.max() <= 0:
            return chosen
        chosen[gains.argmax()] = True


@pytest.mark.parametrize(
    ("method", "options", "objective"),
    [
        ("grecond", {}, {}),
        ("asso", {"w_plus": 3, "w_minus": 0.5}, {"w_plus": 3, "w_minus": 0.5}),
        ("grecond+", {}, {"w_minus": 2}),
        ("search", {"overcover": False, "min_rows": 2}, {"overcover": False, "min_rows": 2}),
    ],
)
def test_a_result_carries_the_objective_of_its_fit(method, options, objective):
    found = gpubmf.factorize(X6, method, k=2, **options)
    views = found, found[:1], gpubmf.reorder(X6, found), gpubmf.enlarge(X6, found)
    assert {view.objective for view in views} == {gpubmf.Objective(**objective)}
    assert pickle.loads(pickle.dumps(found)).objective == gpubmf.Objective(**objective)


@pytest.mark.parametrize(
    ("weights", "worth"),
    [({"w_plus": 5}, (5, 1)), ({"w_minus": 2.5}, (2, 5)), ({"overcover": False}, (1, 1000))],
)
def test_regression_weighs_the_known_cells(backend, weights, worth):
    rng = np.random.default_rng(0)
    for X in random_matrices(8):
        B, known = rng.random((4, X.shape[1])) < 0.4, rng.random(X.shape) < 0.8
        codes = with_intents(B, **weights).transform(backend(np.where(known, X, NAN)))
        expected = [greedy(*row, B, *worth) for row in zip(X & known, ~X & known, strict=True)]
        np.testing.assert_array_equal(to_host(codes), expected)


def test_a_fit_of_data_with_drop_out_encodes_its_own_rows():
    X, _ = gpubmf.datasets.planted(400, 200, 4, density=0.15, additive=0.01, destructive=0.7)
    found = gpubmf.factorize(X, "search", k=4, w_plus=10, effort=0.1)
    assert (found.transform(X) != found.A).mean() < 0.02


def test_containment_with_unknown_cells_equals_its_definition(backend):
    rng = np.random.default_rng(1)
    for X in random_matrices(12):
        B, known = rng.random((5, X.shape[1])) < 0.4, rng.random(X.shape) < 0.6
        B = B[np.argsort(B.sum(axis=1), kind="stable")]
        codes = with_intents(B).transform(backend(np.where(known, X, NAN)), rule="contain")
        for code, ones, zeros in zip(to_host(codes), X & known, ~X & known, strict=True):
            certain = ~(B @ ~ones) & (ones | zeros).any()
            needed = greedy(ones & ~(certain @ B), zeros, B, 1, 1000)
            np.testing.assert_array_equal(code, certain | needed)


@pytest.mark.parametrize("rule", ["contain", "regress"])
def test_a_row_without_known_cells_gets_no_factor(rule):
    found = with_intents([[1, 0, 0], [0, 1, 1], [0, 0, 0]])
    assert not found.transform([[NAN, NAN, NAN]], rule=rule).any()


def test_unknown_cells_grant_no_more_than_the_known_ones_need():
    admin, clerk, guest = [1, 1, 1, 1], [1, 1, 0, 0], [1, 0, 0, 0]
    rows = [[1, NAN, NAN, NAN], [NAN, 1, NAN, NAN], [NAN, NAN, 1, NAN], [0, 1, 1, NAN]]
    codes = with_intents([admin, clerk, guest]).transform(rows, rule="contain")
    assert codes.tolist() == [[0, 0, 1], [0, 1, 0], [1, 0, 0], [0, 0, 0]]


def test_labelled_codes_are_matched_by_name():
    A = pd.DataFrame([[1, 0], [0, 1]], columns=["clerk", "admin"])
    named = gpubmf.Factorization.from_matrices(A, pd.DataFrame([[1, 0], [1, 1]], A.columns))
    for found in gpubmf.factorize(X5), named:
        codes = pd.DataFrame(found.A, columns=found.names)
        for form in codes, codes.iloc[:, ::-1], pd.DataFrame(found.A):
            np.testing.assert_array_equal(found.inverse_transform(form), found.A @ found.B)
    with pytest.raises(gpubmf.InputError, match="'boss' has no match"):
        named.inverse_transform(A.rename(columns={"admin": "boss"}))


def test_another_methods_options_are_not_taken_for_weights():
    assert gpubmf.Objective.of("mine", {"w": 3, "min_rows": 0}) == gpubmf.Objective()
