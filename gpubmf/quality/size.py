"""How large the factors are, in the terms that the weights and the limits use."""

from gpubmf.factors.factorization import Factorization
from gpubmf.factors.naming import words_of
from gpubmf.io.tables import Table
from gpubmf.kernels.devices import Lines, to_host
from gpubmf.kernels.primitives import count


def size_table(f: Factorization) -> Table:
    """The ones of A and of B, and the most that one factor, row or column has."""
    row, factor, column = words_of(f)
    A, B = f.packed_A, f.packed_B
    in_A, in_B = A.count(), B.count()
    lines = [
        [f"{row}-{factor}", in_A, _most(A.columns), _most(A.rows)],
        [f"{factor}-{column}", in_B, _most(B.rows), _most(B.columns)],
    ]
    title = f"Size: {f.k:,} + {in_A:,} + {in_B:,} = {f.k + in_A + in_B:,}"
    header = ["list", "pairs", f"most for one {factor}", f"most for one {row} or {column}"]
    return Table(title, header, lines)


def _most(lines: Lines) -> int:
    return int(to_host(count(lines)).max(initial=0))
