"""Program (4) for q=2, by Newton's method on the norms y_i ≥ 0 of Z's rows.

With s_ij = (u_j − d_ij)₊ / f_i, the optimum has z_ij = y_i s_ij, so y fixes each price u_j: column
j must sum to 1. With load_i / f_i written r_i, the best y minimises the convex function

    F(y) = Σ_j w_j u_j + ½ Σ_i y_i f_i (1 − r_i²),        r_i² = Σ_j w_j s_ij²,

whose gradient is ½ f (1 − r²) and whose Hessian is S diag(w / t) Sᵀ, t_j = Σ_{s_ij > 0} y_i / f_i.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ...compiled import kernel
from ..dual.relaxation import Relaxation
from ..limits import tuning
from ..limits.budget import Steps
from ..program import Answer


class Point(NamedTuple):
    y: Floats
    prices: Floats
    slopes: Floats  # t_j, or inf where the price is at its cut and so does not move
    savings: Floats  # s_ij, per listed pair
    gradient: Floats
    value: float
    residual: float  # how far any r_i² is from optimal, halved


def solve_squared(dual: Relaxation) -> Steps:
    certificate, ridge = dual.certificate, tuning.FIRST_RIDGE
    for _ in range(tuning.MAX_ROUNDS):
        point = _evaluate(dual, dual.y)
        for _ in range(tuning.NEWTON_STEPS):
            if point.residual > tuning.SOLVED_RESIDUAL:
                point, ridge = _newton_step(dual, point, ridge)
        yield from dual.move_to(point.y, point.prices)
        # Stopping only once the steps have converged leaves no row on its way to zero.
        is_clean = point.residual < max(certificate.tol, tuning.CLEAN_RESIDUAL)
        goal = certificate.goal_for(point.value)
        if is_clean and not dual.is_at_cut.any() and dual.pricing.estimated_bound >= goal:
            yield from dual.pricing.confirm(goal)
            certificate.offer(squared_answer(dual))
            if certificate.is_met:
                return
        if not dual.renew():
            return
        yield


def squared_answer(dual: Relaxation) -> Answer:
    """The Z that the present `y` gives."""
    least = tuning.NEGLIGIBLE_NORM * np.sqrt(dual.program.divisors.min())
    y = np.where(dual.y > least, dual.y, 0.0)
    mass = y[dual.lists.row] * _evaluate(dual, y).savings
    return dual.program.blend(dual.rows, dual.lists, dual.cut, mass)


def _evaluate(dual: Relaxation, y: Floats) -> Point:
    weights, costs = dual.program.weights, dual.program.opening_costs[dual.rows]
    prices, slopes, savings, squared_ratios = _settle(*dual.lists, weights, dual.cut, y, 1 / costs)
    slack = (1 - squared_ratios) / 2
    residual = np.max(np.where(y > 0, np.abs(slack), -slack), initial=0.0)
    value = weights @ prices + y @ (costs * slack)
    return Point(y, prices, slopes, savings, costs * slack, float(value), float(residual))


def _newton_step(dual: Relaxation, point: Point, ridge: float) -> tuple[Point, float]:
    """One step, with a larger and larger ridge until it lowers F; and the ridge for the next."""
    moving = np.flatnonzero((point.y > 0) | (point.gradient < 0))
    root = _hessian_root(dual, point, moving)
    hessian: Any = root @ root.T if len(moving) <= tuning.DENSE_ROWS else None
    hessian = hessian.toarray() if sparse.issparse(hessian) else hessian
    y, gradient, own = point.y[moving], point.gradient[moving], (root * root).sum(axis=1)
    alone = dual.program.opening_costs[dual.rows[moving]] / (point.y.max(initial=0) or 1.0)
    curvature = np.maximum(own, tuning.LEAST_CURVATURE * alone)
    least, retried, most = tuning.RIDGE_RANGE
    while ridge < most:
        trial = point.y.copy()
        with suppress(np.linalg.LinAlgError):
            trial[moving] = _bounded_minimum(root, hessian, ridge * curvature, own, gradient, y)
            stepped = _evaluate(dual, trial)
            if stepped.value <= point.value * (1 + tuning.NEWTON_NOISE):
                return stepped, max(ridge / tuning.RIDGE_STEP, least)
        ridge = max(ridge * tuning.RIDGE_STEP, retried)
    return point, tuning.FIRST_RIDGE


def _hessian_root(dual: Relaxation, point: Point, moving: Ints) -> Any:
    """S diag(w / t)^½ for the moving rows: dense where BLAS would be quicker."""
    start, row, _ = dual.lists
    values = point.savings * np.repeat(np.sqrt(dual.program.weights / point.slopes), np.diff(start))
    shape = (len(dual.rows), len(point.prices))
    is_filled = shape[0] * shape[1] < min(tuning.DENSE_FILL * len(row), tuning.DENSE_ENTRIES)
    if len(moving) <= tuning.DENSE_ROWS and is_filled:
        root = np.zeros(shape)
        root[row, dual.lists.targets()] = values
        return root[moving]
    root = sparse.csc_array((values, row, start), shape=shape).tocsr()[moving]
    root.eliminate_zeros()
    return root


def _bounded_minimum(
    root: Any, hessian: Floats | None, ridge: Floats, own: Floats, gradient: Floats, y: Floats
) -> Floats:
    """Minimise the quadratic model over y ≥ 0: hold at zero the rows that would go below it."""
    free, step = np.ones(len(y), dtype=bool), np.zeros(len(y))
    for _ in range(tuning.ACTIVE_SET_STEPS):
        held = np.where(free, 0.0, -y)
        if hessian is None:
            step = np.where(free, step, held)
            by_row = root.indptr, root.indices, root.data
            inverse, limits = free / (own + ridge), (tuning.CG_STEPS, tuning.CG_TOL)
            _conjugate_gradients(*by_row, root.shape[1], ridge, inverse, gradient, step, *limits)
        else:
            system = hessian[free][:, free]
            system.flat[:: len(system) + 1] += ridge[free]
            step = held
            step[free] = np.linalg.solve(system, -(gradient + hessian @ held)[free])
        negative = y + step < 0
        if not negative.any():
            break
        free &= ~negative
    return np.maximum(y + step, 0.0)


@kernel
def _conjugate_gradients(
    start: Ints,
    target: Ints,
    root: Floats,
    n_targets: int,
    ridge: Floats,
    inverse: Floats,
    gradient: Floats,
    step: Floats,
    max_steps: int,
    tol: float,
) -> None:
    """Move `step` towards (root rootᵀ + ridge) step = −gradient, where `inverse` is not 0.

    `inverse` is that of the diagonal. SciPy's `cg` spends longer on its calls than on this work.
    """
    direction, residual, image = step.copy(), -gradient, np.empty(len(step))
    size = first_size = 0.0
    for iteration in range(max_steps):
        by_target, curvature = np.zeros(n_targets), 0.0
        for i in range(len(step)):
            for p in range(np.uint64(start[i]), np.uint64(start[i + 1])):
                by_target[np.uint32(target[p])] += root[p] * direction[i]
        for i in range(len(step)):
            total = ridge[i] * direction[i]
            for p in range(np.uint64(start[i]), np.uint64(start[i + 1])):
                total += root[p] * by_target[np.uint32(target[p])]
            image[i] = total
            curvature += total * direction[i]
        length, last_size, size = size / curvature if iteration else 1.0, size, 0.0
        for i in range(len(step)):
            step[i] += length * direction[i] if iteration else 0.0
            residual[i] -= length * image[i]
            size += inverse[i] * residual[i] ** 2
        first_size = max(first_size, size)
        if size <= tol * first_size:
            return
        for i in range(len(step)):
            kept = size / last_size * direction[i] if iteration else 0.0
            direction[i] = inverse[i] * residual[i] + kept


@kernel
def _settle(
    start: Ints, row: Ints, cost: Floats, weights: Floats, cut: Floats, y: Floats, per_cost: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The prices at which Σ_i y_i s_ij = 1, with each t_j, s_ij and r_i². `per_cost` is 1 / f."""
    prices, slopes = np.empty(len(cut)), np.empty(len(cut))
    savings, squared_ratios = np.zeros(len(row)), np.zeros(len(y))
    for j in range(len(cut)):
        slope, offset, end = 0.0, 1.0, start[j]
        while end < start[j + 1] and cost[end] * slope < offset:
            rate = y[row[end]] * per_cost[row[end]]
            slope, offset, end = slope + rate, offset + rate * cost[end], end + 1
        at_cut = cut[j] * slope <= offset
        prices[j] = cut[j] if at_cut else offset / slope
        slopes[j] = np.inf if at_cut else slope
        for p in range(start[j], end):
            savings[p] = max(prices[j] - cost[p], 0.0) * per_cost[row[p]]
            squared_ratios[row[p]] += weights[j] * savings[p] ** 2
    return prices, slopes, savings, squared_ratios
