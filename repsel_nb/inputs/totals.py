"""Columns that are no questions: IDs, and totals, which would predict all the rest."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from .cells import MAX_DENSE_CELLS, Cells
from .numbers import listing

_TOTAL_HEADING = re.compile(
    r"((grand|final|overall)\W*)?(total|sum|score|grade|percent(age)?|average|%)"
    r"(\W*(score|points|marks))?\s*([/(].*|%)?",
    re.IGNORECASE,
)
# Correlations with a sum: of that sum rounded, and of a total that weighs its parts otherwise.
_ROUNDED, _REWEIGHTED = 0.9995, 0.85
_ENOUGH_ROWS = 10  # On fewer, a column may equal the sum of two others by chance.
_ROWS_COMPARED = 200


def refuse_other_columns(cells: Cells) -> None:
    """Refuse totals and IDs among the questions. Neither is a column of right and wrong."""
    suspects = np.unique(cells.columns[(cells.values != 0) & (np.abs(cells.values) != 1)])
    if len(suspects) == 0 or _ROWS_COMPARED * cells.shape[1] > MAX_DENSE_CELLS:
        return
    end = np.searchsorted(cells.rows, _ROWS_COMPARED)
    head = {field: getattr(cells, field)[:end] for field in ("rows", "columns", "values")}
    shape = min(cells.shape[0], _ROWS_COMPARED), cells.shape[1]
    scores = np.nan_to_num(replace(cells, **head, shape=shape).to_dense())
    headings = dict(zip(suspects.tolist(), cells.column_names(suspects), strict=True))
    found = [
        column
        for column, heading in headings.items()
        if _is_named_total(scores, column, heading) or _is_id(scores, column)
    ]
    n_known = -1
    while n_known < len(found):  # One total can hide another beside it.
        n_known = len(found)
        for column in sorted(headings.keys() - found):
            if _is_sum(np.delete(scores, found, axis=1), column - sum(f < column for f in found)):
                found.append(column)
    if found:
        names = cells.column_names(sorted(found))
        drop = f"Y.drop(columns={names!r})" if cells.labels else f"np.delete(Y, {names}, axis=1)"
        raise ValueError(
            f"Y has totals or IDs among its questions, in the columns {listing(names)}. "
            f"Leave them out: {drop}."
        )


def _is_id(scores: np.ndarray, column: int) -> bool:
    """Whole numbers that all differ, and count the rows or dwarf all the other columns."""
    own = np.sort(scores[:, column])
    if len(own) < _ENOUGH_ROWS or (own % 1).any() or (np.diff(own) == 0).any():
        return False
    others = np.abs(scores).max(axis=0).sum() - np.abs(own).max()
    return bool((np.diff(scores[:, column]) == 1).all() or np.median(own) > 10 * others)


def _is_named_total(scores: np.ndarray, column: int, heading: Any) -> bool:
    own = scores[:, [column]]
    others = scores.sum(axis=1, keepdims=True) - own
    is_named = _TOTAL_HEADING.fullmatch(str(heading).strip())
    return bool(is_named and _correlations(others, own)[0] > _REWEIGHTED)


def _is_sum(scores: np.ndarray, column: int) -> bool:
    """Whether it is the sum, mean or percentage of two or more of its neighbours on one side."""
    own = scores[:, [column]]
    if len(own) < _ENOUGH_ROWS:
        return bool(scores.shape[1] > 3 and np.allclose(2 * own[:, 0], scores.sum(axis=1)))
    last_digit = next((10.0**-n for n in range(6) if np.allclose(own, own.round(n), 0)), 1e-6)
    for run in (scores[:, :column][:, ::-1], scores[:, column + 1 :]):
        sums = run.cumsum(axis=1)
        for last in np.flatnonzero(_correlations(sums, own) > _ROUNDED):
            total = sums[:, [last]]
            error = np.abs(own - total * (own * total).sum() / (total**2).sum()).max()
            # If a single neighbour matches too, it is a question asked twice.
            if error < last_digit and _correlations(run[:, : last + 1], own).max() <= _ROUNDED:
                return True
    return False


def _correlations(columns: np.ndarray, other: np.ndarray) -> np.ndarray:
    columns, other = columns - columns.mean(axis=0), other - other.mean()
    sizes = np.linalg.norm(columns, axis=0) * np.linalg.norm(other)
    return (other.T @ columns)[0] / np.maximum(sizes, 1e-12)
