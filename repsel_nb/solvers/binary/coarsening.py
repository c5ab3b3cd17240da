"""A start for very many points in few dimensions, where each representative has hundreds.

So many rows are then nearly as good as the best that listing them would not pay. A coarse version
of the problem gives places and prices. Annealing refines the places, and smoothing the prices.
"""

from collections.abc import Generator

import numpy as np
from scipy.spatial import KDTree

from ...arrays import Floats, Ints
from ...costs.tree import TreeCosts
from ...inputs.problem import Problem
from ...inputs.source import Source
from ..certificate import Certificate
from ..dual.start import Iterate, seeded_rows
from ..limits import tuning
from ..limits.budget import Budget
from ..program import Answer, Program
from .annealing import anneal
from .local_search import improve_incumbent
from .search import solve_afresh
from .smoothing import smoothed_ascent


def coarse_start(
    certificate: Certificate, budget: Budget, costs: TreeCosts
) -> Generator[None, None, Iterate | None]:
    """Offer good rows and prices, and return them; None if the coarse problem is trivial."""
    program, rng = certificate.program, np.random.default_rng(0)
    count = len(certificate.answer.rows)
    n_cells = max(tuning.CELLS_PER_ROW * count, tuning.LEAST_CELLS)
    coarse_program, places, cell = _coarsened(program, costs, n_cells)
    if coarse_program.is_settled or len(places) <= count:
        return None
    coarse = Certificate(coarse_program, tuning.COARSE_GAP, True)
    at = yield from solve_afresh(
        coarse, Budget(work=tuning.COARSE_WORK + tuning.COARSE_WORK_PER_ROW * count)
    )
    if not len(coarse.answer.rows):
        return None
    choosable = np.flatnonzero(program.is_choosable)
    finder = KDTree(costs.coordinates[choosable], balanced_tree=False)

    def offer_nearest(places: Floats) -> Answer:
        answer = program.evaluate(np.unique(choosable[finder.query(places)[1]]))
        certificate.offer(answer)
        return answer

    placed = offer_nearest(places[coarse.answer.rows])
    centres = costs.coordinates[placed.rows]
    yield from anneal(program, costs, placed, centres, rng)
    offer_nearest(centres)
    rows = certificate.answer.rows
    at = Iterate(rows, np.ones(len(rows)), at.prices[cell], at.contributions[cell], *at[4:])
    at = yield from smoothed_ascent(certificate, budget, costs, at)
    if not certificate.is_met and certificate.answer.Z is None:
        yield from improve_incumbent(certificate, budget, at, 0.0)
    return at


def _coarsened(program: Program, costs: TreeCosts, n_cells: int) -> tuple[Program, Floats, Ints]:
    """The program on the weighted centres of small cells; those centres; each target's cell."""
    problem, weights = program.problem, program.weights
    # Seeds drawn by what targets pay put more cells where points are few and far between.
    seeds = seeded_rows(Program(problem, 0.0, n_cells + int(problem.kept.sum()), False))
    cell = problem.nearest(seeds)[1]
    counted = np.where(weights > 0, weights, np.spacing(weights.mean()))  # Every cell has a centre.
    sizes = np.bincount(cell, counted)
    cell, sizes = np.cumsum(sizes > 0)[cell] - 1, sizes[sizes > 0]

    def mean(values: Floats) -> Floats:
        return np.bincount(cell, counted * values) / sizes

    places = np.column_stack([mean(feature) for feature in costs.target_coordinates.T])
    fallbacks = mean(np.where(weights > 0, program.fallback + problem.floor, np.inf))
    coarse = Problem(Source(costs.among(places), True), weights=sizes, outlier_cost=fallbacks)
    return Program(coarse, program.lam, program.k if program.k >= 0 else None, False), places, cell
