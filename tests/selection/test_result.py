import math
import pickle
from dataclasses import replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import repsel_nb as rs

from .oracles import line

L, NAMES = line(0, 1, 2, 10, 11, 12), list("abcdef")
FRAME = pd.DataFrame(L, NAMES, NAMES)
# Each row serves two of three targets for nothing, so half of every row beats any 0/1 choice.
TRIANGLE = np.array([[0, 0, 9], [9, 0, 0], [0, 9, 0]])


def test_fields():
    found = rs.select(FRAME, lam=5)
    assert (found.representatives.tolist(), found.names) == ([1, 4], ["b", "e"])
    assert found.labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert sparse.issparse(found.Z)
    assert np.array_equal(found.Z.toarray(), np.eye(6)[:, [1, 1, 1, 4, 4, 4]])
    assert (found.objective, found.lam, found.penalty) == (14, 5, 2)
    assert found.lower_bound == pytest.approx(14)
    assert found.converged is True
    assert found.sizes.tolist() == [3, 3]
    assert found.dissimilarities.tolist() == [1, 0, 1, 1, 0, 1]
    assert rs.select(FRAME, k=2).lam is None


def test_a_tie_goes_to_the_item_itself_or_else_the_first():
    D = line(0, 0, 5, 10)
    assert rs.select(D, k=3, keep=[0, 1, 3]).labels.tolist() == [0, 1, 0, 2]
    assert rs.select(D, k=3, keep=[0, 1, 3], metric="precomputed").labels.tolist() == [0, 0, 0, 2]


def test_frames_per_target_and_per_representative():
    found = rs.select(FRAME, k=1, keep="b", outlier_cost=3)
    targets = found.to_frame()
    assert targets.index.tolist() == NAMES
    assert targets["representative"].dropna().to_dict() == dict.fromkeys("abc", "b")
    assert targets["label"].tolist() == [0, 0, 0, -1, -1, -1]
    assert targets.index[targets["is_representative"]].tolist() == ["b"]
    summary = found.to_frame("representative").loc["b"].to_dict()
    assert summary.pop("kept") is True
    assert summary == {"position": 1, "size": 3, "mean_dissimilarity": pytest.approx(2 / 3)}
    with pytest.raises(ValueError, match="per must be"):
        found.to_frame("row")


def test_no_representative_at_all():
    found = rs.select(L, lam=100, outlier_cost=1)
    assert "0 representatives for 6 targets with 6 outliers" in repr(found)
    assert "<table" in found._repr_html_()
    assert found.to_frame()["representative"].isna().all()
    assert found.predict(L[:, :2]).tolist() == [-1, -1]


def test_the_repr_states_the_certificate_and_never_rounds_it_down():
    found = rs.select(FRAME, k=2)
    assert repr(found).splitlines() == [
        "2 representatives for 6 targets: proved optimal",
        "Exactly k=2, objective 4",
        "Representatives: 'b', 'e'",
    ]
    for gap, words in [(3e-4, "0.03%"), (3.01e-4, "0.04%"), (0.01234, "1.3%"), (1, "100%")]:
        assert f"within {words} of the best possible" in repr(replace(found, gap=gap))


def test_a_fractional_answer_points_to_hard():
    convex, hard = (rs.select(TRIANGLE, lam=1, hard=hard) for hard in (False, True))
    assert (convex.objective, hard.objective) == pytest.approx((1.5, 2))
    assert "hard=True" in repr(convex)
    assert "hard=True" in convex._repr_html_()
    assert "hard=True" not in repr(hard)


def test_reprs_stay_short():
    found = rs.select(np.arange(500), metric="euclidean", lam=0.1)
    assert len(repr(found)) < 300
    assert found._repr_html_().count("<tr") < 40


def test_users_text_stays_text():
    labels = pd.Index(["<b>bold</b>", "a & b", "$x$", "two\nlines"], name="<i>")
    found = rs.select(pd.DataFrame(line(0, 1, 2, 3), labels, labels), k=4)
    html = found._repr_html_()
    assert "&lt;b&gt;bold&lt;/b&gt;" in html
    assert "a &amp; b" in html
    assert "<i>" not in html
    assert len(repr(found).splitlines()) == 3


@pytest.mark.parametrize(
    ("data", "metric"),
    [(FRAME, None), (sparse.csr_array(L), None), (FRAME, "euclidean"), (L, "mahalanobis")],
)
def test_a_selection_survives_pickling(data, metric):
    found = rs.select(data, metric=metric, k=2)
    restored = pickle.loads(pickle.dumps(found))
    assert repr(restored) == repr(found)
    assert np.array_equal(restored.predict(data), found.predict(data))


def test_predict_is_unaffected_by_later_changes_to_the_features():
    X = np.array([[0.0], [1], [2], [10], [11], [12]])
    found = rs.select(X, metric="cityblock", k=2)
    X[:] = X[::-1].copy()
    assert found.predict([[0]]).tolist() == [0]


def test_predict_aligns_labels():
    features = pd.DataFrame({"x": [0, 10], "y": [10, 0]})
    assert rs.select(features, metric="euclidean", k=2).predict(features[["y", "x"]]).tolist() == [
        0,
        1,
    ]
    assert rs.select(FRAME, k=2).predict(FRAME.iloc[::-1, [0, 5]]).tolist() == [0, 1]


def test_predict_respects_forbidden_pairs_and_the_outlier_cost():
    new = np.full((6, 3), math.inf)
    new[4, 0], new[1, 1], new[0, 2] = 0, 5, 0
    assert rs.select(L, k=2).predict(new).tolist() == [1, 0, -1]
    assert rs.select(L, k=2, outlier_cost=4).predict(new).tolist() == [1, -1, -1]
    stored = sparse.coo_array(([0, 5], ([4, 1], [0, 1])), shape=(6, 3))
    assert rs.select(L, k=2).predict(stored).tolist() == [1, 0, -1]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        ([[1, math.nan, 2]], r"NaN.*\(0, 1\)"),
        ([[1, "x", 2]], "new must hold numbers"),
        (np.empty((0, 3)), "new is empty"),
        ([[1, 2, 3], [4, 4, 4]], "new has such rows: 1"),
    ],
)
def test_predict_refuses_bad_rows(new, message):
    found = rs.select([[1, 2, 3], [3, 2, 1]], metric="correlation", k=2)
    with pytest.raises(ValueError, match=message):
        found.predict(new)


def test_the_table_of_representatives_counts_weights():
    found = rs.select([0, 1, 3], metric="euclidean", k=1, weights=[8, 1, 1])
    row = found.to_frame("representative").loc[0].to_dict()
    assert row == {"position": 0, "size": 3, "weight": 10, "mean_dissimilarity": pytest.approx(0.4)}


WORDS = ["apple", "apply", "ample", "zebra", "zebras"]


def likeness(a, b):
    return SequenceMatcher(None, a, b).ratio()


def test_a_function_that_gives_similarities_is_noticed():
    with pytest.warns(UserWarning, match="looks like a similarity"):
        rs.select(WORDS, k=2, metric=likeness)


def test_one_string_is_not_predicted_letter_by_letter():
    found = rs.select(WORDS, k=2, metric=lambda a, b: 1 - likeness(a, b))
    with pytest.raises(ValueError, match="must be a list of items"):
        found.predict("foo")


def test_a_function_that_gives_durations_is_refused_with_advice_that_works():
    days = np.datetime64("2020-01-01") + np.array([0, 1, 5])
    with pytest.raises(ValueError, match=r'Divide a duration by np.timedelta64\(1, "s"\)'):
        rs.select(days, k=1, metric=lambda a, b: abs(a - b))
    assert rs.select(days, k=1, metric=lambda a, b: abs(a - b) / np.timedelta64(1, "s")).names == [
        1
    ]
