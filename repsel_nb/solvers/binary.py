"""Program (3), or exactly k rows: relax, round, swap, rule rows out, then branch."""

from functools import partial

import numpy as np

from ..costs.lists import entry_limit
from . import memory
from .branching import Tree
from .budget import Budget
from .incumbent import Incumbent
from .program import Answer, Program
from .relaxation import Relaxation
from .start import Iterate

MAX_ROOT_ROUNDS, MAX_ROOT_STALLS = 200, 4
# Swaps and branching take turns, with this much work at first. Where a tree would not fit, the
# search ends after the last turn.
FIRST_TURN, LAST_TURN = 5e6, 1e10


class Search:
    """Can be run again with more work, and then goes on from where it stopped."""

    def __init__(
        self,
        program: Program,
        tol: float,
        budget: Budget,
        start: Iterate | None = None,
        decide: int | None = None,
    ) -> None:
        """With `decide`, it is enough to know on which side of that value the optimum lies."""
        self.program, self.budget = program, budget
        self.best = Incumbent(program, tol, decide)
        self.dual = Relaxation(program, budget, start)
        self._tree: Tree | None = None
        self._is_relaxed = False
        if start is None:
            self.best.offer(self.dual.rows)

    @property
    def bound(self) -> float:
        return max(self.dual.pricing.bound, self._tree.bound if self._tree else 0.0)

    @property
    def is_finished(self) -> bool:
        return self.bound >= self.best.enough or self.budget.is_late

    def run(self) -> Answer:
        program, best, dual, budget = self.program, self.best, self.dual, self.budget
        if not self._is_relaxed:
            self._relax()
        if best.value == np.inf:
            best.offer(program.completed(dual.rows[dual.y > 0.5]))
        if not self.is_finished:
            best.polish(dual, min(0.5 * budget.spent, 3e8))
        while not self.is_finished and not budget.is_spent and best.polish(dual, 0):
            pass
        turn = FIRST_TURN
        while not self.is_finished and not budget.is_spent:
            best.polish(dual, min(turn, 0.3 * budget.work), heat=0.05 * dual.fee)
            if self.is_finished or budget.is_spent:
                break
            self._tree = self._tree or self._plant()
            if self._tree:
                self._tree.explore(budget, 3 * turn)
            elif turn > LAST_TURN:
                break
            turn *= 2
        return self.answer()

    def answer(self) -> Answer:
        answer = self.best.answer
        answer.bound, answer.start = self.best.tightened(self.bound), self.dual.iterate()
        return answer

    def _relax(self) -> None:
        """Raise the bound until it meets the solution, or can rise little more."""
        best, dual, budget, pricing = self.best, self.dual, self.budget, self.dual.pricing
        rounded_at = np.inf
        for _ in range(MAX_ROOT_ROUNDS):
            if self.is_finished:
                return
            value = dual.step()
            unsettled = abs(value - pricing.hope)
            if unsettled < min(rounded_at / 3, 0.02 * value):
                rounded_at = unsettled
                best.round(dual)
            if pricing.confirms(partial(self._is_settled, value)):
                break
            budget.report(pricing.bound, best.value)
            if dual.pace.stalls > MAX_ROOT_STALLS or not dual.renew():
                break
        pricing.finish()
        self._is_relaxed = not budget.is_spent
        if not self.is_finished and (rounded_at == np.inf or unsettled != rounded_at):
            best.round(dual)

    def _is_settled(self, value: float, bound: float) -> bool:
        """Whether to stop at this bound, when the relaxation's optimum is at most about `value`."""
        best, unsettled, is_spent = self.best, abs(value - bound), self.budget.is_spent
        # With few rows a miss is one misplaced row, which shows, so the bound must be closer.
        closeness = min(4e-5 * len(best.answer.rows), 3e-3)
        # The longer that it has taken already, the less a closer one is worth.
        closeness = min(closeness * (1 + self.budget.spent / 5e9), 8e-3)
        if bound >= best.enough or (is_spent and bound > (1 - closeness) * best.value):
            return True
        if self.dual.pinched.any() or unsettled > min(closeness, 1e-3) * value:
            return False
        return is_spent or (value < best.enough and unsettled < 0.2 * (best.value - value))

    def _plant(self) -> Tree | None:
        """A tree over the rows and pairs that a better solution could use, if they are few."""
        program, best, pricing = self.program, self.best, self.dual.pricing
        is_hopeful = pricing.bounds_if_open() < best.unbeaten
        is_hopeful[best.answer.rows] = True
        rows = np.flatnonzero(is_hopeful)
        # A target that pays more than its price adds the difference to the bound.
        weights = np.where(program.weights > 0, program.weights, 1.0)
        room = (best.value - pricing.bound) / weights
        cut = np.minimum(pricing.bound_prices + room, program.ceiling)
        limit = min(self.budget.work / 30, entry_limit(len(cut)) / 2)
        if memory.count_below(program.problem, rows, cut) > limit:
            return None
        lists = program.problem.below(rows, cut)
        self.budget.spend(12 * len(lists.row))
        return Tree(self.dual, best, rows, lists, cut)
