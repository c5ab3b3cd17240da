"""Local search on listed pairs: adding, dropping and swapping rows, as in FasterPAM."""

from typing import Any, NamedTuple

import numpy as np

from ...arrays import Floats, Ints, Mask
from ...compiled import kernel
from ...costs.lists import Lists, cheapest_in_each, transposed
from ..dual.start import most_open
from ..limits import tuning
from ..program import Program
from ..quotas import Quotas
from .regrouping import regrouped, savings_in_place

# A move must gain this share of the value, so that rounding cannot make the search cycle.
LEAST_GAIN = 1e-12


class Instance(NamedTuple):
    """A target with no open row in its list pays its cut. A negative k sets no limit."""

    by_target: Lists
    by_row: Lists
    weights: Floats
    cut: Floats
    opening_costs: Floats
    k: int
    home: Ints  # per row, its cheapest target
    group: Ints  # per row. Without quotas there is one group, with no limits.
    least: Ints  # per group
    most: Ints
    may_drop: bool  # whether fewer than k rows will do


class Assignment(NamedTuple):
    """Who serves each target under the open rows. Row number `len(is_open)` is the cut."""

    is_open: Mask
    owner: Ints  # per target
    nearest: Floats  # per target, its cost
    second: Floats  # per target, its cost if its owner closed
    loss: Floats  # per open row, what its targets would lose if it closed
    gain: Floats  # per closed row, what opening it gained when it was last tried
    work: Ints  # one number: the work so far, which also serves as a clock
    changed_at: Ints  # per open row, when one of its targets last changed
    tried_at: Ints  # per closed row
    n_open: Ints  # per group, its open rows
    spare: Ints  # per group, the row to close so that one of its own can open; −1 for none
    spare_loss: Floats  # and what that loses; inf if no row can make room


class SwapSearch:
    def __init__(
        self, lists: Lists, weights: Floats, cut: Floats, opening_costs: Floats, k: int,
        quotas: Quotas | None = None,
    ) -> None:  # fmt: skip
        by_row = transposed(lists, len(opening_costs))
        home = cheapest_in_each(*by_row)
        one_group = np.zeros(len(home), np.int64), np.array([0]), np.array([len(home) + 1])
        group, least, most = quotas[:3] if quotas else one_group
        self.instance = Instance(
            lists, by_row, weights, cut, opening_costs, k, home, group, least, most,
            may_drop=k < 0 or not quotas,
        )  # fmt: skip
        self.quotas, self.work = quotas, 0

    @classmethod
    def of(cls, program: Program, rows: Ints, lists: Lists, cut: Floats) -> "SwapSearch":
        quotas = program.quotas.among(rows) if program.quotas else None
        return cls(lists, program.weights, cut, program.opening_costs[rows], program.k, quotas)

    def rounded(self, y: Floats) -> Mask:
        """The most open rows that may be chosen together."""
        return self.quotas.cheapest(0.5 - y) if self.quotas else most_open(y, self.instance.k)

    def improve(self, is_open: Mask, forced: Any = (), work: float = 0) -> float:
        """Descend to a local optimum, in place, and return its value.

        Until `work` is spent, perturb it by forcing each row of `forced` open and descend again.
        A perturbation that loses is undone.
        """
        value, state = self._descend(self.instance, is_open, forced, work)
        while (other := self._regrouped(state)) is not None:
            other_value, state = self._descend(self.instance, other)
            if not other_value < value * (1 - LEAST_GAIN):
                break
            value, is_open[:] = other_value, other
        return value

    def rounded_by_fees(self, y: Floats, fees: Floats) -> Mask | None:
        """Place the rows first, with each group's fee for its quota, and then meet the quotas."""
        at = self.instance
        relaxed = at._replace(
            opening_costs=at.opening_costs + fees[at.group],
            least=np.zeros_like(at.least),
            most=np.where(at.most > 0, len(y), 0),
        )
        return self._regrouped(self._descend(relaxed, self.rounded(y))[1])

    def _regrouped(self, state: Assignment) -> Mask | None:
        at, is_open = self.instance, state.is_open
        if not self.quotas or np.count_nonzero(at.most) < 2:
            return None
        replaced = np.where(is_open, np.arange(len(is_open)), state.owner[at.home])
        savings = savings_in_place(
            at.by_row, at.weights, replaced, state.owner, state.nearest, state.second
        )
        self.work += len(at.by_row.cost) + int(tuning.ROUND_WORK)
        change = state.loss[replaced] - savings + at.opening_costs
        return regrouped(is_open, replaced, change, self.quotas)

    def _descend(
        self, at: Instance, is_open: Mask, forced: Any = (), work: float = 0
    ) -> tuple[float, Assignment]:
        n_rows = len(is_open)
        state = Assignment(
            is_open,
            owner=np.full(len(at.cut), n_rows),
            nearest=at.cut.copy(),
            second=at.cut.copy(),
            loss=np.zeros(n_rows + 1),
            gain=np.zeros(n_rows),
            work=np.ones(1, np.int64),
            changed_at=np.zeros(n_rows + 1, np.int64),
            tried_at=np.zeros(n_rows, np.int64),
            n_open=np.zeros(len(at.least), np.int64),
            spare=np.zeros(len(at.least), np.int64),
            spare_loss=np.zeros(len(at.least)),
        )

        def value() -> float:
            return float(at.weights @ state.nearest + at.opening_costs @ is_open)

        _reassign(at, state, np.arange(len(at.cut), dtype=np.int32))
        last = float(work + tuning.STEP_WORK + tuning.DESCENT_PASSES * len(at.by_row.cost))
        _iterate(at, state, value(), np.asarray(forced, np.int64), float(work), last)
        self.work += int(state.work[0])
        return value(), state


@kernel
def _iterate(
    at: Instance, state: Assignment, value: float, forced: Ints, work: float, last: float
) -> None:
    """Iterated local search. It begins no perturbation after `work`, and ends at `last`."""
    is_open, none = state.is_open, -1
    value = _descend(at, state, value, none, none, last)
    flips, kept_gain = np.empty(len(is_open) + 2, np.int64), np.empty(len(is_open))
    was_open = np.empty(len(is_open), np.bool_)
    for turn, entering in enumerate(forced):
        if state.work[0] >= work:
            return
        if is_open[entering]:
            continue
        for i in range(len(is_open)):
            was_open[i], kept_gain[i] = is_open[i], state.gain[i]
        # Alternately shift a row nearby, and bring one in from wherever it is least needed.
        leaving, group = state.owner[at.home[entering]], at.group[entering]
        is_shift = turn % 2 == 1 and leaving < len(is_open)
        if not (is_shift and _may_swap(group, at.group[leaving], state.n_open, at.least, at.most)):
            _least_useful(at, state, none)
            leaving = state.spare[group]
            if state.spare_loss[group] == np.inf:
                continue
        flips[0], flips[1] = entering, leaving
        perturbed = value + _flip(at, state, flips[: 1 + (leaving >= 0)])
        perturbed = _descend(at, state, perturbed, entering, leaving, last)
        state.tried_at[max(leaving, 0)], state.changed_at[entering] = 0, state.work[0]
        perturbed = _descend(at, state, perturbed, none, none, last)
        if perturbed <= value * (1 + LEAST_GAIN):
            value = perturbed
            continue
        n_flips = 0
        for i in range(len(is_open)):
            flips[n_flips] = i
            n_flips += is_open[i] != was_open[i]
        _flip(at, state, flips[:n_flips])
        for i in range(len(is_open)):  # Back at a known local optimum.
            state.tried_at[i], state.gain[i] = state.work[0] + 1, kept_gain[i]


@kernel
def _descend(
    at: Instance, state: Assignment, value: float, held: int, barred: int, last: float
) -> float:
    """Make moves that gain, with row `held` kept open and `barred` closed; the new value."""
    flips, entering = np.empty(2, np.int64), 0
    while state.work[0] < last:
        least, (leaving, loss) = LEAST_GAIN * abs(value), _least_useful(at, state, held)
        if loss < -least and at.may_drop:
            flips[0], n_flips = leaving, 1
        else:
            entering, leaving = _next_swap(at, state, entering, least, held, barred)
            if entering < 0:
                break
            flips[0], flips[1], n_flips = entering, leaving, 1 + (leaving >= 0)
        value += _flip(at, state, flips[:n_flips])
    return value


@kernel
def _least_useful(at: Instance, state: Assignment, held: int) -> tuple[int, float]:
    """The open row that is cheapest to close, and what that loses. It also renews the spares."""
    count, spare, spare_loss = state.n_open, state.spare, state.spare_loss
    for g in range(len(count)):
        count[g], spare[g], spare_loss[g] = 0, -1, np.inf
    for i in range(len(state.is_open)):
        if state.is_open[i]:
            g = at.group[i]
            count[g] += 1
            if i != held and state.loss[i] - at.opening_costs[i] < spare_loss[g]:
                spare[g], spare_loss[g] = i, state.loss[i] - at.opening_costs[i]
    row, loss, total = -1, np.inf, 0
    for g in range(len(count)):
        total += count[g]
        if count[g] > at.least[g] and spare_loss[g] < loss:
            row, loss = spare[g], spare_loss[g]
    for g in range(len(count)):
        if count[g] < at.most[g] and (at.k < 0 or total < at.k):  # No row has to make room.
            spare[g], spare_loss[g] = -1, 0.0
        elif count[g] < at.most[g] and loss < spare_loss[g]:
            spare[g], spare_loss[g] = row, loss
    state.work[0] += 4 * len(state.is_open)
    return row, loss


@kernel
def _may_swap(gains: int, loses: int, n_open: Ints, least: Ints, most: Ints) -> bool:
    """Whether one group may gain a row that another loses. Whole tuples would be slow to pass."""
    return bool((gains == loses) | (n_open[gains] < most[gains]) & (n_open[loses] > least[loses]))


@kernel
def _next_swap(
    at: Instance, state: Assignment, after: int, least: float, held: int, barred: int
) -> tuple[int, int]:
    """The next closed row that gains over `least`, and the row that it replaces; −1 for none.

    That is a row whose targets it serves, or else its group's spare.
    """
    start, target, cost = at.by_row
    is_open, owner, nearest, second, loss, gain, work, changed_at, tried_at = state[:9]
    n_open, spares, spare_losses = state[9:]
    group, fewest, most = at.group, at.least, at.most
    n_rows, i = len(is_open), after
    rescued, touched = np.empty(n_rows + 1), np.empty(n_rows + 1, np.int64)
    touched_by = np.zeros(n_rows + 1, np.int64)
    for _ in range(n_rows):
        i = i + 1 if i + 1 < n_rows else 0
        if is_open[i] or i == barred:
            continue
        spare, spare_loss = spares[group[i]], spare_losses[group[i]]
        if gain[i] <= spare_loss + least and changed_at[owner[at.home[i]]] < tried_at[i]:
            continue  # It did not gain, and its cluster is as it was.
        # What opening row i gains, and how much of each open row's loss it makes good.
        total, n_touched = -at.opening_costs[i], 0
        for p in range(np.uint64(start[i]), np.uint64(start[i + 1])):
            j = np.uint32(target[p])
            r = np.uint64(owner[j])
            if touched_by[r] != i + 1:
                touched_by[r], touched[n_touched], rescued[r] = i + 1, r, 0.0
                n_touched += 1
            total += at.weights[j] * max(nearest[j] - cost[p], 0.0)
            rescued[r] += at.weights[j] * max(second[j] - max(nearest[j], cost[p]), 0.0)
        work[0] += 3 * (start[i + 1] - start[i]) + 1
        tried_at[i], gain[i], leaving, lost = work[0], total, spare, spare_loss
        for r in touched[:n_touched]:
            is_better = r < n_rows and loss[r] - at.opening_costs[r] - rescued[r] < lost
            if not is_better or r == held:
                continue
            if len(n_open) == 1 or _may_swap(group[i], group[r], n_open, fewest, most):
                leaving, lost = r, loss[r] - at.opening_costs[r] - rescued[r]
        if total - lost > least:
            return i, leaving
    return -1, -1


@kernel
def _flip(at: Instance, state: Assignment, rows: Ints) -> float:
    """Open those of `rows` that are closed and close the others; the change in value."""
    start, target, _ = at.by_row
    change = 0.0
    for i in rows:
        state.n_open[at.group[i]] += -1 if state.is_open[i] else 1
        state.is_open[i] = not state.is_open[i]
        change += at.opening_costs[i] if state.is_open[i] else -at.opening_costs[i]
    for i in rows:
        change += _reassign(at, state, target[start[i] : start[i + 1]])
    return change


@kernel
def _reassign(at: Instance, state: Assignment, targets: Ints) -> float:
    """Find the two cheapest open rows of these targets again; the change in cost."""
    start, row, cost = at.by_target
    is_open, owner, nearest, second, loss, _, work, changed_at = state[:8]
    work[0] += len(targets) * (12 + len(cost) // len(at.cut)) + 1
    change = 0.0
    for j in targets:
        best, first_cost, second_cost = len(is_open), at.cut[j], at.cut[j]
        for p in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            if is_open[np.uint32(row[p])]:
                if best < len(is_open):
                    second_cost = cost[p]
                    break
                best, first_cost = row[p], cost[p]
        if best != owner[j] or second_cost != second[j]:
            loss[owner[j]] -= at.weights[j] * (second[j] - nearest[j])
            loss[best] += at.weights[j] * (second_cost - first_cost)
            changed_at[owner[j]] = changed_at[best] = work[0]
            change += at.weights[j] * (first_cost - nearest[j])
            owner[j], nearest[j], second[j] = best, first_cost, second_cost
    return change
