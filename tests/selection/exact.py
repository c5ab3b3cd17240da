"""Problems of any magnitude, and their optima by enumeration in rational arithmetic."""

import math
import warnings
from fractions import Fraction

import numpy as np
from scipy import sparse

import repsel_nb as rs

from .oracles import Case, random_matrix
from .questions import add_quotas, add_within, meet_quotas

HUGE = [1e13, 1e15, 1e18, 1e30, float(2**63 - 1), 1e200, np.finfo(float).max]
# What docs/reference.md promises: a proof holds to this share of the objective above the floor,
# and a sum to its last digits.
PRECISION, LAST_DIGITS = Fraction(1, 10**10), Fraction(1, 10**14)


def magnitudes(rng, shape, orders):
    """Factors across that many orders of magnitude: all alike, all different, or a few apart."""
    powers = [
        np.full(shape, rng.uniform(-1, 1)),
        rng.uniform(-1, 1, shape),
        rng.uniform(-1, 1) * (rng.random(shape) < 0.2),
        np.zeros(shape),
    ][rng.integers(4)]
    return 10.0 ** (powers * orders / 2)


def wild_case(rng, shape=None, orders=None):
    """A problem with a random mix of every option and magnitude; its arguments include a size."""
    n_rows, n_targets = shape or rng.integers(1, 10, 2)
    orders = rng.choice([0, 6, 40, 300]) if orders is None else orders
    if shape:  # Random costs leave the relaxation a real gap.
        D = rng.random(shape) if rng.random() < 0.5 else rng.integers(100, size=shape) * 1.0
    else:
        D = random_matrix(rng, n_rows, n_targets)
    D = D * magnitudes(rng, [D.shape, n_targets, (n_rows, 1)][rng.integers(3)], orders)
    if rng.random() < 0.15:
        D = D + np.abs(D).max() * 10.0 ** rng.integers(14)
    sizes = np.append(np.abs(D[D != 0]), np.abs(D).max() or 1.0)
    if rng.random() < 0.4:
        D[rng.random(D.shape) < rng.choice([0.05, 0.3])] = rng.choice(HUGE)
    if rng.random() < 0.25:
        D[rng.random(D.shape) < rng.choice([0.05, 0.3])] = np.inf
    data = D
    if rng.random() < 0.2 and np.abs(D[np.inf > D]).max(initial=0) < 1e38:
        data = D.astype(np.float32)
        D = data.astype(float)
    elif rng.random() < 0.2:
        data = sparse.coo_array((D[np.inf > D], np.nonzero(np.inf > D)), shape=D.shape)
    no_rows, arguments = np.zeros(n_rows, dtype=bool), {"metric": "precomputed"}
    never = np.full(n_targets, np.inf)
    case = Case(D, np.ones(n_targets), np.ones(n_rows), no_rows, no_rows, never, data, arguments)

    if rng.random() < 0.5:
        weights = rng.choice([0, 1, 1, 2, 5, 0.3], n_targets)
        weights[rng.integers(n_targets)] = 1
        case.weights = arguments["weights"] = weights * magnitudes(rng, n_targets, orders)
    if rng.random() < 0.25:
        case.kept = arguments["keep"] = rng.random(n_rows) < 0.12
    if rng.random() < 0.25:
        case.banned = arguments["ban"] = (rng.random(n_rows) < 0.2) & ~case.kept
    if rng.random() < 0.25:
        outlier = rng.choice([*sizes, rng.choice(HUGE)], n_targets if rng.random() < 0.5 else None)
        case.outlier, arguments["outlier_cost"] = np.broadcast_to(outlier, n_targets), outlier
    if rng.random() < 0.45:
        arguments["k"] = int(rng.integers(1, min(n_rows, 5) + 1))
        return case
    lam = rng.choice(sizes) * rng.choice(case.weights[case.weights > 0]) * 10 ** rng.uniform(-1, 1)
    arguments["lam"] = float(np.clip(lam, 1e-150, 1e150))
    arguments |= [{"hard": True}, {"hard": True}, {}, {"q": 2}][0 if shape else rng.integers(4)]
    if rng.random() < 0.4:
        row_costs = rng.choice([0, 1, 1, 1, 2, 0.7, rng.choice(HUGE)], n_rows)
        row_costs *= np.where(row_costs < 3, magnitudes(rng, n_rows, orders), 1.0)
        case.row_costs = arguments["row_costs"] = row_costs
    return case


def wild_question(rng, shape=None, orders=None):
    """A wild 0/1 problem with some of quotas, `within`, and row costs beside k."""
    case = wild_case(rng, shape, orders)
    arguments, (has_quotas, has_radius, has_costs) = case.arguments, rng.random(3) < [0.7, 0.3, 0.5]
    arguments.pop("q", None)
    arguments["hard"] = True
    if has_quotas:
        add_quotas(rng, case)
    if has_radius:
        add_within(rng, case)
    if has_costs and "k" in arguments:
        sizes = np.append(np.abs(case.D[np.isfinite(case.D)]), 1.0)
        factors = rng.choice([0, 0.1, 1, 1, 1], len(case.D))
        case.row_costs = arguments["row_costs"] = rng.choice(sizes, len(case.D)) * factors
    return case


def lam_of(case):
    return case.arguments.get("lam", float("row_costs" in case.arguments))


def dot(first, second):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(first, second, strict=True) if a)


def floor_of(case):
    return np.minimum(case.D[~case.banned].min(axis=0, initial=np.inf), case.outlier)


def value_of(case, rows):
    """The exact objective when each target takes its cheapest of `rows`; for q=2, a little more."""
    lam, costs = Fraction(lam_of(case)), case.D[rows]
    cheapest = costs.min(axis=0, initial=np.inf)
    norms = np.ones(len(rows))
    if case.arguments.get("q") == 2 and len(rows):
        served = case.weights * (cheapest < case.outlier)
        norms = np.sqrt(np.bincount(costs.argmin(axis=0), served, len(rows))) * (1 + 1e-15)
    return dot(case.weights, np.minimum(cheapest, case.outlier)) + lam * dot(
        case.row_costs[rows], norms
    )


def best_rows(case):
    """The best 0/1 solution, or None. Floats, counted from the floor, shortlist the sets."""
    counted, floor = case.weights > 0, floor_of(case)
    if np.isinf(floor[counted]).any():
        return None
    paid = np.minimum(case.D[case.kept].min(axis=0, initial=np.inf), case.outlier)[None]
    sets = case.kept[None]
    for row in np.flatnonzero(~case.kept & ~case.banned):
        paid = np.vstack([paid, np.minimum(paid, case.D[row])])
        sets = np.vstack([sets, sets | (np.arange(len(case.D)) == row)])
    is_feasible = np.isfinite(paid[:, counted]).all(axis=1)
    is_feasible &= sets.sum(axis=1) == case.arguments.get("k", sets.sum(axis=1))
    is_feasible &= meet_quotas(case, sets)
    if not is_feasible.any():
        return None
    paid, sets = paid[is_feasible][:, counted], sets[is_feasible]
    lam = lam_of(case)
    with np.errstate(all="ignore"):  # In logarithms, no product overflows.
        terms = np.log(paid / 2 - floor[counted] / 2) + np.log(2 * case.weights[counted])
        fees = np.where(sets, np.log(lam) + np.log(case.row_costs), -np.inf)
        logs = np.logaddexp.reduce(np.hstack([terms, fees]), axis=1)
    is_near = (logs <= logs.min() + 1e-9) | (case.arguments.get("q") == 2)
    shortlist = [np.flatnonzero(chosen) for chosen in sets[is_near]]
    return min(shortlist, key=lambda rows: value_of(case, rows))


def check_proof(case, **limits):
    """Solve, and hold the bound against the optimum. Returns the selection, or None if refused.

    The optimum of a convex program is at most that of the best 0/1 solution, and mostly equal.
    """
    rows = best_rows(case)
    optimum = math.inf if rows is None else value_of(case, rows)
    try:
        with warnings.catch_warnings(action="error"):
            warnings.simplefilter("ignore", rs.ConvergenceWarning)
            warnings.filterwarnings("ignore", "data looks like similarities")
            found = rs.select(case.data, **case.arguments, **limits)
    except ValueError:
        if optimum < 1e300 and "time_limit" not in limits:
            raise
        return None
    assert rows is not None
    assert len(found.representatives) == case.arguments.get("k", len(found.representatives))
    assert meet_quotas(case, np.isin(np.arange(len(case.D)), found.representatives))
    floor = np.where(case.weights > 0, floor_of(case), 0.0)
    digits = LAST_DIGITS * (dot(case.weights, np.abs(floor)) + abs(optimum)) + Fraction(1e-320)
    precision = PRECISION * (optimum - dot(case.weights, floor)) if found.gap == 0 else 0
    assert Fraction(found.lower_bound) <= optimum + precision + digits
    if found.hard:  # The gap is true of the rows themselves, however large the floor.
        value, least = value_of(case, found.representatives), dot(case.weights, floor)
        assert abs(Fraction(found.objective) - value) <= digits + LAST_DIGITS * abs(value)
        allowed = max(Fraction(found.gap) + LAST_DIGITS, PRECISION)
        assert value - optimum <= allowed * (value - least) + Fraction(1e-320)
    return found


def random_limits(rng):
    return [{}, {"tol": 0}, {"tol": 0}, {"tol": 0.05}, {"time_limit": 10 ** rng.uniform(-4, -2)}][
        rng.integers(5)
    ]
