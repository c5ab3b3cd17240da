"""Fits that run out of time, or that run a slice at a time. The clock ticks once per look."""

import time
from itertools import count
from unittest.mock import Mock

import pytest
from numpy.testing import assert_array_equal

import repsel_nb as rs
from repsel_nb.sec import SECSession, blocks, open_session

from .books import objective_of, small_book

REQUESTS = [{}, {"gamma": 0.5}, {"lam": 1, "gamma": 0.1}, {"k": 3}]


@pytest.fixture
def ticking(monkeypatch):
    monkeypatch.setattr(time, "perf_counter", map(float, count()).__next__)


@pytest.mark.parametrize("request_", REQUESTS)
@pytest.mark.parametrize("limit", [0, 8])
@pytest.mark.parametrize("shape", [(30, 20), (60, 50)])
def test_a_time_limit_gives_a_fit_whose_bound_holds(ticking, request_, limit, shape):
    Y = small_book(shape=shape)
    with pytest.warns(rs.ConvergenceWarning, match=f"time_limit={limit}"):
        fit = rs.fit_sec(Y, time_limit=limit, **request_)
    assert not fit.converged
    assert fit.objective == pytest.approx(objective_of(fit, Y), rel=1e-10)
    assert ("Time ran out" in repr(fit)) == ("lam" not in request_)
    if not fit.k:
        optimum = rs.fit_sec(Y, lam=fit.lam, gamma=fit.gamma, intercepts=not request_)
        assert fit.lower_bound <= optimum.objective


@pytest.mark.parametrize("request_", REQUESTS)
def test_a_generous_limit_changes_nothing(request_):
    Y = small_book(shape=(30, 20))
    assert repr(rs.fit_sec(Y, time_limit=1e6, **request_)) == repr(rs.fit_sec(Y, **request_))


@pytest.mark.parametrize("request_", REQUESTS)
def test_slices_end_in_the_fit_of_one_call(ticking, request_):
    Y = small_book(shape=(30, 20))
    session, arguments = open_session(Y, **request_)
    fitting, statuses = session.begin(**arguments), []
    while not fitting.is_done:
        statuses.append(fitting.status)
        fit = fitting.advance(10)
    assert len(statuses) > 2
    assert statuses[1].startswith("Fitting, gap" if {"k", "lam"} & {*request_} else "Cross-valid")
    assert repr(fit) == repr(rs.fit_sec(Y, **request_))
    assert session.fit(**arguments) is fit


@pytest.mark.parametrize("request_", REQUESTS)
def test_slices_go_on_after_an_interrupt(ticking, monkeypatch, request_):
    Y = small_book(shape=(30, 20))
    session, arguments = open_session(Y, **request_)
    fitting = session.begin(**arguments)
    fitting.advance(3)
    with monkeypatch.context() as patch:
        patch.setattr(blocks, "proximal_step", Mock(side_effect=KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            fitting.advance(1e6)
    assert repr(fitting.advance(1e6)) == repr(rs.fit_sec(Y, **request_))


def test_an_unfinished_fit_is_not_remembered(ticking):
    session = SECSession(small_book(shape=(30, 20)))
    assert not session.begin(lam=1, gamma=0).advance(2).converged
    assert session.fit(lam=1, gamma=0).converged


def test_a_session_of_a_fit_has_its_settings():
    fit = rs.fit_sec(small_book(), k=3, sides="questions", keep=["Q1", "Q2"], ban="Q3")
    session = SECSession.of(fit)
    assert session.k_range(1) == (2, 8)
    assert_array_equal(session.fit(k=3).B.toarray(), fit.B.toarray())
