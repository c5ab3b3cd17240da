"""The terms of the margins M = A Y + Y Bᵀ + intercepts, each with its own step size.

A block holds the iterate `x` and the `last` one. Its `curvature` is 1 / step.
"""

import numpy as np

from .penalty import penalty, proximal_step
from .products import Table

MAX_WEIGHTS = 12_000_000  # Per side, which keeps five arrays of them: half a gigabyte.
# The working set may double at a check, or gain this many columns or weights if that is more.
_COLUMNS_ADDED, _WEIGHTS_ADDED = 16, 30_000


class TooManyWeightsError(ValueError):
    """The working set would not fit in memory."""


def require_room(count: int, n_items: int, advice: str) -> None:
    """Refuse a working set of `count` columns that would not fit."""
    if count * n_items > MAX_WEIGHTS:
        raise TooManyWeightsError(
            f"This fit needs the weights of at least {count:,} eigen-items on {n_items:,} items, "
            f"and the limit is {MAX_WEIGHTS:,} weights. {advice}"
        )


class Side:
    """The working columns of A or B. All others are zero."""

    def __init__(
        self, table: Table, axis: int, items: np.ndarray, x: np.ndarray, lam: float, gamma: float
    ) -> None:
        self.table, self.axis, self.lam, self.gamma = table, axis, lam, gamma
        self.curvature = float(table.observed.sum()) / table.shape[axis] / 2 + 1
        self._hold(items, x.astype(table.signs.dtype), x.astype(table.signs.dtype))

    def _hold(self, items: np.ndarray, x: np.ndarray, last: np.ndarray) -> None:
        self.items, self.x, self.last = items, x, last
        self.pull, self.trial, self._move = (np.empty_like(x) for _ in range(3))
        self._products = self.table.products(self.axis, items)

    def penalty(self) -> float:
        return penalty(self.x, self.lam, self.gamma)

    def margins(self, x: np.ndarray, out: np.ndarray) -> None:
        self._products.explain(x, out)

    def set_pull(self, T: np.ndarray) -> None:
        self._products.correlate(T, self.pull)

    def try_step(self, momentum: float, move: np.ndarray) -> tuple[float, float]:
        """Set `trial`, and write its change of the margins into `move`. See `proximal_step`."""
        sizes = momentum, 1 / self.curvature, self.lam, self.gamma
        measures = proximal_step(
            self.x, self.last, self.pull, self.items, *sizes, self.trial, self._move
        )
        self.margins(self._move, move)
        return measures

    def renew(self, loads: np.ndarray) -> int:
        """Drop idle columns, add those that most want to enter, and say how many entered."""
        wanted = loads > self.lam
        busy = self.x.any(axis=1) | self.last.any(axis=1) | wanted[self.items]
        wanted[self.items] = False
        outside, n, n_busy = np.flatnonzero(wanted), len(loads), int(busy.sum())
        require_room(n_busy + min(len(outside), 1), n, "Raise lam, or pass k.")
        room = min(max(_COLUMNS_ADDED, n_busy, _WEIGHTS_ADDED // n), MAX_WEIGHTS // n - n_busy)
        entering = outside[np.argsort(-loads[outside], kind="stable")[:room]]
        if len(entering) or not busy.all():
            zeros = np.zeros((len(entering), n), self.x.dtype)
            x, last = (np.concatenate([held[busy], zeros]) for held in (self.x, self.last))
            self._hold(np.concatenate([self.items[busy], entering]), x, last)
        return len(entering)


class Intercepts:
    """One number per row and per column, with the penalty ½‖·‖²."""

    def __init__(self, table: Table, x: np.ndarray | None) -> None:
        self.table, self.curvature = table, 0.5
        # An intercept's curvature grows with its number of answers, so its step shrinks by it.
        self._counts = np.maximum(self._totals(table.observed), 1)
        self.x = np.zeros_like(self._counts) if x is None else x.astype(self._counts.dtype)
        self.last = self.trial = self.pull = self.x

    def _totals(self, cells: np.ndarray) -> np.ndarray:
        return np.concatenate([self.table.totals(0, cells), self.table.totals(1, cells)])

    def penalty(self) -> float:
        return float(self.x @ self.x) / 2

    def margins(self, x: np.ndarray, out: np.ndarray) -> None:
        n_rows = self.table.shape[0]
        self.table.outer_sum(x[:n_rows], x[n_rows:], out)

    def set_pull(self, T: np.ndarray) -> None:
        self.pull = self._totals(T)

    def try_step(self, momentum: float, move: np.ndarray) -> tuple[float, float]:
        start = 2 * self.x - self.last if momentum else self.x
        change = (self.pull - start) / (self.curvature * self._counts + 1)
        self.trial = start + change
        self.margins(change, move)
        scaled = self._counts * change
        return float(scaled @ change), float(scaled @ (self.trial - self.x))
