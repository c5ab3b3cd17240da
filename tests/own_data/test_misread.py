"""Inputs that are easily taken for something else. Each refusal's advice is followed."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

import repsel_nb as rs
from repsel_nb.metrics import named
from tests.selection.oracles import line

from .advice import code_in, follow, matrix_of, metrics_in, refusal

L, NAMES = line(0, 1, 2, 10, 11, 12), list("abcdef")
FORMS = [np.array, np.ndarray.tolist, lambda D: pd.DataFrame(D, NAMES, NAMES)]
UPPER, DIAGONAL = np.triu(np.ones((6, 6), bool), 1), np.eye(6, dtype=bool)


@pytest.mark.parametrize("half", [np.triu, np.tril])
@pytest.mark.parametrize("form", [*FORMS, sparse.csr_array, sparse.coo_matrix])
@pytest.mark.parametrize("metric", [None, "precomputed"])
def test_half_a_matrix(half, form, metric):
    data = form(half(L))
    whole, as_meant = code_in(refusal(lambda: rs.select(data, metric=metric), "half a matrix"))
    assert_array_equal(matrix_of(rs.select(follow(whole, data=data), metric=metric)), L)
    found = rs.select(follow(as_meant, data=data), metric=metric, k=1)
    is_first = (half is np.triu) == sparse.issparse(data)
    assert found.representatives.tolist() == [0 if is_first else 5]


def test_half_a_matrix_at_other_entry_points():
    half = np.triu(line(0, 1, 9))
    refusal(lambda: rs.select(half, k=1), "half a matrix")
    refusal(lambda: rs.baselines.k_medoids(half, 1), "half a matrix")
    refusal(lambda: rs.PrototypeClassifier(metric="precomputed").fit(half, [0, 0, 1]), "X looks")


@pytest.mark.parametrize("blank", [DIAGONAL, UPPER, UPPER.T | DIAGONAL, UPPER & (L == 1)])
@pytest.mark.parametrize("form", FORMS)
def test_a_chart_with_blanks(blank, form):
    data = form(np.where(blank, np.nan, L))
    message = refusal(lambda: rs.select(data), "NaN")
    assert "inf" not in message
    found = rs.select(follow(code_in(message)[0], data=data), k=2)
    assert_array_equal(matrix_of(found), L)
    assert found.names == (["b", "e"] if isinstance(data, pd.DataFrame) else [1, 4])
    model = rs.RepresentativeSelection(2, metric="precomputed")
    mended = follow(code_in(refusal(lambda: model.fit(data), "NaN"))[0], X=data)
    assert model.fit(mended).objective_ == 4


def test_blanks_both_ways_stay_unknown_and_forbidden_pairs_stay_forbidden():
    data = np.where(DIAGONAL | (L == 12), np.nan, np.where(L == 11, np.inf, L))
    mended = follow(code_in(refusal(lambda: rs.select(data), "blank both ways"))[0], data=data)
    assert_array_equal(mended, np.where(DIAGONAL, 0, data))
    assert not code_in(refusal(lambda: rs.select(mended), "Fill in what is unknown"))


def test_a_square_table_of_features():
    people = pd.DataFrame(
        {"age": [25, 32, 58, 61], "height": [180, 165, 172, 158], "weight": [75, 60, 88, 64]}
    ).assign(income=[30, 42, 55, 20])
    for data in (people, people.set_axis(list("wxyz")), people.assign(age=list("yyoo"))):
        message = refusal(lambda data=data: rs.select(data, k=2), "table of features")
        assert "gower" in metrics_in(message)
        assert set(rs.select(data, metric="gower", k=2).names) <= set(data.index)
    as_matrix = follow(code_in(refusal(lambda: rs.select(people), "'age'"))[0], data=people)
    assert rs.select(as_matrix, k=2).names == ["age", "income"]


@pytest.mark.parametrize("metric", [None, "precomputed"])
def test_a_sparse_copy_that_lost_its_zeros(metric):
    data = sparse.csr_array(line(0, 0, 5, 5))
    dense, forbidden = code_in(refusal(lambda: rs.select(data, metric=metric), "lost its zeros"))
    assert rs.select(follow(dense, data=data), metric=metric, k=2).objective == 0
    assert rs.select(follow(forbidden, data=data), metric=metric, k=2).objective >= 10


def test_a_sparse_copy_without_duplicates():
    assert rs.select(sparse.csr_array(L), k=2).objective == 4
    refusal(lambda: rs.select(sparse.csr_array(L), metric="precomputed"), "lost its zeros")


@pytest.mark.parametrize("D", [L, line(0, 0, 5, 5)])
def test_the_estimators_put_lost_zeros_back(D):
    model = rs.RepresentativeSelection(2, metric="precomputed").fit(sparse.csr_array(D))
    assert model.objective_ == rs.select(D, k=2).objective
    assert_array_equal(model.predict(sparse.csr_array(D)), model.labels_)


def test_rows_with_blanks_are_not_chosen_under_nan_euclidean():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(90, 3)) * 50, columns=list("xyz")).assign(id=range(90))
    table.loc[[20, 70], list("xyz")] = np.nan
    found = rs.select(table, metric="nan_euclidean", k=8)
    assert not found.chosen.isna().any(axis=None)
    assert "2 rows with blanks could not be chosen" in repr(found)
    assert_allclose(matrix_of(found), pairwise_distances(table, metric="nan_euclidean"), atol=1e-5)
    assert 20 in rs.select(table, metric="nan_euclidean", k=8, keep=[20]).names
    model = rs.RepresentativeSelection(8, metric="nan_euclidean").fit(table)
    assert not np.isnan(model.cluster_centers_).any()
    refusal(lambda: rs.baselines.k_medoids(table, 8, metric="nan_euclidean"), "gower")
    table = table.drop(columns="id")
    assert rs.select(table, metric="nan_euclidean", k=8).labels[[20, 70]].tolist() == [-1, -1]
    for first_blank, size in [(5, {"k": 8}), (0, {})]:
        data = table.assign(x=table.x.mask(table.index >= first_blank))
        message = refusal(lambda d=data, s=size: rs.select(d, metric="nan_euclidean", **s), "few")
        assert len(rs.select(data, metric=metrics_in(message)[0], k=8).names) == 8


@pytest.mark.parametrize("metric", named.YES_NO)
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_yes_no_metrics_refuse_amounts(metric, form):
    data = form([(0, 2, 3), (4, 0, 1), (5, 5, 0)])
    message = refusal(lambda: rs.select(data, metric=metric), r"yes/no.*2 at \(0, 1\)")
    found = rs.select(follow(code_in(message)[0], data=data), metric=metric, k=1)
    assert_allclose(matrix_of(found), cdist(*[~np.eye(3, dtype=bool)] * 2, metric))
    assert rs.select(data, metric=metrics_in(message)[0], k=1).objective > 0


@pytest.mark.parametrize(
    ("metric", "row", "why"),
    [
        ("correlation", [1, 1, 1], "all the same.*'c'"),
        *[(m, [0, 0, 0], "zeros.*'c'") for m in ("braycurtis", "jensenshannon", "dice")],
        ("sokalsneath", [0, 0, 0], "zeros.*'c'"),
        *[(m, [1, -1, 0], "negative.*row 'c', column 1") for m in ("braycurtis", "jensenshannon")],
        ("cityblock", [1, np.nan, 0], "NaN.*row 'c', column 1"),
    ],
)
def test_a_row_outside_the_domain_is_named(metric, row, why):
    data = pd.DataFrame([[1, 0, 0], [0, 1, 1], row, [1, 1, 0]], list("abcd"))
    message = refusal(lambda: rs.select(data, metric=metric), why)
    assert rs.select(data, metric=metrics_in(message)[0], k=2).converged
    without = rs.select(data.drop("c"), metric=metric, k=2)
    refusal(lambda: without.predict(data), why)


def test_columns_from_which_nothing_can_be_learnt():
    data = pd.DataFrame({"x": [0, 1, 5], "year": 2020})
    refusal(lambda: rs.select(data, metric="seuclidean"), "constant: 'year'.*features")
    assert rs.select(data, metric="seuclidean", features=["x"], k=1).names == [1]
    wide = np.random.default_rng(0).random((5, 9))
    message = refusal(lambda: rs.select(wide, metric="mahalanobis"), "5 rows and 9 columns")
    assert rs.select(wide, metric=metrics_in(message)[0], k=2).converged


def test_proportional_rows_are_equal_under_jensenshannon():
    rows = np.random.default_rng(0).random(7) * np.arange(1, 40)[:, None]
    assert rs.select(rows, metric="jensenshannon", k=1).objective < 1e-5


@pytest.mark.parametrize("metric", ["mahalanobis", "seuclidean"])
def test_units_do_not_matter_where_the_metric_removes_them(metric):
    X = np.random.default_rng(0).normal(size=(60, 3))
    found = rs.select(X * [1e7, 0.1, 0.1] + [1.7e9, 0, 0], metric=metric, k=4)
    options = {"VI": np.linalg.inv(np.cov(X.T))} if "mahal" in metric else {"V": X.var(0, ddof=1)}
    assert_allclose(matrix_of(found), cdist(X, X, metric, **options), atol=1e-9)


@pytest.mark.parametrize("width", [1, 80])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "nan_euclidean", "cityblock"])
def test_far_from_the_origin(metric, form, width):
    data = form(np.pad(1.7e9 + L[:1].T, [(0, 0), (0, width - 1)]))
    found = rs.select(data, metric=metric, k=2)
    assert (found.names, found.objective) == ([1, 4], 4)


@pytest.mark.parametrize("width", [12, 90], ids=["written out", "kept sparse"])
@pytest.mark.parametrize("metric", [*named.ON_DENSE_ROWS, "gower"])
def test_every_metric_on_sparse_rows(monkeypatch, metric, width):
    monkeypatch.setattr(named, "_CELLS_AT_ONCE", 4000)
    rng = np.random.default_rng(0)
    X = (
        rng.random((100, width)) * (rng.random((100, width)) < 0.1)
        + np.eye(width)[np.r_[:100] % width]
    )
    X = X > 0 if metric in named.YES_NO else X[:, :2] / 2 if metric in ("geo", "haversine") else X
    found, dense = (rs.select(given, metric=metric, k=3) for given in (sparse.coo_matrix(X), X))
    assert_allclose(matrix_of(found), matrix_of(dense), atol=1e-7)
    assert_array_equal(found.predict(X[:9]), found.labels[:9])
    assert_array_equal(dense.predict(sparse.csc_array(X[:9])), dense.labels[:9])
    assert_array_equal(found.chosen.toarray(), X[found.representatives])
    if metric in named.YES_NO:
        assert_allclose(matrix_of(dense), cdist(X, X, metric))


def test_a_shuffled_series_is_not_aligned_with_unlabelled_data():
    df = pd.DataFrame({"x": [10, 11, 12, 0, 1, 2]}).sort_values("x")

    def choose(**options):
        return rs.select(df.to_numpy(), metric="euclidean", k=1, **options).chosen.item()

    in_order, by_position = code_in(refusal(lambda: choose(ban=df.x < 5), "ban.*shuffled"))
    assert choose(ban=follow(f"mask{in_order}", mask=df.x < 5)) == 10
    assert choose(ban=follow(f"mask{by_position}", mask=df.x < 5)) == 2
    refusal(lambda: choose(weights=df.x), "weights.*shuffled")
    refusal(lambda: rs.thresholds(L, groups=df.x < 5), "groups.*shuffled")
    assert choose(weights=dict.fromkeys([5, 4, 3, 2, 1, 0], 1) | {5: 99}) == 12
    assert rs.select(df, metric="euclidean", k=1, ban=df.x < 5).chosen.x.item() == 10


def test_the_estimators_match_a_labelled_matrix_by_label():
    frame = pd.DataFrame(L, NAMES, NAMES)
    model = rs.RepresentativeSelection(2, metric="precomputed").fit(frame.iloc[:, ::-1])
    assert model.cluster_centers_indices_.tolist() == [1, 4]
    for new in (frame, frame.iloc[:, ::-1]):
        assert model.predict(new).tolist() == [0, 0, 0, 1, 1, 1]
    classifier = rs.PrototypeClassifier(1, metric="precomputed")
    assert classifier.fit(frame.iloc[:, ::-1], list("xxxyyy")).prototype_indices_.tolist() == [1, 4]


def test_new_targets_need_outlier_costs_of_their_own():
    table = pd.DataFrame({"x": [0, 1, 2, 10, 50], "limit": [9, 9, 9, 3, 4]})
    found = rs.select(table, metric="euclidean", k=1, outlier_cost="limit")
    assert found.labels.tolist() == [0, 0, 0, -1, -1]
    refusal(lambda: found.predict(table), "pass outlier_cost to predict")
    for limits in ("limit", table.limit[::-1], 3):
        assert_array_equal(found.predict(table, outlier_cost=limits), found.labels)
    assert not found.predict(table, outlier_cost=np.inf).any()


@pytest.mark.parametrize("half", [np.triu, np.tril, sparse.triu])
def test_half_a_matrix_with_equal_items(half):
    D = line(0, 0, 0, 5, 5)
    whole, _ = code_in(refusal(lambda: rs.select(half(D)), "half a matrix"))
    assert_array_equal(matrix_of(rs.select(follow(whole, data=half(D)))), D)


def test_depots_that_serve_all_customers_are_not_half_a_matrix():
    D = np.zeros((5, 5))
    D[:2, 2:] = [[1, 2, 9], [8, 7, 3]]
    assert rs.select(sparse.csr_array(D), k=2).objective == 6


@pytest.mark.parametrize("metric", ["euclidean", "nan_euclidean", "cosine", "correlation"])
def test_features_whose_squares_vanish(metric):
    X = 1e-170 * np.array([[0, 1, 3], [1, 1, 2], [9, 0, 1]])
    refusal(lambda: rs.select(X, metric=metric, k=1), "too small")
    assert rs.select(X, metric="cityblock", k=1).representatives.tolist() == [1]


def test_radians_given_to_geo():
    with pytest.warns(UserWarning, match="look like radians"):
        rs.select(np.radians([(51.5, -0.1), (48.9, 2.4), (50.8, 4.4)]), metric="geo", k=1)
