"""What is being fitted, and a solution in the solver's own terms."""

from dataclasses import dataclass, field

import numpy as np

from .products import Table, batches

SIDES = ("rows", "columns")  # Axis 0 is the paper's A, and axis 1 its B.
_OTHER_NAMES = {"learners": "rows", "questions": "columns"}


def axis_of(side: str) -> int:
    """0 for "rows" or "learners", and 1 for "columns" or "questions"."""
    if side not in (*SIDES, *_OTHER_NAMES):
        raise ValueError(
            f'side must be "rows" (or "learners") or "columns" (or "questions"); got {side!r}.'
        )
    return SIDES.index(_OTHER_NAMES.get(side, side))


def axes_of(sides: str) -> tuple[int, ...]:
    """The axes that `sides` puts in use."""
    if sides not in (*SIDES, *_OTHER_NAMES, "both"):
        raise ValueError(
            'sides must be "both", "rows" (or "learners") or "columns" (or "questions"); '
            f"got {sides!r}."
        )
    return (0, 1) if sides == "both" else (axis_of(sides),)


def relative_gap(objective: float, lower_bound: float) -> float:
    """How far the objective may be above the optimum, as a share of itself."""
    return (objective - lower_bound) / objective if objective > lower_bound else 0.0


@dataclass(frozen=True)
class Model:
    """Which terms the margins have. `chosen[axis]`, if given, are the only columns allowed."""

    axes: tuple[int, ...]
    intercepts: bool
    chosen: dict[int, np.ndarray] | None = None


RASCH = Model(axes=(), intercepts=True)


@dataclass(frozen=True)
class Solution:
    """Per axis in use, `items` and their columns of A or B as `weights` (len(items), n)."""

    items: dict[int, np.ndarray] = field(default_factory=dict)
    weights: dict[int, np.ndarray] = field(default_factory=dict)
    intercepts: np.ndarray | None = None  # The rows', then the columns'.
    objective: float = np.inf
    lower_bound: float = 0.0
    steps: int = 0
    curvatures: tuple[float, ...] = ()  # The solver's 1 / step for each block, for a warm start.

    @property
    def gap(self) -> float:
        return relative_gap(self.objective, self.lower_bound)

    def labels(self, axis: int) -> np.ndarray:
        """For each item, the place in `items[axis]` of its largest weight, or -1 if it has none."""
        items, weights = self.items[axis], self.weights[axis]
        labels = np.where(weights.any(axis=0), weights.argmax(axis=0) if len(items) else -1, -1)
        labels[items] = np.arange(len(items))
        return labels

    def margins(self, table: Table) -> np.ndarray:
        """A Y + Y Bᵀ and the intercepts, shaped like Y."""
        M = np.zeros(table.shape)
        for axis, items in self.items.items():
            term = self.weights[axis].T @ table.answers(axis, items)
            M += term.T if axis else term
        if self.intercepts is not None:
            M += self.intercepts[: len(M), None] + self.intercepts[len(M) :]
        return M

    def margins_at(self, table: Table, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """`margins(table)[rows, columns]`, without forming a matrix much larger than asked for."""
        if table.shape[0] * table.shape[1] <= 30 * len(rows):
            return self.margins(table)[rows, columns]
        M = np.zeros(len(rows))
        for axis, items in self.items.items():
            own, other = (columns, rows) if axis else (rows, columns)
            for part in batches(len(items), 2**21 / max(len(rows), *table.shape)):
                answers = table.answers(axis, items[part])
                M += np.einsum("ge,ge->e", self.weights[axis][part][:, own], answers[:, other])
        if self.intercepts is not None:
            M += self.intercepts[rows] + self.intercepts[table.shape[0] + columns]
        return M
