"""The rows that a stage finds, and the page that holds them."""

from typing import NamedTuple

import gpubmf
from benchmarks.harness import at_least, figure
from gpubmf.doctor import machine
from gpubmf.io.files import replacing
from gpubmf.kernels import card

_STAND_IN = "This ran on a stand-in for a GPU, so all that depends on a time is left out."


class Row(NamedTuple):
    job: str
    timed: dict[str, str]
    """By column, all that was read off a clock or follows from it."""
    outcome: str = "checked"


def milliseconds(seconds):
    return figure(1000 * seconds)


def beside_baseline(job, ours, baseline, target):
    """The row for our `Timing`, which is to be `target` times as fast as `baseline` seconds."""
    times, ratio = ours.repeats, baseline / ours.median
    timed = {
        "ours, ms": milliseconds(ours.median),
        "range, ms": f"{milliseconds(min(times))} to {milliseconds(max(times))}",
        "first call, ms": milliseconds(ours.first),
        "baseline, ms": milliseconds(baseline),
        "ratio": figure(ratio),
        "target": at_least(ratio, target),
    }
    return Row(job, timed)


class Page:
    """A Markdown file that is whole after each row, so that a stage may be cut off."""

    def __init__(self, path):
        self.path, self.rows = path, []
        self.stand_in = card.describe().is_stand_in
        self.machine = gpubmf.Table("Machine", ["part", "found"], list(machine.facts().items()))
        self._write()

    def add(self, row):
        if self.stand_in:
            row = row._replace(timed={})
        self.rows.append(row)
        self._write()
        cells = [row.outcome, *(f"{column}: {value}" for column, value in row.timed.items())]
        print(f"{row.job}\n    {'; '.join(cells)}", flush=True)

    def _write(self):
        columns = list(dict.fromkeys(column for row in self.rows for column in row.timed))
        cells = [[r.job, *(r.timed.get(c, "") for c in columns), r.outcome] for r in self.rows]
        table = gpubmf.Table(self.path.stem, ["job", *columns, "outcome"], cells)
        remark = _STAND_IN if self.stand_in else "Times are medians, after a first call."
        with replacing(self.path) as file:
            file.write(f"# {table.title}\n\n{remark}\n\n{table.to_markdown()}\n")
            file.write(f"## {self.machine.title}\n\n{self.machine.to_markdown()}")
