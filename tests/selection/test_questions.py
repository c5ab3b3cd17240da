"""`cover`, `within`, quotas, `k_path` and kept rows as users meet them: words, tables, pictures."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

import repsel_nb as rs
from repsel_nb.costs import radius
from repsel_nb.plots.layout import place_items
from repsel_nb.plots.outlines import outlines_of
from repsel_nb.solvers.limits import question_tuning

from .oracles import line

L = line(0, 1, 2, 10, 11, 12)
TOWNS = pd.DataFrame(
    {
        "lat": [59.9, 60.4, 69.6, 41.9, 40.9, 41.1],
        "lon": [10.8, 5.3, 19.0, 12.5, 14.3, 16.9],
        "people": [700, 290, 78, 2750, 910, 316],
        "land": ["NO", "NO", "NO", "IT", "IT", "IT"],
    },
    index=["Oslo", "Bergen", "Tromsø", "Rome", "Naples", "Bari"],
)


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def test_three_covers_on_a_map():
    fewest = rs.cover(TOWNS, metric="geo", within=400, weights="people")
    assert (fewest.names, fewest.objective) == (["Oslo", "Tromsø", "Rome"], 3)
    assert "Fewest rows within 400 km of every target: 3" in repr(fewest)
    most = rs.cover(TOWNS, metric="geo", within=400, k=2, weights="people")
    assert (most.objective, most.labels.tolist()) == (78, [0, 0, -1, 1, 1, 1])
    assert "1 target left out, 1.6% of the weight" in repr(most)
    assert most.predict(TOWNS).tolist() == most.labels.tolist()
    assert most.describe()["size"].tolist() == [2, 3]
    widest = rs.cover(TOWNS, metric="geo", k=2)
    assert widest.radius == widest.objective == widest.dissimilarities.max()
    assert rs.cover(TOWNS, metric="geo", within=widest.radius).objective == 2


@pytest.mark.parametrize("call", [rs.cover, lambda *data, **rest: rs.select(*data, k=1, **rest)])
def test_within_includes_the_radius_despite_rounding(call):
    assert call([0.1, 0.4, 0.7], metric="euclidean", within=0.3).names == [1]
    assert call(np.float32(line(0, 0.3)), within=0.3).labels.tolist() == [0, 0]
    assert call(-1 - np.eye(2), within=-1).labels.tolist() == [0, 0]


@pytest.mark.parametrize(("n", "width", "metric"), [(2600, 2, "geo"), (100, 40, "cosine")])
def test_feature_rows_and_candidates_agree_with_their_matrix(n, width, metric):
    X, C = 30 * np.random.default_rng(0).random((2, n, width))
    D = cdist(C, X, "cosine")
    if metric == "geo":
        D = 6371.0088 * haversine_distances(np.radians(C), np.radians(X))
    within = 1.001 * rs.cover(D, metric="precomputed", k=2).radius
    for call, question in [
        (rs.cover, {"k": 2}),
        (rs.cover, {"within": within}),
        (rs.cover, {"within": 0.8 * within, "k": 1}),
        (rs.select, {"within": within, "k": 2}),
    ]:
        found = call(X, candidates=C, metric=metric, **question)
        stored = call(D, metric="precomputed", **question)
        assert found.objective == pytest.approx(
            stored.objective, rel=max(found.gap, stored.gap, 1e-9)
        )


def test_a_radius_with_too_many_pairs_to_list(monkeypatch):
    X = np.random.default_rng(0).random((60, 2))
    expected = rs.select(np.where(cdist(X, X) <= 0.4, cdist(X, X), np.inf), k=4, tol=0)
    monkeypatch.setattr(radius, "STORE_LIMIT", 0)
    monkeypatch.setattr(radius, "entry_limit", lambda _: 0)
    assert rs.select(X, metric="euclidean", within=0.4, k=4, tol=0).names == expected.names
    monkeypatch.setattr(question_tuning, "MAX_PAIRS", 100)
    with pytest.raises(ValueError, match=r"limit is 100\. Pass a sample of the rows as candidates"):
        rs.cover(X, metric="euclidean", within=0.4, k=2)


@pytest.mark.parametrize("question", [{"within": 0.1}, {"k": 30}, {"within": 0.1, "k": 30}])
def test_a_cover_out_of_time_is_feasible_and_bounded(question):
    X = np.random.default_rng(0).random((400, 2))
    with pytest.warns(rs.ConvergenceWarning):
        hurried = rs.cover(X, metric="euclidean", time_limit=0, **question)
    assert len(question) == 2 or hurried.dissimilarities.max() <= hurried.radius
    better = rs.cover(X, metric="euclidean", tol=0.5, **question)
    assert hurried.lower_bound <= better.objective
    assert better.lower_bound <= hurried.objective


def test_quotas_on_a_table():
    found = rs.select(TOWNS, metric="gower", k=3, groups="land", at_least={"NO": 2}, keep="Bari")
    assert found.groups == ["NO", "NO", "IT"]
    assert "land" not in found.source.reader.columns
    assert "3 representatives (1 kept, 2 new)" in repr(found)
    assert "By group: 2 of 'NO', 1 of 'IT'" in repr(found)
    assert "Kept: 'Bari'\nNew: " in repr(found)
    for table in (found.describe(), found.to_frame("representative")):
        assert (table.kept.tolist(), table.group.tolist()) == ([False, False, True], found.groups)
    assert found.to_frame().representative_is_kept["Bari"]
    shuffled = rs.select(TOWNS, metric="geo", k=2, groups=TOWNS.land[::-1], at_most={"NO": 0})
    assert set(shuffled.chosen.land) == {"IT"}


def test_row_costs_go_with_k_and_a_row_pays_even_if_idle():
    found = rs.select(line(0, 0, 0), k=2, row_costs=[5, 1, 2])
    assert (found.names, found.objective, found.penalty, found.lam) == ([1, 2], 3, 3, None)


def test_a_lambda_path_keeps_to_its_quotas():
    path = rs.lambda_path(L, hard=True, groups=list("aaabbb"), at_least={"a": 2}, at_most=2)
    assert set(path.counts) == {2, 3, 4}
    assert [len(plateau.representatives) for plateau in path.plateaus] == [3]
    rs.plot(path)


GROUPS = {"groups": list("aaabbc")}


@pytest.mark.parametrize(
    ("call", "arguments", "words"),
    [
        (rs.select, {"k": 4, "at_least": 2} | GROUPS, "Group 'c' has at_least=2, but only 1 row"),
        (rs.select, {"k": 2, "at_least": 1} | GROUPS, "need 3 rows .1 of 'a', 1 of 'b', 1 of 'c'"),
        (rs.select, {"k": 4, "at_most": 1} | GROUPS, "k=4 is too many"),
        (rs.select, {"k": 3, "at_most": 1, "keep": [0, 1]} | GROUPS, "Group 'a' .* keep names 2"),
        (rs.select, {"k": 3, "at_least": 1, "ban": [5]} | GROUPS, "Group 'c'"),
        (rs.select, {"k": 3, "at_least": {"b": 2}, "at_most": 1} | GROUPS, "'b' .* above its"),
        (rs.select, {"k": 3, "at_least": {"A": 1}} | GROUPS, "'A'.* Did you mean 'a'"),
        (rs.select, {"k": 3, "at_least": 0.5} | GROUPS, "whole number"),
        (rs.select, {"k": 3, "at_least": [1, 1, 1]} | GROUPS, "or a mapping"),
        (rs.select, {"at_least": 1} | GROUPS, "need k or hard=True"),
        (rs.select, {"k": 3} | GROUPS, "Add at_least or at_most"),
        (rs.select, {"k": 3, "at_least": 1}, "need groups"),
        (rs.select, {"k": 2, "at_most": {"a": 0}, "within": 3} | GROUPS, "of 'a' are infeasible"),
        (rs.select, {"k": 1, "within": 0.5}, "within 0.5, serving every target takes 6 rows"),
        (rs.select, {"k": 2, "within": 0.5, "ban": [3]}, r"within 0.5 of these targets: 3\."),
        (rs.select, {"within": np.nan}, "within must be"),
        (rs.cover, {"within": 0.5, "ban": [3]}, r"within 0.5 of these targets: 3\. .* give k"),
        (rs.cover, {}, "Give within"),
        (rs.cover, {"k": 7}, "more rows than the 6"),
        (rs.cover, {"within": "1"}, "within must be a number"),
        (rs.cover, {"k": 2, "row_costs": 1}, "use select"),
        (rs.k_path, {"ks": 5}, "list of counts"),
        (rs.k_path, {"ks": [1, 9]}, "more rows than the 6"),
        (rs.k_path, {"ks": [1, 2], "within": 1}, "takes 2 rows"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(call, arguments, words):
    with pytest.raises(ValueError, match=words):
        call(L, **arguments)


def test_the_error_gives_the_true_fewest():
    X = np.random.default_rng(0).random((500, 2))
    fewest = round(rs.cover(X, metric="euclidean", within=0.2, tol=0).objective)
    with pytest.raises(ValueError, match=f"takes {fewest} rows"):
        rs.select(X, metric="euclidean", within=0.2, k=fewest - 3)
    assert rs.select(X, metric="euclidean", within=0.2, k=fewest, tol=0).gap == 0


def test_k_path_suggests_the_widest_range_of_lambda():
    rng = np.random.default_rng(0)
    X = np.repeat(20 * np.eye(4), [10, 20, 40, 15], axis=0) + rng.normal(size=(85, 4))
    path = rs.k_path(X, metric="euclidean")
    assert (path.suggested, path.is_clear, path.ks.tolist()) == (4, True, list(range(1, 31)))
    costs = path.to_frame().objective
    assert costs[7] == pytest.approx(rs.select(X, metric="euclidean", k=7, tol=0).objective)
    best = pd.Series([(costs + lam * costs.index).idxmin() for lam in np.geomspace(0.1, 1e4, 500)])
    assert best[best.between(2, 29)].mode().tolist() == [4]
    assert "suggested: k = 4" in [text.get_text() for text in rs.plot(path).get_legend().texts]


def test_k_path_without_a_plateau_says_so():
    assert "no clear plateau" in repr(rs.k_path(np.arange(40), metric="euclidean", ks=range(1, 9)))
    assert rs.k_path(L, ks=[2, 1, 2]).suggested is None
    assert rs.k_path(line(0, 0, 5, 5, 9, 9)).suggested == 3


def test_k_path_runs_over_the_counts_that_are_possible():
    assert rs.k_path(L, keep=[0, 1], ban=[5]).ks.tolist() == [2, 3, 4, 5]
    assert rs.k_path(L, at_least=1, at_most=2, **GROUPS).ks.tolist() == [3, 4, 5]
    assert rs.k_path(L, within=1, at_least={"c": 1}, **GROUPS).ks.tolist() == [3, 4, 5, 6]
    assert rs.k_path(sparse.eye_array(35, format="csr") * 0.0).ks.tolist() == [35]


@pytest.mark.parametrize("metric", ["geo", "euclidean", "sqeuclidean", "cityblock", "chebyshev"])
def test_an_outline_lies_at_the_radius(metric):
    X, within = np.array([[80.0, 170.0]]), 2000 if metric == "geo" else 3
    found = rs.cover(X, metric=metric, within=within)
    layout = place_items(found.source)
    (outline,) = outlines_of(found, layout)
    outline = outline[np.isfinite(outline).all(axis=1)]
    if metric == "geo":
        places = np.radians(outline[:, ::-1] / [1, layout.east_scale])
        assert 6371.0088 * haversine_distances(np.radians(X), places) == pytest.approx(within)
    else:
        assert cdist(X, outline, metric) == pytest.approx(within)
    assert outlines_of(found, place_items(found.source, X)) is None


def test_the_plot_tells_kept_rows_and_targets_out_of_reach():
    ax = rs.plot(rs.cover(TOWNS, metric="geo", within=400, k=2, keep="Bergen"))
    assert ax.get_title() == "2 representatives for 6 points, radius 400 km"
    assert [t.get_text() for t in ax.get_legend().texts] == ["kept (double ring)", "out of reach"]


def test_the_estimator_takes_a_radius_and_quotas():
    X = np.array([[0], [0], [1], [2], [10], [11], [12]])
    model = rs.RepresentativeSelection(k=2, within=1).fit(X[1:])
    assert model.predict([[2], [5], [12]]).tolist() == [0, -1, 1]
    model = rs.RepresentativeSelection(k=3, at_least={"a": 2}).fit(X, groups=list("aabbbbb"))
    assert model.cluster_centers_indices_.tolist() == [0, 1, 5]


def test_quotas_with_a_price_find_a_first_answer_among_forbidden_pairs():
    D = np.full((8, 2), np.inf)
    D[[0, 1], [0, 1]], D[2:7, 0], D[7] = 0, 1, 5
    found = rs.select(D, metric="precomputed", lam=1, hard=True, groups=[0] * 8, at_most=1)
    assert (found.names, found.objective) == ([7], 11)
