"""The docstrings from which the reference is made."""

import inspect
import runpy
from pathlib import Path

import pytest

HOOKS = runpy.run_path(str(Path(__file__).parent.parent / "docs" / "hooks.py"))
PUBLIC = dict(HOOKS["public_names"]())
FUNCTIONS = [name for name, value in PUBLIC.items() if not inspect.isclass(value)]


def test_the_reference_has_every_public_name():
    text = HOOKS["reference"]()
    assert {"gpubmf.factorize", "gpubmf.extend.register", "gpubmf.datasets.Family"} < set(PUBLIC)
    assert [name for name in PUBLIC if f"heading: {name!r}" not in text] == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_says_what_it_returns_and_has_an_example(name):
    text = inspect.getdoc(PUBLIC[name])
    returns_nothing = inspect.signature(PUBLIC[name]).return_annotation in (None, "None")
    assert returns_nothing or "\nReturns\n-------\n" in text
    assert "\nExamples\n--------\n" in text
    assert ">>>" in text


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - set(FUNCTIONS)))
def test_a_class_and_its_methods_are_described(name):
    kind = PUBLIC[name]
    assert kind.__doc__
    assert not kind.__doc__.startswith(f"{kind.__name__}(")  # As Python makes one up.
    methods = {n: m for n, m in vars(kind).items() if inspect.isfunction(m) and n[0] != "_"}
    assert [n for n, method in methods.items() if not method.__doc__] == []
