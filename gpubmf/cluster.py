"""Running tasks on shared matrices, here or on a Dask cluster."""

import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Protocol

from gpubmf.kernels import settings
from gpubmf.kernels.threads import result_of

_POLL_SECONDS = 0.005

Task = tuple[Any, ...]
"""The position of a matrix, a function that takes that matrix first, and its other arguments."""


class Portable(Protocol):
    """A matrix, or something built on one that a worker should build only once."""

    def to_device(self, device: str) -> "Portable": ...


def run_all(
    tasks: Iterable[Task],
    matrices: Sequence[Portable],
    client: Any,
    device: str,
    *,
    in_order: bool = True,
) -> Iterator[Any]:
    """Yield the result of each task, in order or as they end. Only a few tasks are drawn ahead."""
    with sharing(matrices, client, device) as run:
        yield from run(tasks, in_order=in_order)


@contextmanager
def sharing(
    matrices: Sequence[Portable], client: Any, device: str
) -> Iterator[Callable[..., Iterator[Any]]]:
    """Send the matrices once, for many batches of tasks. It gives `run_all` with those bound."""
    if client is None:
        yield lambda tasks, in_order=True: (
            function(matrices[position], *arguments) for position, function, *arguments in tasks
        )
        return

    from distributed import WorkerPlugin

    # Unlike scattered data, a plugin outlives any worker and reaches those that join later.
    class Matrices(WorkerPlugin):
        def __init__(self, held: Sequence[Portable], device: str) -> None:
            self.held, self.device = list(held), device

    name, options = f"gpubmf-{uuid.uuid4().hex}", settings.current()._asdict()
    client.register_plugin(Matrices(matrices, device), name=name)
    running: deque[Any] = deque()

    def run(tasks: Iterable[Task], in_order: bool = True) -> Iterator[Any]:
        ahead = 2 * max(1, sum(client.nthreads().values()))
        for task in tasks:
            running.append(client.submit(_on_worker, name, options, _Opaque(task), pure=False))
            if len(running) > ahead:
                yield _take_result(running, in_order)
        while running:
            yield _take_result(running, in_order)

    try:
        yield run
    finally:
        client.cancel(list(running))
        client.unregister_worker_plugin(name)


def _take_result(running: deque[Any], in_order: bool) -> Any:
    future = running[0]
    while not in_order and not future.done():
        future = next((other for other in running if other.done()), future)
        if not future.done():
            time.sleep(_POLL_SECONDS)
    running.remove(future)
    return result_of(future)


class _Opaque:
    """Keeps Dask from reading a task's tuples and strings as parts of its graph."""

    def __init__(self, task: Task) -> None:
        self.task = task


def _on_worker(name: str, options: dict[str, Any], wrapped: _Opaque) -> Any:
    from distributed import get_worker

    position, function, *arguments = wrapped.task
    shared: Any = get_worker().plugins[name]
    with settings.options(**options):
        shared.held[position] = shared.held[position].to_device(shared.device)
        return function(shared.held[position], *arguments)
