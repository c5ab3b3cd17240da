"""Where a solver starts: from a seeded guess, or from where nearby programs ended."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from .program import Program


class Iterate(NamedTuple):
    """A point on the way to the optimum, from which any nearby program can start."""

    rows: Ints  # the working rows
    y: Floats  # per working row, the norm of its row of Z
    prices: Floats
    share: Floats  # per target, about its part of one row's fee
    fee: float  # a typical row's fee; with k, the fee at which k rows open


def first_iterate(program: Program, rng: np.random.Generator) -> Iterate:
    """Open rows in growing batches near the targets that pay most, while that is worth it."""
    problem, weights = program.problem, program.weights
    paying = np.minimum(program.cap, 2 * problem.dearest or 1.0)
    if program.k is None:
        paying = np.minimum(program.cap, program.ceiling / 2)
    owner, rows = np.full(problem.n_targets, -1), np.empty(0, np.int64)
    wanted = problem.n_rows if program.k is None else program.k
    gain = 0.0
    while len(rows) < wanted and (stakes := weights * paying).any():
        count = min(max(1, len(rows)), wanted - len(rows), int(np.count_nonzero(stakes)))
        race = stakes / rng.exponential(size=len(stakes))  # A weighted sample, without repeats.
        batch = np.unique(program.best_row[np.argpartition(race, -count)[-count:]])
        cheapest, position = problem.nearest(batch)
        better = cheapest < paying
        if not better.any():
            break
        gain = weights[better] @ (paying - cheapest)[better] / len(batch)
        paying, owner = np.minimum(paying, cheapest), np.where(better, len(rows) + position, owner)
        rows = np.append(rows, batch)
        norm = np.sqrt(weights[better].sum() / len(batch)) if program.squared else 1.0
        if program.k is None and len(rows) > 1 and gain < 1.5 * program.fees[batch].mean() * norm:
            break
    sizes = np.bincount(owner + 1, weights, len(rows) + 1)
    size = np.where(owner >= 0, sizes[owner + 1], weights.mean())
    size = np.maximum(size, weights[weights > 0].min())
    if program.k is None:
        fee, fees = program.typical_fee, program.fees[np.append(rows, program.best_row[0])[owner]]
        fees = np.where(owner >= 0, fees, fee)
    else:
        fees = fee = min(gain, weights @ paying / max(len(rows), 1) or gain) / 2 or 1.0
    share = fees / (np.sqrt(size) if program.squared else size)
    prices = np.minimum(paying + share * (owner >= 0), program.ceiling)
    y = np.sqrt(sizes[1:]) if program.squared else np.ones(len(rows))
    rows, first = np.unique(rows, return_index=True)
    return Iterate(rows, y[first], prices, share, fee)


def between(first: Iterate, second: Iterate, part: float) -> Iterate:
    """That part of the way from one iterate to another. Loads are convex in the prices, so if
    both ends' prices are feasible for their fees, these are for the fee between."""
    rows, at = np.unique(np.append(first.rows, second.rows), return_inverse=True)
    y = np.bincount(at, np.append((1 - part) * first.y, part * second.y), len(rows))

    def mixed(name: str) -> Any:
        return (1 - part) * getattr(first, name) + part * getattr(second, name)

    return Iterate(rows, y, mixed("prices"), mixed("share"), mixed("fee"))


def adapted(start: Iterate, program: Program) -> Iterate:
    """Another program's iterate, moved to this one's fee, rows and caps."""
    ratio = 1.0 if program.k is not None else program.typical_fee / start.fee
    usable = program.fees[start.rows] < np.inf
    prices = np.clip(start.prices + (ratio - 1) * start.share, 0.0, program.ceiling)
    return Iterate(
        start.rows[usable], start.y[usable], prices, ratio * start.share, ratio * start.fee
    )
