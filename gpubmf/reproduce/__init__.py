"""The tables and figures of the 2018 paper and the 2016 talk, computed anew."""

from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from gpubmf import datasets
from gpubmf.errors import MissingExtraError
from gpubmf.io.files import replacing
from gpubmf.io.tables import Table
from gpubmf.reproduce import runs, tables


class Reproduction(NamedTuple):
    tables: dict[str, Table]
    files: list[Path]
    notes: list[str]


def rebuild(
    out: str | PathLike[str],
    *,
    folder: str | PathLike[str] | None = None,
    with_search: bool = False,
    figures: bool = True,
    device: str = "auto",
    progress: Callable[[float, str], None] | None = None,
) -> Reproduction:
    """Run the paper's methods on its data, and write each table and figure into the folder `out`.

    `folder` is passed to `gpubmf.datasets.load`.
    """
    data = {name: datasets.load(name, folder=folder) for name in datasets.PAPER}
    Path(out).mkdir(parents=True, exist_ok=True)
    paper, searched = {}, {}
    for done, (name, X) in enumerate(data.items()):
        if progress:
            progress(done / len(data), name)
        paper[name] = runs.paper(X, device)
        if with_search:
            searched[name] = runs.search(X, device)
    talk = runs.talk(data["mushroom"], paper["mushroom"], device)
    result = Reproduction(tables.build(data, paper, talk, searched), [], list(tables.NOTES))
    for name, table in result.tables.items():
        forms = {"md": table.to_markdown(), "csv": table.to_csv(), "tex": table.to_latex()}
        for extension, text in forms.items():
            result.files.append(Path(out, f"{name}.{extension}"))
            with replacing(result.files[-1]) as file:
                file.write(text)
    if figures:
        try:
            from gpubmf.reproduce.figures import draw
        except MissingExtraError as error:
            result.notes.append(f"There are no figures: {error}.")
        else:
            result.files.extend(draw(paper, Path(out)))
    return result
