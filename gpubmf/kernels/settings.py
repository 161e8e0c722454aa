"""The choice of kernels and the thread limit."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from gpubmf import checks

KERNELS = ("auto", "tuned", "array-api")


class Settings(NamedTuple):
    kernels: str = "auto"
    threads: int | None = None


_DEFAULTS = Settings()
_settings = ContextVar("gpubmf.options", default=_DEFAULTS)
current = _settings.get


@contextmanager
def options(*, kernels: str | None = None, threads: int | None = None) -> Iterator[None]:
    """Set how the calls inside a ``with`` block are computed. Results never depend on it.

    Parameters
    ----------
    kernels : {"auto", "tuned", "array-api"}, optional
        "auto", the default, takes the Numba kernels on the CPU and the CUDA kernels on a GPU. One
        that fails its check on your card gives way to its definition, with a warning; under
        "tuned" that is a `DeviceError`. "array-api" takes the definitions in the array API.
    threads : int, optional
        The most threads that a CPU kernel may use. There is never more than one for each available
        core, nor more than the environment variable NUMBA_NUM_THREADS says.

    Returns
    -------
    context manager

    Notes
    -----
    The settings belong to the calling thread. An option that is left out keeps its outer value.

    Examples
    --------
    >>> import gpubmf
    >>> with gpubmf.options(kernels="array-api", threads=1):
    ...     gpubmf.factorize([[1, 1], [1, 0]]).k
    2
    """
    settings = current()
    if kernels is not None:
        settings = settings._replace(kernels=checks.one_of("kernels", kernels, KERNELS))
    if threads is not None:
        settings = settings._replace(threads=checks.whole("threads", threads, least=1))
    token = _settings.set(settings)
    try:
        yield
    finally:
        _settings.reset(token)
