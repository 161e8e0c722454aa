"""How kernels are compiled: on first use, for one signature, and cached on disk."""

import contextlib
import functools
import gc
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any, TypeAlias, get_args

import numba
import numpy as np
from numba import types
from numba.extending import register_jitable

from gpubmf.kernels.ahead import note_an_empty_cache
from gpubmf.kernels.cpu.linking import HelperCompiler
from gpubmf.kernels.cpu.sources import fingerprint
from gpubmf.kernels.devices import read_only
from gpubmf.kernels.watch import off_the_clock


def _array(dtype: Any, axes: int, *, out: bool = False) -> Any:
    return types.Array(dtype, axes, "C", readonly=not out)


# A kernel's annotations are its Numba signature. All arrays are C-contiguous.
Line: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 1)]
Lines: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 2)]
Stack: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 3)]
Ints: TypeAlias = Annotated[np.ndarray, _array(types.int64, 1)]
Table: TypeAlias = Annotated[np.ndarray, _array(types.int64, 2)]
Tables: TypeAlias = Annotated[np.ndarray, _array(types.int64, 3)]
Bytes: TypeAlias = Annotated[np.ndarray, _array(types.uint8, 1)]
OutLine: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 1, out=True)]
OutLines: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 2, out=True)]
OutStack: TypeAlias = Annotated[np.ndarray, _array(types.uint64, 3, out=True)]
OutInts: TypeAlias = Annotated[np.ndarray, _array(types.int64, 1, out=True)]
OutTable: TypeAlias = Annotated[np.ndarray, _array(types.int64, 2, out=True)]
OutTables: TypeAlias = Annotated[np.ndarray, _array(types.int64, 3, out=True)]
OutBytes: TypeAlias = Annotated[np.ndarray, _array(types.uint8, 1, out=True)]
OutFloats32: TypeAlias = Annotated[np.ndarray, _array(types.float32, 1, out=True)]
Floats: TypeAlias = Annotated[np.ndarray, _array(types.float64, 1)]
OutFloats: TypeAlias = Annotated[np.ndarray, _array(types.float64, 1, out=True)]
# Half the size, for arrays with an entry for each one of a matrix.
Ints32: TypeAlias = Annotated[np.ndarray, _array(types.int32, 1)]
Table32: TypeAlias = Annotated[np.ndarray, _array(types.int32, 2)]
OutInts32: TypeAlias = Annotated[np.ndarray, _array(types.int32, 1, out=True)]
OutTable32: TypeAlias = Annotated[np.ndarray, _array(types.int32, 2, out=True)]

# Without Numba's runtime, a view of an array costs no reference count.
_FLAGS: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True, "error_model": "numpy"}

inline: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(
    forceinline=True, pipeline_class=HelperCompiler, **_FLAGS
)
"""Marks a function that kernels call."""
subroutine: Callable[[Callable[..., Any]], Callable[..., Any]] = register_jitable(
    forceinline=False, pipeline_class=HelperCompiler, **_FLAGS
)
"""Marks a long one that they call in several places. It is compiled once."""


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` at its first call.

    With one signature a kernel has one cache file, so two processes that compile it at the same
    time write the same thing. Numba checks that file against the kernel's own source only, and
    names it after the function. So the name carries a fingerprint of all the sources.
    """
    source = Path(inspect.getfile(function))
    function.__qualname__ = f"{function.__name__}.{fingerprint(source)}"
    hints = [part.annotation for part in inspect.signature(function).parameters.values()]
    takes_tuples = any(hasattr(hint, "_fields") for hint in hints)

    @functools.cache
    @off_the_clock()
    def compiled() -> Any:
        dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
        with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
            dispatcher.enable_caching()
        with _no_collections():
            dispatcher.compile(tuple(map(_numba_type, hints)))
        dispatcher.disable_compile()
        if dispatcher.stats.cache_misses and dispatcher.stats.cache_path:
            _remove_outdated(Path(dispatcher.stats.cache_path), source)
            note_an_empty_cache()
        return dispatcher

    @functools.wraps(function)
    def call(*args: Any) -> Any:
        if takes_tuples:
            args = tuple(_as_declared(arg) if isinstance(arg, tuple) else arg for arg in args)
        return compiled()(*args)

    vars(call)["compiled"] = compiled
    return call


@contextlib.contextmanager
def _no_collections() -> Iterator[None]:
    """The compiler makes millions of objects, and searching them for garbage costs it a tenth."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def bind(function: Callable[..., Any], *tuples: tuple[Any, ...]) -> Callable[..., Any]:
    """A kernel with its named tuples, which come first, made ready once for many short calls."""
    return functools.partial(vars(function)["compiled"](), *map(_as_declared, tuples))


def _numba_type(hint: type) -> types.Type:
    """The type of an argument: an int, one of the arrays above, or a named tuple of those."""
    if hint is int:
        return types.int64
    if hasattr(hint, "_fields"):
        fields = [_numba_type(field) for field in inspect.get_annotations(hint).values()]
        return types.BaseTuple.from_types(fields, hint)
    return get_args(hint)[1]


def _as_declared(fields: tuple[np.ndarray, ...]) -> object:
    """A named tuple with read-only views where it declares them. Numba converts no field."""
    kind: type = type(fields)
    values = list(fields)
    for at in _read_only_fields(kind):
        values[at] = read_only(values[at])
    return kind(*values)


@functools.cache
def _read_only_fields(kind: type) -> list[int]:
    declared = enumerate(map(_numba_type, inspect.get_annotations(kind).values()))
    return [at for at, field in declared if isinstance(field, types.Array) and not field.mutable]


def _remove_outdated(cache: Path, source: Path) -> None:
    """Delete the kernels in the folder `cache` that other versions of `source` left there."""
    for path in cache.glob(f"{source.stem}.*.nb[ic]"):
        if fingerprint(source) not in path.name:
            with contextlib.suppress(OSError):  # Another process may hold it, or have been first.
                path.unlink()
