"""Pictures. Each function draws on Matplotlib axes, new ones by default, and returns them."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from gpubmf import checks
from gpubmf.errors import needs_extra
from gpubmf.factors.factorization import FactorsLike, as_factorization
from gpubmf.io.tables import printable
from gpubmf.kernels.devices import minds_the_card
from gpubmf.kernels.primitives import count, unpack
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import MatrixLike, as_matrix
from gpubmf.matrix.labels import Labels
from gpubmf.matrix.labels import named as named_lines
from gpubmf.matrix.product import boolean_product
from gpubmf.quality.assessment import Assessment

with needs_extra("plot"):
    import matplotlib as mpl
    from matplotlib.colors import ListedColormap
    from matplotlib.patches import Patch
    from matplotlib.ticker import MaxNLocator

__all__ = ["coverage", "coverage_grid", "matrix", "quality"]

_CELLS = {
    "zero": "#ffffff",
    "covered one": "#33608c",
    "uncovered one": "#e69f00",
    "covered zero": "#d1004f",
    "unknown": "#c8c8c8",
}
_DASHES = ("-", "--", "-.", ":")
_SORTING_FACTORS = 64
_MOST_TICKS = 40


def _axes(ax: Any) -> Any:
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def _text(label: Any, most: int = 32) -> str:
    """A label that Matplotlib shows as it is, and not as mathematics."""
    text = printable(label)
    return (text if len(text) <= most else text[: most - 1] + "…").replace("$", r"\$")


def _legend(ax: Any, handles: Sequence[Any], names: Sequence[Any], **place: Any) -> None:
    # Matplotlib hides a label that starts with an underscore, so the texts are set afterwards.
    legend = ax.legend(handles, ["-"] * len(names), fontsize="small", frameon=False, **place)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(_text(name))


def _curves(ax: Any, curves: Sequence[np.ndarray], styles: Sequence[int]) -> list[Any]:
    marker = "." if max(map(len, curves), default=0) <= 30 else ""
    colours = mpl.colormaps["tab10"]
    lines = [
        ax.plot(curve, color=colours(s % 10), linestyle=_DASHES[(s + s // 20) % 4], marker=marker)[
            0
        ]
        for curve, s in zip(curves, styles, strict=True)
    ]
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(alpha=0.25)
    return lines


def _named(assessments: Assessment | Mapping[str, Assessment]) -> Mapping[str, Assessment]:
    return {"": assessments} if isinstance(assessments, Assessment) else assessments


def coverage(assessments: Assessment | Mapping[str, Assessment], *, ax: Any = None) -> Any:
    """The coverage c(l) over the number of factors l, for one assessment or several by name."""
    ax, named = _axes(ax), _named(assessments)
    lines = _coverage(ax, named, list(named))
    if any(named):
        _legend(ax, lines, list(named), loc="lower right", ncols=1 + len(named) // 12)
    return ax


def _coverage(ax: Any, named: Mapping[str, Assessment], order: list[str]) -> list[Any]:
    lines = _curves(ax, [a.coverage for a in named.values()], [order.index(n) for n in named])
    ax.set(xlabel="factors", ylabel="coverage")
    return lines


def coverage_grid(by_data: Mapping[str, Mapping[str, Assessment]], *, figure: Any = None) -> Any:
    """Coverage curves in a panel for each data set, under one legend. Returns the array of axes."""
    across = math.ceil(math.sqrt(len(by_data)))
    down = math.ceil(len(by_data) / across)
    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(4 * across + 1.5, 3 * down), layout="constrained")
    panels = figure.subplots(down, across, squeeze=False)
    order = list(dict.fromkeys(name for named in by_data.values() for name in named))
    lines: dict[str, Any] = {}
    for ax, (title, named) in zip(panels.flat, by_data.items(), strict=False):
        lines |= zip(named, _coverage(ax, named, order), strict=True)
        ax.set_title(_text(title))
    for ax in panels.flat[len(by_data) :]:
        ax.set_visible(False)
    _legend(figure, list(lines.values()), list(lines), loc="outside right upper")
    return panels


def quality(
    assessments: Assessment | Mapping[str, Assessment], *, view: str = "dbp", ax: Any = None
) -> Any:
    """The partial sums of q: q_dbp over the factors, or with ``view="afp"`` q_afp over coverage."""
    is_dbp = checks.one_of("view", view, ("dbp", "afp")) == "dbp"
    ax, named = _axes(ax), _named(assessments)
    curves = [a.q_dbp_curve() if is_dbp else a.q_afp_curve() for a in named.values()]
    lines = _curves(ax, curves, range(len(curves)))
    ax.set(xlabel="factors" if is_dbp else "coverage in percent", ylabel=f"q ({view.upper()})")
    if any(named):
        _legend(ax, lines, list(named), loc="best", ncols=1 + len(named) // 12)
    return ax


@minds_the_card
def matrix(X: MatrixLike, factorization: FactorsLike, *, ax: Any = None, most: int = 400) -> Any:
    """X with its rows and columns sorted by their factors, and both kinds of error marked.

    Of more than `most` rows or columns an even sample is drawn, mostly from those that are in a
    factor. The axis then says so.
    """
    data = as_matrix(X).to_device("cpu")
    factors = as_factorization(factorization, data)
    rows = _arrange(factors.extents, data.rows, most)
    columns = _arrange(factors.intents, data.columns, most)

    def window(source: BitMatrix) -> np.ndarray:
        return source.take_rows(rows).T.take_rows(columns).T.to_array()

    A, B = factors.packed_A.take_rows(rows), factors.packed_B.T.take_rows(columns).T
    ones, covered = window(data), boolean_product(A, B).to_array()
    cells = np.select([ones & covered, ones, covered], [1, 2, 3])
    if data.missing is not None:
        cells[window(data.missing)] = 4
    ax = _axes(ax)
    colours = ListedColormap(list(_CELLS.values()))
    if cells.size:
        ax.imshow(cells, colours, vmin=0, vmax=4, aspect="auto", interpolation="nearest")
    _label_axis(ax.yaxis, "rows", rows, data.shape[0], data.row_labels)
    _label_axis(ax.xaxis, "columns", columns, data.shape[1], data.column_labels, rotation=90)
    kinds = list(_CELLS)[1 : 4 + bool(data.missing)]
    patches = [Patch(color=_CELLS[kind]) for kind in kinds]
    _legend(ax, patches, kinds, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=len(kinds))
    return ax


def _arrange(factors: np.ndarray, lines: np.ndarray, most: int) -> np.ndarray:
    """The lines to show: those of the first factor first, and so on, then the fullest."""
    leading = unpack(factors[:_SORTING_FACTORS], len(lines))
    order = np.lexsort((-count(lines), *~leading[::-1]))
    if len(order) <= most:
        return order
    inside = leading.any(axis=0).sum()
    outside = min(len(order) - inside, most // 4, max(inside // 3, 10))
    parts = (order[:inside], min(inside, most - outside)), (order[inside:], outside)
    return np.concatenate(
        [part[np.arange(size) * len(part) // max(1, size)] for part, size in parts]
    )


def _label_axis(
    axis: Any, name: str, shown: np.ndarray, total: int, labels: Labels, **style: Any
) -> None:
    sample = f"{len(shown):,} of " if len(shown) < total else ""
    axis.set_label_text(f"{sample}{total:,} {name}, sorted by factor")
    if len(shown) <= _MOST_TICKS:
        texts = [_text(label, 20) for label in named_lines(shown, labels)]
        axis.set_ticks(range(len(shown)), texts, fontsize="x-small", **style)
    else:
        axis.set_ticks([])
