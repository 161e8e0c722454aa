"""The draws of `gpubmf.kernels.draws`, inside kernels."""

import numpy as np

from gpubmf.kernels.cpu.jit import inline
from gpubmf.kernels.draws import FIRST_MIX, SECOND_MIX, STEP

_STEP, _FIRST_MIX, _SECOND_MIX = map(np.uint64, (STEP, FIRST_MIX, SECOND_MIX))


@inline
def draw(key: np.uint64, number: int) -> np.uint64:
    state = np.uint64(key) + np.uint64(number + 1) * _STEP
    state = (state ^ (state >> np.uint64(30))) * _FIRST_MIX
    state = (state ^ (state >> np.uint64(27))) * _SECOND_MIX
    return state ^ (state >> np.uint64(31))


@inline
def below(word: np.uint64, bound: int) -> int:
    return int(np.int64(word >> np.uint64(32)) * bound) >> 32
