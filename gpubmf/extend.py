"""All that is needed to add a method.

A method is a function that gets a `Context` and yields a `Step` for each factor. Its keyword-only
parameters are its options. `register` gives it a name, under which `gpubmf.factorize`, `compare`
and the transformer run it, with their limits, labels, progress, Ctrl-C and devices.

Sets of rows and of columns are packed *lines*, 64 indices to a word, in arrays of the library
``context.xp``. ``&``, ``|`` and ``& ~`` are their intersection, union and difference.
"""

from gpubmf.engine.context import Context
from gpubmf.engine.method import Goal, Method, Solution, Step
from gpubmf.errors import InputError
from gpubmf.factorize import METHODS
from gpubmf.kernels.primitives import clear, complement
from gpubmf.kernels.words import copy, line_of, members

__all__ = [
    "Context",
    "Goal",
    "Method",
    "Solution",
    "Step",
    "clear",
    "complement",
    "copy",
    "line_of",
    "members",
    "register",
]

_BUILT_IN = frozenset(METHODS)


def register(name: str, method: Method) -> None:
    """Add `method` to `gpubmf.METHODS`. It replaces an earlier one of yours by that name.

    Examples
    --------
    >>> import gpubmf
    >>> from gpubmf.extend import Method, Step, register
    >>> def first_column(context):
    ...     extent = context.columns[0, :]
    ...     intent = context.intents(extent[None, :])[0, :]
    ...     yield Step(extent, intent, context.gain(extent, intent, context.columns))
    >>> register("first", Method(first_column, "First column", exact=False, covers_zeros=False))
    >>> gpubmf.factorize([[1, 1], [0, 1]], "first").factors[0]
    Factor(rows=(0,), columns=(0, 1))
    >>> del gpubmf.METHODS["first"]
    """
    if not isinstance(method, Method):
        raise InputError(f"expected a gpubmf.extend.Method, not a {type(method).__name__}")
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is a built-in method; choose another name")
    METHODS[name] = method
