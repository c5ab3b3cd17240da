"""A huge number that stands for a forbidden pair must not set the scale of λ."""

from dataclasses import replace

import numpy as np

from ..costs.dense import DenseCosts
from ..inputs.problem import Problem

# A matrix's largest value is a stand-in if it is this many times every other.
LEAP = 1e6
# Nearly every other matrix is cleared by this many of its rows.
SAMPLED_ROWS = 8


def without_stand_ins(problem: Problem) -> Problem:
    """The problem with +inf for a matrix's stand-in, unless some target has no other cost."""
    costs = problem.source.costs
    if not isinstance(costs, DenseCosts):
        return problem
    largest, matrix = costs.survey.highest.max(), costs.matrix
    for rows in (matrix[:: 1 + len(matrix) // SAMPLED_ROWS], matrix):
        others = np.abs(rows[rows < largest], dtype=float).max(initial=0.0)
        if others > largest / LEAP:
            return problem
    if not others or (problem.floor >= largest).any():
        return problem
    forbidding = DenseCosts(np.where(matrix < largest, matrix, np.inf))
    return Problem(replace(problem.source, costs=forbidding), **problem.options)
