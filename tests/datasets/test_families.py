import numpy as np
import pytest

import gpubmf
from gpubmf.datasets import family


def test_the_list_is_what_varies():
    sizes = family([20, 40], np.array([10, 30]), 2, draws=1)
    assert {name: X.shape for name, (X, _) in sizes.items()} == {
        "n=20 m=10 #1": (20, 10),
        "n=40 m=30 #1": (40, 30),
    }
    assert [truth.k for _, truth in family(20, 10, range(1, 4), draws=1).values()] == [1, 2, 3]
    X, truth = family(300, 100, 3, density=0.3, noise=[0.2], draws=1)["noise=0.2 #1"]
    flipped = X.to_array() != gpubmf.boolean_product(truth.A, truth.B)
    assert flipped.mean() == pytest.approx(0.2, abs=0.01)


def test_draws_are_independent_and_outlast_additions():
    few = family(40, 20, 3, density=0.3, noise=[0.1], draws=2)
    more = family(40, 20, 3, density=0.3, noise=[0, 0.1], draws=3)
    assert all(few[name].X == more[name].X for name in few)
    assert len({truth.A.tobytes() for _, truth in more.values()}) == 6
    other = family(40, 20, 3, density=0.3, noise=[0.1], draws=2, seed=1)
    assert not any(few[name].X == other[name].X for name in few)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "lists are: none"),
        ({"n": [5, 9], "noise": [0, 0.1]}, "lists are: n and noise"),
        ({"n": [5, 9], "m": [5]}, "equally many"),
        ({"noise": []}, "must have values"),
        ({"noise": [5]}, "noise must be from 0 to 1"),
        ({"noise": [0.1], "additive": 0.1}, "give it or them"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(gpubmf.InputError, match=message):
        family(**{"n": 9, "m": 9, "rank": 2} | arguments)
