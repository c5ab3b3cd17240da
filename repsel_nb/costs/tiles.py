"""Vectorised passes over the rows `picks` of a C-ordered block of dissimilarities.

Prices and cuts are measured from each target's `floor`, which is subtracted from an entry
before anything else, so a large constant added to D costs no precision.
"""

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel


@kernel
def add_loads(
    block: Floats,
    picks: Ints,
    floor: Floats,
    prices: Floats,
    weights: Floats,
    squared: bool,
    loads: Floats,
) -> None:
    """loads_i += Σ_j w_j (u_j − d_ij)₊, or the same with each (·)₊ squared."""
    for r in range(len(picks)):
        row = block[picks[r]]
        total = 0.0
        for j in range(len(row)):
            saving = prices[j] - (row[j] - floor[j])
            saving = saving if saving > 0.0 else 0.0
            total += weights[j] * (saving * saving if squared else saving)
        loads[r] += total


@kernel
def add_column_loads(
    columns: Floats, floor: Floats, prices: Floats, weights: Floats, squared: bool, loads: Floats
) -> None:
    """`add_loads` for a matrix stored column by column, as DataFrames are."""
    for j in range(len(columns)):
        column, low, price, weight = columns[j], floor[j], prices[j], weights[j]
        for i in range(len(column)):
            saving = price - (column[i] - low)
            saving = saving if saving > 0.0 else 0.0
            loads[i] += weight * (saving * saving if squared else saving)


@kernel
def entries_below(
    block: Floats, picks: Ints, floor: Floats, cut: Floats, first_row: int, first_target: int
) -> tuple[Ints, Ints, Floats]:
    """The pairs cheaper than their target's cut, numbered from the given row and target."""
    count = 0
    for r in range(len(picks)):
        row = block[picks[r]]
        for j in range(len(row)):
            count += row[j] - floor[j] < cut[j]
    rows, targets = np.empty(count, np.int32), np.empty(count, np.int32)
    costs = np.empty(count)
    hits = np.empty(block.shape[1] + 1, np.uint32)
    end = 0
    for r in range(len(picks)):
        row = block[picks[r]]
        found = np.uint64(0)
        for j in range(len(row)):  # Always write, then advance or not: no branch to mispredict.
            hits[found] = j
            found += np.uint64(row[j] - floor[j] < cut[j])
        for j in hits[:found]:
            rows[end], targets[end], costs[end] = first_row + r, first_target + j, row[j] - floor[j]
            end += 1
    return rows, targets, costs


@kernel
def update_nearest(block: Floats, picks: Ints, first_row: int, lowest: Floats, owner: Ints) -> None:
    """Lower each target's cheapest cost, and note the first row that attains it."""
    for r in range(len(picks)):
        row = block[picks[r]]
        for j in range(len(row)):
            better = row[j] < lowest[j]
            lowest[j] = row[j] if better else lowest[j]
            owner[j] = first_row + r if better else owner[j]


@kernel
def update_survey(
    block: Floats, picks: Ints, salt: Ints, highest: Floats, hashes: Ints
) -> tuple[int, int]:
    """Raise each target's dearest finite cost and hash each row; count +inf, and NaN or −inf."""
    forbidden, invalid = 0, 0
    for r in range(len(picks)):
        row = block[picks[r]]
        mixed = np.uint64(0)
        for j in range(len(row)):
            value = np.float64(row[j])
            forbidden += value == np.inf
            invalid += not value > -np.inf
            highest[j] = value if (value > highest[j]) & (value < np.inf) else highest[j]
            bits = np.float64(value).view(np.uint64)
            bits = bits if value != 0.0 else np.uint64(0)  # −0.0 equals 0.0.
            mixed += (bits ^ (bits >> np.uint64(32))) * salt[j]
        hashes[r] += mixed
    return forbidden, invalid
