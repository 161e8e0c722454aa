"""Figures of the paper's four kinds."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from gpubmf import plot
from gpubmf.datasets import CATALOG
from gpubmf.errors import needs_extra
from gpubmf.factorize import METHODS
from gpubmf.io.files import replacing
from gpubmf.quality.assessment import Assessment

with needs_extra("plot"):
    from matplotlib.figure import Figure
    from matplotlib.patches import Rectangle

_TAXA = {
    "(a) the data": [],
    "(b) the two taxa": [(0, 50, 0, 10), (25, 50, 0, 15)],
    "(c) a shorter description": [(0, 50, 0, 10), (25, 50, 10, 15)],
    "(d) the shortest": [(25, 50, 0, 15), (0, 25, 0, 10)],
}
"""The factors of the paper's Example 1, as ranges of rows and of columns."""


def draw(paper: Mapping[str, Mapping[str, Assessment]], out: Path) -> list[Path]:
    sizes = (10, 3.5), (5, 3.8), (9, 3.8), (13, 9)
    figures = [Figure(size, layout="constrained") for size in sizes]
    _example(figures[0])
    mushroom = {"GreConD on Mushroom": paper["mushroom"]["grecond"]}
    plot.coverage(mushroom, ax=figures[1].subplots())
    for ax, view in zip(figures[2].subplots(1, 2), ("dbp", "afp"), strict=True):
        plot.quality(mushroom, view=view, ax=ax)
    titled = {
        CATALOG[name].title: {METHODS[method].title: scores for method, scores in runs.items()}
        for name, runs in paper.items()
    }
    plot.coverage_grid(titled, figure=figures[3])
    paths = [out / f"figure{number}.png" for number in range(1, 5)]
    for figure, path in zip(figures, paths, strict=True):
        with replacing(path, binary=True) as file:
            figure.savefig(file, format="png", dpi=130)
    return paths


def _example(figure: Figure) -> None:
    X = np.zeros((50, 20))
    X[:, :10] = X[25:, :15] = 1
    for ax, (title, factors) in zip(figure.subplots(1, 4), _TAXA.items(), strict=True):
        ax.imshow(X, cmap="Greys", vmax=4, extent=(0, 20, 50, 0), aspect="auto")
        for (top, bottom, left, right), hatch in zip(factors, ("//", "\\\\"), strict=False):
            size = right - left, bottom - top
            ax.add_patch(Rectangle((left, top), *size, fill=False, hatch=hatch, linewidth=1.5))
        length = sum(bottom - top + right - left for top, bottom, left, right in factors)
        ax.set(title=title, xlabel=f"description length {length}" if factors else "attributes")
