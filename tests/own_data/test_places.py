"""metric="geo", `candidates`, `features`, and columns named as arguments."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import repsel_nb as rs
from repsel_nb.costs import storage
from repsel_nb.costs.dense import DenseCosts
from repsel_nb.costs.tree import TreeCosts
from repsel_nb.inputs.source import read_source

from .advice import matrix_of, metrics_in, refusal

CAPITALS = [(51.5, -0.1), (48.9, 2.4), (50.8, 4.4)]
RADIUS = 6371.0088
TOWNS = pd.DataFrame(
    {"x": [0.0, 1, 2, 10, 11, 12], "people": [9, 1, 1, 1, 1, 9], "side": list("wwweee")},
    index=list("abcdef"),
)
SITES = pd.DataFrame({"rent": [1, 50, 1, 2], "x": [-1.0, 1, 6, 12]}, index=list("PQRS"))


def kilometres(a, b):
    return RADIUS * haversine_distances(np.radians(a), np.radians(b))


def scattered(n, rng, spread=1.0):
    return (rng.uniform(-1, 1, (n, 2)) * [90, 180] + [0, 180]) * spread


def test_degrees_are_not_read_as_radians():
    message = refusal(lambda: rs.select(CAPITALS, metric="haversine", k=1), r"51.5 at \(0, 0\)")
    found = rs.select(CAPITALS, metric=metrics_in(message)[0], k=1)
    assert (found.names, round(found.objective, 1)) == ([2], 578.6)
    assert "Mean dissimilarity 193 km" in repr(found)
    in_radians = rs.select(np.radians(CAPITALS), metric="haversine", k=1)
    assert in_radians.objective * RADIUS == pytest.approx(found.objective)
    refusal(lambda: in_radians.predict(CAPITALS), "new has 51.5")
    refusal(lambda: rs.RepresentativeSelection(1, metric="haversine").fit(CAPITALS), '"geo"')


@pytest.mark.parametrize("form", [lambda costs: costs, TreeCosts])
def test_distances_keep_their_digits_from_a_metre_to_the_antipode(form):
    angles = np.array([0, 1e-5, 1, 59.999, 60, 60.001, 90, 119.999, 120, 179, 180 - 1e-6, 180])
    costs = form(read_source(np.column_stack([0 * angles, angles]), "geo").costs)
    assert_allclose(costs.block(np.arange(1))[0], RADIUS * np.radians(angles), rtol=1e-13)
    same_places = form(read_source([(90, 0), (90, 77), (5, 180), (5, -180)], "geo").costs)
    assert same_places.survey.twin.tolist() == [0, 0, 2, 2]


@pytest.mark.filterwarnings("ignore:.*look like radians")
@settings(max_examples=20)
@given(st.integers(0, 2**32 - 1), st.sampled_from(["geo", "euclidean"]), st.booleans())
def test_the_tree_answers_as_the_matrix_does(seed, metric, has_candidates):
    rng = np.random.default_rng(seed)
    spread = rng.choice([1, 0.1, 1e-3])
    targets = scattered(rng.choice([1, 40, 1100]), rng, spread)
    places = scattered(rng.choice([1, 300]), rng, spread) if has_candidates else targets
    source = read_source(targets, metric, candidates=places if has_candidates else None)
    D = kilometres(places, targets) if metric == "geo" else cdist(places, targets)
    tree, dense, n = TreeCosts(source.costs), DenseCosts(D), len(targets)
    floor, weights, rows = D.min(axis=0), rng.random(n), rng.permutation(len(D))[:40]
    prices = rng.choice([0.1, 1.5]) * D.max() * rng.random(n) + 1e-6
    assert_allclose(
        tree.loads(floor, prices, weights, False), dense.loads(floor, prices, weights, False), 1e-7
    )
    assert_array_equal(tree.nearest(rows)[1], D[rows].argmin(axis=0))
    is_below, y = D[rows] < floor + prices, rng.random(len(rows))
    assert_allclose(tree.coverage(floor, prices, rows, y), y @ is_below, atol=1e-12)
    assert_array_equal(np.diff(tree.below(rows, floor, prices).start), is_below.sum(axis=0))
    assert_allclose(tree.survey.lowest, floor, 1e-7, 1e-9)
    assert (tree.survey.highest >= D.max(axis=0) * (1 - 1e-9)).all()
    assert_array_equal(tree.home_targets(), D.argmin(axis=1))


@pytest.mark.parametrize("size", [{"k": 1}, {"k": 6, "tol": 0}, {"alpha": 0.05}], ids=str)
@pytest.mark.parametrize("has_candidates", [False, True])
@pytest.mark.parametrize("min_points", [0, 10**6], ids=["tree", "matrix"])
def test_places_give_what_their_matrix_gives(monkeypatch, size, has_candidates, min_points):
    monkeypatch.setattr(storage, "MIN_POINTS", min_points)
    rng = np.random.default_rng(0)
    targets, weights = scattered(200, rng), rng.random(200)
    places = scattered(70, rng) if has_candidates else None
    options = size | {"weights": weights, "ban": [0, 1, 2]}
    found = rs.select(targets, metric="geo", candidates=places, **options)
    D = kilometres(targets if places is None else places, targets)
    assert found.objective == pytest.approx(rs.select(D, metric="precomputed", **options).objective)


@pytest.mark.parametrize("n_candidates", [None, 10_000])
def test_many_places_across_the_date_line(n_candidates):
    rng = np.random.default_rng(0)
    targets = scattered(11_000, rng, 0.1) + np.array([0, 162])
    places = n_candidates and scattered(n_candidates, rng, 0.1) + np.array([0, -198])
    found = rs.select(targets, metric="geo", candidates=places, k=8, tol=0.02)
    assert found.objective == pytest.approx(kilometres(found.chosen, targets).min(axis=0).sum())
    assert found.converged


@pytest.mark.parametrize("names", [("lat", "lon"), ("Latitude", "LONGITUDE"), (" LAT", "lng")])
def test_coordinates_are_found_by_name_in_each_table(names):
    table = pd.DataFrame(CAPITALS, columns=names).iloc[:, ::-1].assign(name=list("LPB"), pop=1)
    others = pd.DataFrame(CAPITALS, columns=["latitude", "long"])
    for candidates in (None, others, CAPITALS, pd.DataFrame(CAPITALS)):
        found = rs.select(table, metric="geo", candidates=candidates, k=3)
        assert_allclose(matrix_of(found), kilometres(CAPITALS, CAPITALS), atol=1e-9)
        for new in (table, others, CAPITALS):
            assert found.predict(new).tolist() == [0, 1, 2]
    model = rs.RepresentativeSelection(1, metric="geo").fit(table, sample_weight="pop")
    assert model.cluster_centers_.name.tolist() == ["B"]


def test_the_frame_of_another_library_keeps_its_column_names():
    class Frame:
        columns = ("lon", "lat")

        def __getitem__(self, label):
            return np.array(CAPITALS)[:, int(label == "lon")]

    assert round(rs.select(Frame(), metric="geo", k=1).objective, 1) == 578.6


def test_other_names_need_features():
    table = pd.DataFrame(CAPITALS, columns=["y", "x"]).iloc[:, ::-1]
    refusal(lambda: rs.select(table, metric="geo"), r"latitude.*features=\[latitude, longitude\]")
    assert round(rs.select(table, metric="geo", features=["y", "x"], k=1).objective, 1) == 578.6


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ([(151.2, -33.9)], r"151.2 at \(0, 0\).*swap"),
        ([(5, 400_000)], "projected.*euclidean"),
        ([(1, 2, 3)], "two columns"),
        (pd.DataFrame({"lat": [1, None], "lon": 2}, ["A", "B"]), "row 'B', column 'lat'.*Drop"),
        (pd.DataFrame({"lat": ["51°N"], "lon": 2}), "'51°N'.*decimal degrees"),
        (pd.DataFrame({"lat": [1], "lon": 2, "long": 3}), "finds 2"),
    ],
)
def test_what_is_not_a_place(places, message):
    refusal(lambda: rs.select(places, metric="geo"), message)


def test_rows_and_their_options_are_the_candidates():
    common = {"metric": "cityblock", "features": "x", "candidates": SITES, "weights": "people"}
    found = rs.select(TOWNS, k=2, **common)
    assert (found.names, found.objective) == (["Q", "S"], 13)
    pd.testing.assert_frame_equal(found.chosen, SITES.loc[["Q", "S"]])
    assert found.to_frame().representative.to_dict() == dict(zip("abcdef", "QQQSSS", strict=True))
    assert found.predict(pd.DataFrame({"x": [20, 3]})).tolist() == [1, 0]
    assert rs.select(TOWNS, k=2, keep="R", ban="Q", **common).names == ["R", "S"]
    assert rs.select(TOWNS, lam=1, hard=True, row_costs="rent", **common).names == ["P", "S"]
    path = rs.lambda_path(TOWNS, lams=[1], hard=True, row_costs="rent", **common)
    assert path.selections[0].names == ["P", "S"]
    found = rs.thresholds(TOWNS, metric="cityblock", features="x", candidates=SITES)
    expected = rs.thresholds(cdist(SITES[["x"]], TOWNS[["x"]]), metric="precomputed")
    assert found.lambda_single == pytest.approx(expected.lambda_single)


def test_a_named_column_is_not_a_feature_unless_it_is_listed():
    table = TOWNS[["x", "people"]]
    for option in ("weights", "row_costs", "outlier_cost"):
        by_name = rs.select(table, metric="euclidean", lam=3, **{option: "people"})
        expected = rs.select(table.x, metric="euclidean", lam=3, **{option: table.people})
        assert (by_name.names, by_name.objective) == (expected.names, expected.objective)
    listed = rs.select(table, metric="euclidean", k=1, weights="people", features=["x", "people"])
    assert_allclose(matrix_of(listed), cdist(table, table))
    assert rs.thresholds(TOWNS[["x", "side"]], metric="euclidean", groups="side").lambda_c == 6


def test_features_of_an_array_are_positions():
    X = np.column_stack([np.full(6, np.nan), TOWNS.x])
    found = rs.select(X, metric="euclidean", features=[1], k=2)
    assert_array_equal(found.chosen, X[[1, 4]])
    assert_array_equal(found.predict(X), found.predict(X[:, 1:]))
    model = rs.RepresentativeSelection(2, features=[1]).fit(X)
    assert_array_equal(model.predict(X), found.labels)


@pytest.mark.parametrize(
    ("data", "arguments", "message"),
    [
        (TOWNS, {}, "column 'side'.*gower.*features"),
        (TOWNS, {"weights": "peple"}, r"Did you mean 'people'\?"),
        (TOWNS, {"features": "x", "weights": "side"}, "weights must hold numbers"),
        (TOWNS, {"features": {"x": 2}}, 'Only metric="gower"'),
        (TOWNS, {"features": [True, False, False]}, "mask"),
        (TOWNS[["x", "people"]], {"candidates": SITES}, "missing from candidates: 'people'"),
        (TOWNS, {"features": "x", "candidates": SITES, "row_costs": "people"}, "of candidates"),
        (TOWNS, {"features": "x", "candidates": SITES, "keep": "a"}, "keep has labels"),
        (np.eye(3), {"candidates": np.eye(2)}, r"candidates has shape \(2, 2\)"),
        ({1: [0, 1], 2: [3, 4]}, {}, "pd.DataFrame"),
        (np.eye(3), {"weights": "people"}, "values themselves"),
        (np.eye(3), {"metric": None, "features": [0]}, "need a metric"),
    ],
)
def test_bad_arguments(data, arguments, message):
    refusal(lambda: rs.select(data, **{"metric": "euclidean"} | arguments), message)
