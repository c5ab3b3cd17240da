"""Calls from threads and worker processes give the answers of a lone call."""

import multiprocessing
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import repsel_nb as rs
from tests.stress.jobs import DISTANCES, GRADES, JOBS, POINTS, run

PATIENCE = 90  # Seconds until a worker counts as hung.


@pytest.fixture(scope="module")
def expected():
    return [pytest.approx(run(name), rel=1e-9) for name in JOBS]


@pytest.fixture
def pool():
    """Threads that take turns far more often than usual."""
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as threads:
        yield threads
    sys.setswitchinterval(interval)


def test_threads_get_the_same_answers_and_give_blas_its_threads_back(expected, pool):
    with threadpool_limits(2):
        before = threadpool_info()
        found = list(pool.map(run, [name for name in JOBS for _ in range(3)]))
        assert threadpool_info() == before
    assert found[0::3] == found[1::3] == found[2::3] == expected


def test_threads_leave_our_warnings_audible(pool):
    def call(_):
        rs.baselines.affinity_propagation(POINTS[:8], 2, metric="cityblock", max_runs=1)

    with warnings.catch_warnings(action="error", category=rs.ConvergenceWarning):
        list(pool.map(call, range(200)))
        with pytest.raises(rs.ConvergenceWarning):
            warnings.warn("Stopped early.", rs.ConvergenceWarning, stacklevel=1)


def test_threads_share_results_that_are_completed_on_first_use(pool):
    def read(path, fit):
        ends = [(plateau.low, plateau.high) for plateau in path.plateaus]
        return [*sum(ends, ()), path.thresholds.lambda_single, fit.B.sum()]

    def results():
        return rs.lambda_path(DISTANCES[:25, :25]), rs.fit_sec(GRADES, k=3)

    alone, shared = read(*results()), results()
    for reading in [pool.submit(read, *shared) for _ in range(4)]:
        assert reading.result() == pytest.approx(alone)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize(
    "method", [m for m in ("fork", "spawn") if m in multiprocessing.get_all_start_methods()]
)
def test_workers_get_the_same_answers_after_the_parent_has_solved(expected, method):
    choose = partial(rs.select, k=4, metric="euclidean")
    with multiprocessing.get_context(method).Pool(2) as workers:
        assert workers.map_async(run, JOBS).get(PATIENCE) == expected
        selection = workers.apply_async(choose, [POINTS]).get(PATIENCE)
    assert selection.predict(POINTS).tolist() == choose(POINTS).labels.tolist()
