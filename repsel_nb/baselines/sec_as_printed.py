"""Problem (P) as printed, twice over: for reading, and for checking `fit_sec` on small inputs.

`solve_sec_with_cvxpy` states it, and `solve_sec_as_in_paper` is the algorithm of Lan, Studer and
Baraniuk: FISTA on dense A and B, with a projection by ADMM.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from scipy.special import expit

from ..inputs.responses import check_responses
from ..sec.model import axes_of

MAX_CVXPY_VARIABLES = 60_000
MAX_DENSE_VARIABLES = 10_000_000


@dataclass(frozen=True, eq=False)
class DenseSECFit:
    """Dense A and B, and the objective of (P) at them."""

    A: np.ndarray
    B: np.ndarray
    objective: float


def objective(Y: np.ndarray, A: np.ndarray, B: np.ndarray, lam: float, gamma: float) -> float:
    """The objective of (P), for a Y of +1, -1, and 0 where unobserved."""
    M = A @ Y + Y @ B.T
    loss = np.logaddexp(0, -Y * M)[Y != 0].sum()
    groups = np.linalg.norm(A, axis=0).sum() + np.linalg.norm(B, axis=0).sum()
    return float(loss + lam * groups + gamma * (A.sum() + B.sum()))


def solve_sec_with_cvxpy(
    Y: Any,
    lam: float,
    gamma: float,
    *,
    sides: str = "both",
    intercepts: bool = False,
    missing: Any = None,
) -> DenseSECFit:
    """Solve (P) with a general solver. The arguments are those of `fit_sec`.

    >>> round(solve_sec_with_cvxpy([[1, 1], [0, 0], [1, 1]], 0.5, 0.1).objective, 3)
    3.002
    """
    Y = _small_matrix(check_responses(Y, missing), MAX_CVXPY_VARIABLES, "cvxpy")
    import cvxpy as cp

    n_rows, n_columns = Y.shape
    A, B = (cp.Variable((n, n), nonneg=True) for n in Y.shape)
    M: Any = cp.Constant(np.zeros(Y.shape))
    penalty: Any = 0
    constraints = []
    for axis in axes_of(sides):
        X = (A, B)[axis]
        M += Y @ B.T if axis else A @ Y
        penalty += lam * cp.sum(cp.norm(X, 2, axis=0)) + gamma * cp.sum(X)
        constraints.append(cp.diag(X) == 0)
    if intercepts:
        a, b = cp.Variable((n_rows, 1)), cp.Variable((1, n_columns))
        M += a @ np.ones((1, n_columns)) + np.ones((n_rows, 1)) @ b
        penalty += (cp.sum_squares(a) + cp.sum_squares(b)) / 2
    loss = cp.sum(cp.logistic(-cp.multiply(Y, M)[Y != 0]))

    optimum = cp.Problem(cp.Minimize(loss + penalty), constraints).solve(solver=cp.CLARABEL)
    A_value, B_value = (np.zeros(X.shape) if X.value is None else np.array(X.value) for X in (A, B))
    return DenseSECFit(A_value, B_value, float(optimum))


def solve_sec_as_in_paper(
    Y: Any,
    lam: float,
    gamma: float,
    *,
    sides: str = "both",
    n_steps: int = 1000,
    missing: Any = None,
) -> DenseSECFit:
    """Solve (P) by `n_steps` of the paper's algorithm.

    >>> fit = solve_sec_as_in_paper([[1, 1], [0, 0], [1, 1]], 0.5, 0.1, n_steps=200)
    >>> round(fit.objective, 3)
    3.002
    """
    iterates = paper_iterates(check_responses(Y, missing), lam, gamma, sides=sides)
    return next(islice(iterates, n_steps - 1, None))


def paper_iterates(
    Y: Any, lam: float, gamma: float, *, sides: str = "both"
) -> Iterator[DenseSECFit]:
    """FISTA's iterates, without end. The paper gives no step size, so it is backtracked."""
    Y = _small_matrix(Y, MAX_DENSE_VARIABLES, "The paper's algorithm")
    axes = axes_of(sides)
    current = ahead = [np.zeros((n, n)) for n in Y.shape]
    momentum = 1.0
    # The loss's gradient has a Lipschitz constant of at most ‖Y‖² / 4 per side.
    safe_step = 4 / (len(axes) * np.linalg.norm(Y, 2) ** 2)
    step = 16 * safe_step
    while True:
        A, B = ahead
        T = Y * expit(-Y * (A @ Y + Y @ B.T))
        gradients = {axis: -(T.T @ Y if axis else T @ Y.T) for axis in axes}
        loss = objective(Y, A, B, 0, 0)
        while True:
            new, predicted = list(ahead), loss
            for axis, gradient in gradients.items():
                new[axis] = project_by_admm(ahead[axis] - step * gradient, step * lam, step * gamma)
                move = new[axis] - ahead[axis]
                predicted += np.vdot(gradient, move) + np.vdot(move, move) / (2 * step)
            if step <= safe_step or objective(Y, new[0], new[1], 0, 0) <= predicted + 1e-12 * loss:
                break
            step /= 2
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        carry = (momentum - 1) / following
        ahead = [X + carry * (X - last) for X, last in zip(new, current, strict=True)]
        current, momentum = new, following
        yield DenseSECFit(new[0], new[1], objective(Y, new[0], new[1], lam, gamma))


def project_by_admm(Z: np.ndarray, lam: float, gamma: float, tol: float = 1e-7) -> np.ndarray:
    """Minimise ½‖X - Z‖² + λ Σ‖x_k‖₂ + γ‖X‖₁ over X ≥ 0 with a zero diagonal.

    X takes the entrywise terms and a copy V the column norms; U is the price of X ≠ V.
    """
    V, U = np.zeros_like(Z), np.zeros_like(Z)
    for _ in range(10_000):
        X = np.maximum((Z + V - U - gamma) / 2, 0)
        np.fill_diagonal(X, 0)
        U += X
        last, V = V, U * np.maximum(1 - lam / np.maximum(np.linalg.norm(U, axis=0), 1e-300), 0)
        U -= V
        if max(np.abs(X - V).max(), np.abs(V - last).max()) <= tol:
            break
    return X * V.any(axis=0)


def _small_matrix(Y: Any, limit: int, method: str) -> np.ndarray:
    responses = check_responses(Y)
    variables = sum(n * n for n in responses.shape)
    if variables > limit:
        raise ValueError(
            f"{method} would hold {variables:,} entries of A and B, and the limit is {limit:,}. "
            "Use fit_sec, or a smaller part of Y."
        )
    return responses.to_dense()
