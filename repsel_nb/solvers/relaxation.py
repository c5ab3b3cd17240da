"""Solving the dual on a few working rows, and finding out which rows to work on."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints, Mask
from . import ascent
from .pricing import Pricing
from .program import Budget, Program, verdicts

P = dict(
    rho=4.0,
    damp=0.01,
    sweeps=20,
    slack=0.7,
    per=1,
    sample=1.0,
    idle=3,
    minsample=10,
    keepnear=0.003,
    bal=2.0,
    pw=0.25,
    rmax=100,
    rmin=0.5,
    up=1.4,
    pool=2.0,
    late=8,
    latesweeps=48,
    early=2,
    window=6,
)


class Iterate(NamedTuple):
    """A point on the way to the optimum, from which any nearby program can start."""

    rows: Ints  # the working rows
    y: Floats  # per working row, the norm of its row of Z
    prices: Floats
    share: Floats  # per target, about its part of one row's fee
    fee: float  # a typical row's fee; with k, the fee at which k rows open


def first_iterate(program: Program, rng: np.random.Generator) -> Iterate:
    """Open rows in growing batches near the targets that pay most, while that is worth it."""
    problem, weights = program.problem, program.weights
    paying = np.minimum(program.cap, 2 * problem.dearest or 1.0)
    if program.k is None:
        paying = np.minimum(program.cap, program.ceiling / 2)
    owner, rows = np.full(problem.n_targets, -1), np.empty(0, np.int64)
    wanted = problem.n_rows if program.k is None else program.k
    gain = 0.0
    while len(rows) < wanted and (stakes := weights * paying).any():
        count = min(max(1, len(rows)), wanted - len(rows), np.count_nonzero(stakes))
        race = stakes / rng.exponential(size=len(stakes))  # A weighted sample, without repeats.
        batch = np.unique(program.best_row[np.argpartition(race, -count)[-count:]])
        cheapest, position = problem.nearest(batch)
        better = cheapest < paying
        if not better.any():
            break
        gain = weights[better] @ (paying - cheapest)[better] / len(batch)
        paying, owner = np.minimum(paying, cheapest), np.where(better, len(rows) + position, owner)
        rows = np.append(rows, batch)
        norm = np.sqrt(weights[better].sum() / len(batch)) if program.squared else 1.0
        if program.k is None and len(rows) > 1 and gain < 1.5 * program.fees[batch].mean() * norm:
            break
    sizes = np.bincount(owner + 1, weights, len(rows) + 1)
    size = np.where(owner >= 0, sizes[owner + 1], weights.mean())
    size = np.maximum(size, weights[weights > 0].min())
    if program.k is None:
        fee, fees = program.typical_fee, program.fees[np.append(rows, program.best_row[0])[owner]]
        fees = np.where(owner >= 0, fees, fee)
    else:
        fees = fee = min(gain, weights @ paying / max(len(rows), 1) or gain) / 2 or 1.0
    share = fees / (np.sqrt(size) if program.squared else size)
    prices = np.minimum(paying + share * (owner >= 0), program.ceiling)
    y = np.sqrt(sizes[1:]) if program.squared else np.ones(len(rows))
    rows, first = np.unique(rows, return_index=True)
    return Iterate(rows, y[first], prices, share, fee)


def adapted(start: Iterate, program: Program) -> Iterate:
    """Another program's iterate, moved to this one's fee, rows and caps."""
    ratio = 1.0 if program.k is not None else program.typical_fee / start.fee
    usable = program.fees[start.rows] < np.inf
    prices = np.clip(start.prices + (ratio - 1) * start.share, 0.0, program.ceiling)
    return Iterate(
        start.rows[usable], start.y[usable], prices, ratio * start.share, ratio * start.fee
    )


def leading(cluster: Ints, score: Floats, count: int) -> Mask:
    """Which items are among the `count` highest scores of their cluster."""
    order = np.lexsort((-score, cluster))
    ranked = cluster[order]
    leads = np.empty(len(order), dtype=bool)
    leads[order] = np.arange(len(order)) - np.searchsorted(ranked, ranked) < count
    return leads


class Relaxation:
    """The dual's prices, with the few rows that matter to them.

    A round is `renew` (choose the working rows), some steps on their `lists`, and `price`
    (one pass over all rows, which gives a bound and the rows worth adding).

    Attributes
    ----------
    lists : per target, the working rows that cost less than its `cut`
    pricing : the loads and bounds that the prices have given
    """

    def __init__(self, program: Program, budget: Budget, start: Iterate | None) -> None:
        self.program, self.budget, self.rng = program, budget, np.random.default_rng(0)
        self.pricing = Pricing(program, budget, self.rng)
        self.order = np.arange(len(program.weights), dtype=np.uint32)
        self.stiffness, self.rounds, self.stalls = P["rho"], 0, 0
        self._gaps: list[float] = []
        at = first_iterate(program, self.rng) if start is None else adapted(start, program)
        self.rows, self.y, self.prices = at.rows, at.y, at.prices
        self.share, self.fee = at.share, at.fee
        self.margin = P["slack"] * self.share
        self.idle = np.zeros(len(self.rows), np.int64)
        self.list_pairs()
        self._is_cold = start is None

    def iterate(self) -> Iterate:
        return Iterate(self.rows, self.y.copy(), self.prices.copy(), self.share, self.fee)

    @property
    def k(self) -> int:
        """The number of rows as kernels take it: negative if it is free."""
        return -1 if self.program.k is None else self.program.k

    @property
    def period(self) -> int:
        """Sweeps per move of y. More are slower but steadier, which many tied costs need."""
        return P["early"] if self.rounds <= P["late"] else 2 ** min(1 + self.stalls, 3)

    @property
    def pinched(self) -> Floats:
        """The targets whose prices would rise if their lists were longer."""
        return (self.prices >= self.cut) & (self.cut < self.program.ceiling)

    def list_pairs(self) -> None:
        self.cut = np.minimum(self.prices + self.margin, self.program.ceiling)
        self.lists = self.program.problem.below(self.rows, self.cut)
        self.budget.spend(
            12 * len(self.lists.row) + len(self.rows) * self.program.problem.costs.row_work
        )

    def step(self) -> float:
        """For q=inf, move and `price` the prices; return the objective at the row maxima `y`."""
        if self._is_cold:  # The first rows are too few to learn anything from.
            self._is_cold = False
            self.price()
            self.renew()
        self.sweep(P["sweeps"] if self.rounds <= P["late"] else P["latesweeps"])
        self.price()
        value = self.primal_value(self.y)
        self.rebalance(value)
        self._gaps.append(abs(value - self.pricing.hope))
        recent, earlier = self._gaps[-P["window"] :], self._gaps[: -P["window"]]
        if earlier and min(recent) > 0.7 * min(earlier):
            self.stalls, self._gaps = self.stalls + 1, [min(recent)]
        return value

    def step_sizes(self, fees: Floats) -> tuple[Floats, Floats]:
        """ρ per row, and per target a damping, lest one price take a whole cluster's step."""
        caution = P["damp"] * 3 ** min(self.stalls, 3) / self.program.weights.mean()
        return self.stiffness / fees, self.stiffness * (1 / self.fee + caution / self.share)

    def sweep(self, sweeps: int) -> None:
        weights, own_fees = self.program.weights, self.program.fees[self.rows]
        self.rng.shuffle(self.order)  # In a fixed order, prices can chase each other for ever.
        common = 0.0 if self.k < 0 else self.fee
        rho, damping = self.step_sizes(own_fees + common)
        common, visited = ascent.ascend(
            *self.lists, weights, self.cut, own_fees, rho, damping,
            self.prices, self.y, common, self.k, sweeps, self.order, self.period,
        )  # fmt: skip
        self.budget.spend(1.5 * visited + 300_000)
        if self.k >= 0:
            self.fee = max(common, self.fee / 10, 1e-200)

    def primal_value(self, y: Floats) -> float:
        """For q=inf, the objective at row maxima `y`, if no target pays more than its cut."""
        cost = ascent.fill(*self.lists, self.program.weights, self.cut, y)[1]
        return cost + float(self.program.fees[self.rows] @ y)

    def price(self) -> None:
        self.pricing.glance(self.prices, self.rows, self.fee)

    def rebalance(self, value: float) -> None:
        """Stiffen ρ while the loads are further from optimal than the coverage, else soften it."""
        fees, loads = self.program.fees[self.rows], self.pricing.loads[self.rows]
        lagrangian = self.program.weights @ self.prices - self.y @ (loads - fees)
        load_error = (
            lagrangian - self.program.weights @ self.prices + verdicts(loads - fees, self.k)[0]
        )
        coverage_error = abs(value - lagrangian)
        if load_error > 0 and coverage_error > 0:
            factor = np.clip(
                (load_error / coverage_error / P["bal"]) ** P["pw"], 1 / P["up"], P["up"]
            )
            self.stiffness = float(np.clip(self.stiffness * factor, P["rmin"], P["rmax"]))

    def renew(self) -> bool:
        """Add overloaded rows, drop idle ones, and list their pairs; False if they no longer fit."""
        program, weights = self.program, self.program.weights
        reach, owner = ascent.describe(*self.lists, weights, self.prices, self.y)
        self.rounds += 1
        strain = self.pricing.loads / (program.fees + (0 if self.k < 0 else self.fee))
        self.idle = np.where(
            (self.y > 0) | (strain[self.rows] > 1 - P["keepnear"] * (self.rounds > P["late"])),
            0,
            self.idle + 1,
        )
        strain[self.rows] = 0
        added = self._newcomers(strain, owner[program.problem.home])
        pinched = self.pinched
        staying = self.idle < P["idle"]
        is_new = bool(len(added) or pinched.any())
        if not is_new and (2 * np.count_nonzero(staying) > len(staying)):
            return True
        size = np.maximum(reach[owner], weights.mean())
        fees = np.append(program.fees[self.rows], 0.0)[owner] if self.k < 0 else self.fee
        share = fees / (np.sqrt(size) if program.squared else size)
        self.share = np.where(owner < len(self.rows), share, self.share)
        self.margin = np.where(
            pinched, 4 * self.margin, np.maximum(P["slack"] * self.share, self.margin / 2)
        )
        cut, n_wanted = np.minimum(self.prices + self.margin, program.ceiling), len(added)
        if len(program.problem.that_fit(self.rows[staying], added, cut, 0.5)) < n_wanted:
            staying = self.y > 0
            added = program.problem.that_fit(self.rows[staying], added, cut, 0.5)
            if not len(added):
                return False
        self.rows = np.concatenate([self.rows[staying], added])
        self.y = np.concatenate([self.y[staying], np.zeros(len(added))])
        self.idle = np.concatenate([self.idle[staying], np.zeros(len(added), np.int64)])
        self.list_pairs()
        return True

    def _newcomers(self, strain: Floats, cluster_of: Ints) -> Ints:
        """Each cluster's most overloaded rows, and a sample of the other overloaded ones.

        The most overloaded rows overall are all neighbours, so adding only those would stall.
        """
        violators = np.flatnonzero(strain > 1 + 1e-11)
        cluster = cluster_of[violators]
        leads = leading(cluster, strain[violators], P["per"])
        # Rows in no cluster compete for nothing yet, so half of them may come at once.
        unclaimed = np.count_nonzero(cluster == len(self.rows))
        count = int(P["sample"] * np.count_nonzero(self.y)) + P["minsample"]
        if self.k < 0:
            count += min(unclaimed, 4 * count)
        sample = self.rng.permutation(violators[~leads])[:count]
        return np.concatenate([violators[leads], sample])
