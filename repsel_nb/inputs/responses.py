"""A matrix of binary answers, checked once and reduced to its observed entries."""

from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

MAX_ANSWERS = 10_000_000  # Also the most rows, and the most columns.
MAX_DENSE_CELLS = 25_000_000
_NOUNS = ("row", "column")


@dataclass(frozen=True, eq=False)
class Responses:
    """The observed entries of Y in row-major order: `Y[rows[e], columns[e]]` is `signs[e]`."""

    rows: np.ndarray
    columns: np.ndarray
    signs: np.ndarray  # +1.0 or -1.0
    shape: tuple[int, int]
    labels: tuple[pd.Index, pd.Index] | None = None  # Those of a DataFrame.
    coding: str = "-1/+1"

    def names(self, axis: int) -> pd.Index:
        """The labels of the rows (axis 0) or columns (axis 1), or else their positions."""
        return self.labels[axis] if self.labels else pd.RangeIndex(self.shape[axis])

    def subset(self, kept: np.ndarray) -> "Responses":
        """The same matrix with only the entries where `kept` is true observed."""
        return replace(
            self, rows=self.rows[kept], columns=self.columns[kept], signs=self.signs[kept]
        )

    def to_sparse(self) -> sparse.csr_array:
        """The paper's zero-filled Y."""
        return sparse.csr_array((self.signs, (self.rows, self.columns)), shape=self.shape)

    def to_dense(self) -> np.ndarray:
        """The paper's zero-filled Y."""
        Y = np.zeros(self.shape)
        Y[self.rows, self.columns] = self.signs
        return Y

    def require_at_most(self, cells: int, work: str, advice: str) -> None:
        """Refuse `work` that needs every cell of a larger matrix."""
        if self.shape[0] * self.shape[1] > cells:
            raise ValueError(
                f"{work} needs all {self.shape[0]:,} × {self.shape[1]:,} cells of Y, and the "
                f"limit is {cells:,}. {advice}"
            )

    def like_input(self, matrix: np.ndarray) -> Any:
        """A matrix of Y's shape, labelled if Y was."""
        return pd.DataFrame(matrix, *self.labels, copy=False) if self.labels else matrix

    def require_unique_names(self, axis: int) -> None:
        """Refuse repeated labels, where items must be told apart by name."""
        names = self.names(axis)
        if not names.is_unique:
            repeated = names[names.duplicated()].tolist()[0]
            raise ValueError(f"The {_NOUNS[axis]} label {repeated!r} is repeated. Rename one.")

    def positions(self, axis: int, wanted: Any) -> np.ndarray:
        """Where the wanted rows or columns are: labels for a DataFrame, otherwise positions."""
        self.require_unique_names(axis)
        names = self.names(axis)
        is_one = not pd.api.types.is_list_like(wanted) or (
            isinstance(wanted, tuple) and isinstance(names, pd.MultiIndex)
        )
        wanted = pd.Index([wanted] if is_one else wanted)
        found = names.get_indexer(wanted)
        if (found < 0).any():
            kind = "labelled" if self.labels else "at position"
            raise ValueError(f"Y has no {_NOUNS[axis]} {kind} {wanted[found < 0].tolist()[0]!r}.")
        return found


def check_responses(Y: Any) -> Responses:
    """Read an array, DataFrame or sparse matrix coded 0/1, -1/+1 or False/True.

    NaN, a blank and an entry absent from a sparse matrix are unobserved. So is 0, but only
    beside both -1 and +1. The result shares no memory with Y.
    """
    if isinstance(Y, Responses):
        return Y
    if isinstance(Y, str | PathLike):
        raise TypeError(f"Y must be a matrix, not a path. Read it with read_table({str(Y)!r}).")
    if not hasattr(Y, "ndim"):
        Y = np.array(Y, dtype=object)
    if Y.ndim != 2 or 0 in Y.shape:
        raise ValueError(
            "Y must be a matrix of learners × questions, with rows of one length and at least "
            f"one cell; got shape {Y.shape}."
        )
    if max(Y.shape) > MAX_ANSWERS:
        raise ValueError(
            f"Y has {Y.shape[0]:,} rows and {Y.shape[1]:,} columns, and the limit is "
            f"{MAX_ANSWERS:,} of each. Number learners and questions from 0, as "
            "pandas.factorize does, instead of using their IDs as positions."
        )
    labels = (Y.index.copy(deep=True), Y.columns.copy(deep=True)) if hasattr(Y, "iloc") else None
    read = _stored_cells if sparse.issparse(Y) else _filled_cells
    rows, columns, values, as_given, zero_filled = read(Y)
    cells = Responses(rows.astype(np.intp), columns.astype(np.intp), values, Y.shape, labels)

    has_minus, has_zero, has_plus = ((values == code).any() for code in (-1, 0, 1))
    _refuse_other_scores(cells, as_given)
    if len(values) == 0:
        raise ValueError("Y has no observed answer: every cell is blank.")
    if sparse.issparse(Y) and values.min() == values.max():
        raise ValueError(
            f"The sparse Y stores only the value {values[0]:g}. An absent entry means unobserved, "
            "and converting to a sparse matrix drops zeros, so the wrong answers were probably "
            "lost. Pass the dense matrix, or store wrong answers as -1."
        )
    if has_minus and has_zero and not has_plus:
        raise ValueError(
            "Y holds -1 and 0 but no +1, so 0 could mean right, wrong or unobserved. "
            "Code right answers as 1, wrong ones as 0 and blanks as NaN."
        )
    if zero_filled or (has_minus and has_zero):
        return replace(cells.subset(values != 0), coding="-1/+1 with 0 for unobserved")
    if has_minus:
        return cells
    dtypes = Y.dtypes if labels else [Y.dtype]
    coding = "False/True" if all(map(pd.api.types.is_bool_dtype, dtypes)) else "0/1"
    return replace(cells, signs=2 * values - 1, coding=coding)


class _Cells(NamedTuple):
    """The cells that are not blank."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray  # NaN where the content is no number.
    as_given: np.ndarray
    zero_filled: bool = False  # Whether zeros were found to be blanks, and left out.


def _filled_cells(Y: Any) -> _Cells:
    content = np.asarray(Y)
    filled = ~(pd.isna(content) | (Y.mask if np.ma.isMaskedArray(Y) else False))
    is_numeric = content.dtype.kind in "biuf"
    # Most of a large zero-filled matrix is zeros, and listing them would take gigabytes.
    zero_filled = is_numeric and all(((content == code) & filled).any() for code in (-1, 0, 1))
    if zero_filled:
        filled &= content != 0
    _require_few(int(np.count_nonzero(filled)))
    rows, columns = np.nonzero(filled)
    content = content[rows, columns]
    if is_numeric:
        return _Cells(rows, columns, content.astype(float), content, zero_filled)
    codes, distinct = pd.factorize(content.astype(object))
    numbers = np.array([_number(cell) for cell in distinct], dtype=float)
    kept = np.array([str(cell).strip() != "" for cell in distinct], dtype=bool)[codes]
    return _Cells(rows[kept], columns[kept], numbers[codes[kept]], content[kept])


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _stored_cells(Y: Any) -> _Cells:
    """The cells of a sparse matrix, whose stored zeros are real."""
    _require_few(Y.nnz)
    stored = Y.tocoo()
    order = np.lexsort((stored.col, stored.row))
    order = order[~np.isnan(stored.data[order])]
    rows, columns, content = stored.row[order], stored.col[order], stored.data[order]
    repeated = np.flatnonzero((np.diff(rows) == 0) & (np.diff(columns) == 0))
    if len(repeated):
        raise ValueError(
            f"Y stores more than one answer at row {rows[repeated[0]]}, column "
            f"{columns[repeated[0]]}. Keep one attempt per learner and question."
        )
    values = np.where(np.isreal(content), content.real, np.nan).astype(float)
    return _Cells(rows, columns, values, content)


def _require_few(n_answers: int) -> None:
    if n_answers > MAX_ANSWERS:
        raise ValueError(
            f"Y holds {n_answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use a sample of the learners."
        )


def _refuse_other_scores(cells: Responses, as_given: np.ndarray) -> None:
    wrong = np.flatnonzero((cells.signs != 0) & (np.abs(cells.signs) != 1))
    if len(wrong) == 0:
        return
    first = wrong[:1]
    (content,) = as_given[first].tolist()
    (row,) = cells.names(0)[cells.rows[first]].tolist()
    (column,) = cells.names(1)[cells.columns[first]].tolist()
    shown = f"{content:.15g}" if isinstance(content, float) else repr(content)
    others = f" ({len(wrong):,} cells are not binary)" if len(wrong) > 1 else ""
    raise ValueError(
        f"Y holds {shown} at row {row!r}, column {column!r}{others}. An answer must be 0/1, "
        "-1/+1, False/True or blank. Turn partial credit into right or wrong, as in "
        "Y.ge(pass_mark).where(Y.notna()), and drop columns of names or totals."
    )
