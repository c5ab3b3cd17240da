import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.cluster import AffinityPropagation
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier

import repsel_nb as rs
from repsel_nb.baselines import affinity_propagation, compare_prototypes, k_medoids, random_choice

from .selection.oracles import line, random_matrix

POINTS = np.random.default_rng(0).normal(size=(80, 2))


def best_k_medoids(*arguments, **options):
    return k_medoids(*arguments, **options).best


every_method = pytest.mark.parametrize(
    "method", [affinity_propagation, best_k_medoids, random_choice]
)


@every_method
@pytest.mark.filterwarnings("error")
@settings(max_examples=30)
@given(seed=st.integers(0, 2**32 - 1))
def test_exactly_k_rows_and_their_true_cost(method, seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 12))
    D, k = random_matrix(rng, n, n), int(rng.integers(1, n + 1))
    np.fill_diagonal(D, np.minimum(D.diagonal(), D.mean(axis=0)))  # Unlike similarities.
    before, choice = D.copy(), method(D, k)
    rows = choice.representatives
    assert len(rows) == k
    assert np.array_equal(rows, np.unique(rows))
    assert choice.objective == pytest.approx(D[rows].min(axis=0).sum())
    assert choice.objective == pytest.approx(D[rows[choice.labels], np.arange(n)].sum())
    assert choice.objective >= rs.select(D, k=k).lower_bound - 1e-9
    assert np.array_equal(D, before)


@pytest.mark.parametrize("method", [affinity_propagation, best_k_medoids])
def test_rows_represent_columns_and_keep_their_names(method):
    frame = pd.DataFrame([[0, 1, 1], [9, 0, 9], [9, 2, 0]], list("abc"), list("abc"))
    assert (method(frame, 1).names, method(frame.T, 1).names) == (["a"], ["b"])


@every_method
def test_a_seed_repeats(method):
    first, second = (method(POINTS, 7, metric="euclidean", random_state=3) for _ in range(2))
    assert first.names == second.names


def test_k_medoids_stops_where_neither_step_helps():
    D = cdist(POINTS, POINTS)
    best, worst, objectives = k_medoids(D, 6, n_starts=30)
    assert len(objectives) == 30
    assert (best.objective, worst.objective) == pytest.approx((min(objectives), max(objectives)))
    assert best.objective < worst.objective
    for choice in (best, worst):
        for label, medoid in enumerate(choice.representatives):
            members = np.flatnonzero(choice.labels == label)
            assert D[medoid, members].sum() <= D[np.ix_(members, members)].sum(axis=1).min() + 1e-9


@pytest.mark.parametrize("k", [2, 5, 12, 30])
def test_the_preference_found_gives_the_same_exemplars_in_scikit_learn(k):
    D = cdist(POINTS, POINTS)
    choice = affinity_propagation(D, k)
    model = AffinityPropagation(
        affinity="precomputed", preference=choice.preference, damping=0.7, random_state=0
    ).fit(-D)
    assert choice.n_found == len(model.cluster_centers_indices_) == k
    theirs = D[model.cluster_centers_indices_].min(axis=0).sum()
    assert choice.objective == pytest.approx(theirs)  # A pair of points has two equal exemplars.


@pytest.mark.parametrize("k", [5, 60])
def test_a_missed_count_is_repaired_and_reported(k):
    choice = affinity_propagation(POINTS, k, metric="euclidean", max_runs=1)
    assert len(choice.representatives) == k != choice.n_found
    assert choice.objective < 1.15 * rs.select(POINTS, k=k, metric="euclidean").objective


@every_method
@pytest.mark.parametrize(("k", "message"), [(0, "at least 1"), (2.0, "whole"), (4, "k=4.*3")])
def test_bad_k(method, k, message):
    with pytest.raises(ValueError, match=message):
        method(line(0, 1, 2), k)


@pytest.mark.parametrize("method", [affinity_propagation, k_medoids])
@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (np.arange(5001), "euclidean", "at most 5,000 items"),
        ([[0, np.inf], [1, 0]], None, "forbidden"),
        (np.ones((2, 3)), "precomputed", "square"),
        ([[1, 1], [1, 2]], "correlation", "all the same"),
    ],
)
def test_limits(method, data, metric, message):
    with pytest.raises(ValueError, match=message):
        method(data, 1, metric=metric)


def test_the_protocol_agrees_with_the_classifiers():
    X, y = load_digits(n_class=4, return_X_y=True)
    X = X + np.random.default_rng(0).normal(scale=6, size=X.shape)
    train, test = (X[:200], y[:200]), (X[200:], y[200:])
    table = compare_prototypes(*train, *test, alphas=[0.3, 2], n_starts=5)
    for alpha, row in table.iterrows():
        model = rs.PrototypeClassifier(alpha=alpha).fit(*train)
        assert row["count"] == len(model.prototypes_) == round(200 * row["share"])
        assert row["convex"] == pytest.approx(1 - model.score(*test))
        everything = KNeighborsClassifier(1).fit(*train)
        assert row["all samples"] == pytest.approx(1 - everything.score(*test))
    medoids = table.loc[2, ["convex", "exactly k", "best k-medoids", "worst k-medoids"]]
    assert medoids.nunique() == 1  # With one per class, each finds the medoid.
    assert medoids.iloc[0] < table.loc[2, "random"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"alphas": []}, "alphas"), ({"n_starts": 0}, "n_starts"), ({"metric": None}, "feature rows")],
)
def test_the_protocol_refuses_bad_arguments(options, message):
    with pytest.raises(ValueError, match=message):
        compare_prototypes(POINTS, np.arange(80) % 2, POINTS, np.arange(80) % 2, **options)
