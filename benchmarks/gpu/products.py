"""The Boolean product and the overlap counts of packed operands, beside cuBLAS."""

import numpy as np

from benchmarks.gpu.figures import Row, beside_baseline, milliseconds
from benchmarks.harness import check
from gpubmf.doctor.clock import measure_on_card
from gpubmf.kernels import primitives
from gpubmf.kernels.words import random_lines

_TARGET = 2
_CUDA_R_8I, _CUDA_R_32I = 3, 10
"""From CUDA's library_types.h. CuPy has no name for the second."""


def run(plan):
    import cupy

    side, rng = plan.sizes.side, np.random.default_rng(0)
    # Two lines share one element on average: the product is mixed, and float16 counts exactly.
    left, right = (cupy.asarray(random_lines(rng, side, side, side**-0.5)) for _ in range(2))
    crossed = primitives.transpose(right, side)
    A, B = primitives.unpack(left, side), primitives.unpack(right, side)

    half = measure_on_card(_half_product(A, B))
    counts = half.result
    whole = measure_on_card(_int8_product(A, B))
    check((whole.result == counts).all(), "cuBLAS on int8 and on float16 differ")
    for name, timing in ("float16", half), ("int8", whole):
        yield Row(f"cuBLAS on {name}, {side:,}^3", {"baseline, ms": milliseconds(timing.median)})
    baseline = min(half.median, whole.median)

    ours = measure_on_card(lambda: primitives.product(left, right))
    check((primitives.unpack(ours.result, side) == (counts > 0)).all(), "product")
    yield beside_baseline("product, beside the faster", ours, baseline, _TARGET)
    ours = measure_on_card(lambda: primitives.overlaps(left, crossed))
    check((ours.result == counts).all(), "overlaps")
    yield beside_baseline("overlap counts, beside the faster", ours, baseline, _TARGET)


def _half_product(A, B):
    """A call that multiplies A and B, which are converted beforehand."""
    left, right = A.astype(np.float16), B.astype(np.float16)
    return lambda: left @ right


def _int8_product(A, B):
    """The same on int8, for square matrices. CuPy's own integer product does not call cuBLAS."""
    import cupy
    from cupy.cuda import cublas

    side = len(A)
    rows, columns = A.astype(np.int8, order="C"), B.T.astype(np.int8, order="C")
    counts = cupy.full((side, side), -1, dtype=np.int32)
    one, zero = np.ones(1, np.int32), np.zeros(1, np.int32)

    def multiply():
        # cuBLAS reads by columns, so it is asked for the transpose of A @ B. Its tensor cores
        # take int8 only with the first operand transposed and the second not.
        cublas.gemmEx(
            cupy.cuda.get_cublas_handle(),
            *(cublas.CUBLAS_OP_T, cublas.CUBLAS_OP_N),
            *(side, side, side),
            one.ctypes.data,
            *(columns.data.ptr, _CUDA_R_8I, side),
            *(rows.data.ptr, _CUDA_R_8I, side),
            zero.ctypes.data,
            *(counts.data.ptr, _CUDA_R_32I, side),
            cublas.CUBLAS_COMPUTE_32I,
            cublas.CUBLAS_GEMM_DEFAULT,
        )
        return counts

    return multiply
