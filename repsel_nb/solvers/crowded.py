"""A head start when each representative has hundreds of points in few dimensions.

So many rows are then nearly as good as the best that listing them would not pay. A
coarse version of the problem gives places and prices. Annealing refines the places, and a
smoothed ascent the prices.
"""

import numpy as np
from scipy.spatial import KDTree

from ..arrays import Floats, Ints
from ..costs.tree import TreeCosts
from ..inputs.problem import Problem
from ..inputs.source import Source
from .annealing import anneal
from .binary import Search
from .budget import Budget
from .program import Program
from .smoothing import smoothed_ascent
from .start import Iterate, first_iterate

MIN_POINTS, MIN_POINTS_EACH = 10_000, 300
CELLS_EACH, MIN_CELLS = 30, 1500


def head_start(program: Program, costs: TreeCosts, tol: float, budget: Budget) -> Search | None:
    """A search with a good solution and bound already, or None if the problem is not crowded."""
    problem, rng = program.problem, np.random.default_rng(0)
    is_choosable = program.fees < np.inf
    n_rows = np.count_nonzero(is_choosable)
    if n_rows < MIN_POINTS or problem.has_row_costs or not problem.source.same_items:
        return None
    count = program.k or len(first_iterate(program, rng).rows)
    if not 0 < count * MIN_POINTS_EACH <= n_rows:
        return None
    coarse, places, cell = _coarsened(program, costs, max(CELLS_EACH * count, MIN_CELLS), rng)
    if coarse.is_settled or len(places) <= count:
        return None
    rough = Search(coarse, 0.003, budget.part(2e8 + 1e6 * count)).run()
    if not len(rough.rows):
        return None
    choosable = np.flatnonzero(is_choosable)
    finder = KDTree(costs.coordinates[choosable], balanced_tree=False)

    def nearest_rows(places: Floats) -> Ints:
        return np.unique(choosable[finder.query(places)[1]])

    placed = nearest_rows(places[rough.rows])
    annealed = nearest_rows(anneal(program, costs, placed, budget, rng))
    rows = min(annealed, placed, key=lambda rows: program.evaluate(rows).value)
    at = rough.start
    start = Iterate(rows, np.ones(len(rows)), at.prices[cell], at.share[cell], at.fee)
    search = Search(program, tol, budget, start)
    search.best.offer(rows)
    for _ in smoothed_ascent(search.dual, costs):
        budget.report(search.bound, search.best.value)
        if search.is_finished:
            return search
    search.best.polish(search.dual, 0)
    search.dual.needs_rows = True
    return search


def _coarsened(
    program: Program, costs: TreeCosts, n_cells: int, rng: np.random.Generator
) -> tuple[Program, Floats, Ints]:
    """The program on the weighted centres of small cells; those centres; each target's cell."""
    problem, weights = program.problem, program.weights
    # Seeds drawn by what targets pay put more cells where points are few and far between.
    seeded = Program(problem, 0.0, n_cells + int(problem.kept.sum()), False)
    cell = problem.nearest(first_iterate(seeded, rng).rows)[1]
    counted = weights + 1e-9 * weights.mean()  # A cell of no weight still has a centre.
    sizes = np.bincount(cell, counted)
    cell, sizes = np.cumsum(sizes > 0)[cell] - 1, sizes[sizes > 0]

    def mean(values: Floats) -> Floats:
        return np.bincount(cell, counted * values) / sizes

    places = np.column_stack([mean(feature) for feature in costs.coordinates.T])
    source = Source(costs.among(places), same_items=True)
    caps = mean(np.where(weights > 0, program.cap + problem.floor, np.inf))
    coarse = Problem(source, weights=sizes, outlier_cost=caps)
    return Program(coarse, program.lam, program.k, False), places, cell
