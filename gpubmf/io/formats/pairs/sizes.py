"""The numbers of rows and of columns, which role miners put on two lines above the pairs."""

from gpubmf.io.text.cells import is_whole
from gpubmf.io.text.delimited import Delimited
from gpubmf.kernels.devices import require_memory

_BYTES_OF_A_LABEL = 200


def declared_sizes(source: Delimited) -> tuple[int, int] | None:
    """The two numbers, if the file opens with them."""
    opening = [list(filter(None, fields)) for _, fields in source.sample[:3]]
    if [len(fields) for fields in opening] != [1, 1, 2] or len(source.sample[2].fields) != 2:
        return None
    n, m = opening[0][0], opening[1][0]
    are_sizes = all(map(is_whole, (n, m))) and len(source.sample[0].fields) == 1
    return (int(n), int(m)) if are_sizes else None


def all_ids(source: Delimited, labels: list[str], size: int, axis: str) -> list[str]:
    """The ids that occur, with those of the empty lines that a declared size implies."""
    first = 0 if "0" in labels else 1
    is_numbered = all(
        is_whole(label) and label == str(int(label)) and int(label) < first + size
        for label in labels
    )
    if is_numbered:
        require_memory(_BYTES_OF_A_LABEL * size, f"naming {size:,} {axis}s")
        return [str(at) for at in range(first, first + size)]
    if len(labels) != size:
        cause = f"it declares {size:,} {axis}s, and its {len(labels):,} ids do not fit that"
        raise source.error(cause, source.sample[0].line)
    return labels
