import itertools
import math
import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

import repsel_nb as rs
from repsel_nb.selection import Session, chains, extremes

from .oracles import check_consistent, convex_optimum, line, random_case

L = line(0, 1, 2, 10, 11, 12)
seeds = st.integers(0, 2**32 - 1)
PROGRAMS = [{}, {"q": 2}, {"hard": True}]


def enumerated_plateaus(D):
    """(low, high, rows) of every bounded piece of the 0/1 program's optimal value."""
    best = [
        min((D[list(rows)].min(axis=0).sum(), rows) for rows in itertools.combinations(range(8), k))
        for k in range(1, 9)
    ]
    pieces = []
    for k, (cost, rows) in enumerate(best):
        low = max(((cost - best[m][0]) / (m - k) for m in range(k + 1, 8)), default=0)
        high = min(((best[m][0] - cost) / (k - m) for m in range(k)), default=math.inf)
        if 0 < low < high < math.inf:
            pieces.append((low, high, rows))
    return sorted(pieces, key=lambda piece: piece[0] / piece[1])


@pytest.mark.parametrize("program", PROGRAMS)
def test_the_default_path_runs_from_every_item_to_one(program):
    points, _ = rs.datasets.make_three_clusters(size=15, scattered=4)
    path = rs.lambda_path(points, metric="euclidean", **program)
    assert len(path.lams) == len(path.selections) == 50
    assert (np.diff(path.lams) > 0).all()
    assert (path.counts[0], path.counts[-1]) == (49, 1)
    assert [selection.lam for selection in path.selections] == path.lams.tolist()
    for lam, selection in zip(path.lams[::7], path.selections[::7], strict=True):
        alone = rs.select(points, metric="euclidean", lam=lam, **program)
        assert selection.objective == pytest.approx(alone.objective, rel=2e-4)


@settings(max_examples=60)
@given(seeds, st.sampled_from(PROGRAMS))
def test_every_mix_of_options_has_a_path_and_plateaus(seed, program):
    case, spread = random_case(np.random.default_rng(seed), 7)
    if case.floor == np.inf:
        return
    path, q = rs.lambda_path(case.data, **program, **case.arguments), program.get("q", math.inf)
    for lam, selection in zip(path.lams, path.selections, strict=True):
        check_consistent(case, selection, lam, q)
    first = path.selections[0]  # At the low end, every target has its cheapest row.
    assert first.objective - first.lam * first.penalty == pytest.approx(
        case.floor, abs=1e-5 * spread
    )
    assert path.thresholds.lambda_max >= 0
    if "hard" not in program:
        optimum = convex_optimum(case, path.lams[25], q)
        assert path.selections[25].objective == pytest.approx(optimum, rel=1e-5, abs=1e-5 * spread)
    plateaus = sorted(path.plateaus, key=lambda plateau: plateau.low)
    assert all(a.high <= b.low * (1 + 1e-9) for a, b in itertools.pairwise(plateaus))


@settings(max_examples=40)
@given(seeds)
def test_plateaus_of_the_binary_program_agree_with_enumeration(seed):
    D = np.random.default_rng(seed).random((8, 11))
    found = rs.lambda_path(D, metric="precomputed", hard=True).plateaus
    expected = enumerated_plateaus(D)
    assert [tuple(plateau.representatives) for plateau in found] == [p[2] for p in expected]
    assert np.allclose([(p.low, p.high) for p in found], [p[:2] for p in expected], rtol=1e-7)
    assert all(plateau.exact for plateau in found)


@settings(max_examples=12)
@given(seeds, st.sampled_from([(1, 0), (1e-9, 0), (1e9, 0), (1, 1000)]))
def test_the_set_changes_at_the_ends_of_an_exact_plateau(seed, change):
    D = np.random.default_rng(seed).random((12, 12))
    unit, offset = change
    plateaus = rs.lambda_path(D * unit + offset).plateaus
    assert plateaus

    def chosen(lam):
        return rs.select(D, lam=lam / unit, tol=1e-10).representatives.tolist()

    for plateau in plateaus:
        rows, step = plateau.representatives.tolist(), (plateau.high - plateau.low) / 1000
        assert plateau.exact
        assert chosen(plateau.low + step) == rows == chosen(plateau.high - step)
        assert chosen(plateau.low - step) != rows != chosen(plateau.high + step)


def test_a_plateau_reaches_beyond_the_given_lams():
    path = rs.lambda_path(L, lams=[8, 4])
    assert path.lams.tolist() == [4, 8]
    (plateau,) = path.plateaus
    assert (plateau.low, plateau.high) == pytest.approx((1, 26))
    assert plateau.representatives.tolist() == [1, 4]
    assert repr(plateau) == "Plateau(2 representatives for lam in exactly [1, 26])"


def test_plateaus_for_q_2_hold_but_are_not_exact():
    points, _ = rs.datasets.make_two_clusters(20, size=7)
    plateau = rs.lambda_path(points, metric="euclidean", q=2).plateaus[0]
    assert not plateau.exact
    # Near its end a row's share, and so what it saves, is too small for the default tolerance.
    for lam in np.geomspace(plateau.low * 1.01, plateau.high / 1.01, 5):
        found = rs.select(points, metric="euclidean", q=2, lam=lam, tol=1e-10)
        assert np.array_equal(found.representatives, plateau.representatives)


@pytest.mark.parametrize("program", PROGRAMS)
@pytest.mark.parametrize("D", [[[0]], np.zeros((4, 4)), 1 - np.eye(4), sparse.csr_array((3, 3))])
def test_degenerate_inputs_have_no_plateau(D, program):
    path = rs.lambda_path(D, **program)
    assert np.isfinite(path.lams).all()
    assert path.plateaus == []


@pytest.mark.parametrize(
    ("options", "fewest"),
    [
        ({"keep": [0, 1]}, 2),
        ({"outlier_cost": 500}, 0),
        ({"ban": [2, 3]}, 1),
        ({"row_costs": [0.1, 5, 5, 5, 5, 0.1]}, 1),
        ({"weights": [1000, 1, 1, 1, 1, 999]}, 1),
    ],
)
def test_with_options_the_path_still_ends_at_the_fewest_rows(options, fewest):
    counts = rs.lambda_path(L, **options).counts
    assert counts[-1] == fewest < counts[-12]


def test_a_huge_number_for_a_forbidden_pair_does_not_hide_the_low_end():
    assert rs.lambda_path(np.where(L > 10, 1e13, L)).counts[0] == 6


def test_a_large_problem_takes_its_range_from_a_sample(monkeypatch):
    points, _ = rs.datasets.make_three_clusters(size=120)
    single = rs.thresholds(points, metric="euclidean").lambda_single
    monkeypatch.setattr(extremes, "LARGE_PAIRS", 0)
    monkeypatch.setattr(extremes, "SAMPLE_ITEMS", 150)
    assert single < extremes.lam_range(Session.of(points, "euclidean"), math.inf)[1] < 2 * single
    path = rs.lambda_path(cdist(points, points))
    assert len(path.lams) == 12
    assert path.counts[-1] == 1
    assert len(path.plateaus[0].representatives) == 3


def test_a_time_limit_covers_the_whole_path_and_warns_once():
    points = np.random.default_rng(0).random((500, 2))
    with pytest.warns(rs.ConvergenceWarning) as caught:
        path = rs.lambda_path(points, metric="euclidean", time_limit=1e-6)
    assert len(caught) == 1
    assert all(found.lower_bound <= found.objective for found in path.selections)


def test_a_path_prints_tabulates_and_pickles():
    path = pickle.loads(pickle.dumps(rs.lambda_path(L, lams=[0.5, 5, 100])))
    assert repr(path) == "Path of 3 values of lam from 0.5 to 100: 6 to 1 representatives"
    assert path.to_frame()["objective"].tolist() == pytest.approx([3, 14, 130])
    assert "<table" in path._repr_html_()
    assert path.plateaus[0].high == pytest.approx(26)


@pytest.mark.parametrize("lams", [[], 3, [[1, 2]], [1, 0], [1, math.nan], ["1"], [math.inf]])
def test_bad_lams_are_refused(lams):
    with pytest.raises(ValueError, match="lams"):
        rs.lambda_path(L, lams=lams)


def test_chains_side_by_side_give_true_answers_whatever_the_cores(monkeypatch):
    X = np.random.default_rng(0).random((120, 2))
    one_chain = rs.lambda_path(X, metric="euclidean").to_frame()
    monkeypatch.setattr(chains, "LEAST_TARGETS", 0)
    frames = []
    for cores in (1, 4):
        monkeypatch.setattr(chains, "core_count", lambda cores=cores: cores)
        frames.append(rs.lambda_path(X, metric="euclidean").to_frame())
    assert frames[0].equals(frames[1])
    np.testing.assert_allclose(frames[0].objective, one_chain.objective, rtol=2e-6)
