"""Several methods on one data set or several."""

import functools
import inspect
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from gpubmf import checks
from gpubmf.cluster import run_all
from gpubmf.comparison.entries import is_runnable, labelled, sweep, with_options
from gpubmf.comparison.results import Comparison, Run
from gpubmf.engine.interruption import Interrupted, keeping
from gpubmf.errors import GpubmfError, InputError
from gpubmf.factorize import METHODS, factorize
from gpubmf.factors.factorization import Factorization, as_factorization
from gpubmf.kernels.devices import DEVICES
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import as_matrix
from gpubmf.quality.assessment import Assessment, assess
from gpubmf.search.rank import boolean_rank

__all__ = ["compare", "sweep"]

DEFAULT_METHODS = tuple(name for name in METHODS if name not in ("tiling", "grecon"))
"""All but Tiling, which must list every concept."""


def compare(
    X: Any,
    methods: Iterable[Any] | Mapping[str, Any] | None = None,
    *,
    k: int | None = None,
    coverage: float | None = None,
    rank: bool = False,
    threshold: float | None = None,
    missing: Any = None,
    device: str = "auto",
    client: Any = None,
    progress: Callable[[int, int], None] | None = None,
) -> Comparison:
    """Run, time and assess several methods. One that fails is reported in its row.

    Parameters
    ----------
    X : Boolean matrix, or a mapping from names to matrices
    methods : list, or a mapping from names to entries
        By default every built-in method but Tiling. An entry is one of:

        - a method's name, or ``(name, options)``; `sweep` makes many of these;
        - a function from a bool array to a Factorization or (A, B), or ``(function, options)``.
          If it has a parameter `k` or `coverage`, it gets the one given here;
        - a finished Factorization or (A, B), or a mapping from data set names to those.
    k, coverage
        Limits for every entry whose own options do not set them. Finished factors, and those of a
        function, are cut to their shortest prefix that meets one.
    rank : bool
        Also bound the Boolean rank, and give each exact result's k over the lower bound.
    threshold, missing, device
        As in `factorize`. With several data sets, `missing` maps their names to masks.
    client : dask.distributed.Client, optional
        Run on a cluster.
    progress : callable, optional
        Called with the number of finished runs and the number of all.

    Raises
    ------
    Interrupted
        On Ctrl-C, with the comparison so far in ``.partial``.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[0, 1, 1, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 1, 1, 1, 1], [0, 0, 0, 1, 1]]
    >>> c = gpubmf.compare(X, {"greedy": "grecond", "loose": ("asso", {"tau": 0.4})})
    >>> c["greedy"].assessment.errors.tolist(), c["loose"].factorization.k
    ([14, 6, 2, 1, 0], 3)
    """
    limits = {"k": k if k is None else checks.whole("k", k), "coverage": coverage}
    checks.share("coverage", coverage or 0)
    checks.one_of("device", device, DEVICES)
    data = _data_sets(X, threshold, missing)
    if methods is None:
        unknown = all(matrix.missing for matrix in data.values())
        methods = [name for name in DEFAULT_METHODS if METHODS[name].honours_missing or not unknown]
    entries = labelled(methods)
    tasks = [
        (position, _run, name, label, _for_data(entry, name), limits, device)
        for position, name in enumerate(data)
        for label, entry in entries.items()
    ]
    matrices, runs, bounds = list(data.values()), list[Run](), dict[str, int]()
    if client:
        matrices = [matrix.to_device("cpu") for matrix in matrices]
    elif len(matrices) == 1:  # Several might not fit the device together.
        matrices = [_placed(matrices[0], device)]
    with keeping(lambda: Comparison(tuple(runs), bounds)):
        if progress:
            progress(0, len(tasks))
        for run in run_all(tasks, matrices, client, device):
            found = run.factorization and as_factorization(run.factorization, data[run.data])
            runs.append(replace(run, factorization=found))  # It is where the input was.
            if run.interrupted:
                raise KeyboardInterrupt
            if progress:
                progress(len(runs), len(tasks))
        if rank:
            jobs = [(position, _lower_bound, device) for position in range(len(data))]
            bounds = dict(zip(data, run_all(jobs, matrices, client, device), strict=True))
    return Comparison(tuple(runs), bounds)


def _data_sets(X: Any, threshold: float | None, missing: Any) -> dict[str, BitMatrix]:
    if not isinstance(X, Mapping) or hasattr(X, "shape"):  # A SciPy DOK matrix is a dict.
        return {"data": as_matrix(X, threshold=threshold, missing=missing)}
    if missing is not None and not (isinstance(missing, Mapping) and set(missing) <= set(X)):
        raise InputError("with several data sets, missing= must map their names to masks")
    data = {}
    for name, matrix in X.items():
        try:
            data[name] = as_matrix(matrix, threshold=threshold, missing=(missing or {}).get(name))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return data


def _placed(data: BitMatrix, device: str) -> BitMatrix:
    """The data on a device that was insisted on. Under "auto", each job picks its own."""
    return data if device == "auto" else data.to_device(device)


def _for_data(entry: Any, name: str) -> Any:
    return with_options(entry.get(name)) if isinstance(entry, Mapping) else entry


def _run(
    data: BitMatrix, name: str, label: str, entry: Any, limits: dict[str, Any], device: str
) -> Run:
    run = Run(name, label)
    try:
        data = _placed(data, device)
        if entry is None:
            raise InputError(f"no factorization was given for {name}")
        if is_runnable(entry):
            method, options = entry
            call = _call(data, method, limits, options, device)
            limits = {name: options.get(name, limit) for name, limit in limits.items()}
            start = time.perf_counter()
            try:
                entry = call()
            except Interrupted as stopped:
                entry = stopped.partial
            interrupted = getattr(entry, "stop_reason", None) == "interrupted"
            run = replace(run, seconds=time.perf_counter() - start, interrupted=interrupted)
        found = as_factorization(entry, data)
        run = replace(run, factorization=found)
        scores = assess(data, found, device=device)
        held = _held_to(found, scores, limits["k"], limits["coverage"])
        if held.k < found.k:
            scores = assess(data, held, device=device)
        return replace(run, factorization=held, assessment=scores)
    except Exception as error:
        kind = "" if isinstance(error, GpubmfError) else f"{type(error).__name__}: "
        return replace(run, error=f"{kind}{error}")


def _held_to(
    found: Factorization, scores: Assessment, k: int | None, coverage: float | None
) -> Factorization:
    """The factors up to the first limit that they meet, with that limit as the reason to stop."""
    sizes = {"coverage": None if coverage is None else scores.factors_for(coverage), "k": k}
    met = {reason: size for reason, size in sizes.items() if size is not None and size <= found.k}
    if not met:
        return found
    reason = min(met, key=met.__getitem__)
    if met[reason] == found.k and found.stop_reason:
        return found
    return replace(found[: met[reason]], stop_reason=reason)


def _call(
    data: BitMatrix,
    method: str | Callable[..., Any],
    limits: dict[str, Any],
    options: Mapping[str, Any],
    device: str,
) -> Callable[[], Any]:
    """The call to time, with all that is not the method's own work done."""
    if callable(method):
        return functools.partial(method, _for_function(data), **_accepted(method, limits, options))
    options = limits | dict(options)
    _ = data.rows, data.columns
    # A run on a tiny matrix loads the kernels.
    tiny = as_matrix(np.random.default_rng(0).random((12, 8)) < 0.6).beside(data.words)
    brief: dict[str, Any] = {"effort": 0.002} if "effort" in METHODS[method].defaults else {}
    k = None if options["k"] is None and options["coverage"] is None else 2
    factorize(tiny, method, k=k, device=device, **brief)
    return functools.partial(factorize, data, method, device=device, **options)


def _for_function(data: BitMatrix) -> np.ndarray:
    """A fresh host array, masked where cells are unknown."""
    data = data.to_device("cpu")
    cells = data.to_array()
    return cells if data.missing is None else np.ma.masked_array(cells, data.missing.to_array())


def _accepted(
    function: Callable[..., Any], limits: dict[str, Any], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The shared limits that the function names, and all of its own options that it can take."""
    parameters = inspect.signature(function).parameters
    takes_any = any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    shared = {name: v for name, v in limits.items() if v is not None and name in parameters}
    return shared | {name: v for name, v in options.items() if takes_any or name in parameters}


def _lower_bound(data: BitMatrix, device: str) -> int:
    return boolean_rank(data, device=device).lower
