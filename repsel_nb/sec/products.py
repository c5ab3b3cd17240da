"""The products of problem (P), over the observed cells of a dense or a sparse Y.

Axis 0 is the rows' side (the paper's A) and axis 1 the columns' side (B). Only a few columns of
A or B are ever held: `weights[g, i]` is how much item `items[g]` explains item i. Margins and
residuals are flat vectors with one number per cell of the table.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np

from ..compiled import kernel
from ..inputs.cells import MAX_DENSE_CELLS
from ..inputs.responses import Responses
from ..workers import one_blas_thread

# BLAS on every cell beats a walk over the observed ones from about this share observed.
_DENSE_FROM = 0.15
# On fewer cells the time goes to calls, not to arithmetic, and single precision saves nothing.
_ROUGH_FROM = 2_000


def batches(count: int, size: float) -> Iterator[slice]:
    """Slices that cover `range(count)`, each of about `size` and at least one."""
    size = max(1, int(size))
    return (slice(start, start + size) for start in range(0, count, size))


def blas_threads_for(n_cells: int) -> AbstractContextManager:
    """Let BLAS use threads only where the products are large enough to gain from them."""
    return one_blas_thread() if n_cells < 300_000 else nullcontext()


class DenseTable:
    """Every cell of Y in row-major order, with the sign 0 where it is unobserved."""

    def __init__(self, Y: np.ndarray) -> None:
        self.shape = Y.shape
        self.signs: np.ndarray = Y.ravel()
        self.observed = np.abs(self.signs)
        self._ones = [np.ones(n, Y.dtype) for n in Y.shape]
        # Ctrl-C is heard only between calls to BLAS, so none may be long.
        self.batch = 3e9 / self.signs.size

    @cached_property
    def rough(self) -> "DenseTable":
        """The same in single precision, which halves the time of a step but proves nothing."""
        if self.signs.size < _ROUGH_FROM or self.signs.dtype == np.float32:
            return self
        return DenseTable(self.signs.reshape(self.shape).astype(np.float32))

    def by_item(self, axis: int, cells: np.ndarray) -> np.ndarray:
        matrix = cells.reshape(self.shape)
        return matrix.T if axis else matrix

    def answers(self, axis: int, items: np.ndarray) -> np.ndarray:
        """The zero-filled answers of these items, one item to a row."""
        return self.by_item(axis, self.signs)[items]

    def products(self, axis: int, items: np.ndarray) -> "DenseProducts":
        return DenseProducts(self, axis, items)

    def load_ceilings(self, axis: int, T: np.ndarray) -> np.ndarray:
        """For each item, a cheap upper bound on the norm of its row of `correlate(T)`."""
        Y, T = self.by_item(axis, self.signs), self.by_item(axis, T)
        if len(Y) < 4 * Y.shape[1] or Y.size * Y.shape[1] > 3e9:
            return np.full(len(Y), np.inf)
        # ‖T y‖² is yᵀ (TᵀT) y, and on the long side of a matrix TᵀT is small.
        gram = T.T @ T
        rounding = 1e-6 * np.trace(gram) * Y.shape[1]
        return np.sqrt(np.einsum("ij,ij->i", Y @ gram, Y) + rounding)

    def totals(self, axis: int, cells: np.ndarray) -> np.ndarray:
        """The sum over each item's cells."""
        return self.by_item(axis, cells) @ self._ones[1 - axis]

    def outer_sum(self, per_row: np.ndarray, per_column: np.ndarray, out: np.ndarray) -> None:
        """For each cell, its row's number plus its column's."""
        np.add(per_row[:, None], per_column, out=out.reshape(self.shape))


class DenseProducts:
    """Products with the answers of a few items, which are gathered once."""

    def __init__(self, table: DenseTable, axis: int, items: np.ndarray) -> None:
        self._table, self._axis = table, axis
        parts = batches(max(len(items), 1), table.batch)
        self._parts = [(part, table.answers(axis, items[part])) for part in parts]

    def explain(self, weights: np.ndarray, out: np.ndarray) -> None:
        """Write A Y, or Y Bᵀ, into `out`."""
        out = out.reshape(self._table.shape)
        for part, answers in self._parts:
            left, right = (answers, weights[part]) if self._axis else (weights[part], answers)
            if part.start:
                out += left.T @ right
            else:
                np.matmul(left.T, right, out=out)

    def correlate(self, T: np.ndarray, out: np.ndarray) -> None:
        """Set `out[g, i]` to the inner product of the answers of `items[g]` and T on item i."""
        T = self._table.by_item(1 - self._axis, T)
        for part, answers in self._parts:
            np.matmul(answers, T, out=out[part])


class SparseTable:
    """Only the observed cells, with the methods of `DenseTable`."""

    def __init__(self, responses: Responses) -> None:
        self.shape = responses.shape
        self.signs = np.array(responses.signs)
        self.observed = np.ones_like(self.signs)
        self._item_of = (responses.rows, responses.columns)
        self.lists = [self._list_cells(axis) for axis in (0, 1)]
        self.batch = 2e8 / max(self.signs.size, 1)

    rough = property(lambda self: self)  # Its time goes to look-ups, not to arithmetic.

    def _list_cells(self, axis: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each item's list starts, its cells, and the item of the other axis at each."""
        cells = np.argsort(self._item_of[axis], kind="stable")
        starts = np.searchsorted(self._item_of[axis][cells], np.arange(self.shape[axis] + 1))
        crossing = self._item_of[1 - axis][cells]
        # Unsigned indices spare numba a test for negative ones.
        return starts.astype(np.uint32), cells.astype(np.uint32), crossing.astype(np.uint32)

    def answers(self, axis: int, items: np.ndarray) -> np.ndarray:
        starts, cells, crossing = self.lists[axis]
        answers = np.zeros((len(items), self.shape[1 - axis]))
        for row, item in zip(answers, items, strict=True):
            listed = slice(starts[item], starts[item + 1])
            row[crossing[listed]] = self.signs[cells[listed]]
        return answers

    def products(self, axis: int, items: np.ndarray) -> "SparseProducts":
        return SparseProducts(self, axis, items)

    def load_ceilings(self, axis: int, T: np.ndarray) -> np.ndarray:
        # The norm is at most the sum of |T| over all the cells that the item reaches.
        return self.totals(axis, self.totals(1 - axis, np.abs(T))[self._item_of[1 - axis]])

    def totals(self, axis: int, cells: np.ndarray) -> np.ndarray:
        return np.bincount(self._item_of[axis], cells, self.shape[axis])

    def outer_sum(self, per_row: np.ndarray, per_column: np.ndarray, out: np.ndarray) -> None:
        np.add(per_row[self._item_of[0]], per_column[self._item_of[1]], out=out)


class SparseProducts:
    """`DenseProducts` by walks over the observed cells."""

    def __init__(self, table: SparseTable, axis: int, items: np.ndarray) -> None:
        self._lists, self._signs = (table.lists[axis], table.lists[1 - axis]), table.signs
        self._parts = [(part, items[part]) for part in batches(len(items), table.batch)]

    def explain(self, weights: np.ndarray, out: np.ndarray) -> None:
        out[:] = 0
        for part, items in self._parts:
            _explain(*self._lists, items, self._signs, weights[part], out)

    def correlate(self, T: np.ndarray, out: np.ndarray) -> None:
        out[:] = 0
        for part, items in self._parts:
            _correlate(*self._lists, items, self._signs, T, out[part])


Table = DenseTable | SparseTable


def is_mostly_blank(responses: Responses) -> bool:
    """Whether work is better done on the observed cells alone, however the user stored them."""
    cells = responses.shape[0] * responses.shape[1]
    return cells > MAX_DENSE_CELLS or (
        cells > 10_000 and len(responses.signs) < _DENSE_FROM * cells
    )


def make_table(responses: Responses) -> Table:
    """The faster layout for these responses."""
    if is_mostly_blank(responses):
        return SparseTable(responses)
    return DenseTable(responses.to_dense())


@kernel
def _explain(
    lists: tuple,
    cross_lists: tuple,
    items: np.ndarray,
    signs: np.ndarray,
    weights: np.ndarray,
    out: np.ndarray,
) -> None:
    """Each answer of an item adds to the margins of all who answered the same thing."""
    starts, cells, crossing = lists
    cross_starts, cross_cells, neighbours = cross_lists
    for g, item in enumerate(items):
        for p in range(starts[item], starts[item + 1]):
            sign = signs[cells[p]]
            for q in range(cross_starts[crossing[p]], cross_starts[crossing[p] + 1]):
                out[cross_cells[q]] += sign * weights[g, neighbours[q]]


@kernel
def _correlate(
    lists: tuple,
    cross_lists: tuple,
    items: np.ndarray,
    signs: np.ndarray,
    T: np.ndarray,
    out: np.ndarray,
) -> None:
    """The transpose of `_explain`."""
    starts, cells, crossing = lists
    cross_starts, cross_cells, neighbours = cross_lists
    for g, item in enumerate(items):
        for p in range(starts[item], starts[item + 1]):
            sign = signs[cells[p]]
            for q in range(cross_starts[crossing[p]], cross_starts[crossing[p] + 1]):
                out[g, neighbours[q]] += sign * T[cross_cells[q]]
