"""The command line of the GPU benchmarks."""

import argparse
import sys
from pathlib import Path

from benchmarks import gpu
from benchmarks.gpu.plan import ROOT, SIZES, STAGE_SECONDS, Plan
from benchmarks.gpu.stages import STAGES, run_apart
from gpubmf.kernels.devices import gpu_problem

parser = argparse.ArgumentParser(prog="python -m benchmarks.gpu", description=gpu.__doc__)
parser.add_argument("stages", nargs="*", help=f"of {', '.join(STAGES)}; by default all")
parser.add_argument(
    "--out", type=Path, default=ROOT / "build" / "gpu", help="the folder for the figures"
)
parser.add_argument(
    "--size",
    choices=SIZES,
    default="full",
    help="full is what the targets are set for, on an H100; small suits a card of 4 GB; "
    "tiny only shows that the stages work",
)
parser.add_argument("--matrix", type=Path, help="a file for the stage batch, such as Mushroom")
parser.add_argument("--select", default="", help="run only these tests, as with pytest -k")
parser.add_argument("--seconds", type=float, default=STAGE_SECONDS, help="the most for each stage")
arguments = parser.parse_args()
if unknown := set(arguments.stages) - set(STAGES):
    parser.error(f"unknown stages: {', '.join(sorted(unknown))}; there are {', '.join(STAGES)}")
if arguments.matrix and not arguments.matrix.is_file():
    parser.error(f"no such file: {arguments.matrix}")
if problem := gpu_problem():
    sys.exit(f"no GPU can be used: {problem}")

plan = Plan(SIZES[arguments.size], arguments.matrix, arguments.select, arguments.seconds)
arguments.out.mkdir(parents=True, exist_ok=True)
failed = [name for name in arguments.stages or STAGES if not run_apart(name, plan, arguments.out)]
print(f"The figures are in {arguments.out}.")
if failed:
    sys.exit(f"failed: {', '.join(failed)}")
