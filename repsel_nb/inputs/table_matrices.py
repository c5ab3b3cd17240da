"""Matrices that are not saved in full: triangles, PHYLIP files, and a pair on each line."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .table_columns import read_numbers
from .table_grid import Grid
from .table_layout import ID_HEADING, is_binary
from .table_values import EMPTY, INTEGER, NUMBER, TEXT, is_whole

MAX_PAIR_CELLS = 50_000_000  # 400 MB.
_END = re.compile(r"(from|to|source|target|origin|dest(ination)?)(\b|_)", re.IGNORECASE)


def labelled(values: np.ndarray, names: Any, headings: Any) -> pd.DataFrame:
    """A table of numbers as a DataFrame, with what a distance chart leaves out filled in."""
    size = len(values)
    if values.shape == (size, size):
        costs = not is_binary(values)
        if costs and not np.nan_to_num(values.diagonal()).any():  # One edge's labels are enough.
            names = headings if names is None else names
            headings = names if headings is None else headings
        rows = {_spelling(name): row for row, name in enumerate(() if names is None else names)}
        order = [rows.get(_spelling(text), -1) for text in (() if headings is None else headings)]
        if sorted(order) == list(range(size)):
            headings = names[order]
            if costs and np.isnan(values).any():
                values = _completed(values[:, np.argsort(order)])[:, order]
    return pd.DataFrame(values, index=as_index(names), columns=as_index(headings), copy=False)


def _completed(distances: np.ndarray) -> np.ndarray:
    """A square matrix with a blank diagonal as 0, and mirrored if no pair is given both ways."""
    if np.isnan(distances.diagonal()).all():
        np.fill_diagonal(distances, 0)
    blank = np.isnan(distances)
    one_way = not np.triu(~blank & ~blank.T, 1).any()
    return np.where(blank, distances.T, distances) if one_way else distances


def _spelling(label: str | int) -> str:
    """What two spellings of a label share: spreadsheets drop zeros, and typists vary the case."""
    whole = re.fullmatch(r"0*(\d+)(\.0+)?", str(label))
    return whole[1] if whole else str(label).casefold()


def as_index(labels: Any) -> pd.Index | None:
    """Labels as integers if all are, and otherwise as strings."""
    if labels is not None and isinstance(labels[0], str) and all(map(INTEGER.fullmatch, labels)):
        labels = [int(label.removesuffix(".0")) for label in labels]
    return None if labels is None else pd.Index(labels)


def read_phylip(grid: Grid, decimal: str | None) -> pd.DataFrame | None:
    """The matrix, if each item has its name and then its distances, in full or as a triangle.

    The count of items may come first. A long row may go on in the next lines.
    """
    counted = grid.kinds[0, 0] == NUMBER and not grid.kinds[0, 1:].any()
    if len(grid.columns) < 2 or grid.kinds[[0, -1], 2:].any(axis=1).all():
        return None
    body = grid[int(counted) :, :]
    starts = (body.kinds[:, 0] == TEXT) | (counted and grid.values[0, 0] == len(body.rows))
    is_name = np.logical_and.accumulate(body.kinds == TEXT, axis=1)
    is_name[starts, 0] = True
    is_value, size = (body.kinds != EMPTY) & ~is_name, int(starts.sum())
    if size < (2 if counted else 3) or not starts[0]:
        return None
    lengths = np.add.reduceat(is_value.sum(axis=1), np.flatnonzero(starts))
    steps = set(np.diff(lengths))
    is_triangle = steps in ({1}, {-1}) and lengths.min() <= 1  # With its diagonal or without.
    fits = is_triangle or (counted and set(lengths) == {size})
    if fits and (not counted or grid.values[0, 0] == size):
        given = np.arange(size) < lengths[:, None]
        cells = replace(body, kinds=body.kinds * is_value, codes=body.codes * is_value)
        numbers, values = read_numbers(cells, decimal, "Correct it."), np.full(given.shape, np.nan)
        values[given[:, ::-1] if steps == {-1} else given] = numbers[is_value]
        names = [" ".join(body[[i], is_name[i]].labels()) for i in np.flatnonzero(starts)]
        if counted or not np.nan_to_num(values.diagonal()).any():
            return pd.DataFrame(_completed(values), as_index(names), as_index(names))
    if counted and is_value[0].sum() >= (body.kinds[0] == TEXT).sum() and is_value.any():
        raise ValueError(
            f"{grid.first(grid.kinds[:1] > 0)} looks like the count of a PHYLIP matrix, but the "
            f"{size} items below do not fill one. Complete the file, with a space after each "
            "name, or delete that line."
        )
    return None


def looks_like_pairs(body: Grid, kinds: np.ndarray) -> bool:
    """Whether each row could be two items, which both recur, and the value of that pair."""
    if len(kinds) < 3 or kinds[2] != NUMBER or not body.kinds[:, :2].all():
        return False
    headed = all(_END.match(h) or ID_HEADING.fullmatch(h) for h in body.headings[:2])
    if not headed and len(kinds) > 3:
        return False
    first, second, size = body.column(0), body.column(1), len(body.rows)
    counts = len(set(first)), len(set(second))
    if headed or max(counts) == size:
        return max(counts) < size
    # Numbered items are told from measurements by how many of their pairs occur, or their order.
    items = all(kinds[j] != NUMBER or is_whole(body.values[:, j]) for j in (0, 1))
    dense = size > max(5, counts[0] * counts[1] / 2)
    ordered = not body.headings.any() and (np.diff(body.values[:, 0]) >= 0).all()
    once = len(set(zip(first, second, strict=True))) == size
    return bool(once and ((items and (dense or ordered)) or (kinds[:2] == TEXT).all()))


def read_pairs(body: Grid, decimal: str | None) -> pd.DataFrame:
    """The matrix whose row, column and value each line gives. Pairs not listed are NaN."""
    if len(body.columns) < 3:
        raise ValueError(f"{body.source}: pairs=True needs three columns: row, column and value.")
    if not body.kinds[:, :2].all():
        raise ValueError(f"{body.first(body.kinds[:, :2] == EMPTY)} does not name an item.")
    first, second = (pd.Index(body[:, j : j + 1].labels()) for j in (0, 1))
    numbers = read_numbers(body[:, 2:3], decimal, "The third column must hold the values.")[:, 0]
    repeated = pd.MultiIndex.from_arrays([first, second]).duplicated()
    if repeated.any():
        row = int(repeated.argmax())
        raise ValueError(
            f"{body.place(row, 0)}: {first[row], second[row]} is listed twice. Keep one."
        )
    rows, columns = first.unique(), second.unique()
    # Places are at no distance from themselves. Learner 1 and question 1 only share a number.
    overlap = rows.isin(columns).any()
    square = overlap and not is_binary(numbers) and not numbers[first == second].any()
    if square:
        rows = columns = rows.append(columns).unique()
    if len(rows) * len(columns) > MAX_PAIR_CELLS:
        raise ValueError(
            f"{body.source}: the matrix would have {len(rows):,} × {len(columns):,} cells, and the "
            f"limit is {MAX_PAIR_CELLS:,}. Pass label_columns=0, and build a "
            "scipy.sparse.coo_array."
        )
    values = np.full((len(rows), len(columns)), np.nan)
    values[rows.get_indexer(first), columns.get_indexer(second)] = numbers
    values = _completed(values) if square else values
    return pd.DataFrame(values, as_index(list(rows)), as_index(list(columns)))
