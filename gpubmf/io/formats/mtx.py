"""MatrixMarket, which SciPy reads."""

import io
from typing import IO

from gpubmf.io.formats.arrays import to_matrix
from gpubmf.io.source import Source
from gpubmf.io.text.output import BLOCK_CELLS
from gpubmf.kernels.words import blocks, coordinates
from gpubmf.matrix.bitmatrix import BitMatrix


def read(source: Source) -> BitMatrix:
    import scipy.io

    with source.parsing("MatrixMarket"), source.open() as file:
        text = file.read()
        source.check_text(text, line=1)
        text = text.strip() + "\n"
        if source.threshold is not None and "pattern" in text[: text.index("\n")].lower():
            raise source.idle_threshold("a pattern holds no values")
        data = scipy.io.mmread(io.BytesIO(text.encode()), spmatrix=False)
    return to_matrix(source, data)


def write(matrix: BitMatrix, stream: IO[bytes]) -> None:
    """The coordinates of the ones, counted from 1, and then those of the unknown cells."""
    n, m = matrix.shape
    parts = {"1": matrix} if matrix.missing is None else {"1": matrix, "nan": matrix.missing}
    kind = "integer" if matrix.missing is None else "real"
    entries = sum(part.count() for part in parts.values())
    stream.write(f"%%MatrixMarket matrix coordinate {kind} general\n{n} {m} {entries}\n".encode())
    for value, part in parts.items():
        for some in blocks(n, m, BLOCK_CELLS):
            i, j = coordinates(part.rows[some])
            cells = zip((some.start + i + 1).tolist(), (j + 1).tolist(), strict=True)
            stream.write("".join(f"{row} {column} {value}\n" for row, column in cells).encode())
