"""Predictions for learners who were not in the fit."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import sparse

import repsel_nb as rs

from .books import books, models, penalties, signs_of, small_book


@pytest.fixture(scope="module")
def classes():
    Y = rs.datasets.make_gradebook(200, 24, 3)[0]
    return rs.fit_sec(Y[:150], k=3), Y[150:]


@settings(max_examples=40)
@given(books(), models, penalties)
def test_a_learner_of_the_fit_gets_the_fits_own_chances(Y, model, penalty):
    fit = rs.fit_sec(Y, **model, **penalty, tol=1e-11)
    # An eigen-learner's twin may lean on that learner, which the learner itself may not.
    others = np.setdiff1d(np.arange(len(Y)), fit.eigen_rows)
    assert_allclose(fit.predict(Y)[others], fit.predict_proba()[others], atol=1e-3)


@pytest.mark.parametrize(
    "request_", [{"k": 3, "sides": "questions"}, {"k": 8, "sides": "rows"}, {}]
)
def test_hidden_answers_of_a_new_class_are_predicted(request_):
    Y = rs.datasets.make_gradebook(200, 24, 3, missing=0)[0]
    old, new = Y[:150], Y[150:]
    hidden = np.random.default_rng(0).random(new.shape) < 0.3

    def accuracy(chances):
        return ((chances > 0.5) == new).to_numpy()[hidden].mean()

    chances = rs.fit_sec(old, **request_).predict(new.mask(hidden))
    assert accuracy(chances) > accuracy(0 * new + old.mean()) + 0.08


def test_questions_are_matched_by_name_and_may_be_missing(classes):
    fit, new = classes
    few = ["Q9", "Q2", "Q5"]
    chances = fit.predict(new[few])
    assert_frame_equal(chances, fit.predict(new[few].reindex(columns=new.columns)))
    assert chances.index.equals(new.index)
    assert chances.columns.equals(new.columns)


def test_every_form_of_a_newcomer_gives_the_same_chances(classes):
    fit, new = classes
    expected, one = fit.predict(new).to_numpy(), new.iloc[0]
    for form in (new.to_numpy(), 2 * new - 1, sparse.csr_array(signs_of(new))):
        assert_allclose(fit.predict(form), expected)
    for form in (one, one.dropna().to_dict(), one.tolist(), one.to_numpy()):
        assert_allclose(fit.predict(form), expected[:1], atol=1e-4)


def test_one_right_answer_raises_the_chances_of_a_learner_without_any(classes):
    fit, _ = classes
    unknown = fit.predict({"Q1": np.nan}).to_numpy()
    assert_allclose(unknown[0], 1 / (1 + np.exp(-fit.column_intercepts)))
    assert fit.predict({"Q1": 1}).to_numpy().mean() > unknown.mean()


def test_the_fits_code_for_no_answer_holds_for_newcomers():
    Y = small_book()
    chances = rs.fit_sec(Y.fillna(-1), k=2, missing=-1).predict(Y.fillna(-1))
    assert_frame_equal(chances, rs.fit_sec(Y, k=2).predict(Y))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda new: new.rename(columns={"Q3": "q3"}), "columns that Y did not: 'q3'"),
        (lambda new: pd.concat([new, new["Q3"]], axis=1), "repeats the column label 'Q3'"),
        (lambda new: new.to_numpy()[:, :5], "5 columns.*each of the 24 questions"),
        (lambda new: new.assign(Q3=0.5), "0.5 at row 'L151', column 'Q3'"),
        (lambda new: new.fillna(-1), "both -1 and 0.*with NaN"),
        (lambda new: new.where(new == 1), "Are the blanks wrong answers"),
    ],
)
def test_what_cannot_be_matched_is_refused(classes, change, message):
    fit, new = classes
    with pytest.raises(ValueError, match=message):
        fit.predict(change(new))
