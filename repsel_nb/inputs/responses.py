"""A matrix of binary answers, checked once and reduced to its observed entries."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .cells import Cells, Labels, read_cells
from .numbers import listing, plain
from .scores import read_new_learners, refuse_unclear_codes, require_answers
from .totals import refuse_other_columns

_NOUNS = ("row", "column")


@dataclass(frozen=True, eq=False)
class Responses:
    """The observed entries of Y in row-major order: `Y[rows[e], columns[e]]` is `signs[e]`."""

    rows: np.ndarray
    columns: np.ndarray
    signs: np.ndarray  # +1.0 or -1.0
    shape: tuple[int, int]
    labels: Labels = None
    coding: str = "-1/+1"
    missing: Any = None  # The user's code for no answer.

    def names(self, axis: int) -> pd.Index:
        """The labels of the rows (axis 0) or columns (axis 1), or else their positions."""
        return self.labels[axis] if self.labels else pd.RangeIndex(self.shape[axis])

    def subset(self, kept: np.ndarray) -> "Responses":
        """The same matrix with only the entries where `kept` is true observed."""
        return replace(
            self, rows=self.rows[kept], columns=self.columns[kept], signs=self.signs[kept]
        )

    def take(self, axis: int, items: np.ndarray) -> "Responses":
        """These rows or columns, which may repeat, without labels."""
        Y = self.to_sparse()
        Y = Y[:, items] if axis else Y[items]
        Y.sort_indices()
        rows = np.repeat(np.arange(Y.shape[0]), np.diff(Y.indptr))
        return Responses(rows, Y.indices.astype(np.intp), Y.data, Y.shape)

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


def check_responses(Y: Any, missing: Any = None) -> Responses:
    """Read an array, DataFrame or sparse matrix coded 0/1, -1/+1 or False/True.

    NaN, a blank, the code `missing` and an entry absent from a sparse matrix are unobserved.
    The result shares no memory with Y.
    """
    if isinstance(Y, Responses):
        return Y
    cells = read_cells(Y, missing)
    refuse_other_columns(cells)  # First, so that the advice on partial credit spares the totals.
    responses = _as_signs(cells, missing, "Y")
    require_answers(cells)
    dtypes = Y.dtypes if cells.labels else [getattr(Y, "dtype", None)]
    coding = "-1/+1" if (cells.values == -1).any() else "0/1"
    if all(map(pd.api.types.is_bool_dtype, dtypes)):
        coding = "False/True"
    if missing is not None:
        coding += f" with {plain(missing)!r} for unobserved"
    return replace(responses, coding=coding)


def check_new_responses(new: Any, fitted: Responses) -> Responses:
    """Further learners' answers to the questions of `fitted`, coded as it was."""
    cells = read_new_learners(new, fitted.missing, fitted.labels, fitted.shape[1])
    return _as_signs(cells, fitted.missing, "new")


def _as_signs(cells: Cells, missing: Any, name: str) -> Responses:
    wrong = np.flatnonzero((cells.values != 0) & (np.abs(cells.values) != 1))
    if len(wrong):
        values, columns = cells.values[wrong], cells.column_names(np.unique(cells.columns[wrong]))
        others = f" ({len(wrong):,} cells are not binary, in {listing(columns)})" * (len(wrong) > 1)
        advice = f"as in {name}.ge(0.5).where({name}.notna()) for a pass at half marks"
        if not 0 <= values.min() <= values.max() <= 1:
            advice = f"as in ({name} / full_marks).ge(0.5).where({name}.notna())"
        raise ValueError(
            f"{name} holds {values[0]:.15g} at {cells.place(wrong[0])}{others}. An answer must be "
            "0/1, -1/+1, False/True or blank; pass any other code for no answer as missing=. "
            f"Drop columns that are not questions, then turn partial credit into right or wrong, "
            f"{advice}. shorten takes partial credit as it is."
        )
    refuse_unclear_codes(cells, missing, name)
    signs = np.where(cells.values > 0, 1.0, -1.0)
    return Responses(cells.rows, cells.columns, signs, cells.shape, cells.labels, missing=missing)
