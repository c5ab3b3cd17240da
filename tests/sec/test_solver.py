"""The mathematics of problem (P), against cvxpy, the paper's algorithm and known answers."""

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import repsel_nb as rs
from repsel_nb.baselines.sec_as_printed import (
    project_by_admm,
    solve_sec_as_in_paper,
    solve_sec_with_cvxpy,
)
from repsel_nb.inputs.responses import check_responses
from repsel_nb.sec import SECSession, products, solver
from repsel_nb.sec.model import Model
from repsel_nb.sec.penalty import dual_scale, proximal_step

from .books import books, models, objective_of, penalties, signs_of, small_book


def dense_table(responses):
    return products.DenseTable(responses.to_dense())


@pytest.mark.parametrize("sides", ["both", "rows", "columns"])
@pytest.mark.parametrize(("lam", "gamma"), [(1.5, 0.3), (2.0, 0.0), (0.0, 1.0)])
def test_three_solvers_agree(sides, lam, gamma):
    Y = small_book()
    ours = rs.fit_sec(Y, lam=lam, gamma=gamma, sides=sides, tol=1e-10)
    assert ours.A.nnz + ours.B.nnz > 0
    stated = solve_sec_with_cvxpy(Y, lam, gamma, sides=sides)
    printed = solve_sec_as_in_paper(Y, lam, gamma, sides=sides, n_steps=400)
    for reference in (stated, printed):
        assert ours.objective == pytest.approx(reference.objective, rel=1e-6)
        if lam:  # Without the group norm, the weights need not be unique.
            assert_allclose(ours.A.toarray(), reference.A, atol=5e-3)
            assert_allclose(ours.B.toarray(), reference.B, atol=5e-3)


@settings(max_examples=40)
@given(books(), models, penalties, st.sampled_from([0.3, 1e-2, 1e-6]))
def test_the_optimum_lies_between_bound_and_objective(Y, model, penalty, tol):
    fit = rs.fit_sec(Y, **model, **penalty, tol=tol)
    optimum = solve_sec_with_cvxpy(Y, **penalty, **model).objective
    assert fit.lower_bound - 1e-6 <= optimum <= fit.objective + 1e-6
    assert fit.gap <= tol


@given(books(), models, penalties)
def test_weights_are_feasible_and_have_the_stated_objective(Y, model, penalty):
    fit = rs.fit_sec(Y, **model, **penalty)
    assert fit.objective == pytest.approx(objective_of(fit, Y), rel=1e-10)
    for X, eigen in ((fit.A, fit.eigen_rows), (fit.B, fit.eigen_columns)):
        assert (X.data > 0).all()
        assert not X.diagonal().any()
        assert eigen.tolist() == np.flatnonzero(X.sum(axis=0)).tolist()


@settings(max_examples=40)
@given(books(), penalties, st.booleans())
def test_transposing_reordering_and_swapping_right_for_wrong_change_nothing(Y, penalty, intercepts):
    def optimum(Y, sides):
        return rs.fit_sec(Y, **penalty, sides=sides, intercepts=intercepts).objective

    expected = pytest.approx(optimum(Y, "rows"), rel=2e-6)
    assert optimum(Y.T, "columns") == expected
    assert optimum(Y[::-1, ::-1], "rows") == expected
    assert optimum(1 - Y, "rows") == expected


@given(st.integers(0, 2**32), st.integers(1, 9), st.floats(0, 3), st.floats(0, 1))
def test_closed_form_projection_equals_admm(seed, n, lam, gamma):
    Z = 2 * np.random.default_rng(seed).normal(size=(n, n))
    closed_form, move, zeros = np.zeros((3, n, n))
    proximal_step(zeros, zeros, Z.T.copy(), np.arange(n), 0.0, 1.0, lam, gamma, closed_form, move)
    assert_allclose(closed_form.T, project_by_admm(Z, lam, gamma, tol=1e-10), atol=1e-7)


@given(st.integers(0, 2**32), st.floats(0.01, 3), st.floats(0, 1))
def test_dual_scale_is_the_largest_feasible_one(seed, lam, gamma):
    pull = 2 * np.random.default_rng(seed).normal(size=(6, 6))
    t = dual_scale(pull, np.arange(6), lam, gamma, 1.0, np.empty(6))
    assert not pull.diagonal().any()
    load = np.linalg.norm(np.maximum(t * pull - gamma, 0), axis=1).max()
    assert load <= lam
    assert t == 1 or load == pytest.approx(lam, rel=1e-6)


def test_two_identical_questions_have_the_weight_worked_out_by_hand():
    # Each weight w minimises n log(1 + exp(-w)) + (λ + γ) w, so exp(w) = n / (λ + γ) - 1.
    Y = np.repeat([[1], [0]] * 5, 2, axis=1)
    fit = rs.fit_sec(Y, lam=1.5, gamma=0.5, sides="columns", tol=1e-12)
    assert_allclose(fit.B.toarray(), np.log(4) * (1 - np.eye(2)), atol=1e-5)


@pytest.mark.parametrize("intercepts", [False, True])
@pytest.mark.parametrize("gamma", [0.0, 0.8])
def test_no_eigen_item_exactly_from_the_top_of_the_range(intercepts, gamma):
    session = SECSession(small_book(), intercepts=intercepts, tol=1e-10)
    _, top = session.lam_range(gamma)
    at, below = (session.fit(lam=share * top, gamma=gamma) for share in (1, 0.99))
    assert at.A.nnz == at.B.nnz == 0
    assert below.A.nnz + below.B.nnz > 0


def test_a_heavy_penalty_leaves_a_coin_toss_for_each_answer():
    Y = small_book()
    fit = rs.fit_sec(Y, lam=1e300, gamma=0)
    assert fit.objective == pytest.approx(Y.count().sum() * np.log(2))
    assert_allclose(fit.predict_proba(), 0.5)


def test_with_k_the_bound_is_for_the_chosen_columns():
    Y = small_book(shape=(20, 9))
    fit, signs = rs.fit_sec(Y, k=2, sides="columns", intercepts=False), signs_of(Y)
    W = cp.Variable((2, 9), nonneg=True)
    loss = cp.logistic(-cp.multiply(signs, signs[:, fit.eigen_columns] @ W)[signs != 0])
    cost = cp.sum(loss) + fit.lam * cp.sum(cp.norm(W, axis=1)) + fit.gamma * cp.sum(W)
    optimum = cp.Problem(cp.Minimize(cost), [W[[0, 1], fit.eigen_columns] == 0]).solve(cp.CLARABEL)
    assert fit.lower_bound - 1e-6 <= optimum <= fit.objective + 1e-6
    assert fit.objective == pytest.approx(objective_of(fit, Y))


@settings(max_examples=40)
@given(books(), st.sampled_from([(0,), (1,), (0, 1)]), st.booleans(), penalties)
def test_sparse_and_dense_layouts_agree(Y, axes, intercepts, penalty):
    responses = check_responses(Y)
    dense, listed = (
        solver.solve(layout(responses), Model(axes, intercepts), **penalty, tol=1e-8)
        for layout in (dense_table, products.SparseTable)
    )
    assert listed.objective == pytest.approx(dense.objective, rel=2e-8)


@pytest.mark.parametrize("layout", [dense_table, products.SparseTable])
@pytest.mark.parametrize("axis", [0, 1])
def test_products_equal_the_matrix_formulas_in_batches_of_any_size(layout, axis):
    responses, rng = check_responses(small_book(shape=(40, 7))), np.random.default_rng(0)
    table, Y = layout(responses), responses.to_dense()
    table.batch = 2
    cells = np.full(Y.shape, True) if layout is dense_table else Y != 0
    n, items, T = Y.shape[axis], np.array([4, 0, 5]), Y * rng.random(Y.shape)
    weights, margins, pull = rng.random((3, n)), np.empty(cells.sum()), np.empty((3, n))

    table.products(axis, items).explain(weights, margins)
    assert_allclose(margins, (Y[:, items] @ weights if axis else weights.T @ Y[items])[cells])
    table.products(axis, items).correlate(T[cells], pull)
    everyone = Y.T @ T if axis else Y @ T.T
    assert_allclose(pull, everyone[items])
    assert (table.load_ceilings(axis, T[cells]) >= np.linalg.norm(everyone, axis=1) - 1e-12).all()


@pytest.mark.parametrize("tol", [1e-3, 1e-6, 1e-10])
@pytest.mark.parametrize("intercepts", [False, True])
def test_steps_in_single_precision_end_in_a_proof_in_double(monkeypatch, tol, intercepts):
    Y, request = small_book(shape=(50, 60)), {"lam": 4, "gamma": 0.3, "intercepts": intercepts}
    fit = rs.fit_sec(Y, **request, tol=tol)
    assert fit.objective == pytest.approx(objective_of(fit, Y), rel=1e-12)
    assert fit.gap <= tol
    monkeypatch.setattr(products, "_ROUGH_FROM", np.inf)
    exact = rs.fit_sec(Y, **request, tol=1e-12)
    assert fit.lower_bound <= exact.objective
    assert exact.lower_bound <= fit.objective


@pytest.mark.parametrize("copies", [1, 10])
@pytest.mark.parametrize("model", [{}, {"sides": "rows"}, {"intercepts": True}])
def test_a_sharper_dual_point_saves_steps_and_is_still_a_bound(monkeypatch, copies, model):
    Y = np.tile(small_book(shape=(60, 60 // copies)), copies)
    fit = rs.fit_sec(Y, lam=5, gamma=0.2, **model)
    monkeypatch.setattr(solver, "can_sharpen", lambda *_: False)
    assert fit.solution.steps < rs.fit_sec(Y, lam=5, gamma=0.2, **model).solution.steps
    optimum = rs.fit_sec(Y, lam=5, gamma=0.2, **model, tol=1e-11).objective
    assert fit.lower_bound <= optimum <= fit.objective <= fit.lower_bound * (1 + 1.1e-6)


def test_a_sharper_dual_point_holds_for_listed_cells_too():
    responses, model = check_responses(small_book(shape=(60, 60))), Model((0, 1), True)
    listed = solver.solve(products.SparseTable(responses), model, 5, 0.2, 1e-6)
    optimum = solver.solve(dense_table(responses), model, 5, 0.2, 1e-11).objective
    assert listed.lower_bound <= optimum <= listed.objective


def test_a_fit_cut_short_warns_and_its_bound_still_holds(monkeypatch):
    Y = small_book()
    optimum = rs.fit_sec(Y, lam=0.2, gamma=0).objective
    monkeypatch.setattr(solver, "MAX_STEPS", 8)
    with pytest.warns(rs.ConvergenceWarning, match="gap of") as caught:
        fit = rs.fit_sec(Y, lam=0.2, gamma=0)
    assert caught[0].filename == __file__
    assert not fit.converged
    assert "not converged" in repr(fit)
    assert 0 < fit.lower_bound < optimum < fit.objective


def test_warm_starts_agree_with_cold_ones():
    Y = small_book(shape=(30, 20))
    session = SECSession(Y, intercepts=True)
    for lam, gamma in [(1, 0), (6, 0.2), (0.3, 1), (100, 0), (2, 0)]:
        cold = rs.fit_sec(Y, lam=lam, gamma=gamma, intercepts=True)
        warm = session.fit(lam=lam, gamma=gamma)
        assert warm.objective == pytest.approx(cold.objective, rel=2e-6)
    assert session.fit(lam=2, gamma=0) is warm
