"""Solving the dual on a few working rows, and finding out which rows to work on."""

import numpy as np

from ..arrays import Floats, Ints, Mask
from . import ascent, memory
from .budget import WORK_AT_ONCE, Budget
from .pace import Pace
from .pricing import Pricing
from .program import Program, verdicts
from .start import Iterate, adapted, first_iterate

# A target's list reaches this many of its shares of a fee past its price.
MARGIN = 0.7
# A closed row is dropped after this many rounds. Any sooner, and it keeps coming back.
IDLE_ROUNDS = 3


def leading(cluster: Ints, score: Floats, count: int) -> Mask:
    """Which items are among the `count` highest scores of their cluster."""
    order = np.lexsort((-score, cluster))
    ranked = cluster[order]
    leads = np.empty(len(order), dtype=bool)
    leads[order] = np.arange(len(order)) - np.searchsorted(ranked, ranked) < count
    return leads


def _shuffled(count: int, rng: np.random.Generator) -> Ints:
    """An order for the sweeps. In a fixed one, prices can chase each other for ever."""
    run = min(1 + count // 3000, 32)  # Many targets go in runs, which memory serves faster.
    order = (run * rng.permutation(-(-count // run))[:, None] + np.arange(run)).ravel()
    return order[order < count].astype(np.uint32)


class Relaxation:
    """The dual's prices, with the few rows that matter to them.

    A round is some steps on the working rows' `lists`, then `price` (a look at other rows, which
    gives a bound and the rows worth adding), then `renew` (choose the working rows again).

    Attributes
    ----------
    rows, y, prices, share, fee : as in `Iterate`
    lists : per target, the working rows that cost less than its `cut`
    pricing : the loads and bounds that the prices have given
    needs_rows : whether the working rows are still too few to learn anything from
    is_full : whether rows that are needed did not fit
    """

    def __init__(self, program: Program, budget: Budget, start: Iterate | None) -> None:
        self.program, self.budget, self.rng = program, budget, np.random.default_rng(0)
        self.k = program.row_limit
        self.pricing, self.pace = Pricing(program, budget, self.rng), Pace()
        self.order = np.arange(len(program.weights), dtype=np.uint32)
        at = first_iterate(program, self.rng) if start is None else adapted(start, program)
        self.rows, self.y, self.prices, self.share, self.fee = at
        self.needs_rows = start is None
        self.is_full = False
        self._margin_in_shares, self._margin = MARGIN, MARGIN * self.share
        self._idle = np.zeros(len(self.rows), np.int64)
        # A first guess can be so high that its lists would not fit.
        paying = self.prices - self.share
        factor = memory.narrowing(
            program.problem, self.rows, paying, self.share + self._margin, 0.25
        )
        if factor < 1:
            self.prices = np.maximum(paying + factor * self.share, 0.0)
            self._margin *= factor
        self._list_pairs()

    def iterate(self) -> Iterate:
        return Iterate(self.rows, self.y.copy(), self.prices.copy(), self.share, self.fee)

    @property
    def common_fee(self) -> float:
        """What every row is charged beside its own fee, so that k rows open."""
        return 0.0 if self.k < 0 else self.fee

    @property
    def pinched(self) -> Mask:
        """The targets whose prices would rise if their lists were longer."""
        return (self.prices >= self.cut) & (self.cut < self.program.ceiling)

    def step(self) -> float:
        """For q=inf, move and `price` the prices; return the objective at the row maxima `y`."""
        if self.needs_rows:
            self.needs_rows = False
            self.price()
            self.renew()
        self._sweep()
        self.price()
        value, revenue = self.primal_value(self.y), float(self.program.weights @ self.prices)
        # The Lagrangian lies between the bound and the value, and splits their gap in two.
        surplus = (self.pricing.loads - self.program.fees)[self.rows]
        lagrangian = revenue - float(self.y @ surplus)
        bound = revenue - verdicts(surplus, self.k)[0]
        self.pace.adapt(lagrangian - bound, abs(value - lagrangian), abs(value - self.pricing.hope))
        return value

    def step_sizes(self, fees: Floats) -> tuple[Floats, Floats]:
        """The ascent's ρ for rows with these fees, and its damping."""
        share = self.share * self.program.weights.mean()
        return self.pace.step_sizes(fees + self.common_fee, self.fee, share)

    def primal_value(self, y: Floats) -> float:
        """For q=inf, the objective at row maxima `y`, if no target pays more than its cut."""
        cost = ascent.fill(*self.lists, self.program.weights, self.cut, y)[1]
        return cost + float(self.program.fees[self.rows] @ y)

    def price(self) -> None:
        self.pricing.glance(self.prices, self.rows, self.common_fee)

    def renew(self) -> bool:
        """Add overloaded rows, drop idle ones and list their pairs; False if no more would fit."""
        program, weights = self.program, self.program.weights
        reach, owner = ascent.describe(*self.lists, weights, self.prices, self.y)
        strain = self.pricing.loads / (program.fees + self.common_fee)
        is_tight = strain[self.rows] > (1.0 if self.pace.is_early else 0.997)
        self._idle = np.where((self.y > 0) | is_tight, 0, self._idle + 1)
        strain[self.rows] = 0
        added = self._newcomers(strain, owner[program.problem.home])
        pinched, staying = self.pinched, self._idle < IDLE_ROUNDS
        if not len(added) and not pinched.any() and 2 * np.count_nonzero(staying) > len(staying):
            return True
        size = np.maximum(reach[owner], weights.mean())
        fees = np.append(program.fees[self.rows], 0.0)[owner] + self.common_fee
        share = fees / (np.sqrt(size) if program.squared else size)
        self.share = np.where(owner < len(self.rows), share, self.share)
        # In many dimensions a little margin takes in nearly every row, to no purpose.
        if len(self.lists.row) > max(6 * reach.sum() / weights.mean(), 200_000):
            self._margin_in_shares = max(self._margin_in_shares / 2, MARGIN / 64)
        narrower = np.maximum(self._margin_in_shares * self.share, self._margin / 2)
        self._margin = np.where(pinched, 4 * self._margin, narrower)
        self._margin *= memory.narrowing(
            program.problem, self.rows[staying], self.prices, self._margin, 0.4
        )
        cut = self._next_cut()
        if len(memory.that_fit(program.problem, self.rows[staying], added, cut, 0.5)) < len(added):
            staying = self.y > 0
            added = memory.that_fit(program.problem, self.rows[staying], added, cut, 0.5)
            if not len(added):
                self.is_full = True
                return False
        self.rows = np.concatenate([self.rows[staying], added])
        self.y = np.concatenate([self.y[staying], np.zeros(len(added))])
        self._idle = np.concatenate([self._idle[staying], np.zeros(len(added), np.int64)])
        self._list_pairs()
        return True

    def _next_cut(self) -> Floats:
        return np.minimum(self.prices + self._margin, self.program.ceiling)

    def _list_pairs(self) -> None:
        problem, self.cut = self.program.problem, self._next_cut()
        self.lists = problem.below(self.rows, self.cut)
        self.budget.spend(12 * len(self.lists.row) + len(self.rows) * problem.costs.row_work)

    def _sweep(self) -> None:
        fees, common, period = self.program.fees[self.rows], self.common_fee, self.pace.period
        rho, damping = self.step_sizes(fees)
        self.order = _shuffled(len(self.order), self.rng)
        at_once = period * (1 + int(WORK_AT_ONCE / (2 * period * len(self.lists.row) + 1)))
        for done in range(0, self.pace.sweeps, at_once):
            common, visited = ascent.ascend(
                *self.lists, self.program.weights, self.cut, fees, rho, damping, self.prices,
                self.y, common, self.k, min(at_once, self.pace.sweeps - done), self.order, period,
            )  # fmt: skip
            self.budget.spend(1.5 * visited + 300_000)
            if self.budget.is_late:
                break
        if self.k >= 0:
            self.fee = max(common, self.fee / 10, 1e-200)

    def _newcomers(self, strain: Floats, cluster_of: Ints) -> Ints:
        """Each cluster's most overloaded rows, and a sample of the other overloaded ones.

        The most overloaded rows overall are all neighbours, so adding only those would stall.
        """
        violators = np.flatnonzero(strain > 1 + 1e-11)
        cluster = cluster_of[violators]
        leads = leading(cluster, strain[violators], 1)
        # Rows in no cluster compete for nothing yet, so many of them may come at once.
        unclaimed = np.count_nonzero(cluster == len(self.rows))
        count = np.count_nonzero(self.y) + 10
        if self.k < 0:
            count += min(unclaimed, 4 * count)
        sample = self.rng.permutation(violators[~leads])[:count]
        return np.concatenate([violators[leads], sample])
