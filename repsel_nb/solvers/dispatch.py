"""Which solver a program goes to, and how much work it may spend."""

import numpy as np

from ..costs.tree import TreeCosts
from ..workers import one_blas_thread
from .binary import Search
from .budget import Budget
from .cover import find_cover
from .linear import solve_linear
from .newton import solve_squared
from .program import Answer, Program
from .relaxation import Relaxation
from .start import Iterate

# A 0/1 search with no tolerance and no time limit gets a little work for every pair. It then
# draws on each reserve, a gap and its work, only for as long as that gap is not met.
BASE_WORK, WORK_PER_PAIR, MAX_WORK = 1.5e7, 3, 6e8
RESERVES = [(0.0048, 2e8), (0.009, 1e9)]
# A search that took this much work to begin with gets no reserve.
LONG_SEARCH = 5e9


def solve_convex(program: Program, tol: float, budget: Budget, start: Iterate | None) -> Answer:
    """Program (4)."""
    if program.is_settled:
        return program.settled()
    if program.squared:
        return solve_squared(Relaxation(program, budget, start), tol)
    # A neighbouring answer is the better start for an exact solve, but not for a rough one.
    search = None if start and tol < 1e-3 else _head_start(program, tol, budget)
    if search:
        return solve_linear(search.dual, tol, search.best.answer)
    return solve_linear(Relaxation(program, budget, start), tol)


def solve_binary(
    program: Program, tol: float, budget: Budget, start: Iterate | None, *, fixed_work: bool
) -> Answer:
    """Program (3), or exactly k rows."""
    cover = find_cover(program, budget, fixed_work)
    if program.is_settled:
        return program.settled()
    n_pairs = program.problem.costs.n_pairs
    if fixed_work:
        budget.work = min(BASE_WORK + WORK_PER_PAIR * n_pairs, MAX_WORK)
    if program.k == 1 and not program.problem.costs.survey.has_forbidden:
        search: Search | None = _single(program, tol, budget)
    else:
        search = _head_start(program, tol, budget)
    if search and fixed_work and search.answer().is_within(RESERVES[-1][0], search.bound):
        return search.answer()
    search = search or Search(program, tol, budget, start)
    if cover is not None:
        search.best.offer(cover)
    answer = search.run()
    for gap, work in RESERVES if fixed_work and budget.spent < LONG_SEARCH else []:
        if not answer.is_within(gap, answer.bound):
            search.best.tol, budget.work = gap, work
            answer = search.run()
    return answer


def _head_start(program: Program, tol: float, budget: Budget) -> Search | None:
    if not isinstance(program.problem.costs, TreeCosts):
        return None
    from .crowded import head_start  # SciPy's optimisers are slow to import.

    with one_blas_thread():  # BLAS threads that spin after each product would starve the passes.
        return head_start(program, program.problem.costs, tol, budget)


def _single(program: Program, tol: float, budget: Budget) -> Search:
    """At prices above every cost, the most loaded row is the best one, and the bound is exact."""
    search = Search(program, tol, budget)
    problem, pricing = program.problem, search.dual.pricing
    pricing.read_all(np.clip(problem.costs.survey.highest - problem.floor, 0.0, program.ceiling))
    search.best.offer(np.argmax(pricing.loads - program.fees, keepdims=True))
    return search
