"""The first paper's programs as printed, in cvxpy: for reading, and for checking the rest."""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from ..costs.lists import Entries, sorted_lists
from .certificate import Certificate
from .dispatch import Solver
from .limits.budget import Budget, Steps
from .program import Answer, Program

# Clarabel needs about 1.5 GB and half a minute at this size.
MAX_PAIRS = 360_000
# An interior-point method leaves every entry slightly positive. Below these shares an entry, a
# whole row, and what a column lacks are taken for zero.
NEGLIGIBLE_ENTRY, NEGLIGIBLE_ROW, NEGLIGIBLE_LACK = 1e-7, 1e-5, 1e-4


class PrintedSolver(Solver):
    """cvxpy's answer, with our proof: a general solver's bound holds only to its tolerances."""

    _printed: Answer | None = None

    def steps(self) -> Steps:
        n_rows, n_targets = self.program.problem.costs.shape
        if n_rows * n_targets > MAX_PAIRS:
            raise ValueError(
                f'solver="cvxpy" has one variable per pair: {n_rows:,} × {n_targets:,} here, and '
                f'the limit is {MAX_PAIRS:,}. Use solver="auto".'
            )
        self.certificate.tol /= 2  # Half for the answer, and half for the proof.
        quick = Budget(self.budget.seconds_left, is_default=True)
        yield from Solver(self.certificate, quick, None).steps()
        self._printed = solve_as_printed(self.certificate, self.budget)
        self.certificate.offer(self._printed)
        yield from Solver(self.certificate, Budget(self.budget.seconds_left), None).steps()

    def answer(self) -> Answer:
        return self._printed or self.certificate.answer


def solve_as_printed(certificate: Certificate, budget: Budget) -> Answer:
    """cvxpy's answer. The certificate's caps keep huge costs, which it cannot weigh, from it."""
    import cvxpy as cp

    program, problem, hard = certificate.program, certificate.program.problem, certificate.is_binary
    rows, w = np.flatnonzero(program.is_choosable), program.weights
    rows = rows[(program.opening_costs[rows] <= certificate.value) | program.squared]
    if not len(rows) or program.is_settled or not certificate.value:
        return certificate.answer
    D = problem.costs.block(rows) - problem.floor
    D, fallback = (np.where(c <= certificate.cap, c, np.inf) for c in (D, program.fallback))
    # Scaling everything alike changes no solution, and suits the solvers' absolute tolerances.
    unit, mean = certificate.value / w.sum(), w.mean()
    lam = program.opening_costs[rows] / unit / (math.sqrt(mean) if program.squared else mean)
    D, fallback, w = D / unit, fallback / unit, w / mean

    Z: Any = cp.Variable(D.shape, nonneg=True)  # z_ij: how far row i represents target j
    rest: Any = cp.Variable(len(w), nonneg=True)  # what is left to outliers and kept rows
    encoding = (
        cp.sum(cp.multiply(_finite(D), Z), axis=0) + cp.multiply(_finite(fallback), rest)
    ) @ w
    constraints: list[Any] = [cp.sum(Z, axis=0) + rest == 1]
    constraints += [v[np.isinf(c)] == 0 for v, c in [(Z, D), (rest, fallback)] if np.isinf(c).any()]
    if hard:  # Program (3): count the nonzero rows.
        row_sizes: Any = cp.Variable(len(rows), boolean=True)
        constraints.append(row_sizes[:, None] >= Z)
        constraints += [] if program.k < 0 else [cp.sum(row_sizes) <= program.k]
        if quotas := program.quotas:
            counts = (quotas.group[rows] == np.arange(len(quotas.least))[:, None]) @ row_sizes
            constraints += [counts >= quotas.least, counts <= quotas.most]
            constraints.append(cp.sum(row_sizes) >= program.k)
    elif program.squared:  # Program (4): sum the rows' norms.
        row_sizes = cp.norm(cp.multiply(Z, np.sqrt(w)[None, :]), 2, axis=1)
    else:
        row_sizes = cp.max(Z, axis=1)
    printed: Any = cp.Problem(cp.Minimize(encoding + lam @ row_sizes), constraints)

    with suppress(cp.SolverError, ValueError):  # Either leaves Z without a value.
        printed.solve(canon_backend="SCIPY", **_options(program, hard, certificate.tol, budget))
    if Z.value is None or not np.allclose(
        Z.value.sum(axis=0) + rest.value, 1, atol=NEGLIGIBLE_LACK
    ):
        status = printed.status or "it failed"
        raise ValueError(f'cvxpy found no solution ({status}). Try solver="auto".')
    if hard:
        return program.evaluate(rows[row_sizes.value > 0.5])
    return _cleaned(program, rows, D * unit, Z.value)


def _finite(costs: Any) -> Any:
    return np.where(np.isinf(costs), 0.0, costs)


def _options(program: Program, hard: bool, tol: float, budget: Budget) -> dict[str, Any]:
    options = {} if math.isinf(budget.seconds_left) else {"time_limit": max(budget.seconds_left, 0)}
    if program.squared:
        precision = dict.fromkeys(["tol_gap_abs", "tol_gap_rel", "tol_feas"], 1e-9)
        return options | precision | {"solver": "CLARABEL"}
    return options | {"solver": "HIGHS"} | ({"mip_rel_gap": tol, "mip_abs_gap": 0} if hard else {})


def _cleaned(program: Program, rows: Any, D: Any, Z: Any) -> Answer:
    Z = Z * (program.weights > 0)  # A target of no weight has no say in the rows.
    is_real = (Z > NEGLIGIBLE_ENTRY) & (Z.max(axis=1, keepdims=True) > NEGLIGIBLE_ROW)
    Z = np.where(is_real & (np.inf > D), Z, 0.0)
    total = Z.sum(axis=0)
    Z /= np.where(total > 1 - NEGLIGIBLE_LACK, total, 1.0)
    stored = sparse.coo_array(Z)
    row, target = stored.row.astype(np.int32), stored.col.astype(np.int32)
    lists = sorted_lists([Entries(row, target, D[row, target])], Z.shape[1])
    return program.blend(rows, lists, program.cap, Z[lists.row, lists.targets()])
