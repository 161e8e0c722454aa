"""device="auto" beside the better of "cpu" and "cuda", and the size from which the card wins."""

import itertools

from benchmarks.gpu.figures import Row, milliseconds
from benchmarks.harness import at_most, check, figure
from gpubmf.doctor.jobs import JOBS
from gpubmf.doctor.races import survey

_TARGET = 1.3
_BUDGET_SHARE = 0.6
"""Of the stage's time. The rest is for compiling."""
_REPEAT_FOR = 0.1


def run(home, plan):
    """`home` is the device that holds the input."""
    finished = []
    for race in survey(
        plan.sizes.ladder, _BUDGET_SHARE * plan.seconds, repeat_for=_REPEAT_FOR, home=home
    ):
        job = f"{race.job}, {race.size}"
        check(not race.problem, f"{job}: {race.problem}")
        if race.skipped:
            yield Row(job, {}, f"skipped: {race.skipped}")
            continue
        finished.append(race)
        timed = {f"{device}, ms": milliseconds(s) for device, s in race.seconds.items()}
        timed["auto over the better"] = figure(race.auto_over_best)
        timed["target"] = at_most(race.auto_over_best, _TARGET)
        yield Row(job, timed)
    for job in JOBS:
        if races := [race for race in finished if race.job == job]:
            yield Row(f"{job}, all sizes", {"the card wins": where_the_card_wins(races)})


def where_the_card_wins(races):
    """Of races at growing sizes, the first from which the card wins them all, in words."""
    wins = list(itertools.takewhile(lambda race: race.speedup > 1, reversed(races)))
    if not wins:
        return f"not at {races[-1].size}, the largest size timed"
    if len(wins) == len(races):
        return f"at every size timed, from {races[0].size}"
    return f"from {wins[-1].size}"
