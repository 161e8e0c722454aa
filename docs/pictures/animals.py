"""Draws animals.png, the picture of the README: python docs/pictures/animals.py"""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

import gpubmf

TRAITS = {
    "owl": ["feathers", "flies", "eggs"],
    "robin": ["feathers", "flies", "eggs"],
    "duck": ["feathers", "flies", "eggs", "swims"],
    "trout": ["eggs", "swims"],
    "platypus": ["eggs", "swims", "fur", "milk"],
    "cat": ["fur", "milk"],
    "goat": ["fur", "milk"],
}
COLOURS = "#33608c", "#e69f00", "#009e73"
SIDE = 0.9


def draw(ax, left, title, layers, columns):
    """A matrix whose cell (i, j) has the colour of each factor with layers[factor, i, j]."""
    _, n, m = layers.shape
    for i, j in np.ndindex(n, m):
        x, y = left + j, i
        colours = [COLOURS[factor] for factor in np.flatnonzero(layers[:, i, j])]
        ax.add_patch(Rectangle((x, y), SIDE, SIDE, color=colours[0] if colours else "#eef1f5"))
        if len(colours) > 1:
            corners = (x + SIDE, y), (x + SIDE, y + SIDE), (x, y + SIDE)
            ax.add_patch(Polygon(corners, color=colours[1]))
        digit, ink = ("1", "white") if colours else ("0", "#8a94a3")
        ax.text(x + SIDE / 2, y + SIDE / 2, digit, color=ink, ha="center", va="center_baseline")
    for j, name in enumerate(columns):
        ax.text(left + j + 0.3, -0.2, name, rotation=45, rotation_mode="anchor")
    ax.text(left + m / 2, 7.6, title, ha="center", va="center")


def name_rows(ax, left, names):
    for i, name in enumerate(names):
        ax.text(left - 0.2, i + SIDE / 2, name, ha="right", va="center_baseline")


X = gpubmf.BitMatrix.from_items(TRAITS)
f = gpubmf.factorize(X)
own = np.eye(f.k, dtype=bool)
figure = Figure((9, 3.5))
ax = figure.add_axes((0, 0, 1, 1), xlim=(-2.6, 24), ylim=(8.3, -2), aspect="equal")
ax.set_axis_off()
draw(ax, 0, "X: the data", f.A.T[:, :, None] & f.B[:, None, :], X.column_labels)
draw(ax, 8.5, "A: who has a factor", f.A[None] & own[:, None, :], f.names)
draw(ax, 16.5, "B: what a factor is", own[:, :, None] & f.B[None], X.column_labels)
name_rows(ax, 0, X.row_labels)
name_rows(ax, 16.5, f.names)
ax.text(7.2, 1.5, "=", size=22, ha="center", va="center")
ax.text(12.8, 1.5, "∘", size=26, ha="center", va="center")
figure.savefig(Path(__file__).with_suffix(".png"), dpi=110)
