"""One question about a problem (a λ or a k, and a norm), and an answer to it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.lists import Lists
from ..inputs.problem import Problem

# Relative differences below this are rounding, so a gap this small is a proof.
ROUNDING = 1e-10
# A z_ij below this is what is left of a zero after rounding.
DUST = 1e-11


class Program:
    """What is left to decide once kept, banned, free and repeated rows are settled.

        minimise  Σ_j w_j (Σ_i d_ij z_ij + cap_j · (1 − Σ_i z_ij)) + Σ_i fee_i ‖z_i‖

    or, given `k`, the first sum alone with at most `k` rows.

    Attributes
    ----------
    fees : (rows,) λ · row cost, 0 with `k`, and inf for a row that is not up for choice
    free_rows : rows that serve at no further charge
    k : how many rows may be chosen beside the kept ones, or None
    cap : (targets,) what a target pays without a chosen row: as an outlier, or to a free row
    best_row : (targets,) the cheapest row up for choice, wherever `cap` is above zero
    ceiling : (targets,) a finite `cap` that no optimal solution notices
    """

    def __init__(self, problem: Problem, lam: float, k: int | None, squared: bool) -> None:
        self.problem, self.weights, self.lam, self.squared = problem, problem.weights, lam, squared
        self.k = None if k is None else k - int(problem.kept.sum())
        paid = problem.kept & (not squared)  # For q=2 a kept row still pays by its norm.
        fees = np.where(paid, 0.0, lam * problem.row_costs)
        leader = _leaders(problem, fees)
        in_play = ~problem.banned & (leader == np.arange(problem.n_rows))
        free = in_play & (paid if k is not None else fees == 0)
        self.free_rows = np.flatnonzero(free)
        self.fees = np.where(in_play & ~free, fees, np.inf)
        self.best_row = leader[problem.best_row]
        self.cap = problem.outlier_costs - problem.floor
        if len(self.free_rows):
            self.cap = np.minimum(self.cap, problem.nearest(self.free_rows)[0])
        self.cap[self.weights == 0] = 0.0
        self.ceiling = np.minimum(self.cap, self._unreachable_prices())

    @property
    def row_limit(self) -> int:
        """`k` as kernels take it: negative if the number of rows is free."""
        return -1 if self.k is None else self.k

    @cached_property
    def typical_fee(self) -> float:
        return float(np.median(self.fees[self.fees < np.inf]))

    @property
    def is_settled(self) -> bool:
        """Whether choosing no further row is optimal, as nothing is left to choose or to gain."""
        return self.k == 0 or not self.cap.any() or not (self.fees < np.inf).any()

    def settled(self) -> "Answer":
        """The answer that chooses no further row, for a program that `is_settled`."""
        answer = self.evaluate(np.empty(0, np.int64))
        answer.bound = answer.value
        return answer

    def evaluate(self, rows: Ints) -> "Answer":
        """The 0/1 solution that sends each target to its cheapest of `rows`."""
        cheapest, owner = self.problem.nearest(rows)
        cost = float(self.weights @ np.minimum(cheapest, self.cap))
        if not self.squared:
            return Answer(rows, cost, float(self.fees[rows].sum()))
        # Where a tie goes changes the norms, so this Z is spelled out.
        served = np.flatnonzero(cheapest < self.cap)
        return self._answer(cost, np.ones(len(served)), rows[owner[served]], served)

    def completed(self, rows: Ints) -> Ints:
        """These rows, and the best row of each target that none of them can serve sensibly."""
        stranded = np.minimum(self.problem.nearest(rows)[0], self.cap) > self.ceiling
        return np.union1d(rows, self.best_row[stranded])

    def blend(self, rows: Ints, lists: Lists, cut: Floats, mass: Floats) -> "Answer":
        """The solution with this mass on each listed pair of `rows`, made feasible.

        Mass that is missing from a column goes to its cheapest row in use, or to its cap.
        """
        used = mass > DUST
        row, target = rows[lists.row[used]], lists.targets()[used]
        mass, cost = mass[used], lists.cost[used]
        total = np.bincount(target, mass, len(cut))
        scale = np.where(total > 1 - 100 * DUST, total, 1.0)
        mass, missing = mass / scale[target], 1 - total / scale
        short = np.flatnonzero((missing > 0) & (cut < self.cap))
        if len(short):
            support = np.unique(row)
            cheapest, owner = (part[short] for part in self.problem.nearest(support))
            stranded = np.minimum(cheapest, self.cap[short]) > self.ceiling[short]
            server = np.where(stranded, self.best_row[short], np.append(support, -1)[owner])
            cheapest[stranded] = 0.0
            served = cheapest < self.cap[short]
            short = short[served]
            row, target = np.append(row, server[served]), np.append(target, short)
            mass, cost = np.append(mass, missing[short]), np.append(cost, cheapest[served])
            missing[short] = 0.0
        capped = missing > 0
        paid = self.weights[target] @ (mass * cost)
        paid += self.weights[capped] @ (missing[capped] * self.cap[capped])
        return self._answer(float(paid), mass, row, target)

    def _answer(self, cost: float, mass: Floats, row: Ints, target: Ints) -> "Answer":
        Z = sparse.csr_array((mass, (row, target)), shape=self.problem.costs.shape)
        norms = row_norms(Z, self.weights, self.squared)
        support = np.flatnonzero(norms)
        return Answer(support, cost, float(self.fees[support] @ norms[support]), Z)

    def loads(self, prices: Floats, rows: Ints | None = None) -> Floats:
        loads = self.problem.loads(prices, squared=self.squared, rows=rows)
        return np.sqrt(loads) if self.squared else loads

    def bound(self, prices: Floats, loads: Floats) -> float:
        """A lower bound on the optimum from any prices within `ceiling`, and their loads."""
        revenue = float(self.weights @ prices)
        if self.k is not None:
            return revenue - verdicts(loads - self.fees, self.k)[0]
        # Loads are convex in the prices, so shrinking the prices shrinks them at least as much.
        shrunk = revenue / max(1.0, float(np.max(loads / self.fees)))
        if self.squared:
            return shrunk
        return max(shrunk, revenue - float(np.maximum(loads - self.fees, 0).sum()))

    def _unreachable_prices(self) -> Floats:
        """Prices at which a target would rather pay for its best row all by itself."""
        weights = np.where(self.weights > 0, self.weights, 1.0)
        if self.k is None:
            return 2 * self.fees[self.best_row] / (np.sqrt(weights) if self.squared else weights)
        worst = self.weights @ np.where(self.cap < np.inf, self.cap, self.problem.dearest)
        return (2 * worst or 1.0) / weights


@dataclass
class Answer:
    """A feasible solution. Without `Z`, each target goes to its cheapest of `rows`.

    What a column of `Z` lacks goes to that target's cap.
    """

    rows: Ints
    cost: float
    penalty: float
    Z: Any = None
    bound: float = 0.0
    start: Any = field(default=None, repr=False)  # From which a nearby program solves quickly.

    @property
    def value(self) -> float:
        return self.cost + self.penalty

    def is_within(self, tol: float, bound: float) -> bool:
        return self.value < np.inf and self.value - bound <= max(tol, ROUNDING) * self.value


def row_norms(Z: Any, weights: Floats, squared: bool) -> Floats:
    """‖z_i‖ for every row of a CSR matrix, as if each column stood there `weights` times."""
    row = np.repeat(np.arange(Z.shape[0]), np.diff(Z.indptr))
    if squared:
        return np.sqrt(np.bincount(row, weights[Z.indices] * Z.data**2, Z.shape[0]))
    norms = np.zeros(Z.shape[0])
    np.maximum.at(norms, row, Z.data * (weights[Z.indices] > 0))
    return norms


def verdicts(surplus: Floats, k: int) -> tuple[float, Floats, Floats]:
    """What the rows' surpluses, load − fee, take off the bound Σ w_j u_j.

    That is the sum of the positive ones or, if `k` is not negative, of the `k` largest. Also,
    per row, how much less it would be with that row forced open, and forced closed.
    """
    last_in = first_out = 0.0
    if 0 < k < len(surplus):
        first_out, last_in = np.maximum(np.partition(surplus, (-k - 1, -k))[-k - 1 :][:2], 0.0)
    if_closed = np.maximum(surplus - first_out, 0.0)
    return float(if_closed.sum() + k * first_out), np.maximum(last_in - surplus, 0.0), if_closed


def _leaders(problem: Problem, fees: Floats) -> Ints:
    """Per row, the one that speaks for all rows identical to it: cheapest, kept, then first."""
    twin = problem.costs.survey.twin
    if (twin == np.arange(len(twin))).all():
        return twin
    worst_first = np.lexsort((~problem.kept, fees, problem.banned))[::-1]
    leader = np.empty_like(twin)
    leader[twin[worst_first]] = worst_first  # Of repeated indices, numpy assigns the last.
    return leader[twin]
