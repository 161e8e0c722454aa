"""Giving all that is public our own error, and not CuPy's, when the card is full."""

import inspect
import sys
from typing import TypeVar

from gpubmf.kernels.devices import minds_the_card

Class = TypeVar("Class", bound=type)

_OPERATORS = ("__array__", "__eq__", "__getitem__", "__repr__")
"""The special methods that compute on a device."""


def methods_mind_the_card(kind: Class) -> Class:
    """Apply `minds_the_card` to the public methods of a class.

    Properties are left quick. They reach the card through a method or a primitive, which minds it.
    """
    for name, member in list(vars(kind).items()):
        if name.startswith("_") and name not in _OPERATORS:
            continue
        if inspect.isfunction(member):
            setattr(kind, name, minds_the_card(member))
        elif isinstance(member, classmethod):
            setattr(kind, name, classmethod(minds_the_card(member.__func__)))
    return kind


def guard_exports(package: str) -> None:
    """Apply it to every function and class in the ``__all__`` of `package`."""
    module = sys.modules[package]
    for name in module.__all__:
        export = getattr(module, name)
        if inspect.isclass(export):
            methods_mind_the_card(export)
        elif inspect.isfunction(export):
            guarded = minds_the_card(export)
            guarded.__module__ = package  # There `pickle` finds it, and not the unguarded one.
            setattr(module, name, guarded)
