"""Which solver a program goes to, and how much work it may spend."""

import math

import numpy as np

from .binary import solve_binary
from .cover import find_cover
from .linear import solve_linear
from .newton import solve_squared
from .program import Answer, Budget, Program
from .reference import solve_as_printed
from .relaxation import Iterate, P


def solve(
    program: Program,
    hard: bool,
    asked_tol: float | None,
    tol: float,
    budget: Budget,
    start: Iterate | None,
    solver: str,
) -> Answer:
    problem = program.problem
    if hard and asked_tol is None and budget.deadline == math.inf:
        budget.work = P["base"] + P["perpair"] * min(problem.costs.n_pairs, 2e8)
    known = None
    if program.k is not None and np.isinf(program.cap).any():
        if problem.costs.survey.has_forbidden or program.k == 0:
            known = find_cover(program, program.k, budget)
    if program.is_settled:
        answer = program.evaluate(np.empty(0, np.int64))
        answer.bound = answer.value
        return answer
    if solver == "cvxpy":
        return solve_as_printed(program, hard, tol, budget)
    if hard:
        return solve_binary(program, tol, budget, start, known)
    return (solve_squared if program.squared else solve_linear)(program, tol, budget, start)
