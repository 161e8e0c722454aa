"""The primitive of non-negative least squares, in whole numbers so that all backends agree."""

from gpubmf.kernels.devices import Array, namespace
from gpubmf.kernels.dispatch import primitive


@primitive
def descend(loadings: Array, products: Array, gram: Array, most: int) -> Array:
    """One cycle of coordinate descent on ``gram @ loadings = products``, for b problems.

    `loadings` and `products` are int64 (b, k, n), and `gram` is int64 (b, k, k). Each of the k
    rows of `loadings` in turn becomes the nearest whole numbers, from 1 to `most`, that solve its
    own equation. Returns the new loadings. All sums must stay below 2^53.
    """
    xp, k = namespace(loadings), gram.shape[1]
    loadings, products, gram = (xp.astype(part, xp.float64) for part in (loadings, products, gram))
    is_diagonal = xp.eye(k, dtype=xp.bool, device=gram.device)
    others = xp.where(is_diagonal, 0.0, gram)
    diagonal = xp.clip(xp.sum(gram - others, axis=2, keepdims=True), min=1)
    products += diagonal // 2
    for factor in range(k):
        row = slice(factor, factor + 1)
        solved = (products[:, row, :] - others[:, row, :] @ loadings) / diagonal[:, row, :]
        loadings[:, row, :] = xp.minimum(xp.maximum(xp.floor(solved), 1.0), float(most))
    return xp.astype(loadings, xp.int64)
