"""The solutions from which a search sets out."""

from collections.abc import Iterator
from typing import Any

from gpubmf.engine.budget import Budget
from gpubmf.engine.driver import run
from gpubmf.engine.method import Goal, Method, Solution
from gpubmf.methods import asso, grecond, naivecol
from gpubmf.search.problem import Problem


def greedy_starts(problem: Problem, budget: Budget) -> Iterator[Solution]:
    """The results of the greedy methods that the budget allows, the quickest first."""
    data, goal, (reward, penalty) = problem.data, problem.goal, problem.objective.worth
    m = data.shape[1]
    methods: list[tuple[Method, dict[str, Any]]] = [(naivecol.METHOD, {"orient": "columns"})]
    if goal.k or m * data.columns.size < budget.left:
        methods.append((grecond.METHOD, {}))
    may_cover_zeros = problem.objective.overcover and not problem.is_exact
    if may_cover_zeros and m * data.columns.size / 8 < budget.left:
        methods.append((asso.METHOD, {"w_plus": reward, "w_minus": penalty}))
    # NaiveCol is exact within m factors, so many more than that are of no use.
    limits = Goal(goal.k or 2 * m, goal.max_error, goal.deadline)
    for method, options in methods:
        yield run(method, data.replace(missing=None), limits, options)
        if budget.timed_out:
            return
