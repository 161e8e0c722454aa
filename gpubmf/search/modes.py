"""The stages of a search. Each one that suits the question builds on what was found before."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np

from gpubmf.engine.budget import Budget
from gpubmf.factors.cover import covered
from gpubmf.factors.objective import Objective
from gpubmf.kernels import ahead
from gpubmf.kernels.devices import Intents
from gpubmf.kernels.words import take
from gpubmf.matrix.bitmatrix import BitMatrix
from gpubmf.matrix.convert import as_matrix
from gpubmf.search import admission
from gpubmf.search.admission import Factors, factors_of
from gpubmf.search.bargain import least_size
from gpubmf.search.exactly import exact_covers
from gpubmf.search.givens import Givens, keys_of
from gpubmf.search.problem import Found, Problem
from gpubmf.search.rebuild import rebuild
from gpubmf.search.schedule import ample_part, fewest_errors, fewest_factors
from gpubmf.search.starts import greedy_starts

_LOYALTY = 0.55
"""What it costs to lose a factor of an outdated start, as a share of a typical factor's size.

It is above a half, so that two such factors are not given up to save one.
"""
_MENDING_SHARE = 0.4
_GREEDY_SHARE = 0.15
"""What the greedy methods get where they do not know the objective."""
_EXACT_SHARE = 0.15
_CAPPED_SHARE = 0.4
"""What the exact search gets at most where the fewest factors under caps are wanted."""
_REBUILDING_SHARE = 0.3
"""What `rebuild` gets before chains that may cover zeros with k factors; else twice that."""
_NEARLY_EXACT = 0.15
_EXACT_WORK_PER_ONE = 30


class Search:
    """One run. `found` collects a result of each stage, and the later stages begin from those."""

    def __init__(
        self, problem: Problem, fixed: Intents | None, budget: Budget, rng: np.random.Generator
    ) -> None:
        self.problem, self.budget, self.rng = problem, budget, rng
        self.found: list[Found] = []
        self._fixed = None if fixed is None else (admission.holding(problem.data, fixed), fixed)
        self.ideal: Found | None = None
        """The best start as it was before the limits were applied."""
        self._old_intents, self._bonus = Counter[bytes](), 0.0

    def merit(self, found: Found) -> tuple[float, ...]:
        """Lower is better. It is the problem's, less a bonus for each factor that survives."""
        size, *rest = self.problem.merit(found)
        if self._bonus and size < math.inf:
            survivors = self._old_intents & Counter(keys_of(found[1].intents))
            size -= self._bonus * survivors.total()
        return size, *rest

    def ranked(self) -> list[Found]:
        return sorted(self.found, key=self.merit)

    def openings(self, givens: Givens) -> Iterator[Found]:
        """The stages that need no solution of ours to begin from."""
        ahead.expect(*self._late_stages())
        if start := givens.start:
            yield from self._from_start((start.extents, start.intents), has_moved=givens.has_moved)
        yield from self._greedy()
        yield from self._exact()

    def _late_stages(self) -> list[str]:
        """Those that are likely to run, in the order in which to compile them ahead."""
        problem = self.problem
        has_errors = not problem.is_exact
        is_likely = {
            "rebuilding": not problem.is_plain,
            "race": has_errors and (problem.is_plain or problem.objective.overcover),
            "exact": problem.goal.k is None,
            "panda": has_errors,
        }
        return [stage for stage in is_likely if is_likely[stage]]

    def improvements(self) -> Iterator[Found]:
        """The stages that improve on what was found."""
        for stage in self._rebuilt, self._fewest_errors, self._smallest_at_coverage:
            yield from self.records(stage())

    def records(self, results: Iterator[Found]) -> Iterator[Found]:
        """Those that are better than all before them. The last is added to `found`."""
        best = None
        for found in results:
            if best is None or self.merit(found) < self.merit(best):
                yield (best := found)
        if best:
            self.found.append(best)

    def _with_fixed(self, factors: Factors) -> Factors:
        return admission.joined(self._fixed, factors) if self._fixed else factors

    def _admit(self, factors: Factors) -> Found:
        """Make a start of any factors."""
        problem = self.problem
        if not problem.is_plain:
            factors = admission.slimmed(problem, self._with_fixed(factors))
            ideal = problem.best_prefix(*factors)
            self.ideal = min(ideal, self.ideal or ideal, key=problem.merit)
            factors = admission.lawful(problem, factors)
        self.found.append(problem.best_prefix(*factors))
        return self.found[-1]

    def _from_start(self, factors: Factors, *, has_moved: bool) -> Iterator[Found]:
        """The user's start, mended with as few changes as may be if it is out of date."""
        problem, data = self.problem, self.problem.data
        if self._fixed:
            taken = set(keys_of(self._fixed[1]))
            own = np.flatnonzero([key not in taken for key in keys_of(factors[1])])
            factors = take(factors[0], own), take(factors[1], own)
        if has_moved:
            factors = admission.with_idle_rows_placed(problem, factors)
        clean = admission.without_zeros(data, factors)
        is_outdated = has_moved or problem.scored(*factors)[1].error > problem.enough
        may_cover_zeros = problem.objective.overcover and not problem.is_exact
        if is_outdated and (problem.is_exact or problem.enough > 0):
            yield from self.records(self._mended(clean))
        yield self._admit(factors if may_cover_zeros else clean)

    def _mended(self, factors: Factors) -> Iterator[Found]:
        problem = self.problem
        factors = self._with_fixed(factors)
        if problem.objective.limits:
            factors = admission.slimmed(problem, factors, rigid=factors[0].shape[0])
        first = problem.cut(*admission.lawful(problem, factors))
        start = first[1]
        old = keys_of(start.intents)[problem.n_fixed :]
        self._old_intents = Counter(old)
        self._bonus = _LOYALTY * problem.size(start) / max(1, start.extents.shape[0])
        yield first
        budget = self.budget.part(_MENDING_SHARE)
        for solution in rebuild(problem, start, budget, self.rng, len(old), self._bonus):
            yield problem.scored(*factors_of(solution))

    def _greedy(self) -> Iterator[Found]:
        problem, budget = self.problem, self.budget
        if not problem.is_plain:
            objective = problem.objective
            errors_only = Objective(objective.w_plus, objective.w_minus, objective.overcover)
            problem = Problem(problem.data, errors_only, problem.goal, problem.effort)
            budget = budget.part(_GREEDY_SHARE)
        for solution in greedy_starts(problem, budget):
            if not self.found:  # Ctrl-C or the time limit may come while it is being ordered.
                factors = self._with_fixed(factors_of(solution))
                yield self.problem.cut(*admission.lawful(self.problem, factors))
            yield self._admit(factors_of(solution))

    def _exact(self) -> Iterator[Found]:
        """Near an exact factorization, a prefix of a good one is the best start."""
        problem, objective = self.problem, self.problem.objective
        _, best = self.ideal or self.ranked()[0]
        is_near = best.error < _NEARLY_EXACT * problem.ones
        is_affordable = _EXACT_WORK_PER_ONE * problem.ones < self.budget.left
        if not (problem.is_exact or (is_near and is_affordable)):
            return
        counts_factors = problem.is_exact and not objective.has_size
        is_all = counts_factors and set(objective.limits) <= {"min_rows"}
        budget = (
            self.budget
            if is_all
            else self.budget.part(_CAPPED_SHARE if counts_factors else _EXACT_SHARE)
        )
        starts = [s for _, s in self.found if not problem.covers_zeros(s)]
        for solution in exact_covers(self._rest(), starts, budget, self.rng, objective.min_rows):
            yield self._admit(factors_of(solution))

    def _rest(self) -> BitMatrix:
        """The data, in which the ones that the fixed factors cover are unknown."""
        data = self.problem.data
        if not self._fixed:
            return data
        done = BitMatrix(data.shape, columns=covered(*self._fixed, data.shape[1]))
        return as_matrix(data, missing=done)

    def _rebuilt(self) -> Iterator[Found]:
        problem, best = self.problem, self.ranked()[0]
        ideal = self.ideal or best
        is_unhindered = problem.merit(best) <= problem.merit(ideal) and not best[1].error
        if problem.is_plain or (self.ideal and is_unhindered and not problem.objective.has_size):
            return
        share = _REBUILDING_SHARE * (1 if problem.objective.overcover and problem.goal.k else 2)
        is_alone = problem.is_exact or (problem.goal.k is None and not problem.objective.overcover)
        factors = admission.without_zeros(problem.data, factors_of(ideal[1]))
        # Shortening would split equal lines, which then pack less well.
        factors = admission.lawful(problem, factors, shortens=problem.goal.k is not None)
        if problem.goal.k is None:
            factors = admission.with_tight_lines_cut(problem, factors)
        budget = self.budget.part(1 if is_alone else share)
        for solution in rebuild(problem, problem.scored(*factors)[1], budget, self.rng):
            yield problem.scored(*factors_of(solution))

    def _fewest_errors(self) -> Iterator[Found]:
        problem, ranked = self.problem, self.ranked()
        # Under limits, a coverage may be out of reach until zeros are covered.
        may_gain = problem.goal.k or (
            problem.objective.overcover and not problem.is_exact and not problem.is_plain
        )
        if may_gain and ranked[0][1].error > problem.enough:
            yield from fewest_errors(problem, ranked, self.budget, self.rng)

    def _smallest_at_coverage(self) -> Iterator[Found]:
        problem, (_, best) = self.problem, min(self.found, key=self.problem.merit)
        if not best.error <= problem.enough > 0:
            return
        if not problem.objective.has_size:
            yield from fewest_factors(problem, best, self.budget, self.rng)
        elif problem.objective.overcover:
            budget = ample_part(problem, best.extents.shape[0], self.budget)
            yield from least_size(problem, best, budget, self.rng)
