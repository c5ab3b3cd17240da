"""Theorems 1 and 2 and Corollary 1, against their formulas and an independent linear program."""

import math
import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import repsel_nb as rs
from repsel_nb.costs.base import Costs
from repsel_nb.selection import extremes

from .oracles import line, random_matrix

seeds, norms = st.integers(0, 2**32 - 1), st.sampled_from([2, math.inf])


def differences(D):
    """e_i for the rows that differ from the first of smallest sum."""
    sums = D.sum(axis=1)
    e = D - D[np.argmax(sums <= sums.min() + 1e-11)]
    return e[e.any(axis=1)]


def equation_6(D, q):
    e = differences(D)
    if q == math.inf:
        return np.abs(e).sum(axis=1).max(initial=0) / 2
    if (e.sum(axis=1) < 1e-11).any():
        return math.inf
    return math.sqrt(D.shape[1]) / 2 * ((e**2).sum(axis=1) / e.sum(axis=1)).max(initial=0)


def exact_threshold(D, q):
    e, n = differences(D), D.shape[1]
    if not len(e) or equation_6(D, q) == math.inf:
        return equation_6(D, q)
    if q == 2:
        low, high = 0, equation_6(D, 2)
        for _ in range(60):
            lam = (low + high) / 2
            holds = (np.linalg.norm(np.maximum(lam / math.sqrt(n) - e, 0), axis=1) <= lam).all()
            low, high = (low, lam) if holds else (lam, high)
        return high
    v, over = cp.Variable(n, nonneg=True), cp.Variable(e.shape, nonneg=True)  # v = λw
    rules = [over[i] >= v - e[i] for i in range(len(e))] + [cp.sum(over, axis=1) <= cp.sum(v)]
    return cp.Problem(cp.Minimize(cp.sum(v)), rules).solve(solver="HIGHS")


def as_sparse(D):
    stored = np.isfinite(D)
    return sparse.coo_array((D[stored], np.nonzero(stored)), shape=D.shape)


def test_theorem_1_is_false_for_five_points():
    D = line(0, 1, 5, 9, 10)
    found = rs.thresholds(D)
    assert (found.lambda_min, found.lambda_max) == (1, 11.5)
    assert found.lambda_single == pytest.approx(12)
    assert rs.select(D, lam=11.75).objective == pytest.approx(29.5)
    assert repr(found) == "Thresholds(lambda_min=1, lambda_max=11.5, lambda_single=12)"


@pytest.mark.parametrize("unit", [1, 0.1, 1e-9, math.pi * 1e9])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_tie_for_the_smallest_sum_leaves_q_2_no_threshold(unit, dtype):
    D = line(*unit * np.array([0, 1, 3, 4])).astype(dtype)
    found = rs.thresholds(D, q=2)
    assert found.lambda_max == found.lambda_single == math.inf
    with pytest.raises(ValueError, match="Pass lam"):
        rs.select(D, alpha=0.1, q=2)
    assert np.isfinite(rs.lambda_path(D, q=2).lams).all()


def test_equation_9_includes_the_diagonal():
    found = rs.thresholds([[2, 1, 3], [1, 2, 3], [3, 3, 2.9]], groups=[0, 0, 1])
    assert (found.lambda_c, found.lambda_c_global) == pytest.approx((0.1, 0.1))
    assert found.is_partition is True
    assert found.lambda_min == -1


@settings(max_examples=120)
@given(seeds, norms)
def test_upper_thresholds_agree_with_their_definitions(seed, q):
    rng = np.random.default_rng(seed)
    D = random_matrix(rng, *rng.integers(1, rng.choice([8, 60]), size=2))
    found = rs.thresholds(D, q=q, metric="precomputed")
    assert found.lambda_max == pytest.approx(equation_6(D, q), rel=1e-6)
    assert found.lambda_single == pytest.approx(exact_threshold(D, q), rel=1e-6, abs=1e-7)
    assert math.isnan(found.lambda_min)


@settings(max_examples=60)
@given(seeds, norms, st.booleans())
def test_one_representative_begins_at_lambda_single(seed, q, forbid):
    rng = np.random.default_rng(seed)
    D = rng.random((9, 9))
    D[2:][forbid & (rng.random((7, 9)) < 0.3) & ~np.eye(9, dtype=bool)[2:]] = np.inf
    lam = rs.thresholds(as_sparse(D), q=q).lambda_single
    assert len(rs.select(D, lam=1.02 * lam, q=q, tol=1e-9).representatives) == 1
    if q == 2:  # A second row saves too little here for a solve to notice, so test the condition.
        e = differences(D)
        assert np.linalg.norm(np.maximum(0.999 * lam / 3 - e, 0), axis=1).max() > 0.999 * lam
    else:
        assert len(rs.select(D, lam=0.98 * lam, tol=1e-9).representatives) > 1


@settings(max_examples=150)
@given(seeds, st.sampled_from([np.array, as_sparse]))
def test_lower_thresholds_agree_with_their_formulas(seed, container):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(2, 12))
    groups = rng.integers(3, size=n)
    same, own = np.equal.outer(groups, groups), np.eye(n, dtype=bool)
    D = random_matrix(rng, n, n) + rng.choice([0, 200]) * ~same
    D[(rng.random((n, n)) < rng.choice([0, 0.2])) & ~own] = np.inf
    found = rs.thresholds(container(D), groups=groups)
    outside, inside = np.where(same, np.inf, D).min(0), np.where(same, D, -np.inf).max(0)
    assert found.lambda_min == pytest.approx((np.where(own, np.inf, D).min(0) - D[own]).min())
    assert found.lambda_block == pytest.approx((outside - D[own]).min())
    assert found.is_partition == (inside < outside).all()
    if np.isfinite(inside).all():
        assert found.lambda_c == pytest.approx((outside - inside).min())
        assert found.lambda_c_global == pytest.approx(outside.min() - inside.max())
    assert found.lambda_c_global <= found.lambda_c <= found.lambda_block


@settings(max_examples=30)
@given(seeds, norms)
def test_the_guarantees_hold_with_weights(seed, q):
    rng = np.random.default_rng(seed)
    points, groups = rs.datasets.make_two_clusters(10, size=6, random_state=rng)
    options = {"metric": "euclidean", "q": q, "weights": rng.choice([0.05, 1, 4], 12)}
    path = rs.lambda_path(points, lams=[1], **options)
    found = rs.selection.theorems.thresholds_of(path._session, q, groups)
    assert len(rs.select(points, lam=0.98 * found.lambda_min, **options).representatives) == 12
    Z = rs.select(points, lam=0.98 * found.lambda_block, **options).Z.toarray()
    assert not Z[groups[:, None] != groups].any()


@pytest.mark.parametrize("q", [2, math.inf])
def test_alphas_unit_with_options_is_that_of_an_equivalent_matrix(q):
    rng = np.random.default_rng(0)
    D, weights = rng.random((8, 8)), np.array([1, 2, 0, 3, 1, 1, 2, 1])
    D -= D.min(axis=0)

    def unit(matrix, **options):
        return rs.select(matrix, metric="precomputed", alpha=1, q=q, **options).lam

    assert unit(D, weights=weights) == pytest.approx(equation_6(D.repeat(weights, axis=1), q))
    assert unit(D, outlier_cost=0.4) == pytest.approx(equation_6(np.minimum(D, 0.4), q))
    assert unit(D, ban=[0, 3]) == pytest.approx(equation_6(np.delete(D, [0, 3], axis=0), q))
    assert unit(D, keep=[1], row_costs=weights + 1) == pytest.approx(equation_6(D, q))
    capped = np.where(D > 0.6, D[D <= 0.6].max(), D)
    assert unit(np.where(D > 0.6, np.inf, D)) == pytest.approx(equation_6(capped, q))


@pytest.mark.parametrize("q", [2, math.inf])
@pytest.mark.parametrize(("unit", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e6), (1, -50)])
def test_thresholds_follow_the_unit_and_ignore_an_offset(q, unit, offset):
    points, groups = rs.datasets.make_two_clusters(12, size=10)
    plain = rs.thresholds(points, metric="euclidean", q=q, groups=groups)
    moved = rs.thresholds(cdist(points, points) * unit + offset, q=q, groups=groups)
    for name in ("min", "max", "single", "c", "c_global", "block"):
        expected = getattr(plain, f"lambda_{name}")
        assert getattr(moved, f"lambda_{name}") / unit == pytest.approx(expected, rel=1e-6)


def test_degenerate_inputs():
    copies = rs.thresholds(np.zeros((5, 5)))
    assert (copies.lambda_min, copies.lambda_max, copies.lambda_single) == (0, 0, 0)
    assert rs.thresholds([[0]]).lambda_min == math.inf
    assert rs.thresholds(line(0, 0, 5)).lambda_min == 0
    assert rs.thresholds(sparse.csr_array((3, 3))).lambda_single == math.inf
    assert rs.thresholds(line(0, 1, 5), groups=list("abc")).lambda_block == 1


def test_groups_are_aligned_and_checked():
    frame = pd.DataFrame(line(0, 1, 10, 11), list("abcd"), list("abcd"))
    assert rs.thresholds(frame, groups=pd.Series({"c": 1, "a": 0, "d": 1, "b": 0})).lambda_c == 8
    for groups, message in [([0, 1], r"shape \(4,\)"), ([0, None, 1, 1], "position 1")]:
        with pytest.raises(ValueError, match=message):
            rs.thresholds(frame, groups=groups)
    with pytest.raises(ValueError, match="same items"):
        rs.thresholds(frame, groups=[0, 0, 1, 1], metric="precomputed")


def test_a_million_stored_entries_need_no_matrix():
    n = 300_000
    chain = sparse.diags_array([2.0, 2.0], offsets=[-1, 1], shape=(n, n))
    found = rs.thresholds(chain, groups=np.arange(n) // 2)
    assert (found.lambda_min, found.lambda_c, found.lambda_single) == (2, 0, math.inf)


@pytest.mark.parametrize("q", [2, math.inf])
def test_a_large_problem_takes_few_passes_and_defers_lambda_single(monkeypatch, q):
    points, _ = rs.datasets.make_three_clusters()
    expected = rs.thresholds(points, metric="euclidean", q=q)
    passes, loads = [], Costs.loads
    monkeypatch.setattr(Costs, "loads", lambda *given: passes.append(1) or loads(*given))
    monkeypatch.setattr(extremes, "LARGE_PAIRS", 0)
    monkeypatch.setattr(extremes, "SAMPLE_ITEMS", 50)
    found = rs.thresholds(points, metric="euclidean", q=q)
    assert 0 < len(passes) <= 3
    assert "lambda_single=…" in repr(found)
    assert pickle.loads(pickle.dumps(found)).lambda_single == pytest.approx(expected.lambda_single)
