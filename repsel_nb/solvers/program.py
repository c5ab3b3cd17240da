"""One question about a problem (a λ or a k, and a norm), and a feasible answer to it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..costs.lists import Lists
from ..inputs.problem import Problem
from .quotas import Quotas

# A column of Z that is this close to a sum of 1 is scaled to it.
NEGLIGIBLE_MASS = 1e-9


@dataclass
class Answer:
    """A feasible solution. What a column of `Z` lacks goes to that target's fallback."""

    rows: Ints
    cost: float
    penalty: float
    Z: Any = None  # None if each target goes to its cheapest of `rows`
    paying: Any = None  # for a 0/1 answer, each target's cost
    owner: Any = None  # and the position of its cheapest of `rows`

    @property
    def value(self) -> float:
        return self.cost + self.penalty


class Program:
    """What is left to decide once kept, banned, free and repeated rows are settled.

        minimise  Σ_j w_j (Σ_i d_ij z_ij + fallback_j · (1 − Σ_i z_ij)) + Σ_i f_i ‖z_i‖

    over all sets of rows, those of at most `k`, or those that `quotas` allow.

    Attributes
    ----------
    opening_costs : (rows,) f_i = λ · row cost; inf for a row not up for choice
    free_rows : rows that serve at no further charge
    k : how many rows may be chosen beside the kept ones; negative if any number may
    quotas : on the rows beside the kept ones, or None. `k` with row costs is a quota too, since
        fewer rows cannot then be filled up for nothing.
    fallback : (targets,) what a target pays without a chosen row: as an outlier, or to a free row
    best_row : (targets,) the cheapest row up for choice, wherever `fallback` is above zero
    cap : (targets,) a finite price that no optimal solution has a target pay
    divisors : (targets,) the weights, with 1 for 0
    """

    def __init__(self, problem: Problem, lam: float, k: int | None, squared: bool) -> None:
        self.problem, self.weights, self.lam, self.squared = problem, problem.weights, lam, squared
        self.k = -1 if k is None else k - int(problem.kept.sum())
        self.divisors = np.where(self.weights > 0, self.weights, 1.0)
        # Lowering a cost to this keeps every sum finite, and every bound true.
        largest = np.finfo(float).max / (8 * sum(problem.costs.shape))
        paid = problem.kept & (not squared)  # For q=2 a kept row still pays by its norm.
        dearest = largest / (max(np.sqrt(self.weights.sum()), 1.0) if squared else 1.0)
        opening_costs = np.where(paid, 0.0, np.minimum(lam * problem.row_costs, dearest))
        self.quotas = _quotas(problem, self.k)
        # A quota may need a repeated row, or have no room for one that costs nothing.
        is_counted = k is not None or self.quotas is not None
        leader = np.arange(problem.n_rows) if self.quotas else _leaders(problem, opening_costs)
        in_play = ~problem.banned & (leader == np.arange(problem.n_rows))
        free = in_play & (paid if is_counted else opening_costs == 0)
        self.free_rows = np.flatnonzero(free)
        self.is_choosable = in_play & ~free
        self.opening_costs = np.where(self.is_choosable, opening_costs, np.inf)
        self.best_row = leader[problem.best_row]

        self.fallback = np.where(self.weights > 0, problem.outlier_costs - problem.floor, 0.0)
        if len(self.free_rows):
            self.fallback = np.minimum(self.fallback, problem.nearest(self.free_rows)[0])
        self.cap = np.minimum(self.fallback, largest / np.maximum(self.weights, 1.0))
        if not is_counted:  # At half this price, a target would pay for its best row all by itself.
            norms = np.sqrt(self.divisors) if squared else self.divisors
            self.cap = np.minimum(self.cap, 2 * self.opening_costs[self.best_row] / norms)
        else:
            overflows = problem.costs.survey.highest - problem.floor > self.cap
            self.fallback = np.where(overflows | (self.fallback < np.inf), self.cap, np.inf)

    @property
    def is_settled(self) -> bool:
        """Whether choosing no further row is optimal, as nothing is left to choose or to gain."""
        has_gain = self.fallback.any() or self.quotas is not None
        return self.k == 0 or not has_gain or not self.is_choosable.any()

    def loads(self, prices: Floats, rows: Ints | None = None) -> Floats:
        """No less than each row's load, and exactly that for a row whose pairs have been listed."""
        costs, floor = self.problem.costs, self.problem.floor
        loads = costs.loads_at_most(floor, prices, self.weights, self.squared, rows)
        return np.sqrt(loads) if self.squared else loads

    def evaluate(self, rows: Ints) -> Answer:
        """The 0/1 solution that sends each target to its cheapest of `rows`.

        Its value is infinite if it breaks a quota.
        """
        cheapest, owner = self.problem.nearest(rows)
        paying = np.minimum(cheapest, self.fallback)
        cost = float(self.weights @ paying)
        if self.quotas and not self.quotas.allow(rows):
            cost = np.inf
        if not self.squared:
            return Answer(rows, cost, float(self.opening_costs[rows].sum()), None, paying, owner)
        # Where a tie goes changes the norms, so this Z is spelled out.
        served = np.flatnonzero(cheapest < self.fallback)
        answer = self._answer(cost, np.ones(len(served)), rows[owner[served]], served)
        answer.paying, answer.owner = (
            paying,
            np.searchsorted(answer.rows, np.append(rows, 0)[owner]),
        )
        return answer

    def completed(self, rows: Ints) -> Answer:
        """`evaluate`, and without `k` also the best row of each target that pays past its cap.

        Under quotas, as many of `rows` as they allow, and the cheapest others that they need.
        """
        if self.quotas:
            shuffled = np.random.default_rng(0).permutation(self.problem.n_rows)
            rank = np.argsort(np.lexsort((shuffled, self.opening_costs))).astype(float)
            rank[rows] -= len(rank)
            return self.evaluate(np.flatnonzero(self.quotas.cheapest(rank)))
        answer = self.evaluate(rows)
        stranded = answer.paying > self.cap
        if self.k >= 0 or not stranded.any():
            return answer
        return self.evaluate(np.union1d(rows, self.best_row[stranded]))

    def repriced(self, answer: Answer) -> Answer:
        """The answer of a program that differs from this one only in λ."""
        norms = np.ones(len(answer.rows))
        if answer.Z is not None:
            norms = row_norms(answer.Z, self.weights, self.squared)[answer.rows]
        return replace(answer, penalty=float(self.opening_costs[answer.rows] @ norms))

    def blend(self, rows: Ints, lists: Lists, cut: Floats, mass: Floats) -> Answer:
        """The solution with this mass on each listed pair of `rows`, made feasible.

        Mass that is missing from a column goes to its cheapest row in use, or to its fallback.
        """
        used = mass > NEGLIGIBLE_MASS / 100
        row, target = rows[lists.row[used]], lists.targets()[used]
        mass, cost = mass[used], lists.cost[used]
        total = np.bincount(target, mass, len(self.weights))
        scale = np.where(total > 1 - NEGLIGIBLE_MASS, total, 1.0)
        mass, missing = mass / scale[target], 1 - total / scale
        short = np.flatnonzero((missing > 0) & (cut < self.fallback))
        if len(short):
            support = np.unique(row)
            cheapest, owner = (part[short] for part in self.problem.nearest(support))
            stranded = np.minimum(cheapest, self.fallback[short]) > self.cap[short]
            server = np.where(stranded, self.best_row[short], np.append(support, -1)[owner])
            cheapest[stranded] = 0.0
            served = cheapest < self.fallback[short]
            short = short[served]
            row, target = np.append(row, server[served]), np.append(target, short)
            mass, cost = np.append(mass, missing[short]), np.append(cost, cheapest[served])
            missing[short] = 0.0
        left = missing > 0
        paid = self.weights[target] @ (mass * cost)
        paid += self.weights[left] @ (missing[left] * self.fallback[left])
        return self._answer(float(paid), mass, row, target)

    def _answer(self, cost: float, mass: Floats, row: Ints, target: Ints) -> Answer:
        Z = sparse.csr_array((mass, (row, target)), shape=self.problem.costs.shape)
        norms = row_norms(Z, self.weights, self.squared)
        support = np.flatnonzero(norms)
        return Answer(support, cost, float(self.opening_costs[support] @ norms[support]), Z)


def row_norms(Z: Any, weights: Floats, squared: bool) -> Floats:
    """‖z_i‖ for every row of a CSR matrix, as if each column stood there `weights` times."""
    row = np.repeat(np.arange(Z.shape[0]), np.diff(Z.indptr))
    if squared:
        return np.sqrt(np.bincount(row, weights[Z.indices] * Z.data**2, Z.shape[0]))
    norms = np.zeros(Z.shape[0])
    np.maximum.at(norms, row, Z.data * (weights[Z.indices] > 0))
    return norms


def _quotas(problem: Problem, k: int) -> Quotas | None:
    """Rows that are not up for choice form a last group, of which none may be chosen."""
    if problem.quotas:
        codes, _, least, most = problem.quotas
    elif k >= 0 and problem.has_row_costs:
        codes, least, most = np.zeros(problem.n_rows, np.int64), *np.array([[0], [problem.n_rows]])
    else:
        return None
    group = np.where(problem.kept | problem.banned, len(least), codes)
    kept = np.bincount(codes[problem.kept], minlength=len(least))
    return Quotas(group, np.append(np.maximum(least - kept, 0), 0), np.append(most - kept, 0), k)


def _leaders(problem: Problem, opening_costs: Floats) -> Ints:
    """Per row, the one that speaks for all rows identical to it: cheapest, kept, then first."""
    twin = problem.costs.survey.twin
    if (twin == np.arange(len(twin))).all():
        return twin
    worst_first = np.lexsort((~problem.kept, opening_costs, problem.banned))[::-1]
    leader = np.empty_like(twin)
    leader[twin[worst_first]] = worst_first  # Of repeated indices, numpy assigns the last.
    return leader[twin]
