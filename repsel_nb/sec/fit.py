"""The public entry to self-expressive clustering."""

from typing import Any

import numpy as np

from .result import SECFit
from .session import SECSession


def fit_sec(
    Y: Any,
    *,
    lam: float | None = None,
    gamma: float | None = None,
    k: int | tuple[int, int] | None = None,
    sides: str = "both",
    intercepts: bool = False,
    tol: float = 1e-6,
    random_state: int | np.random.Generator | None = 0,
) -> SECFit:
    """Find the few learners and questions whose answers explain all the others.

    Solves problem (P) of self-expressive clustering::

        minimise    Σ log(1 + exp(-Y∘M)) + λ (Σ ‖a_k‖₂ + Σ ‖b_k‖₂) + γ (‖A‖₁ + ‖B‖₁)
        subject to  A ≥ 0, B ≥ 0, diag(A) = 0, diag(B) = 0,   where M = A Y + Y Bᵀ

    Y is +1 for a right answer, -1 for a wrong one and 0 for a blank, and the first sum is over
    the observed entries. `A[i, k] > 0` means that row k helps to explain row i, and B does the
    same for columns. Their nonzero columns a_k and b_k are the eigen-rows and eigen-columns.

    Pass `k` for a short list to read, then look at `to_frame()` or `plot`. Pass no penalty for
    the best predictions, which usually keep most items; that takes a few hundred fits.

    Parameters
    ----------
    Y : array, DataFrame or sparse matrix of shape (n_learners, n_questions)
        Coded 0/1, -1/+1 or False/True. NaN is unobserved, as is an entry absent from a sparse
        matrix, and 0 beside both -1 and +1.
    lam, gamma : float, optional
        λ makes eigen-items fewer, and γ makes each explain fewer items. One that is not given
        is chosen by cross-validation on held-out entries.
    k : int or (int, int), optional
        Exactly this many eigen-items on each side in use, or on (rows, columns). They are chosen
        first, and (P) is solved on them alone, so the bound is for that choice. Not with `lam`.
    sides : {"both", "rows", "columns"}
        Fit A and B, only A, or only B.
    intercepts : bool
        Add to M an ability per row and an easiness per column, each with the penalty ½‖·‖².
        The paper has none, but they usually improve predictions.
    tol : float
        The relative duality gap to reach.
    random_state : int, Generator or None
        Deals the entries into folds.

    Returns
    -------
    SECFit

    Examples
    --------
    The first three questions are answered alike, and so are the last two.

    >>> Y = [[1, 1, 1, 0, 0], [1, 1, 1, 1, 1], [0, 0, 0, 1, 1], [0, 0, 0, 0, 0]] * 3
    >>> fit = fit_sec(Y, k=2, sides="columns")
    >>> fit.eigen_columns, fit.column_labels
    (array([0, 3]), array([0, 0, 0, 1, 1]))

    References
    ----------
    A. S. Lan, C. Studer and R. G. Baraniuk, "Self-Expressive Clustering of Binary Data via
    Group Sparsity". Their Y is questions × learners, so their "A only" is `sides="columns"`.
    """
    session = SECSession(Y, sides=sides, intercepts=intercepts, tol=tol, random_state=random_state)
    return session.fit(lam=lam, gamma=gamma, k=k)
