"""Problem (P) by FISTA on a working set of columns, stopped by a duality gap.

Rounds of steps alternate with checks. A check prices every column of A and B, which gives those
worth adding and a lower bound for the whole problem. Most steps are taken in single precision;
the last check, and any steps that it still asks for, are in double.

The momentum is 1, or 0 for a step after it has overshot. That takes about a fifth fewer steps
than FISTA's own sequence, which climbs back to 1 only slowly.
"""

import math
import time
from collections.abc import Iterator

import numpy as np

from ..compiled import kernel
from .blocks import Intercepts, Side
from .logistic import curvature_shares, entropy, log_loss, residuals
from .model import Model, Solution, relative_gap
from .penalty import dual_scale
from .products import Table, batches
from .sharpening import can_sharpen, sharpening_shift

MAX_STEPS = 20_000
_SHORTEST_ROUND = 4
_PATIENCE = 16  # Steps that may pass without a shorter one before a round ends.
# The gap shrinks as the steps do, so a round ends when they have shrunk by this much. While
# columns are still entering, an exact answer on the present ones would be wasted.
_SHRINK, _SHRINK_WHILE_ENTERING = 0.01, 0.25
_SAFETY = 0.7  # Aim below the tolerance, since a check that fails costs several steps.
# Single precision may stall from the first of these gaps, and cannot tell the second from zero.
_ROUGH_STALL, _ROUGH_FLOOR = 1e-4, 5e-7
_ROUGH_MARGIN = 0.9  # Of the tolerance, so that the check in double precision agrees.
# A sharper dual point about squares the gap. It is tried below this share of the root of the
# tolerance, and pays only for a tolerance below the second number.
_SHARPEN_FROM, _SHARP_TOL = 0.3, 1e-4
_FEW_CELLS = 20_000  # On which a few chosen columns gain nothing from single precision.


class Solver:
    """One fit, which can be run a little at a time."""

    def __init__(
        self,
        table: Table,
        model: Model,
        lam: float,
        gamma: float,
        tol: float,
        start: Solution | None = None,
    ) -> None:
        self._table, self._problem, self._tol = table, (model, float(lam), float(gamma)), tol
        is_light = (model.chosen or not model.axes) and table.signs.size < _FEW_CELLS
        first = table if is_light else table.rough
        self._descent = _Descent(first, *self._problem, start or Solution())
        self.steps = self._steps()  # Advance this to take one.
        self.is_done = False

    gap = property(lambda self: self._descent.gap)

    def _steps(self) -> Iterator[None]:
        if self._descent.table is not self._table:
            yield from self._descent.descend(
                max(_ROUGH_MARGIN * self._tol, _ROUGH_FLOOR), is_rough=True
            )
            self._descent = self._exact(self._descent.best_margins)
        if self.gap > self._tol:
            yield from self._descent.descend(self._tol)
        self.is_done = True

    def _exact(self, dual_margins: np.ndarray | None = None) -> "_Descent":
        """The present iterate, checked in the table's own precision."""
        exact = _Descent(self._table, *self._problem, self._descent.solution())
        exact.n_steps = self._descent.n_steps
        exact.check(dual_margins)
        return exact

    def run(self, deadline: float = math.inf) -> None:
        """Go on until done, or until `time.perf_counter()` passes the deadline."""
        for _ in self.steps:
            if time.perf_counter() >= deadline:
                break

    def solution(self) -> Solution:
        """The answer so far, with a bound that holds."""
        return (self._descent if self.is_done else self._exact()).solution()


def solve(
    table: Table, model: Model, lam: float, gamma: float, tol: float, start: Solution | None = None
) -> Solution:
    """Minimise (P) to a relative gap of `tol`."""
    solver = Solver(table, model, lam, gamma, tol, start)
    solver.run()
    return solver.solution()


def largest_load(table: Table, model: Model, gamma: float, at: Solution) -> float:
    """The largest ‖(c - γ)₊‖ over the columns that the model allows, at the given point."""
    loads = _Descent(table, model, 0.0, gamma, at).check()
    return max(float(side.max()) for side in loads.values())


class _Descent:
    """The state of FISTA for one (λ, γ), in the precision of its table."""

    def __init__(self, table: Table, model: Model, lam: float, gamma: float, start: Solution):
        self.table, self._is_free = table, model.chosen is None
        self.sides = []
        for axis in model.axes:
            items = start.items.get(axis, model.chosen[axis] if model.chosen else np.arange(0))
            x = start.weights.get(axis, np.zeros((len(items), table.shape[axis])))
            self.sides.append(Side(table, axis, items, x, lam, gamma))
        self.intercepts = Intercepts(table, start.intercepts) if model.intercepts else None
        self.blocks: list[Side | Intercepts] = [*self.sides]
        if self.intercepts:
            self.blocks.append(self.intercepts)
        if len(start.curvatures) == len(self.blocks):
            for block, curvature in zip(self.blocks, start.curvatures, strict=True):
                block.curvature = curvature
        self._moves = np.empty((len(self.blocks), len(table.signs)), table.signs.dtype)
        self._shares = np.empty(len(self.blocks))
        # The margins at the iterate, where momentum carries them, and a step's change of them.
        self._margins, self._ahead, self._move = np.zeros((3, len(table.signs)), table.signs.dtype)
        self._momentum = 0.0
        self.objective, self.lower_bound, self.n_steps = math.inf, 0.0, 0
        self.gap, self._latest_bound = 1.0, 0.0
        self.best_margins: np.ndarray | None = None  # Those of the best bound.

    def descend(self, tol: float, is_rough: bool = False) -> Iterator[None]:
        """Rounds and checks until the gap is `tol`, or a rough descent can get no closer."""
        earlier_gap, may_sharpen = math.inf, self._is_free and tol < _SHARP_TOL
        while True:
            loads = self.check()
            gap = relative_gap(self.objective, self._latest_bound)  # Which shows any progress.
            if self.gap <= tol or self.n_steps >= MAX_STEPS:
                return
            entered = self._is_free and sum(side.renew(loads[side.axis]) for side in self.sides) > 0
            if is_rough and not entered and 0.7 * earlier_gap < gap < _ROUGH_STALL:
                return
            goal, earlier_gap = tol, gap
            if may_sharpen and can_sharpen(self.table, self.sides):
                if gap > (near := _SHARPEN_FROM * math.sqrt(tol)):
                    goal = _SAFETY * near
                elif (gap := self._sharpen(loads)) <= tol:
                    return
            shrink = _SAFETY * goal / gap
            yield from self._round(max(shrink, _SHRINK_WHILE_ENTERING if entered else _SHRINK))

    def _sharpen(self, loads: dict[int, np.ndarray]) -> float:
        """The gap at a sharper dual point."""
        T = residuals(self.table.signs, self.table.observed, self._margins)
        self._bound(self._margins + sharpening_shift(self.table, self.sides, T, loads))
        return self.gap

    def _round(self, shrink: float) -> Iterator[None]:
        """Steps, until they have shrunk by this factor or have stopped shrinking."""
        longest, shortest, since_shortest = 0.0, math.inf, 0
        for taken in range(1, MAX_STEPS - self.n_steps + 1):
            length = self.step()
            yield
            since_shortest = 0 if length < shortest else since_shortest + 1
            longest, shortest = max(longest, length), min(shortest, length)
            if taken >= _SHORTEST_ROUND and length <= shrink * longest:
                return
            if since_shortest >= _PATIENCE:
                return

    def step(self) -> float:
        """Take one accelerated proximal gradient step, and return its length."""
        T = residuals(self.table.signs, self.table.observed, self._ahead)
        for block in self.blocks:
            block.set_pull(T)
        square, alignment = self._search_steps(T)
        for block in self.blocks:
            block.last, block.x, block.trial = block.x, block.trial, block.last
        self._momentum = 0.0 if alignment < 0 else 1.0
        # Margins are linear in the weights, so they follow without another product.
        _advance(self._margins, self._ahead, self._move, self._momentum)
        self.n_steps += 1
        return math.sqrt(square)

    def _search_steps(self, T: np.ndarray) -> tuple[float, float]:
        """Shorten the blocks' steps until the loss stays below its quadratic model."""
        allowed, alignment = [0.0] * len(self.blocks), [0.0] * len(self.blocks)
        retry = list(range(len(self.blocks)))
        while retry:
            for b in retry:
                block = self.blocks[b]
                length, inner = block.try_step(self._momentum, self._moves[b])
                allowed[b], alignment[b] = block.curvature * length, block.curvature * inner
            curvature_shares(T, self.table.observed, self._moves, self._move, self._shares)
            shares = self._shares.tolist()
            if sum(shares) <= sum(allowed):
                break
            retry = [b for b, share in enumerate(shares) if share > allowed[b] > 0]
            for b in retry:
                self.blocks[b].curvature *= min(max(shares[b] / allowed[b], 2), 4)
        for block, share, limit in zip(self.blocks, shares, allowed, strict=True):
            if limit > 0 and share < 0.5 * limit:
                block.curvature = max(0.8 * block.curvature, 1e-9)
        return sum(allowed), sum(alignment)

    def check(self, dual_margins: np.ndarray | None = None) -> dict[int, np.ndarray]:
        """Bring the objective, the bound and the gap up to date, and return each side's loads."""
        table = self.table
        for block, term in zip(self.blocks, self._moves, strict=True):
            block.margins(block.x, term)
        self._ahead -= self._margins
        self._moves.sum(axis=0, out=self._margins)  # Clears the steps' rounding errors.
        self._ahead += self._margins
        penalties = sum(block.penalty() for block in self.blocks)
        self.objective = log_loss(table.signs, self._margins) + penalties

        margins = self._margins if dual_margins is None else dual_margins
        return self._bound(margins.astype(table.signs.dtype))

    def _bound(self, margins: np.ndarray) -> dict[int, np.ndarray]:
        """The residuals T at any margins, scaled until no load exceeds λ, are dual feasible."""
        table = self.table
        T = residuals(table.signs, table.observed, margins)
        t, loads = 1.0, {}
        for side in self.sides:
            loads[side.axis] = np.zeros(table.shape[side.axis])
            t = self._price(side, T, t, loads[side.axis])
        bound = entropy(t * T)
        if self.intercepts:
            self.intercepts.set_pull(T)
            bound -= t * t * float(self.intercepts.pull @ self.intercepts.pull) / 2
        self._latest_bound = bound
        if bound > self.lower_bound:
            self.best_margins = margins
        self.lower_bound = min(max(self.lower_bound, bound), self.objective)
        self.gap = relative_gap(self.objective, self.lower_bound)
        return loads

    def _price(self, side: Side, T: np.ndarray, t: float, loads: np.ndarray) -> float:
        """`dual_scale` over the allowed columns. A load that is surely below λ is left at 0."""
        items = side.items
        if self._is_free:
            items = np.flatnonzero(self.table.load_ceilings(side.axis, T) > np.float64(side.lam))
        size = max(2**20 // len(loads), 32)
        found, scratch = (
            np.empty(len(items)),
            np.empty((min(size, len(items)), len(loads)), T.dtype),
        )
        for part in batches(len(items), size):
            pull = scratch[: len(items[part])]
            self.table.products(side.axis, items[part]).correlate(T, pull)
            t = dual_scale(pull, items[part], side.lam, side.gamma, t, found[part])
        loads[items] = found
        return t

    def solution(self) -> Solution:
        """The iterate, with the objective and the bound of the last check."""
        items, weights = {}, {}
        for side in self.sides:
            kept = np.argsort(side.items)
            kept = kept[np.any(side.x, axis=1)[kept]] if self._is_free else kept
            items[side.axis], weights[side.axis] = side.items[kept], side.x[kept]
        return Solution(
            items=items,
            weights=weights,
            intercepts=self.intercepts.x if self.intercepts else None,
            objective=self.objective,
            lower_bound=self.lower_bound,
            steps=self.n_steps,
            curvatures=tuple(block.curvature for block in self.blocks),
        )


@kernel
def _advance(margins: np.ndarray, ahead: np.ndarray, move: np.ndarray, momentum: float) -> None:
    carry = margins.dtype.type(momentum)
    for e in range(len(margins)):
        new = ahead[e] + move[e]
        ahead[e] = new + carry * (new - margins[e])
        margins[e] = new
