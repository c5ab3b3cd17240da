"""Published optima, and inputs on which a solver could stall."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist
from sklearn.neighbors import kneighbors_graph

import repsel_nb as rs
from tests.benchmarks.problems import facility_cases, p_median_cases, tsplib_cases


def test_every_p_median_problem_is_proved(real_data):
    found = {
        name: (rs.select(D, k=k, tol=0).lower_bound, optimum)
        for name, D, k, optimum in p_median_cases()
    }
    assert len(found) == 40
    assert [name for name, (bound, optimum) in found.items() if bound != optimum] == []


def test_every_facility_problem_is_proved(real_data):
    cases = list(facility_cases())
    assert len(cases) == 15
    for _, D, opening, optimum in cases:
        found = rs.select(D, lam=1, row_costs=opening, hard=True, tol=0, metric="precomputed")
        assert found.gap == 0
        assert found.objective == pytest.approx(optimum, rel=1e-8)


def test_branching_proves_the_published_values(real_data):
    for _, D, k, best in tsplib_cases(["rl1304"]):
        found = rs.select(D, k=k, tol=0)
        assert found.lower_bound == found.objective == best


def test_every_row_serves_all_but_a_few_targets_for_nothing():
    with pytest.warns(UserWarning, match="similarities"):
        found = rs.select(np.kron(np.eye(100), np.ones((4, 4))), lam=1e-3)
    assert found.converged
    assert found.objective == pytest.approx(1e-3 * 100 / 99, rel=1e-6)


@pytest.mark.parametrize("lam", [3, 20])
def test_a_lattice_in_its_natural_order(lam):
    X = np.indices((24, 24)).reshape(2, -1).T
    assert rs.select(X, lam=lam, metric="euclidean").converged


def test_all_rows_but_one_leave_out_one_of_the_closest_pair():
    X = np.random.default_rng(0).normal(size=(87, 30))
    found = rs.select(X, k=86, metric="euclidean")
    assert found.objective == pytest.approx(pdist(X).min())
    assert found.converged


def test_one_row_with_a_dear_diagonal():
    X = np.random.default_rng(0).normal(size=(90, 5))
    D = cdist(X, X) + 100 * np.eye(90)
    found = rs.select(D, k=1)
    assert found.representatives.tolist() == [D.sum(axis=1).argmin()]
    assert found.gap == 0


def test_random_costs_get_more_work_and_repeat():
    D = np.random.default_rng(0).random((100, 100))
    first, second = rs.select(D, hard=True), rs.select(D, hard=True)
    assert first.gap < 0.01
    assert (first.objective, first.lower_bound) == (second.objective, second.lower_bound)


def test_tied_neighbours_are_not_blended_beside_a_fractional_part():
    cycle = np.array([[0, 1, 9], [9, 0, 1], [1, 9, 0]])  # Its optimum opens each row by a half.
    D = np.full((23, 23), 50.0)
    D[:3, :3], D[3:, 3:] = cycle, np.where(np.kron(np.eye(10), np.ones((2, 2))), 1 - np.eye(20), 50)
    found = rs.select(D, lam=3)
    assert found.objective == pytest.approx(6 + 10 * 4)
    assert len(found.representatives) == 3 + 10


@pytest.mark.parametrize(
    ("n", "least", "factor"), [(100, 1000, 1), (200, 1000, 10), (500, 1000, 100), (500, 0, 5)]
)
def test_the_default_finishes_a_proof_that_is_within_reach(n, least, factor):
    rng = np.random.default_rng(n)
    D, rents = rng.integers(least, least + 1000, (n, n)), rng.integers(least, least + 1000, n)
    found = rs.select(D, lam=factor, row_costs=rents, hard=True, metric="precomputed")
    assert found.verdict == "proved optimal"


@pytest.mark.parametrize(("dimension", "degree"), [(2, 30), (5, 50), (10, 15)])
def test_the_default_ends_on_a_neighbour_graph_with_a_small_gap_and_no_warning(dimension, degree):
    X = np.random.default_rng(0).normal(size=(5000, dimension))
    assert rs.select(kneighbors_graph(X, degree, mode="distance").T).gap < 1e-4


def test_one_of_many_tied_rows_is_proved_best():
    ring = np.abs(np.subtract.outer(np.arange(300), np.arange(300)))
    D = np.sqrt(np.minimum(ring, 300 - ring))
    assert rs.select(D, k=1).verdict == "proved optimal"
