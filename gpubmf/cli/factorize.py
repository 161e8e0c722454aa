"""The command that factorizes a matrix."""

from typing import Annotated, Any

import numpy as np
from typer import Exit, Option

import gpubmf
from gpubmf.cli import arguments as flags
from gpubmf.cli.arguments import command
from gpubmf.cli.outputs import Outputs, place_for, report_module
from gpubmf.cli.terminal import INTERRUPTED, emit, headline, listed, progress_bar, say, show
from gpubmf.comparison.measures import measures, summary_of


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
    reports = report_module(report)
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
        emit({"shape": X.shape} | about | measures(scores, f) | curve | {"factors": listed(f)})
    else:
        headline(file.name, X)
        say(repr(f)[1:-1])
        if scores:
            show(summary_of(scores, f))
        if top and f.k:
            show(gpubmf.interpret(X, f).table(top))
    if report:
        reports.factorization(X, f, place_for(report, interrupted), name=file.name)
    if interrupted:
        raise Exit(INTERRUPTED)
