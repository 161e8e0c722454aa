"""Ctrl-C, in one way for every long call: it raises `Interrupted`, with what was found."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during a long call. `partial` holds what had been found by then.

    It is of the type that the call returns.
    """

    def __init__(self, partial: Any) -> None:
        super().__init__(partial)
        self.partial = partial


@contextmanager
def keeping(result_so_far: Callable[[], object]) -> Iterator[None]:
    """Turn Ctrl-C inside the block into `Interrupted`. An outer block replaces the result."""
    try:
        yield
    except KeyboardInterrupt:
        raise Interrupted(result_so_far()) from None
