"""Timing, checking and the data that the suites share."""

import functools
import json
import math
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

import gpubmf
from gpubmf.doctor.clock import measure, once


class Shared:
    """The folder with data/ and reference/."""

    def __init__(self, folder):
        self.folder = Path(folder)
        index = json.loads((self.folder / "data" / "index.json").read_text())
        self.entries = index["paper"] | index["more"]

    def path(self, name, key="file"):
        return self.folder / "data" / self.entries[name][key]

    def matrix(self, name):
        entry = self.entries[name]
        X = gpubmf.read(self.path(name), format="fimi", n_columns=entry["shape"][1])
        if "missing" not in entry:
            return X
        hidden = gpubmf.read(self.path(name, "missing"), format="fimi", n_columns=X.shape[1])
        return gpubmf.as_matrix(X, missing=hidden)

    def reference(self, name):
        return json.loads((self.folder / "reference" / f"{name}.json").read_text())


def fastest(function, *arguments, **options):
    """The best seconds of up to nine calls after the first, within about a second; the result."""
    timing = measure(functools.partial(function, *arguments, **options), too_long=5)
    return timing.fastest, timing.result


def on_one_thread(function, *arguments, **options):
    with gpubmf.options(threads=1):
        return fastest(function, *arguments, **options)


def in_a_process(code, **options):
    """The seconds of a fresh Python that runs `code`, and the last line that it prints."""
    command = [sys.executable, "-c", code]
    seconds, done = once(subprocess.run, command, capture_output=True, text=True, **options)
    check(not done.returncode, done.stderr)
    return seconds, done.stdout.strip().rpartition("\n")[2]


PEAK_MB = "int(open('/proc/self/status').read().split('VmHWM:')[1].split()[0]) * 1024 // 10**6"
"""An expression for the peak memory of a process, on Linux."""


def yardstick():
    """A fixed piece of work, by which recorded times are scaled to this machine."""
    words = np.arange(1 << 15, dtype="u8")
    return min(timeit.repeat(lambda: np.bitwise_count(words).sum(), number=1000, repeat=7))


def wrong_cells(X, factorization):
    """The error by plain NumPy, a block of rows at a time."""
    X, A, B = gpubmf.as_matrix(X), factorization.A, factorization.B.astype(np.float32)
    wrong = 0
    for rows in np.array_split(np.arange(len(A)), 1 + len(A) * B.shape[1] // 2**24):
        part = X.take_rows(rows)
        differs = part.to_array() != (A[rows].astype(np.float32) @ B > 0)
        wrong += np.count_nonzero(differs & ~part.missing.to_array() if part.missing else differs)
    return wrong


def check(holds, what):
    if not holds:
        raise SystemExit(f"wrong result: {what}")


def geometric_mean(values):
    return math.exp(np.mean(np.log(values)))


def figure(value):
    """A number to three digits."""
    return "" if value is None else format(float(f"{value:.3g}"), ",.10g")


def at_least(value, target):
    return f"{target:g} or more: {'met' if value >= target else 'MISSED'}"


def at_most(value, target):
    return f"{target:g} or less: {'met' if value <= target else 'MISSED'}"
