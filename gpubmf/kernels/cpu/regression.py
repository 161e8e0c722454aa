"""The regress kernel."""

import numpy as np

from gpubmf.kernels.cpu.jit import Ints, Lines, OutLines, kernel
from gpubmf.kernels.cpu.lanes import LANE, load, ones_in, splat, store, times, total
from gpubmf.kernels.cpu.sets import assign, fill, has


@kernel
def regress(
    ones: Lines,
    zeros: Lines,
    patterns: Lines,
    word_weights: Ints,
    reward: int,
    penalty: int,
    choices: OutLines,
    open_cells: OutLines,
    start: int,
    stop: int,
) -> None:
    """An item is one line. `open_cells` holds its ones and its zeros that are not yet covered."""
    pro, contra = open_cells[0], open_cells[1]
    for i in range(start, stop):
        fill(choices[i], 0)
        assign(pro, ones[i])
        assign(contra, zeros[i])
        while True:
            best, winner = 0, -1
            for p in range(len(patterns)):
                if has(choices[i], p):
                    continue
                hits = misses = splat(0)
                for at in range(0, len(pro), LANE):
                    pattern, weight = load(patterns[p], at), load(word_weights, at)
                    hits += times(ones_in(pattern & load(pro, at)), weight)
                    misses += times(ones_in(pattern & load(contra, at)), weight)
                score = reward * total(hits) - penalty * total(misses)
                if score > best:
                    best, winner = score, p
            if winner < 0:
                break
            choices[i, winner >> 6] |= np.uint64(1) << np.uint64(winner & 63)
            for at in range(0, len(pro), LANE):
                uncovered = ~load(patterns[winner], at)
                store(pro, at, load(pro, at) & uncovered)
                store(contra, at, load(contra, at) & uncovered)
