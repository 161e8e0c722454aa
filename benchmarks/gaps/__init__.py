"""Every function, method and interface on seven shapes, each at two sizes.

Times are in ms. "Growth" is the time on ten times the long side over the time before: about 10 is
linear, and 100 quadratic. The row "one pass" is NumPy counting the ones of the bool matrix. Each
result is checked; a wrong one, or an error, shows in its cell and fails the suite.
"""

import signal
import tempfile
import traceback
from pathlib import Path

import gpubmf
from benchmarks.gaps.jobs import jobs
from benchmarks.gaps.subject import K, Subject
from benchmarks.harness import check, figure, once
from gpubmf.datasets import planted

PATIENCE = 20
NOISE = {"additive": 0.01, "destructive": 0.05}
SCALES = 1, 10

SHAPES = {
    "tiny": lambda scale: planted(20 * scale, 12, 3, density=0.3, **NOISE).X,
    "tall": lambda scale: planted(100_000 * scale, 100, 12, **NOISE).X,
    "wide": lambda scale: planted(500, 10_000 * scale, 12, **NOISE).X,
    "dense": lambda scale: planted(5_000 * scale, 400, 12, density=0.45, destructive=0.02).X,
    "sparse": lambda scale: planted(9_000 * scale, 16_000, 200, density=0.002, additive=1e-4).X,
    "duplicates": lambda scale: planted(100_000 * scale, 500, 8, density=0.2).X,
    "random": lambda scale: planted(5_000 * scale, 500, 0, additive=0.3).X,
}


def _with_patience(run):
    """A job past PATIENCE gets Ctrl-C, which it must obey."""
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.alarm(PATIENCE)
    try:
        return run()
    except (KeyboardInterrupt, gpubmf.TooLargeError) as stop:
        return stop
    finally:
        signal.alarm(0)
        signal.signal(signal.SIGALRM, before)


def timed(job):
    """The seconds of a job, or why there are none."""
    try:
        seconds, result = once(_with_patience, job.run)
        if isinstance(result, KeyboardInterrupt):
            return f"stopped in {max(0, seconds - PATIENCE):.1f} s"
        if isinstance(result, gpubmf.TooLargeError):
            return f"refused in {seconds:.1f} s"
        if not job.is_right(result):
            return "FAILED: wrong result"
    except Exception as error:
        traceback.print_exc()
        return f"FAILED: {error}"
    return seconds if seconds >= 1 else min(seconds, once(job.run)[0])


def _cell(small, large):
    for outcome in large, small:
        if isinstance(outcome, str):
            return outcome
    return f"{figure(1000 * large)} ({large / small:.0f})"


def run(data):
    outcomes = {}
    with tempfile.TemporaryDirectory() as folder:
        for job in jobs(Subject(SHAPES["tiny"](10), 1, Path(folder))):
            timed(job)  # Compiles.
        for shape, make in SHAPES.items():
            for scale in SCALES:
                for job in jobs(Subject(make(scale), scale, Path(folder))):
                    outcomes.setdefault(job.name, {}).setdefault(shape, []).append(timed(job))
    rows = [[name, *(_cell(*row[shape]) for shape in SHAPES)] for name, row in outcomes.items()]
    yield gpubmf.Table(f"ms at the larger size (growth), k = {K}", ["job", *SHAPES], rows)
    failed = [name for name, row in outcomes.items() if "FAILED" in str(row)]
    check(not failed, "; ".join(failed))
