"""Program (4) for q=2, by Newton's method on one weight t_i ≥ 0 per row.

With r_ij = (u_j − d_ij)₊, the optimum has z_ij = t_i r_ij, so t fixes each price u_j: column j
must sum to 1. The best t minimises the convex function

    F(t) = Σ_j w_j u_j + ½ Σ_i t_i (fee_i² − load_i²),        load_i² = Σ_j w_j r_ij²,

whose gradient is ½ (fee² − load²) and whose Hessian is R diag(w / s) Rᵀ, s_j = Σ_{r_ij > 0} t_i.
"""

import operator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..compiled import kernel
from .finish import finished
from .program import ROUNDING, Answer
from .relaxation import Relaxation

MAX_ROUNDS = 400
STEPS_PER_ROUND = 3
# Beyond this many moving rows, conjugate gradients replace the dense solve.
DENSE_ROWS = 100


class Point(NamedTuple):
    t: Floats
    prices: Floats
    slopes: Floats  # s_j, or inf where the price is at its cut and so does not move
    savings: Floats  # r_ij, per listed pair
    gradient: Floats
    value: float


def solve_squared(dual: Relaxation, tol: float) -> Answer:
    program, budget = dual.program, dual.budget
    tol, damping = max(tol, ROUNDING), 0.3
    for round_number in range(MAX_ROUNDS):
        fees = program.fees[dual.rows]
        point = _evaluate(dual, dual.y / fees)
        for _ in range(STEPS_PER_ROUND):
            if _residual(point, fees) < 1e-10 or budget.is_spent:
                break
            point, damping = _newton_step(dual, point, damping)
        dual.y, dual.prices = point.t * fees, point.prices
        dual.price()
        dual.pace.rounds += 1
        if budget.is_spent:
            break
        budget.report(dual.pricing.bound, point.value)
        # Stopping only once the steps have converged leaves no row on its way to zero.
        is_clean = _residual(point, fees) < max(tol, 1e-8) and not dual.pinched.any()
        if is_clean and dual.pricing.confirms(partial(operator.le, (1 - 0.9 * tol) * point.value)):
            break
        if round_number == MAX_ROUNDS - 1 or not dual.renew():
            break
    dual.pricing.finish()
    t = np.where(dual.y > 1e-7 * np.sqrt(program.weights[program.weights > 0].min()), point.t, 0.0)
    mass = t[dual.lists.row] * _evaluate(dual, t).savings
    return finished(program.blend(dual.rows, dual.lists, dual.cut, mass), dual, tol)


def _evaluate(dual: Relaxation, t: Floats) -> Point:
    weights, fees = dual.program.weights, dual.program.fees[dual.rows]
    prices, slopes, savings, squared_loads = _settle(*dual.lists, weights, dual.cut, t)
    gradient = (fees**2 - squared_loads) / 2
    return Point(t, prices, slopes, savings, gradient, float(weights @ prices + t @ gradient))


def _residual(point: Point, fees: Floats) -> float:
    """How far the loads are from optimal, as a share of the fees."""
    slope = np.where(point.t > 0, np.abs(point.gradient), -point.gradient)
    return float(np.max(slope / fees**2, initial=0.0))


def _newton_step(dual: Relaxation, point: Point, damping: float) -> tuple[Point, float]:
    """One step, damped more and more until it lowers F; and the damping for the next."""
    moving = np.flatnonzero((point.t > 0) | (point.gradient < 0))
    root = _hessian_root(dual, point, moving)
    hessian: Any = root @ root.T if len(moving) <= DENSE_ROWS else None
    hessian = hessian.toarray() if sparse.issparse(hessian) else hessian
    # The curvature that a row would have alone: F is flat where prices are at their cuts.
    fees, t = dual.program.fees[dual.rows[moving]], point.t[moving]
    own = (root * root).sum(axis=1)
    scale = np.maximum(own, 0.1 * fees**3 / np.maximum(t * fees, dual.y.max(initial=0) or 1.0))
    for _ in range(20):
        trial = point.t.copy()
        ridge = damping * scale
        trial[moving] = _bounded_minimum(root, hessian, ridge, own, point.gradient[moving], t)
        stepped = _evaluate(dual, trial)
        if stepped.value <= point.value * (1 + 1e-14):
            return stepped, max(damping / 10, 1e-10)
        if dual.budget.is_late:
            break
        damping = max(damping * 10, 1e-4)
    return point, 1e-2


def _hessian_root(dual: Relaxation, point: Point, moving: Ints) -> Any:
    """R diag(w / s)^½ for the moving rows: dense where BLAS would be quicker."""
    start, row, _ = dual.lists
    values = point.savings * np.repeat(np.sqrt(dual.program.weights / point.slopes), np.diff(start))
    shape = (len(dual.rows), len(point.prices))
    if len(moving) <= DENSE_ROWS and shape[0] * shape[1] < min(30 * len(row), 2e7):
        root = np.zeros(shape)
        root[row, dual.lists.targets()] = values
        return root[moving]
    root = sparse.csc_array((values, row, start), shape=shape).tocsr()[moving]
    root.eliminate_zeros()
    return root


def _bounded_minimum(
    root: Any, hessian: Floats | None, ridge: Floats, own: Floats, gradient: Floats, t: Floats
) -> Floats:
    """Minimise the quadratic model over t ≥ 0: hold at zero the rows that would go below it."""
    free, step = np.ones(len(t), dtype=bool), np.zeros(len(t))
    for _ in range(12):
        held = np.where(free, 0.0, -t)
        if hessian is None:
            step = np.where(free, step, held)
            by_row = root.indptr, root.indices, root.data
            _conjugate_gradients(
                *by_row, root.shape[1], ridge, free / (own + ridge), gradient, step
            )
        else:
            system = hessian[free][:, free]
            system.flat[:: len(system) + 1] += ridge[free]
            step = held
            step[free] = np.linalg.solve(system, -(gradient + hessian @ held)[free])
        negative = t + step < 0
        if not negative.any():
            break
        free &= ~negative
    return np.maximum(t + step, 0.0)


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
) -> None:
    """Move `step` towards (root rootᵀ + ridge) step = −gradient, where `inverse` is not 0.

    `inverse` is that of the diagonal. SciPy's `cg` spends longer on its calls than on this work.
    """
    direction, residual, image = step.copy(), -gradient, np.empty(len(step))
    size = first_size = 0.0
    for iteration in range(100):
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
        if size <= 1e-4 * first_size:
            return
        for i in range(len(step)):
            kept = size / last_size * direction[i] if iteration else 0.0
            direction[i] = inverse[i] * residual[i] + kept


@kernel
def _settle(
    start: Ints, row: Ints, cost: Floats, weights: Floats, cut: Floats, t: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """The prices at which Σ_i t_i (u_j − d_ij)₊ = 1, with each s_j, r_ij and load_i²."""
    prices, slopes = np.empty(len(cut)), np.empty(len(cut))
    savings, squared_loads = np.zeros(len(row)), np.zeros(len(t))
    for j in range(len(cut)):
        slope, offset, end = 0.0, 1.0, start[j]
        while end < start[j + 1] and cost[end] * slope < offset:
            slope += t[row[end]]
            offset += t[row[end]] * cost[end]
            end += 1
        at_cut = cut[j] * slope <= offset
        prices[j] = cut[j] if at_cut else offset / slope
        slopes[j] = np.inf if at_cut else slope
        for p in range(start[j], end):
            savings[p] = max(prices[j] - cost[p], 0.0)
            squared_loads[row[p]] += weights[j] * savings[p] ** 2
    return prices, slopes, savings, squared_loads
