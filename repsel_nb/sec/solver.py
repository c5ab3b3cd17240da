"""Problem (P) by FISTA on a working set of columns, stopped by a duality gap.

The margins are M = A Y + Y Bᵀ + intercepts. Each of those terms is a block with its own step
size. Columns of A and B outside the working set are zero; now and then all of them are priced,
which gives the columns worth adding and a lower bound for the whole problem.
"""

from collections.abc import Callable

import numpy as np

from ..compiled import kernel
from .logistic import curvature_shares, entropy, log_loss, residuals
from .model import Model, Solution, relative_gap
from .penalty import dual_scale, penalty, proximal_step
from .products import Table, batches

MAX_WEIGHTS = 12_000_000  # Per side, which keeps five arrays of them: half a gigabyte.
MAX_STEPS = 20_000
_STEPS_PER_CHECK = 8


class TooManyWeightsError(ValueError):
    """The working set would not fit in memory."""


class _Side:
    """The working columns of A or B: the iterate `x`, and `ahead` of it by the momentum."""

    def __init__(self, table: Table, axis: int, items: np.ndarray, x: np.ndarray) -> None:
        self.table, self.axis = table, axis
        self.stiffness = float(table.observed.sum()) / table.shape[axis] / 2 + 1  # 1 / step
        self._hold(items, x.astype(table.signs.dtype), x.astype(table.signs.dtype))

    def _hold(self, items: np.ndarray, x: np.ndarray, ahead: np.ndarray) -> None:
        self.items, self.x, self.ahead = items, x, ahead
        self.pull, self.trial, self._move = (np.empty_like(x) for _ in range(3))

    def margins(self, x: np.ndarray, out: np.ndarray) -> None:
        self.table.explain(self.axis, self.items, x, out)

    def feel(self, T: np.ndarray) -> None:
        self.table.correlate(self.axis, self.items, self.table.signs, T, self.pull)

    def try_step(self, lam: float, gamma: float, move: np.ndarray) -> tuple[float, float]:
        step = 1 / self.stiffness
        measures = proximal_step(
            self.ahead, self.pull, self.items, step, lam, gamma, self.x, self.trial, self._move
        )
        self.margins(self._move, move)
        return measures

    def renew(self, loads: np.ndarray, lam: float) -> int:
        """Drop idle columns, add those that most want to enter, and say how many entered."""
        busy = self.x.any(axis=1) | self.ahead.any(axis=1) | (loads[self.items] > lam)
        outside = np.setdiff1d(np.flatnonzero(loads > lam), self.items, assume_unique=True)
        n, n_busy = len(loads), int(busy.sum())
        require_room(n_busy + min(len(outside), 1), n, "Raise lam, or pass k.")
        room = min(max(16, n_busy, 30_000 // n), MAX_WEIGHTS // n - n_busy)
        entering = outside[np.argsort(-loads[outside], kind="stable")[:room]]
        if len(entering) or not busy.all():
            items = np.concatenate([self.items[busy], entering])
            zeros = np.zeros((len(entering), n), self.x.dtype)
            self._hold(
                items, np.vstack([self.x[busy], zeros]), np.vstack([self.ahead[busy], zeros])
            )
        return len(entering)


class _Intercepts:
    """One number per row and per column, with the penalty ½‖·‖²."""

    def __init__(self, table: Table, x: np.ndarray | None) -> None:
        self.table, self.stiffness = table, 0.5
        # An intercept's curvature grows with its number of answers, so its step shrinks by it.
        self._counts = np.maximum(self._totals(table.observed), 1)
        self.x = np.zeros_like(self._counts) if x is None else x.copy()
        self.ahead, self.trial, self.pull = (self.x.copy() for _ in range(3))

    def _totals(self, cells: np.ndarray) -> np.ndarray:
        return np.concatenate([self.table.totals(axis, cells) for axis in (0, 1)])

    def margins(self, x: np.ndarray, out: np.ndarray) -> None:
        n_rows = self.table.shape[0]
        out[:] = self.table.outer_sum(x[:n_rows], x[n_rows:])

    def feel(self, T: np.ndarray) -> None:
        self.pull = self._totals(T)

    def try_step(self, lam: float, gamma: float, move: np.ndarray) -> tuple[float, float]:
        change = (self.pull - self.ahead) / (self.stiffness * self._counts + 1)
        self.trial = self.ahead + change
        self.margins(change, move)
        scaled = self._counts * change
        return float(scaled @ change), float(scaled @ (self.trial - self.x))


def require_room(count: int, n_items: int, advice: str) -> None:
    """Refuse a working set of `count` columns that would not fit."""
    if count * n_items > MAX_WEIGHTS:
        raise TooManyWeightsError(
            f"This fit needs the weights of at least {count:,} eigen-items on {n_items:,} items, "
            f"and the limit is {MAX_WEIGHTS:,} weights. {advice}"
        )


class _Descent:
    """The state of FISTA for one (λ, γ)."""

    def __init__(self, table: Table, model: Model, lam: float, gamma: float, start: Solution):
        self.table, self.lam, self.gamma = table, lam, gamma
        self.sides = []
        for axis in model.axes:
            items = start.items.get(axis, model.chosen[axis] if model.chosen else np.arange(0))
            x = start.weights.get(axis, np.zeros((len(items), table.shape[axis])))
            self.sides.append(_Side(table, axis, items, x))
        self.intercepts = _Intercepts(table, start.intercepts) if model.intercepts else None
        self.blocks: list[_Side | _Intercepts] = [*self.sides]
        if self.intercepts:
            self.blocks.append(self.intercepts)
        self._moves = np.empty((len(self.blocks), len(table.signs)), table.signs.dtype)
        self._shares = np.empty(len(self.blocks))
        self._momentum = 1.0
        self._margins = self._exact_margins()
        self._ahead, self._trial = self._margins.copy(), self._margins.copy()

    def _exact_margins(self) -> np.ndarray:
        for block, term in zip(self.blocks, self._moves, strict=True):
            block.margins(block.x, term)
        return self._moves.sum(axis=0)

    def step(self) -> None:
        """One accelerated proximal gradient step."""
        T = residuals(self.table.signs, self.table.observed, self._ahead)
        for block in self.blocks:
            block.feel(T)
        alignment = self._search_steps(T)

        if alignment < 0:
            self._momentum = 1.0
        following = (1 + (1 + 4 * self._momentum**2) ** 0.5) / 2
        carry, self._momentum = (self._momentum - 1) / following, following
        for block in self.blocks:
            _extrapolate(block.trial.ravel(), block.x.ravel(), carry, block.ahead.ravel())
            block.x, block.trial = block.trial, block.x
        # Margins are linear in the weights, so they follow without another product.
        self._trial += self._ahead
        _extrapolate(self._trial, self._margins, carry, self._ahead)
        self._margins, self._trial = self._trial, self._margins

    def _search_steps(self, T: np.ndarray) -> float:
        """Shorten the blocks' steps until the loss stays below its quadratic model."""
        allowed, alignment = [0.0] * len(self.blocks), [0.0] * len(self.blocks)
        retry = list(range(len(self.blocks)))
        while retry:
            for b in retry:
                block = self.blocks[b]
                length, inner = block.try_step(self.lam, self.gamma, self._moves[b])
                allowed[b], alignment[b] = block.stiffness * length, block.stiffness * inner
            curvature_shares(T, self.table.observed, self._moves, self._trial, self._shares)
            shares = self._shares.tolist()
            too_long = [b for b, share in enumerate(shares) if share > allowed[b] > 0]
            retry = too_long if sum(shares) > sum(allowed) else []
            for b in retry:
                self.blocks[b].stiffness *= min(max(shares[b] / allowed[b], 1.5), 4)
        for block, share, limit in zip(self.blocks, shares, allowed, strict=True):
            if limit > 0 and share < 0.7 * limit:
                block.stiffness = max(0.9 * block.stiffness, 1e-9)
        return sum(alignment)

    def objective(self, exact: bool) -> float:
        """The objective at the iterate; `exact` first clears the margins' rounding errors."""
        if exact:
            drift = self._exact_margins() - self._margins
            self._margins += drift
            self._ahead += drift
        value = log_loss(self.table.signs, self._margins)
        value += sum(penalty(side.x, self.lam, self.gamma) for side in self.sides)
        return value + (_half_square(self.intercepts.x) if self.intercepts else 0.0)

    def bound(self, everywhere: bool) -> tuple[float, dict[int, np.ndarray]]:
        """A lower bound, and each side's loads, over all columns or only the working ones.

        The residuals T, scaled by t until no load exceeds λ, are a feasible dual point. A load
        that is surely below λ is not computed, and is given as 0.
        """
        table = self.table
        T = residuals(table.signs, table.observed, self._margins)
        t, loads = 1.0, {}
        for side in self.sides:
            n, items = table.shape[side.axis], side.items
            if everywhere:
                items = np.flatnonzero(table.load_ceilings(side.axis, T) > self.lam)
            found = np.empty(len(items))
            size = max(2**20 // n, 32)
            scratch = np.empty((min(size, len(items)), n), T.dtype)
            for part in batches(len(items), size):
                pull = scratch[: len(items[part])]
                table.correlate(side.axis, items[part], table.signs, T, pull)
                t = dual_scale(pull, items[part], self.lam, self.gamma, t, found[part])
            loads[side.axis] = np.zeros(n)
            loads[side.axis][items] = found
        value = entropy(t * T)
        if self.intercepts:
            self.intercepts.feel(T)
            value -= t * t * _half_square(self.intercepts.pull)
        return max(value, 0.0), loads


def largest_load(table: Table, model: Model, gamma: float, at: Solution) -> float:
    """The largest ‖(c - γ)₊‖ over the columns that the model allows, at the given point."""
    _, loads = _Descent(table, model, 0.0, gamma, at).bound(everywhere=model.chosen is None)
    return max(float(side.max()) for side in loads.values())


def solve(
    table: Table,
    model: Model,
    lam: float,
    gamma: float,
    tol: float,
    start: Solution | None = None,
    report: Callable[[float], None] | None = None,
) -> Solution:
    """Minimise (P) to a relative gap of `tol`, telling `report` each gap on the way."""
    descent = _Descent(table, model, float(lam), float(gamma), start or Solution())
    free = model.chosen is None
    lower_bound, steps = 0.0, 0
    while True:
        objective = descent.objective(exact=True)
        bound, loads = descent.bound(everywhere=free)
        lower_bound = max(lower_bound, bound)
        gap = relative_gap(objective, lower_bound)
        if gap <= tol or steps >= MAX_STEPS:
            break
        target = tol
        if free:
            entered = sum(side.renew(loads[side.axis], lam) for side in descent.sides)
            target = max(tol, gap * (0.3 if entered else 0.02))
        while steps < MAX_STEPS:
            for _ in range(_STEPS_PER_CHECK):
                descent.step()
            steps += _STEPS_PER_CHECK
            working_gap = relative_gap(descent.objective(False), descent.bound(False)[0])
            if report:
                report(working_gap)
            if working_gap <= target:
                break

    items, weights = {}, {}
    for side in descent.sides:
        kept = np.argsort(side.items)
        kept = kept[side.x[kept].any(axis=1)] if free else kept
        items[side.axis], weights[side.axis] = side.items[kept], side.x[kept]
    return Solution(
        items=items,
        weights=weights,
        intercepts=descent.intercepts.x if descent.intercepts else None,
        objective=float(objective),
        lower_bound=float(min(lower_bound, objective)),
        steps=steps,
    )


def _half_square(x: np.ndarray) -> float:
    return float(x @ x) / 2


@kernel
def _extrapolate(new: np.ndarray, old: np.ndarray, carry: float, out: np.ndarray) -> None:
    for i in range(len(new)):
        out[i] = new[i] + carry * (new[i] - old[i])
