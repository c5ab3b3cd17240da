"""SEC among threads, processes and clusters, and when it is interrupted or pickled."""

import os
import pickle
import signal
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import repsel_nb as rs
from repsel_nb.baselines import compare_predictions, fit_qmc, fit_rasch
from repsel_nb.sec import SECSession, blocks, choice, solver, validation

from .books import small_book

REQUESTS = [{"k": 2}, {"k": 3}, {"lam": 2, "gamma": 0.1}, {"lam": 0.5, "gamma": 0}, {"gamma": 1}]


def test_threads_get_the_answers_of_one_thread():
    Y = small_book(shape=(30, 20))
    fit_sec = partial(rs.fit_sec, intercepts=True)
    expected = [fit_sec(Y, **request).objective for request in REQUESTS] * 2
    session = SECSession(Y, intercepts=True)
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(lambda request: fit_sec(Y, **request).objective, REQUESTS * 2))
        shared = list(pool.map(lambda request: session.fit(**request).objective, REQUESTS * 2))
    assert apart == pytest.approx(expected, rel=1e-12)
    assert shared == pytest.approx(expected, rel=2e-6)


@pytest.mark.parametrize("method", [rs.fit_sec, fit_qmc, fit_rasch])
def test_results_survive_pickling(method):
    fit = method(small_book())
    restored = pickle.loads(pickle.dumps(fit))
    assert repr(restored) == repr(fit)
    assert_frame_equal(restored.predict_proba(), fit.predict_proba())


def test_a_pickled_fit_keeps_its_weights_and_tables():
    fit = rs.fit_sec(small_book(), k=2)
    B = fit.B.toarray()  # Cached from here on.
    restored = pickle.loads(pickle.dumps(fit))
    assert_array_equal(restored.B.toarray(), B)
    assert_frame_equal(restored.to_frame("rows"), fit.to_frame("rows"))


@pytest.mark.parametrize(
    ("module", "name"),
    [(choice, "Budget"), (solver, "log_loss"), (blocks, "proximal_step")],
)
def test_a_session_is_unharmed_by_an_interrupt(monkeypatch, module, name):
    Y = small_book(shape=(30, 20))
    session = SECSession(Y, intercepts=True)
    with monkeypatch.context() as patch:
        patch.setattr(module, name, lambda *_: signal.raise_signal(signal.SIGINT))
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        try:
            with pytest.raises(KeyboardInterrupt):
                session.fit(k=3)
        finally:
            signal.signal(signal.SIGINT, previous)
    assert session.fit(k=3).objective == rs.fit_sec(Y, k=3).objective


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **options) as cluster, Client(cluster) as client:
        yield client


def test_a_cluster_shares_the_folds_and_gets_each_array_once_a_stage(client, monkeypatch):
    Y, sent, scatter = small_book(shape=(60, 30)), [], client.scatter

    def record(data, **options):
        sent.append(data)
        return scatter(data, **options)

    monkeypatch.setattr(client, "scatter", record)
    with joblib.parallel_config(backend="dask"):
        spread = rs.fit_sec(Y)
    assert repr(spread) == repr(rs.fit_sec(Y))
    # The answers' rows, columns, signs and folds, for the first fold and for the other four.
    assert [np.shape(array) for array in sent] == [(Y.count().sum(),)] * 8
    assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())


def test_the_protocol_gives_the_same_table_on_a_cluster(client):
    arguments = small_book(shape=(30, 12)), ["SEC, columns only", "Rasch"]
    with joblib.parallel_config(backend="dask"):
        spread = compare_predictions(*arguments, n_trials=2)
    assert_frame_equal(spread, compare_predictions(*arguments, n_trials=2))


def test_the_answer_is_the_same_when_a_worker_dies_midway(client, monkeypatch):
    Y, killed = small_book(shape=(60, 30)), []
    expected, sent, scatter = repr(rs.fit_sec(Y)), [], client.scatter

    async def record(array, **options):
        sent.append(future := await scatter(array, **options))
        return future

    def kill_a_worker(results, **options):
        for result in results:
            # Dask cannot recover an array that only the dead worker held, or was about to get.
            # So wait until both hold the four arrays of the second and last stage.
            holders = client.who_has(sent[4:]).values() if len(sent) == 8 else [()]
            if not killed and all(len(workers) == 2 for workers in holders):
                killed.append(min(client.run(os.getpid).values()))
                os.kill(killed[0], signal.SIGTERM)
            yield result

    monkeypatch.setattr(client, "scatter", record)
    monkeypatch.setattr(validation, "progress", kill_a_worker)
    with joblib.parallel_config(backend="dask"):
        assert repr(rs.fit_sec(Y)) == expected
    assert killed
