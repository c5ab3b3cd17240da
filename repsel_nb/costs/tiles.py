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
            cost = row[j] - floor[j]
            # With max(u − d, 0), the compiler would be free to add the floor to the price.
            saving = prices[j] - (cost if cost < prices[j] else prices[j])
            total += weights[j] * (saving * saving if squared else saving)
        loads[r] += total


@kernel
def entries_below(
    block: Floats,
    picks: Ints,
    floor: Floats,
    cut: Floats,
    first_row: int,
    first_target: int,
    room: int,
) -> tuple[int, Ints, Ints, Floats]:
    """The pairs cheaper than their target's cut, numbered from the given row and target.

    Stops after the row that fills `room`, and first returns how many rows it has read.
    """
    width = block.shape[1]
    rows, targets = np.empty(room + width, np.int32), np.empty(room + width, np.int32)
    costs = np.empty(room + width)
    is_below = np.zeros(width + 7 & ~7, np.uint8)
    octets = is_below.view(np.uint64)  # Most are zero, and are passed over eight flags at a time.
    live, hits = np.empty(len(octets) + 1, np.uint32), np.empty(len(is_below) + 1, np.uint32)
    r, end = 0, np.uint64(0)
    while r < len(picks) and np.int64(end) < room:
        row = block[picks[r]]
        for j in range(width):
            is_below[j] = row[j] - floor[j] < cut[j]
        n_live = n_hits = np.uint64(0)
        for octet in range(len(octets)):  # Always write, then advance or not: nothing to predict.
            live[n_live] = 8 * octet
            n_live += np.uint64(octets[octet] != 0)
        for at in range(n_live):
            for offset in range(8):
                hits[n_hits] = live[at] + offset
                n_hits += np.uint64(is_below[np.uint32(live[at] + offset)])
        for at in range(n_hits):
            hit = hits[at]
            rows[end], targets[end] = first_row + r, first_target + hit
            costs[end] = row[hit] - floor[hit]
            end += np.uint64(1)
        r += 1
    return r, rows[:end], targets[:end], costs[:end]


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
