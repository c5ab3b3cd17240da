"""Random mixes of every option, against enumeration and cvxpy."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import repsel_nb as rs

from .oracles import check_consistent, convex_optimum, enumerated, random_case, random_matrix

seeds = st.integers(0, 2**32 - 1)


def random_lam(rng, spread):
    return float(rng.choice([1, 2, spread * 10 ** rng.uniform(-2, 1)], p=[0.15, 0.15, 0.7]))


def check_convex(seed, q, size=14, solver="auto"):
    rng = np.random.default_rng(seed)
    case, spread = random_case(rng, size)
    lam = random_lam(rng, spread)
    if case.floor == np.inf:
        with pytest.raises(ValueError, match="No permitted row"):
            rs.select(case.data, lam=lam, q=q, **case.arguments)
        return
    selection = rs.select(case.data, lam=lam, q=q, solver=solver, **case.arguments)
    check_consistent(case, selection, lam, q)
    optimum = convex_optimum(case, lam, q)
    error = 2e-6 * (abs(optimum) + spread) if q == 2 else 1e-8 * (abs(optimum) + spread)
    assert selection.converged
    assert selection.lower_bound <= optimum + error
    assert selection.objective >= optimum - error


def check_binary(seed, with_k, size=9, solver="auto"):
    rng = np.random.default_rng(seed)
    case, spread = random_case(rng, size, with_k)
    k = int(rng.integers(1, len(case.D) + 1) ** rng.choice([0.5, 1])) if with_k else None
    lam = 0.0 if with_k else random_lam(rng, spread)
    arguments = case.arguments | ({"k": k} if with_k else {"lam": lam, "hard": True})
    optimum = enumerated(case, lam, k)
    if optimum == np.inf:
        with pytest.raises(ValueError, match=r"infeasible|impossible|No permitted row"):
            rs.select(case.data, **arguments)
        return
    selection = rs.select(case.data, tol=0, solver=solver, **arguments)
    check_consistent(case, selection, lam, math.inf)
    assert selection.objective == pytest.approx(optimum, rel=1e-9, abs=1e-9)
    assert selection.gap == 0
    assert not selection.is_fractional
    assert k in (None, len(selection.representatives))


@settings(max_examples=150)
@given(seeds, st.sampled_from([2, math.inf]))
def test_convex_program_agrees_with_cvxpy(seed, q):
    check_convex(seed, q)


@settings(max_examples=400)
@given(seeds, st.booleans())
def test_binary_programs_agree_with_enumeration(seed, with_k):
    check_binary(seed, with_k)


@settings(max_examples=30)
@given(seeds, st.sampled_from([2, math.inf]))
def test_printed_convex_program_agrees(seed, q):
    check_convex(seed, q, solver="cvxpy")


@settings(max_examples=30)
@given(seeds, st.booleans())
def test_printed_binary_program_agrees(seed, with_k):
    check_binary(seed, with_k, solver="cvxpy")


@settings(max_examples=60)
@given(seeds, st.sampled_from([2, math.inf]), st.sampled_from([(1e-9, 0), (1e9, 0), (1, 2**20)]))
def test_scale_and_shift_change_nothing(seed, q, change):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(1, 16))
    D = np.round(random_matrix(rng, n, n) * 1024) / 1024  # so that the shift is exact
    lam, (scale, shift) = random_lam(rng, np.ptp(D) or 1.0), change
    printed = rs.select(D, lam=lam, q=q, metric="precomputed", solver="cvxpy")
    ours = rs.select(D * scale + shift, lam=lam * scale, q=q, metric="precomputed")
    assert ours.converged
    restored = (ours.objective - n * shift) / scale
    assert restored == pytest.approx(printed.objective, abs=3e-6 * (n * np.ptp(D) + lam * n))


@settings(max_examples=25)
@given(seeds, st.booleans())
def test_branching_agrees_with_an_integer_programming_solver(seed, with_k):
    rng = np.random.default_rng(seed)
    D = rng.random((22, 26))  # Random costs leave the relaxation a real gap.
    D = np.round(100 * D) if rng.random() < 0.5 else D
    size = {"k": int(rng.integers(2, 6))} if with_k else {"lam": D.max(), "hard": True}
    printed = rs.select(D, metric="precomputed", solver="cvxpy", tol=1e-9, **size)
    ours = rs.select(D, metric="precomputed", tol=0, **size)
    assert ours.gap == 0
    assert ours.objective == pytest.approx(printed.objective)
    rough = rs.select(D, metric="precomputed", tol=0.03, **size)
    assert rough.lower_bound <= printed.objective + 1e-9 <= rough.objective + 2e-9
