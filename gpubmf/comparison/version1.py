"""What it takes to trust a comparison that was saved in version 1 of the format.

Such a file has no checksums, and its recipes cover less of an entry.
"""

import functools
import hashlib
import inspect
import math
from collections.abc import Mapping, Set
from numbers import Real
from types import CodeType, EllipsisType, FunctionType

import numpy as np

from gpubmf.comparison.entries import Entry, is_runnable
from gpubmf.comparison.inputs import DataSet
from gpubmf.comparison.parameters import parameters_for
from gpubmf.comparison.recipes import is_ours
from gpubmf.comparison.run import Run
from gpubmf.factorize import METHODS
from gpubmf.factors.factorization import Factorization
from gpubmf.kernels.devices import to_host
from gpubmf.quality.assessment import assess
from gpubmf.quality.recovery import recovery

_RECIPE_DIGITS = 16


def check_scores(run: Run, data: DataSet) -> None:
    """Score the factors again. They and the data have the checksums of their archives."""
    saved, factors = run.assessment, run.factorization
    if saved is None:
        return
    if factors is None:
        raise ValueError(f"the factors of {run.method} on {run.data} are gone")
    X = data.X.replace(row_labels=None, column_labels=None)
    true = assess(X, Factorization.of(X, factors.extents, factors.intents), device="cpu")
    fields = "undercover", "overcover", "shape", "M"
    is_whole = all(np.array_equal(getattr(saved, name), getattr(true, name)) for name in fields)
    if is_whole and data.truth is not None and run.recovery is not None:
        is_whole = math.isclose(run.recovery, recovery(factors, data.truth).score)
    if not is_whole:
        raise ValueError(f"the scores of {run.method} on {run.data} do not fit its factors")


def is_recipe(recipe: str) -> bool:
    return len(recipe) == _RECIPE_DIGITS


def recipe_of(entry: Entry, settings: Set[str]) -> str | None:
    """The recipe that version 1 gave the entry. None if that cannot tell it from another.

    `settings` names the limits in force, and "seed" if there are seeds.
    """
    if not is_runnable(entry):
        return None
    method, options = entry
    if not isinstance(method, str):
        passed = parameters_for(method, options).keys() & settings
        if not passed <= inspect.signature(method).parameters.keys():
            return None  # Version 1 passed a setting only to a parameter of its very name.
    elif not is_ours(METHODS[method].function):
        method = METHODS[method].function
    try:
        text = _text([method, options])
    except _NotCovered:
        return None
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:_RECIPE_DIGITS]


class _NotCovered(Exception):
    """Version 1 did not see all of a value: a closure, an object or a BitMatrix, say."""


def _text(value: object) -> str:
    match value:
        case Mapping():
            return _text(set(map(_text, value.items())))
        case set() | frozenset():
            return str(sorted(map(_text, value)))
        case list() | tuple():
            return f"[{', '.join(map(_text, value))}]"
        case Real():
            return str(value)
        case None | str() | bytes() | complex() | np.bool() | EllipsisType():
            return repr(value)
        case Factorization():
            return _text([to_host(value.extents), to_host(value.intents)])
        case np.ndarray() if value.dtype != object:
            return hashlib.sha256(value.tobytes()).hexdigest()
        case CodeType():
            return _text([value.co_code, value.co_names, value.co_consts])
        case functools.partial():
            return _text([value.func, value.args, value.keywords])
        case FunctionType() if not value.__closure__:
            return _text([value.__code__, value.__defaults__, value.__kwdefaults__])
    raise _NotCovered
