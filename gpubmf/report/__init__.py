"""One self-contained HTML page on a factorization or a comparison."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from importlib.resources import files
from os import PathLike
from typing import Any, NamedTuple

from gpubmf import plot
from gpubmf.comparison.results import Comparison, summary_of
from gpubmf.errors import needs_extra
from gpubmf.factors.factorization import as_factorization
from gpubmf.io.files import replacing
from gpubmf.io.tables import Table
from gpubmf.kernels.devices import minds_the_card
from gpubmf.matrix.convert import MatrixLike, as_matrix
from gpubmf.quality.assessment import Assessment, assess
from gpubmf.quality.description import description_table
from gpubmf.quality.discovery import interpret

with needs_extra("plot"):
    import jinja2
    from matplotlib.figure import Figure

__all__ = ["comparison", "factorization"]

_MOST_FACTORS = 200


class _Section(NamedTuple):
    heading: str
    tables: Sequence[Table] = ()
    pictures: Sequence[tuple[str, str]] = ()


@minds_the_card
def factorization(
    X: MatrixLike, factors: Any, path: str | PathLike[str], *, name: str = "data"
) -> None:
    """Write a page with the quality of a factorization of X, its pictures and its factors."""
    data = as_matrix(X)
    factors = as_factorization(factors, data)
    sections = [_Section("Data", [description_table({name: data})])]
    if data.count():
        scores = assess(data, factors)
        sections.append(_Section("Quality", [summary_of(scores, factors)], _curves(scores)))
    picture = _picture(
        "The matrix, sorted by factor", lambda ax: plot.matrix(data, factors, ax=ax), 9
    )
    sections.append(_Section("Factors", [interpret(data, factors).table(_MOST_FACTORS)], [picture]))
    if factors.method:
        settings = [[option, str(v)] for option, v in factors.options.items() if v is not None]
        sections.append(_Section("Method", [Table(factors.method, ["option", "value"], settings)]))
    _write(path, f"Factorization of {name}", sections)


def comparison(result: Comparison, path: str | PathLike[str]) -> None:
    """Write a page with the tables of a comparison, and the curves for each data set."""
    sections = [_Section("Summary", [result.summary()])]
    sections += [
        _Section(f"Curves: {d}", (), _curves(result.assessments(d))) for d in result.data_sets
    ]
    sections.append(_Section("Tables", result.tables()))
    _write(path, f"Methods compared on {', '.join(map(str, result.data_sets))}", sections)


def _curves(scores: Assessment | Mapping[str, Assessment]) -> list[tuple[str, str]]:
    return [
        _picture("Coverage of the first factors", lambda ax: plot.coverage(scores, ax=ax)),
        _picture("Quality by early coverage", lambda ax: plot.quality(scores, ax=ax)),
        _picture("Quality by few factors", lambda ax: plot.quality(scores, view="afp", ax=ax)),
    ]


def _picture(caption: str, draw: Callable[[Any], Any], inches: float = 4.6) -> tuple[str, str]:
    figure, png = Figure((inches, 0.8 * inches), layout="constrained"), io.BytesIO()
    draw(figure.subplots())
    figure.savefig(png, format="png", dpi=130)
    return caption, base64.b64encode(png.getvalue()).decode()


def _write(path: str | PathLike[str], title: str, sections: list[_Section]) -> None:
    template = jinja2.Template(files(__name__).joinpath("page.html").read_text(), autoescape=True)
    with replacing(path) as file:
        file.write(template.render(title=title, sections=sections))
