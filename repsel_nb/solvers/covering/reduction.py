"""Shrinking a set-cover problem without changing its optimum.

`pairs` is a boolean CSR matrix of rows × targets, in which every target has a row.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.sparse import csgraph, csr_array

from ...arrays import Floats, Ints, Mask
from ...compiled import kernel
from ..limits import question_tuning


def undominated_rows(pairs: Any, costs: Floats) -> Ints:
    """Without those whose targets another row covers too, at no greater cost."""
    return np.flatnonzero(~_nested(pairs, costs, drop_larger=False))


def reduced(pairs: Any, costs: Floats) -> tuple[Ints, Ints, Any]:
    """Rows that some best cover has; the rows left to decide; and the pairs left to those."""
    rows, forced = np.arange(len(costs)), [np.empty(0, np.int64)]
    while before := pairs.nnz:
        useful = undominated_rows(pairs, costs[rows])
        rows, pairs = rows[useful], pairs[useful]
        by_target = pairs.T.tocsr()
        is_forced = costs[rows] == 0
        is_forced[by_target.indices[by_target.indptr[:-1][np.diff(by_target.indptr) == 1]]] = True
        forced.append(rows[is_forced])
        # A target is covered for certain if it has all the rows of another target.
        is_certain = _nested(by_target, np.zeros(pairs.shape[1]), drop_larger=True)
        pairs = by_target[~(is_certain | (by_target @ is_forced))].T.tocsr()
        if pairs.nnz > (1 - question_tuning.LEAST_REDUCTION) * before:
            break
    return np.concatenate(forced), rows, pairs


def independent_parts(pairs: Any) -> Iterator[tuple[Ints, Any]]:
    """The rows and pairs of each part that shares no target with another."""
    n_rows, n_targets = pairs.shape
    if not pairs.nnz:
        return
    start = np.append(pairs.indptr, np.full(n_targets, pairs.nnz))
    graph = csr_array((pairs.data, pairs.indices + n_rows, start), shape=(n_rows + n_targets,) * 2)
    part = csgraph.connected_components(graph, directed=False)[1]
    rows, targets = (np.argsort(side, kind="stable") for side in (part[:n_rows], part[n_rows:]))
    pairs, parts = pairs[rows][:, targets], np.unique(part[n_rows:])
    top, bottom = np.searchsorted(part[rows], [parts, parts + 1])
    left, right = np.searchsorted(part[n_rows + targets], [parts, parts + 1])
    for some_rows, some in zip(map(slice, top, bottom), map(slice, left, right), strict=True):
        yield rows[some_rows], pairs[some_rows, some]


def _nested(sets: Any, costs: Floats, *, drop_larger: bool) -> Mask:
    """Mark the empty sets, and one of any two where the smaller, no cheaper, lies in the larger."""
    start, items = sets.indptr.astype(np.int64), sets.indices.astype(np.int32, copy=False)
    largest_first = np.argsort(-np.diff(start), kind="stable")
    return _mark_nested(start, items, sets.shape[1], costs, largest_first, drop_larger)


@kernel
def _mark_nested(
    start: Ints, items: Ints, n_items: int, costs: Floats, order: Ints, drop_larger: bool
) -> Mask:
    """A set is filed under its rarest item, and compared only with the sets that have that."""
    frequency, is_marked = np.zeros(n_items, np.int64), np.zeros(len(order), np.bool_)
    for item in items:
        frequency[item] += 1
    first_filed, next_filed = np.full(n_items, -1), np.full(len(order), -1)
    missed_at = np.zeros(len(order), np.int64)  # What one set lacks, the next often lacks too.
    for small in order:
        is_marked[small] = start[small] == start[small + 1]
        if not is_marked[small]:
            rarest = missed_at[small] = start[small]
            for p in range(start[small], start[small + 1]):
                rarest = p if frequency[items[p]] < frequency[items[rarest]] else rarest
            next_filed[small], first_filed[items[rarest]] = first_filed[items[rarest]], small
    holder = np.full(n_items, -1)
    for large in order:
        for p in range(start[large], start[large] if is_marked[large] else start[large + 1]):
            holder[items[p]] = large
        for p in range(start[large], start[large + 1]):
            small = first_filed[items[p]]
            while small >= 0 and not is_marked[large]:
                first, last, q = start[small], start[small + 1], missed_at[small]
                may_fit = last - first <= start[large + 1] - start[large] and small != large
                if may_fit and not is_marked[small] and costs[small] >= costs[large]:
                    left = last - first
                    while left and holder[items[q]] == large:
                        q, left = q + 1 if q + 1 < last else first, left - 1
                    missed_at[small] = q
                    is_marked[large if drop_larger else small] = left == 0
                small = next_filed[small]
    return is_marked
