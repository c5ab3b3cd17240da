"""The values of λ at which the first paper's theorems say that the answer changes."""

import math
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import Costs
from ..inputs.options import group_codes
from ..inputs.problem import Problem
from ..inputs.source import MetricLike
from .request import Request, is_squared
from .session import Session


@dataclass(frozen=True, repr=False)
class Thresholds:
    """Where the answer of program (4) changes. The last four are None without `groups`.

    Attributes
    ----------
    lambda_min : float
        Corollary 1: below it, every item represents itself. 0 with duplicates, possibly negative
        with a nonzero diagonal, and NaN if rows and columns are not the same items.
    lambda_max : float
        Equation (6), the unit of `alpha`. For q=inf it can be below `lambda_single`, although
        Theorem 1 says otherwise.
    lambda_single : float
        The smallest λ at which one representative is optimal; inf if there is none.
    is_partition : bool
        Definition 1: every target is nearer to all of its own group than to anything outside.
    lambda_c, lambda_c_global : float
        Equations (8) and (9): below them, no group is represented from outside (Theorem 2).
    lambda_block : float
        The same guarantee without Definition 1, and never smaller than `lambda_c`.
    """

    lambda_min: float
    lambda_max: float
    lambda_single: float
    is_partition: bool | None = None
    lambda_c: float | None = None
    lambda_c_global: float | None = None
    lambda_block: float | None = None

    def __repr__(self) -> str:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        shown = (
            f"{name}={value}" if isinstance(value, bool) else f"{name}={value:.5g}"
            for name, value in values.items()
            if value is not None
        )
        return f"Thresholds({', '.join(shown)})"


def thresholds(
    data: Any, *, q: float = math.inf, groups: Any = None, metric: MetricLike = None
) -> Thresholds:
    """The range of λ from every item to one representative, and where groups stay apart.

    Parameters
    ----------
    data, q, metric
        As in `select`.
    groups : one label per item
        Known clusters, for Definition 1 and Theorem 2.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.thresholds([0, 1, 5, 9, 10], metric="euclidean")
    Thresholds(lambda_min=1, lambda_max=11.5, lambda_single=12)
    """
    return thresholds_of(Session.of(data, metric), q, groups)


def thresholds_of(session: Session, q: float, groups: Any = None) -> Thresholds:
    """The thresholds of a session's dissimilarities and weights, without its other options."""
    squared, problem = is_squared(q), session.problem
    same_items, codes = problem.source.same_items, None
    if groups is not None:
        if not same_items:
            raise ValueError("groups need rows and columns to be the same items: omit metric.")
        codes, _ = group_codes(groups, problem.n_rows, problem.source.row_index)
    session = _plain(session)
    return Thresholds(
        _lambda_min(problem.costs) if same_items else math.nan,
        session.scale.lambda_max(squared),
        lambda_single(session, squared),
        *(() if codes is None else _group_thresholds(problem.costs, codes)),
    )


def lam_range(session: Session, q: float) -> tuple[float, float]:
    """Finite ends between which the answer goes from the most rows to the fewest."""
    problem, squared = session.problem, is_squared(q)
    weights, row_costs = problem.weights[problem.weights > 0], problem.row_costs
    row_costs = row_costs[row_costs > 0] if row_costs.any() else np.ones(1)
    low = _smallest_step(problem) * weights.min() ** (0.5 if squared else 1) / row_costs.max()
    high = lambda_single(_plain(session), squared)
    if high == math.inf or _plain(session) is not session:
        high = 2 * max(session.scale.lambda_max(squared, skip_ties=True), _finite(high))
    high /= np.median(row_costs)
    if low == math.inf:
        low = high / 10 or 1.0
    return float(0.8 * low), float(max(1.2 * high, 4 * low))


def lambda_single(session: Session, squared: bool) -> float:
    """The smallest λ at which the row of smallest sum, alone, is optimal."""
    problem, scale = session.problem, session.scale
    if problem.costs.survey.has_forbidden:
        # Make forbidden pairs dear enough that a row which serves everyone is the best one.
        scale = type(scale)(problem)
        scale.cap = (
            scale.cap
            + (problem.dearest or 1.0)
            * problem.weights.sum()
            / problem.weights[problem.weights > 0].min()
        )
        if np.isinf(problem.nearest(np.array([scale.single]))[0][problem.weights > 0]).any():
            return math.inf
    if not len(scale.rivals):
        return 0.0
    if squared:
        is_tied = scale.lambda_max(True) == math.inf
        return (
            math.inf if is_tied else _single_for_two_norm(problem, scale.single_costs, scale.rivals)
        )
    # Each solution's objective is a line in λ. Go to where it crosses that of row ℓ alone.
    alone = problem.total_floor + problem.weights @ scale.single_costs
    lam = float(scale.savings.max())
    while lam > scale.rounding:
        found = session.answer(Request(lam=lam, tol=1e-9))
        saving = alone - (found.objective - lam * found.penalty)
        if found.penalty < 1 + 1e-9 or saving / (found.penalty - 1) <= lam * (1 + 1e-9):
            return lam
        lam = saving / (found.penalty - 1)
    return 0.0


def _single_for_two_norm(problem: Problem, single_costs: Floats, rivals: Ints) -> float:
    """The smallest λ with ‖(λ/√N − e_i)₊‖₂ ≤ λ for all i, by raising it for the worst i in turn."""
    from scipy.optimize import brentq

    weights = problem.weights
    share = 0.0  # λ/√N

    def excess(share: float, e: Floats) -> float:  # ‖(share − e)₊‖² − λ², without cancellation
        clipped = np.minimum(e, share)
        return float(weights @ (clipped * (clipped - 2 * share)))

    while True:
        worst = rivals[np.argmax(problem.loads(single_costs + share, squared=True)[rivals])]
        e = problem.nearest(np.array([worst]))[0] - single_costs
        if excess(share * (1 + 1e-9), e) <= 0:
            return share * math.sqrt(weights.sum())
        high = 2 * max(share, -e.min())
        while excess(high, e) > 0:
            high *= 2
        share = brentq(excess, share, high, args=(e,), xtol=1e-300, rtol=1e-13)


def _lambda_min(costs: Costs) -> float:
    """min_j (min_{i≠j} d_ij − d_jj), from the few pairs that beat those of neighbouring rows."""
    items = np.arange(costs.shape[0])
    own = costs.pairs(items, items)
    if len(items) == 1 or np.isinf(own).any():
        return math.inf if len(items) == 1 else -math.inf
    beaten = float(np.min(costs.survey.lowest - own))
    if beaten < 0 or (costs.survey.twin != items).any():
        return min(beaten, 0.0)
    limit = float(np.min(costs.pairs(np.roll(items, 1), items) - own))
    for row, target, cost in costs.entries(items, own, np.full(len(items), limit)):
        limit = min(limit, float(cost[row != target].min(initial=np.inf)))
    return limit


def _smallest_step(problem: Problem) -> float:
    """The least that any target can pay above its floor."""
    rows = np.flatnonzero(~problem.banned)
    sample = rows[:: max(1, len(rows) // 8)]
    limit = float(
        (problem.outlier_costs - problem.floor)[problem.outlier_costs > problem.floor].min(
            initial=np.inf
        )
    )
    for some in (sample, rows):
        for _, _, cost in problem.costs.entries(
            some, problem.floor, np.full(problem.n_targets, limit)
        ):
            limit = min(limit, float(cost[cost > 1e-12 * problem.dearest].min(initial=np.inf)))
    return limit


def _group_thresholds(costs: Costs, codes: Ints) -> tuple[bool, float, float, float]:
    items = np.arange(len(codes))
    inside, outside = np.full(len(codes), -np.inf), np.full(len(codes), np.inf)
    for rows, block in costs.row_blocks():
        same = codes[rows, None] == codes
        np.maximum(inside, block.max(axis=0, where=same, initial=-np.inf), out=inside)
        np.minimum(outside, block.min(axis=0, where=~same, initial=np.inf), out=outside)

    def margin(far: Any, near: Any) -> float:
        return float(
            np.min(np.where(np.isinf(near), -np.inf, far - np.where(np.isinf(near), 0, near)))
        )

    lambda_c = margin(outside, inside)  # (8)
    lambda_c_global = margin(outside.min(), inside.max())  # (9), with the diagonal
    return lambda_c > 0, lambda_c, lambda_c_global, margin(outside, costs.pairs(items, items))


def _plain(session: Session) -> Session:
    others = [
        name for name, value in session.options.items() if name != "weights" and value is not None
    ]
    return session.with_options(**dict.fromkeys(others)) if others else session


def _finite(value: float) -> float:
    return value if value < math.inf else 0.0
