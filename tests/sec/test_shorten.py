"""Short forms, against least squares, enumeration and fresh learners."""

import pickle
from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import repsel_nb as rs
from repsel_nb.inputs.constraints import Constraints
from repsel_nb.shortening.search import growing_forms

from .books import rasch_book


def exam(n_learners, seed=0):
    """Twenty questions on two topics, with partial credit, out of 1 to 4 marks."""
    design, rng = np.random.default_rng(0), np.random.default_rng(seed)
    marks, topics = design.integers(1, 5, 20), design.integers(2, size=20)
    abilities = rng.normal(size=(n_learners, 1)) + 0.7 * rng.normal(size=(n_learners, 2))
    margins = abilities[:, topics] * design.uniform(0.2, 1.5, 20) + design.normal(size=20)
    return pd.DataFrame(rng.binomial(marks, 1 / (1 + np.exp(-margins)))).add_prefix("Q")


@pytest.fixture(scope="module")
def form():
    return rs.shorten(exam(200), k=4)


@given(st.integers(0, 2**32), st.integers(1, 5), st.booleans())
def test_no_swap_leaves_less_variance(seed, k, is_constrained):
    covariance = np.cov(np.random.default_rng(seed).normal(0.3, 1, (8, 30)).cumsum(axis=0))
    keep, ban = ((2,), (5,)) if is_constrained else ((), ())
    chosen = set(next(islice(growing_forms(covariance, Constraints(keep, ban)), k - 1, None)))

    def explained(form):
        with_total = covariance.sum(axis=1)[form]
        return with_total @ np.linalg.solve(covariance[np.ix_(form, form)], with_total)

    assert len(chosen) == k
    assert chosen >= set(keep)
    assert not chosen & set(ban)
    for leaving in chosen - set(keep):
        for entering in set(range(8)) - chosen - set(ban):
            assert explained([*chosen - {leaving}, entering]) <= explained([*chosen]) * (1 + 1e-6)


def test_on_many_learners_it_is_least_squares():
    Y = exam(20_000)
    form = rs.shorten(Y, k=5)
    peer = LinearRegression().fit(Y[form.questions], Y.sum(axis=1))
    assert_allclose(form.to_frame()["weight"], peer.coef_, rtol=0.01)
    assert form.r2 == pytest.approx(peer.score(Y[form.questions], Y.sum(axis=1)), abs=0.002)
    assert form.error == pytest.approx((form.predict(Y) - Y.sum(axis=1)).std(), rel=0.01)


@pytest.mark.parametrize(("n_learners", "blank"), [(40, 0), (200, 0.4)])
def test_r2_is_what_fresh_learners_get(n_learners, blank):
    fresh, stated, true = exam(3000, seed=99), [], []
    for seed in range(25):
        Y = exam(n_learners, seed)
        form = rs.shorten(Y.mask(np.random.default_rng(seed).random(Y.shape) < blank), k=5)
        stated.append(form.r2)
        true.append(r2_score(fresh.sum(axis=1), form.predict(fresh)))
    assert np.mean(stated) == pytest.approx(np.mean(true), abs=0.02)


def test_the_choice_is_inside_the_folds():
    # Five of 200 coin tosses hold 2.5% of the variance, however well they fit 30 learners.
    Y = np.random.default_rng(0).integers(2, size=(30, 200))
    assert rs.shorten(Y, k=5).r2 < 0.15


def test_a_small_class_does_better_than_by_item_total_correlations():
    Y, leads = rasch_book(0, (3000, 40), missing=0), []
    for old in np.split(Y[:400], 10):
        totals, form = old.sum(axis=1), rs.shorten(old, k=8)
        best = np.argsort(-pd.DataFrame(old).corrwith(pd.Series(totals)).fillna(0))[:8]
        peer = LinearRegression().fit(old[:, best], totals).score(Y[:, best], Y.sum(axis=1))
        leads.append(r2_score(Y.sum(axis=1), form.predict(Y)) - peer)
    assert np.mean(leads) > 0.02


def test_all_the_questions_give_the_total_itself():
    Y, new = exam(30).assign(easy=1), exam(9, seed=1).assign(easy=0)
    form = rs.shorten(Y, k=21)
    assert_allclose(form.predict(new), new.sum(axis=1))
    assert form.r2 == pytest.approx(1)


def test_only_the_chosen_questions_count_in_any_form(form):
    new = exam(12, seed=1)
    expected = form.predict(new)
    assert expected.index.equals(new.index)
    forms = [new[form.questions[::-1]], new.assign(name="Ada"), new.to_numpy()]
    for other in (*forms, new[form.questions].to_numpy()):
        assert_allclose(form.predict(other), expected)
    assert_allclose(form.predict(new.iloc[3]), expected[3])
    assert_allclose(pickle.loads(pickle.dumps(form)).predict(new), expected)


def test_a_blank_is_predicted_and_not_scored_as_wrong(form):
    top = exam(200).max().astype(float)
    skipped, failed = top.copy(), top.copy()
    skipped[form.questions[0]], failed[form.questions[0]] = np.nan, 0
    totals = form.predict(pd.DataFrame([top, skipped, failed, top * np.nan]))
    assert top.sum() >= totals[0] >= totals[1] > totals[2]
    assert np.isnan(totals[3])


def test_keep_and_ban(form):
    Y = exam(200)
    kept = Y.columns.difference(form.questions)[:2]
    other = rs.shorten(Y, k=4, keep=kept, ban=form.questions)
    assert set(other.questions) & {*kept, *form.questions} == set(kept)
    assert other.r2 < form.r2
    assert other.curve.index.tolist() == list(range(2, 17))
    assert other.predict(Y).mean() == pytest.approx(Y.sum(axis=1).mean(), rel=0.01)


def test_the_curve_is_the_r2_of_other_lengths(form):
    assert [rs.shorten(exam(200), k).r2 for k in (1, 4, 9)] == pytest.approx(form.curve[[1, 4, 9]])
    curve, mark = rs.plot(form, ax=Figure().subplots()).lines
    assert_allclose(curve.get_ydata(), form.curve)
    assert mark.get_xydata().tolist() == [[4, form.r2]]


def test_the_summary_says_what_was_found_and_assumed():
    Y = exam(30).astype(float).assign(**{"<i>next week": np.nan})
    Y.iloc[:6, 0] = np.nan
    form = rs.shorten(Y, k=4)
    for words in (f"4 of 20 questions predict {form.r2:.0%}", "rough", "Blanks (1%)", "next week"):
        assert words in repr(form)
    assert "<i>" not in form._repr_html_()


@settings(max_examples=40)
@given(st.integers(0, 2**32), st.integers(6, 12), st.integers(1, 7), st.sampled_from([0, 0.3, 0.7]))
def test_any_small_gradebook_gives_finite_totals(seed, n_learners, n_questions, blank):
    rng = np.random.default_rng(seed)
    Y = rng.integers(2, size=(n_learners, n_questions)).astype(float)
    Y[rng.random(Y.shape) < blank] = np.nan
    Y[:, 0] = np.arange(n_learners) % 2 / 2
    form = rs.shorten(Y, k=1)
    assert -np.inf < form.r2 <= 1
    assert np.isfinite(form.predict(np.zeros(n_questions))).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda Y: rs.shorten(Y, 0), "k must be a whole number"),
        (lambda Y: rs.shorten(Y, 21), "more than the 20 questions"),
        (lambda Y: rs.shorten(Y, 1, keep=["Q1", "Q2"]), "fewer than the 2 in keep"),
        (lambda Y: rs.shorten(Y.assign(Q1=np.nan), 2, keep="Q1"), "nobody answered"),
        (lambda Y: rs.shorten(Y[:4], 2), "at least 5"),
        (lambda Y: rs.shorten(np.eye(6), 2), "same total"),
        (lambda Y: rs.shorten(np.tri(6, 1001), 2), "limit is 1,000"),
        (lambda Y: rs.shorten(Y, 2, keep="Q1").predict(Y.drop(columns="Q1")), "no column for 'Q1'"),
        (lambda Y: rs.shorten(Y, 2).predict(np.ones((2, 3))), "each of the 2 chosen"),
        (lambda Y: rs.shorten(Y / Y.max(), 2).predict(2 * Y), "Divide each score"),
    ],
)
def test_what_cannot_be_done_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call(exam(30))
