"""Gradebooks as people hold them, degenerate ones, bad arguments, and the limits."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import repsel_nb as rs
from repsel_nb.baselines.sec_as_printed import solve_sec_as_in_paper, solve_sec_with_cvxpy
from repsel_nb.inputs import cells
from repsel_nb.sec import blocks

from .books import signs_of, small_book

PENALTY = {"lam": 1.0, "gamma": 0.1}
nan = np.nan


def read_only(Y):
    Y = Y.to_numpy(copy=True)
    Y.flags.writeable = False
    return Y


def with_stored_zeros(Y):
    rows, columns = np.nonzero(Y.notna())
    return sparse.coo_array((Y.to_numpy()[rows, columns], (rows, columns)), shape=Y.shape)


FORMS = {
    "read-only": (read_only, "0/1"),
    "strided": (lambda Y: np.repeat(Y.to_numpy(), 2, axis=1)[:, ::2], "0/1"),
    "column-major": (lambda Y: np.asfortranarray(Y, dtype=np.float32), "0/1"),
    "big-endian": (lambda Y: Y.to_numpy().astype(">f8"), "0/1"),
    "lists with None": (lambda Y: np.where(Y.isna(), None, Y).tolist(), "0/1"),
    "masked": (lambda Y: np.ma.array(Y.fillna(7).astype(int), mask=Y.isna()), "0/1"),
    "Int64": (lambda Y: Y.astype("Int64"), "0/1"),
    "Float32": (lambda Y: Y.astype("Float32"), "0/1"),
    "boolean": (lambda Y: Y.astype("boolean"), "False/True"),
    "mixed": (lambda Y: Y.astype({"Q1": "boolean", "Q2": "UInt8", "Q3": "category"}), "0/1"),
    "text": (lambda Y: Y.map(lambda cell: " " if np.isnan(cell) else f"{cell:g}"), "0/1"),
    "signs": (lambda Y: 2 * Y - 1, "-1/+1"),
    "sparse signs": (lambda Y: sparse.csc_matrix(signs_of(Y)), "-1/+1"),
    "sparse with zeros": (with_stored_zeros, "0/1"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_one_gradebook_gives_one_fit(form):
    Y, (convert, coding) = small_book(), FORMS[form]
    fit = rs.fit_sec(convert(Y), **PENALTY)
    assert_array_equal(fit.predict_proba(), rs.fit_sec(Y, **PENALTY).predict_proba())
    assert f"read as {coding})" in repr(fit)


def test_the_input_is_neither_changed_nor_shared():
    Y = signs_of(small_book())
    before = Y.copy()
    fit = rs.fit_sec(Y, k=2, missing=0)
    assert_array_equal(Y, before)
    chances = fit.predict_proba()
    Y[:] = 1
    assert_array_equal(fit.predict_proba(), chances)


@pytest.mark.parametrize("request_", [{}, {"k": 2}, {"intercepts": True}])
def test_gradebook_with_blanks_an_empty_learner_and_a_question_all_got_right(request_):
    Y = small_book().assign(easy=1.0)
    Y.loc["absent"] = nan
    chances = rs.fit_sec(Y, **request_).predict_proba()
    assert ((chances > 0) & (chances < 1)).all(axis=None)
    assert chances.index.equals(Y.index)
    assert chances.columns.equals(Y.columns)


def test_blanks_stay_out_of_the_loss():
    Y = small_book()
    padded = Y.reindex(index=[*Y.index, "absent"], columns=[*Y.columns, "unasked"])
    fit, padded_fit = rs.fit_sec(Y, **PENALTY), rs.fit_sec(padded, **PENALTY)
    assert padded_fit.objective == pytest.approx(fit.objective, rel=2e-6)
    assert padded_fit.row_labels[-1] == padded_fit.column_labels[-1] == -1


def test_duplicate_learners_enter_together():
    Y = small_book(missing=0).to_numpy()
    fit = rs.fit_sec(np.vstack([Y, Y]), lam=3, gamma=0, sides="rows", tol=1e-10)
    norms = np.linalg.norm(fit.A.toarray(), axis=0)
    assert norms.any()
    assert_allclose(norms[: len(Y)], norms[len(Y) :], atol=1e-4)


DEGENERATE = {
    "one cell": [[1]],
    "one row": [[1, 0, 1, 1]],
    "one column": [[1], [0], [1]],
    "all right": np.ones((4, 5)),
    "all wrong": np.zeros((4, 5)),
    "two answers": [[0, nan], [nan, 1]],
    "copies": [[1, 0, 1]] * 6,
    "nothing in common": np.where(np.eye(5), [1, 0, 1, 0, 1], nan),
    "opposites": [[1, 0], [0, 1]],
}


@pytest.mark.parametrize("name", DEGENERATE)
@pytest.mark.parametrize("request_", [{}, {"k": 1, "intercepts": True}, {"lam": 1e-9, "gamma": 0}])
def test_degenerate_gradebooks_give_finite_results(name, request_):
    fit = rs.fit_sec(DEGENERATE[name], **request_)
    assert np.isfinite(fit.predict_proba()).all()
    assert 0 <= fit.lower_bound <= fit.objective < np.inf
    assert len(fit.graph()) == len(fit.to_frame()) == np.shape(DEGENERATE[name])[1]
    assert "SEC fit of" in fit._repr_html_()


@pytest.mark.parametrize(("score", "shown"), [(2, "2"), ("7/10", "'7/10'"), (0.5, "0.5")])
def test_a_score_that_is_not_binary_is_named_by_its_cell(score, shown):
    Y = small_book().astype(object)
    Y.loc["L3", "Q2"] = score
    with pytest.raises(ValueError, match=f"holds {shown} at row 'L3', column 'Q2'"):
        rs.fit_sec(Y)


def test_a_sparse_matrix_that_dropped_its_zeros_is_refused():
    with pytest.raises(ValueError, match="drops zeros"):
        rs.fit_sec(sparse.csr_array(small_book(missing=0)))


@pytest.mark.parametrize(
    ("Y", "message"),
    [
        ([1, 0, 1], r"got shape \(3,\)"),
        ([[1, 0], [1]], "rows of one length"),
        (np.zeros((0, 3)), "at least one cell"),
        ([[nan, nan]], "every cell is blank"),
        (sparse.csr_array((3, 3)), "every cell is blank"),
        ([[-1, 0]], "both -1 and 0"),
        ([[1, np.inf], [3, 0]], "inf at row 0, column 1, which is not a score"),
        ([[1, 2], [3, 0]], r"2 at row 0, column 1 \(2 cells"),
        (np.array([[1j, 0]]), "1j at row 0, column 0"),
        (pd.DataFrame({"name": ["Ada"], "Q1": [1]}), "'Ada' at row 0, column 'name'"),
        (sparse.coo_array(([1, -1], ([0, 0], [1, 1]))), "more than one answer at row 0, column 1"),
    ],
)
def test_what_is_no_gradebook_is_refused(Y, message):
    with pytest.raises(ValueError, match=message):
        rs.fit_sec(Y)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"lam": 1, "k": 2}, ValueError, "lam or k, not both"),
        ({"lam": 0, "gamma": 0}, ValueError, "both 0"),
        ({"lam": -1}, ValueError, "lam must"),
        ({"lam": True}, ValueError, "lam must"),
        ({"gamma": nan}, ValueError, "gamma must"),
        ({"tol": 0}, ValueError, "tol must"),
        ({"tol": 1}, ValueError, "tol must"),
        ({"sides": "A"}, ValueError, "sides must"),
        ({"intercepts": "yes"}, TypeError, "intercepts must"),
        ({"k": 0}, ValueError, "from 1 to the 12 rows"),
        ({"k": 10}, ValueError, "the 9 columns of Y; got 10"),
        ({"k": 2.5}, TypeError, "whole number"),
        ({"k": (1, 2, 3)}, ValueError, "pair"),
    ],
)
def test_bad_arguments_are_named(arguments, error, message):
    with pytest.raises(error, match=message):
        rs.fit_sec(small_book(), **arguments)


def test_from_an_exported_file_to_eigen_questions(tmp_path):
    Y, path = small_book(shape=(30, 12)), tmp_path / "grades.csv"
    Y.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig")
    assert repr(rs.fit_sec(rs.read_table(path), k=2)) == repr(rs.fit_sec(Y, k=2))
    with pytest.raises(TypeError, match="read_gradebook"):
        rs.fit_sec(path)


def tall(n_rows):
    return sparse.coo_array(([1, -1, 1], ([0, 1, n_rows - 1], [0, 1, 2])))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rs.fit_sec(tall(10**10), k=1), "10,000,000,000 rows.*Number"),
        (lambda: rs.fit_sec(tall(12_001)), "12,000 items.*Pass k"),
        (lambda: rs.fit_sec(tall(100_001), **PENALTY), "100,000 on a side.*Pass k"),
        (lambda: rs.fit_sec(tall(100_000), k=(500, 1)), "500 eigen-items.*Lower k"),
        (lambda: solve_sec_with_cvxpy(tall(1_000), 1, 1), "limit is 60,000"),
        (lambda: solve_sec_as_in_paper(tall(10_000), 1, 1), "limit is 10,000,000"),
        (lambda: rs.baselines.fit_qmc(tall(10**6)), "limit is 2,000,000"),
    ],
)
def test_work_past_a_limit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("form", ["Int64", "read-only", "sparse signs"])
def test_too_many_answers_are_refused(monkeypatch, form):
    monkeypatch.setattr(cells, "MAX_ANSWERS", 50)
    Y = small_book()
    with pytest.raises(ValueError, match=f"{Y.count().sum()} answers, and the limit is 50"):
        rs.fit_sec(FORMS[form][0](Y))


def test_zeros_that_mean_blank_do_not_count_as_answers(monkeypatch):
    monkeypatch.setattr(cells, "MAX_ANSWERS", 50)
    Y = small_book(missing=0.7)
    assert f"({Y.count().sum()} answers" in repr(rs.fit_sec(signs_of(Y), missing=0, **PENALTY))


def test_a_working_set_past_the_limit_is_refused_and_cross_validation_stays_below_it(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_WEIGHTS", 8 * 40)
    Y = small_book(shape=(40, 20))
    with pytest.raises(ValueError, match="Raise lam, or pass k"):
        rs.fit_sec(Y, lam=0.5, gamma=0, sides="rows")
    for seed in range(4):
        assert (
            0
            < len(rs.fit_sec(Y, sides="rows", intercepts=False, random_state=seed).eigen_rows)
            <= 8
        )
