"""The best 0/1 solution so far, and the search for a better one near it."""

import math

import numpy as np

from ..arrays import Floats, Ints
from . import memory
from .budget import WORK_AT_ONCE
from .program import ROUNDING, Answer, Program
from .relaxation import Relaxation, leading
from .swaps import SwapSearch

# In each cluster, swaps try the rows nearest to its representative and the most loaded ones.
NEAREST, MOST_LOADED = 8, 6


class Incumbent:
    def __init__(self, program: Program, tol: float, decide: int | None = None) -> None:
        self.program, self.tol, self.decide = program, max(tol, ROUNDING), decide
        self.answer = Answer(np.empty(0, np.int64), np.inf, 0.0)
        self._is_whole = _has_whole_costs(program)

    @property
    def value(self) -> float:
        return self.answer.value

    @property
    def unbeaten(self) -> float:
        """A bound at least this high shows that there is no better solution."""
        rounded = self.value * (1 - ROUNDING)
        return min(rounded, self.value * (1 + ROUNDING) - 1) if self._is_whole else rounded

    @property
    def enough(self) -> float:
        """A bound at least this high meets the tolerance."""
        if self.decide is not None:
            return self.decide + 1e-6 if self.value > self.decide else -np.inf
        return min(self.unbeaten, self.value * (1 - self.tol * (1 - 1e-9)))

    def tightened(self, bound: float) -> float:
        """The bound, raised to the next value that a solution can have."""
        if bound >= self.unbeaten:
            return self.value
        return max(bound, math.ceil(bound * (1 - ROUNDING))) if self._is_whole else bound

    def offer(self, rows: Ints) -> bool:
        """Take these rows if they are better, and say whether they were."""
        rows = np.sort(rows)
        if self.value < np.inf and np.array_equal(rows, self.answer.rows):
            return False
        answer = self.program.evaluate(rows)
        if answer.value >= self.value:
            return False
        self.answer = answer
        return True

    def round(self, dual: Relaxation) -> None:
        """Round the relaxation and improve it by swaps among the working rows."""
        fees = self.program.fees[dual.rows]
        search = SwapSearch(dual.lists, self.program.weights, dual.cut, fees, dual.k)
        is_open = search.rounded(dual.y, dual.prices)
        if search.improve(is_open) < self.value:
            self.offer(dual.rows[is_open])
        dual.budget.spend(search.work)

    def polish(self, dual: Relaxation, work: float, heat: float = 0.0) -> bool:
        """Swap with nearby and well-loaded rows, and spend `work` on escaping local optima.

        With `heat`, moves that lose about that much are kept at first, and none by the end.
        """
        program, problem, chosen = self.program, self.program.problem, self.answer.rows
        cheapest, owner = problem.nearest(chosen)
        paying = np.minimum(cheapest, program.ceiling)
        hopeful = np.flatnonzero(dual.pricing.bounds_if_open() < self.unbeaten)
        cluster = owner[problem.home[hopeful]]
        near = leading(cluster, -paying[problem.home[hopeful]], NEAREST)
        loaded = leading(cluster, (dual.pricing.bound_loads - program.fees)[hopeful], MOST_LOADED)
        level = np.maximum(paying, dual.prices)
        margin = dual.share * memory.narrowing(problem, chosen, level, dual.share, 0.15)
        cut = np.minimum(level + margin, program.ceiling)
        others = np.setdiff1d(np.append(dual.rows[dual.y > 0], hopeful[near | loaded]), chosen)
        rows = np.union1d(
            chosen, memory.that_fit(problem, chosen, dual.rng.permutation(others), cut, 0.3)
        )
        lists = problem.below(rows, cut)
        search = SwapSearch(lists, program.weights, cut, program.fees[rows], dual.k)
        is_open, odds = np.isin(rows, chosen), _kick_odds(dual, rows)
        before, n_parts = self.value, int(work // WORK_AT_ONCE) + 1
        for part in reversed(range(n_parts)):
            kicks = dual.rng.choice(len(rows), size=int(work / n_parts / 2000), p=odds)
            leeway = heat * part / n_parts * dual.rng.exponential(size=len(kicks))
            search.improve(is_open, kicks, leeway, work / n_parts)
            self.offer(rows[is_open])
            dual.budget.report()
            if dual.budget.is_late or dual.pricing.bound >= self.enough:
                break
        dual.budget.spend(search.work + 15 * len(lists.row))
        return self.value < before


def _kick_odds(dual: Relaxation, rows: Ints) -> Floats:
    """Mostly the rows that the relaxation leaves in doubt."""
    y = np.zeros(dual.program.problem.n_rows)
    y[dual.rows] = np.clip(dual.y, 0.0, 1.0)
    odds = y[rows] * (1 - y[rows])
    odds += (odds.mean() + 1e-3) / 4
    return odds / odds.sum()


def _has_whole_costs(program: Program) -> bool:
    """Whether every solution's value is a whole number."""
    parts = (program.weights, program.fees, program.cap, program.problem.floor)
    return all((part == np.rint(part)).all() for part in parts) and program.problem.costs.is_whole
