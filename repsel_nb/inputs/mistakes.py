"""Matrices that would be solved, and proved, as something that the user did not mean.

Code between backquotes in a message runs as it stands, and the tests follow it.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..costs.base import Costs, hashed, salt
from ..costs.lists import Entries
from .numbers import is_pandas, listing, place

INVALID: dict[str, Callable[[Floats], Any]] = {"NaN": np.isnan, "-inf": np.isneginf}
WAYS_TO_READ = (
    'For candidates × targets dissimilarities, pass metric="precomputed". For a table of features, '
    'pass metric="gower", or a metric such as metric="euclidean" if all columns share a unit.'
)
_ADVICE = {
    "NaN": "Fill in what is unknown, or drop those items. Use +inf only for a pair that is "
    "forbidden.",
    "-inf": "Every choice would cost −inf: give such pairs a finite cost.",
}


def invalid_entries(kind: str, count: int, where: str, advice: str = "") -> str:
    return (
        f"The dissimilarities have {count:,} {kind} {'entry' if count == 1 else 'entries'}, the "
        f"first at {where}. {advice or _ADVICE[kind]}"
    )


def refuse_invalid(costs: Costs, where: Callable[[int, int], str]) -> None:
    """Raise if a metric gave NaN or −inf, with the count and the first pair."""
    if not costs.survey.has_invalid:
        return
    for kind, test in INVALID.items():
        count, first = 0, None
        for rows, block in costs.row_blocks():
            found = np.argwhere(test(block))
            count += len(found)
            if first is None and len(found):
                first = (rows[found[0, 0]], found[0, 1])
        if first is not None:
            advice = "Make metric return a number for every pair, or +inf to forbid one."
            raise ValueError(invalid_entries(kind, count, where(*first), advice))


def refuse_invalid_matrix(matrix: Floats, given: Any, name: str, *, is_square: bool) -> None:
    """Raise for any NaN or −inf. A chart's blank diagonal or triangle has its own advice."""
    for kind, test in INVALID.items():
        if (found := test(matrix)).any():
            first = np.unravel_index(found.argmax(), found.shape)
            is_frame = is_pandas(given, "DataFrame")
            advice = _advice_on_chart(found, name, is_frame) if kind == "NaN" and is_square else ""
            raise ValueError(invalid_entries(kind, int(found.sum()), place(first, given), advice))


def _advice_on_chart(is_blank: Any, name: str, is_frame: bool) -> str:
    on_diagonal = np.count_nonzero(is_blank.diagonal())
    in_both_orders = np.count_nonzero(is_blank & is_blank.T) - on_diagonal
    in_one_order = np.count_nonzero(is_blank) - on_diagonal - in_both_orders
    code, meanings = name, []
    if in_one_order:
        code = f"{name}.fillna({name}.T)" if is_frame else f"np.fmin({name}, np.transpose({name}))"
        meanings.append("a pair costs the same both ways")
    if on_diagonal:
        own = f"np.eye(len({name}), dtype=bool) & np.isnan({name})"
        code = f"{code}.mask({own}, 0)" if is_frame else f"np.where({own}, 0, {code})"
        meanings.append("an item costs nothing to itself")
    if not meanings:
        return ""
    rest = f" Other pairs are blank both ways. {_ADVICE['NaN']}" if in_both_orders else ""
    return f"If {' and '.join(meanings)}, pass `{code}`.{rest}"


def refuse_half_matrix(matrix: Floats, name: str) -> None:
    """Raise if one triangle and the diagonal are 0, and the other triangle is mostly positive."""
    n = len(matrix)
    for side, lower in [("below", matrix), ("above", matrix.T)]:
        if n < 3 or any(lower[i, : i + 1].any() for i in reversed(range(n))):
            continue
        is_full = np.count_nonzero(matrix) > 0.75 * n * (n - 1) / 2
        if matrix.min() == 0 and (is_full or _is_half(_nonzero_entries(matrix), n)):
            raise ValueError(
                f"{name} looks like half a matrix: every entry {side} its diagonal is 0, so one "
                f"row would represent all for nothing. Pass `{name} + np.transpose({name})`. If "
                f"those zeros are meant, pass `np.add({name}, 1)`: a constant changes no choice."
            )


def _nonzero_entries(matrix: Floats) -> Entries:
    row, target = np.nonzero(matrix)
    return Entries(row, target, matrix[row, target].astype(float))


def _is_half(entries: Entries, n: int) -> bool:
    """Whether the entries are one whole triangle, but perhaps for the zeros of equal items."""
    row, target, cost = entries
    if n < 3 or not ((row < target).all() or (row > target).all()):
        return False
    if len(cost) == n * (n - 1) // 2:
        return True
    mirrored = Entries(np.append(row, target), np.append(target, row), np.tile(cost, 2))
    return duplicates_if_dense(mirrored, n) is not None


def refuse_features(matrix: Floats, columns: Any, name: str) -> None:
    """Raise if a square frame with only its columns named has no sign of a matrix of pairs."""
    own = matrix.diagonal()
    is_extreme = not (matrix < own).any() or not (matrix > own).any()
    if is_extreme or (own == own[0]).all() or np.allclose(matrix, matrix.T, equal_nan=True):
        return
    raise ValueError(
        f"{name} looks like a table of features: its columns are {listing(columns)}, its rows are "
        f"not, and its diagonal is not that of dissimilarities. {WAYS_TO_READ} If it is a matrix "
        f"over those items, pass `{name}.set_axis({name}.columns)`."
    )


def refuse_lost_zeros(entries: Entries, n: int, same_items: bool, name: str) -> None:
    """Raise for square sparse entries that are a dense matrix, or half of one, less its zeros."""
    if _is_half(entries, n):
        raise ValueError(
            f"{name} looks like half a matrix: it holds every pair in one order only. Pass "
            f"`({name} + {name}.T).toarray()`. If the other order is forbidden, pass "
            f"`{_as_forbidden(name)}`."
        )
    group = duplicates_if_dense(entries, n)
    if group is not None and (group.max() < n - 1 or not same_items):
        pair = np.flatnonzero(group == np.bincount(group).argmax())[[0, -1]].tolist()
        raise ValueError(
            f"{name} looks like a dense matrix that lost its zeros: it lacks only pairs of equal "
            f"items, such as {place(pair)}, and an absent pair is forbidden. Pass "
            f"`{name}.toarray()`. If those pairs are forbidden, pass "
            f"`{_as_forbidden(name, same_items)}`."
        )


def duplicates_if_dense(entries: Entries, n: int) -> Ints | None:
    """Per item, its group of equal items, if only the pairs within such groups are absent."""
    row, target, cost = entries
    if n < 3 or not len(cost) or not cost.all() or (row == target).any():
        return None
    hashes = np.zeros(n, np.uint64)
    np.add.at(hashes, row, hashed(cost) * salt(n)[target])
    _, group, sizes = np.unique(hashes, return_inverse=True, return_counts=True)
    return group if len(cost) + sizes @ sizes == n * n else None


def _as_forbidden(name: str, free_diagonal: bool = True) -> str:
    is_stored = f"{name}.toarray()" + (f" + np.eye({name}.shape[0])" if free_diagonal else "")
    return f"np.where({is_stored}, {name}.toarray(), np.inf)"
