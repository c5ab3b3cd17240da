"""Other ways to choose exactly k representatives. None of them says how good its choice is."""

import math
import warnings
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..costs.dense import DenseCosts
from ..inputs.numbers import checked_count
from ..inputs.source import MetricLike, Source, read_source
from ..wording import counted

Seed = int | np.random.Generator | None

# Affinity propagation holds seven matrices of this side at once: 1.4 GB.
MAX_ITEMS = 5000


@dataclass(frozen=True, eq=False, repr=False)
class Choice:
    """k rows, with `representatives`, `names`, `labels` and `objective` as in a `Selection`."""

    representatives: Ints
    names: list[Any]
    labels: Ints
    objective: float

    def __repr__(self) -> str:
        count = counted(len(self.representatives), "representative")
        return f"Choice({count}, objective {self.objective:.5g})"


@dataclass(frozen=True, eq=False, repr=False)
class AffinityChoice(Choice):
    """A choice, the `preference` behind it, and how many exemplars (`n_found`) that gave."""

    preference: float
    n_found: int


class Starts(NamedTuple):
    """The choices of lowest and highest objective, and every start's objective."""

    best: Choice
    worst: Choice
    objectives: Floats


def random_choice(
    data: Any, k: int, *, metric: MetricLike = None, random_state: Seed = 0
) -> Choice:
    """k different rows, drawn uniformly. `data` and `metric` are as in `select`."""
    source = _read(data, k, metric)
    rows = np.random.default_rng(random_state).choice(source.costs.shape[0], k, replace=False)
    return _choice(source, rows)


def k_medoids(
    data: Any, k: int, *, metric: MetricLike = None, n_starts: int = 100, random_state: Seed = 0
) -> Starts:
    """Classical k-medoids from many random starts.

    Each start draws k rows, and then alternates until nothing improves: give every item to its
    cheapest medoid; make each cluster's medoid the member that represents it most cheaply.

    Parameters
    ----------
    data, metric
        As in `select`, for one list of at most 5,000 items with no forbidden pair.
    n_starts : int
        Elhamifar, Sapiro and Vidal use 1,000.

    Examples
    --------
    >>> k_medoids([0, 1, 2, 10, 11, 12], 2, metric="euclidean").best
    Choice(2 representatives, objective 4)
    """
    source = _read(data, k, metric)
    D, rng = whole_matrix(source), np.random.default_rng(random_state)
    medoids = [
        rng.choice(len(D), k, replace=False) for _ in range(checked_count(n_starts, "n_starts"))
    ]
    objectives = np.array([_alternate(D, rows) for rows in medoids])
    best, worst = medoids[objectives.argmin()], medoids[objectives.argmax()]
    return Starts(_choice(source, best), _choice(source, worst), objectives)


def affinity_propagation(
    data: Any,
    k: int,
    *,
    metric: MetricLike = None,
    max_runs: int = 20,
    damping: float = 0.7,
    random_state: Seed = 0,
) -> AffinityChoice:
    """scikit-learn's affinity propagation, at a preference that gives k exemplars.

    The count jumps as the preference moves, and may skip k. The run that came nearest is then
    brought to k by adding the most useful rows or dropping the least; `n_found` shows this.

    Parameters
    ----------
    data, metric
        As in `k_medoids`. An item's own dissimilarity is subtracted from its preference.
    max_runs : int
        The most preferences to try.
    damping : float
        scikit-learn's. At its default, 0.5, runs with few exemplars often oscillate.

    Examples
    --------
    >>> affinity_propagation([0, 1, 2, 10, 11, 12], 2, metric="euclidean").names
    [1, 4]
    """
    source = _read(data, k, metric)
    D, seed = whole_matrix(source), int(np.random.default_rng(random_state).integers(2**32))
    # An exemplar's price is minus the preference. Start at what a k-th greedy choice saves.
    greedy = _resized(D, np.empty(0, np.int64), k)
    saving = _savings(D, D[greedy].min(axis=0)).max()
    price, low, high = saving or float(np.ptp(D)) / len(D) or 1.0, 0.0, math.inf
    runs = []
    for _ in range(checked_count(max_runs, "max_runs")):
        rows, converged = _exemplars(D, price, damping, seed)
        runs.append((abs(len(rows) - k), not converged, price, rows))
        if len(rows) == k:
            break
        low, high = (price, high) if len(rows) > k else (low, price)
        price *= (max(len(rows), 0.5) / k) ** _elasticity(runs)
        if not low < price < high:
            price = math.sqrt(low * high)
    *_, price, rows = min(runs, key=lambda run: run[:2])
    choice = _choice(source, _resized(D, rows, k))
    return AffinityChoice(**vars(choice), preference=-float(price), n_found=len(rows))


def _elasticity(runs: list[Any]) -> float:
    """−d log price / d log count, from the last two runs."""
    if len(runs) == 1:
        return 0.5
    (*_, old_price, old_rows), (*_, price, rows) = runs[-2:]
    change = math.log(max(len(old_rows), 0.5) / max(len(rows), 0.5))
    return float(np.clip(math.log(price / old_price) / change, 0.1, 4)) if change else 4.0


def _exemplars(D: Floats, price: float, damping: float, seed: int) -> tuple[Ints, bool]:
    from sklearn import cluster

    limit = 400
    # Two points that are alone together tie as exemplars, and messages then oscillate between
    # them. scikit-learn's own noise, in the last digit, is too slight to end that.
    jitter = 1e-3 * np.random.default_rng(seed).uniform(-1, 1, len(D))
    # Warnings about single runs of a search would mislead. They are named, since with several
    # threads a filter can outlive its block.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Affinity propagation did not|All samples have mutually")
        rows, _, n_iterations = cluster.affinity_propagation(
            np.negative(D.T, order="C"),  # scikit-learn's exemplars are columns.
            preference=-price * (1 + jitter) - D.diagonal(),
            damping=damping,
            max_iter=limit,
            copy=False,
            return_n_iter=True,
            random_state=seed,
        )
    return np.asarray(rows, dtype=np.int64), n_iterations < limit


def _resized(D: Floats, rows: Ints, k: int) -> Ints:
    """Exactly k rows, by greedy additions or removals."""
    while len(rows) > k:
        first, second = np.partition(D[rows], 1, axis=0)[:2]
        losses = np.bincount(D[rows].argmin(axis=0), second - first, len(rows))
        rows = np.delete(rows, losses.argmin())
    paid = D[rows].min(axis=0, initial=D.max())
    while len(rows) < k:
        savings = _savings(D, paid)
        savings[rows] = -1
        rows = np.append(rows, savings.argmax())
        paid = np.minimum(paid, D[rows[-1]])
    return rows


def _savings(D: Floats, paid: Floats) -> Floats:
    """What each row would save targets that now pay `paid`."""
    return DenseCosts(D).loads(np.zeros(len(D)), paid, np.ones(len(D)), False)


@kernel
def _alternate(D: Floats, medoids: Ints) -> float:
    """Improve `medoids` in place, and return their objective."""
    n, k = len(D), len(medoids)
    paid, cluster = np.empty(n), np.empty(n, np.int64)
    objective = np.inf
    while True:
        paid[:] = np.inf
        for c in range(k):
            row = D[medoids[c]]
            for j in range(n):
                cluster[j] = c if row[j] < paid[j] else cluster[j]
                paid[j] = min(row[j], paid[j])
        total = paid.sum()
        if total >= objective:
            return total
        objective = total
        order = np.argsort(cluster)
        ends = np.searchsorted(cluster[order], np.arange(k + 1))
        for c in range(k):
            members = order[ends[c] : ends[c + 1]]
            lowest = paid[members].sum()
            for i in members:
                cost = 0.0
                for j in members:
                    cost += D[i, j]
                if cost < lowest and i not in medoids:
                    medoids[c], lowest = i, cost


def _read(data: Any, k: int, metric: MetricLike) -> Source:
    checked_count(k, "k")
    source = complete_source(data, metric)
    if k > source.costs.shape[0]:
        raise ValueError(f"k={k} asks for more rows than the {source.costs.shape[0]} there are.")
    return source


def complete_source(data: Any, metric: MetricLike) -> Source:
    source = read_source(data, metric)
    if source.incomplete_rows.any():
        raise ValueError(
            'Under "nan_euclidean" this method would favour the rows with blanks, which seem near '
            'to everything. Use metric="gower".'
        )
    return source


def whole_matrix(source: Source) -> Floats:
    n_rows, n_targets = source.costs.shape
    if n_rows != n_targets:
        raise ValueError(f"This method needs a square matrix, not shape {source.costs.shape}.")
    if n_rows > MAX_ITEMS:
        raise ValueError(
            f"This method holds the whole matrix, so it takes at most {MAX_ITEMS:,} items, not "
            f"{n_rows:,}. Run it on a sample, or use select."
        )
    D = np.ascontiguousarray(source.costs.block(np.arange(n_rows)))
    if not np.isfinite(D).all():
        source.refuse_invalid(DenseCosts(D))
        raise ValueError("This method cannot handle forbidden pairs. Use select.")
    return D


def _choice(source: Source, rows: Ints) -> Choice:
    rows = np.sort(rows)
    paid, labels = source.costs.nearest(rows)
    return Choice(rows, source.row_names(rows), labels, float(paid.sum()))
