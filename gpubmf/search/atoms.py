"""Merging the equal lines of a matrix into weighted *atoms*, so that a search moves them as one."""

from typing import NamedTuple

import numpy as np

from gpubmf.kernels.duplicates import equal_lines
from gpubmf.kernels.primitives import transpose

_PIECES = 4
"""Under a cap, what is left of a class is cut into pieces of at most this share of the cap."""
_SHARES = 64
"""Where classes are divisible, no atom is more than this share of all lines."""


class Atoms(NamedTuple):
    """The atoms of the rows or of the columns. All lines here are on the host."""

    of: np.ndarray
    """The atom of each line."""
    first: np.ndarray
    """The first line of each atom."""
    weights: np.ndarray

    @classmethod
    def among(cls, lines: np.ndarray, most: int | None, *, are_divisible: bool) -> "Atoms":
        """Classes of equal `lines`, cut so that they pack well into factors of at most `most`.

        `are_divisible` says that it may pay to cover only a part of a class.
        """
        groups = equal_lines(lines)
        assert groups is not None
        labels, n = groups.of, len(lines)
        if most is not None and most < n:
            position, sizes = _positions(labels)
            bulk = sizes - sizes % most
            in_rest = bulk + (position - bulk) // _finest_cut(most)
            labels = labels * n + np.where(position < bulk, position // most, in_rest)
        if are_divisible:
            labels = np.unique(labels, return_inverse=True)[1]
            labels = labels * n + _positions(labels)[0] // -(-n // _SHARES)
        _, first, of, weights = np.unique(labels, True, True, True)
        return cls(of, first, weights)

    def gather(self, sets: np.ndarray) -> np.ndarray:
        """Sets of lines (p, [lines]), which split no atom, as sets of atoms."""
        return transpose(transpose(sets, len(self.of))[self.first], len(sets))

    def spread(self, sets: np.ndarray) -> np.ndarray:
        """Sets of atoms as sets of lines."""
        return transpose(transpose(sets, len(self.first))[self.of], len(sets))


def _positions(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The place of each line within its class, and the size of that class."""
    sizes, position = np.bincount(labels), np.empty_like(labels)
    firsts = np.repeat(np.cumsum(sizes) - sizes, sizes)
    position[np.argsort(labels, kind="stable")] = np.arange(len(labels)) - firsts
    return position, sizes[labels]


def _finest_cut(most: int) -> int:
    """The heaviest atom, other than one that fills a factor of `most` lines by itself."""
    return -(-most // _PIECES)


def sure_width(most: int | None, lines: int) -> int:
    """How many of all `lines` a factor of at most `most` holds, however their atoms are cut."""
    return lines if most is None or most >= lines else most - _finest_cut(most) + 1
