"""The hill climb through the concept lattice that GreConD and its relatives share."""

from collections.abc import Iterator

import numpy as np

from gpubmf.engine.context import Context
from gpubmf.engine.method import Step
from gpubmf.kernels import climbing
from gpubmf.kernels.climbing import Box, Climber, Seeds, Summit, Terrain
from gpubmf.kernels.devices import Cells, Extents, Intents, to_host


def terrain_of(context: Context, uncovered: Cells) -> Terrain:
    return Terrain(context.rows, context.columns, context.all_columns, uncovered, context.weights)


def climber_of(context: Context, uncovered: Cells, seeds: Seeds | None = None) -> Climber:
    """A climber whose gains are the cells of `uncovered`, which it changes as it covers them."""
    return climbing.climber(terrain_of(context, uncovered), seeds)


def climb_boxes(
    context: Context, uncovered: Cells, rows: Extents, columns: Intents
) -> Iterator[Step]:
    """Take one factor from each box (`rows` x `columns`), always the one that climbs highest.

    No climb gains more than its box holds, and its result stands until its box loses a cell.
    """
    climber = climber_of(context, uncovered)
    holds = np.array(to_host(context.gains(rows, columns, uncovered)))
    bounds = holds.copy()
    is_climbed = np.zeros(len(holds), dtype=bool)
    summits: dict[int, Summit | None] = {}
    while len(bounds) and bounds[best := int(bounds.argmax())] > 0:
        if not is_climbed[best]:
            summit = summits[best] = climber.climb(Box(rows[best, :], columns[best, :]))
            bounds[best], is_climbed[best] = summit.gain if summit else 0, True
        elif summit := summits.pop(best):
            extent, intent = summit.core
            yield Step(extent, intent, summit.gain)
            lost = to_host(context.gains(rows & extent, columns & intent, uncovered))
            climber.cover(summit.core)
            holds[best] = 0  # A box is used once.
            changed = lost.nonzero()[0]
            holds[changed] -= lost[changed]
            bounds[changed], is_climbed[changed] = holds[changed], False
