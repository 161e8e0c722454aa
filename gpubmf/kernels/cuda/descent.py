"""descend on a GPU."""

import cupy

from gpubmf.kernels import descent
from gpubmf.kernels.cuda import search_trials
from gpubmf.kernels.cuda.checking import checked
from gpubmf.kernels.cuda.runtime import BY_THREAD, Kernel
from gpubmf.kernels.devices import Array

_descend = Kernel("descent", "descend", BY_THREAD)


@checked(descent.descend, search_trials.descend)
def descend(loadings: Array, products: Array, gram: Array, most: int) -> Array:
    (b, k, n), after = loadings.shape, cupy.empty(loadings.shape, dtype=cupy.int64)
    _descend(b * n, loadings, products, gram, after, most, b, k, n)
    return after
