"""One fit under way: first its eigen-items or its penalties are chosen, then (P) is solved."""

import math
import time
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..reporting import progress
from .blocks import TooManyWeightsError
from .choice import Clusters
from .products import blas_threads_for
from .result import SECFit
from .solver import Solver
from .tuning import lam_for_chosen, search_penalties
from .validation import CrossValidation

if TYPE_CHECKING:
    from .session import SECSession

_CHOOSING_SHARE = 0.7  # Of the time at hand. The rest is for (P), at the best choice so far.
_SECONDS_PER_REPORT = 0.2
_HEAVIER = 1.5  # The factor on a cross-validated λ whose fit does not go into memory.


class Request(NamedTuple):
    lam: float | None
    gamma: float | None
    counts: tuple[int, ...] | None  # k, for each axis in use


class Fitting:
    """A fit that can be run a slice of time after another. To stop it, ask for no more.

    Attributes
    ----------
    is_done : bool
        Whether more time would change nothing.
    is_late : bool
        Whether the session's `time_limit` ended it.
    """

    def __init__(self, session: "SECSession", request: Request) -> None:
        self._session, self._request = session, request
        self._seconds_left = math.inf if session.time_limit is None else session.time_limit
        self._fit = session.recall(request)
        self._is_new = self._fit is None
        self._clusters: dict[int, Clusters] = {}
        self._search: CrossValidation | None = None
        self._solver: Solver | None = None
        self._penalties = 0.0, 0.0
        self._is_chosen = False
        self.is_done = self.is_late = False

    @property
    def status(self) -> str:
        """What it is doing, in a few words."""
        if self._solver and self._is_chosen:
            return f"Fitting, gap {self._solver.gap:.0e}"
        if self._request.counts:
            return "Choosing eigen-items"
        return "Cross-validating" if None in self._request[:2] else "Fitting"

    def advance(self, seconds: float) -> SECFit:
        """Work for about this long, and return the best fit so far."""
        if self._fit is None or (self._is_new and not self.is_done):
            try:
                self._fit = self._work(seconds)
            except BaseException:  # An interrupt ends the generators, so a later slice starts anew.
                self._search, self._solver, self._is_chosen = None, None, False
                raise
        else:
            self.is_done = True
        if self.is_done and not self.is_late:
            self._session.remember(self._request, self._fit)
        return self._fit

    def _work(self, seconds: float) -> SECFit:
        started, is_last = time.perf_counter(), seconds >= self._seconds_left
        seconds = min(seconds, self._seconds_left)
        with blas_threads_for(self._session.table.signs.size):
            if not self._is_chosen:
                self._choose(started, seconds)
            fit, is_solved = self._solve(started + seconds)
        self._seconds_left -= time.perf_counter() - started
        self.is_done = is_solved and self._is_chosen
        if not self.is_done and (is_last or self._seconds_left <= 0):
            self.is_done = self.is_late = True
        return fit

    def _choose(self, started: float, seconds: float) -> None:
        """Settle the eigen-items or the penalties as far as time allows, and set the solver."""
        session, (lam, gamma, counts) = self._session, self._request
        self._is_chosen = True
        if counts:
            # A search for items has a fixed budget and cannot resume, so no slice cuts it short.
            deadline = started + _CHOOSING_SHARE * self._seconds_left
            for axis, count in zip(session.model.axes, counts, strict=True):
                self._clusters[axis] = session.choose(axis, count, deadline)
            self._is_chosen = time.perf_counter() < deadline
            lam = lam_for_chosen(session.responses, self._chosen_items())
        elif lam is None or gamma is None:
            self._search = self._search or search_penalties(
                session.responses,
                session.table,
                session.model,
                session.base,
                lam,
                gamma,
                session.seed,
            )
            self._search.run(started + _CHOOSING_SHARE * seconds)
            self._is_chosen, (lam, gamma) = self._search.is_done, self._search.best
        assert gamma is not None
        if counts or self._solver is None or (lam, gamma) != self._penalties:
            self._set_solver(lam, gamma)

    def _chosen_items(self) -> dict[int, np.ndarray]:
        return {axis: clusters.items for axis, clusters in self._clusters.items()}

    def _set_solver(self, lam: float, gamma: float) -> None:
        session = self._session
        model = replace(session.model, chosen=self._chosen_items() or None)
        start = session.base if model.chosen else session.nearest(lam, gamma)
        self._solver = Solver(session.table, model, lam, gamma, session.tol, start)
        self._penalties = lam, gamma

    def _solve(self, deadline: float) -> tuple[SECFit, bool]:
        """The fit at the deadline, and whether the solver has finished."""
        assert self._solver
        session, solver = self._session, self._solver
        try:
            if deadline < math.inf:
                solver.run(deadline)
            else:
                _run_with_bar(solver)
        except TooManyWeightsError:
            if self._request.lam is not None:
                raise
            # The folds just fitted in memory, and all of Y does not.
            self._set_solver(_HEAVIER * self._penalties[0], self._penalties[1])
            return self._solve(deadline)
        fit = SECFit(
            session.responses,
            solver.solution(),
            *self._penalties,
            session.tol,
            session.seed,
            dict(self._clusters),
            session.constraints,
            is_cut_short=not self._is_chosen,
        )
        return fit, solver.is_done or fit.gap <= session.tol


def _run_with_bar(solver: Solver) -> None:
    solver.run(time.perf_counter() + _SECONDS_PER_REPORT)
    if solver.is_done:
        return
    with progress(desc="Fitting SEC", unit=" checks") as bar:
        while not solver.is_done:
            solver.run(time.perf_counter() + _SECONDS_PER_REPORT)
            bar.set_postfix_str(f"gap {solver.gap:.1e}", refresh=False)
            bar.update()
