"""Keeping launches short, and the host close behind the card.

A launch returns at once, so the host could queue minutes of work without noticing. Time limits and
Ctrl-C would be blind for that long, and Windows resets a display card whose kernel runs for two
seconds. Work is counted here in *loads* of a word, at their worst.
"""

import threading
from collections.abc import Iterator

import cupy

from gpubmf.kernels import watch
from gpubmf.kernels.devices import Array
from gpubmf.kernels.words import blocks

LAUNCH_LOADS = 1 << 30
"""The most that one launch should have. By its data sheet, that takes a T4 about 30 ms."""
QUEUED_LOADS = 8 * LAUNCH_LOADS
"""The most that is queued before the host waits."""


class _Queue(threading.local):
    loads = 0


_queue = _Queue()


def make_room(loads: int) -> None:
    """Call this before a launch. It waits for the card if too much would be queued."""
    _queue.loads += loads
    if _queue.loads > QUEUED_LOADS:
        _queue.loads = loads
        cupy.cuda.get_current_stream().synchronize()
        watch.pulse()


def spans(items: int, loads_of_one: int) -> Iterator[slice]:
    """Cut ``range(items)`` into parts that each make one launch, and make room for each."""
    for span in blocks(items, loads_of_one, LAUNCH_LOADS):
        make_room((span.stop - span.start) * loads_of_one)
        yield span


def in_launches(loads: int, multiple: int, *arrays: Array) -> Iterator[tuple[Array, ...]]:
    """Arrays of one length, in `spans` of a `multiple` of lines that have so many `loads` each."""
    for span in spans(-(-len(arrays[0]) // multiple), multiple * loads):
        yield tuple(array[multiple * span.start : multiple * span.stop] for array in arrays)
