"""The dual for q=inf, by the augmented Lagrangian method, one price at a time.

    maximise  Σ_j w_j u_j   subject to   load_i ≤ f_i

The dual variable y_i of row i's constraint is how far that row is open, max_j z_ij. With

    t_i = y_i + ρ_i (load_i − f_i),

a sweep moves each price u_j to where the rows cheaper than it are open by 1 in all,
Σ_{d_ij < u_j} (t_i)₊ = 1, and then sets y ← (t)₊. For a given number of rows, a multiplier that is
added to every f_i moves after each sweep so that Σ y_i = k. Under quotas, each group whose quota
binds has a multiplier of its own, its fee, and no y_i exceeds 1.
"""

from typing import Any

import numpy as np

from ...arrays import Floats, Ints
from ...compiled import kernel


@kernel
def ascend(
    start: Ints,
    row: Ints,
    cost: Floats,
    weights: Floats,
    cut: Floats,
    opening_costs: Floats,
    rho: Floats,
    damping: Floats,
    prices: Floats,
    y: Floats,
    multiplier: float,
    k: int,
    sweeps: int,
    order: Ints,
    period: int,
    quotas: Any,
) -> tuple[float, int]:
    """Update `prices` and `y` in place; return the multiplier and the pairs visited.

    A sweep takes the targets in `order`, and `y` moves after every `period` sweeps. A negative
    `k` leaves the number of rows free. `quotas` is None, or from `Quotas.for_ascent`.
    """
    t = listed_loads(start, row, cost, weights, prices, len(y))
    for i in range(len(y)):
        t[i] = y[i] + rho[i] * (t[i] - opening_costs[i] - multiplier)
    charged = np.zeros(len(y))
    if quotas is not None:
        _charge_fees(t, charged, rho, k, quotas)
    visited = 0
    one = np.uint64(1)  # Unsigned positions spare numba its check for negative indices.
    for sweep in range(1, sweeps + 1):
        for j in order:
            first, last, old = np.uint64(start[j]), np.uint64(start[j + 1]), prices[j]
            p, coverage, slope = first, 0.0, damping[j]
            while p < last and cost[p] < old:
                r = np.uint32(row[p])
                coverage += max(t[r], 0.0)
                slope += rho[r] * (t[r] > 0.0)
                p += one
            end = p
            # Solve coverage(u) + slope · (u − old) = 1, where coverage jumps at each cost.
            step = 1.0 / (slope * weights[j])
            new = old + (1.0 - coverage) * step
            if coverage < 1.0:
                while p < last and cost[p] < new:
                    coverage += max(t[np.uint32(row[p])], 0.0)
                    new = max(cost[p], old + (1.0 - coverage) * step)
                    p += one
                end = p
            else:
                while p > first and cost[p - one] > new:
                    p -= one
                    coverage -= max(t[np.uint32(row[p])], 0.0)
                    new = min(cost[p], old + (1.0 - coverage) * step)
            new = min(max(new, 0.0), cut[j]) if weights[j] > 0.0 else 0.0
            visited += int(np.int64(end - first)) + 4
            if new != old:
                prices[j] = new
                for at in range(first, end):
                    r = np.uint32(row[at])
                    t[r] += rho[r] * weights[j] * (max(new, cost[at]) - max(old, cost[at]))
        shift = 0.0
        if quotas is not None:
            _charge_fees(t, charged, rho, k, quotas)
        elif k >= 0:
            shift = max(_multiplier_shift(t, rho, k), -multiplier)
        multiplier += shift
        for i in range(len(y)):
            shifted = t[i] - rho[i] * shift
            opening = max(shifted, 0.0) if sweep % period == 0 else y[i]
            t[i], y[i] = shifted + opening - y[i], opening
    return multiplier, visited


@kernel
def _multiplier_shift(t: Floats, rho: Floats, k: int) -> float:
    """The δ at which Σ_i (t_i − ρ_i δ)₊ = k, by Newton's method from below."""
    shift = -np.inf
    for _ in range(len(t) + 1):
        total, slope = 0.0, 0.0
        for i in range(len(t)):
            active = t[i] > rho[i] * shift
            total += t[i] * active
            slope += rho[i] * active
        if slope == 0.0 or (total - k) / slope <= shift:
            break
        shift = (total - k) / slope
    return shift


@kernel
def _charge_fees(t: Floats, charged: Floats, rho: Floats, k: int, quotas: Any) -> None:
    """Move the fees to where (t)₊ meets the quotas. `charged` is what they have taken off `t`.

    The last fee is the one that all groups pay whose quotas do not bind.
    """
    members, start, least, most, fees = quotas
    free, steps = np.empty(len(members)), np.empty(len(members))
    for p, i in enumerate(members):
        free[p], steps[p] = t[i] + charged[i], rho[i]
    if k >= 0:
        fees[-1] = _fee_for(k, fees[-1], free, steps, start, least, most, True)
    for g in range(len(least)):
        count = _opening(fees[-1], free, steps, start[g], start[g + 1])[0]
        wanted = least[g] if count < least[g] else most[g]
        if least[g] <= count <= most[g]:
            fees[g] = fees[-1]
        else:
            fees[g] = _fee_for(wanted, fees[g], free, steps, start[g : g + 2], least, most, False)
        for p in range(start[g], start[g + 1]):
            t[members[p]] = min(free[p] - steps[p] * fees[g], 1.0)
            charged[members[p]] = free[p] - t[members[p]]


@kernel
def _fee_for(
    wanted: int, fee: float, t: Floats, rho: Floats, start: Ints, least: Ints, most: Ints,
    is_limited: bool,
) -> float:  # fmt: skip
    """The fee at which these groups open by `wanted`: Newton's method, kept safe by bisection."""
    low, high, stride = -np.inf, np.inf, 0.0
    for _ in range(60):
        excess, slope = -float(wanted), 0.0
        for g in range(len(start) - 1):
            count, rate = _opening(fee, t, rho, start[g], start[g + 1])
            limited = min(max(count, least[g]), most[g]) if is_limited else count
            excess, slope = excess + limited, slope + rate * (limited == count)
        if not abs(excess) > 1e-9:
            break
        low, high = (fee, high) if excess > 0 else (low, fee)
        stride = 2 * stride if stride else 0.25 / rho[start[0]]  # to cross a flat stretch
        fee += excess / slope if slope else np.sign(excess) * stride
        if not low < fee < high:
            fee = (low + high) / 2
    return fee


@kernel
def _opening(fee: float, t: Floats, rho: Floats, first: int, last: int) -> tuple[float, float]:
    """How far these rows open in all at a fee, and how fast that falls as the fee rises."""
    count, rate = 0.0, 0.0
    for p in range(np.uint64(first), np.uint64(last)):
        y = t[p] - rho[p] * fee
        count += min(max(y, 0.0), 1.0)
        rate += rho[p] * ((y > 0.0) & (y < 1.0))
    return count, rate


@kernel
def fill(
    start: Ints, row: Ints, cost: Floats, weights: Floats, cut: Floats, y: Floats
) -> tuple[Floats, float]:
    """Z from its rows' maxima: per pair, the mass when each target takes its cheapest first.

    Also the total cost, if the mass that finds no place pays the cut.
    """
    mass = np.zeros(len(row))
    total = 0.0
    for j in range(len(cut)):
        left = 1.0
        for p in range(start[j], start[j + 1]):
            mass[p] = min(left, y[row[p]])
            total += weights[j] * mass[p] * cost[p]
            left -= mass[p]
            if left <= 1e-12:
                left = 0.0
                break
        total += weights[j] * left * cut[j]
    return mass, total


@kernel
def listed_loads(
    start: Ints, row: Ints, cost: Floats, weights: Floats, prices: Floats, n_rows: int
) -> Floats:
    loads = np.zeros(n_rows)
    for j in range(len(prices)):
        for p in range(np.uint64(start[j]), np.uint64(start[j + 1])):
            loads[np.uint32(row[p])] += weights[j] * max(prices[j] - cost[p], 0.0)
    return loads


@kernel
def describe(
    start: Ints, row: Ints, cost: Floats, weights: Floats, prices: Floats, y: Floats
) -> tuple[Floats, Ints]:
    """Per row, the weight of the targets whose prices reach it; and per target, the most open
    row that its price reaches, or `len(y)` if none is open."""
    reach, owner = np.zeros(len(y) + 1), np.empty(len(prices), np.int64)
    for j in range(len(prices)):
        best, most = len(y), 0.0
        for p in range(start[j], start[j + 1]):
            if cost[p] > prices[j]:
                break
            reach[row[p]] += weights[j]
            if y[row[p]] > most:
                best, most = row[p], y[row[p]]
        owner[j] = best
    return reach, owner
