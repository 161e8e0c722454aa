"""The row pass where each row that joins changes the test for the next. It runs on the host."""

from gpubmf.kernels.codelength import entropy_bits, typed_xor_delta
from gpubmf.kernels.cpu.jit import Ints, Lines, OutInts, Table, inline, kernel
from gpubmf.kernels.cpu.sets import list_members

inline(entropy_bits)
inline(typed_xor_delta)


@kernel
def admit_rows(
    holes: Lines,
    brings: Table,
    pattern: OutInts,
    column_holes: OutInts,
    tolerated: int,
    out_of: int,
    code_state: Ints,
    members: OutInts,
    admitted: OutInts,
) -> None:
    """Admit in turn each row that keeps every column within its tolerance.

    A row has `holes` in the pattern, and `brings` (ones, zeros) to its counts. If `code_state` is
    not empty, the row must not lengthen the typed XOR code either. `pattern` (rows, columns, ones,
    zeros) and `column_holes` are kept up to date.
    """
    for i in range(len(holes)):
        rows, columns, ones, zeros = pattern[0], pattern[1], pattern[2], pattern[3]
        grown = rows + 1, columns, ones + brings[0, i], zeros + brings[1, i]
        n_holes = list_members(holes[i], members)
        fits = True
        for t in range(n_holes):
            fits &= (column_holes[members[t]] + 1) * out_of <= tolerated * (rows + 1)
        if fits and len(code_state):
            before = typed_xor_delta(code_state, rows, columns, ones, zeros)
            fits = typed_xor_delta(code_state, *grown) <= before
        admitted[i] = fits
        if fits:
            pattern[0], pattern[1], pattern[2], pattern[3] = grown
            for t in range(n_holes):
                column_holes[members[t]] += 1
