"""Files of named variables: those of MATLAB, and the .npz of NumPy and SciPy."""

import numpy as np

from gpubmf.io.source import Source
from gpubmf.kernels.devices import Array
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import as_matrix

SAVED_HEADER = "gpubmf"
"""The entry of an .npz file that marks a saved result."""


def read_mat(source: Source) -> BitMatrix:
    return _chosen(source, mat_variables(source))


def read_npz(source: Source) -> BitMatrix:
    return _chosen(source, npz_variables(source))


def mat_variables(source: Source) -> dict[str, Array]:
    import scipy.io

    with source.parsing("MATLAB"), source.open_bytes() as file:
        if scipy.io.matlab.matfile_version(file)[0] == 2:
            raise source.error("MATLAB's format 7.3 is not read; save it with -v7")
        found = scipy.io.loadmat(file, spmatrix=False)
        for value in found.values():
            _check_indices(value)
    return {name: value for name, value in found.items() if not name.startswith("__")}


def npz_variables(source: Source) -> dict[str, Array]:
    with source.parsing(".npz"), source.open_bytes() as file:
        with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
            if not {"format", "shape", "data"} <= set(archive):
                return dict(archive)
        import scipy.sparse

        file.seek(0)
        matrix = scipy.sparse.load_npz(file)
        _check_indices(matrix)
        return {"matrix": matrix}


def _check_indices(value: Array) -> None:
    """SciPy trusts the indices of a compressed sparse matrix unless it is asked to check them."""
    if hasattr(value, "check_format"):
        value.check_format()


def _chosen(source: Source, variables: dict[str, Array]) -> BitMatrix:
    if SAVED_HEADER in variables:
        raise source.error("this is a saved factorization, which gpubmf.load opens")
    names = [
        name
        for name, value in variables.items()
        if getattr(value, "ndim", 0) == 2 and value.dtype.kind in "biuf"
    ]
    wanted = [name for name in names if source.variable in (None, name)]
    if len(wanted) > 1:
        wanted = [name for name in wanted if variables[name].shape != (1, 1)]
    if len(wanted) != 1:
        raise source.error(
            f"choose a matrix with variable=; the file has: {', '.join(names) or 'none'}"
        )
    source.notes.append(f"from the variable {wanted[0]!r}")
    return as_matrix(variables[wanted[0]], threshold=source.threshold, unlisted=source.unlisted)
