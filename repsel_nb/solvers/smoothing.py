"""The dual for q=inf when thousands of rows are about equally loaded, without listing pairs.

Softening (x)₊ to T log(1 + exp(x / T)) makes the bound smooth in the prices:

    Σ_j w_j u_j − Σ_i softplus(load_i − fee_i),      with gradient  w_j (1 − Σ_{d_ij < u_j} y_i),

where y_i = sigmoid((load_i − fee_i) / T). L-BFGS climbs it at falling temperatures T. Neighbouring
rows have nearly the same load, so a weighted sample of rows stands in for the sum.
"""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import Bounds, brentq, minimize
from scipy.special import expit

from ..arrays import Floats, Ints
from ..costs.tree import TreeCosts
from .relaxation import Relaxation

# As shares of a fee, each with its number of evaluations.
TEMPERATURES = [(0.06, 15), (0.02, 20), (0.006, 20), (0.002, 25), (0.0007, 25), (0.0003, 25)]
ROWS_PER_REPRESENTATIVE = 80


def smoothed_ascent(dual: Relaxation, costs: TreeCosts) -> Iterator[None]:
    """Improve `dual`'s prices and bound, and yield after each temperature."""
    dual.pricing.read_all(dual.prices)
    for temperature, evaluations in TEMPERATURES:
        if dual.budget.is_late:
            return
        dual.prices = _climb(dual, costs, temperature * dual.fee, evaluations)
        dual.pricing.read_all(dual.prices)
        yield


def _expected_openings(dual: Relaxation, temperature: float) -> Floats:
    """Every row's y, if as many were open in all as are now."""
    is_choosable, y = dual.program.fees < np.inf, np.zeros(len(dual.prices))
    surplus = (dual.pricing.loads - dual.program.fees)[is_choosable]
    y[is_choosable] = _openings(surplus, np.ones(len(surplus)), temperature, len(dual.rows))[1]
    return y


def _draw(odds: Floats, costs: TreeCosts, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Rows drawn with these odds, and how many rows each stands for."""
    rows = np.argsort(costs.rank)  # In the tree's order, evenly spaced picks are evenly spread.
    rows = rows[np.diff(np.floor(np.cumsum(odds[rows]) + rng.random()), prepend=0) > 0]
    return rows, 1 / odds[rows]


def _climb(dual: Relaxation, costs: TreeCosts, temperature: float, evaluations: int) -> Floats:
    program, weights, start = dual.program, dual.program.weights, dual.prices
    # Rows are drawn mostly where they are loaded, and otherwise as many from every cluster.
    part_of_cluster = dual.share * weights.mean() / dual.fee * (program.fees < np.inf)
    odds = 0.7 * _expected_openings(dual, 3 * temperature) + 0.3 * part_of_cluster
    rows, stands_for = _draw(np.minimum(ROWS_PER_REPRESENTATIVE * odds, 1.0), costs, dual.rng)
    # In these units every price has about the same curvature.
    unit = np.sqrt(dual.share / np.where(weights > 0, weights, 1.0))

    def loss(step: Floats) -> tuple[float, Floats]:
        prices = start + unit * step
        surplus = program.loads(prices, rows) - program.fees[rows]
        fee, y = _openings(surplus, stands_for, temperature, dual.k)
        taken = stands_for @ np.logaddexp(0, (surplus - fee) / temperature) * temperature
        y *= stands_for
        matters = y > 1e-3 * y.mean()
        coverage = costs.coverage(program.problem.floor, prices, rows[matters], y[matters])
        return dual.k * fee + taken - weights @ prices, unit * weights * (coverage - 1)

    def check_the_clock(_: Floats) -> None:
        dual.budget.report()
        if dual.budget.is_late:
            raise StopIteration

    # Bounds slow L-BFGS-B down, and only caps need them.
    is_capped = (program.cap < np.inf).any()
    bounds = Bounds(-np.inf, (program.ceiling - start) / unit) if is_capped else None
    options = {"maxfun": evaluations, "maxcor": 6, "ftol": 0, "gtol": 0}
    found = minimize(
        loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds,
        callback=check_the_clock, options=options,
    )  # fmt: skip
    return np.clip(start + unit * found.x, 0.0, program.ceiling)


def _openings(
    surplus: Floats, stands_for: Floats, temperature: float, k: int
) -> tuple[float, Floats]:
    """The further fee at which the rows are open by `k` in all (0 for a negative k), and y."""

    def y(fee: float) -> Floats:
        return expit((surplus - fee) / temperature)

    fee, edge = 0.0, 40 * temperature
    if k >= 0:
        ends = surplus.min() - edge, surplus.max() + edge
        fee = brentq(lambda fee: stands_for @ y(fee) - k, *ends, xtol=1e-7 * temperature)
    return fee, y(fee)
