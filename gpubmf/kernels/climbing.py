"""The primitive of hill climbs: one step from a concept to the best one with one more column."""

from typing import NamedTuple

from gpubmf.kernels.devices import Array, Line, namespace, to_host
from gpubmf.kernels.dispatch import primitive
from gpubmf.kernels.primitives import derive, gains, unpack
from gpubmf.kernels.words import Weights, block_size, blocks, integers, take


class Peak(NamedTuple):
    """Where a climb stands. All of it is in arrays, so a GPU can queue several steps."""

    extent: Line
    intent: Line
    record: Array
    """int64 (2,): the gain of the rectangle, and 1 once a step has failed to raise it."""


class Terrain(NamedTuple):
    """What stays the same during a climb."""

    rows: Array
    """The matrix by row, (n, [m])."""
    columns: Array
    """The matrix by column, (m, [n])."""
    allowed: Array
    """The columns that an intent may have, ([m],)."""
    cells: Array
    """The cells that count towards a gain, (m, [n])."""
    weights: Weights


@primitive
def best_closure(peak: Peak, terrain: Terrain, bounds: Array | None = None) -> Peak:
    """The best concept that one more column makes of the peak's rectangle.

    The candidates are the allowed columns that are not in its intent. Candidate j has the extent
    ``extent & columns[j]``, the allowed columns that those rows share as its intent, and the
    `cells` inside that rectangle as its gain. The lowest j wins a tie. If no candidate gains more
    than the peak, the result is the same rectangle, marked as stuck; a stuck peak stays as it is.

    `bounds`, int64 (m,), holds an upper bound of each candidate's gain. It only saves work, and it
    is tightened in place, so it can be passed again as long as `cells` gains no ones.
    """
    rows, columns, allowed, cells, weights = terrain
    xp, m = namespace(columns), columns.shape[0]
    floor, is_stuck = to_host(peak.record).tolist()
    if is_stuck:
        return peak

    def close(some: Array) -> tuple[Array, Array]:
        extents = take(columns, some) & peak.extent
        return extents, derive(extents, rows, columns) & allowed

    is_open = unpack((allowed & ~peak.intent)[None, :], m)[0, :]
    if bounds is not None:
        is_open &= bounds > floor
    candidates = xp.nonzero(is_open)[0]
    batches = blocks(candidates.shape[0], columns.shape[1] + rows.shape[1], block_size(columns))
    scores = xp.zeros(m, dtype=xp.int64, device=columns.device)
    if parts := [gains(*close(candidates[some]), cells, weights) for some in batches]:
        scores[is_open] = xp.concat(parts)
    if bounds is not None:
        bounds[...] = xp.where(is_open, scores, bounds)
    gain = int(xp.max(scores))
    if gain <= floor:
        return peak._replace(record=integers([floor, 1], columns))
    extents, intents = close(xp.argmax(scores, keepdims=True))
    return Peak(extents[0, :], intents[0, :], integers([gain, 0], columns))
