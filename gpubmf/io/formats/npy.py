"""One NumPy array."""

from typing import IO

import numpy as np

from gpubmf.io.compression import is_compressed
from gpubmf.io.formats.arrays import to_matrix
from gpubmf.io.source import Source
from gpubmf.io.text.output import BLOCK_CELLS
from gpubmf.kernels.primitives import unpack
from gpubmf.kernels.words import blocks
from gpubmf.matrix.bitmatrix import BitMatrix


def read(source: Source) -> BitMatrix:
    with source.parsing(".npy"), source.open_bytes() as file:
        if is_compressed(source.path):
            data = np.lib.format.read_array(file, allow_pickle=False)
        else:
            data = np.asarray(np.lib.format.open_memmap(source.path, mode="r"))
    return to_matrix(source, data)


def write(matrix: BitMatrix, stream: IO[bytes]) -> None:
    """Booleans, or floats if there are unknown cells, which are NaN."""
    n, m = matrix.shape
    dtype = np.dtype(bool if matrix.missing is None else np.float32)
    header = {"descr": dtype.str, "fortran_order": False, "shape": (int(n), int(m))}
    np.lib.format.write_array_header_1_0(stream, header)
    for some in blocks(n, m, BLOCK_CELLS):
        cells = unpack(matrix.rows[some], m).astype(dtype)
        if matrix.missing is not None:
            cells[unpack(matrix.missing.rows[some], m)] = np.nan
        stream.write(cells.tobytes())
