"""Which rows and columns of a grid are titles, headings, labels and values."""

import re

import numpy as np

from .table_grid import Grid
from .table_values import Kind, as_label

# Headings of columns that say who or what a row is, after `_words` has split them.
_DESCRIPTIVE = re.compile(
    r"(.* )?(id|no|nr|num|number|#|code|zip|(sur|first|last|user)?name|(e ?)?mail( address)?|login)"
    r"|id .*|(student|user)id|student|learner|pupil|candidate|index|from( to)?|unnamed 0"
    r"|section|class|group|timestamp|date|comments?|notes?|remarks?"
    r"|institution|department|stat(e|us)|started( on)?|completed|submitted|time taken"
)


def trim_notes(grid: Grid, header_row: int | None) -> Grid:
    """The grid without the titles above the table, and the comments and notes in and below it."""
    if header_row:
        if header_row not in grid.rows:
            raise ValueError(f"{grid.source}: header_row={header_row}, but that row is empty.")
        grid = grid[grid.rows >= header_row, :].without_empty_lines()
    filled, texts = grid.filled, (grid.kinds == Kind.TEXT).any(axis=1)
    counts = filled.sum(axis=1)
    # A stray cell to the right of the table does not widen it.
    width = np.count_nonzero(filled.sum(axis=0) > 1)
    short = (counts == 1) & (width > 1) | (counts <= max(2, width / 2)) & (counts < width - 1)
    # Headings over a few value columns are short too, but they are flush right.
    notes = texts & short & (filled[:, 0] | ~filled[:, -1])

    # In a narrow table a title is hardly short, but empty rows set it apart.
    gaps = np.diff(grid.rows, append=grid.rows[-1])
    apart = texts & (counts < width) & filled[:, 0] & (gaps > max(1, np.median(gaps)))

    first = 0 if header_row else int(np.argmin(notes | apart))
    has_values = ~np.isnan(grid.values).all(axis=1)
    corner = as_label(grid.cells[first, 0])
    if first and not (_has_text_headings(grid[first:, :]) or not corner or _is_descriptive(corner)):
        # With no headings in sight, a short row that holds a score is a learner's.
        first = int(np.argmin(notes & ~has_values | apart))

    # A name with no answers looks like a note, so a note must stand apart from the table.
    last = len(notes)
    for row in range(len(notes) - 1, first + 1, -1):
        if not notes[row] or has_values[row]:
            break
        if gaps[row - 1] > np.median(gaps[first : row - 1]):
            last = row
    comments = (counts == 1) & np.array(
        [str(c).startswith(("# ", "```")) for c in grid.cells[:, 0]]
    )
    wanted = first + np.flatnonzero(~comments[first:last])
    return grid[wanted, :].without_empty_lines()


def has_header(grid: Grid, label_columns: int | None) -> bool:
    """Whether the first row names the columns."""
    if _has_text_headings(grid):
        return True
    if grid.shape[0] == 1:
        return False
    start = _leading_text_columns(grid[1:, :]) if label_columns is None else label_columns
    corner, filled = grid[:1, :1], grid.filled
    if corner.kinds[0, 0] == Kind.TEXT and label_columns != 0:
        numbered = (grid.kinds[1:, 0] == Kind.NUMBER).all() and _distinct(grid[1:, :1])
        if _is_descriptive(corner.labels()[0]) or (numbered and not is_binary(grid.values[1:, 0])):
            return True
    if label_columns is None and (corner.kinds[0, 0] == Kind.TEXT or not filled[0, 0]):
        start = max(start, 1)
    top, body = grid[:1, start:], grid[1:, start:]
    # What remains is a row of numbers, which as headings must be complete and distinct.
    if not top.filled.all() or not _distinct(top) or not top.cells.size:
        return False
    if not filled[0, 0]:
        if _blank_diagonal(grid):
            raise _ambiguous_header(grid)
        return bool(filled[1:, 0].all()) and _distinct(grid[1:, :1])
    if is_binary(body.values):
        # One wrong score among several 0s and 1s would not make the row distinct.
        return not is_binary(top.values) and (top.shape[1] > 3 or 0 not in top.values)
    if _zero_diagonal(grid[:, start:]):
        return False
    if _zero_diagonal(body) or (start and set(top.labels()) == set(grid[1:, :1].labels())):
        return True
    named = corner.kinds[0, 0] == Kind.TEXT and len(grid.rows) != top.shape[1]
    if _stands_out(top, body) or (named and _whole(top.values)):
        raise _ambiguous_header(grid)
    return False


def find_label_columns(body: Grid, headings: list[str] | None) -> np.ndarray:
    """A mask of the columns that say who or what each row is."""
    mask, known = np.zeros(body.shape[1], bool), set(headings or [])
    # Wherever it stands, a heading or a square matrix's own labels can show a column to be one.
    for j, heading in enumerate(headings or []):
        if _is_descriptive(heading) or as_label(body.cells[0, j]) in known:
            mask[j] = _describes_rows(body, headings or [], j)
    # Other label columns come before the first value.
    end = len(np.trim_zeros(~mask, "b"))
    for j in range(end):
        mask[j] = mask[j] or _is_label_column(body[:, :end], headings and headings[:end], j)
        if not mask[j]:
            break
    return mask


def is_binary(values: np.ndarray) -> bool:
    """Whether the values are coded as right and wrong answers, with at least one present."""
    present = values[~np.isnan(values)]
    return present.size > 0 and bool(np.isin(present, (-1, 0, 1)).all())


def _describes_rows(body: Grid, headings: list[str], j: int) -> bool:
    """Whether the headings show column j to hold labels."""
    column = body[:, j : j + 1]
    labels = column.labels()
    if set(labels) == {*headings[:j], *headings[j + 1 :]} or set(labels) == set(headings[j + 1 :]):
        return not _numbered_like_next(headings, j)
    if not _is_descriptive(headings[j]) or body.shape[1] == 1:
        return False
    if j == 0:
        return True
    if headings[j] in body[:, :1].labels():
        return False  # A square matrix may have a column headed "Boise, ID".
    numbers = column.values[~np.isnan(column.values)]
    if _mostly_text(column) or not numbers.size:
        return True
    # A question or a measurement may well be called "Number" or "Class".
    answers = is_binary(numbers) and (not _distinct(column) or 0 in numbers)
    return (
        _whole(numbers) and not answers and (_distinct(column) or _mostly_binary(body[:, j + 1 :]))
    )


def _is_label_column(body: Grid, headings: list[str] | None, j: int) -> bool:
    """Whether column j holds labels, given that all before it do."""
    column = body[:, j : j + 1]
    labels = column.labels()
    if headings and not headings[j] and all(labels):
        return j + 1 < body.shape[1]
    if not (column.kinds == Kind.TEXT).any():
        return _is_identifier_column(body, headings, j)
    if _numbered_like_next(headings, j):
        return False
    if j == 0:
        scores = np.count_nonzero(column.kinds == Kind.NUMBER) and is_binary(column.values)
        lettered = any(character.isalpha() for character in "".join(labels))
        return _mostly_text(column) or (lettered and _distinct(column) and not scores)
    # A later column of "7/10" or of letter grades is a question to complain about.
    return _distinct(column) and all(_is_wordy(label) for label in labels if label)


def _is_identifier_column(body: Grid, headings: list[str] | None, j: int) -> bool:
    """Whether a column of numbers, which its heading does not explain, names the rows."""
    column, rest = body[:, j : j + 1], body[:, j + 1 :]
    if not rest.cells.size or not _whole(column.values) or not _distinct(column):
        return False
    if _numbered_like_next(headings, j) or _zero_diagonal(body[:, j:]):
        return False
    if _mostly_binary(rest) or _mostly_text(rest[:, :1]):
        # Among three answers, a 2 is more likely a wrong score than an identifier.
        scores = np.isin(column.values, (-1, 0, 1, 2)).all() and 0 in column.values
        return not scores and not is_binary(column.values)
    if _zero_diagonal(rest):
        return True
    if j > 0 or body.shape[0] == 1 or not (headings or _stands_out(column, rest)):
        return False
    if headings and all(heading.isdecimal() for heading in headings[1:]):
        return not headings[0].isdecimal()
    raise ValueError(
        f"{body.place(0, 0)}: this column of whole numbers could hold labels or values. Pass "
        "label_columns=1 if it names the rows, and label_columns=0 if not."
    )


def _stands_out(line: Grid, rest: Grid) -> bool:
    """Whether a row or column of whole numbers counts up, or lies beside fractional values."""
    numbers, others = line.values.ravel(), rest.values[np.isfinite(rest.values)]
    if len(numbers) < 4 or not _whole(numbers):
        return False
    return bool((np.diff(numbers) == 1).all() or 2 * np.count_nonzero(others % 1) > others.size)


def _has_text_headings(grid: Grid) -> bool:
    """Whether the first row has mostly text over the columns that hold values."""
    start = _leading_text_columns(grid[1:, :]) if grid.shape[0] > 1 else 1
    # With text in every column, the complaint about the values needs their headings.
    top = grid.kinds[0, start if start < grid.shape[1] else -1 :]
    if start == 0 and len(top) > 1:
        top = top[1:]
    texts = np.count_nonzero(top == Kind.TEXT)
    verdicts = np.count_nonzero(top == Kind.VERDICT) if not _distinct(grid[:1, :]) else 0
    return bool(texts > 0 and texts >= np.count_nonzero(top == Kind.NUMBER) + verdicts)


def _leading_text_columns(body: Grid) -> int:
    count = 0
    for j in range(body.shape[1]):
        if _mostly_text(body[:, j : j + 1]):
            count = j + 1
        elif j > count or not _distinct(body[:, j : j + 1]):
            break  # One column of numeric identifiers may come before a text column.
    return count


def _mostly_text(column: Grid) -> bool:
    texts = np.count_nonzero(column.kinds == Kind.TEXT)
    return bool(texts > np.count_nonzero(~np.isnan(column.values)))


def _mostly_binary(grid: Grid) -> bool:
    """Binary but for a few cells, or a total in the last column or row."""
    present = grid.values[~np.isnan(grid.values)]
    if is_binary(grid.values[: max(1, grid.shape[0] - 1), : max(2, grid.shape[1] - 1)]):
        return True
    return present.size > 0 and bool(np.isin(present, (-1, 0, 1)).mean() > 0.75)


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def _is_wordy(label: str) -> bool:
    """Whether a label has two letters, as a name does and "7/10" or "B+" does not."""
    return sum(map(str.isalpha, label)) > 1


def _is_descriptive(heading: str) -> bool:
    return bool(_DESCRIPTIVE.fullmatch(_words(heading)))


def _numbered_like_next(headings: list[str] | None, j: int) -> bool:
    """Whether this heading and the next are of one series, as Q1 and Q2 are."""
    if not headings or j + 1 == len(headings):
        return False
    this, following = (re.sub(r"\d+", "0", heading) for heading in headings[j : j + 2])
    return "0" in this and this == following


def _distinct(line: Grid) -> bool:
    labels = [as_label(cell) for cell in line.cells.flat if cell != ""]
    return len(set(labels)) == len(labels)


def _whole(values: np.ndarray) -> bool:
    return bool((np.isfinite(values) & (values == np.round(values))).all())


def _zero_diagonal(grid: Grid) -> bool:
    """Whether the grid is square, with the zero or blank diagonal of a distance matrix."""
    if not 1 < grid.shape[0] == grid.shape[1]:
        return False
    return _blank_diagonal(grid) or bool((grid.values.diagonal() == 0).all())


def _blank_diagonal(grid: Grid) -> bool:
    return grid.shape[0] == grid.shape[1] and bool((grid.kinds.diagonal() == Kind.MISSING).all())


def _ambiguous_header(grid: Grid) -> ValueError:
    return ValueError(
        f"{grid.source}: the numbers in row {grid.rows[0]} could be headings or values. Pass "
        f"header_row={grid.rows[0]} if they name the columns, and header_row=0 if not."
    )
