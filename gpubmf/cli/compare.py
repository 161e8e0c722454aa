"""The command that compares methods."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

import gpubmf
from gpubmf.cli import arguments as flags
from gpubmf.cli.arguments import command
from gpubmf.cli.outputs import Outputs, place_for, report_module
from gpubmf.cli.terminal import INTERRUPTED, emit, headline, progress_bar, show
from gpubmf.io.files import replacing


@command
def compare(
    files: Annotated[
        list[Path] | None, Argument(help="The matrices. Without any, a planted example.")
    ] = None,
    *,
    method: Annotated[
        list[str] | None,
        Option("--method", "-m", help="Repeatable: grecond,asso or a sweep, asso:tau=0.6,0.8."),
    ] = None,
    k: flags.K = None,
    coverage: flags.Coverage = None,
    rank: Annotated[bool, Option("--rank", help="Give k over a lower bound on the rank.")] = False,
    tables: Annotated[bool, Option("--tables", help="Print the paper's three tables.")] = False,
    latex: Annotated[Path | None, Option(help="Write those tables as LaTeX.")] = None,
    report: flags.Report = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    read: flags.Reader,
) -> None:
    """Run several methods, and compare their quality and their time."""
    Outputs(report=report, latex=latex).check(files or [])
    reports = report_module(report)
    if files:
        distinct = len({file.name for file in files}) == len(files)
        data = {file.name if distinct else str(file): read(file) for file in files}
    else:
        data = {"planted example": gpubmf.datasets.planted(600, 80, 12, density=0.25).X}
    interrupted = False
    with progress_bar("Comparing") as update:
        try:
            result = gpubmf.compare(
                data,
                flags.entries_of(method) if method else None,
                k=k,
                coverage=coverage,
                rank=rank,
                device=device,
                progress=lambda done, runs: update(done / runs, f"{done} of {runs} runs"),
            )
        except gpubmf.Interrupted as stopped:
            result, interrupted = stopped.partial, True
    if json:
        curves = [run.assessment and run.assessment.errors for run in result]
        runs = [r | {"curve": curve} for r, curve in zip(result.records(), curves, strict=True)]
        shapes = {name: {"shape": X.shape, "ones": X.count()} for name, X in data.items()}
        emit({"data": shapes, "runs": runs, "interrupted": interrupted})
    else:
        for name, X in data.items():
            headline(name, X)
        for table in [result.summary(), *(result.tables() if tables else ())]:
            show(table)
    if latex:
        with replacing(place_for(latex, interrupted)) as file:
            file.write(result.to_latex())
    if report:
        reports.comparison(result, place_for(report, interrupted))
    if interrupted or all(run.error for run in result):
        raise Exit(INTERRUPTED if interrupted else 1)
