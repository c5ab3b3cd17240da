import pickle
import tracemalloc

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_digits, load_wine, make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsTransformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import estimator_checks_generator, parametrize_with_checks

import repsel_nb as rs

LINE = np.array([[0.0], [1], [2], [10], [11], [12]])
ESTIMATORS = [rs.RepresentativeSelection, rs.PrototypeClassifier]


@pytest.fixture(autouse=True)
def array_api(monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # Without it, scikit-learn skips a check.


@pytest.fixture(scope="module")
def wine():
    X, y = load_wine(return_X_y=True)
    return StandardScaler().fit_transform(X), y


@parametrize_with_checks(
    [
        rs.RepresentativeSelection(),
        rs.RepresentativeSelection(k=3),
        rs.PrototypeClassifier(),
        rs.PrototypeClassifier(k=2),
        rs.PrototypeClassifier(metric="precomputed"),
        rs.RepresentativeSelection(k=3, metric="gower"),
        rs.PrototypeClassifier(k=2, metric="gower"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_scikit_learn_checks_on_a_precomputed_clusterer():
    for estimator, check in estimator_checks_generator(
        rs.RepresentativeSelection(metric="precomputed")
    ):
        # These two pass feature rows whatever the estimator's tags say.
        if "clustering" not in check.func.__name__ and "clusterer" not in check.func.__name__:
            check(estimator)


@pytest.mark.parametrize(
    "arguments",
    [{}, {"k": 4}, {"alpha": 0.1, "q": 2}, {"lam": 9, "hard": True}, {"k": 3, "outlier_cost": 3}],
)
@pytest.mark.parametrize("metric", ["euclidean", "cityblock", "mahalanobis"])
def test_clusterer_is_select(wine, arguments, metric):
    X, _ = wine
    model = rs.RepresentativeSelection(metric=metric, **arguments).fit(X)
    selection = rs.select(X, metric=metric, **arguments)
    assert np.array_equal(model.cluster_centers_indices_, selection.representatives)
    assert np.array_equal(model.cluster_centers_, X[selection.representatives])
    assert np.array_equal(model.labels_, selection.labels)
    assert np.array_equal(model.predict(X[:50]), selection.labels[:50])
    assert (model.objective_, model.gap_) == pytest.approx((selection.objective, selection.gap))
    assert model.score(X) == pytest.approx(-selection.dissimilarities.sum())


def test_transform_gives_named_distances(wine):
    frame = pd.DataFrame(wine[0]).add_prefix("x")
    model = rs.RepresentativeSelection(k=2).set_output(transform="pandas").fit(frame)
    distances = model.transform(frame)
    assert list(distances) == ["representativeselection0", "representativeselection1"]
    assert np.allclose(distances, cdist(frame, model.cluster_centers_))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csr_matrix])
def test_a_precomputed_matrix_is_samples_by_training_samples(container):
    D = np.array([[0, 1, 1], [9, 0, 9], [9, 2, 0.0]])
    model = rs.RepresentativeSelection(k=1, metric="precomputed").fit(container(D.T))
    assert (model.cluster_centers_indices_.tolist(), model.objective_) == ([0], 2)
    assert model.transform(np.array([[5.0, 6, 7]])).tolist() == [[5]]
    by_function = rs.RepresentativeSelection(k=1, metric=lambda a, b: D[int(a[0]), int(b[0])])
    assert by_function.fit([[0], [1], [2]]).transform([[1], [2]]).tolist() == [[1], [1]]


def test_weights_are_repeats_and_zero_is_absence():
    model = rs.RepresentativeSelection(k=1).fit([[0], [1], [10]], sample_weight=[1, 1, 5])
    assert (model.cluster_centers_indices_.tolist(), model.objective_) == ([2], 19)
    model = rs.RepresentativeSelection(k=2).fit(LINE, sample_weight=[2, 0, 1, 1, 0, 2])
    assert sorted(model.cluster_centers_indices_) == [0, 5]
    assert model.cluster_centers_[model.labels_].ravel().tolist() == [0, 0, 0, 12, 12, 12]


def test_k_may_exceed_the_distinct_samples_but_not_the_samples():
    X = [[0], [0], [0], [5], [5]]
    model = rs.RepresentativeSelection(k=3).fit(X)
    assert model.labels_[model.cluster_centers_indices_].tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match=r"k=7.*6"):
        rs.RepresentativeSelection(k=7).fit(LINE)


def test_outliers_even_when_every_sample_is_one():
    model = rs.RepresentativeSelection(k=2, outlier_cost=3).fit(LINE)
    assert model.predict([[3], [6], [9]]).tolist() == [0, -1, 1]
    model = rs.RepresentativeSelection(lam=100, outlier_cost=1).fit(LINE)
    assert model.predict(LINE).tolist() == model.labels_.tolist() == [-1] * 6
    assert model.transform(LINE).shape == (6, 0)


def test_a_neighbour_graph_in_a_pipeline():
    model = rs.RepresentativeSelection(k=2, metric="precomputed")
    pipeline = make_pipeline(KNeighborsTransformer(n_neighbors=2), model).fit(LINE)
    assert model.cluster_centers_indices_.tolist() == [1, 4]
    assert pipeline.predict([[1], [9]]).tolist() == [0, 1]  # The first is at a stored zero.


def test_classifier_is_nearest_neighbour_on_each_class_selection(wine):
    X, y = wine
    names = np.array(["barolo", "grignolino", "barbera"])[y]
    model = rs.PrototypeClassifier(alpha=0.2).fit(X, names)
    for name in model.classes_:
        rows = np.flatnonzero(names == name)
        expected = rows[rs.select(X[rows], metric="euclidean", alpha=0.2).representatives]
        assert np.array_equal(model.prototype_indices_[model.prototype_classes_ == name], expected)
    new = np.random.default_rng(0).normal(size=(200, X.shape[1]))
    neighbour = KNeighborsClassifier(1).fit(model.prototypes_, model.prototype_classes_)
    assert np.array_equal(model.predict(new), neighbour.predict(new))


def test_all_classes_share_one_learnt_metric():
    X, y = load_wine(return_X_y=True)
    learnt = rs.PrototypeClassifier(k=1, metric="seuclidean").fit(X, y)
    scaled = rs.PrototypeClassifier(k=1).fit(X / X.std(axis=0), y)
    assert np.array_equal(learnt.prototype_indices_, scaled.prototype_indices_)
    assert np.array_equal(learnt.predict(X[:90]), scaled.predict(X[:90] / X.std(axis=0)))


def test_a_small_class_keeps_all_its_samples():
    model = rs.PrototypeClassifier(k=3).fit(LINE, [0, 0, 0, 0, 0, 1])
    assert np.bincount(model.prototype_classes_).tolist() == [3, 1]


def test_a_sample_that_reaches_no_prototype_is_named():
    model = rs.PrototypeClassifier(k=1, metric="precomputed").fit(
        cdist(LINE, LINE), [0] * 3 + [1] * 3
    )
    with pytest.raises(ValueError, match="any prototype: 1"):
        model.predict(sparse.csr_array(([1.0, 1.0], ([0, 1], [1, 0])), shape=(2, 6)))


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_grid_search_agrees_between_features_and_their_matrix(wine, estimator):
    X, y = wine
    grid = {"k": [1, 3]}
    on_features = GridSearchCV(estimator(), grid, cv=3, error_score="raise").fit(X, y)
    on_matrix = GridSearchCV(
        make_pipeline(estimator(metric="precomputed")),
        {f"{estimator.__name__.lower()}__k": grid["k"]},
        cv=3,
        error_score="raise",
    ).fit(cdist(X, X), y)
    scores = on_features.cv_results_["mean_test_score"]
    assert on_matrix.cv_results_["mean_test_score"] == pytest.approx(scores)
    assert scores[0] != scores[1]


def test_distances_to_representatives_feed_a_classifier():
    steps = StandardScaler(), rs.RepresentativeSelection(k=6), rs.PrototypeClassifier(k=3)
    assert cross_val_score(make_pipeline(*steps), *load_wine(return_X_y=True)).mean() > 0.9


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_a_fitted_model_does_not_hold_the_training_matrix(wine, estimator):
    D = cdist(wine[0], wine[0])
    model = estimator(k=2, metric="precomputed").fit(D, wine[1])
    assert len(pickle.dumps(model)) < D.nbytes / 20


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"k": 2, "lam": 1}, "at most one"),
        ({"k": 0}, "k must be"),
        ({"metric": "euclid3an"}, "euclid3an"),
        ({"metric": 3}, "name or a callable"),
        ({"metric": "precomputed"}, "square"),
    ],
)
def test_bad_parameters_are_named_at_fit(estimator, arguments, message):
    with pytest.raises(ValueError, match=message):
        estimator(**arguments).fit(LINE, [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_an_early_stop_warns(estimator):
    X, y = load_digits(return_X_y=True)
    with pytest.warns(rs.ConvergenceWarning):
        estimator(k=20, tol=0, time_limit=1e-6).fit(X, y % 2)


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_many_samples_need_no_matrix(estimator):
    n = 13_000
    X, y = make_blobs(n, centers=4, center_box=(-50, 50), random_state=0)
    tracemalloc.start()
    try:
        labels = estimator(k=4, tol=0.05).fit(X, y % 2).predict(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(set(zip(labels, y, strict=True))) == 4
    assert peak < 8 * (n // 2) ** 2  # Less than even one class's matrix.


def test_classes_run_on_a_dask_cluster(wine):
    from distributed import Client, LocalCluster, get_task_stream

    model = rs.PrototypeClassifier(k=3)
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with (
        cluster,
        Client(cluster) as client,
        get_task_stream(client) as stream,
        joblib.parallel_config(backend="dask"),
    ):
        spread = clone(model).fit(*wine)
    assert any("_solve" in str(task["key"]) for task in stream.data)
    assert np.array_equal(spread.prototype_indices_, model.fit(*wine).prototype_indices_)
