"""The public entry to self-expressive clustering."""

from typing import Any

import numpy as np

from .result import SECFit
from .session import open_session


def fit_sec(
    Y: Any,
    *,
    lam: float | None = None,
    gamma: float | None = None,
    k: int | tuple[int, int] | None = None,
    sides: str = "both",
    intercepts: bool | None = None,
    missing: Any = None,
    keep: Any = None,
    ban: Any = None,
    tol: float = 1e-6,
    time_limit: float | None = None,
    random_state: int | np.random.Generator | None = 0,
) -> SECFit:
    """Find the few learners and questions whose answers explain all the others.

    Solves problem (P) of self-expressive clustering::

        minimise    Σ log(1 + exp(-Y∘M)) + λ (Σ ‖a_k‖₂ + Σ ‖b_k‖₂) + γ (‖A‖₁ + ‖B‖₁)
        subject to  A ≥ 0, B ≥ 0, diag(A) = 0, diag(B) = 0,   where M = A Y + Y Bᵀ

    Y is +1 for a right answer, -1 for a wrong one and 0 for a blank, and the first sum is over
    the observed entries. `A[i, k] > 0` means that row k helps to explain row i, and B does the
    same for columns. Their nonzero columns a_k and b_k are the eigen-rows and eigen-columns.

    Pass `k` for a short list to read, then look at `to_frame()` or `plot`, and ask `stability()`
    whether the clusters are real. Pass no penalty for the best predictions, which usually keep
    many items; that takes a hundred fits or so. To choose questions for a shorter test, use
    `shorten`.

    Parameters
    ----------
    Y : array, DataFrame or sparse matrix of shape (n_learners, n_questions)
        Coded 0/1, -1/+1 or False/True. NaN is unobserved, as is an entry absent from a sparse
        matrix.
    lam, gamma : float, optional
        λ makes eigen-items fewer, and γ makes each explain fewer items. Without `k`, one that is
        not given is chosen by cross-validation on held-out entries.
    k : int or (int, int), optional
        Exactly this many eigen-items on each side in use, or on (rows, columns). Not with `lam`.
        `select` chooses them and their clusters, a side at a time: questions by correlation, and
        learners by level and pattern. (P) is then solved on them alone, so the bound is for that
        choice.
    sides : {"both", "rows", "columns"}
        Fit A and B, only A, or only B. "learners" and "questions" mean rows and columns.
    intercepts : bool, optional
        Add to M an ability per row and an easiness per column, each with the penalty ½‖·‖².
        Without them an easy question serves as one, and collects the others. By default they
        are left out only if `lam` or `gamma` is given without `k`, which is the paper's model.
    missing : number or str, optional
        A further code for no answer. With both -1 and 0 in Y, it must say which of them is.
    keep, ban : labels (for a DataFrame), positions, or a boolean mask
        Items that are always, or never, eigen-items. They need `k`, and one side.
    tol : float
        The relative duality gap to reach.
    time_limit : float, optional
        Seconds, after which the best fit so far comes back with its bound.
    random_state : int, Generator or None
        Deals the entries into folds, and draws the resamples of `stability`.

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
    session, request = open_session(
        Y,
        lam=lam,
        gamma=gamma,
        k=k,
        sides=sides,
        intercepts=intercepts,
        missing=missing,
        keep=keep,
        ban=ban,
        tol=tol,
        time_limit=time_limit,
        random_state=random_state,
    )
    return session.fit(**request)
