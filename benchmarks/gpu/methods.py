"""GreConD, Asso, search and the sampler on the card, beside our CPU kernels on all cores."""

from unittest import mock

import gpubmf
from benchmarks.gpu.figures import beside_baseline
from benchmarks.harness import check, figure
from gpubmf.doctor.clock import measure, measure_on_card
from gpubmf.doctor.jobs import Inputs, factorizing
from gpubmf.search import chains
from gpubmf.search.bayes import chains as bayes_chains

_GREEDY_TARGET, _SEARCH_TARGET = 10, 5
_REPEAT_FOR = 5
_STEPS = {
    "search": (chains, "refit", lambda extents, intents, slots, *_: slots.size),
    "bayes": (bayes_chains, "resample", lambda own, other, side, odds, _: odds[..., 0].size / 2),
}
"""Each method's step, and the factors that one call refits. Drawing one side is half a refit."""


def greedy(method, plan):
    (n, m), k = plan.sizes.tall, plan.sizes.k
    inputs = Inputs(*gpubmf.datasets.planted(n, m, k, density=0.05), batch=[])
    on_cpu, on_card = _on_both(method, factorizing(method, k=k), inputs)
    job = f"{method}, planted {n:,} x {m:,}, k = {k}, packed on the host, beside the CPU"
    yield beside_baseline(job, on_card, on_cpu.median, _GREEDY_TARGET)


def searching(method, plan):
    """A seed gives the same refits on each device, so the rates differ as the times do."""
    for (n, m), k, effort in plan.sizes.searches:
        planted = gpubmf.datasets.planted(n, m, 2 * k, additive=0.02, destructive=0.05)
        inputs, job = Inputs(*planted, batch=[]), factorizing(method, k=k, effort=effort)
        refits = _count_refits(method, job, inputs)
        check(refits, f"{method} made no refit")
        on_cpu, on_card = _on_both(method, job, inputs)
        name = f"{method}, planted {n:,} x {m:,}, k = {k}, {refits:,} refits, beside the CPU"
        row = beside_baseline(name, on_card, on_cpu.median, _SEARCH_TARGET)
        row.timed["refits a second"] = figure(refits / on_card.median)
        row.timed["on the CPU"] = figure(refits / on_cpu.median)
        yield row


def _on_both(name, job, inputs):
    """The timings on the CPU and on the card, whose results must agree."""
    on_cpu = measure(lambda: job(inputs, "cpu"), _REPEAT_FOR)
    on_card = measure_on_card(lambda: job(inputs, "cuda"), _REPEAT_FOR)
    check(on_card.result == on_cpu.result, f"{name}, against the CPU")
    return on_cpu, on_card


def _count_refits(method, job, inputs):
    """Run a job, untimed, and add up the refits of its steps."""
    module, name, refits_in = _STEPS[method]
    step, total = getattr(module, name), 0.0

    def counted(*arguments):
        nonlocal total
        total += refits_in(*arguments)
        return step(*arguments)

    with mock.patch.object(module, name, counted):
        job(inputs, "cpu")
    return round(total)
