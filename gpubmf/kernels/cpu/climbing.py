"""The kernel of hill climbs. `gpubmf.kernels.climbing` defines what it finds."""

from gpubmf.kernels.cpu.candidates import (
    BOX,
    BOX_ONES,
    BOX_WEIGHT,
    CORE,
    GAIN,
    OWN,
    REACHED,
    SPARE,
    UNCOUNTED,
    Ground,
    Scratch,
    Stand,
    gain_of,
)
from gpubmf.kernels.cpu.closure import close
from gpubmf.kernels.cpu.jit import Line, OutInts, inline, kernel, subroutine
from gpubmf.kernels.cpu.lanes import LANE, load, store
from gpubmf.kernels.cpu.sets import assign, fill, has, list_lanes, list_members, overlap, size_of
from gpubmf.kernels.cpu.tallies import add_line, digits_of, sum_within

_WORTH_UNITING = 4
"""The rows are united only if narrowing them by every column would cost so many times as much."""
_ROW_OVERHEAD_LANES = 2


@inline
def _has_few_rows(ground: Ground, stand: Stand, lanes: OutInts) -> bool:
    """Whether it pays to unite the rectangle's rows, in order to rule columns out."""
    own = stand.down[OWN]
    uniting = size_of(own) * (_ROW_OVERHEAD_LANES + len(stand.meeting) // LANE)
    narrowing = len(ground.columns) * list_lanes(own, 0, len(own), lanes)
    return _WORTH_UNITING * uniting <= narrowing


@inline
def _find_meeting(ground: Ground, stand: Stand, scratch: Scratch, has_bounds: bool) -> None:
    """Find the columns with a one in the rectangle's rows, or leave all of them in."""
    rows = ground.seed_rows if len(ground.seed_rows) else ground.rows
    own, meeting, members = stand.down[OWN], stand.meeting, scratch.lists[0]
    if has_bounds or not _has_few_rows(ground, stand, members):
        fill(meeting, -1)
        return
    fill(meeting, 0)
    for s in range(list_members(own, members)):
        for at in range(0, len(meeting), LANE):
            store(meeting, at, load(meeting, at) | load(rows[members[s]], at))


@inline
def _take_in_box_columns(ground: Ground, stand: Stand, scratch: Scratch) -> None:
    """Bring the tallies up to date, and forget the counts of the step before."""
    new, members, lanes = scratch.across[SPARE], scratch.lists[0], scratch.lists[1]
    for at in range(0, len(new), LANE):
        store(new, at, load(stand.across[BOX], at) & ~load(stand.across[SPARE], at))
    assign(stand.across[SPARE], stand.across[BOX])
    weight = stand.record[BOX_WEIGHT]
    for s in range(list_members(new, members)):
        more = ground.line_weights[members[s]]
        for digit in range(digits_of(weight), digits_of(weight + more)):
            fill(stand.tallies[digit], 0)
        weight += more
        add_line(stand.tallies[: digits_of(weight)], ground.cells[members[s]], more)
    box_rows, planes = stand.down[BOX], stand.tallies[: digits_of(weight)]
    lanes = lanes[: list_lanes(box_rows, 0, len(box_rows), lanes)]
    stand.record[BOX_ONES] = sum_within(planes, box_rows, ground.word_weights, lanes)
    stand.record[BOX_WEIGHT] = weight
    for j in range(len(stand.left)):
        stand.left[j] = UNCOUNTED


@subroutine
def _successor(j: int, allowed: Line, ground: Ground, stand: Stand, scratch: Scratch) -> None:
    """Put the rectangle, the box and the core that column `j` leads to into the scratch lines."""
    down, across, lists = scratch.down, scratch.across, scratch.lists[3:]
    among_seeds = len(ground.seed_columns) > 0
    column = ground.seed_columns[j] if among_seeds else ground.columns[j]
    for at in range(0, len(column), LANE):
        own = load(stand.down[OWN], at) & load(column, at)
        store(down[OWN], at, own)
        store(down[BOX], at, load(stand.down[BOX], at) if among_seeds else own)
        store(down[CORE], at, load(down[BOX], at))
    for at in range(0, len(allowed), LANE):
        store(across[BOX], at, load(allowed, at) & ~load(stand.across[BOX], at))
    close(down[OWN], ground.rows, ground.columns, across[BOX], lists)
    for at in range(0, len(allowed), LANE):
        shared = load(across[BOX], at) | load(stand.across[BOX], at)
        for part in OWN, BOX, CORE:
            store(across[part], at, shared)
    if among_seeds:
        close(down[OWN], ground.seed_rows, ground.seed_columns, across[OWN], lists)
        close(across[OWN], ground.columns, ground.rows, down[BOX], lists)
        close(down[BOX], ground.rows, ground.columns, across[CORE], lists)
        close(across[BOX], ground.columns, ground.rows, down[CORE], lists)


@inline
def _core_gain(ground: Ground, scratch: Scratch) -> int:
    rows, lanes, members = scratch.down[CORE], scratch.lists[3], scratch.lists[4]
    n_lanes, gain = list_lanes(rows, 0, len(rows), lanes), 0
    for s in range(list_members(scratch.across[CORE], members)):
        ones = overlap(rows, ground.cells[members[s]], ground.word_weights, lanes, n_lanes)
        gain += ground.line_weights[members[s]] * ones
    return gain


@inline
def _prepare_scratch(allowed: Line, live: Line, stand: Stand, scratch: Scratch) -> None:
    """Get a thread ready for a step. Its spare line gets the columns that an extent may add."""
    for at in range(0, len(allowed), LANE):
        outside = load(allowed, at) & load(live, at) & ~load(stand.across[BOX], at)
        store(scratch.across[SPARE], at, outside)
    fill(scratch.down[OWN], 0)
    fill(scratch.down[BOX], 0)
    for slot in range(len(scratch.twins)):
        scratch.twins[slot] = -1


@kernel
def climb(
    ground: Ground,
    stand: Stand,
    scratch: Scratch,
    top: Line,
    allowed: Line,
    bounds: OutInts,
    steps: int,
    start: int,
    stop: int,
) -> tuple[int, int]:
    """Take up to `steps` steps among a range of candidates; with none, only look at them.

    The climb starts anew from the rows `top`, unless that has no words. `bounds`, which may be
    empty, serves the first step. Returns the gain and the column of the last look, or -1 for it.
    """
    if len(top):
        for part in range(len(stand.across)):
            fill(stand.across[part], 0)
            stand.record[part] = 0
        for part in range(len(stand.down)):
            assign(stand.down[part], top)
    while True:
        if steps:
            _take_in_box_columns(ground, stand, scratch)
            _find_meeting(ground, stand, scratch, len(bounds) > 0)
        _prepare_scratch(allowed, ground.live, stand, scratch)
        box_rows, lanes = stand.down[BOX], scratch.lists[0]
        outer = lanes[: list_lanes(box_rows, 0, len(box_rows), lanes)]
        likeliest = start
        for j in range(start, stop if len(bounds) else 0):
            likeliest = j if bounds[j] > bounds[likeliest] else likeliest

        best, winner = stand.record[GAIN], -1
        for turn in range(start, stop):
            j = likeliest if turn == start else turn - (turn <= likeliest)
            needed = max(best + 1 if j > winner else best, stand.record[REACHED])
            is_hopeless = not has(stand.meeting, j) or (len(bounds) > 0 and bounds[j] < needed)
            if is_hopeless or has(stand.across[OWN], j) or not has(allowed, j):
                continue
            gain = gain_of(j, needed, outer, ground, stand, scratch)
            if gain >= needed and len(ground.seed_columns):  # The core lies in what was counted.
                _successor(j, allowed, ground, stand, scratch)
                gain = _core_gain(ground, scratch)
            if len(bounds):
                bounds[j] = min(bounds[j], gain)
            if gain >= needed:
                best, winner = gain, j
                stand.record[REACHED] = gain
        if winner < 0 or not steps:
            return best, winner

        _successor(winner, allowed, ground, stand, scratch)
        for part in range(len(stand.down)):
            assign(stand.down[part], scratch.down[part])
            assign(stand.across[part], scratch.across[part])
        stand.record[GAIN] = best
        bounds, steps = bounds[:0], steps - 1
        if not steps:
            return best, winner
