"""The proof. No other module creates or raises a lower bound.

Give target j a price u_j, between 0 and its fallback, and call

    load_i = Σ_j w_j (u_j − d_ij)₊        (for q=2, the 2-norm of the same savings)

the load of row i. A target pays at least its price less its savings, so the rows S cost at least
Σ_j w_j u_j − Σ_{i ∈ S} (load_i − f_i). The least of this over all S is the Lagrangian bound.
A count or quotas only change which S there are.

It holds for any prices, so no heuristic can make it false. Nor can rounding: prices and opening
costs count for less, and loads for more, by the most that their sums can be in error.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .program import Answer, Program
from .quotas import Quotas

# An answer is called optimal if none can be better by this share of its value.
PRECISION = 1e-10
# The most that the error of a computed floor may add to that share.
FLOOR_PRECISION = 1e-8
UNIT_ROUNDOFF, SMALLEST = math.ulp(1.0) / 2, math.ulp(0.0)
CLOSED, FREE, OPEN = 0, 1, 2


class Lagrangian(NamedTuple):
    bound: float
    margin: float  # about how much of it was given up to rounding
    if_open: Floats  # per row, a bound on the solutions that choose it
    if_closed: Floats  # and on those that do not


@dataclass
class Branch:
    """The solutions that choose the OPEN ones of `rows`, and no others but FREE ones."""

    rows: Ints
    status: Ints
    bound: float
    margin: float = 0.0


class Certificate:
    """The best answer so far (the incumbent), and the best lower bound.

    With `threshold`, it is enough to know whether the optimum is above that whole number.

    Attributes
    ----------
    cap : (targets,) at this price, one target alone would pay twice the incumbent's value
    prices, loads, priced_bound : the best prices so far, their loads, and their bound
    """

    def __init__(
        self, program: Program, tol: float, is_binary: bool, threshold: int | None = None
    ) -> None:
        problem = program.problem
        self.program, self.tol, self.is_binary, self.threshold = program, tol, is_binary, threshold
        self.answer, self.cap = Answer(np.empty(0, np.int64), math.inf, 0.0), program.cap
        self.prices, self.loads = np.zeros(problem.n_targets), np.zeros(problem.n_rows)
        self.priced_bound = self._bound = 0.0
        self._is_whole = is_binary and _has_whole_values(program)
        # A sum of n terms of one sign is within n roundings of the truth, in any order.
        summing = (problem.n_rows + problem.n_targets + 8) * UNIT_ROUNDOFF
        self._precision = max(PRECISION, 20 * summing)
        # A computed cost has an error of its own, which is relative to its floor too.
        costs = problem.costs
        self._error = summing + (0.0 if costs.is_exact else costs.resolution)
        self._floor = 0.0 if costs.is_exact else float(problem.weights @ np.abs(problem.floor))

    @property
    def value(self) -> float:
        return self.answer.value

    @property
    def bound(self) -> float:
        return self._bound

    @property
    def gap(self) -> float:
        return 1 - self._bound / self.value if self.value else 0.0

    @property
    def cutoff(self) -> float:
        """A bound this high shows that no answer is better than the incumbent."""
        cutoff = (
            self.value - self._resolvable(self.value) / 2 if self.value < math.inf else math.inf
        )
        return min(cutoff, math.nextafter(self.value - 1, math.inf)) if self._is_whole else cutoff

    @property
    def goal(self) -> float:
        """A bound this high ends the search."""
        if self.threshold is not None:
            return self.threshold + PRECISION if self.value > self.threshold else -math.inf
        return min(self.cutoff, self.goal_for(self.value))

    @property
    def is_met(self) -> bool:
        return self._bound >= self.goal

    def goal_for(self, value: float) -> float:
        """The bound at which an answer of this value is within `tol`."""
        return value * (1 - max(self.tol - self._precision, self._precision) / (1 + PRECISION))

    def offer(self, answer: Answer, *, is_tidier: bool = False) -> None:
        """Take this answer if it is better, or if it is tidier and good enough."""
        if answer.value < self.value or (is_tidier and self._bound >= self.goal_for(answer.value)):
            self._check(self._bound, answer.value)
            self.answer = answer
            self.cap = np.minimum(self.program.cap, 2 * answer.value / self.program.divisors)

    def offer_rows(self, rows: Ints) -> None:
        rows = np.sort(rows)
        if self.value == math.inf or not np.array_equal(rows, self.answer.rows):
            self.offer(self.program.evaluate(rows))

    def offer_prices(self, prices: Floats, loads: Floats) -> None:
        """Take these prices if they prove more."""
        bound = self.bound_from(prices, loads)
        if bound > self.priced_bound:
            self.prices, self.loads, self.priced_bound = prices, loads, bound
            self._raise_to(bound)

    def bound_from(self, prices: Floats, loads: Floats) -> float:
        """What these prices prove if these are their loads: nothing, if one of those is NaN."""
        program = self.program
        if np.isnan(loads).any():
            return 0.0
        bound = 0.0
        if not program.squared:
            bound = self._at_root(prices, loads).bound
        if program.k < 0 and not program.quotas:
            # Loads are convex in the prices, so dividing the prices divides them at least as much.
            overload = np.max(self._at_most(prices, loads) / program.opening_costs, initial=1.0)
            bound = max(bound, self._revenue(prices) / overload * (1 - self._error))
        return float(bound) if 0 < bound < math.inf else 0.0

    def offer_chord(self, lower: tuple[float, float], upper: tuple[float, float]) -> None:
        """Take earlier certificates' bounds, each with its λ, from either side of this one.

        The optimum is concave in λ, so it lies above their chord.
        """
        (low, low_bound), (high, high_bound), lam = lower, upper, self.program.lam
        if low == high:
            self._raise_to(max(low_bound, high_bound))
        else:
            chord = (high - lam) / (high - low) * low_bound + (lam - low) / (
                high - low
            ) * high_bound
            self._raise_to(chord * (1 - self._error))

    def root(self) -> Branch:
        """All solutions that can beat the incumbent. Reduced costs rule out the other rows."""
        at = self._at_root(self.prices, self.loads)
        rows = np.flatnonzero(self.program.is_choosable & ~(at.if_open >= self.cutoff))
        # Rounded up, the bound would hide what a split gains until that came to a whole unit.
        is_rounded = self._is_whole and self._bound < self.priced_bound + 1
        bound = min(self.priced_bound, self._bound) if is_rounded else self._bound
        return Branch(rows, np.full(len(rows), FREE, np.int8), bound)

    def tighten(self, branch: Branch, prices: Floats, loads: Floats) -> None:
        """Raise a branch's bound, and fix the rows that reduced costs decide.

        No price may be above its target's cost for an OPEN row.
        """
        is_open, free = branch.status == OPEN, np.flatnonzero(branch.status == FREE)
        opening_costs = self.program.opening_costs[branch.rows]
        k = self.program.k - int(is_open.sum()) if self.program.k >= 0 else -1
        paid = float(opening_costs @ is_open)
        quotas = self.quotas_in(branch)
        at = self._lagrangian(prices, loads[free], opening_costs[free], k, quotas, paid)
        if branch.bound < at.bound < math.inf:
            branch.bound, branch.margin = at.bound, at.margin
        if at.bound < self.cutoff:
            branch.status[free[at.if_open >= self.cutoff]] = CLOSED
            branch.status[free[at.if_closed >= self.cutoff]] = OPEN

    def quotas_in(self, branch: Branch) -> Quotas | None:
        """What the quotas ask of a branch's FREE rows."""
        rows, status, quotas = branch.rows, branch.status, self.program.quotas
        return quotas.among(rows[status == FREE], rows[status == OPEN]) if quotas else None

    def close_if_decided(self, branch: Branch) -> None:
        """Once a branch's only solution has been offered, nothing in it can beat the incumbent."""
        is_open, quotas = branch.status == OPEN, self.quotas_in(branch)
        if quotas and not quotas.is_possible:
            branch.bound = math.inf
        elif is_open.sum() == self.program.k or not (branch.status == FREE).any():
            self.offer_rows(branch.rows[is_open])
            branch.bound = math.inf

    def is_fathomed(self, branch: Branch) -> bool:
        """Whether a branch has reached the goal, or come as near as rounding lets it."""
        return branch.bound >= min(self.goal, self.value - 2 * branch.margin)

    def offer_branches(self, branches: Iterable[Branch]) -> None:
        """Take the lowest bound of the branches into which `root` has been split."""
        self._raise_to(min([self.cutoff, *(branch.bound for branch in branches)]))

    def try_each_row(self) -> None:
        """With at most one row to choose, offer all that `root` leaves. None is then better."""
        if self.program.k == 1 and self._bound < self.cutoff:
            for row in self.root().rows:
                self.offer_rows(np.array([row]))
        if self.program.k == 1 or self.program.is_settled:
            self._raise_to(self.cutoff)

    def reported_bound(self, value: float, constant: float) -> float:
        """The bound for a finished answer of this value, which includes `constant`."""
        bound = self._bound + constant * (1 - self._error)
        self._check(bound, value)
        return value if value - bound <= self._resolvable(value) else bound

    def _at_root(self, prices: Floats, loads: Floats) -> Lagrangian:
        program = self.program
        return self._lagrangian(prices, loads, program.opening_costs, program.k, program.quotas)

    def _lagrangian(
        self, prices: Floats, loads: Floats, opening_costs: Floats, k: int, quotas: Quotas | None,
        paid: float = 0.0,
    ) -> Lagrangian:  # fmt: skip
        """Open every row of negative reduced cost, the lowest k, or the lowest within quotas."""
        revenue = self._revenue(prices) + paid * (1 - self._error)
        reduced_costs = opening_costs * (1 - self._error) - self._at_most(prices, loads)
        margin = self._error * (4 * revenue + self._floor)
        if quotas:
            is_open = quotas.cheapest(reduced_costs)
            bound = float(revenue + reduced_costs[is_open].sum())
            leaving, entering = quotas.exchanges(reduced_costs, is_open)
            if_open = bound + np.where(is_open, 0.0, reduced_costs - leaving)
            if_closed = bound + np.where(is_open, entering - reduced_costs, 0.0)
            margin += 4 * self._error * opening_costs[is_open].sum()
            return Lagrangian(bound, margin, if_open, if_closed)
        last_in = first_out = 0.0
        if 0 < k < len(loads):
            last_in, first_out = np.minimum(
                np.partition(reduced_costs, (k - 1, k))[k - 1 : k + 1], 0
            )
        if_closed = np.maximum(first_out - reduced_costs, 0.0)
        bound = float(revenue + k * first_out - if_closed.sum())
        if_open = np.maximum(reduced_costs - last_in, 0.0)
        return Lagrangian(bound, margin, bound + if_open, bound + if_closed)

    def _revenue(self, prices: Floats) -> float:
        """No more than Σ_j w_j u_j. It pays for the error of the subtractions from it, too."""
        revenue = self.program.weights @ np.minimum(prices, self.program.fallback)
        errors = self._error * (2 * revenue + self._floor) + len(prices) * SMALLEST
        return float(revenue - errors)

    def _at_most(self, prices: Floats, loads: Floats) -> Floats:
        """No less than the true loads, although a product in them may have underflowed."""
        if not self.program.squared:
            return loads * (1 + self._error) + len(prices) * SMALLEST
        lost = SMALLEST * (len(prices) + self.program.weights.sum() + prices.sum())
        return loads * (1 + self._error) + math.sqrt(lost)

    def _resolvable(self, value: float) -> float:
        return self._precision * value + min(4 * self._error * self._floor, FLOOR_PRECISION * value)

    def _raise_to(self, bound: float) -> None:
        """Where all values are whole numbers, so is the optimum."""
        bound = float(np.ceil(bound)) if self._is_whole else bound
        self._check(bound, self.value)
        self._bound = max(self._bound, bound)

    def _check(self, bound: float, value: float) -> None:
        if bound > value + self._resolvable(value) + 4 * self._error * self._floor:
            raise RuntimeError(
                f"Internal error: the lower bound {bound!r} is above the value {value!r} of a "
                "feasible answer. Unless the dissimilarities changed during the call, please "
                "report this with the input."
            )


class CoverCertificate:
    """The best cover so far, and a lower bound that it takes from the certificates of parts.

    The value is the cover's cost, or its radius. None is below `floor`, which needs no proof.
    With `threshold`, it is enough to know whether the optimum is above that.
    """

    def __init__(self, tol: float, floor: float = 0.0, threshold: int | None = None) -> None:
        self.tol, self.floor, self.threshold = tol, floor, threshold
        self.rows, self.value, self._bound = np.empty(0, np.int64), math.inf, floor

    @property
    def bound(self) -> float:
        is_proved = self.value - self._bound <= PRECISION * (self._bound - self.floor)
        return self.value if is_proved else self._bound

    @property
    def gap(self) -> float:
        return (
            1 - (self.bound - self.floor) / (self.value - self.floor)
            if self.bound < self.value
            else 0.0
        )

    @property
    def is_refuted(self) -> bool:
        return self.threshold is not None and self.bound > self.threshold

    @property
    def is_met(self) -> bool:
        if self.threshold is None:
            return self.gap <= self.tol
        return self.is_refuted or self.value <= self.threshold

    def offer(self, rows: Ints, value: float) -> None:
        if value < self.value:
            self.rows, self.value = np.sort(rows), value

    def offer_parts(self, paid: float, parts: Iterable[Certificate]) -> None:
        """Beside rows that cost `paid`, every cover must cover these parts, which share no row."""
        bounds = (part.reported_bound(part.value, 0.0) for part in parts)
        self._bound = max(self._bound, math.fsum([paid, *bounds]))

    def offer_relaxation(self, some_targets: "CoverCertificate") -> None:
        """Covering all targets costs no less than covering some."""
        self._bound = max(self._bound, some_targets.bound)

    def offer_radius(self, decision: "CoverCertificate", next_cost: float) -> None:
        """If some targets need too many rows within a radius, so they do up to their next cost."""
        if decision.is_refuted:
            self._bound = max(self._bound, next_cost)


def _has_whole_values(program: Program) -> bool:
    parts = (program.weights, program.opening_costs, program.fallback, program.problem.floor)
    return all((part == np.rint(part)).all() for part in parts) and program.problem.costs.is_whole
