"""The experiment behind Figure 6 of Elhamifar, Sapiro and Vidal: classify by prototypes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.utils import check_consistent_length, column_or_1d

from ..arrays import Ints
from ..costs.computed import ComputedCosts
from ..inputs.numbers import checked_count, checked_number
from ..inputs.source import MetricLike, Source
from ..reporting import progress
from ..selection import Session
from .selectors import (
    Seed,
    affinity_propagation,
    complete_source,
    k_medoids,
    random_choice,
    whole_matrix,
)


def compare_prototypes(
    X_train: Any,
    y_train: Any,
    X_test: Any,
    y_test: Any,
    *,
    alphas: Sequence[float] = (0.005, 0.01, 0.02, 0.05),
    metric: MetricLike = "euclidean",
    n_starts: int = 100,
    max_runs: int = 20,
    random_state: Seed = 0,
) -> pd.DataFrame:
    """Nearest-neighbour test errors when each method keeps equally many samples of each class.

    At each alpha, program (4) with q=inf chooses every class's representatives, and so sets how
    many the other methods may choose. Each class is one joblib task, so `joblib.parallel_config`
    can spread them.

    Parameters
    ----------
    X_train, y_train, X_test, y_test : feature rows and their classes
        A class may have up to 5,000 training samples.
    alphas : sequence of positive numbers
    metric : str or callable
    n_starts : int
        Starts of `k_medoids` per class. The paper uses 1,000.
    max_runs : int
        Preferences that `affinity_propagation` may try per class.

    Returns
    -------
    DataFrame
        A row per alpha, with the `count` of prototypes, their `share` of the training samples,
        and the share of test samples that are misclassified by "convex" (program 4), "exactly k"
        (`select` with `k`), "affinity propagation", "best k-medoids", "worst k-medoids" (by
        objective, class by class), "random" (one draw) and "all samples".

    Examples
    --------
    >>> X, y = [[0], [1], [2], [10], [11], [12]], [0, 0, 0, 1, 1, 1]
    >>> table = compare_prototypes(X, y, [[3], [9]], [0, 1], alphas=[2])
    >>> table["count"].tolist(), table["convex"].tolist()
    ([2], [0.0])
    """
    if metric in (None, "precomputed"):
        raise ValueError("compare_prototypes takes feature rows, so it needs their metric.")
    if np.ndim(alphas) != 1 or not len(alphas):
        raise ValueError(f"alphas must be a list of values of alpha, not {alphas!r}.")
    alphas = [checked_number(alpha, "Each of alphas") for alpha in alphas]
    effort = checked_count(n_starts, "n_starts"), checked_count(max_runs, "max_runs")
    y_train, y_test = column_or_1d(y_train), column_or_1d(y_test)
    check_consistent_length(X_train, y_train)
    check_consistent_length(X_test, y_test)
    source = complete_source(X_train, metric)
    train_costs: Any = source.costs  # Every class uses the variances or ranges of all.
    test_costs = source.costs_for_new(X_test)

    def error(rows: Ints) -> float:
        return float(np.mean(y_train[rows[test_costs.nearest(rows)[1]]] != y_test))

    classes = [np.flatnonzero(y_train == name) for name in np.unique(y_train)]
    seeds = np.random.default_rng(random_state).integers(2**63, size=len(classes))
    tasks = (
        delayed(_choose)(train_costs.within(members), alphas, *effort, seed)
        for members, seed in zip(classes, seeds, strict=True)
    )
    results = Parallel(return_as="generator")(tasks)
    by_class = list(progress(results, desc="Classes", total=len(classes)))
    records = []
    for choices in zip(*by_class, strict=True):
        pairs = list(zip(classes, choices, strict=True))
        chosen = {
            method: np.concatenate([members[choice[method]] for members, choice in pairs])
            for method in choices[0]
        }
        count = len(chosen["convex"])
        errors = {method: error(rows) for method, rows in chosen.items()}
        records.append({"count": count, "share": count / len(y_train)} | errors)
    table = pd.DataFrame(records, pd.Index(alphas, name="alpha"))
    table["all samples"] = error(np.arange(len(y_train)))
    return table


def _choose(
    costs: ComputedCosts, alphas: list[float], n_starts: int, max_runs: int, seed: int
) -> list[dict[str, Ints]]:
    """For one class and each alpha, every method's rows."""
    D = whole_matrix(Source(costs, same_items=True))
    session, rng, choices = Session.of(D), np.random.default_rng(seed), []
    for alpha in alphas:
        convex = session.select(alpha=alpha)
        k = len(convex.representatives)
        starts = k_medoids(D, k, n_starts=n_starts, random_state=rng)
        found: dict[str, Any] = {
            "convex": convex,
            "exactly k": session.select(k=k),
            "affinity propagation": affinity_propagation(D, k, max_runs=max_runs, random_state=rng),
            "best k-medoids": starts.best,
            "worst k-medoids": starts.worst,
            "random": random_choice(D, k, random_state=rng),
        }
        choices.append({method: choice.representatives for method, choice in found.items()})
    return choices
