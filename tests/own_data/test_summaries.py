"""`chosen`, `describe`, what a summary says, and how many the default λ gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_wine, make_blobs
from sklearn.feature_extraction.text import TfidfTransformer

import repsel_nb as rs
from tests.selection.oracles import line

X = [0, 1, 3, 10, 11, 12]


def test_chosen_has_the_form_of_the_data_and_outlives_edits():
    frame = pd.DataFrame({"x": X, "note": list("uvwxyz")}, list("abcdef"))
    found = rs.select(frame, metric="euclidean", features="x", k=2)
    expected = frame.loc[["b", "e"]]
    frame.loc[:, "x"] = 0
    pd.testing.assert_frame_equal(found.chosen, expected)
    for dtype in (np.int8, np.float64):
        array = np.array(X, dtype)[:, None]
        found = rs.select(array, metric="euclidean", k=2)
        array[:], found.chosen[:] = 0, 0
        assert_array_equal(found.chosen, np.array([[1], [11]], dtype), strict=True)
    assert rs.select(X, metric="euclidean", k=2).chosen == [1, 11]
    assert rs.select(line(*X), k=2).chosen == [1, 4]
    assert rs.select(pd.DataFrame(line(*X), frame.index, frame.index), k=2).chosen == ["b", "e"]


def test_describe_weighs_its_figures():
    found = rs.select(line(*X, 99), k=2, weights=[1, 4, 1, 0, 3, 0, 1], outlier_cost=5)
    table = found.describe()
    assert table.index.tolist() == [1, 4]
    assert list(table) == ["size", "share", "mean_dissimilarity", "largest_dissimilarity"]
    assert_allclose(table, [[3, 0.6, 0.5, 2], [3, 0.3, 0, 0]])
    assert rs.select(line(*X), lam=99, outlier_cost=1).describe().empty


def test_traits_are_the_columns_that_differ_most():
    rng, is_late = np.random.default_rng(0), np.arange(200) >= 150
    table = pd.DataFrame(
        {
            "noise": rng.random(200),
            "day": pd.Timestamp("2024-03-01") + pd.to_timedelta(100 * is_late, "D"),
            "size": pd.Categorical.from_codes(2 * is_late, ["S", "M", "L"], ordered=True),
            "paid": is_late ^ (np.arange(200) % 10 == 0),
        }
    )
    traits = rs.select(table, metric="gower", k=2).describe().filter(like="trait")
    assert set(traits.iloc[1, :2]) == {"late day (around 2024-06-09)", "high size (about L)"}
    assert traits["trait 3"].tolist() == ["paid is False (90%)", "paid is True (90%)"]
    assert "trait 1" not in rs.select(table, metric="gower", k=1).describe()
    places = table[["paid"]].assign(lat=0, lon=50 * is_late, w=1 + is_late)
    traits = rs.select(places, metric="geo", weights="w", k=2).describe().filter(like="trait")
    assert traits.to_numpy().tolist() == [["paid is False (90%)"], ["paid is True (90%)"]]


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_a_summary_shows_strings_and_dates_themselves(form):
    words = form(["<b>a</b>", "<b>ab</b>", "<b>abc</b>"])
    found = rs.select(words, metric=lambda a, b: abs(len(a) - len(b)), k=1)
    assert repr(found).endswith("Representatives: '<b>ab</b>'")
    assert "&lt;b&gt;ab" in found._repr_html_()
    assert rs.select(words, metric=lambda a, b: 0, k=1, keep="<b>abc</b>").names == [2]
    days = pd.date_range("2024-02-28", periods=3)
    by_days = rs.select(form(days), metric=lambda a, b: abs(a - b) / pd.Timedelta(days=1), k=1)
    for found in (by_days, rs.select(pd.Series(X[:3], days), metric="euclidean", k=1)):
        assert repr(found).endswith("Representatives: 2024-02-29")


def test_a_column_that_drowns_the_others_is_named():
    wines = load_wine(as_frame=True).data
    assert "Column 'proline' makes nearly all" in repr(rs.select(wines, metric="euclidean", k=3))
    assert "Column 12 makes" in rs.select(wines.to_numpy(), metric="l1", k=3)._repr_html_()
    for data, metric in [(wines / wines.std(), "l2"), (wines, "gower"), (wines.proline, "l2")]:
        assert "nearly all" not in repr(rs.select(data, metric=metric, k=3))


def sentences(rng):
    words = np.minimum(rng.zipf(1.1, (1000, 25)), 4000) % 4000
    rows = np.repeat(np.arange(1000), 25)
    counts = sparse.csr_array((np.ones(words.size), (rows, words.ravel())))[:, 20:]
    return TfidfTransformer().fit_transform(counts)


def embeddings(rng):
    topics = rng.normal(size=(60, 384))[rng.zipf(1.3, 1000) % 60]
    return topics + 1.5 * rng.normal(size=(1000, 384))


@pytest.mark.parametrize("form", [{}, {"hard": True}, {"q": 2}], ids=str)
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
@pytest.mark.parametrize("make", [sentences, embeddings, lambda rng: rng.random((600, 200))])
def test_the_default_lam_gives_a_readable_number_of_long_vectors(make, metric, form):
    data = make(np.random.default_rng(0))
    found = rs.select(data, metric=metric, **form)
    assert 5 <= len(found.representatives) <= 30
    again = rs.select(data, metric=metric, lam=found.lam, **form)
    assert again.objective == pytest.approx(found.objective, rel=0.01)


def test_the_default_lam_on_usps(real_data):
    found = rs.select(rs.datasets.load_usps().X_train[:3000], metric="euclidean")
    assert 5 <= len(found.representatives) <= 30


def test_a_few_clear_clusters_of_long_vectors_stay_few():
    data, _ = make_blobs(600, n_features=200, centers=3, random_state=0)
    assert len(rs.select(data, metric="euclidean").representatives) == 3
