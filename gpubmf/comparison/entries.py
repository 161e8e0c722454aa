"""The entries of a comparison: what each may be, its label, and grids of them."""

import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from gpubmf.errors import InputError
from gpubmf.factorize import lookup
from gpubmf.factors.factorization import Factorization

_LIMITS = frozenset({"k", "coverage"})
"""The options that every entry takes."""

Runnable = tuple[str | Callable[..., Any], Mapping[str, Any]]
"""A built-in method's name or a function, with its options."""


def sweep(method: str | Callable[..., Any], **values: Sequence[Any]) -> dict[str, Runnable]:
    """Entries for `compare`: a method or function under every combination of the `values`.

    Examples
    --------
    >>> import gpubmf
    >>> list(gpubmf.sweep("asso", tau=[0.6, 0.9], w_minus=[2]))
    ['asso tau=0.6 w_minus=2', 'asso tau=0.9 w_minus=2']
    """
    grids = [
        [v] if isinstance(v, str) or not isinstance(v, Iterable) else v for v in values.values()
    ]
    entries = [(method, dict(zip(values, row, strict=True))) for row in itertools.product(*grids)]
    return {_label(entry): entry for entry in entries}


def is_runnable(entry: Any) -> bool:
    """Whether an entry is a `Runnable`, and not finished factors."""
    is_pair = isinstance(entry, tuple | list) and len(entry) == 2
    return is_pair and (isinstance(entry[0], str) or callable(entry[0]))


def with_options(entry: Any) -> Any:
    """A bare name or function as a `Runnable`; any other entry as it is."""
    return (entry, {}) if isinstance(entry, str) or callable(entry) else entry


def labelled(methods: Any) -> dict[str, Any]:
    """The entries under distinct labels. A misspelt method or option is refused before any runs."""
    if isinstance(methods, str | Factorization) or callable(methods):
        methods = [methods]
    pairs = methods.items() if isinstance(methods, Mapping) else ((None, m) for m in methods)
    entries: dict[str, Any] = {}
    for given, entry in pairs:
        if is_runnable(entry := with_options(entry)):
            _check(*entry)
        label = _label(entry) if given is None else given
        numbered = (f"{label} ({number})" for number in itertools.count(2))
        entries[next(n for n in itertools.chain([label], numbered) if n not in entries)] = entry
    return entries


def _check(method: str | Callable[..., Any], options: Any) -> None:
    if not isinstance(options, Mapping):
        raise InputError(f"the options of {_name(method)} must be a dict, not {options!r}")
    own = options.keys() - _LIMITS
    if isinstance(method, str):
        lookup(method, own)
    elif own:
        try:
            inspect.signature(method).bind_partial(None, **dict.fromkeys(own))
        except TypeError as error:
            raise InputError(f"{_name(method)} does not take these options: {error}") from None


def _name(method: str | Callable[..., Any]) -> str:
    if isinstance(method, str):
        return method
    return getattr(getattr(method, "func", method), "__name__", type(method).__name__)


def _label(entry: Any) -> str:
    if is_runnable(entry):
        method, options = entry
        return " ".join([_name(method), *(f"{name}={value}" for name, value in options.items())])
    return getattr(entry, "method", None) or "given"
