"""Two predictors of unobserved answers to set beside SEC. Neither names any eigen-item."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs.cells import MAX_DENSE_CELLS
from ..inputs.numbers import checked_number
from ..inputs.responses import Responses, check_responses
from ..reporting import warn
from ..sec.logistic import entropy, log_loss, probability, residuals
from ..sec.model import RASCH, relative_gap
from ..sec.products import blas_threads_for, make_table
from ..sec.solver import MAX_STEPS, solve
from ..sec.tuning import descending
from ..sec.validation import TRAINING_SHARE, CrossValidation, fold_seed

MAX_QMC_CELLS = 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Completion:
    """A fitted baseline, whose log-odds of a right answer are `row_factors @ column_factors.T`.

    The optimum lies between `lower_bound` and `objective`. `lam` is the weight of the penalty.
    """

    method: str
    responses: Responses
    row_factors: np.ndarray
    column_factors: np.ndarray
    lam: float
    objective: float
    lower_bound: float

    @property
    def gap(self) -> float:
        """The distance between objective and bound, as a share of the objective."""
        return relative_gap(self.objective, self.lower_bound)

    def predict_proba(self) -> Any:
        """The chance of a right answer in every cell: a DataFrame if Y was, else an array."""
        advice = "Multiply the rows of row_factors and column_factors that you need."
        self.responses.require_at_most(MAX_DENSE_CELLS, "predict_proba()", advice)
        return self.responses.like_input(probability(self.row_factors @ self.column_factors.T))

    def __repr__(self) -> str:
        n_rows, n_columns = self.responses.shape
        return (
            f"{self.method} fit of {n_rows:,} rows × {n_columns:,} columns: rank "
            f"{self.row_factors.shape[1]}, lam {self.lam:.3g}, objective {self.objective:.5g}"
        )


def fit_rasch(Y: Any, *, missing: Any = None) -> Completion:
    """The Rasch model: the log-odds are a learner's ability plus a question's easiness.

    Both have a standard normal prior, which keeps them finite for a perfect score. This is
    `fit_sec(Y, intercepts=True)` with A and B at zero. Abilities are `row_factors[:, 0]`, and
    easinesses `column_factors[:, 1]`.

    Examples
    --------
    >>> fit_rasch([[1, 1, 1], [1, 1, 0], [1, 0, 0]]).predict_proba().round(1)
    array([[0.8, 0.7, 0.6],
           [0.7, 0.6, 0.5],
           [0.6, 0.5, 0.3]])
    """
    responses = check_responses(Y, missing)
    fit = solve(make_table(responses), RASCH, 1, 0, 1e-10)
    assert fit.intercepts is not None
    ability, easiness = np.split(fit.intercepts, responses.shape[:1])
    factors = np.c_[ability, np.ones_like(ability)], np.c_[np.ones_like(easiness), easiness]
    return Completion("Rasch", responses, *factors, 1.0, fit.objective, fit.lower_bound)


def fit_qmc(
    Y: Any,
    *,
    lam: float | None = None,
    missing: Any = None,
    tol: float = 1e-6,
    random_state: int | np.random.Generator | None = 0,
) -> Completion:
    """Quantized matrix completion (Q-MC): log-odds of low rank.

    Minimises Σ log(1 + exp(-Y∘M)) + λ‖M‖_* over M, where the sum is over observed entries and
    ‖M‖_* is the sum of the singular values. Each λ matches one radius of a nuclear-norm ball.

    Parameters
    ----------
    Y, missing, tol, random_state
        As for `fit_sec`.
    lam : float, optional
        By default chosen by the cross-validation that `fit_sec` uses, with the same folds.

    Examples
    --------
    >>> Y = [[1, 1, 0, 0], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, None]]
    >>> bool(fit_qmc(Y, lam=0.5).predict_proba()[3, 3] > 0.75)
    True

    References
    ----------
    A. S. Lan, C. Studer and R. G. Baraniuk, "Matrix Recovery from Quantized and Corrupted
    Measurements".
    """
    lam, tol = None if lam is None else checked_number(lam, "lam"), checked_number(tol, "tol")
    responses = check_responses(Y, missing)
    responses.require_at_most(MAX_QMC_CELLS, "Q-MC", "Use fit_rasch or fit_sec, or part of Y.")
    signs = responses.to_dense()
    with blas_threads_for(signs.size):
        if lam is None:
            path = descending(_spectral_norm(signs) / 2, 0.85)  # From the λ at which M is zero.
            search = CrossValidation(responses, _walk, [path], fold_seed(random_state))
            search.run()
            lam = search.best
        M, objective, bound = _solve(signs, lam, tol, np.zeros_like(signs))
    if relative_gap(objective, bound) > tol:
        warn(f"Q-MC stopped at a gap of {relative_gap(objective, bound):.2g}. Raise tol or lam.")
    U, values, Vt = np.linalg.svd(M, full_matrices=False)
    kept = values > 1e-9 * values[0]
    return Completion("Q-MC", responses, (U * values)[:, kept], Vt[kept].T, lam, objective, bound)


def _walk(
    training: Responses, rows: np.ndarray, columns: np.ndarray, path: Sequence[float]
) -> Iterator[np.ndarray]:
    signs, M = training.to_dense(), np.zeros(training.shape)
    for lam in path:
        # The noise's spectral norm, which λ must outweigh, goes as the root of the share observed.
        M, _, _ = _solve(signs, lam * np.sqrt(TRAINING_SHARE), 1e-3, M)
        yield M[rows, columns]


def _solve(
    signs: np.ndarray, lam: float, tol: float, M: np.ndarray
) -> tuple[np.ndarray, float, float]:
    """FISTA with restarts from M, at the step 4 that the loss's curvature of 1/4 allows."""
    observed, ahead, momentum = np.abs(signs), M, 1.0
    for step in range(MAX_STEPS):
        T = residuals(signs, observed, ahead)
        new, nuclear_norm = _shrink_singular_values(ahead + 4 * T, 4 * lam)
        if np.vdot(new - ahead, new - M) < 0:
            momentum = 1.0
        following = (1 + np.sqrt(1 + 4 * momentum**2)) / 2
        ahead, M, momentum = new + (momentum - 1) / following * (new - M), new, following
        if step % 4 == 3:
            # Residuals scaled to a spectral norm of at most λ are a feasible dual point.
            objective = log_loss(signs, M) + lam * nuclear_norm
            bound = entropy(T * lam / max(_spectral_norm(T), lam))
            if relative_gap(objective, bound) <= tol:
                break
    return M, objective, min(bound, objective)


def _shrink_singular_values(Z: np.ndarray, amount: float) -> tuple[np.ndarray, float]:
    """Z with its singular values lowered by `amount`, and their new sum."""
    if Z.shape[0] < Z.shape[1]:
        shrunk, total = _shrink_singular_values(Z.T, amount)
        return shrunk.T, total
    # The short side's Gram matrix is several times faster to decompose than Z.
    squares, V = np.linalg.eigh(Z.T @ Z)
    kept = squares > amount**2
    values, V = np.sqrt(squares[kept]), V[:, kept]
    return (Z @ V * (1 - amount / values)) @ V.T, float(np.sum(values - amount))


def _spectral_norm(Z: np.ndarray) -> float:
    gram = Z.T @ Z if Z.shape[0] >= Z.shape[1] else Z @ Z.T
    return float(np.sqrt(np.linalg.eigvalsh(gram)[-1]))
