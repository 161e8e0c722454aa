"""Running tasks on shared matrices, here or on a Dask cluster."""

import time
import uuid
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from gpubmf.kernels import settings
from gpubmf.kernels.threads import result_of
from gpubmf.matrix.bitmatrix import BitMatrix

_POLL_SECONDS = 0.005

Task = tuple[Any, ...]
"""The position of a matrix, a function that takes that matrix first, and its other arguments."""


def run_all(
    tasks: Iterable[Task],
    matrices: Sequence[BitMatrix],
    client: Any,
    device: str,
    *,
    in_order: bool = True,
) -> Iterator[Any]:
    """Yield the result of each task, in order or as they end. Only a few tasks are drawn ahead."""
    if client is None:
        for position, function, *arguments in tasks:
            yield function(matrices[position], *arguments)
        return

    from distributed import WorkerPlugin

    # Unlike scattered data, a plugin outlives any worker and reaches those that join later.
    class Matrices(WorkerPlugin):
        def __init__(self, held: Sequence[BitMatrix], device: str) -> None:
            self.held, self.device = list(held), device

    name, options = f"gpubmf-{uuid.uuid4().hex}", settings.current()._asdict()
    client.register_plugin(Matrices(matrices, device), name=name)
    ahead = 2 * max(1, sum(client.nthreads().values()))
    running: deque[Any] = deque()
    try:
        for task in tasks:
            running.append(client.submit(_on_worker, name, options, _Opaque(task), pure=False))
            if len(running) > ahead:
                yield _take_result(running, in_order)
        while running:
            yield _take_result(running, in_order)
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
