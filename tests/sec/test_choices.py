"""What is chosen for the user: the penalties by cross-validation, and k eigen-items."""

from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sklearn.metrics import adjusted_rand_score, log_loss

import repsel_nb as rs
from repsel_nb.inputs.responses import check_responses
from repsel_nb.sec import choice, products, tuning
from repsel_nb.sec.model import Model
from repsel_nb.sec.validation import cross_validate

from .books import books, models, small_book


def held_out_margins(Y):
    """Per fold, the held-out cells and their margins along one path of real fits."""
    folds = []

    def walk(training, rows, columns, path):
        assert not training.to_dense()[rows, columns].any()
        margins = list(tuning._walk(Model((0, 1), True), training, rows, columns, path))
        folds.append((rows, columns, np.array(margins)))
        yield from margins

    cross_validate(check_responses(Y), walk, [[(3, 0), (1, 0), (0.3, 0)]], seed=0)
    return folds


def test_every_answer_is_held_out_once():
    Y = small_book().to_numpy()
    times = np.zeros(Y.shape)
    for rows, columns, _ in held_out_margins(Y):
        np.add.at(times, (rows, columns), 1)
    assert_array_equal(times, ~np.isnan(Y))


def test_held_out_answers_have_no_say_in_their_own_predictions():
    Y = small_book().to_numpy(copy=True)
    (rows, columns, margins), (_, _, next_margins), *_ = held_out_margins(Y)
    Y[rows, columns] = 1 - Y[rows, columns]
    flipped = held_out_margins(Y)
    assert_array_equal(flipped[0][2], margins)
    assert not np.allclose(flipped[1][2], next_margins)  # There they are training answers.


def test_the_penalty_with_the_least_held_out_loss_wins():
    responses = check_responses(small_book())
    truth = responses.to_dense()

    def walk(training, rows, columns, path):
        for confidence in path:
            yield confidence * truth[rows, columns]

    assert cross_validate(responses, walk, [[0, 1, 0.5], [0.1, 2, 3, -1], [2.5]], seed=0) == 3


def test_coin_tosses_are_not_mistaken_for_structure():
    Y = np.random.default_rng(0).integers(2, size=(40, 30))
    assert np.abs(rs.fit_sec(Y).predict_proba() - 0.5).mean() < 0.02


def test_cross_validation_predicts_nearly_as_well_as_hindsight():
    Y = small_book(shape=(40, 40), missing=0).to_numpy()
    hidden = np.random.default_rng(1).random(Y.shape) < 0.25

    def loss(**penalty):
        fit = rs.fit_sec(np.where(hidden, np.nan, Y), **penalty, tol=1e-4)
        return log_loss(Y[hidden], fit.predict_proba()[hidden])

    grid = [loss(lam=lam, gamma=gamma) for lam in (0.5, 2, 4, 8, 16, 32) for gamma in (0, 1)]
    assert loss() < 1.02 * min(grid) < 0.85 * max(grid)


@pytest.mark.parametrize("given", [{"lam": 1.25}, {"gamma": 0.125}, {"lam": 0}, {"gamma": 0}])
def test_a_given_penalty_is_kept_and_the_other_is_chosen(given):
    Y = small_book(shape=(25, 12))
    fit = rs.fit_sec(Y, **given)
    assert {name: getattr(fit, name) for name in given} == given
    assert fit.lam + fit.gamma > 0
    assert fit.objective == rs.fit_sec(Y, lam=fit.lam, gamma=fit.gamma).objective


def test_the_seed_fixes_the_folds():
    Y = small_book()
    chosen = [rs.fit_sec(Y, gamma=0, random_state=seed).lam for seed in (*range(6), *range(6))]
    assert chosen[:6] == chosen[6:]
    assert len(set(chosen)) > 1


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


@pytest.mark.parametrize("held_cells", [2**22, 12])
def test_no_swap_improves_the_chosen_items(monkeypatch, held_cells):
    monkeypatch.setattr(choice, "_HELD_CELLS", held_cells)
    chooser = choice.Chooser(products.make_table(check_responses(small_book(3, (30, 12)))), 1)
    gains, chosen = chooser._gains(np.arange(12)), set(chooser.choose(4))
    neighbours = [list(other) for other in combinations(range(12), 4) if len(chosen - {*other}) < 2]
    best = max(gains[other].max(axis=0).sum() for other in neighbours)
    assert gains[list(chosen)].max(axis=0).sum() == pytest.approx(best, rel=1e-4)
