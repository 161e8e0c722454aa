"""The command that bounds the Boolean rank."""

from typing import Annotated

from typer import Exit, Option

import gpubmf
from gpubmf.cli import arguments as flags
from gpubmf.cli.arguments import command
from gpubmf.cli.outputs import Outputs
from gpubmf.cli.terminal import INTERRUPTED, emit, headline, listed, progress_bar, say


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
        emit(bounds | {"witness": r.witness, "factors": listed(r.factorization)})
    else:
        headline(file.name, X)
        say(
            f"Boolean rank: {r.upper}, proved"
            if r.proved
            else f"Boolean rank: {r.lower} to {r.upper}"
        )
        say(f"At most {r.upper}: an exact factorization has that many factors.")
        solver = "" if r.proof == "fooling set" else "an integer program shows it, and "
        say(f"At least {r.lower}: {solver}a fooling set has {len(r.witness)} cells.")
    if r.interrupted:
        raise Exit(INTERRUPTED)
