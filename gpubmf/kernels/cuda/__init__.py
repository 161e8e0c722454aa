"""CUDA kernels for the primitives, launched through CuPy.

`launch` has a function for each primitive. Each is `checked` on the user's own card before its
first use, on the small cases in `trials`.
"""

from typing import NamedTuple


class Verdict(NamedTuple):
    """How a kernel did on one card. `problem` is None if it passed."""

    name: str
    problem: str | None
    seconds: float
