"""The entry points: `select`, `cover`, the two paths and `thresholds`."""

import math
from typing import Any

import numpy as np

from ..inputs.numbers import as_numbers, checked_number
from ..inputs.problem import checked_radius, read_problem
from ..inputs.source import MetricLike
from ..solvers import Budget
from .counts import KPath, checked_counts, solve_counts
from .covers import solve_cover
from .extremes import is_large, lam_range
from .path import LambdaPath
from .request import Request
from .result import Selection
from .session import Session, warned
from .theorems import Thresholds, thresholds_of

DEFAULT_COUNT, COUNT_IF_LARGE = 50, 12


def select(
    data: Any,
    *,
    lam: float | None = None,
    alpha: float | None = None,
    k: int | None = None,
    q: float = math.inf,
    hard: bool = False,
    metric: MetricLike = None,
    features: Any = None,
    candidates: Any = None,
    weights: Any = None,
    row_costs: Any = None,
    keep: Any = None,
    ban: Any = None,
    outlier_cost: Any = None,
    within: float | None = None,
    groups: Any = None,
    at_least: Any = None,
    at_most: Any = None,
    tol: float | None = None,
    time_limit: float | None = None,
    solver: str = "auto",
) -> Selection:
    """Choose the few items that stand for all the rest, with a proof of how good they are.

    By default this solves the convex program (4) of [1],

        minimise  Σ_ij d_ij z_ij + λ Σ_i ‖z_i‖_q   subject to   z_ij ≥ 0,  Σ_i z_ij = 1,

    where d_ij is the cost of row i representing column j, and the representatives are the
    nonzero rows of Z. `hard=True` solves program (3), which pays λ for each nonzero row, and `k`
    asks for exactly k rows (k-medoids, or the p-median problem).

    Use `k` if you know how many you want, and `hard=True` if each representative has a price.
    The convex program is the one that the paper's theorems are about; its Z can be fractional.

    Parameters
    ----------
    data : array, DataFrame or SciPy sparse matrix
        Dissimilarities, or with `metric` feature rows. They may be asymmetric or negative, and
        are never modified. +inf, or an entry absent from a sparse matrix, forbids that pair.
    lam, alpha, k : at most one of them
        λ itself; λ as a share of equation (6)'s `lambda_max`; or the exact number of rows. With
        none, λ is chosen to give a readable number of representatives.
    q : 2 or math.inf
        The norm of the rows of Z. A 0/1 program has none, and there q only sets `alpha`'s unit.
    hard : bool
        Choose whole rows.
    metric : str or callable
        None for a square matrix over one list of items. "precomputed" for candidates × targets,
        or a condensed `pdist` vector. For feature rows: "gower" for a table of mixed units,
        categories and blanks; "geo" for kilometres from latitude and longitude in degrees; or any
        SciPy or scikit-learn metric. A function `metric(representative, target)` gets your items
        as they are. Large sets are never stored as a matrix.
    features : list of columns
        Those to compare. For "gower", it may be a mapping from each to its weight.
    candidates : feature rows
        Those that may be chosen, if they are not `data`. They are then the rows below, and
        `data` holds the targets.
    weights : per target
        A weight of w counts that target w times. Like `row_costs` and `outlier_cost`, it may be
        the name of a column, which is then not compared unless `features` lists it.
    row_costs : per row
        Row i's penalty is `lam * row_costs[i]`. With `k`, it adds `row_costs[i]` itself.
    keep, ban : labels (for pandas data), positions, or a boolean mask
        Rows that are always, or never, chosen.
    outlier_cost : scalar or per target
        A target may pay this and have no representative.
    within : float
        Pairs with a greater dissimilarity are forbidden. See also `cover`.
    groups, at_least, at_most
        Quotas, with `k` or `hard=True`. `groups` has a label per row, or names a column. A quota
        is a number of rows for every group, or a mapping for some. Kept rows count.
    tol : float
        The gap to reach: by default 1e-6 for program (4) and 1e-4 for 0/1 programs, where 0 asks
        for a proof.
    time_limit : float
        Seconds, after which the best answer so far comes back with its bound. With neither this
        nor `tol`, a 0/1 search stops after a fixed amount of work, so that results repeat.
    solver : "auto" or "cvxpy"
        "cvxpy" solves the program as printed, far more slowly.

    Returns
    -------
    Selection
        Pass it to `plot`, read its `chosen`, or call its `describe`, `to_frame` or `predict`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.select([0, 1, 2, 10, 11, 12], metric="euclidean", k=2)
    2 representatives for 6 targets: proved optimal
    Exactly k=2, objective 4
    Representatives: 1, 4

    References
    ----------
    [1] E. Elhamifar, G. Sapiro and R. Vidal, "Finding Exemplars from Pairwise Dissimilarities
    via Simultaneous Sparse Recovery", NIPS 2012.
    """
    request = Request(lam, alpha, k, q, hard, tol, time_limit, solver)
    budget = Budget(time_limit)
    session = Session.of(
        data,
        metric,
        features=features,
        candidates=candidates,
        weights=weights,
        row_costs=row_costs,
        keep=keep,
        ban=ban,
        outlier_cost=outlier_cost,
        within=within,
        groups=groups,
        at_least=at_least,
        at_most=at_most,
    )
    return warned(session.answer(request, budget), request)


def lambda_path(
    data: Any,
    *,
    lams: Any = None,
    q: float = math.inf,
    hard: bool = False,
    metric: MetricLike = None,
    features: Any = None,
    candidates: Any = None,
    weights: Any = None,
    row_costs: Any = None,
    keep: Any = None,
    ban: Any = None,
    outlier_cost: Any = None,
    within: float | None = None,
    groups: Any = None,
    at_least: Any = None,
    at_most: Any = None,
    tol: float | None = None,
    time_limit: float | None = None,
    solver: str = "auto",
) -> LambdaPath:
    """Select at many values of λ, each solve starting from its neighbour's.

    A set of representatives that survives a wide range of λ is a natural choice: see `plateaus`,
    or pass the path to `plot`.

    Parameters
    ----------
    lams : sequence of positive numbers, optional
        By default 50 values on a log scale, from every item to one representative. Beyond
        6,000 items, 12 values that stop well short of every item.
    time_limit : float
        Seconds for the whole path.

    The other arguments are those of `select`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.lambda_path([0, 1, 2, 10, 11, 12], metric="euclidean").plateaus[0]
    Plateau(2 representatives for lam in exactly [1, 26])
    """
    request = Request(q=q, hard=hard, tol=tol, time_limit=time_limit, solver=solver)
    if lams is not None:
        lams = as_numbers(lams, "lams")
        if lams.ndim != 1 or not len(lams):
            raise ValueError(f"lams must be a list of values of lam, but has shape {lams.shape}.")
        lams = np.sort([checked_number(lam, "Each of lams") for lam in lams])
    session = Session.of(
        data,
        metric,
        features=features,
        candidates=candidates,
        weights=weights,
        row_costs=row_costs,
        keep=keep,
        ban=ban,
        outlier_cost=outlier_cost,
        within=within,
        groups=groups,
        at_least=at_least,
        at_most=at_most,
    )
    if lams is None:
        count = COUNT_IF_LARGE if is_large(session.problem) else DEFAULT_COUNT
        lams = np.geomspace(*lam_range(session, math.inf if hard else q), count)
    path = LambdaPath(session, request, lams)
    warned(max(path.selections, key=lambda selection: selection.gap), request)
    return path


def cover(
    data: Any,
    *,
    within: float | None = None,
    k: int | None = None,
    metric: MetricLike = None,
    features: Any = None,
    candidates: Any = None,
    weights: Any = None,
    row_costs: Any = None,
    keep: Any = None,
    ban: Any = None,
    tol: float | None = None,
    time_limit: float | None = None,
) -> Selection:
    """Choose rows so that targets have one nearby, with a proof of how good they are.

    ================  ==========================================  ===========================
    Given             The answer                                  `objective`
    ================  ==========================================  ===========================
    `within`          the fewest rows that reach every target     their count, or total cost
    `within` and `k`  the k rows that reach the most weight       the weight left out
    `k`               the k rows with the nearest farthest target that radius
    ================  ==========================================  ===========================

    These are the set-cover, maximal-covering and p-centre problems. Among equally good covers,
    one with a low total dissimilarity is preferred.

    Parameters
    ----------
    within : float
        A row reaches the targets whose dissimilarity is at most this.
    weights : per target
        A target of weight 0 need not be reached.
    row_costs : per row
        Without `k`: find the cheapest rows instead of the fewest.

    The other arguments are those of `select`.

    Returns
    -------
    Selection
        Each target has the label of its nearest chosen row, or −1 beyond `within`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.cover([0, 1, 2, 10, 11, 12], metric="euclidean", within=1)
    2 representatives for 6 targets: proved optimal
    Fewest rows within 1 of every target: 2
    Representatives: 1, 4
    >>> rs.cover([0, 1, 2, 10, 11, 12], metric="euclidean", k=1).objective
    10.0
    """
    request, clock = Request(k=k, hard=True, tol=tol, time_limit=time_limit), Budget(time_limit)
    if within is None and k is None:
        raise ValueError(
            "Give within for the fewest rows that reach every target, k for the smallest radius, "
            "or both for the most weight within reach."
        )
    if k is not None and row_costs is not None:
        raise ValueError(
            "In cover, row_costs go with within alone: with k, the objective is a weight or a "
            "radius. For k rows that pay their costs, use select with k, within and row_costs."
        )
    if within is not None and (within := checked_radius(within)) is None:
        raise ValueError(
            "within must be finite. Leave it out, and give k, for the smallest radius."
        )
    problem = read_problem(
        data,
        metric,
        features=features,
        candidates=candidates,
        weights=weights,
        row_costs=row_costs,
        keep=keep,
        ban=ban,
        may_leave_out=within is not None,  # `solve_cover` judges who is out of reach.
    )
    if request.k is not None:
        problem.require_count(request.k)
    return warned(solve_cover(problem, within, request, clock), request)


def k_path(
    data: Any,
    *,
    ks: Any = None,
    metric: MetricLike = None,
    features: Any = None,
    candidates: Any = None,
    weights: Any = None,
    row_costs: Any = None,
    keep: Any = None,
    ban: Any = None,
    outlier_cost: Any = None,
    within: float | None = None,
    groups: Any = None,
    at_least: Any = None,
    at_most: Any = None,
    tol: float | None = None,
    time_limit: float | None = None,
    solver: str = "auto",
) -> KPath:
    """Select exactly k rows for many k, and suggest how many to take.

    Parameters
    ----------
    ks : sequence of counts, optional
        By default 1 to 30, without those that the rows, `keep`, `within` or quotas rule out.
    tol : float
        By default 0.002, or that of `select` for up to 100,000 pairs.
    time_limit : float
        Seconds for the whole path.

    The other arguments are those of `select`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.k_path([0, 1, 2, 10, 11, 12], metric="euclidean")
    Path of k from 1 to 6: 2 suggested
    That is the best count if a representative has to save between 1 and 26.
    """
    request = Request(hard=True, tol=tol, time_limit=time_limit, solver=solver)
    ks, clock = None if ks is None else checked_counts(ks), Budget(time_limit)
    session = Session.of(
        data,
        metric,
        features=features,
        candidates=candidates,
        weights=weights,
        row_costs=row_costs,
        keep=keep,
        ban=ban,
        outlier_cost=outlier_cost,
        within=within,
        groups=groups,
        at_least=at_least,
        at_most=at_most,
    )
    path = solve_counts(session, request, ks, clock)
    warned(max(path.selections, key=lambda selection: selection.gap), request)
    return path


def thresholds(
    data: Any,
    *,
    q: float = math.inf,
    groups: Any = None,
    metric: MetricLike = None,
    features: Any = None,
    candidates: Any = None,
) -> Thresholds:
    """The range of λ from every item to one representative, and where groups stay apart.

    Parameters
    ----------
    data, q, metric, features, candidates
        As in `select`.
    groups : one label per item, or a column's name
        Known clusters, for Definition 1 and Theorem 2.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.thresholds([0, 1, 5, 9, 10], metric="euclidean")
    Thresholds(lambda_min=1, lambda_max=11.5, lambda_single=12)
    """
    if groups is not None and candidates is not None:
        raise ValueError("groups need rows and targets to be the same items: omit candidates.")
    session = Session.of(data, metric, features=features, candidates=candidates, set_aside=[groups])
    return thresholds_of(session, q, session.problem.source.column(groups, "groups"), defer=True)
