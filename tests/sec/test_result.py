"""What a fit offers: labels, predictions, tables, graphs and summaries."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit

import repsel_nb as rs
from repsel_nb.sec import result

from .books import books, margins_of, models, penalties, small_book


@pytest.fixture(scope="module")
def fit():
    return rs.fit_sec(small_book(shape=(20, 9)), k=(3, 2), intercepts=True)


@settings(max_examples=50)
@given(books(), models, penalties)
def test_predictions_and_labels_follow_from_the_weights(Y, model, penalty):
    fit = rs.fit_sec(Y, **model, **penalty)
    assert_allclose(fit.predict_proba(), expit(margins_of(fit, Y)))
    sides = (fit.A, fit.eigen_rows, fit.row_labels), (fit.B, fit.eigen_columns, fit.column_labels)
    for X, eigen, labels in sides:
        for item, weights in enumerate(X.toarray()):
            if item in eigen:
                assert eigen[labels[item]] == item
            elif weights.any():
                assert eigen[labels[item]] == weights.argmax()
            else:
                assert labels[item] == -1


def test_single_entries_are_predicted_as_in_the_whole_matrix(fit):
    whole = fit.predict_proba()
    assert_allclose(fit.predict_proba("L4", "Q2"), [whole.loc["L4", "Q2"]])
    assert_allclose(fit.predict_proba("L4", whole.columns), whole.loc["L4"])
    pairs = fit.predict_proba(["L9", "L1"], ["Q1", "Q7"])
    assert_allclose(pairs, [whole.loc["L9", "Q1"], whole.loc["L1", "Q7"]])


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        (("L99", "Q1"), "no row labelled 'L99'"),
        (("L1", 0), "no column labelled 0"),
        (("L1",), "both rows and columns"),
        ((["L1", "L2"], ["Q1", "Q2", "Q3"]), "2 rows and 3 columns"),
    ],
)
def test_unknown_entries_are_named(fit, entries, message):
    with pytest.raises(ValueError, match=message):
        fit.predict_proba(*entries)


def test_a_huge_sparse_matrix_is_predicted_only_by_entries():
    block = sparse.coo_array(2 * small_book(missing=0).to_numpy() - 1)
    Y = sparse.coo_array((block.data, block.coords), shape=(50_000, 40_000))
    fit, small = rs.fit_sec(Y, lam=1, gamma=0, tol=1e-10), rs.fit_sec(block, lam=1, gamma=0)
    assert_allclose(fit.predict_proba(*block.coords), small.predict_proba().ravel(), atol=1e-3)
    assert fit.A.shape == (50_000, 50_000)
    with pytest.raises(ValueError, match=r"50,000 × 40,000 cells.*Pass rows and columns"):
        fit.predict_proba()


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_frame_and_graph_say_what_the_weights_say(fit, side):
    frame, graph = fit.to_frame(side), fit.graph(side)
    X, eigen = (fit.A, fit.eigen_row_names) if side == "rows" else (fit.B, fit.eigen_column_names)
    weights = pd.DataFrame(X.toarray(), frame.index, frame.index)
    assert list(graph) == list(frame.index)
    assert list(frame.index[frame["is_eigen"]]) == list(eigen)
    assert dict(graph.nodes(data="cluster")) == frame["cluster"].to_dict()
    assert graph.number_of_edges() == X.nnz > 0
    for by, explained, weight in graph.edges(data="weight"):
        assert graph.nodes[by]["is_eigen"]
        assert weight == weights.loc[explained, by]
    others = frame[~frame["is_eigen"] & (frame["cluster"] >= 0)]
    assert list(others["represented_by"]) == list(eigen[others["cluster"]])
    assert list(others["weight"]) == [
        weights.loc[pair] for pair in others["represented_by"].items()
    ]


def test_the_default_side_is_the_columns_if_they_were_fitted(fit):
    assert fit.to_frame().index.name == "question"
    assert rs.fit_sec(small_book(), k=2, sides="rows").to_frame().index.name == "learner"
    with pytest.raises(ValueError, match="side must be"):
        fit.graph("items")
    assert fit.to_frame("learners").equals(fit.to_frame("rows"))


def test_numeric_ids_and_tuples_stay_as_they_are():
    Y = small_book()
    Y.index = 2**60 + np.arange(len(Y))
    Y.columns = pd.MultiIndex.from_product([["a", "b", "c"], [1, 2, 3]])
    Y.iloc[-1] = np.nan  # Unassigned, which must not turn the others' IDs into floats.
    fit = rs.fit_sec(Y, k=2)
    assert set(fit.to_frame("rows")["represented_by"]) == {*fit.eigen_row_names, None}
    assert list(fit.graph()) == list(Y.columns)
    assert_allclose(fit.predict_proba(2**60, ("a", 2)), [fit.predict_proba().iloc[0, 1]])


def test_repeated_names_are_refused_only_where_they_must_be_told_apart():
    fit = rs.fit_sec(small_book().rename(columns={"Q2": "Q1"}), k=2)
    assert len(fit.to_frame()) == 9
    with pytest.raises(ValueError, match="column label 'Q1' is repeated"):
        fit.graph()


def test_too_large_a_graph_is_refused(fit, monkeypatch):
    monkeypatch.setattr(result, "MAX_GRAPH_EDGES", 3)
    with pytest.raises(ValueError, match=f"{fit.B.nnz} edges, and the limit is 3"):
        fit.graph()


def test_the_summary_names_the_eigen_items_and_the_scope_of_the_bound(fit):
    text = repr(fit)
    assert f"Eigen-rows (3): {', '.join(fit.eigen_row_names)}" in text
    assert f"Eigen-columns (2): {', '.join(fit.eigen_column_names)}" in text
    assert "with intercepts" in text
    assert "gap ≤ 1e-06 for these eigen-items" in text


@pytest.mark.parametrize(("lam", "advice"), [(0.1, "Most rows and columns"), (99, "Lower lam")])
def test_the_summary_points_to_k_when_the_list_is_useless(lam, advice):
    fit = rs.fit_sec(small_book(), lam=lam, gamma=0)
    for summary in (repr(fit), fit._repr_html_()):
        assert advice in summary
        assert "ass k" in summary


def test_names_stay_text_in_html():
    html = rs.fit_sec(small_book().add_prefix("<b>&"), k=2)._repr_html_()
    assert "<b>&" not in html
    assert html.count("&lt;b&gt;&amp;Q") == 4  # Each of the two, in the summary and in the table.
