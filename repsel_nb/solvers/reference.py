"""The first paper's programs as printed, in cvxpy: for reading, and for checking the rest."""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ..costs.lists import Entries, sorted_lists
from .budget import Budget
from .cover import find_cover
from .program import Answer, Program

# Clarabel needs about 1.5 GB and half a minute at this size.
MAX_PAIRS = 360_000


def solve_as_printed(program: Program, hard: bool, tol: float, budget: Budget) -> Answer:
    import cvxpy as cp

    problem = program.problem
    if problem.n_rows * problem.n_targets > MAX_PAIRS:
        raise ValueError(
            f'solver="cvxpy" has one variable per pair: {problem.n_rows:,} × '
            f'{problem.n_targets:,} here, and the limit is {MAX_PAIRS:,}. Use solver="auto".'
        )
    if hard:
        find_cover(program, budget)
    if program.is_settled:
        return program.settled()
    rows, w = np.flatnonzero(program.fees < np.inf), program.weights
    D = problem.costs.block(rows) - problem.floor
    # Scaling everything alike changes no solution, and suits the solvers' absolute tolerances.
    unit = min(problem.dearest, program.typical_fee or np.inf) or program.typical_fee or 1.0
    D, lam, cap = D / unit, program.fees[rows] / unit, program.cap / unit

    Z: Any = cp.Variable(D.shape, nonneg=True)  # z_ij: how far row i represents target j
    rest: Any = cp.Variable(len(w), nonneg=True)  # what is left to outliers and kept rows
    encoding = (cp.sum(cp.multiply(_finite(D), Z), axis=0) + cp.multiply(_finite(cap), rest)) @ w
    constraints: list[Any] = [cp.sum(Z, axis=0) + rest == 1]
    constraints += [v[np.isinf(c)] == 0 for v, c in [(Z, D), (rest, cap)] if np.isinf(c).any()]
    if hard:  # Program (3): count the nonzero rows.
        row_sizes: Any = cp.Variable(len(rows), boolean=True)
        constraints.append(row_sizes[:, None] >= Z)
        constraints += [] if program.k is None else [cp.sum(row_sizes) <= program.k]
    elif program.squared:  # Program (4): sum the rows' norms.
        row_sizes = cp.norm(cp.multiply(Z, np.sqrt(w)[None, :]), 2, axis=1)
    else:
        row_sizes = cp.max(Z, axis=1)
    printed: Any = cp.Problem(cp.Minimize(encoding + lam @ row_sizes), constraints)

    printed.solve(canon_backend="SCIPY", **_options(program, hard, tol, budget))
    if Z.value is None or not np.allclose(Z.value.sum(axis=0) + rest.value, 1, atol=1e-4):
        raise ValueError(f'cvxpy found no solution ({printed.status}). Try solver="auto".')
    if hard:
        answer = program.evaluate(rows[row_sizes.value > 0.5])
        answer.bound = max(printed.solver_stats.extra_stats.mip_dual_bound * unit, 0.0)
        return answer
    answer = _cleaned(program, rows, D * unit, Z.value)
    # The multipliers of "each column sums to 1" are the prices, and they prove the answer.
    prices = -constraints[0].dual_value * unit / np.where(w > 0, w, 1.0)
    prices = np.clip(prices, 0.0, program.ceiling)
    answer.bound = program.bound(prices, program.loads(prices))
    return answer


def _finite(costs: Any) -> Any:
    return np.where(np.isinf(costs), 0.0, costs)


def _options(program: Program, hard: bool, tol: float, budget: Budget) -> dict[str, Any]:
    options = {} if math.isinf(budget.seconds_left) else {"time_limit": max(budget.seconds_left, 0)}
    if program.squared:
        precision = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-9)
        return options | precision | {"solver": "CLARABEL"}
    return options | {"solver": "HIGHS"} | ({"mip_rel_gap": tol, "mip_abs_gap": 0} if hard else {})


def _cleaned(program: Program, rows: Any, D: Any, Z: Any) -> Answer:
    """An interior-point method leaves every entry slightly positive."""
    Z = Z * (program.weights > 0)  # A target of no weight has no say in the rows.
    Z = np.where((Z > 1e-7) & (Z.max(axis=1, keepdims=True) > 1e-5) & (np.inf > D), Z, 0.0)
    total = Z.sum(axis=0)
    Z /= np.where(total > 1 - 1e-4, total, 1.0)
    stored = sparse.coo_array(Z)
    row, target = stored.row.astype(np.int32), stored.col.astype(np.int32)
    lists = sorted_lists([Entries(row, target, D[row, target])], Z.shape[1])
    return program.blend(rows, lists, program.ceiling, Z[lists.row, lists.targets()])
