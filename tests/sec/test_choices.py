"""The penalties that cross-validation chooses."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import log_loss

import repsel_nb as rs
from repsel_nb.inputs.responses import check_responses
from repsel_nb.sec import tuning
from repsel_nb.sec.model import Model
from repsel_nb.sec.validation import CrossValidation

from .books import small_book


def cross_validate(responses, walk, paths, seed):
    search = CrossValidation(responses, walk, paths, seed)
    search.run()
    return search.best


def held_out_margins(Y):
    """Per fold, the held-out cells and their margins along one path of real fits."""
    folds = []

    def walk(training, rows, columns, path):
        assert not training.to_dense()[rows, columns].any()
        margins = tuning._walk(Model((0, 1), True), training, rows, columns, path)
        margins = [found for found in margins if found is not None]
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
    assert np.abs(rs.fit_sec(Y, intercepts=False).predict_proba() - 0.5).mean() < 0.02


def test_cross_validation_predicts_nearly_as_well_as_hindsight():
    Y = small_book(shape=(40, 40), missing=0).to_numpy()
    hidden = np.random.default_rng(1).random(Y.shape) < 0.25

    def loss(**penalty):
        fit = rs.fit_sec(np.where(hidden, np.nan, Y), **penalty, intercepts=False, tol=1e-4)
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


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({}, True),
        ({"k": 2}, True),
        ({"k": 2, "gamma": 1}, True),
        ({"lam": 2}, False),
        ({"gamma": 1}, False),
        ({"lam": 2, "gamma": 1}, False),
        ({"k": 2, "intercepts": False}, False),
    ],
)
def test_only_the_papers_penalties_give_the_papers_model_by_default(request_, expected):
    assert rs.fit_sec(small_book(), **request_).column_intercepts.any() == expected
