"""The table of stages, and running one in a process of its own."""

import contextlib
import functools
import multiprocessing

import psutil

from benchmarks.gpu import auto, batch, methods, products, soundness
from benchmarks.gpu.figures import Page
from benchmarks.harness import check
from gpubmf.kernels import card

STAGES = {
    "tests": soundness.tests,
    "memcheck": functools.partial(soundness.sanitize, "memcheck"),
    "racecheck": functools.partial(soundness.sanitize, "racecheck"),
    "products": products.run,
    "batch": batch.run,
    "grecond": functools.partial(methods.greedy, "grecond"),
    "asso": functools.partial(methods.greedy, "asso"),
    "search": functools.partial(methods.searching, "search"),
    "bayes": functools.partial(methods.searching, "bayes"),
    "auto-host": functools.partial(auto.run, "cpu"),
    "auto-cupy": functools.partial(auto.run, "cuda"),
}
"""Each takes a `Plan` and yields rows. A wrong result ends it with `SystemExit`."""
_UNTIMED = ("tests", "memcheck", "racecheck")


def run(name, plan, path):
    """Run a stage, and write its rows to `path`."""
    page = Page(path)
    if name not in _UNTIMED:
        # A kernel that fails gives way to its definition, whose time is not the one wanted.
        for verdict in card.check_kernels():
            check(not verdict.problem, f"the kernel {verdict.name}: {verdict.problem}")
    for row in STAGES[name](plan):
        page.add(row)


def run_apart(name, plan, folder):
    """Run a stage for at most the plan's seconds, and tell if it ended well.

    A process of its own can be stopped, and leaves neither a CUDA error nor memory to the next.
    """
    print(f"== {name}", flush=True)
    path = folder / f"{name}.md"
    path.unlink(missing_ok=True)
    process = multiprocessing.get_context("spawn").Process(target=run, args=(name, plan, path))
    process.start()
    try:
        process.join(plan.seconds)
    finally:
        if overdue := process.is_alive():
            _stop(process)
    if process.exitcode:
        remark = "was stopped at its time limit" if overdue else "failed"
        print(f"The stage {name} {remark}.", flush=True)
        with path.open("a", encoding="utf-8") as file:
            file.write(f"\n**This stage {remark}, so its table is not complete.**\n")
    return not process.exitcode


def _stop(process):
    """End a stage, and the test runs that it has started."""
    children = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    for child in children:
        with contextlib.suppress(psutil.NoSuchProcess):
            child.kill()
    process.join()
