"""The k eigen-items of a side, and which items each stands for."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

import repsel_nb as rs
from repsel_nb.inputs.responses import check_responses
from repsel_nb.sec import choice, likeness

from .books import books, models, rasch_book, signs_of, small_book


def test_five_planted_topics_are_found():
    scores = []
    for seed in range(10):
        Y, topics = rs.datasets.make_gradebook(random_state=seed)
        scores.append(adjusted_rand_score(topics, rs.fit_sec(Y, k=5).column_labels))
    assert np.mean(scores) >= 0.95


def test_topics_are_found_when_nine_answers_in_ten_are_missing():
    Y, topics = rs.datasets.make_gradebook(4000, 40, 4, missing=0.9)
    fit = rs.fit_sec(Y, k=4, sides="columns", intercepts=True)
    assert adjusted_rand_score(topics, fit.column_labels) > 0.9


@settings(max_examples=40)
@given(books(), models, st.data())
def test_k_gives_exactly_k_each_its_own_label(Y, model, data):
    k = tuple(data.draw(st.integers(1, n)) for n in Y.shape)
    fit = rs.fit_sec(Y, k=k, **model)
    sides = {"rows": (fit.eigen_rows, fit.row_labels, k[0])}
    sides["columns"] = fit.eigen_columns, fit.column_labels, k[1]
    for side, (eigen, labels, count) in sides.items():
        count = count if model["sides"] in ("both", side) else 0
        assert eigen.tolist() == sorted(set(eigen))
        assert labels[eigen].tolist() == list(range(count))
    assert np.isfinite(fit.predict_proba()).all()


def test_k_passes_over_copies_blanks_and_a_question_that_all_got_right():
    Y, topics = rs.datasets.make_gradebook(60, 30, 3)
    useless = {"easy": 1.0, "blank": np.nan}
    Y = Y.assign(**useless, **{f"copy {i}": Y["Q1"] for i in range(4)})
    names = rs.fit_sec(Y, k=3, sides="columns").eigen_column_names
    assert not set(names) & set(useless)
    assert sorted(topics.get(name, topics["Q1"]) for name in names) == [0, 1, 2]


@pytest.mark.parametrize(
    ("side", "kind"), [("rows", likeness.Learners), ("columns", likeness.Questions)]
)
@pytest.mark.parametrize("seed", range(3))
def test_no_other_items_cost_less(side, kind, seed):
    Y, everyone = small_book(seed, (12, 12)), np.arange(12)
    costs = kind(check_responses(Y)).costs(everyone, everyone)
    chosen = rs.fit_sec(Y, k=4, sides=side).to_frame()["is_eigen"]
    least = min(costs[list(items)].min(axis=0).sum() for items in combinations(everyone, 4))
    assert costs[chosen].min(axis=0).sum() == pytest.approx(least, rel=1e-4)


@pytest.mark.parametrize("kind", [likeness.Learners, likeness.Questions])
def test_costs_are_the_same_in_either_layout(monkeypatch, kind):
    responses, items = check_responses(small_book(shape=(14, 12))), (np.arange(3, 9), np.arange(12))
    dense = kind(responses).costs(*items)
    monkeypatch.setattr(likeness, "is_mostly_blank", lambda _: True)
    assert_allclose(kind(responses).costs(*items), dense, atol=1e-6)


@pytest.mark.parametrize("side", ["rows", "columns"])
def test_a_long_side_is_clustered_from_a_shortlist(monkeypatch, side):
    monkeypatch.setattr(choice, "MAX_COMPARED", 60)
    Y, topics = rs.datasets.make_gradebook(80, 400, 4)
    fit = rs.fit_sec(Y if side == "columns" else Y.T, k=4, sides=side, keep="Q7", ban=["Q1", "Q2"])
    table = fit.to_frame()
    assert table["is_eigen"][["Q7", "Q1", "Q2"]].tolist() == [True, False, False]
    assert adjusted_rand_score(topics, table["cluster"]) > 0.95


@pytest.mark.parametrize("seed", range(4))
def test_a_question_is_filed_under_about_its_best_match(seed):
    Y = rs.datasets.make_gradebook(random_state=seed)[0]
    fit, signs = rs.fit_sec(Y, k=5), signs_of(Y)
    matches = ((1 + signs.T @ signs / (abs(signs).T @ abs(signs))) / 2)[fit.eigen_columns]
    assert (matches.max(axis=0) - matches[fit.column_labels, range(143)]).max() < 0.05


def test_clusters_depend_on_their_own_side_alone():
    Y = small_book(shape=(40, 25))
    alone = rs.fit_sec(Y, k=3, sides="questions").column_labels
    for other in [{"k": (1, 3)}, {"k": (9, 3)}, {"k": 3, "random_state": 5}, {"k": 3, "gamma": 9}]:
        assert_array_equal(rs.fit_sec(Y, **other).column_labels, alone)
    learners = rs.fit_sec(Y, k=4, sides="learners").row_labels
    assert_array_equal(rs.fit_sec(Y, k=(4, 7)).row_labels, learners)


def test_learners_who_differ_only_in_ability_are_grouped_by_score():
    Y = rasch_book(0, missing=0)
    Y[:5], Y[5:8] = 1, 0  # Perfect scores, which correlate with nobody.
    labels = rs.fit_sec(Y, k=4, sides="rows").row_labels
    assert labels.min() == 0
    bands = pd.Series(Y.sum(axis=1)).groupby(labels).agg(["min", "max"]).sort_values("min")
    assert (bands["max"].to_numpy()[:-1] <= bands["min"].to_numpy()[1:] + 1).all()


@pytest.mark.parametrize(("shape", "largest"), [((90, 60), 99), ((60, 90), 99), ((90, 60), 50)])
def test_learners_of_one_score_are_grouped_by_what_they_know(monkeypatch, shape, largest):
    monkeypatch.setattr(likeness, "_LARGEST_DECOMPOSED", largest)
    knows, topics = np.arange(shape[0]) % 3, np.arange(shape[1]) % 3
    Y = (knows[:, None] == topics) ^ (np.random.default_rng(0).random(shape) < 0.15)
    assert adjusted_rand_score(knows, rs.fit_sec(Y, k=3, sides="rows").row_labels) == 1


def test_a_learner_does_not_become_an_eigen_learner_by_blanks():
    Y = rasch_book(0, missing=0)
    Y[:10, 2:], Y[10] = np.nan, np.nan
    fit = rs.fit_sec(Y, k=5, sides="rows")
    assert fit.eigen_rows.min() > 10
    assert np.flatnonzero(fit.row_labels < 0).tolist() == [10]


def test_an_easy_question_does_not_collect_an_easy_test():
    Y, topics = rs.datasets.make_gradebook(400, 24, 3, missing=0)
    luck = np.random.default_rng(0).random(Y.shape) < np.linspace(0.2, 0.7, 24)
    assert adjusted_rand_score(topics, rs.fit_sec(Y.mask(luck, 1), k=3).column_labels) == 1


def test_kept_items_are_chosen_and_banned_ones_still_get_a_cluster():
    Y, topics = rs.datasets.make_gradebook(80, 30, 3)
    free = rs.fit_sec(Y, k=3, sides="questions").eigen_column_names
    kept = Y.columns.difference(free)[0]
    fit = rs.fit_sec(Y, k=3, sides="questions", keep=kept, ban=free)
    assert kept in fit.eigen_column_names
    assert not set(free) & set(fit.eigen_column_names)
    assert adjusted_rand_score(topics, fit.column_labels) == 1
    assert 7 in rs.fit_sec(Y.to_numpy(), k=2, sides="learners", keep=[7]).eigen_rows


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"keep": "Q1", "sides": "both"}, 'Pass sides="questions"'),
        ({"ban": "Q1", "k": None}, "they need k"),
        ({"keep": "q1"}, "Did you mean 'Q1'"),
        ({"keep": ["Q1", "Q2"], "ban": "Q2"}, "both name 'Q2'"),
        ({"keep": ["Q1", "Q2", "Q3"]}, "fewer than the 3 in keep"),
        ({"ban": ["Q1", "Q2"], "k": 8}, "more than the 7 that ban leaves"),
    ],
)
def test_impossible_keeps_and_bans_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        rs.fit_sec(small_book(), **{"k": 2, "sides": "questions"} | arguments)
