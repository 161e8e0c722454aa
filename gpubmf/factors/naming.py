"""What factors, rows and columns are called."""

import itertools
import re
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple, Protocol

from gpubmf.errors import InputError
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.labels import Labels, headed, heading_of

_MADE_UP = re.compile(r"factor(\d+)", re.ASCII)


class Words(NamedTuple):
    """The headings of a result, such as user, role and permission."""

    row: str
    factor: str
    column: str


class _HasMatrices(Protocol):
    @property
    def packed_A(self) -> BitMatrix: ...
    @property
    def packed_B(self) -> BitMatrix: ...


def words_of(f: _HasMatrices) -> Words:
    factor = heading_of(f.packed_B.row_labels) or "factor"
    return Words(f.packed_A.headings[0], factor, f.packed_B.headings[1])


def number_after(word: str, names: Iterable[Hashable]) -> int:
    """The number after the highest of the `names` that are numbered: 8 after role7."""
    pattern = re.compile(rf"{re.escape(word)}(\d{{1,18}})", re.ASCII)
    numbers = [int(found[1]) for name in names if (found := pattern.fullmatch(str(name)))]
    return max(numbers, default=-1) + 1


def names_called(names: Sequence[Hashable], word: str) -> Labels:
    """`names` under the heading `word`, which takes the place of "factor" in made-up names."""
    if not isinstance(word, str) or not word.strip():
        raise InputError(f"factors are called by a word, such as 'role', not by {word!r}")
    made_up = [_MADE_UP.fullmatch(str(name)) for name in names]
    own = {name for name, found in zip(names, made_up, strict=True) if not found}
    wanted = [
        word + found[1] if found else name for name, found in zip(names, made_up, strict=True)
    ]
    spare = (f"{word}{number}" for number in itertools.count(number_after(word, wanted)))
    result = [
        next(spare) if found and name in own else name
        for name, found in zip(wanted, made_up, strict=True)
    ]
    return headed(tuple(result), word)
