"""The styles of a walk by swaps."""

from typing import NamedTuple


class Style(NamedTuple):
    """How a walk gets out of a local optimum. Both means fade towards its end."""

    heat: float
    """The typical loss that a swap may bring at first, in cells, if the weakest factor has one."""
    tenure: int = 0
    """How many extra weights a wrong cell has on average at first."""


COLD, HOT, WEIGHTED = Style(heat=0.3), Style(heat=1.2), Style(heat=0.2, tenure=30)
STYLES = COLD, HOT, WEIGHTED
"""Cold suits sparse data, hot suits dense data, and weights move what neither can."""
POLISH = Style(heat=0.1)
"""For a solution that only needs its gaps filled."""
