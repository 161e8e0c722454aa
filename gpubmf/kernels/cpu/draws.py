"""The draws of `gpubmf.kernels.draws`, inside kernels."""

import numpy as np

from gpubmf.kernels.cpu.jit import inline
from gpubmf.kernels.cpu.lanes import Lane, shift_down, splat
from gpubmf.kernels.draws import FIRST_MIX, SECOND_MIX, STEP

_STEP, _FIRST_MIX, _SECOND_MIX = map(np.uint64, (STEP, FIRST_MIX, SECOND_MIX))


@inline
def draw(key: np.uint64, number: int) -> np.uint64:
    state = np.uint64(key) + np.uint64(number + 1) * _STEP
    state = (state ^ (state >> np.uint64(30))) * _FIRST_MIX
    state = (state ^ (state >> np.uint64(27))) * _SECOND_MIX
    return state ^ (state >> np.uint64(31))


@inline
def draws(key: np.uint64, numbers: Lane) -> Lane:
    """Eight at once."""
    state = splat(key) + (numbers + splat(1)) * splat(_STEP)
    state = (state ^ shift_down(state, 30)) * splat(_FIRST_MIX)
    state = (state ^ shift_down(state, 27)) * splat(_SECOND_MIX)
    return state ^ shift_down(state, 31)


@inline
def below(word: np.uint64, bound: int) -> int:
    return int(np.int64(word >> np.uint64(32)) * bound) >> 32
