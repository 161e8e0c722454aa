"""The course of a run: rounds of search until the evidence has settled, and then the samples.

In a round each chain works alone, with draws that depend on its number and the round's. So a
cluster can share the chains out in any way, and the result stays the same.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeAlias

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.search.bayes.chains import Chains, advance
from gpubmf.search.bayes.model import Model
from gpubmf.search.bayes.moves import jump, regrown

_FIRST_SLOTS, _MOST_FIRST_SLOTS = 8, 32
_ORDINARY_WORK, _ORDINARY_SWEEP_NS, _GROWTH = 1.7, 150_000, 0.25
"""Past this cost of a sweep the default work grows, though far more slowly than that cost."""
_FEWEST_SWEEPS = 100
"""The default work is enough for so many sweeps at first."""
_MOST_EXTENSION = 3
_SWEEPS_PER_CHAIN = 120
_CHAINS, _MOST_CHAINS = 4, 64
_SWEEP_OVERHEAD_NS = 200_000
_SHORTEST_LEG, _LONGEST_LEG = 4, 25
_FEWEST_SAMPLES, _MOST_SAMPLES = 8, 64
_SAMPLES_PER_ROUND = 8
_SEARCH_SHARE = 0.8
_LEAST_PATIENCE, _MOST_PATIENCE, _PATIENCE_IN_DOUBT = 2, 5, 20
"""The rounds without a gain after which the search ends; and how many more, if all is in doubt."""


class Round(NamedTuple):
    """What each chain does between two exchanges."""

    seed: int
    number: int
    jump_sweeps: int
    """The sweeps that a jump gets to prove itself; 0 for no jump."""
    sweeps: int
    samples: int = 1
    """How often those sweeps are made. The state after each time is handed back."""


Runner: TypeAlias = Callable[[Chains, Round], list[Chains]]


def run_round(model: Model, chains: Chains, plan: Round, first: int = 0) -> list[Chains]:
    """One round of the chains from number `first` on."""
    numbers = range(first, first + chains.b)
    generators = [np.random.default_rng([plan.seed, plan.number, chain]) for chain in numbers]
    if not chains.tallies.any():
        chains = regrown(model, chains, generators, plan.sweeps)
    if plan.jump_sweeps:
        chains = jump(model, chains, generators, plan.jump_sweeps)
    states = []
    for _ in range(plan.samples):
        chains = advance(model, chains, generators, plan.sweeps)
        states.append(chains)
    return states


class Schedule:
    """One run. It yields the states that it would estimate from, whenever they have changed."""

    def __init__(
        self,
        model: Model,
        k: int | None,
        given: int,
        seed: int,
        effort: float | None,
        seconds: float,
    ) -> None:
        """Plan for at most `k` factors, of which so many are `given` at the start."""
        self.model, self.seed = model, seed
        self.most_factors = max(given, min(model.shape if k is None else (k, *model.shape)))
        first_slots = _FIRST_SLOTS if k is None else _MOST_FIRST_SLOTS
        self.slots = max(1, given, min(self.most_factors, first_slots))
        cost = model.nanoseconds(self.slots)
        scale = _ORDINARY_WORK * max(1, cost / _ORDINARY_SWEEP_NS) ** _GROWTH
        scale = max(scale, _FEWEST_SWEEPS * cost / Budget.of(1, math.inf).work)
        self.budget = Budget.of(effort, seconds, scale)
        work = min(self.budget.work, 1e9 * seconds)
        default_work = Budget.of(1, math.inf, scale).work
        self.effort, self._dearest_sweep = work / default_work, default_work / _FEWEST_SWEEPS
        wanted = min(_CHAINS * math.sqrt(self.effort), work / cost / _SWEEPS_PER_CHAIN)
        self.b = _between(1, wanted, _MOST_CHAINS)
        sweeps = work / self._cost(self.slots)
        self.leg = _between(_SHORTEST_LEG, math.sqrt(sweeps) / 2, _LONGEST_LEG)
        self.samples = _between(_FEWEST_SAMPLES, sweeps / 8, _MOST_SAMPLES)
        self.patience = _between(_LEAST_PATIENCE, sweeps / self.leg / 8, _MOST_PATIENCE)
        self._rounds = 0

    def _cost(self, k: int) -> float:
        """The nanoseconds of one sweep of all chains."""
        return _SWEEP_OVERHEAD_NS + self.b * self.model.nanoseconds(k)

    def _charge(self, k: int) -> float:
        """What a sweep takes from the budget. A large run that needs more slots gets more work."""
        cost = self._cost(k)
        return min(cost, max(self._dearest_sweep, cost / _MOST_EXTENSION))

    def run(self, chains: Chains, runner: Runner) -> Iterator[list[Chains]]:
        for chains in self._search(chains, runner):  # noqa: B020
            yield [chains]
        yield from self._sample(chains, runner)

    def _search(self, chains: Chains, runner: Runner) -> Iterator[Chains]:
        budget, record, last_gain = self.budget.part(_SEARCH_SHARE), -math.inf, 0
        while True:
            doubt = _doubt(chains)
            jump_sweeps, sweeps = self.leg if self._rounds else 0, round(self.leg * (1 + 3 * doubt))
            (chains,) = runner(chains, Round(self.seed, self._rounds, jump_sweeps, sweeps))
            budget.spend((jump_sweeps + sweeps) * self._charge(chains.k))
            self._rounds += 1
            chains = exchanged(chains)
            yield chains
            leader = chains.leader
            if chains.evidence[leader] > record + chains.jitter[leader] / 2:
                record, last_gain = chains.evidence[leader], self._rounds
            patience = (self.patience + _PATIENCE_IN_DOUBT * doubt) * max(1, self.effort)
            if budget.used == 1 or self._rounds - last_gain > max(patience, last_gain / 2):
                return
            chains = self._with_room(chains)

    def _with_room(self, chains: Chains) -> Chains:
        """More slots, if nearly all are in use and there may be more factors."""
        in_use = np.count_nonzero(chains.worth[chains.leader] > self.model.factor_cost)
        if chains.k == self.most_factors or in_use < chains.k - chains.k // 8:
            return chains
        return chains.widened(min(2 * chains.k, self.most_factors))

    def _sample(self, chains: Chains, runner: Runner) -> Iterator[list[Chains]]:
        sweeps = self.budget.left / self._cost(chains.k)
        wanted = _between(_FEWEST_SAMPLES, _MOST_EXTENSION * sweeps, self.samples)
        spacing = _between(1, sweeps / wanted, round(1 + 5 * _doubt(chains)))
        samples: list[Chains] = []
        while len(samples) + _SAMPLES_PER_ROUND <= wanted and not self.budget.timed_out:
            samples += runner(
                chains, Round(self.seed, self._rounds, 0, spacing, _SAMPLES_PER_ROUND)
            )
            self._rounds += 1
            chains = samples[-1]
            yield list(samples)


def exchanged(chains: Chains) -> Chains:
    """Copies of the leader in the place of the chains that are behind it.

    Every second chain keeps to itself, and so may find what the others never would.
    """
    numbers = np.arange(chains.b)
    return chains.picked(np.where(chains.is_behind & (numbers % 2 == 0), chains.leader, numbers))


def _doubt(chains: Chains) -> float:
    """From 0, for factors that the data fix, to 1. Uncertain factors take long to settle."""
    evidence, surprise = chains.evidence[chains.leader], chains.surprise[chains.leader]
    return float(min(1, surprise / evidence)) if evidence > 0 else 0


def _between(least: int, value: float, most: int) -> int:
    return max(least, int(min(value, most)))
