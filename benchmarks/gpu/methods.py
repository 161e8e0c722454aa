"""GreConD, Asso, search and the sampler on the card, beside our CPU kernels on all cores."""

import gpubmf
from benchmarks.gpu.figures import beside_baseline
from benchmarks.harness import check
from gpubmf.doctor.clock import measure, measure_on_card
from gpubmf.doctor.jobs import Inputs, factorizing

_GREEDY_TARGET, _SEARCH_TARGET = 10, 5
_REPEAT_FOR = 2


def greedy(method, plan):
    (n, m), k = plan.sizes.tall, plan.sizes.k
    inputs = Inputs(*gpubmf.datasets.planted(n, m, k, density=0.05), batch=[])
    on_cpu, on_card = _on_both(method, factorizing(method, k=k), inputs)
    job = f"{method}, planted {n:,} x {m:,}, k = {k}, packed on the host, beside the CPU"
    yield beside_baseline(job, on_card, on_cpu.median, _GREEDY_TARGET)


def searching(method, plan):
    """A seed gives the same steps on each device."""
    for (n, m), k, effort in plan.sizes.searches:
        planted = gpubmf.datasets.planted(n, m, 2 * k, additive=0.02, destructive=0.05)
        inputs, job = Inputs(*planted, batch=[]), factorizing(method, k=k, effort=effort)
        on_cpu, on_card = _on_both(method, job, inputs)
        name = f"{method}, planted {n:,} x {m:,}, k = {k}, beside the CPU"
        yield beside_baseline(name, on_card, on_cpu.median, _SEARCH_TARGET)


def _on_both(name, job, inputs):
    """The timings on the CPU and on the card, whose results must agree."""
    on_cpu = measure(lambda: job(inputs, "cpu"), _REPEAT_FOR)
    on_card = measure_on_card(lambda: job(inputs, "cuda"), _REPEAT_FOR)
    check(on_card.result == on_cpu.result, f"{name}, against the CPU")
    return on_cpu, on_card
