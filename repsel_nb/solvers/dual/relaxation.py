"""Column generation: solving the dual on a few working rows, and finding out which those are."""

import numpy as np

from ...arrays import Floats, Ints, Mask
from ..certificate import Certificate
from ..limits import memory, question_tuning, tuning
from ..limits.budget import Budget, Steps
from . import ascent
from .pricing import Pricing
from .start import Iterate
from .step_sizes import StepSizes


def leading(cluster: Ints, score: Floats, count: int) -> Mask:
    """Which items are among the `count` highest scores of their cluster."""
    order = np.lexsort((-score, cluster))
    ranked = cluster[order]
    leads = np.empty(len(order), dtype=bool)
    leads[order] = np.arange(len(order)) - np.searchsorted(ranked, ranked) < count
    return leads


def _shuffled(count: int, rng: np.random.Generator) -> Ints:
    """An order for the sweeps. In a fixed one, prices can chase each other for ever."""
    run = min(1 + count // tuning.TARGETS_PER_RUN, tuning.LONGEST_RUN)
    order = (run * rng.permutation(-(-count // run))[:, None] + np.arange(run)).ravel()
    return order[order < count].astype(np.uint32)


class Relaxation:
    """The dual's prices, with the few rows that matter to them. Other classes only read it.

    A round is `ascend` or `move_to`, which ends by pricing other rows, and then `renew`.

    Attributes
    ----------
    rows, y, prices, contributions, opening_cost : as in `Iterate`
    lists : per target, the working rows that cost less than its `cut`
    value : for q=inf, the objective at `y` after the last round
    is_full : whether rows that are needed did not fit
    fees : under quotas, what each group's rows are charged; and last, the fee common to all
    """

    def __init__(self, certificate: Certificate, budget: Budget, start: Iterate) -> None:
        self.certificate, self.program, self.budget = certificate, certificate.program, budget
        self.rng = np.random.default_rng(0)
        self.pricing, self.step_sizes = Pricing(certificate, budget, self.rng), StepSizes()
        self.order = np.arange(len(start.prices), dtype=np.uint32)
        self.rows, self.y, self.opening_cost = start.rows, start.y.copy(), start.opening_cost
        self.prices, self.contributions = (
            np.minimum(start.prices, certificate.cap),
            start.contributions,
        )
        self.rounds, self.value, self.is_full = 0, np.inf, False
        self.fees = np.zeros(len(self.program.quotas.least) + 1 if self.program.quotas else 0)
        self._margin = tuning.MARGIN * self.contributions
        self._idle, self._highest = np.zeros(len(self.rows), np.int64), np.zeros(len(self.prices))
        # A first guess can be so high that its lists would not fit.
        paying, above = self.prices - self.contributions, self.contributions + self._margin
        factor = memory.narrowing(
            self.program.problem, self.rows, paying, above, memory.FIRST_LISTS
        )
        if factor < 1:
            self.prices = np.maximum(paying + factor * self.contributions, 0.0)
            self._margin *= factor
        self._list_pairs()

    def iterate(self) -> Iterate:
        copies = self.y.copy(), self.prices.copy()
        return Iterate(self.rows, *copies, self.contributions, self.opening_cost, self.program.lam)

    @property
    def multiplier(self) -> float:
        """What every row is charged beside its own opening cost, so that k rows open."""
        return 0.0 if self.program.k < 0 or self.program.quotas else self.opening_cost

    @property
    def surcharges(self) -> Floats:
        """Per row, the multiplier or its fee. A fee is raised until the row's total is a scale."""
        program = self.program
        if not program.quotas:
            return np.full(program.problem.n_rows, self.multiplier)
        least = question_tuning.LEAST_CHARGE * self.opening_cost - program.opening_costs
        return np.maximum(self.fees[program.quotas.group], least)

    @property
    def is_at_cut(self) -> Mask:
        """The targets whose prices would rise if their lists were longer."""
        return (self.prices >= self.cut) & (self.cut < self.certificate.cap)

    def price(self) -> Steps:
        multiplier = self.surcharges if self.program.quotas else self.multiplier
        yield from self.pricing.read_some(self.prices, self.rows, multiplier)

    def add_rows(self) -> Steps:
        """Before the first round, if the start has too few rows to learn anything from."""
        yield from self.price()
        self.renew()

    def move_to(self, y: Floats, prices: Floats) -> Steps:
        """For q=2, take the outcome of a round of Newton steps."""
        self.y, self.prices, self.rounds = y, prices, self.rounds + 1
        yield from self.price()

    def ascend(self) -> Steps:
        """For q=inf, make a round of sweeps."""
        program = self.program
        yield from self._sweep()
        yield from self.price()
        self.rounds, self.value = self.rounds + 1, self.value_at(self.y)
        # The Lagrangian at y lies between the dual's value and the primal's, and splits their gap.
        surplus = (self.pricing.loads - program.opening_costs)[self.rows]
        largest = np.sort(np.maximum(surplus, 0.0))[::-1][: program.k if program.k >= 0 else None]
        if program.quotas:
            largest = surplus[program.quotas.among(self.rows).cheapest(-surplus)]
            typical = self.y @ self.pricing.loads[self.rows] / self.y.sum()
            self.opening_cost = max(self.opening_cost / tuning.MULTIPLIER_FALL, typical)
        lagrangian = program.weights @ self.prices - self.y @ surplus
        load_error, coverage_error = largest.sum() - self.y @ surplus, abs(self.value - lagrangian)
        gap = abs(self.value - self.pricing.estimated_bound)
        self.step_sizes.adapt(float(load_error), float(coverage_error), gap)

    def rho_and_damping(self, rows: Ints) -> tuple[Floats, Floats]:
        weighted = self.contributions * self.program.divisors
        rho = self.step_sizes.rho(self.program.opening_costs[rows] + self.surcharges[rows])
        return rho, self.step_sizes.damping(self.opening_cost, weighted)

    def value_at(self, y: Floats) -> float:
        """For q=inf, the objective at row maxima `y`, if no target pays more than its cut."""
        cost = ascent.fill(*self.lists, self.program.weights, self.cut, y)[1]
        return cost + float(self.program.opening_costs[self.rows] @ y)

    def renew(self) -> bool:
        """Add overloaded rows, drop idle ones and list their pairs; False if no more would fit."""
        program, problem = self.program, self.program.problem
        reach, owner = ascent.describe(*self.lists, program.weights, self.prices, self.y)
        loads, surcharges, is_needed = self.pricing.loads, self.surcharges, self.y > 0
        if program.quotas:  # The working rows must be able to meet them.
            is_needed |= program.quotas.among(self.rows).cheapest(-self.y)
            loads = loads + (surcharges - self.fees[program.quotas.group])
        load_ratios = loads / (program.opening_costs + surcharges)
        self._idle = np.where(is_needed | (load_ratios[self.rows] > 1), 0, self._idle + 1)
        load_ratios[self.rows] = 0
        added = self._newcomers(load_ratios, owner[problem.home])
        staying = self._idle < tuning.IDLE_ROUNDS
        if not len(added) and not self.is_at_cut.any() and 2 * staying.sum() > len(staying):
            return True  # The lists still serve.
        self._renew_margins(reach, owner, staying)
        cut = self._next_cut()
        fitting = memory.that_fit(problem, self.rows[staying], added, cut, memory.WORKING_LISTS)
        if len(fitting) < len(added):
            staying = is_needed
            fitting = memory.that_fit(problem, self.rows[staying], added, cut, memory.WORKING_LISTS)
            if not len(fitting):
                self.is_full = True
                return False
        self.rows = np.concatenate([self.rows[staying], fitting])
        self.y = np.concatenate([self.y[staying], np.zeros(len(fitting))])
        self._idle = np.concatenate([self._idle[staying], np.zeros(len(fitting), np.int64)])
        self._list_pairs()
        return True

    def _renew_margins(self, reach: Floats, owner: Ints, staying: Mask) -> None:
        program = self.program
        size = np.maximum(reach[owner], program.divisors)
        to_pay = np.append((program.opening_costs + self.surcharges)[self.rows], 0.0)[owner]
        contributions = to_pay / (np.sqrt(size) if program.squared else size)
        self.contributions = np.where(owner < len(self.rows), contributions, self.contributions)
        narrower = np.maximum(tuning.MARGIN * self.contributions, self._margin / 2)
        margin = np.where(self.is_at_cut, tuning.MARGIN_GROWTH * self._margin, narrower)
        self._margin = margin * memory.narrowing(
            program.problem, self.rows[staying], self.prices, margin, memory.KEPT_LISTS
        )

    def _next_cut(self) -> Floats:
        """A price that has once met the end of the kept pairs is not held to them again."""
        self._highest = np.maximum(self._highest, self.prices)
        cut = np.fmin(self.prices + self._margin, self.certificate.cap)
        return memory.within_reach(self.program.problem, self._highest, cut)

    def _list_pairs(self) -> None:
        problem, self.cut = self.program.problem, self._next_cut()
        self.lists = problem.below(self.rows, self.cut)
        reading = len(self.rows) * problem.costs.row_work
        self.budget.spend(tuning.LISTING_WORK * len(self.lists.row) + reading)

    def _sweep(self) -> Steps:
        program, multiplier = self.program, self.multiplier
        sweeps, period = tuning.SWEEPS, self.step_sizes.sweeps_per_update
        if self.rounds < tuning.EARLY_ROUNDS:
            sweeps, period = tuning.EARLY_SWEEPS, 1
        rho, damping = self.rho_and_damping(self.rows)
        self.order = _shuffled(len(self.order), self.rng)
        quotas = program.quotas and program.quotas.among(self.rows).for_ascent(
            np.arange(len(self.rows)), self.fees
        )
        at_once = period * (1 + int(tuning.STEP_WORK / (2 * period * len(self.lists.row) + 1)))
        for done in range(0, sweeps, at_once):
            if done:
                yield
            multiplier, visited = ascent.ascend(
                *self.lists, program.weights, self.cut, program.opening_costs[self.rows], rho,
                damping, self.prices, self.y, multiplier, program.k, min(at_once, sweeps - done),
                self.order, period, quotas,
            )  # fmt: skip
            self.budget.spend(tuning.VISIT_WORK * visited + tuning.ROUND_WORK)
        if program.k >= 0 and not quotas:
            least = self.opening_cost / tuning.MULTIPLIER_FALL
            self.opening_cost = max(least, multiplier) or self.opening_cost

    def _newcomers(self, load_ratios: Floats, cluster_of: Ints) -> Ints:
        """Each cluster's most overloaded row, and a sample of the other overloaded ones.

        The most overloaded rows overall are all neighbours, so adding only those would stall.
        """
        overloaded = np.flatnonzero(load_ratios > 1)
        leads = leading(cluster_of[overloaded], load_ratios[overloaded], 1)
        if quotas := self.program.quotas:
            leads |= leading(quotas.group[overloaded], load_ratios[overloaded], 1)
        count = np.count_nonzero(self.y) + tuning.NEW_ROWS
        return np.concatenate([overloaded[leads], self.rng.permutation(overloaded[~leads])[:count]])
