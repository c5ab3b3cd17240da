"""Good places for representatives among very many points, by letting them move freely.

Each step draws one point from every leaf of the tree and moves each centre towards the median
of its share of them (Weiszfeld's step). Noise that slowly dies lets the centres find a better
arrangement than the nearest local optimum.
"""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..costs.leaves import WIDTH
from ..costs.tree import TreeCosts
from .budget import Budget
from .program import Program

# A leaf's points are shared among this many of the centres nearest to it.
NEIGHBOURS = 7
# A centre with fewer points stays where it is: too few of them are drawn to steer by.
MIN_SIZE = 4 * WIDTH
# Steps overshoot by this factor, and the first noise is this share of a cluster's radius.
OVERSHOOT, HEAT = 1.5, 0.15


def anneal(
    program: Program, costs: TreeCosts, rows: Ints, budget: Budget, rng: np.random.Generator
) -> Floats:
    """Better places for representatives that start at `rows`."""
    leaves, centres = costs.leaves, costs.coordinates[rows]
    weights = leaves.arranged(program.weights)
    caps = leaves.arranged(program.cap + program.problem.floor) ** (1 if costs.is_squared else 2)
    middles = leaves.points.mean(axis=2)
    neighbours = np.arange(1, min(NEIGHBOURS, len(centres)) + 1)
    cheapest, owner = costs.nearest(rows)
    sizes = np.bincount(owner, minlength=len(rows))
    radii = np.bincount(owner, np.sqrt(cheapest) if costs.is_squared else cheapest, len(rows))
    radii = np.where(sizes >= MIN_SIZE, radii / np.maximum(sizes, 1), 0.0)
    # With more points to a cluster, a pass over them costs more and is less noisy.
    n_hot = int(np.clip(100_000 * len(centres) // costs.shape[0], 10, 100))
    noises = np.append(HEAT * np.sqrt(np.linspace(1, 0, n_hot)), np.zeros(10))
    rates = np.append(np.full(n_hot, OVERSHOOT), np.geomspace(1, 0.05, 10))
    for noise, rate in zip(noises, rates, strict=True):
        if budget.is_late:
            break
        near = KDTree(centres).query(middles, neighbours)[1]
        jolts = noise * rng.standard_normal((WIDTH, *centres.shape))
        first = rng.integers(WIDTH, size=len(middles))
        _steps(
            leaves.points, weights, caps, near, first, centres, radii, jolts, rate,
            costs.is_squared, leaves.axes,
        )  # fmt: skip
        budget.report()
    return centres


@kernel
def _steps(
    points: Floats,
    weights: Floats,
    squared_caps: Floats,
    near: Ints,
    first: Ints,
    centres: Floats,
    radii: Floats,
    jolts: Floats,
    rate: float,
    is_squared: bool,
    axes: tuple[int, ...],
) -> None:
    """Draw every point once, and move those `centres` that have a radius, in place."""
    count = len(centres)
    for step in range(WIDTH):
        pull, mass = np.zeros(centres.shape), np.zeros(count)
        for leaf in range(len(points)):
            j = np.uint64((first[leaf] + step) % WIDTH)
            owner, lowest = np.uint64(0), np.inf
            for place in range(near.shape[1]):
                i, square = np.uint64(near[leaf, place]), 0.0
                for f in range(len(axes)):
                    square += (points[leaf, f, j] - centres[i, f]) ** 2
                owner, lowest = (i, square) if square < lowest else (owner, lowest)
            if radii[owner] > 0.0 and lowest < squared_caps[leaf, j]:
                weight = weights[leaf, j]
                if not is_squared:  # Softened, or a point right beside a centre would hold it.
                    weight /= np.sqrt(lowest) + 0.1 * radii[owner]
                mass[owner] += weight
                for f in range(len(axes)):
                    pull[owner, f] += weight * (points[leaf, f, j] - centres[owner, f])
        for c in range(count):
            for f in range(len(axes) if mass[c] > 0.0 else 0):
                centres[c, f] += rate * pull[c, f] / mass[c] + radii[c] * jolts[step, c, f]
