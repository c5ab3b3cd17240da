"""From a solver's answer to a `Selection`: kept rows, labels, Z and the figures in D's units."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.radius import reach_of
from ..inputs.problem import Problem
from ..solvers import Answer, Certificate
from ..solvers.program import NEGLIGIBLE_MASS, row_norms
from .request import Request
from .result import Question, Selection


def assemble(answer: Answer, certificate: Certificate, request: Request) -> Selection:
    program = certificate.program
    problem, weights = program.problem, program.weights
    kept = np.flatnonzero(problem.kept)
    if answer.Z is None:
        rows = np.union1d(answer.rows, program.free_rows)
        rows = np.union1d(rows, () if program.squared else kept).astype(np.int64)
        rows = rows if request.k is None else _filled_up(problem, rows, request.k)
        labels, paid = _label(problem, rows)
        server, mass = np.append(rows, -1)[labels], np.ones(problem.n_targets)
        cost = float(weights @ np.where(weights > 0, np.maximum(paid - problem.floor, 0.0), 0.0))
    else:  # What the columns of Z lack goes to a free row, or stays out.
        rows, cost = program.free_rows, answer.cost
        server = np.append(rows, -1)[_label(problem, rows)[0]]
        mass = 1 - answer.Z.sum(axis=0)
        mass[mass < NEGLIGIBLE_MASS] = 0.0
    counted = (server >= 0) & (mass > 0) & (weights > 0)
    in_use = [server[counted], kept, answer.rows if answer.Z is not None else kept]
    is_counted = request.k is not None or problem.quotas is not None
    chosen = rows if is_counted else np.unique(np.concatenate(in_use))
    if answer.Z is not None or not np.array_equal(chosen, rows):
        labels, paid = _label(problem, chosen)
    # A target of no weight had no say, and goes to its cheapest representative.
    server = np.where(weights > 0, server, np.append(chosen, -1)[labels])
    targets = np.flatnonzero((server >= 0) & (mass > 0))
    Z = sparse.csr_array((mass[targets], (server[targets], targets)), shape=problem.costs.shape)
    Z = Z if answer.Z is None else Z + answer.Z

    is_flat = problem.kept & (not program.squared)  # These pay λ · row cost whatever Z is.
    norms = np.where(is_flat, 1.0, row_norms(Z, weights, program.squared))
    if is_counted:  # A row pays although no target may need it.
        norms[chosen] = 1.0
    penalty = float(problem.row_costs @ norms) if program.lam or request.k is None else 0.0
    value = float(cost + program.lam * penalty)
    if not math.isfinite(problem.total_floor + value):
        raise ValueError(
            "The objective of the best answer found is too large for a float. Divide the "
            "dissimilarities and lam, or the weights, by a constant; for k, also try a larger one."
        )
    bound = certificate.reported_bound(value, program.lam * float(problem.row_costs @ is_flat))
    gap = (value - bound) / value if value else 0.0
    return Selection(
        representatives=chosen,
        labels=labels,
        Z=Z,
        objective=problem.total_floor + value,
        lower_bound=problem.total_floor + bound,
        gap=gap,
        converged=gap <= request.goal,
        lam=None if request.k is not None else program.lam,
        q=2.0 if program.squared else math.inf,
        hard=request.is_binary,
        penalty=penalty,
        dissimilarities=paid,
        within=problem.within,
        **_options(problem, chosen),
    )


def covering_selection(
    problem: Problem, rows: Ints, question: Question, within: float | None,
    figures: tuple[float, float, float], request: Request,
) -> Selection:  # fmt: skip
    """From a cover's rows beside the kept ones, and its value, bound and floor."""
    value, bound, floor = figures
    rows = np.union1d(rows, np.flatnonzero(problem.kept))
    rows = rows if request.k is None else _filled_up(problem, rows, request.k)
    labels, paid = _label(problem, rows)
    if within is not None:
        labels[paid > reach_of(within, problem.source.costs)] = -1
    served = np.flatnonzero(labels >= 0)
    gap = (value - bound) / (value - floor) if bound < value > floor else 0.0
    return Selection(
        representatives=rows,
        labels=labels,
        Z=sparse.csr_array(
            (np.ones(len(served)), (rows[labels[served]], served)), shape=problem.costs.shape
        ),
        objective=value,
        lower_bound=bound if gap else value,
        gap=gap,
        converged=gap <= request.goal,
        lam=None,
        q=math.inf,
        hard=True,
        penalty=value if question == "fewest" else 0.0,
        dissimilarities=paid,
        within=within,
        question=question,
        **_options(problem, rows),
    )


def _options(problem: Problem, chosen: Ints) -> dict[str, Any]:
    quotas = problem.quotas
    return {
        "source": problem.source,
        "weights": problem.weights,
        "outlier_cost": problem.common_outlier_cost,
        "is_kept": problem.kept[chosen],
        "groups": quotas.names[quotas.codes[chosen]].tolist() if quotas else None,
    }


def _label(problem: Problem, rows: Ints) -> tuple[Ints, Floats]:
    """Per target, its cheapest of `rows` (itself on a tie, −1 for an outlier) and what it pays."""
    cheapest, labels = problem.costs.nearest(rows)
    if problem.source.same_items:
        is_own = (problem.costs.pairs(rows, rows) <= cheapest[rows]) & (labels[rows] >= 0)
        labels[rows[is_own]] = np.flatnonzero(is_own)
    labels[(cheapest > problem.outlier_costs) | problem.source.empty_targets] = -1
    return labels, np.minimum(cheapest, problem.outlier_costs)


def _filled_up(problem: Problem, rows: Ints, k: int) -> Ints:
    """Exactly k rows: where fewer already do as well, the first of the others are added."""
    is_spare = ~problem.banned
    is_spare[rows] = False
    return np.union1d(rows, np.flatnonzero(is_spare)[: k - len(rows)])
