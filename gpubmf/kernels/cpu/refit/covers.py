"""What the factors of one chain cover, and the arrays that the steps of a refit share."""

from typing import NamedTuple

from gpubmf.kernels.cpu.jit import Ints, Line, Lines, OutInts, OutLine, OutLines, inline
from gpubmf.kernels.cpu.lanes import LANE, load, store
from gpubmf.kernels.cpu.sets import fill, list_members


class Matrix(NamedTuple):
    """The arrays of a `Target`."""

    ones: Lines
    unknown: Lines
    """It has no lines if all cells are known."""
    supports: Ints
    all_rows: Line
    all_columns: Line


class Covers(NamedTuple):
    """The covered cells of column j are ``lines[class_of[j]]``.

    Columns that are in the same factors form a class, and share a line.
    """

    lines: OutLines
    class_of: OutInts
    sizes: OutInts
    """The columns in each class."""
    moving: OutInts
    moves_to: OutInts
    cells: OutInts
    """A count for each class."""


class Room(NamedTuple):
    """Scratch arrays for one thread."""

    counter: OutLines
    members: OutInts
    lanes: OutInts
    scores: OutInts
    able: OutLine
    free_rows: OutLine
    free_columns: OutLine
    rows: OutLine
    columns: OutLine


@inline
def find_covers(extents: Lines, intents: Lines, but: int, covers: Covers, members: OutInts) -> int:
    """Find what all factors `but` one cover, and return the number of classes.

    Each factor splits the classes of columns that it holds a part of.
    """
    class_of, sizes, moving, moves_to = (
        covers.class_of,
        covers.sizes,
        covers.moving,
        covers.moves_to,
    )
    for j in range(len(class_of)):
        class_of[j] = 0
    sizes[0], moving[0], classes = len(class_of), 0, 1
    fill(covers.lines[0], 0)
    for factor in range(len(extents)):
        extent = extents[factor]
        n_members = list_members(intents[factor], members) if factor != but else 0
        for s in range(n_members):
            moving[class_of[members[s]]] += 1
        for s in range(n_members):
            old = class_of[members[s]]
            if moving[old]:
                new = old if moving[old] == sizes[old] else classes
                classes += new != old
                moves_to[old] = new
                sizes[old] -= moving[old]
                sizes[new] = moving[old]
                moving[old] = moving[new] = 0
                before, after = covers.lines[old], covers.lines[new]
                for at in range(0, len(extent), LANE):
                    store(after, at, load(before, at) | load(extent, at))
            class_of[members[s]] = moves_to[old]
    return classes
