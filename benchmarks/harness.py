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
from gpubmf.datasets import catalog
from gpubmf.doctor.clock import measure, once


class AbsentError(Exception):
    """Something that a benchmark needs cannot be had."""


class Data:
    """The data sets of `gpubmf.datasets`, downloaded when first needed, and reference numbers."""

    @staticmethod
    def path(name):
        try:
            return catalog.locate(name)
        except gpubmf.InputError as error:
            raise AbsentError(str(error)) from None

    def matrix(self, name):
        """A data set without its labels, so that factors name positions."""
        X = gpubmf.datasets.load(name, folder=self.path(name).parent)
        return X.replace(row_labels=None, column_labels=None)

    def available(self, names):
        """Those of the data sets that can be had. It says why it skips any other."""
        for name in names:
            try:
                self.path(name)
            except AbsentError as error:
                print(f"Skipped {name}: {error}", flush=True)
            else:
                yield name

    @staticmethod
    def reference(name):
        return json.loads((Path(__file__).with_name("reference") / f"{name}.json").read_bytes())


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
