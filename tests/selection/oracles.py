"""Independent answers: enumeration, and the convex program written out again in cvxpy."""

import itertools
from dataclasses import dataclass

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist


def line(*points):
    return np.abs(np.subtract.outer(points, points)).astype(float)


def random_matrix(rng, n_rows, n_targets):
    """One of several awkward kinds of dissimilarity."""
    n = max(n_rows, n_targets)
    kind = rng.integers(7)
    if kind == 0:
        return rng.normal(size=(n_rows, n_targets))
    if kind == 1:
        return rng.integers(4, size=(n_rows, n_targets)).astype(float)
    if kind == 2:
        return rng.integers(100, size=(n_rows, n_targets)).astype(float)
    points = [
        rng.random((n, 2)),
        rng.integers(4, size=(n, 2)),  # a lattice, with duplicates
        rng.standard_cauchy((n, 2)),
        rng.normal(size=(n, 10)),
    ][kind - 3]
    return cdist(points, points, rng.choice(["euclidean", "cityblock"]))[:n_rows, :n_targets]


@dataclass
class Case:
    D: np.ndarray
    weights: np.ndarray
    row_costs: np.ndarray
    kept: np.ndarray
    banned: np.ndarray
    outlier: np.ndarray
    data: object
    arguments: dict

    @property
    def floor(self):
        lowest = np.minimum(self.D[~self.banned].min(axis=0, initial=np.inf), self.outlier)
        return self.weights[self.weights > 0] @ lowest[self.weights > 0]


def random_case(rng, size, with_k=False):
    """A problem with a random mix of every option, and the arguments that state it."""
    n_rows = int(rng.integers(1, size + 1))
    n_targets = n_rows if rng.random() < 0.6 else int(rng.integers(1, size + 1))
    D = random_matrix(rng, n_rows, n_targets)
    spread = np.ptp(D) or 1.0
    ones, no_rows = np.ones(n_rows), np.zeros(n_rows, dtype=bool)
    case = Case(D, np.ones(n_targets), ones, no_rows, no_rows, np.full(n_targets, np.inf), D, {})
    if n_rows != n_targets or rng.random() < 0.2:
        case.arguments["metric"] = "precomputed"
    if rng.random() < 0.4:
        case.weights = rng.choice([0, 1, 1, 2, 5, 0.3], n_targets)
        case.weights[rng.integers(n_targets)] = 1
        case.arguments["weights"] = case.weights
    if rng.random() < 0.4 and not with_k:
        case.row_costs = case.arguments["row_costs"] = rng.choice([0, 1, 1, 2, 0.1, 7, 1], n_rows)
    if rng.random() < 0.3:
        case.kept = case.arguments["keep"] = rng.random(n_rows) < 0.15
    if rng.random() < 0.3:
        case.banned = case.arguments["ban"] = (rng.random(n_rows) < 0.3) & ~case.kept
    if rng.random() < 0.3:
        outlier = D.min() + spread * rng.random(n_targets if rng.random() < 0.5 else None)
        case.arguments["outlier_cost"] = outlier = np.round(outlier, rng.choice([0, 6]))
        case.outlier = np.broadcast_to(outlier, n_targets)
    if rng.random() < 0.35:
        forbidden = rng.random(D.shape) < rng.choice([0.2, 0.6])
        forbidden[np.diag_indices(min(D.shape))] = False
        D[forbidden] = np.inf
        if rng.random() < 0.5:
            case.data = sparse.coo_array((D[~forbidden], np.nonzero(~forbidden)), shape=D.shape)
    return case, spread


def enumerated(case, lam=0.0, k=None):
    """The best value over all sets of rows; inf if none is feasible."""
    optional = np.flatnonzero(~case.banned & ~case.kept)
    kept, counted = list(np.flatnonzero(case.kept)), case.weights > 0
    best = np.inf
    for size in range(len(optional) + 1):
        if k is None or size + len(kept) == k:
            for extra in itertools.combinations(optional, size):
                rows = [*kept, *extra]
                paid = np.minimum(case.D[rows].min(axis=0, initial=np.inf), case.outlier)
                value = case.weights[counted] @ paid[counted] + lam * case.row_costs[rows].sum()
                best = min(best, value)
    return best


def convex_optimum(case, lam, q):
    counted = case.weights > 0
    D, w, outlier = case.D[:, counted], case.weights[counted], case.outlier[counted]
    allowed, may_leave = np.isfinite(D) & ~case.banned[:, None], np.isfinite(outlier)
    Z, left = cp.Variable(D.shape, nonneg=True), cp.Variable(len(w), nonneg=True)
    cost = cp.sum(cp.multiply(np.where(allowed, D, 0) * w, Z))
    cost += (np.where(may_leave, outlier, 0) * w) @ left
    if q == 2:
        penalty = case.row_costs @ cp.norm(Z @ np.diag(np.sqrt(w)), 2, axis=1)
    else:
        penalty = case.row_costs @ cp.maximum(cp.max(Z, axis=1), case.kept * 1.0)
    constraints = [cp.sum(Z, axis=0) + left == 1, allowed * 1.0 >= Z, left <= may_leave * 1.0]
    problem = cp.Problem(cp.Minimize(cost + lam * penalty), constraints)
    return problem.solve(solver="CLARABEL" if q == 2 else "HIGHS")


def check_consistent(case, selection, lam, q):
    """Every field of the selection says what its documentation says."""
    Z, chosen, counted = selection.Z.toarray(), selection.representatives, case.weights > 0
    left = 1 - Z.sum(axis=0)
    assert (Z >= 0).all()
    assert (left > -1e-9).all()
    assert (left[counted & np.isinf(case.outlier)] < 1e-9).all()
    assert np.isfinite(case.D[Z > 0]).all()
    assert not case.banned[chosen].any()
    assert set(np.flatnonzero(case.kept | Z.any(axis=1))) <= set(chosen)
    if selection.lam is not None:
        assert set(np.flatnonzero(case.kept | (Z.max(axis=1) > 1e-8))) == set(chosen)
    cost = (np.where(Z > 0, case.D, 0) * Z).sum(axis=0)
    cost += np.where(np.isinf(case.outlier), 0, case.outlier) * left
    if q == 2:
        norms = np.sqrt(Z**2 @ case.weights)
    else:
        norms = np.maximum(Z[:, counted].max(axis=1), case.kept)
    objective = case.weights @ cost + lam * case.row_costs @ norms
    assert np.isclose(selection.objective, objective, rtol=1e-9, atol=1e-9)
    assert case.floor - 1e-9 <= selection.lower_bound <= selection.objective
    if objective - case.floor > 1e-6:
        gap = (objective - selection.lower_bound) / (objective - case.floor)
        assert np.isclose(selection.gap, gap, atol=1e-7)
    cheapest = case.D[chosen].min(axis=0, initial=np.inf)
    served = np.isfinite(cheapest) & (cheapest <= case.outlier)
    assert np.array_equal(selection.labels >= 0, served)
    assert np.array_equal(case.D[chosen[selection.labels[served]], served], cheapest[served])
