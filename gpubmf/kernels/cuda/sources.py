"""The CUDA source. Each file is compiled on its own, so one that fails leaves the others."""

from pathlib import Path

FILES = (
    "layout",
    "counting",
    "closure",
    "seeds",
    "voting",
    "refit",
    "regression",
    "gibbs",
    "tensor",
)
_WITH_COUNTERS = ("voting", "refit")
OPTIONS = ("--std=c++17",)
TENSOR_CORES = range(80, 91)
"""The compute capabilities whose tensor cores count bits. Later ones only emulate that."""


def source(file: str) -> str:
    """One of `FILES`, with the parts that it shares in front."""
    folder = Path(__file__).parent
    names = ("common", "counters", file) if file in _WITH_COUNTERS else ("common", file)
    return "\n".join((folder / f"{name}.cu").read_text("utf-8") for name in names)
