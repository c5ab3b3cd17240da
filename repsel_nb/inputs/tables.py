"""A gradebook or a dissimilarity matrix, from a file as people save it to a labelled DataFrame."""

import os
import re
from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from ..reporting import warn
from .table_grid import Grid, read_grid
from .table_layout import find_label_columns, has_header, is_binary, trim_notes
from .table_values import Kind, read_minutes, read_number

_TOTAL = re.compile(r"(grand |row |column )?(totals?|sum):?", re.IGNORECASE)
# Such as "Points Possible", "Class average", "Score (%)" and "Grade/10.00".
_GRADE_SUMMARY = re.compile(
    r"((grand|overall|class|final|current|max|maximum|total) )?"
    r"(totals?|sum|average|avg|mean|score|grade|points|marks|percent|percentage|%)"
    r"( possible| correct)?:? ?(\(.*\)|/ ?[\d.,]+|%)?",
    re.IGNORECASE,
)


def read_table(
    path: str | os.PathLike[str],
    *,
    header_row: int | None = None,
    label_columns: int | None = None,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str = "utf-8",
) -> pd.DataFrame:
    """Read a gradebook or a dissimilarity matrix, ready for `fit_sec` or `select`.

    The delimiter, the decimal mark, the headings and the labels are worked out from the file, and
    titles, notes and empty lines are passed over. Where a file could be read in two ways, the
    error names the argument that settles it.

    Blanks, "NA" and "-" become NaN, TRUE and FALSE become 1 and 0, and "inf" (a forbidden pair)
    stays infinite. Of several label columns, such as a name and an ID, the first is the index,
    joined with later ones if it repeats. Totals are left out with a warning. If rows and columns
    have the same labels, a blank diagonal is 0 and a blank triangle mirrors the other. A table of
    durations, such as 1:05 or 1:05:30, is read in minutes.

    Parameters
    ----------
    path : str or Path
        A workbook (.xlsx, .xlsm, .xlsb, .xls, .ods), or text separated by commas, semicolons,
        tabs, bars or spaces.
    header_row : int, optional
        The row of the headings, numbered from 1 as in a spreadsheet. 0 says that there is none.
    label_columns : int, optional
        How many leading columns describe the rows. 0 says that there are none.
    sheet : str, optional
        The sheet's name, for a workbook in which several hold numbers.
    decimal : "." or ",", optional
        The decimal mark, for a file in which only numbers such as "1,234" show one.
    encoding : str
        Of a text file without a byte-order mark.

    Returns
    -------
    DataFrame of floats
        Labels are integers if all on their axis are, and otherwise strings.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "quiz.csv")
    ...     _ = path.write_text("Quiz 3\\n\\nName;ID;Q1;Q2\\nAnn;4711;1;0\\nBo;4712;;TRUE\\n")
    ...     read_table(path).to_dict("index")
    {'Ann': {'Q1': 1.0, 'Q2': 0.0}, 'Bo': {'Q1': nan, 'Q2': 1.0}}
    """
    if decimal not in (None, ".", ","):
        raise ValueError(f'decimal is "." or ",", not {decimal!r}.')
    for name, count in (("header_row", header_row), ("label_columns", label_columns)):
        if count is not None and (isinstance(count, bool) or count != int(count) or count < 0):
            raise ValueError(f"{name} is a whole number, 0 for none, not {count!r}.")

    grid = _with_values(read_grid(Path(path).expanduser(), sheet=sheet, encoding=encoding))
    grid = _with_values(trim_notes(grid, header_row))
    headings = None
    if has_header(grid, label_columns) if header_row is None else header_row:
        headings = _headings(grid)
        # Exports of several pages repeat the headings.
        grid = grid[(grid.cells != grid.cells[0]).any(axis=1), :]
    if label_columns is None:
        is_label = find_label_columns(_with_values(grid), headings)
    else:
        is_label = np.arange(grid.shape[1]) < label_columns
    body = _with_values(grid[:, ~is_label])
    label_headings = headings and list(compress(headings, is_label))
    headings = headings and list(compress(headings, ~is_label))
    names, index_name = _row_names(grid[:, is_label], label_headings, headings, body.columns[0])

    rows, columns = _without_summaries(body, names, headings)
    body = _with_values(body[rows, columns])
    names, headings = (
        names and [names[i] for i in rows],
        headings and [headings[j] for j in columns],
    )
    # Durations are text, so a first row or column of them may have been taken for labels.
    guessed = (headings if header_row is None else None, names if label_columns is None else None)
    if all(read_minutes(label) is None for labels in guessed for label in labels or []):
        body = _in_minutes(body)
    _check_cells(body, names, headings)
    frame = _labelled(_numbers(body, decimal), names, headings)
    return frame.rename_axis(index=index_name)


def _with_values(grid: Grid) -> Grid:
    """The grid itself, unless it has nothing to read."""
    if (grid.kinds == Kind.MISSING).all():
        raise ValueError(f"{grid.source} holds no table of numbers.")
    return grid


def _headings(grid: Grid) -> list[str]:
    headings = grid[:1, :].labels()
    below = grid.kinds[1:]
    # R's write.table leaves out the corner, so that each heading stands one column early.
    if (
        headings[0]
        and not headings[-1]
        and (below[:, -1] != Kind.MISSING).all()
        and (grid.delimiter == " " or set(headings[:-1]) == set(grid[1:, :1].labels()))
    ):
        return ["", *headings[:-1]]
    return headings


def _row_names(
    labels: Grid, label_headings: list[str] | None, headings: list[str] | None, first_value: int
) -> tuple[list[str] | None, str | None]:
    """A name for each row, from as few label columns as tell the rows apart, and its heading."""
    columns = {j: labels[:, j : j + 1].labels() for j in range(labels.shape[1])}
    matching = [
        j for j in columns if {*map(_spelling, columns[j])} == {*map(_spelling, headings or [])}
    ]
    leading = [j for j in columns if labels.columns[j] < first_value and any(columns[j])]
    # A later column, such as one of comments, names the rows only if it names them all.
    complete = [j for j in columns if all(columns[j]) and len({*columns[j]}) == len(columns[j])]
    candidates = matching or leading or complete
    if not candidates:
        return None, None
    for count in range(1, len(candidates) + 1):
        parts = zip(*(columns[j] for j in candidates[:count]), strict=True)
        names = [" ".join(filter(None, row)) for row in parts]
        if all(names) and len(set(names)) == len(names):
            break
    if "" in names:
        place = labels.place(names.index(""), candidates[0])
        raise ValueError(
            f"{place} is empty, but its row needs a label. If the row holds units or further "
            "headings, delete it."
        )
    return names, label_headings[candidates[0]] or None if label_headings else None


def _without_summaries(
    body: Grid, names: list[str] | None, headings: list[str] | None
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the rows and columns that are not totals."""
    row_labels, column_labels = names or [""] * body.shape[0], headings or [""] * body.shape[1]

    def matching(pattern: re.Pattern[str]) -> list[np.ndarray]:
        return [
            np.array([bool(pattern.fullmatch(label)) for label in labels])
            for labels in (row_labels, column_labels)
        ]

    # Beside right and wrong answers, "Score" is a summary. Elsewhere it may be a measurement.
    rows, columns = matching(_GRADE_SUMMARY)
    if not is_binary(body.values[~rows][:, ~columns]):
        rows, columns = matching(_TOTAL)
        rows[:-1] = columns[:-1] = False

    totals = [f"row {label!r}" for label in compress(row_labels, rows)]
    totals += [f"column {label!r}" for label in compress(column_labels, columns)]
    if totals:
        warn(f"{body.source}: left out as summaries: {', '.join(totals)}.", UserWarning)
    return np.flatnonzero(~rows), np.flatnonzero(~columns)


def _in_minutes(body: Grid) -> Grid:
    """The grid with durations as numbers, if all are in one form and no number has another unit."""
    is_text = body.kinds == Kind.TEXT
    texts = body.cells[is_text]
    minutes = [read_minutes(text) for text in texts]
    # Beside 1:02:10, 45:10 could be minutes and seconds.
    if None in minutes or len({text.count(":") for text in texts}) != 1:
        return body
    if not np.isin(body.values[~np.isnan(body.values)], (0, np.inf)).all():
        return body
    values = body.values.copy()
    values[is_text] = minutes
    cells = np.where(is_text, values, body.cells)
    return replace(
        body, cells=cells, values=values, kinds=np.where(is_text, Kind.NUMBER, body.kinds)
    )


def _check_cells(body: Grid, names: list[str] | None, headings: list[str] | None) -> None:
    if headings and "" in headings:
        column = headings.index("")
        raise ValueError(
            f"{body.place(int(body.filled[:, column].argmax()), column)} has no heading above it. "
            "Add one, remove the cell, or check its row for an extra delimiter."
        )
    texts = np.argwhere(body.kinds == Kind.TEXT)
    if len(texts):
        row, column = texts[0]
        labels = [repr(line[i]) for line, i in ((names, row), (headings, column)) if line]
        where = body.place(row, column) + (f" ({', '.join(labels)})" if labels else "")
        others = f", nor are {len(texts) - 1} other cells" if len(texts) > 1 else ""
        advice = (
            "Write 1 or 0 for an answer, inf for a forbidden pair, or leave the cell empty. If it "
            "is a heading or a label, say so with header_row= or label_columns=."
        )
        if names and len(set(names)) < len(names) == np.count_nonzero(texts[:, 1] == 0):
            advice += " If each row is one pair, read the file with pandas and use DataFrame.pivot."
        raise ValueError(f"{where}: {body.cells[row, column]!r} is not a number{others}. {advice}")


def _numbers(body: Grid, decimal: str | None) -> np.ndarray:
    """The values, with every number read by one decimal mark."""
    values, numeric = body.values.copy(), body.kinds == Kind.NUMBER
    cells = body.cells[numeric]
    texts = [cell for cell in cells if isinstance(cell, str)]
    # Semicolons are the delimiter of countries that write one thousand as 1.000.
    usually_point = decimal == "." or (decimal is None and body.delimiter != ";")
    if usually_point and not any("," in text for text in texts):
        return values

    def first_cell(culprits: set[str]) -> str:
        position = next(i for i, cell in enumerate(cells) if cell in culprits)
        row, column = np.argwhere(numeric)[position]
        return f"{body.place(row, column)}: {cells[position]!r}"

    marked = {text for text in texts if "," in text or "." in text}
    readings = {
        mark: {text: read_number(text, mark) for text in marked} for mark in decimal or ".,"
    }
    misfits = {mark: {t for t in marked if readings[mark][t] is None} for mark in readings}
    marks = [mark for mark in readings if not misfits[mark]]
    if not marks:
        mark = min(misfits, key=lambda mark: len(misfits[mark]))
        raise ValueError(f"{first_cell(misfits[mark])} does not have the decimal mark {mark!r}.")
    if len(marks) == 2 and marked:
        raise ValueError(
            f"{first_cell(marked)} could have a decimal mark or a thousands separator. Pass "
            'decimal="." or decimal=",".'
        )
    reading = readings[marks[0]]
    values[numeric] = [reading.get(c, v) for c, v in zip(cells, values[numeric], strict=True)]
    return values


def _labelled(
    values: np.ndarray, names: list[str] | None, headings: list[str] | None
) -> pd.DataFrame:
    size = len(values)
    costs = values.shape == (size, size) and not is_binary(values)
    if costs and not np.nan_to_num(values.diagonal()).any():
        # A distance matrix that is labelled along one edge only.
        names, headings = names or headings, headings or names
    if names and headings and len(names) == len(headings):
        rows = {_spelling(name): row for row, name in enumerate(names)}
        order = [rows.get(_spelling(heading), -1) for heading in headings]
        if sorted(order) == list(range(size)):
            headings = [names[row] for row in order]
            if costs:
                values = _completed(values[:, np.argsort(order)])[:, order]
    return pd.DataFrame(values, index=_index(names), columns=_index(headings))


def _completed(distances: np.ndarray) -> np.ndarray:
    """A square matrix with what a road-distance chart leaves blank filled in."""
    if np.isnan(distances.diagonal()).all():
        np.fill_diagonal(distances, 0)
    upper = np.triu(np.ones(distances.shape, bool), 1)
    blank = np.isnan(distances)
    if (blank == upper).all() or (blank == upper.T).all():
        return np.where(blank, distances.T, distances)
    return distances


def _spelling(label: str) -> str:
    """What two spellings of a label share: spreadsheets drop zeros, and typists vary the case."""
    whole = re.fullmatch(r"0*(\d+)(\.0+)?", label)
    return whole[1] if whole else label.casefold()


def _index(labels: list[str] | None) -> pd.Index | None:
    if labels is None:
        return None
    if all(re.fullmatch(r"(0|-?[1-9][0-9]{0,17})(\.0)?", label) for label in labels):
        return pd.Index([int(label.removesuffix(".0")) for label in labels])
    return pd.Index(labels)
