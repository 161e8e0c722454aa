"""Watching long work from outside: time limits and signs of life.

Every primitive, and every slice of a long kernel, calls `pulse`. So a watcher gets its turn many
times a second in all phases of all methods, and none of them has to look at a clock.
"""

import math
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_watchers: ContextVar[tuple[tuple[int, Callable[[], None]], ...]] = ContextVar(
    "gpubmf.watchers", default=()
)
"""Each with the thread that it belongs to. The pool's threads inherit them, and pass them by."""


class _Clock:
    """A clock that stands still while kernels are compiled."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pauses, self._stopped_at, self._lost = 0, 0.0, 0.0

    def now(self) -> float:
        return (self._stopped_at if self._pauses else time.perf_counter()) - self._lost

    @contextmanager
    def stopped(self) -> Iterator[None]:
        with self._lock:
            if not self._pauses:
                self._stopped_at = time.perf_counter()
            self._pauses += 1
        try:
            yield
        finally:
            with self._lock:
                if self._pauses == 1:
                    self._lost += time.perf_counter() - self._stopped_at
                self._pauses -= 1


_clock = _Clock()


def now() -> float:
    """Seconds, without those spent on compiling. So a first run gets as far as a second one."""
    return _clock.now()


@contextmanager
def off_the_clock() -> Iterator[None]:
    """Around the compiling or checking of a kernel."""
    with _clock.stopped():
        yield


def pulse() -> None:
    """Give the watchers of this thread a turn."""
    for thread, watcher in _watchers.get():
        if thread == threading.get_ident():
            watcher()


@contextmanager
def watching(watcher: Callable[[], None]) -> Iterator[None]:
    """Call `watcher` at each pulse inside the block."""
    token = _watchers.set((*_watchers.get(), (threading.get_ident(), watcher)))
    try:
        yield
    finally:
        _watchers.reset(token)


@contextmanager
def now_and_then(action: Callable[[], None], seconds: float) -> Iterator[None]:
    """Call `action` about once in so many `seconds` inside the block."""
    due = now() + seconds

    def act_if_due() -> None:
        nonlocal due
        if now() >= due:
            due = math.inf  # The action may itself call primitives.
            action()
            due = now() + seconds

    with watching(act_if_due):
        yield


@dataclass
class Timer:
    """Whether a block under `until` was cut short."""

    expired: bool = False


class _OutOfTime(BaseException):
    """It passes every ``except Exception``, on its way to the block whose timer it carries."""


@contextmanager
def until(deadline: float) -> Iterator[Timer]:
    """Leave the block quietly at the first pulse after `deadline`, a time by `now`."""
    timer = Timer()

    def stop_if_late() -> None:
        if now() >= deadline:
            raise _OutOfTime(timer)

    if deadline == math.inf:
        yield timer
        return
    try:
        with watching(stop_if_late):
            yield timer
    except _OutOfTime as stop:
        if stop.args[0] is not timer:
            raise
        timer.expired = True
