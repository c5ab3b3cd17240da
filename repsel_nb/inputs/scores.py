"""Scores with partial credit, further learners, and checks that no answer is lost as a blank."""

from typing import Any

import numpy as np
import pandas as pd

from .cells import MAX_DENSE_CELLS, Cells, Labels, read_cells
from .numbers import listing
from .totals import refuse_other_columns

_LEAST_CODE = 7  # Survey codes for no answer start here.
_ENOUGH_ROWS = 10  # Fewer newcomers may well have nothing but right answers.


def check_scores(Y: Any, missing: Any) -> Cells:
    """Read learners × questions of any scores, small enough to hold densely."""
    cells = read_cells(Y, missing)
    if cells.shape[0] * cells.shape[1] > MAX_DENSE_CELLS:
        raise ValueError(
            f"Y has {cells.shape[0]:,} × {cells.shape[1]:,} cells, and the limit is "
            f"{MAX_DENSE_CELLS:,}. Use a sample of the learners."
        )
    require_answers(cells)
    refuse_unclear_codes(cells, missing)
    refuse_other_columns(cells)
    _refuse_stray_code(cells)
    return cells


def _refuse_stray_code(cells: Cells) -> None:
    """Refuse a lone value such as 9, 99 or -9 among scores out of 1, in the same columns."""
    (outside,) = np.nonzero(np.abs(cells.values) > 1)
    codes, out_of_one = np.unique(cells.values[outside]), cells.columns[cells.values == 1]
    is_lone = len(codes) == 1 and abs(codes[0]) >= _LEAST_CODE
    if is_lone and np.isin(cells.columns[outside], out_of_one).mean() > 0.5:
        raise ValueError(
            f"Y holds {codes[0]:g} at {cells.place(outside[0])}, among scores of at most 1. If it "
            f"means no answer, pass missing={codes[0]:g}; or else correct it."
        )


def read_new_learners(
    new: Any, missing: Any, labels: Labels, n_questions: int, needed: np.ndarray | None = None
) -> Cells:
    """Learners who were not in a fit, with a column for each question of Y, or each `needed` one.

    A DataFrame's columns are matched by label. Without `needed`, those that it lacks are blank.
    """
    if isinstance(new, dict):
        new = pd.DataFrame(new) if any(map(np.ndim, new.values())) else pd.Series(new)
    if isinstance(new, pd.Series):
        new = new.to_frame().T
    elif isinstance(new, list | tuple | np.ndarray) and len(new) and np.ndim(new[0]) == 0:
        new = [new]
    wanted = np.arange(n_questions) if needed is None else needed
    if labels and isinstance(new, pd.DataFrame):
        new = _by_label(new, labels[1], needed)
    cells = read_cells(new, missing, "new")
    if cells.shape[1] not in (n_questions, len(wanted)):
        short = "" if needed is None else f" or each of the {len(needed):,} chosen,"
        raise ValueError(
            f"new has {cells.shape[1]:,} columns, and no labels to match with those of Y. Give it "
            f"a column for each of the {n_questions:,} questions,{short} with NaN for blanks."
        )
    if cells.shape[0] >= _ENOUGH_ROWS:
        _refuse_ticks(cells, cells.shape[0] * len(np.unique(cells.columns)), "new")
    if cells.shape[1] == len(wanted):
        return cells
    kept = np.isin(cells.columns, wanted)
    entries = cells.rows[kept], np.searchsorted(wanted, cells.columns[kept]), cells.values[kept]
    labels = cells.labels and (cells.labels[0], cells.labels[1][wanted])
    return Cells(*entries, (cells.shape[0], len(wanted)), labels)


def _by_label(new: pd.DataFrame, questions: pd.Index, needed: np.ndarray | None) -> pd.DataFrame:
    if new.columns.equals(questions):
        return new if needed is None else new.iloc[:, needed]
    for names, owner in ((new.columns, "new"), (questions, "Y")):
        if not names.is_unique:
            repeated = listing(names[names.duplicated()])
            raise ValueError(f"{owner} repeats the column label {repeated}. Rename one.")
    if needed is not None:
        questions = questions[needed]
        if len(absent := questions.difference(new.columns, sort=False)):
            raise ValueError(
                f"new has no column for {listing(absent)}; it has {listing(new.columns)}. Rename "
                "its columns as in Y, or add one of NaN for a question that was not asked."
            )
    elif len(unknown := new.columns.difference(questions, sort=False)):
        raise ValueError(
            f"new has columns that Y did not: {listing(unknown)}. Drop them, or rename them to "
            f"match {listing(questions)}."
        )
    return new.reindex(columns=questions)


def require_answers(cells: Cells) -> None:
    """Refuse a gradebook that is all blank, or whose blanks may be its wrong answers."""
    if len(cells.values) == 0:
        raise ValueError("Y has no observed answer: every cell is blank.")
    _refuse_ticks(cells, cells.shape[0] * cells.shape[1], "Y")


def _refuse_ticks(cells: Cells, n_cells: int, name: str) -> None:
    if 0 < len(cells.values) < n_cells and np.ptp(cells.values) == 0:
        seen, other, score = ("right", "wrong", 0) if cells.values[0] > 0 else ("wrong", "right", 1)
        raise ValueError(
            f"{name} holds only {seen} answers and blanks. Are the blanks {other} answers? Then "
            f"pass {name}.fillna({score}), without missing."
        )


def refuse_unclear_codes(cells: Cells, missing: Any, name: str = "Y") -> None:
    """Refuse -1 beside 0 and nothing below, since either may mean no answer."""
    minus, zero = (np.flatnonzero(cells.values == code) for code in (-1, 0))
    is_only_negative = len(minus) == np.count_nonzero(cells.values < 0)
    if len(minus) and len(zero) and is_only_negative:
        code, rarer = (-1, minus) if len(minus) <= len(zero) else (0, zero)
        raise ValueError(
            f"{name} holds both -1 and 0, so either could mean no answer: {code} is in "
            f"{len(rarer):,} of its cells, first at {cells.place(rarer[0])}. "
            + (
                "Pass missing=-1 if wrong answers are 0, or missing=0 if they are -1."
                if missing is None and name == "Y"
                else "Replace the one that means no answer with NaN."
            )
        )
