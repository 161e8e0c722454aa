"""Where arrays live: namespaces, moves between host and GPU, and free memory."""

import functools
from typing import Any, TypeAlias

import array_api_compat
import numpy as np

from gpubmf import checks
from gpubmf.bits import cuda, host, settings
from gpubmf.errors import DeviceError, TooLargeError

Array: TypeAlias = Any
"""An array of any array-API library."""

DEVICES = ("auto", "cpu", "cuda")
_GPU_NEVER_WINS_BELOW = 10**5
_GPU_THOUGHT_TO_WIN_FROM = 10**8
_ALWAYS_FITS = 1 << 27
_DLPACK_CUDA = 2
_namespaces: dict[type, Any] = {}


def namespace(array: Array) -> Any:
    """The array-API namespace of `array`."""
    kind = type(array)
    if kind not in _namespaces:
        _namespaces[kind] = array_api_compat.array_namespace(array)
    return _namespaces[kind]


def on_gpu(array: Array) -> bool:
    return array_api_compat.is_cupy_array(array)


def to_host(array: Array) -> np.ndarray:
    """`array` as a NumPy array, copied only if it lives elsewhere."""
    if isinstance(array, np.ndarray):
        return array
    if on_gpu(array):
        return array.get()
    default = namespace(array).__array_namespace_info__().default_device()
    return np.from_dlpack(array.to_device(default))


def beside(array: Array, anchor: Array) -> Array:
    """`array` in the library and on the device of `anchor`."""
    if type(array) is type(anchor) and array.device == anchor.device:
        return array
    return namespace(anchor).asarray(to_host(array), device=anchor.device)


def adopt(array: Array) -> Array:
    """A PyTorch or JAX array as a NumPy or CuPy view, through DLPack. Others pass unchanged."""
    if array_api_compat.is_torch_array(array):
        array = array.detach()
    elif not array_api_compat.is_jax_array(array):
        return array
    library = _cupy() if array.__dlpack_device__()[0] == _DLPACK_CUDA else np
    return library.from_dlpack(array)


@functools.cache
def gpu_problem() -> str | None:
    """Why no GPU can be used, or None if one can."""
    try:
        import cupy
    except ImportError:
        return "CuPy is not installed; install gpubmf with the extra cuda12 or cuda13"
    try:
        if not cupy.cuda.is_available():
            return "CuPy finds no CUDA driver or no card"
        int(cupy.ones(2).sum())
    except Exception as error:  # A missing toolkit library has no one exception type.
        return f"CuPy cannot run a kernel: {error}"
    return None


def _cupy() -> Any:
    if problem := gpu_problem():
        raise DeviceError(f"no GPU can be used: {problem}")
    import cupy

    return cupy


def place(words: Array, device: str, cells: int) -> Array:
    """An empty array on the device that is to do a job of `cells` cells on `words`."""
    checks.one_of("device", device, DEVICES)
    if device == "auto" and isinstance(words, np.ndarray):
        fits = _gpu_wins(cells) and 8 * words.nbytes < free_memory(_cupy().empty(0))
        device = "cuda" if fits else "cpu"
    if device == "cpu":
        return np.empty(0)
    if device == "cuda" and not on_gpu(words):
        return _cupy().empty(0)
    return namespace(words).empty(0, device=words.device)


def _gpu_wins(cells: int) -> bool:
    """Only with its popcount kernels can a GPU be expected to beat those of the CPU."""
    if cells < _GPU_NEVER_WINS_BELOW or settings.current().kernels == "array-api":
        return False
    threshold = cuda.measured().get("gpu_wins_from_cells") or _GPU_THOUGHT_TO_WIN_FROM
    return cells >= threshold and cuda.enabled() and not gpu_problem()


def free_memory(anchor: Array) -> int:
    """The bytes that can still be allocated on the device of `anchor`."""
    if on_gpu(anchor):
        return anchor.device.mem_info[0] + _cupy().get_default_memory_pool().free_bytes()
    return host.free_memory()


def require_memory(needed: int, job: str, anchor: Array = None) -> None:
    """Refuse `job` at once if `needed` bytes are not free on the device of `anchor`."""
    if needed > _ALWAYS_FITS and needed > (free := free_memory(anchor)):
        where = "GPU memory" if on_gpu(anchor) else "memory"
        raise TooLargeError(
            f"{job} needs {needed / 1e9:,.1f} GB of {where}, and {free / 1e9:,.1f} GB are free"
        )
