"""Good places for representatives among very many points, by letting them move freely.

Each step draws one point from every leaf of the tree and moves each centre towards the median
of its share of them (Weiszfeld's step). Noise that slowly dies lets the centres find a better
arrangement than the nearest local optimum.
"""

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Floats, Ints
from ...compiled import kernel
from ...costs.leaves import WIDTH
from ...costs.tree import TreeCosts
from ..limits import tuning
from ..limits.budget import Steps
from ..program import Answer, Program


def anneal(
    program: Program, costs: TreeCosts, start: Answer, centres: Floats, rng: np.random.Generator
) -> Steps:
    """Move `centres`, which are the places of `start`'s rows."""
    leaves, floor = costs.leaves, program.problem.floor
    weights = leaves.arranged(program.weights)
    squared_caps = leaves.arranged(program.fallback + floor) ** (1 if costs.is_squared else 2)
    middles = leaves.points.mean(axis=2)
    neighbours = np.arange(1, min(tuning.NEAR_CENTRES, len(centres)) + 1)
    sizes = np.bincount(start.owner, minlength=len(centres))
    radii = np.bincount(
        start.owner, (start.paying + floor) ** (0.5 if costs.is_squared else 1), len(centres)
    )
    radii = np.where(sizes >= tuning.LEAST_LEAVES * WIDTH, radii / np.maximum(sizes, 1), 0.0)
    n_hot = int(np.clip(tuning.HOT_DRAWS * len(centres) // costs.shape[1], *tuning.HOT_PASSES))
    hot = [
        (tuning.FIRST_NOISE * np.sqrt(left), tuning.OVERSHOOT) for left in np.linspace(1, 0, n_hot)
    ]
    cold = [(0.0, rate) for rate in np.geomspace(1, tuning.LAST_RATE, tuning.COLD_PASSES)]
    for spread, rate in hot + cold:
        near = KDTree(centres).query(middles, neighbours)[1]
        noise = spread * rng.standard_normal((WIDTH, *centres.shape))
        first = rng.integers(WIDTH, size=len(middles))
        _steps(
            leaves.points, weights, squared_caps, near, first, centres, radii, noise, rate,
            tuning.SOFTENING, costs.is_squared, leaves.axes,
        )  # fmt: skip
        yield


@kernel
def _steps(
    points: Floats,
    weights: Floats,
    squared_caps: Floats,
    near: Ints,
    first: Ints,
    centres: Floats,
    radii: Floats,
    noise: Floats,
    rate: float,
    softening: float,
    is_squared: bool,
    axes: tuple[int, ...],
) -> None:
    """Draw every point once, and move those `centres` that have a radius, in place."""
    count, width = len(centres), points.shape[2]
    for step in range(width):
        pull, mass = np.zeros(centres.shape), np.zeros(count)
        for leaf in range(len(points)):
            j = np.uint64((first[leaf] + step) % width)
            owner, lowest = np.uint64(0), np.inf
            for place in range(near.shape[1]):
                i, square = np.uint64(near[leaf, place]), 0.0
                for f in range(len(axes)):
                    square += (points[leaf, f, j] - centres[i, f]) ** 2
                owner, lowest = (i, square) if square < lowest else (owner, lowest)
            if radii[owner] > 0.0 and lowest < squared_caps[leaf, j]:
                weight = weights[leaf, j]
                if not is_squared:
                    weight /= np.sqrt(lowest) + softening * radii[owner]
                mass[owner] += weight
                for f in range(len(axes)):
                    pull[owner, f] += weight * (points[leaf, f, j] - centres[owner, f])
        for c in range(count):
            for f in range(len(axes) if mass[c] > 0.0 else 0):
                centres[c, f] += rate * pull[c, f] / mass[c] + radii[c] * noise[step, c, f]
