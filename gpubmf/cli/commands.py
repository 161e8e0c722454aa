"""The commands."""

import contextlib
import importlib
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from typer import Argument, Context, Exit, Option

import gpubmf
from gpubmf import checks
from gpubmf.cli import arguments as flags
from gpubmf.cli.arguments import command
from gpubmf.cli.outputs import Outputs, place_for
from gpubmf.cli.scoring import score_files
from gpubmf.cli.terminal import emit, fail, progress_bar, say, show
from gpubmf.comparison.results import measures, summary_of
from gpubmf.errors import InputError
from gpubmf.factors.loading import FactorFiles, find_factors
from gpubmf.io.files import replacing
from gpubmf.io.tables import Table
from gpubmf.quality.description import description_table

_INTERRUPTED = 130


def _headline(name: object, X: gpubmf.BitMatrix) -> None:
    say(f"{name}: {repr(X).removeprefix('<BitMatrix ')[:-1]}")


def _reports(path: Path | None) -> Any:
    """The report module if a page is wanted, imported before the work in case it is missing."""
    return path and importlib.import_module("gpubmf.report")


def _listed(f: gpubmf.Factorization) -> list[dict[str, Any]]:
    return [factor._asdict() for factor in f.factors]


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
    reports = _reports(report)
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
            _headline(name, X)
        for table in [result.summary(), *(result.tables() if tables else ())]:
            show(table)
    if latex:
        with replacing(place_for(latex, interrupted)) as file:
            file.write(result.to_latex())
    if report:
        reports.comparison(result, place_for(report, interrupted))
    if interrupted or all(run.error for run in result):
        raise Exit(_INTERRUPTED if interrupted else 1)


@command
def factorize(
    file: flags.File,
    *,
    method: Annotated[str, Option("--method", "-m", help=", ".join(gpubmf.METHODS))] = "grecond",
    k: flags.K = None,
    coverage: flags.Coverage = None,
    time_limit: flags.TimeLimit = None,
    top: Annotated[int, Option(min=0, help="How many factors to list.")] = 10,
    save: flags.Save = None,
    export: flags.Export = None,
    export_format: flags.ExportFormat = "dense",
    report: flags.Report = None,
    device: flags.Device = "auto",
    json: flags.Json = False,
    read: flags.Reader,
    method_options: dict[str, Any],
) -> None:
    """Factorize a matrix. After Ctrl-C, the factors found so far are printed and saved."""
    outputs = Outputs(save, export, export_format, report)
    outputs.check([file])
    reports = _reports(report)
    options = {name: flags.value_of(text) for name, text in method_options.items()}
    if "start" in options:
        options["start"] = gpubmf.load(method_options["start"])
    X, interrupted = read(file), False
    with progress_bar(method) as update:

        def progress(factors: int, covered: float) -> None:
            share = max(factors / (k or np.inf), covered / (coverage or 1))
            revises = gpubmf.METHODS[method.lower()].anytime
            update(None if revises else share, f"{factors} factors, coverage {covered:.3f}")

        try:
            limits: dict[str, Any] = {"k": k, "coverage": coverage, "time_limit": time_limit}
            options |= {"progress": progress, "device": device}
            f = gpubmf.factorize(X, method.lower(), **limits, **options)
        except gpubmf.Interrupted as stopped:
            f, interrupted = stopped.partial, True
    outputs.keep(f, interrupted=interrupted)
    scores = gpubmf.assess(X, f, device=device) if X.count() else None
    if json:
        about = {"method": f.method, "options": f.options, "stop_reason": f.stop_reason}
        curve = {"k": f.k, "curve": scores and scores.errors}
        emit({"shape": X.shape} | about | measures(scores, f) | curve | {"factors": _listed(f)})
    else:
        _headline(file.name, X)
        say(repr(f)[1:-1])
        if scores:
            show(summary_of(scores, f))
        if top and f.k:
            show(gpubmf.interpret(X, f).table(top))
    if report:
        reports.factorization(X, f, place_for(report, interrupted), name=file.name)
    if interrupted:
        raise Exit(_INTERRUPTED)


@command
def assess(
    context: Context,
    file: flags.File,
    factors: Annotated[
        list[Path] | None,
        Argument(help="Saved results, .npz or .mat with A and B, files named A and B, or folders."),
    ] = None,
    *,
    a: Annotated[list[Path] | None, Option("-A", help="A file that holds A. Repeatable.")] = None,
    b: Annotated[list[Path] | None, Option("-B", help="The file with the matching B.")] = None,
    factor_format: Annotated[str | None, Option(help="The format of the A and B files.")] = None,
    reorder: Annotated[bool, Option("--reorder", help="Put factors in greedy order.")] = False,
    w: Annotated[float, Option("--w", "-w", help="Rank by q at this weight of q_dbp.")] = 0.5,
    device: flags.Device = "auto",
    json: flags.Json = False,
    read: flags.Reader,
) -> None:
    """Score factorizations of a matrix, from any tool, and rank them by q.

    One that cannot be read or does not fit is reported after the others, with the exit status 1.
    """
    checks.share("w", w)
    if len(a or ()) != len(b or ()) or not (a or factors):
        raise InputError("name the factorizations: files or folders, or each -A with its -B")
    sources = [*(find_factors(factors) if factors else ()), *map(FactorFiles, a or (), b or ())]
    X = read(file)
    if context.params["n_columns"] is not None:  # Factor files may name just some of these ids.
        X = X.replace(column_labels=tuple(range(X.shape[1])))
    with progress_bar("Assessing") as update:
        scored, scores, failures = score_files(
            X, sources, format=factor_format, reorder=reorder, device=device, progress=update
        )
    names = ("k", "errors", "coverage", "q_dbp", "q_afp")
    columns = [getattr(scores, name).tolist() for name in names]
    rows = sorted(zip(scored, *columns, scores.q(w).tolist(), strict=True), key=lambda r: -r[-1])
    if json:
        ranking = [dict(zip(("factors", *names, "q"), row, strict=True)) for row in rows]
        failed = [{"factors": name, "error": message} for name, message in failures.items()]
        emit({"shape": X.shape, "M": scores.M, "w": w, "ranking": ranking, "failed": failed})
    elif rows:
        _headline(file.name, X)
        show(Table(f"Ranking, with M = {scores.M:,}", ["factors", *names, f"q({w:g})"], rows))
    for message in failures.values():
        with contextlib.suppress(SystemExit):
            fail(message)
    if failures:
        raise Exit(1)


@command
def rank(
    file: flags.File,
    *,
    seed: int = 0,
    effort: Annotated[float | None, Option(help="How much work to do; 1 by default.")] = None,
    time_limit: flags.TimeLimit = None,
    save: flags.Save = None,
    export: flags.Export = None,
    export_format: flags.ExportFormat = "dense",
    device: flags.Device = "auto",
    json: flags.Json = False,
    read: flags.Reader,
) -> None:
    """Bound the Boolean rank from both sides. With --json, print the proof of each bound."""
    outputs = Outputs(save, export, export_format)
    outputs.check([file])
    X = read(file)
    with progress_bar("Bounding the rank"):
        try:
            r = gpubmf.boolean_rank(
                X, seed=seed, effort=effort, time_limit=time_limit, device=device
            )
        except gpubmf.Interrupted as stopped:
            r = stopped.partial
    outputs.keep(r.factorization, interrupted=r.interrupted)
    if json:
        bounds = {"lower": r.lower, "upper": r.upper, "proved": r.proved, "proof": r.proof}
        emit(bounds | {"witness": r.witness, "factors": _listed(r.factorization)})
    else:
        _headline(file.name, X)
        say(
            f"Boolean rank: {r.upper}, proved"
            if r.proved
            else f"Boolean rank: {r.lower} to {r.upper}"
        )
        say(f"At most {r.upper}: an exact factorization has that many factors.")
        solver = "" if r.proof == "fooling set" else "an integer program shows it, and "
        say(f"At least {r.lower}: {solver}a fooling set has {len(r.witness)} cells.")
    if r.interrupted:
        raise Exit(_INTERRUPTED)


@command
def describe(
    files: Annotated[list[Path], Argument(help="The matrices.")],
    *,
    json: flags.Json = False,
    read: flags.Reader,
) -> None:
    """Print the size, density, average association and median support of matrices."""
    data = {str(file): read(file) for file in files}
    if json:
        emit([{"data": name} | gpubmf.describe(X)._asdict() for name, X in data.items()])
    else:
        show(description_table(data))


@command
def reproduce(
    *,
    data: Annotated[Path | None, Option(help="Read the data sets from this folder.")] = None,
    out: Annotated[Path, Option(help="The folder for tables and figures.")] = Path("reproduction"),
    with_search: Annotated[bool, Option("--with-search", help="Add a column for search.")] = False,
    figures: Annotated[bool, Option(help="Draw the figures; needs the extra plot.")] = True,
    device: flags.Device = "auto",
    json: flags.Json = False,
) -> None:
    """Rebuild the tables and figures of the 2018 paper and the 2016 talk."""
    from gpubmf.reproduce import rebuild

    with progress_bar("Reproducing") as update:
        result = rebuild(
            out,
            folder=data,
            with_search=with_search,
            figures=figures,
            device=device,
            progress=update,
        )
    if json:
        tables = {name: vars(table) for name, table in result.tables.items()}
        emit({"tables": tables, "files": result.files, "notes": result.notes})
        return
    for table in result.tables.values():
        show(table)
    for note in *result.notes, f"{len(result.files)} files are in {out}.":
        say(note)


ALL = compare, factorize, assess, rank, describe, reproduce
