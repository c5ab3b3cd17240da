"""The two ends of the range of λ: where rows start to drop out, and where the fewest are left."""

import math

import numpy as np

from ..arrays import Floats, Ints
from ..costs.storage import STORE_LIMIT
from ..inputs.problem import Problem
from ..solvers import Program
from .request import CONVEX_TOL, Request, is_squared
from .scale import Scale, sample
from .session import Session

# Beyond this many pairs, the range of λ is estimated from a sample of this many items.
LARGE_PAIRS, SAMPLE_ITEMS = STORE_LIMIT, 1000
# The range reaches this factor beyond the thresholds, so that both ends show.
MARGIN = 1.2


def is_large(problem: Problem) -> bool:
    return problem.costs.n_pairs > LARGE_PAIRS and min(problem.costs.shape) > SAMPLE_ITEMS


def lam_range(session: Session, q: float) -> tuple[float, float]:
    """Finite ends between which the answer goes from the most rows to the fewest.

    A large problem's range stops at roughly a thousand rows.
    """
    session = _of_scale(session)
    problem, squared = session.problem, is_squared(q)
    if is_large(problem) and not problem.costs.survey.has_forbidden:
        low, high = lam_range(_miniature(problem), q)
        return max(low, session.scale.default_lam(squared) / 100), MARGIN * high
    weight = problem.weights[problem.weights > 0].min()
    low = _smallest_step(problem) * weight ** (0.5 if squared else 1)
    low /= problem.row_costs.max() or 1.0
    high = _fewest_rows(session, squared)
    if low == math.inf:
        low = high / 10 or 1.0
    return float(0.8 * low), float(max(MARGIN * high, 4 * low))


def lambda_single(session: Session, squared: bool, *, margin: float = 1.0) -> float:
    """The smallest λ at which the row of smallest sum, alone, is optimal.

    Given a `margin`, which is quicker, the result may be too low by that factor.
    """
    session = _of_scale(session)
    problem, scale = session.problem, session.scale
    counted = problem.weights > 0
    if problem.costs.survey.has_forbidden:
        # Make forbidden pairs dear enough that a row which serves everyone is the best one.
        dear = (problem.dearest or 1.0) * problem.weights.sum() / problem.weights[counted].min()
        scale = Scale(problem, scale.cap + dear)
        if np.isinf(problem.nearest(np.array([scale.single]))[0][counted]).any():
            return math.inf
    if not len(scale.rivals):
        return 0.0
    if squared:
        return math.inf if scale.lambda_max(True) == math.inf else _single_for_two_norm(scale)
    # Each solution's objective is a line in λ. Go to where it crosses that of row ℓ alone.
    alone = problem.total_floor + float(problem.weights @ scale.single_costs)
    lam = float(scale.savings.max())
    if lam <= scale.rounding:
        return 0.0
    finest = 1e-9 if problem.n_targets <= 500 and margin == 1 else CONVEX_TOL
    for tol in (1e-3, finest):  # Any solution's crossing is a step up, so rough ones go first.
        while True:
            found = session.answer(Request(lam=lam * margin, tol=tol))
            saving = alone - (found.objective - lam * margin * found.penalty)
            extra_rows = found.penalty - 1
            if extra_rows < 1e-7 or saving / extra_rows <= lam * margin * (1 + tol):
                break
            lam = saving / extra_rows
    return lam


def _of_scale(session: Session) -> Session:
    """The session with +inf for any huge number that stands for it, and without quotas."""
    if session.problem.quotas:  # Convex programs find the scale.
        session = session.with_options(groups=None, at_least=None, at_most=None)
    return session if session.scale.problem is session.problem else Session(session.scale.problem)


def _single_for_two_norm(scale: Scale) -> float:
    """The smallest λ with ‖(λ/√N − e_i)₊‖₂ ≤ λ for all i, by raising it for the worst i in turn."""
    problem, batch = scale.problem, 32
    share, total = 0.0, problem.weights.sum()  # λ/√N, and N
    waiting, urgency = scale.ratios
    while len(waiting):
        order = np.argsort(-urgency)
        for row in waiting[order[:batch]]:
            share = _share_to_deter(scale.difference(row), problem.weights, share)
        waiting = waiting[order[batch:]]
        if len(waiting):  # A row that is deterred stays so as λ rises.
            urgency = problem.loads(scale.single_costs + share, squared=True, rows=waiting)
            is_tempted = urgency > total * share**2 * (1 + 1e-12)
            waiting, urgency = waiting[is_tempted], urgency[is_tempted]
    return share * math.sqrt(total)


def _share_to_deter(e: Floats, weights: Floats, at_least: float) -> float:
    """The smallest s ≥ `at_least` with ‖(s − e)₊‖² ≤ N s², given that Σ e > 0."""
    from scipy.optimize import brentq

    def excess(share: float) -> float:  # The difference of the two sides, without cancellation.
        clipped = np.minimum(e, share)
        return float(weights @ (clipped * (clipped - 2 * share)))

    if excess(at_least) <= 0:
        return at_least
    high = 2 * max(at_least, -e.min())
    while excess(high) > 0:
        high *= 2
    return float(brentq(excess, at_least, high, xtol=1e-300, rtol=1e-13))


def _fewest_rows(session: Session, squared: bool) -> float:
    """About the λ from which no more rows drop out; a guess where that never happens."""
    problem = session.problem
    program = Program(problem, 1.0, None, squared)
    if np.isfinite(
        program.fallback
    ).all():  # Kept rows or outlier costs can stand in for every row.
        return float(np.max(program.loads(program.fallback) / program.opening_costs))
    is_plain = not problem.has_row_costs and np.isinf(problem.outlier_costs).all()
    if is_plain and not problem.kept.any():
        single = lambda_single(session, squared, margin=MARGIN)
        if single < math.inf:
            return single
    guess = 2 * session.scale.lambda_max(squared, skip_ties=True) or problem.dearest
    guess /= float(np.median(program.opening_costs[program.is_choosable]))
    for _ in range(0 if squared or problem.costs.survey.has_forbidden or not guess else 10):
        if len(session.answer(Request(lam=guess)).representatives) <= 1:
            break
        guess *= 2
    return guess


def _smallest_step(problem: Problem) -> float:
    """The least that any target can pay above its floor."""
    rows = np.flatnonzero(~problem.banned)
    steps = problem.outlier_costs - problem.floor
    limit = float(steps[steps > 0].min(initial=np.inf))
    # Costs that differ by less than this are one cost, rounded in two ways.
    noise = 1e-15 * np.abs(problem.floor) + 1e-12 * _typical_cost(problem, rows)
    for some in (rows[:: max(1, len(rows) // 8)], rows):  # A few first, to narrow the search.
        cut = np.full(problem.n_targets, limit)
        for _, target, cost in problem.costs.entries(some, problem.floor, cut):
            limit = float(cost[cost > noise[target]].min(initial=limit))
    return limit


def _typical_cost(problem: Problem, rows: Ints) -> float:
    """Unlike the dearest cost, this ignores a huge number that stands for a forbidden pair."""
    costs = problem.nearest(rows[:1])[0]
    costs = costs[(costs > 0) & (costs < np.inf)]
    return float(np.quantile(costs, 0.1, method="lower")) if len(costs) else 0.0


def _miniature(problem: Problem) -> Session:
    """A seeded sample of the problem, weighted so that λ keeps its meaning."""
    rng = np.random.default_rng(0)
    rows = sample(np.flatnonzero(~problem.banned), SAMPLE_ITEMS, rng)
    rows = np.union1d(rows, sample(np.flatnonzero(problem.kept), SAMPLE_ITEMS, rng))
    targets = sample(np.flatnonzero(problem.weights), SAMPLE_ITEMS, rng)
    weights = problem.weights[targets]
    return Session.of(
        problem.costs.block(rows, targets),
        "precomputed",
        weights=weights * problem.weights.sum() / weights.sum(),
        row_costs=problem.row_costs[rows] if problem.has_row_costs else None,
        keep=problem.kept[rows],
        outlier_cost=problem.outlier_costs[targets],
    )
