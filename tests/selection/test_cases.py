"""Small inputs with known answers, each standing for a kind on which similar tools fail."""

import itertools
import math
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.datasets import load_digits, load_iris, load_wine, make_moons
from sklearn.metrics.pairwise import cosine_similarity, rbf_kernel
from sklearn.neighbors import kneighbors_graph

import repsel_nb as rs

from .oracles import line

POINTS = [0, 1, 2, 10, 11, 12]
L = line(*POINTS)
both_norms = pytest.mark.parametrize("q", [2, math.inf])


def chosen(*data, **arguments):
    return rs.select(*data, **arguments).representatives.tolist()


@pytest.mark.parametrize("program", [{}, {"hard": True}, {"solver": "cvxpy"}])
@pytest.mark.parametrize(("lam", "count", "objective"), [(0.5, 6, 3), (5, 2, 14), (100, 1, 130)])
def test_lam_sets_the_count(lam, count, objective, program):
    found = rs.select(L, lam=lam, **program)
    assert (len(found.representatives), found.objective) == (count, pytest.approx(objective))


def test_k_is_exact():
    found = [rs.select(L, k=k) for k in range(1, 7)]
    assert [len(set(selection.representatives)) for selection in found] == [1, 2, 3, 4, 5, 6]
    assert [selection.objective for selection in found] == [30, 4, 3, 2, 1, 0]
    assert found[1].representatives.tolist() == [1, 4]
    with pytest.raises(ValueError, match=r"7.*6"):
        rs.select(L, k=7)


@pytest.mark.filterwarnings("error")
@both_norms
@pytest.mark.parametrize("size", [{"lam": 1}, {"alpha": 0.01}, {"alpha": 5}, {}, {"k": 1}])
def test_copies_of_one_point_have_the_first_as_representative(q, size):
    assert chosen(np.zeros((5, 5)), q=q, **size) == [0]
    assert chosen([[0.1, 7]] * 5, metric="cosine", q=q, **size) == [0]
    assert rs.select(np.zeros((5, 5)), lam=1).objective == 1


@pytest.mark.parametrize("n", [4, 5, 30])
def test_a_tie_is_not_blended(n):
    D = 1 - np.eye(n)
    every, one = rs.select(D, lam=0.5), rs.select(D, lam=2)
    assert (len(every.representatives), every.objective) == (n, n / 2)
    assert (len(one.representatives), one.objective) == (1, n + 1)


@pytest.mark.parametrize("k", [3, 4, 5])
def test_k_beyond_the_distinct_points(k):
    found = rs.select(line(0, 0, 0, 5, 5), k=k)
    assert found.labels[found.representatives].tolist() == list(range(k))
    assert found.objective == 0


def test_among_identical_rows_kept_then_cheapest_then_first():
    D = line(0, 0, 0, 9)
    assert chosen(D, lam=1) == [0, 3]
    assert chosen(D, lam=1, row_costs=[2, 1, 1, 1]) == [1, 3]
    assert chosen(D, lam=1, row_costs=[2, 1, 3, 1], keep=[2]) == [2, 3]


def test_rows_represent_columns():
    D = np.array([[0, 1, 1], [9, 0, 9], [9, 2, 0]])
    assert (chosen(D, k=1), rs.select(D, k=1).objective) == ([0], 2)
    assert (chosen(D.T, k=1), rs.select(D.T, k=1).objective) == ([1], 3)


def test_condensed_vectors():
    values = squareform(L)
    assert rs.select(values, metric="precomputed", lam=5).objective == 14
    with pytest.raises(ValueError, match=r"has 14.*15"):
        rs.select(values[:14], metric="precomputed")
    with pytest.raises(ValueError, match=r"condensed.*one feature"):
        rs.select(values)


@both_norms
@pytest.mark.parametrize("seed", range(3))
def test_a_far_outlier_does_not_merge_clusters(q, seed):
    groups = np.arange(5).repeat(40)
    centres = 20 * np.array([[0, 0], [1, 0], [0, 1], [1, 1], [2, 2]])
    points = centres[groups] + np.random.default_rng(seed).normal(size=(200, 2))
    rows = np.array(chosen(np.vstack([points, [40_000, 0]]), metric="euclidean", q=q))
    assert set(groups[rows[rows < 200]]) == set(range(5))


@both_norms
def test_default_lam_on_awkward_inputs(q):
    rng = np.random.default_rng(0)
    assert len(chosen(L, q=q)) == 2
    assert chosen([[0]], q=q) == [0]
    assert len(chosen(rng.normal(size=(200, 50)), metric="euclidean", q=q)) <= 40
    assert len(chosen(rng.random((6, 2)).repeat(25, axis=0), metric="euclidean", q=q)) <= 6


KINDS = {
    "digits": lambda rng: (load_digits().data[:600], "euclidean"),
    "digits by cosine": lambda rng: (load_digits().data[:300], "cosine"),
    "iris": lambda rng: (load_iris().data, "euclidean"),
    "wine": lambda rng: (load_wine().data, "cityblock"),
    "moons": lambda rng: (make_moons(400, noise=0.1, random_state=0)[0], "sqeuclidean"),
    "heavy tails": lambda rng: (rng.standard_t(2, (300, 2)), "euclidean"),
    "one feature": lambda rng: (rng.exponential(size=301), "euclidean"),
    "lattice": lambda rng: (list(itertools.product(range(14), repeat=2)), "cityblock"),
    "asymmetric": lambda rng: (rng.random((100, 100)), None),
    "few candidates": lambda rng: (
        cdist(rng.random((40, 2)), rng.random((3000, 2))),
        "precomputed",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_default_lam_gives_a_readable_number(kind):
    data, metric = KINDS[kind](np.random.default_rng(0))
    assert 4 <= len(chosen(data, metric=metric, hard=True, tol=0.1)) <= 30


@both_norms
def test_default_lam_ignores_unit_offset_and_the_scale_of_options(q):
    points = np.random.default_rng(0).normal(size=(120, 3))
    D = cdist(points, points)
    expected = chosen(D, q=q)
    assert chosen(D * 1e-9, q=q) == chosen(D * 1e9, q=q) == chosen(D - 1000, q=q) == expected
    assert chosen(D, q=q, weights=1 / 120) == chosen(D, q=q, weights=50) == expected
    assert chosen(D, q=q, row_costs=1000) == expected


@both_norms
def test_default_lam_counts_a_weight_as_repeats(q):
    rng = np.random.default_rng(0)
    D, weights = rng.random((30, 40)), rng.integers(5, size=40)
    repeated = rs.select(D.repeat(weights, axis=1), metric="precomputed", q=q)
    assert rs.select(D, metric="precomputed", q=q, weights=weights).lam == pytest.approx(
        repeated.lam
    )


def test_default_lam_on_a_neighbour_graph_does_not_grow_with_its_size():
    def lam(n):
        points = np.random.default_rng(0).random((n, 2)) * math.sqrt(n)
        return rs.selection.Session.of(kneighbors_graph(points, 8, mode="distance")).scale

    assert lam(20_000).default_lam(False) < 2 * lam(1000).default_lam(False)


@pytest.mark.parametrize("columns", ["abcdef", "fdbeca"])
def test_names_follow_labels_in_any_column_order(columns):
    frame = pd.DataFrame(L, list("abcdef"), list("abcdef"))[list(columns)]
    assert rs.select(frame, k=2).names == ["b", "e"]


@pytest.mark.parametrize("form", ["coo", "csr", "csc", "lil", "dok", "dia", "bsr", "dense"])
def test_absent_pairs_are_forbidden(form):
    near = np.where(L <= 2, L, np.inf if form == "dense" else 0)
    data = near if form == "dense" else sparse.coo_array(near).asformat(form)
    found = rs.select(data, lam=5)
    assert (found.representatives.tolist(), found.objective) == ([1, 4], 14)
    with pytest.raises(ValueError, match="infeasible"):
        rs.select(data, k=1)


@pytest.mark.parametrize("container", [np.array, np.float32, pd.DataFrame, sparse.csc_array])
def test_nan_is_located_and_counted(container):
    D = L.copy()
    D[0, 1] = np.nan
    with pytest.raises(ValueError, match=r"1 NaN entry.*\(0, 1\)"):
        rs.select(container(D))
    D[3, 0] = np.nan
    with pytest.raises(ValueError, match=r"2 NaN entries.*\(0, 1\)"):
        rs.select(container(D))


FEATURES = np.random.default_rng(0).normal(size=(90, 5))
SIMILARITIES = {
    "blocks": np.kron(np.eye(3), np.ones((4, 4))),
    "many small blocks": np.kron(np.eye(100), np.ones((4, 4))),
    "percentages": np.kron(np.eye(3), np.full((4, 4), 100)),
    "cosines": cosine_similarity(FEATURES),
    "correlations of noise": np.corrcoef(np.random.default_rng(0).normal(size=(40, 500))),
    "kernel": rbf_kernel(FEATURES),
    "sparse kernel": sparse.csr_array(rbf_kernel(FEATURES).round(1)),
    "negated distances": -cdist(FEATURES, FEATURES),
    "negated line": -L,
}


@pytest.mark.parametrize("metric", [None, "precomputed"])
@pytest.mark.parametrize("kind", SIMILARITIES)
def test_similarities_get_a_warning_at_the_callers_line(kind, metric):
    with pytest.warns(UserWarning, match="similarities") as caught:
        rs.select(SIMILARITIES[kind], k=1, tol=1, outlier_cost=200, metric=metric)
    assert caught[0].filename == __file__


@pytest.mark.parametrize("diagonal", [0.5, 5, 100])
def test_a_nonzero_diagonal_alone_gets_no_warning(diagonal):
    noise = [np.random.default_rng(seed).random((15, 15)) for seed in range(20)]
    for D in [L, 1 - np.eye(4), np.zeros((3, 3)), cdist(FEATURES, FEATURES), *noise]:
        with warnings.catch_warnings(record=True, action="always") as caught:
            rs.select(D + diagonal * np.eye(len(D)), lam=1)
        assert not caught


def test_weights_pull_the_representative():
    found = rs.select(line(0, 1, 10), weights=[1, 1, 5], k=1)
    assert (found.representatives.tolist(), found.objective) == ([2], 19)


def test_a_kept_row_counts_towards_k():
    found = rs.select(L, k=2, keep=[0])
    assert (found.representatives.tolist(), found.objective) == ([0, 4], 5)


def test_predict_from_features_and_from_a_matrix():
    by_features, by_matrix = rs.select(POINTS, metric="euclidean", k=2), rs.select(L, k=2)
    new = np.abs(np.subtract.outer(POINTS, [3, 9]))
    assert by_features.predict([3, 9]).tolist() == by_matrix.predict(new).tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"\(n_new, 1\)"):
        by_features.predict([[3, 9]])
    with pytest.raises(ValueError, match=r"\(6, n_new\)"):
        by_matrix.predict(new.T)


@pytest.mark.parametrize(
    "size", [{"lam": 2}, {"lam": 2, "q": 2}, {"lam": 2, "hard": True}, {"k": 20}]
)
def test_a_tiny_time_limit_still_gives_an_answer_and_a_bound(size):
    points = np.random.default_rng(0).random((700, 2))
    with pytest.warns(rs.ConvergenceWarning):
        early = rs.select(points, metric="euclidean", time_limit=1e-6, **size)
    good = rs.select(points, metric="euclidean", tol=1e-2, **size)
    assert not early.converged
    assert np.allclose(early.Z.sum(axis=0), 1)
    assert early.lower_bound <= good.objective
    assert good.lower_bound <= early.objective
