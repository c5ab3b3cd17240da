"""The dual for q=inf when thousands of rows are about equally loaded, without listing pairs.

Softening (x)₊ to T log(1 + exp(x / T)) makes the Lagrangian smooth in the prices:

    Σ_j w_j u_j − Σ_i softplus(load_i − f_i),      with gradient  w_j (1 − Σ_{d_ij < u_j} y_i),

where y_i = sigmoid((load_i − f_i) / T). L-BFGS climbs it at falling temperatures T. Neighbouring
rows have nearly the same load, so a weighted sample of rows stands in for the sum.
"""

from collections.abc import Generator

import numpy as np
from scipy.optimize import Bounds, brentq, minimize
from scipy.special import expit

from ...arrays import Floats, Ints
from ...costs.tree import TreeCosts
from ...workers import one_blas_thread
from ..certificate import Certificate
from ..dual.pricing import Pricing
from ..dual.start import Iterate
from ..limits import tuning
from ..limits.budget import Budget

# Past this many temperatures from 0, a sigmoid is 0 or 1 to the last digit.
SATURATION = 40


def smoothed_ascent(
    certificate: Certificate, budget: Budget, costs: TreeCosts, at: Iterate
) -> Generator[None, None, Iterate]:
    """Offer the prices of each temperature, and return `at` with the last."""
    program, rng = certificate.program, np.random.default_rng(0)
    pricing, rows = Pricing(certificate, budget, rng), np.argsort(costs.rank)
    rows = rows[program.is_choosable[rows]]  # In the tree's order, even steps are evenly spread.
    part_of_cluster = (at.contributions * program.weights.mean() / at.opening_cost)[rows]
    yield from pricing.read_all(np.minimum(at.prices, certificate.cap))
    for share, evaluations in tuning.SMOOTHING:
        if certificate.is_met:
            break
        yield
        # Rows are drawn mostly where they are loaded, and otherwise as many from every cluster.
        temperature, surplus = (
            share * at.opening_cost,
            (pricing.loads - program.opening_costs)[rows],
        )
        _, y = _openings(
            surplus, np.ones(len(rows)), tuning.SAMPLING_TEMPERATURE * temperature, len(at.rows)
        )
        odds = tuning.LOADED_DRAWS * y + (1 - tuning.LOADED_DRAWS) * part_of_cluster
        odds = np.minimum(tuning.DRAWS_PER_ROW * odds, 1.0)
        is_drawn = np.diff(np.floor(np.cumsum(odds) + rng.random()), prepend=0) > 0
        sample = rows[is_drawn], 1 / odds[is_drawn]
        with one_blas_thread():  # SciPy's own BLAS would spin, and starve the passes.
            prices = _climb(pricing, costs, at.contributions, *sample, temperature, evaluations)
        yield from pricing.read_all(prices)
    return at._replace(prices=pricing.prices)


def _climb(
    pricing: Pricing, costs: TreeCosts, contributions: Floats, rows: Ints, stands_for: Floats,
    temperature: float, evaluations: int,
) -> Floats:  # fmt: skip
    program, cap, start = pricing.program, pricing.certificate.cap, pricing.prices
    unit = np.sqrt(contributions / program.divisors)  # Every price has about the same curvature.

    def loss(step: Floats) -> tuple[float, Floats]:
        prices = start + unit * step
        surplus = program.loads(prices, rows) - program.opening_costs[rows]
        multiplier, y = _openings(surplus, stands_for, temperature, program.k)
        taken = stands_for @ np.logaddexp(0, (surplus - multiplier) / temperature) * temperature
        y *= stands_for
        matters = y > tuning.NEGLIGIBLE_Y[0] * y.mean()
        coverage = costs.coverage(program.problem.floor, prices, rows[matters], y[matters])
        value = program.k * multiplier + taken - program.weights @ prices
        return value, unit * program.weights * (coverage - 1)

    def check_the_clock(_: Floats) -> None:
        if pricing.budget.is_late:
            raise StopIteration

    # Bounds slow L-BFGS-B down, and only fallbacks need them.
    bounds = Bounds(-np.inf, (cap - start) / unit) if (program.fallback < np.inf).any() else None
    options = {"maxfun": evaluations, "maxcor": tuning.LBFGS_MEMORY, "ftol": 0, "gtol": 0}
    found = minimize(
        loss, np.zeros(len(start)), jac=True, method="L-BFGS-B", bounds=bounds,
        callback=check_the_clock, options=options,
    )  # fmt: skip
    return np.clip(start + unit * found.x, 0.0, cap)


def _openings(
    surplus: Floats, stands_for: Floats, temperature: float, k: int
) -> tuple[float, Floats]:
    """The multiplier at which the rows are open by `k` in all (0 for a negative k), and y."""

    def y(multiplier: float) -> Floats:
        return expit((surplus - multiplier) / temperature)

    multiplier, edge = 0.0, SATURATION * temperature
    if k >= 0:
        ends = surplus.min() - edge, surplus.max() + edge
        multiplier = brentq(lambda at: stands_for @ y(at) - k, *ends, xtol=1e-7 * temperature)
    return multiplier, y(multiplier)
