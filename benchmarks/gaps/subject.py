"""A matrix to run jobs on, with what it takes to check them in plain NumPy."""

import contextlib
import io
import json

import numpy as np

import gpubmf
from gpubmf import cli

K = 10


def ones_of(lines):
    return int(np.bitwise_count(lines).sum())


def cover_of(factorization):
    """The product, packed by column."""
    extents = factorization.packed_A.columns
    cover = np.zeros((factorization.shape[1], extents.shape[1]), dtype=np.uint64)
    for extent, columns in zip(extents, factorization.B, strict=True):
        cover[columns] |= extent
    return cover


def command(*words):
    """What a command prints, read as JSON. One that fails is an error with its message."""
    printed, complaints = io.StringIO(), io.StringIO()
    try:
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(complaints):
            cli.main([*map(str, words), "--json"])
    except SystemExit as end:
        if end.code == 130:
            raise KeyboardInterrupt from None
        if end.code:
            message = " ".join(complaints.getvalue().split())
            raise RuntimeError(f"exit status {end.code}: {message}") from None
    return json.loads(printed.getvalue())


class Subject:
    """`found` is a factorization of X that covers no zero; `file` and `saved` hold the two."""

    def __init__(self, X, scale, folder):
        self.X, self.scale, self.folder = X, scale, folder
        self.cells = X.to_array()
        self.ones = ones_of(X.rows)
        self.found = gpubmf.factorize(X, "naivecol", k=K)
        self.error = self.error_of(self.found)
        self.file, self.saved = folder / "X.npy", folder / "found.npz"
        np.save(self.file, self.cells)
        self.found.save(self.saved)

    def fresh(self):
        """X as packed rows alone, as after reading a file."""
        return gpubmf.BitMatrix(self.X.shape, rows=self.X.rows)

    def error_of(self, factorization):
        return ones_of(cover_of(factorization) ^ self.X.columns)

    def is_sound(self, factorization, *, covers_zeros=True):
        """Whether it keeps to K, covers zeros only if it may, and gains by its own weights."""
        cover, objective = cover_of(factorization), factorization.objective
        ones, zeros = ones_of(cover & self.X.columns), ones_of(cover & ~self.X.columns)
        gains = objective.w_plus * ones >= objective.w_minus * zeros
        return factorization.k <= K and (covers_zeros or not zeros) and gains

    def top_rows(self, cells):
        """The first rows, with about `cells` times the scale of cells: text files are slow."""
        return self.cells[: max(2, cells * self.scale // self.X.shape[1])]
