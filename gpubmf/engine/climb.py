"""The hill climb through the concept lattice that GreConD and its relatives share."""

from collections.abc import Iterator

import numpy as np

from gpubmf.engine.context import Context
from gpubmf.engine.method import Step
from gpubmf.kernels.climbing import Peak, Terrain, best_closure
from gpubmf.kernels.devices import Array, Cells, to_host
from gpubmf.kernels.primitives import clear
from gpubmf.kernels.words import steps_per_read

_UNBOUNDED = 2**62


def no_bounds(context: Context) -> Array:
    """Upper bounds for the first step of a climb, before anything is known."""
    xp = context.xp
    return xp.full(context.m, _UNBOUNDED, dtype=xp.int64, device=context.columns.device)


def climb(
    context: Context,
    uncovered: Cells,
    bounds: Array | None = None,
    box: tuple[Array, Array] | None = None,
) -> Step | None:
    """From the empty intent, add the column whose closure covers most, while the gain rises.

    The climb stays inside `box`, an extent and an intent. Its first step has the same candidates
    every time, and their gains only fall as `uncovered` shrinks; `bounds` remembers them.
    Returns None if nothing can be covered.
    """
    extent, allowed = box or (context.all_rows, context.all_columns)
    terrain = Terrain(context.rows, context.columns, allowed, uncovered, context.weights)
    peak, is_stuck = Peak(extent, context.no_columns, context.no_record), False
    queued = range(steps_per_read(uncovered))
    while not is_stuck:
        for _ in queued:
            peak, bounds = best_closure(peak, terrain, bounds), None
        gain, is_stuck = to_host(peak.record).tolist()
    return Step(peak.extent, peak.intent, gain) if gain else None


def climb_boxes(context: Context, uncovered: Cells, rows: Array, columns: Array) -> Iterator[Step]:
    """Take one factor from each box (`rows` x `columns`), always the one that climbs highest.

    No climb gains more than its box holds, and its result stands until its box loses a cell.
    """
    unused = np.ones(rows.shape[0], dtype=bool)
    holds = scores = np.zeros(rows.shape[0], dtype=np.int64)
    climbed: dict[int, Step | None] = {}
    while unused.any():
        before, holds = holds, to_host(context.gains(rows, columns, uncovered)) * unused
        climbed = {box: step for box, step in climbed.items() if holds[box] == before[box]}
        scores = np.where(holds == before, scores, holds)
        while (best := int(scores.argmax())) not in climbed:
            step = climb(context, uncovered, box=(rows[best, :], columns[best, :]))
            climbed[best], scores[best] = step, step.gain if step else 0
        if not scores[best] or not (step := climbed[best]):
            return
        yield step
        clear(uncovered, step.extent, step.intent)
        unused[best] = False
