"""The CUDA source. Each file is compiled on its own, so one that fails leaves the others."""

from pathlib import Path

FILES = (
    "layout",
    "counting",
    "closure",
    "seeds",
    "voting",
    "refit",
    "chains",
    "regression",
    "gibbs",
    "descent",
    "metric",
    "tensor",
)
_SHARED = {
    "voting": ("counters",),
    "refit": ("rules", "teams", "counters", "choice"),
    "chains": ("rules",),
    "gibbs": ("teams",),
}
"""The parts that a file needs beside the common one."""
OPTIONS = ("--std=c++17",)
TENSOR_CORES = range(80, 91)
"""The compute capabilities whose tensor cores count bits. Later ones only emulate that."""


def source(file: str) -> str:
    """One of `FILES`, with the parts that it shares in front."""
    folder = Path(__file__).parent
    names = "common", *_SHARED.get(file, ()), file
    return "\n".join((folder / f"{name}.cu").read_text("utf-8") for name in names)
