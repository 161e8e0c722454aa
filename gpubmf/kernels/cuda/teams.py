import functools
import cupy
import numpy as np
from gpubmf.kernels.cuda import runtime
from gpubmf.kernels.cuda.runtime import WARP, parts


def team_size(lines: int, words: int, threads: int, most_words: int) -> int:
    """How many lanes of a warp take each of so many `lines`: a power of two.

    They are enough to keep so many `threads` busy, and to leave a lane `most_words` at most.
    """
    wanted = max(parts(words, most_words), min(threads // max(1, lines), words // 2), 1)
    return min(WARP, 1 << (wanted - 1).bit_length())


@functools.lru_cache(maxsize=64)
def as_struct(numbers: tuple) -> np.ndarray:
    """Whole numbers, in tuples within tuples, as the value of a struct that has those fields."""

    def flattened(part):
        return (
            [n for field in part for n in flattened(field)] if isinstance(part, tuple) else [part]
        )

    fields = np.array(flattened(numbers), dtype=np.int64)
    return fields.view([("", np.int64)] * len(fields))


def bound(kernel, threads, *arguments):
    function = runtime._function(kernel.file, kernel.name, cupy.cuda.runtime.getDevice())
    given = tuple(map(runtime._as_parameter, arguments))
    return lambda blocks, *more: function(
        (min(blocks, runtime._MOST_BLOCKS),), (threads,), given + more
    )
