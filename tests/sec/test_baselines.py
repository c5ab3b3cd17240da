"""Q-MC, the Rasch model, Table I's protocol and the planted gradebook."""

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

import repsel_nb as rs
from repsel_nb.baselines import compare_predictions, fit_qmc, fit_rasch

from .books import signs_of, small_book


@pytest.mark.parametrize("shape", [(9, 6), (6, 9)])
@pytest.mark.parametrize("lam", [0.3, 1.2])
def test_qmc_agrees_with_cvxpy(shape, lam):
    Y = small_book(shape=shape)
    fit, signs, M = fit_qmc(Y, lam=lam, tol=1e-9), signs_of(Y), cp.Variable(shape)
    cost = cp.sum(cp.logistic(-cp.multiply(signs, M)[signs != 0])) + lam * cp.normNuc(M)
    optimum = cp.Problem(cp.Minimize(cost)).solve(cp.CLARABEL)
    assert fit.lower_bound - 1e-5 <= optimum <= fit.objective + 1e-5
    assert fit.gap <= 1e-9
    assert_allclose(fit.predict_proba(), expit(M.value), atol=2e-3)


def test_qmc_cross_validates_nearly_as_well_as_hindsight():
    methods = {lam: lambda Y, lam=lam: fit_qmc(Y, lam=lam, tol=1e-4) for lam in (0.3, 1, 2, 3, 5)}
    Y = small_book(shape=(40, 40))
    losses = compare_predictions(Y, methods | {"chosen": fit_qmc}, n_trials=2)["log_loss"]
    assert losses["chosen"] < 1.01 * losses.min() < 0.95 * losses.max()


def test_rasch_is_a_ridge_logistic_regression_on_learner_and_question():
    Y = small_book().to_numpy()
    rows, columns = np.nonzero(~np.isnan(Y))
    design = np.c_[np.eye(len(Y))[rows], np.eye(Y.shape[1])[columns]]
    peer = LogisticRegression(fit_intercept=False, tol=1e-10).fit(design, Y[rows, columns])
    chances = fit_rasch(Y).predict_proba()
    assert_allclose(chances[rows, columns], peer.predict_proba(design)[:, 1], atol=1e-4)
    heavy = rs.fit_sec(Y, lam=1e6, gamma=0, intercepts=True, tol=1e-10)
    assert_allclose(chances, heavy.predict_proba(), atol=1e-4)


@pytest.mark.parametrize("method", [fit_qmc, fit_rasch])
@pytest.mark.parametrize("Y", [[[1]], [[1, 0, 1]], [[1, None], [0, None]], np.ones((3, 4))])
def test_degenerate_gradebooks_give_chances_strictly_between_0_and_1(method, Y):
    fit = method(Y)
    assert np.abs(fit.predict_proba() - 0.5).max() < 0.5
    assert "fit of" in repr(fit)


@pytest.mark.parametrize("arguments", [{"lam": 0}, {"lam": "1"}, {"tol": -1}])
def test_qmc_names_a_bad_argument(arguments):
    with pytest.raises(ValueError, match=f"{next(iter(arguments))} must"):
        fit_qmc(small_book(), **arguments)


def test_each_trial_hides_a_quarter_and_scores_just_that_quarter():
    Y = small_book(shape=(20, 10)).to_numpy()
    seen = {"first": [], "second": []}

    def spy(name):
        return lambda training: seen[name].append(training) or np.full(Y.shape, 0.8)

    table = compare_predictions(Y, {name: spy(name) for name in seen})
    assert_array_equal(seen["first"], seen["second"])
    assert len({training.tobytes() for training in seen["first"]}) == 10
    shares_right = []
    for training in seen["first"]:
        hidden = np.isnan(training) & ~np.isnan(Y)
        assert hidden.sum() == round(np.isfinite(Y).sum() / 4)
        assert_array_equal(training[~hidden], Y[~hidden])
        shares_right.append(Y[hidden].mean())
    right = np.array(shares_right)
    losses = -right * np.log(0.8) - (1 - right) * np.log(0.2)
    expected = [right.mean(), right.std(ddof=1), losses.mean(), losses.std(ddof=1)]
    assert list(table) == ["accuracy", "accuracy_std", "log_loss", "log_loss_std"]
    assert_allclose(table.loc["first"], expected)


def test_a_method_that_only_remembers_scores_a_coin_toss():
    table = compare_predictions(small_book(), {"parrot": lambda Y: np.nan_to_num(Y, nan=0.5)})
    assert_allclose(table.loc["parrot", ["accuracy", "log_loss"]], [0.5, np.log(2)])


def test_every_named_method_beats_a_coin_and_topics_beat_one_ability():
    table = compare_predictions(rs.datasets.make_gradebook(40, 40, 3)[0], n_trials=1)
    assert len(table) == 6
    assert table["log_loss"].idxmax() == "Rasch"
    assert table["log_loss"].max() < np.log(2)


def test_sec_with_intercepts_beats_qmc_on_the_bundled_answers():
    table = compare_predictions(rs.datasets.load_sat(), ["Q-MC", "SEC with intercepts"], n_trials=1)
    assert table["log_loss"].idxmin() == "SEC with intercepts"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["SVD"]}, "no method 'SVD'"),
        ({"methods": []}, "at least one"),
        ({"n_trials": 0}, "n_trials=0"),
        ({"test_share": 1}, "test_share=1"),
        ({"methods": {"flat": np.ravel}}, r"shape \(12, 9\)"),
        ({"methods": {"blanks": lambda Y: Y}}, "between 0 and 1"),
        ({"methods": {"margins": lambda Y: np.full(Y.shape, 2.0)}}, "between 0 and 1"),
    ],
)
def test_the_protocol_names_what_is_wrong(arguments, message):
    with pytest.raises(ValueError, match=message):
        compare_predictions(small_book(), **arguments)


def test_the_planted_gradebook_is_seeded_and_its_topics_show_in_the_answers():
    Y, topics = rs.datasets.make_gradebook(2000, 12, 3, missing=0.1, random_state=4)
    assert Y.equals(rs.datasets.make_gradebook(2000, 12, 3, missing=0.1, random_state=4)[0])
    assert Y.isna().mean(axis=None) == pytest.approx(0.1, abs=0.01)
    alike, correlation = np.equal.outer(*[topics.to_numpy()] * 2), Y.corr().to_numpy()
    assert correlation[alike].min() > correlation[~alike].max()
    with pytest.raises(ValueError, match="n_clusters=5"):
        rs.datasets.make_gradebook(10, 4)
    with pytest.raises(ValueError, match="missing must"):
        rs.datasets.make_gradebook(missing=2)
