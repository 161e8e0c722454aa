"""The nine data sets of Belohlavek, Outrata and Trnecka (2018), in the shapes of its Table 1."""

import hashlib
import json
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gpubmf import checks
from gpubmf.errors import InputError
from gpubmf.io.reading import read
from gpubmf.matrix.bitmatrix import BitMatrix

_ZOO_ATTRIBUTES = (
    "hair feathers eggs milk airborne aquatic predator toothed backbone breathes venomous fins "
    "legs tail domestic catsize type"
)


class DataSet(NamedTuple):
    title: str
    shape: tuple[int, int]
    credit: str
    url: str
    sha256: str
    """Of the file at `url`."""
    recipe: str
    cells_sha256: str
    """Of ``numpy.packbits`` of the matrix."""

    @property
    def file_name(self) -> str:
        return self.url.rpartition("/")[2]


CATALOG: dict[str, DataSet] = {
    name: DataSet(**entry | {"shape": tuple(entry["shape"])})
    for name, entry in json.loads(Path(__file__).with_name("catalog.json").read_bytes()).items()
}
"""What is known of each data set, with the credit that is due when it is used."""


def load(name: str, *, folder: str | PathLike[str] | None = None) -> BitMatrix:
    """One of the paper's data sets: a key of `CATALOG`, which also holds its credit.

    It is downloaded once, checked against its checksum, and kept in the user's cache folder, or in
    the folder that the environment variable GPUBMF_DATA names.

    Parameters
    ----------
    folder : path, optional
        Read from here and download nothing. The folder holds the original file under its own name,
        or ``<name>.dat``: FIMI, counted from 0.
    """
    entry = CATALOG[checks.one_of("data set", name, CATALOG)]
    if folder is None:
        path = _download(entry)
    elif not (path := Path(folder, entry.file_name)).exists():
        path = Path(folder, f"{name}.dat")
        if not path.exists():
            raise InputError(f"{folder} has no {entry.file_name}; put {entry.url} there")
    recipe = entry.recipe if path.name == entry.file_name else "fimi"
    matrix = _RECIPES[recipe](path, entry.shape)
    cells = hashlib.sha256(np.packbits(matrix.to_array()).tobytes()).hexdigest()
    if matrix.shape != entry.shape or cells != entry.cells_sha256:
        raise InputError(f"{path} is not the paper's {entry.title}; replace it with {entry.url}")
    return matrix


def _download(entry: DataSet) -> Path:
    import pooch

    cache = pooch.create(
        pooch.os_cache("gpubmf"),
        base_url="",
        env="GPUBMF_DATA",
        registry={entry.file_name: f"sha256:{entry.sha256}"},
        urls={entry.file_name: entry.url},
    )
    try:
        return Path(cache.fetch(entry.file_name))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if type(error) is ValueError else type(error).__name__
        raise InputError(
            f"{entry.title} could not be downloaded ({cause}); save {entry.url} as "
            f"{Path(cache.abspath, entry.file_name)}, or name a folder that holds it"
        ) from None


def _pairs(path: Path, shape: tuple[int, int]) -> BitMatrix:
    """Users and permissions, both counted from 1."""
    rows, columns = (range(1, size + 1) for size in shape)
    return read(path, format="pairs", header=False).reindex(rows=rows, columns=columns)


def _zoo(path: Path, shape: tuple[int, int]) -> BitMatrix:
    table = read(path, one_hot=True, header=False, row_labels=True)
    names = dict(enumerate(_ZOO_ATTRIBUTES.split(), 1))
    parts = (str(label).partition("=") for label in table.column_labels or ())
    return table.replace(
        column_labels=[names.get(int(at), at) + eq + value for at, eq, value in parts]
    )


_RECIPES: dict[str, Callable[[Path, tuple[int, int]], BitMatrix]] = {
    "dense": lambda path, shape: read(path, format="dense"),
    "fimi": lambda path, shape: read(path, format="fimi", n_columns=shape[1]),
    "mat": lambda path, shape: read(path, variable="mushroom"),
    "pairs": _pairs,
    "pairs transposed": lambda path, shape: _pairs(path, shape[::-1]).T,
    "zoo": _zoo,
}
