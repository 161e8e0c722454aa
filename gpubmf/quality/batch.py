"""Scoring many factorizations of one matrix, a chunk at a time."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpubmf.cluster import run_all
from gpubmf.errors import InputError
from gpubmf.factors.factorization import Factorization, matched
from gpubmf.factors.matching import misfit
from gpubmf.kernels.devices import (
    Array,
    Extents,
    Intents,
    adopt,
    beside,
    namespace,
    on_gpu,
    to_host,
    together,
)
from gpubmf.kernels.placement import place
from gpubmf.kernels.primitives import pack_transposed, transpose
from gpubmf.kernels.words import blank, blocks, n_words, working_size
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import MatrixLike, as_matrix, require_known
from gpubmf.quality import metric
from gpubmf.quality.assessment import Assessment, combine, curves, trivial_size
from gpubmf.quality.tally import newly_covered, scoring_job

_HOST_CHUNK_WORDS = 1 << 23
_TYPICAL_K = 30


@dataclass(frozen=True, eq=False, repr=False)
class Assessments(Sequence[Assessment]):
    """The scores of b factorizations, in the order given. ``scores[i]`` is one `Assessment`.

    Attributes
    ----------
    k, errors : int64 arrays (b,)
        The number of factors of each, and its wrong cells with all of them.
    coverage, q_dbp, q_afp : float arrays (b,)
    """

    k: np.ndarray
    q_dbp: np.ndarray
    q_afp: np.ndarray
    _undercover: np.ndarray
    _overcover: np.ndarray
    shape: tuple[int, int]
    M: int

    @cached_property
    def _ends(self) -> np.ndarray:
        """The curves are stored end to end."""
        return np.cumsum(self.k + 1)

    @property
    def errors(self) -> np.ndarray:
        return self._undercover[self._ends - 1] + self._overcover[self._ends - 1]

    @property
    def coverage(self) -> np.ndarray:
        return 1 - self.errors / self._undercover[:1]

    def q(self, w: float = 0.5) -> np.ndarray:
        """The combined measure of each, ``w * q_dbp + (1 - w) * q_afp``."""
        return combine(self.q_dbp, self.q_afp, w)

    def to_frame(self, w: float = 0.5) -> Any:
        """A pandas frame with one row for each factorization."""
        import pandas as pd

        names = ("k", "errors", "coverage", "q_dbp", "q_afp")
        return pd.DataFrame({name: getattr(self, name) for name in names} | {"q": self.q(w)})

    def __len__(self) -> int:
        return len(self.k)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[position] for position in range(len(self))[index]]
        curve = slice(self._ends[index] - self.k[index] - 1, self._ends[index])
        return Assessment(self._undercover[curve], self._overcover[curve], self.shape, self.M)

    def __repr__(self) -> str:
        best = f", best q(0.5) = {self.q().max():.3f} at {self.q().argmax()}" if len(self) else ""
        return f"<{len(self):,} assessments of {self.shape[0]:,} x {self.shape[1]:,}{best}>"


class _Chunk(NamedTuple):
    """Packed factorizations, filled up with empty factors to one length."""

    extents: Extents
    intents: Intents
    k: np.ndarray


def assess_many(
    X: MatrixLike,
    factorizations: Any,
    Bs: Any = None,
    *,
    M: int | None = None,
    threshold: float | None = None,
    missing: MatrixLike | None = None,
    device: str = "auto",
    client: Any = None,
) -> Assessments:
    """Measure many factorizations of X. Each result equals that of `assess`, bit for bit.

    Memory does not grow with their number, apart from the results.

    Parameters
    ----------
    X : (n, m) Boolean matrix
    factorizations : iterable, or array (b, n, k)
        Factorizations and pairs (A, B) with any numbers of factors; or the stacked matrices A.
    Bs : array (b, k, m), optional
        The stacked matrices B.
    M, threshold, missing, device
        As in `assess`. Factorizations go to the device a chunk at a time.
    client : dask.distributed.Client, optional
        Score the chunks on a cluster.

    Examples
    --------
    >>> import gpubmf
    >>> X = [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    >>> scores = gpubmf.assess_many(X, (gpubmf.factorize(X, k=k) for k in (0, 1, 2)))
    >>> scores.errors.tolist(), scores[2].errors.tolist()
    ([7, 3, 0], [7, 3, 0])
    """
    data = as_matrix(X, threshold=threshold, missing=missing)
    M, ones = trivial_size(data.shape, M), data.count()
    parts: list[tuple[np.ndarray, ...]] = [tuple(np.zeros(0, dtype) for dtype in "qddqq")]
    if getattr(factorizations, "ndim", None) == 3:
        As = adopt(factorizations)
        job = scoring_job(data, As.shape[0] * As.shape[2])
        anchor = place(As, "cpu" if client else device, job)
        chunks = _from_stacks(data, As, adopt(Bs), anchor)
    elif isinstance(factorizations, Factorization) or not isinstance(factorizations, Iterable):
        raise InputError("expected several factorizations; for one, use assess")
    else:
        job = scoring_job(data, _TYPICAL_K * operator.length_hint(factorizations, 1))
        anchor = place(data.words, "cpu" if client else device, job)
        members = factorizations if Bs is None else _pairs(factorizations, Bs)
        chunks = _from_members(data, members, anchor)
    tasks = ((0, _score, chunk, ones, M) for chunk in chunks)
    parts += run_all(tasks, [data.beside(anchor)], client, device)
    k, q_dbp, q_afp, undercover, overcover = map(np.concatenate, zip(*parts, strict=True))
    return Assessments(k, q_dbp, q_afp, undercover, overcover, data.shape, M)


def _score(data: BitMatrix, chunk: _Chunk, ones: int, M: int) -> tuple[np.ndarray, ...]:
    extents, intents, k = (beside(part, data.words) for part in chunk)
    undercover, overcover = curves(newly_covered(data, extents, intents), ones)
    q_dbp, q_afp = metric.quality(undercover + overcover, k, M)
    q_dbp, q_afp, undercover, overcover = map(to_host, (q_dbp, q_afp, undercover, overcover))
    if (chunk.k < undercover.shape[1] - 1).any():
        is_real = np.arange(undercover.shape[1]) <= chunk.k[:, None]
        undercover, overcover = undercover[is_real], overcover[is_real]
    return chunk.k, q_dbp, q_afp, undercover.ravel(), overcover.ravel()


def _pairs(As: Iterable[Any], Bs: Iterable[Any]) -> Iterator[tuple[Any, Any]]:
    rest = iter(Bs)
    for index, A in enumerate(As):
        if (B := next(rest, None)) is None:
            raise InputError(f"factorization {index} has an A but no B")
        yield A, B
    if next(rest, None) is not None:
        raise InputError("there are more matrices B than matrices A")


def _from_members(
    data: BitMatrix, members: Iterable[Any], anchor: Array, first: int = 0
) -> Iterator[_Chunk]:
    """Chunks to be scored beside `anchor`. Each is stacked where its members lie."""
    room = min(_HOST_CHUNK_WORDS, working_size(anchor)) // (8 + sum(map(n_words, data.shape)))
    held: list[tuple[Array, Array]] = []
    longest = 0
    for index, member in enumerate(members, first):
        try:
            factors = matched(member, data)
        except InputError as error:
            raise InputError(f"factorization {index}: {error}") from None
        is_full = (len(held) + 1) * (max(longest, factors.k) + 1) > room
        if held and (is_full or not together(held[0][0], factors.extents)):
            yield _stack(held, longest)
            held, longest = [], 0
        held.append((factors.extents, factors.intents))
        longest = max(longest, factors.k)
    if held:
        yield _stack(held, longest)


def _stack(members: list[tuple[Array, Array]], longest: int) -> _Chunk:
    k = np.array([extents.shape[0] for extents, _ in members])
    sides = []
    for side in zip(*members, strict=True):
        filling = blank((longest, side[0].shape[1]), side[0])
        pieces = [
            part for lines in side for part in (lines, filling[: longest - lines.shape[0], :])
        ]
        xp = namespace(filling)
        sides.append(xp.reshape(xp.concat(pieces), (len(side), *filling.shape)))
    return _Chunk(sides[0], sides[1], k)


def _from_stacks(data: BitMatrix, As: Array, Bs: Array, anchor: Array) -> Iterator[_Chunk]:
    if getattr(Bs, "ndim", None) != 3 or Bs.shape[0] != As.shape[0]:
        raise InputError(
            f"the stack of A is {As.shape}, so the stack of B must be ({As.shape[0]}, k, m), "
            f"not {getattr(Bs, 'shape', type(Bs).__name__)}"
        )
    (b, n, k), m = As.shape, Bs.shape[2]
    if Bs.shape[1] != k or (n, m) != data.shape:
        raise InputError(f"in each factorization, {misfit((n, k), Bs.shape[1:], data.shape)}")

    room = working_size(anchor) if on_gpu(As) else min(_HOST_CHUNK_WORDS, working_size(anchor))
    for some in blocks(b, n * n_words(k) + k * (8 + n_words(m)), room):
        A, B = As[some, ...], Bs[some, ...]
        try:
            extents = pack_transposed(A) if _is_plain_bool(A) else transpose(_packed(A), k)
            chunks = [_Chunk(extents, _packed(B), np.full(A.shape[0], k))]
        except InputError:  # One by one, to name the member.
            pairs = ((A[i, ...], B[i, ...]) for i in range(A.shape[0]))
            chunks = list(_from_members(data, pairs, anchor, some.start))
        yield from chunks


def _is_plain_bool(stack: Array) -> bool:
    """Whether a stack needs no check: it can hold nothing but 0 and 1."""
    return stack.dtype == namespace(stack).bool and not isinstance(stack, np.ma.MaskedArray)


def _packed(stack: Array) -> Array:
    """The rows of stacked matrices of any type, checked."""
    depth, height, width = stack.shape
    flat = as_matrix(namespace(stack).reshape(stack, (depth * height, width)))
    lines = require_known(flat, "a factor matrix").rows
    return namespace(lines).reshape(lines, (depth, height, n_words(width)))
