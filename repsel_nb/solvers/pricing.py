"""From prices to a proven bound, reading as few rows as will do."""

import time
from collections.abc import Callable

import numpy as np

from ..arrays import Floats, Ints
from .budget import Budget
from .program import Program, verdicts

# With fewer pairs than this, reading every row is quicker than choosing among them.
SMALL = 1_500_000
# Every row is read again once the other work has cost as much as this many such passes.
PASSES_BETWEEN = 2
# And for the first time after this many glances, when the prices can tell good rows from bad.
FIRST_PASS = 5


class Pricing:
    """A bound needs every row's load, but finding rows worth adding does not.

    So `glance` reads the rows that were most loaded when last seen, and the next of the others in
    turn. `certify` reads the rest, when a solver is about to stop or has glanced for long.

    Attributes
    ----------
    loads : per row at the latest prices, 0 if it was not read
    hope : what `bound` would become if no unread row mattered
    bound : the best proven bound, from `bound_prices` and their `bound_loads`
    """

    def __init__(self, program: Program, budget: Budget, rng: np.random.Generator) -> None:
        self.program, self.budget = program, budget
        n_rows, n_targets = program.problem.costs.shape
        self.prices = self.bound_prices = np.zeros(n_targets)
        self.loads = self.bound_loads = np.zeros(n_rows)
        self.hope = self.bound = 0.0
        self._is_unread = np.zeros(n_rows, dtype=bool)
        self._strain = np.zeros(n_rows)  # load over fee, when last read
        self._fee, self._certified_at, self._row_seconds = 1.0, budget.spent, 1e-12
        self._glances = 0
        self._turns = rng.permutation(n_rows)

    def glance(self, prices: Floats, working: Ints, common_fee: float) -> None:
        """Read the `working` rows and some others at new prices."""
        n_rows = len(self.loads)
        self._move_to(prices)
        self._fee = common_fee
        count = max(len(working), n_rows // 48) + 1
        costs, budget = self.program.problem.costs, self.budget
        is_cheap = costs.n_pairs < SMALL or 4 * count > n_rows
        is_due = budget.spent - self._certified_at > PASSES_BETWEEN * n_rows * costs.row_work
        is_last_chance = 1.0 < budget.seconds_left / (n_rows * self._row_seconds) < 1.5
        self._glances += 1
        if is_cheap or is_due or is_last_chance or self._glances == FIRST_PASS:
            self.certify()
            return
        self._strain[working] = 0.0
        self._turns = np.roll(self._turns, count)
        loaded = np.argpartition(self._strain, -count)[-count:]
        self._read(np.unique(np.concatenate([working, loaded, self._turns[:count]])))

    def read_all(self, prices: Floats) -> None:
        self._move_to(prices)
        self.certify()

    def certify(self) -> None:
        self._certified_at = self.budget.spent
        if self._read(np.flatnonzero(self._is_unread)):
            bound = self.program.bound(self.prices, self.loads)
            if bound > self.bound:
                self.bound, self.bound_prices, self.bound_loads = bound, self.prices, self.loads
            self.hope = self.bound

    def finish(self) -> None:
        """Certify the latest prices, if they promise a clearly better bound."""
        self.confirms(lambda bound: bound > self.hope * (1 - 1e-3))

    def confirms(self, is_enough: Callable[[float], bool]) -> bool:
        """Whether the proven bound is enough; reads the remaining rows only if it might be."""
        if self._is_unread.any() and not is_enough(self.bound) and is_enough(self.hope):
            self.certify()
        return is_enough(self.bound)

    def bounds_if_open(self) -> Floats:
        """Per row, a bound on the solutions that choose it."""
        taken, if_open, _ = verdicts(self.bound_loads - self.program.fees, self.program.row_limit)
        return self.program.weights @ self.bound_prices - taken + if_open

    def _move_to(self, prices: Floats) -> None:
        self.prices, self.loads = prices.copy(), np.zeros(len(self.loads))
        self._is_unread = self.program.fees < np.inf

    def _read(self, rows: Ints) -> bool:
        """Find these rows' loads; False if time ran out first."""
        step, started = self.program.problem.costs.rows_at_once, time.perf_counter()
        for first in range(0, len(rows), step):
            if first and self.budget.is_late:
                return False
            some = rows[first : first + step]
            self.loads[some] = self.program.loads(self.prices, some)
            self.budget.spend(len(some) * self.program.problem.costs.row_work)
            self.budget.report()
        self._row_seconds = (time.perf_counter() - started) / (len(rows) + 1) + 1e-12
        self._is_unread[rows] = False
        self._strain[rows] = self.loads[rows] / (self.program.fees[rows] + self._fee)
        if self._is_unread.any():
            self.hope = max(self.bound, self.program.bound(self.prices, self.loads))
        return True
