"""Every form in which data and options may come, and the errors for those in which they may not."""

import copy
import math
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.metrics.pairwise import _VALID_METRICS

import repsel_nb as rs

from .oracles import line

L, NAMES = line(0, 1, 2, 10, 11, 12), list("abcdef")
FRAME = pd.DataFrame(L, NAMES, NAMES)
D = np.random.default_rng(0).integers(-9, 90, (9, 9)).astype(float)  # Exact in every type.


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


FORMS = {
    "lists": np.ndarray.tolist,
    "read-only": read_only,
    "column-major": np.asfortranarray,
    "strided": lambda D: D.repeat(2, axis=1)[:, ::2],
    "reversed twice": lambda D: D[::-1].copy()[::-1],
    "masked": np.ma.array,
    "decimals": lambda D: [[Decimal(value) for value in row] for row in D],
    "frame": pd.DataFrame,
    "mixed frame": lambda D: pd.DataFrame(D).astype({0: int, 1: "Int8", 2: object}),
    **{
        dtype: lambda D, dtype=dtype: D.astype(dtype)
        for dtype in ["float32", "float16", "longdouble", ">f8", "int8", "int64", "object"]
    },
    **{
        dtype: lambda D, dtype=dtype: pd.DataFrame(D).astype(dtype)
        for dtype in ["Float64", "Int64", "Sparse[float]"]
    },
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("metric", [None, "precomputed", "euclidean", "cityblock"])
def test_every_form_gives_one_answer_and_is_left_unchanged(form, metric):
    data = FORMS[form](D.copy())
    for size in ({"k": 3}, {"alpha": 0.2}):
        found, expected = (rs.select(given, metric=metric, **size) for given in (data, D))
        assert found.objective == pytest.approx(expected.objective)
        assert np.array_equal(found.representatives, expected.representatives)
    assert np.array_equal(np.array(data, dtype=float), D)


@pytest.mark.parametrize("form", ["read-only", "float32", "int8", "Float64"])
def test_condensed_vectors_in_other_forms(form):
    values = FORMS[form](squareform(L))
    values = values.squeeze()  # A frame of one column becomes a Series.
    assert rs.select(values, metric="precomputed", k=2).names == [1, 4]


@pytest.mark.parametrize("order", ["C", "F"])
def test_a_float32_file_is_read_where_it_lies(tmp_path, order):
    points = np.random.default_rng(0).normal(size=(3100, 2)) + 30 * (np.arange(3100) % 8)[:, None]
    np.save(tmp_path / "D.npy", cdist(points, points).astype(np.float32, order=order))
    mapped = np.load(tmp_path / "D.npy", mmap_mode="r")
    expected = rs.select(mapped, k=8)  # Loads the compiled code, which would count as memory.
    tracemalloc.start()
    try:
        found = rs.select(mapped, k=8)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < mapped.nbytes
    assert sorted(found.representatives % 8) == list(range(8))
    assert found.objective == expected.objective


@pytest.mark.parametrize("form", ["coo", "csr", "csc"])
def test_stored_zeros_are_real_and_sparse_input_is_unchanged(form):
    matrix = sparse.coo_array(([0.0, 7, 7], ([0, 1, 2], [1, 0, 0])), shape=(3, 3)).asformat(form)
    before = copy.deepcopy(matrix)
    assert rs.select(matrix, k=2).objective == 0
    assert np.array_equal(matrix.data, before.data)


def test_sparse_repeats_are_summed_and_a_stored_diagonal_is_kept():
    matrix = sparse.coo_array(([1.0, 2, 4, np.inf], ([0, 0, 0, 1], [1, 1, 0, 0])), shape=(2, 2))
    assert rs.select(matrix, k=1).objective == 7
    assert matrix.nnz == 4
    with pytest.raises(ValueError, match="targets: 0, 1"):
        rs.select(sparse.csr_array((2, 2)), metric="precomputed")


@pytest.mark.filterwarnings("ignore:Data was converted to boolean")
@pytest.mark.parametrize(
    "metric", sorted(set(_VALID_METRICS) - {"wminkowski", "kulsinski", "sokalmichener", "matching"})
)
def test_every_scikit_learn_metric(metric):
    rng = np.random.default_rng(0)
    is_boolean = metric in {
        "dice",
        "jaccard",
        "rogerstanimoto",
        "russellrao",
        "sokalsneath",
        "yule",
    }
    X = rng.random((14, 12)) < 0.5 if is_boolean else rng.random((14, 2 + (metric != "haversine")))
    expected = rs.select(pairwise_distances(X, X.copy() if is_boolean else None, metric), k=3)
    found = rs.select(X, metric=metric, k=3)
    assert found.objective == pytest.approx(expected.objective)
    assert np.array_equal(found.predict(X[:2]), found.labels[:2])


def test_a_metric_that_only_scipy_has():
    X = np.random.default_rng(0).random((14, 4))
    expected = rs.select(pdist(X, "jensenshannon"), metric="precomputed", k=3)
    assert rs.select(X, metric="jensenshannon", k=3).objective == pytest.approx(expected.objective)


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_sparse_feature_rows(metric):
    X = sparse.csr_array(np.random.default_rng(0).random((30, 20)).round() * np.arange(20))
    found, expected = rs.select(X, metric=metric, k=3), rs.select(X.toarray(), metric=metric, k=3)
    assert found.objective == pytest.approx(expected.objective)
    assert np.array_equal(found.predict(X.toarray()), expected.predict(X))


def test_a_callable_takes_the_representative_first_and_any_items():
    def unknown_letters(representative, target):
        return len(set(target) - set(representative))

    words = pd.Series(["tea", "eat", "teapot", "top"], list("wxyz"))
    assert rs.select(words, metric=unknown_letters, k=1).names == ["y"]
    ragged = rs.select([[1], [1, 2], [7, 8, 9]], metric=unknown_letters, k=2)
    assert ragged.predict([[8, 9], [2, 1]]).tolist() == [1, 0]


def test_candidates_and_targets_have_their_own_labels():
    frame = pd.DataFrame([[1, 9, 2], [8, 1, 7]], ["north", "south"], ["x", "y", "z"])
    found = rs.select(frame, metric="precomputed", k=1, weights={"y": 9, "z": 1, "x": 1})
    assert found.names == ["south"]
    assert found.to_frame().index.tolist() == ["x", "y", "z"]


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index([50, 40, 30, 20, 10, 0]),
        pd.Index([5, 3, 4, 2, 0, 1]),
        pd.date_range("2020-01-01", periods=6),
        pd.MultiIndex.from_product([["p", "q"], [1, 2, 3]]),
        pd.CategoricalIndex(NAMES),
        pd.Index([1, "b", 2.5, "d", (1, 2), "f"]),
    ],
)
def test_any_index_names_and_aligns(labels):
    frame = pd.DataFrame(L, labels, labels).iloc[:, ::-1]
    weights = pd.Series([1, 1, 1, 1, 1, 9], labels).iloc[::-1]
    found = rs.select(frame, k=2, keep=[labels[0]], weights=weights)
    assert found.names == [labels[0], labels[5]]
    assert found.to_frame()["representative"].tolist() == [labels[0]] * 3 + [labels[5]] * 3
    assert "<table" in found._repr_html_()


@pytest.mark.parametrize(
    ("index", "columns", "names"),
    [
        (range(6), NAMES, ["b", "e"]),
        (NAMES, range(6), ["b", "e"]),
        (range(1, 7), list("123456"), [2, 5]),
        (np.arange(1.0, 7), range(1, 7), [2, 5]),
        (list("aabbcc"), list("aabbcc"), ["a", "c"]),
    ],
)
def test_labels_on_one_side_or_of_another_type(index, columns, names):
    assert rs.select(pd.DataFrame(L, index, columns), k=2).names == names


@pytest.mark.parametrize(
    "keep",
    [
        "a",
        ["a"],
        {"a"},
        pd.Index(["a"]),
        pd.Series(["a"]),
        [True] + [False] * 5,
        pd.Series([False] * 5 + [True], NAMES[::-1], dtype="boolean"),
        {name: name == "a" for name in NAMES},
    ],
)
def test_ways_to_name_rows(keep):
    assert rs.select(FRAME, k=2, keep=keep).names == ["a", "e"]


def test_positions_and_empty_lists():
    assert rs.select(L, k=np.int8(2), keep=np.int64(0), ban=range(3, 5)).names == [0, 5]
    assert rs.select(L, k=2, keep=[], ban=np.array([])).names == [1, 4]


def with_cell(value):
    frame = FRAME.astype(object)
    frame.loc["b", "c"] = value
    return frame


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        ([], None, "empty"),
        (np.empty((0, 0)), "precomputed", "empty"),
        (np.empty((3, 0)), "euclidean", "empty"),
        (pd.DataFrame(), None, "empty"),
        (None, None, "2-D"),
        ("distances.csv", None, "text"),
        ([[0, 1], [1]], None, "ragged: row 1 has length 1"),
        ([[0, "x"], [1, 0]], None, r"text at \(0, 1\): 'x'"),
        (with_cell("7 km"), None, "row 'b', column 'c': '7 km'"),
        (with_cell(pd.NA).astype("Float64"), None, "1 NaN entry.*row 'b', column 'c'"),
        (with_cell(None), "euclidean", "1 NaN or infinite value.*row 'b', column 'c'"),
        (with_cell(-np.inf), None, "1 -inf entry"),
        (np.ma.masked_equal(L, 12), None, r"2 NaN entries.*\(0, 5\)"),
        ([1, np.nan, 2], "precomputed", "1 NaN entry.*position 1"),
        (L * 1j, None, "complex"),
        (sparse.csr_array(L * 1j), None, "complex"),
        (sparse.csr_array(L * 1j), "euclidean", "complex"),
        (L.astype("timedelta64[ns]"), None, "durations"),
        (L[:4], None, r"\(4, 6\).*precomputed.*euclidean"),
        (np.zeros((2, 2, 2)), "euclidean", "reshape"),
        (FRAME.rename(columns={"c": "z"}), None, "missing from data's columns: 'c'"),
        (FRAME.rename(columns={"c": "a"}), None, "duplicate labels 'a'"),
        (L, "euclidian", "euclidian"),
        (L, 2, "name or a callable"),
        ([[1, 1], [1, 2]], "correlation", "all the same"),
        ([[1e200], [-1e200]], "euclidean", "too large"),
    ],
)
@pytest.mark.parametrize("function", [rs.select, rs.thresholds, rs.lambda_path])
def test_bad_data_is_refused_with_its_cause(function, data, metric, message):
    with pytest.raises(ValueError, match=message):
        function(data, metric=metric)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        *[({name: bad}, name) for name in ("lam", "alpha") for bad in (0, -1, math.nan, "1", True)],
        *[({"k": bad}, "k must be a whole number") for bad in (0, 2.5, "2", True)],
        ({"lam": 1, "k": 2}, "not lam and k"),
        ({"alpha": 1, "k": 2}, "not alpha and k"),
        ({"q": 1}, "q must be 2 or math.inf"),
        ({"hard": "no"}, "hard must be"),
        ({"q": np.array([2, 2])}, "q must be 2 or math.inf"),
        ({"tol": -1}, "tol"),
        ({"tol": 5}, "0.01 for 1%"),
        ({"time_limit": -1}, "time_limit"),
        ({"solver": "admm"}, "solver"),
        ({"weights": [1, 2]}, r"weights must have shape \(6,\)"),
        ({"weights": [1, 1, -1, 1, 1, 1]}, "-1.0 for item 'c'"),
        ({"weights": 0}, "Every weight is zero"),
        ({"weights": pd.Series(1, NAMES[:5])}, "missing from weights: 'f'"),
        ({"row_costs": pd.Series(1, list("aabcde"))}, "duplicate labels 'a'"),
        ({"outlier_cost": math.nan}, "outlier_cost"),
        ({"keep": ["z"]}, "keep has labels.*'z'"),
        ({"keep": [1]}, "keep has labels.*1"),
        ({"keep": [["a"]]}, "keep has labels"),
        ({"ban": [True, False]}, r"ban, as a mask, must have shape \(6,\)"),
        ({"ban": [0, 1, 0, 0, 0, 0]}, "pass booleans"),
        ({"keep": ["a", "b"], "ban": "b"}, "both kept and banned: 'b'"),
        ({"keep": ["a", "b"], "k": 1}, "'a', 'b'"),
        ({"ban": NAMES[1:], "k": 2}, "1 rows? left"),
        ({"ban": NAMES}, "No permitted row.*'a'"),
    ],
)
def test_bad_arguments_are_refused_with_their_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        rs.select(FRAME, **arguments)


@pytest.mark.parametrize("keep", [[6], [-1], [1.0], "a"])
def test_positions_must_exist(keep):
    with pytest.raises(ValueError, match="positions from 0 to 5"):
        rs.select(L, keep=keep)


def test_a_duplicate_label_cannot_be_looked_up():
    with pytest.raises(ValueError, match=r"duplicate labels.*'a'"):
        rs.select(pd.DataFrame(L, list("aabcde"), list("aabcde")), keep="a")


@pytest.mark.parametrize(
    ("given", "meant"), [("leeds", "'Leeds'"), ("Lodnon", "'London'"), ("7", 7)]
)
def test_a_mistyped_label_gets_a_suggestion(given, meant):
    names = ["Leeds", "London", "Hull", "York", 7, 8]
    with pytest.raises(ValueError, match=rf"Did you mean {meant}\?"):
        rs.select(pd.DataFrame(L, names, names), keep=[given])


def test_a_table_of_one_column_is_matched_by_label_like_a_series():
    orders = pd.DataFrame({"orders": [50, 1, 1, 1, 1, 1]}, NAMES[::-1])
    assert rs.select(FRAME, k=1, weights=orders).names == ["f"]


@pytest.mark.parametrize("metric", [None, "euclidean"])
def test_a_path_in_place_of_data_points_to_the_readers(tmp_path, metric):
    for path in (tmp_path / "times.csv", "times.csv"):
        with pytest.raises(ValueError, match="read_table"):
            rs.select(path, metric=metric)
