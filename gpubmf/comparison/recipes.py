"""A digest of what an entry computes, so that saved runs are not taken for those of a newer one."""

import functools
import hashlib
import re
from collections.abc import Mapping
from numbers import Real
from types import CodeType
from typing import Any

import numpy as np

from gpubmf.comparison.entries import Entry, is_runnable
from gpubmf.factorize import METHODS
from gpubmf.factors.factorization import Factorization
from gpubmf.kernels.devices import to_host

GIVEN = "given"
"""The recipe of finished factors. They are scored anew whenever they are given."""

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def recipe_of(entry: Entry) -> str:
    """It covers the options and the code of a user's function, but not what that calls."""
    if not is_runnable(entry):
        return GIVEN
    method, options = entry
    if isinstance(method, str) and not _is_ours(METHODS[method].function):
        method = METHODS[method].function
    return hashlib.sha256(_text([method, options]).encode(errors="replace")).hexdigest()[:16]


def _is_ours(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("gpubmf.")


def _text(value: Any) -> str:
    """The same in every process, for values that are the same."""
    if isinstance(value, Mapping):
        return _text(set(map(_text, value.items())))
    if isinstance(value, set | frozenset):
        return str(sorted(map(_text, value)))
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_text, value))}]"
    if isinstance(value, Real):
        return str(value)
    if isinstance(value, Factorization):
        return _text([to_host(value.extents), to_host(value.intents)])
    if isinstance(value, np.ndarray) and value.dtype != object:
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, CodeType):
        return _text([value.co_code, value.co_names, value.co_consts])
    if callable(value):
        return _text(_parts_of(value))
    return _ADDRESS.sub("", repr(value))


def _parts_of(function: Any) -> list[Any]:
    if isinstance(function, functools.partial):
        return [function.func, function.args, function.keywords]
    if hasattr(function, "__wrapped__"):
        return [function.__wrapped__]
    if hasattr(function, "__code__"):
        return [function.__code__, function.__defaults__, function.__kwdefaults__]
    code = getattr(type(function).__call__, "__code__", None)
    return [_ADDRESS.sub("", repr(function)), code]
