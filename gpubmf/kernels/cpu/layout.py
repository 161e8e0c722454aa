"""Kernels that change the layout of cells: pack, unpack and transpose."""

import numpy as np

from gpubmf.kernels.cpu.jit import (
    Bytes,
    Lines,
    OutBytes,
    OutLine,
    OutLines,
    OutStack,
    Stack,
    kernel,
)
from gpubmf.kernels.cpu.lanes import (
    LANE,
    flip_blocks,
    load,
    load_cells,
    shift_down,
    shift_up,
    splat,
    store,
    store_cells,
)

BAND = 64 * LANE
"""How many lines one item of `transpose` takes: they fill a cache line of each crossline."""


# These two take the cells as one run of bytes, and move 64 at a time even past the end of a row.
# Without AVX-512, part of 64 bytes can only be moved one by one.


@kernel
def pack(cells: Bytes, width: int, lines: OutLines) -> None:
    last, in_last = lines.shape[1] - 1, ~np.uint64(0) >> np.uint64(-width % 64)
    for i in range(len(lines) if width else 0):
        for w in range(last):
            lines[i, w] = load_cells(cells, i * width + 64 * w)
        lines[i, last] = load_cells(cells, i * width + 64 * last) & in_last


@kernel
def unpack(lines: Lines, width: int, cells: OutBytes) -> None:
    for i in range(len(lines)):
        for w in range(lines.shape[1]):
            store_cells(cells, i * width + 64 * w, lines[i, w])


@kernel
def transpose(lines: Stack, crossed: OutStack, band: OutLine, start: int, stop: int) -> None:
    """An item is one word of a band of lines; it is flipped as 64 x 64 blocks."""
    _, n, words = lines.shape
    width = crossed.shape[1]
    bands = -(-n // BAND)
    for item in range(start, stop):
        b, top, w = item // (bands * words), item // words % bands * BAND, item % words
        height = min(BAND, n - top)
        blocks = -(-height // 64)
        seen = np.uint64(0)
        for i in range(height):
            band[i] = lines[b, top + i, w]
            seen |= band[i]
        if not seen:
            continue
        for i in range(height, 64 * blocks):
            band[i] = 0
        for step, mask in ((32, 0xFFFFFFFF), (16, 0xFFFF0000FFFF), (8, 0xFF00FF00FF00FF)):
            for at in range(0, 64 * blocks, LANE):
                if not at & step:
                    upper, lower = load(band, at), load(band, at + step)
                    swapped = (shift_down(upper, step) ^ lower) & splat(mask)
                    store(band, at, upper ^ shift_up(swapped, step))
                    store(band, at + step, lower ^ swapped)
        for at in range(0, 64 * blocks, LANE):
            store(band, at, flip_blocks(load(band, at)))
        for j in range(min(64, width - 64 * w)):
            crossline = crossed[b, 64 * w + j]
            for block in range(blocks):
                crossline[top // 64 + block] = band[64 * block + j]
