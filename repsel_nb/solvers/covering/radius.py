"""The k rows with the smallest worst dissimilarity, by bisection over the costs that occur.

A few far-flung targets decide the radius. So each step asks only whether k rows can cover those
known so far, and if the rows that do leave others out, the farthest of these join.
"""

import math
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Floats, Ints
from ...costs.lists import entry_limit
from ...costs.radius import count_within, pairs_within
from ...inputs.problem import Problem
from ..certificate import CoverCertificate
from ..dual.relaxation import leading
from ..limits import question_tuning
from ..limits.budget import Budget, Steps
from .fewest import cover_pairs, is_over


class RadiusSearch:
    """`k` counts the rows beside the kept ones, and so do the certificate's `rows`."""

    def __init__(self, problem: Problem, k: int, tol: float, budget: Budget) -> None:
        self.problem, self.k, self.budget = problem, k, budget
        self.rows = np.flatnonzero(~problem.kept & ~problem.banned)
        self.certificate = CoverCertificate(tol, float(problem.floor[problem.weights > 0].max()))
        self._kept = np.flatnonzero(problem.kept)
        self._to_kept = problem.costs.nearest(self._kept)[0]
        self._targets = np.empty(0, np.int64)
        self._pairs = sparse.csr_array((0, len(self.rows)))  # those targets × rows
        # As listed. Computed again, the same radius may differ in its last digit.
        self._reached = math.inf

    def offer(self, rows: Ints) -> None:
        """Fill these rows up to k with those best for the farthest targets, and offer them."""
        problem = self.problem
        while True:
            paid, cluster = self.nearest(rows)
            farthest = np.flatnonzero(leading(cluster, paid, 1) & (paid > problem.floor))
            farthest = farthest[np.argsort(-paid[farthest])[: (self.k - len(rows) + 1) // 2]]
            more = np.setdiff1d(problem.best_row[farthest], np.append(rows, self._kept))
            if not len(more):
                break
            rows = np.append(rows, more)
        self.certificate.offer(rows, float(paid.max()))

    def steps(self) -> Steps:
        """From a finite radius. A step that is not soon decided is put off until others are."""
        certificate, budget, work = (
            self.certificate,
            self.budget,
            question_tuning.FIRST_DECISION_WORK,
        )
        undecided: list[float] = []
        self._add_targets(certificate.rows, -math.inf)
        while certificate.bound < self._reached and not (certificate.is_met or is_over(budget)):
            if self._pairs.nnz > entry_limit(self.problem.n_targets):
                return
            radius = self._next_radius(undecided)
            if radius is None:
                undecided, work = [], work * question_tuning.DECISION_GROWTH
                continue
            decision = CoverCertificate(0.0, threshold=self.k)
            turn = Budget(budget.seconds_left, min(work, budget.work - budget.spent))
            ones = np.ones(len(self.rows))
            yield from cover_pairs(decision, self._within(radius), self.rows, ones, turn)
            budget.spend(turn.spent)
            next_cost = self._costs[self._costs > radius].min(initial=certificate.value)
            certificate.offer_radius(decision, float(next_cost))
            if decision.value <= self.k:
                self.offer(decision.rows)
                if certificate.value <= radius or not self._add_targets(decision.rows, radius):
                    self._reached = radius
            elif not decision.is_refuted:
                undecided.append(radius)
            yield

    def nearest(self, rows: Ints) -> tuple[Floats, Ints]:
        paid, cluster = self.problem.costs.nearest(np.append(rows, self._kept))
        self.budget.spend(len(rows) * self.problem.costs.row_work)
        return np.where(self.problem.weights > 0, paid, -np.inf), cluster

    def _add_targets(self, rows: Ints, radius: float) -> bool:
        """Those that `rows` leave farthest beyond `radius`; False if none is new."""
        costs, (paid, cluster) = self.problem.costs, self.nearest(rows)
        joining, value = np.flatnonzero(paid > -np.inf), self.certificate.value
        if count_within(costs, self.rows, joining, value) > question_tuning.FEW_PAIRS:
            beyond = np.flatnonzero(paid > radius)
            joining = beyond[leading(cluster[beyond], paid[beyond], question_tuning.FARTHEST)]
        joining = np.setdiff1d(joining, self._targets)
        self._targets = np.append(self._targets, joining)
        more = pairs_within(costs, self.rows, joining, value, float).T.tocsr()
        self._pairs = sparse.vstack([_up_to(self._pairs, value), more], format="csr")
        self._costs = np.append(self._pairs.data, self._to_kept[self._targets])
        return len(joining) > 0

    def _within(self, radius: float) -> Any:
        """Rows × the targets that no kept row covers."""
        pairs = _up_to(self._pairs, radius)[self._to_kept[self._targets] > radius]
        return sparse.csr_array(
            (np.ones(pairs.nnz, bool), pairs.indices, pairs.indptr), pairs.shape
        ).T.tocsr()

    def _next_radius(self, undecided: list[float]) -> float | None:
        """The median of the costs that may be the answer: above those put off, or else below."""
        certificate = self.certificate
        costs = np.append(self._costs, certificate.bound)
        costs = costs[
            (certificate.bound <= costs) & (costs < min(certificate.value, self._reached))
        ]
        undecided = [at for at in undecided if certificate.bound <= at <= costs.max()]
        above, below = max(undecided, default=-math.inf), min(undecided, default=-math.inf)
        for some in (costs[costs > above], costs[costs < below]):
            if len(some):
                return float(np.partition(some, len(some) // 2)[len(some) // 2])
        return None


def _up_to(pairs: Any, radius: float) -> Any:
    """Without the costs above `radius`. SciPy's own comparisons would lose those of zero."""
    staying = np.flatnonzero(pairs.data <= radius)
    parts = pairs.data[staying], pairs.indices[staying], np.searchsorted(staying, pairs.indptr)
    return sparse.csr_array(parts, pairs.shape)
