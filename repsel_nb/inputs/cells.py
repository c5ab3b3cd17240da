"""The cells of a gradebook that are not blank, from an array, a DataFrame or a sparse matrix."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .numbers import listing, plain

MAX_ANSWERS = 10_000_000  # Also the most rows, and the most columns.
MAX_DENSE_CELLS = 25_000_000

Labels = tuple[pd.Index, pd.Index] | None  # Those of a DataFrame.


@dataclass(frozen=True, eq=False)
class Cells:
    """In row-major order, `Y[rows[e], columns[e]]` is the finite number `values[e]`."""

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray
    shape: tuple[int, int]
    labels: Labels

    def place(self, entry: int) -> str:
        return _place(self.labels, self.rows[entry], self.columns[entry])

    def column_names(self, columns: Any) -> list[Any]:
        return (self.labels[1][columns] if self.labels else np.asarray(columns)).tolist()

    def to_dense(self) -> np.ndarray:
        """With NaN for a blank."""
        Y = np.full(self.shape, np.nan)
        Y[self.rows, self.columns] = self.values
        return Y


def read_cells(Y: Any, missing: Any, name: str = "Y") -> Cells:
    """Leave out NaN, empty text, cells equal to `missing`, and those absent from a sparse matrix.

    The result shares no memory with Y.
    """
    if isinstance(Y, str | PathLike):
        raise TypeError(
            f"{name} must be a matrix, not a path. Read it with read_gradebook({str(Y)!r})."
        )
    if not (missing is None or np.isscalar(missing)):
        raise TypeError(f"missing must be the one code that means no answer; got {missing!r}.")
    if not hasattr(Y, "ndim"):
        Y = np.array(Y, dtype=object)
    if Y.ndim != 2 or 0 in Y.shape:
        raise ValueError(
            f"{name} must be a matrix of learners × questions, with rows of one length and at "
            f"least one cell; got shape {Y.shape}."
        )
    if max(Y.shape) > MAX_ANSWERS:
        raise ValueError(
            f"{name} has {Y.shape[0]:,} rows and {Y.shape[1]:,} columns, and the limit is "
            f"{MAX_ANSWERS:,} of each. Number learners and questions from 0, as "
            "pandas.factorize does, instead of using their IDs as positions."
        )
    labels = (Y.index.copy(deep=True), Y.columns.copy(deep=True)) if hasattr(Y, "iloc") else None
    read = _stored_cells if sparse.issparse(Y) else _filled_cells
    rows, columns, values, as_given = read(Y, missing)
    wrong = np.flatnonzero(~np.isfinite(values))
    if len(wrong):
        kinds = pd.unique(as_given[wrong])
        others = f" Other cells hold {listing(kinds[1:])}." if len(kinds) > 1 else ""
        raise ValueError(
            f"{name} holds {plain(kinds[0])!r} at "
            f"{_place(labels, rows[wrong[0]], columns[wrong[0]])}, which is not a score.{others} "
            "Replace each such value with its score, or pass it as missing= if it means no "
            "answer. Move a column of names to the index, with set_index."
        )
    return Cells(rows.astype(np.intp), columns.astype(np.intp), values, Y.shape, labels)


def _place(labels: Labels, row: int, column: int) -> str:
    if labels:
        (row,), (column,) = labels[0][[row]].tolist(), labels[1][[column]].tolist()
    return f"row {plain(row)!r}, column {plain(column)!r}"


def _filled_cells(Y: Any, missing: Any) -> tuple[np.ndarray, ...]:
    """Rows, columns, numbers (NaN where there is none) and the cells as given."""
    content = np.asarray(Y)
    filled = ~(pd.isna(content) | (Y.mask if np.ma.isMaskedArray(Y) else False))
    if content.dtype.kind in "biuf":
        filled &= content != _number(missing)
        _require_few(int(np.count_nonzero(filled)))
        return *np.nonzero(filled), content[filled].astype(float), content[filled]
    _require_few(int(np.count_nonzero(filled)))
    rows, columns = np.nonzero(filled)
    content = content[filled].astype(object)
    codes, distinct = pd.factorize(content)
    numbers = np.array([_number(cell) for cell in distinct], dtype=float)
    blanks = {"", missing.strip().casefold()} if isinstance(missing, str) else {""}
    is_blank = np.array([str(cell).strip().casefold() in blanks for cell in distinct], dtype=bool)
    kept = ~(is_blank | (numbers == _number(missing)))[codes]
    return rows[kept], columns[kept], numbers[codes[kept]], content[kept]


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan


def _stored_cells(Y: Any, missing: Any) -> tuple[np.ndarray, ...]:
    """The same of a sparse matrix, whose stored zeros are real."""
    _require_few(Y.nnz)
    stored = Y.tocoo()
    order = np.lexsort((stored.col, stored.row))
    order = order[~np.isnan(stored.data[order]) & (stored.data[order] != _number(missing))]
    rows, columns, content = stored.row[order], stored.col[order], stored.data[order]
    repeated = np.flatnonzero((np.diff(rows) == 0) & (np.diff(columns) == 0))
    if len(repeated):
        raise ValueError(
            f"The sparse matrix stores more than one answer at row {rows[repeated[0]]}, column "
            f"{columns[repeated[0]]}. Keep one attempt per learner and question."
        )
    values = np.where(np.isreal(content), content.real, np.nan).astype(float)
    if len(values) and values.min() > 0:
        raise ValueError(
            "The sparse matrix stores no wrong answer. An absent entry means unobserved, and "
            "converting to a sparse matrix drops zeros, so the wrong answers were probably lost. "
            "Pass the dense matrix, or store wrong answers as -1."
        )
    return rows, columns, values, content


def _require_few(n_answers: int) -> None:
    if n_answers > MAX_ANSWERS:
        raise ValueError(
            f"The gradebook holds {n_answers:,} answers, and the limit is {MAX_ANSWERS:,}. "
            "Use a sample of the learners, or pass missing=0 if zeros mean no answer."
        )
