"""Selections over a whole range of λ."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..reporting import progress, summary_html
from ..solvers import Budget
from .chains import solve_path
from .extremes import is_large, lam_range
from .plateaus import Plateau, curved_plateaus, linear_plateaus, seen_plateaus, shaded, widest_first
from .request import Request
from .result import Selection
from .session import Session
from .theorems import Thresholds, thresholds_of

# The pairs that one 0/1 search for a breakpoint may visit before it is left unproved.
PROOF_WORK = 1e7


class LambdaPath:
    """The selections at each of `lams`.

    Attributes
    ----------
    lams : ndarray, ascending
    selections : list of Selection
    counts : ndarray
        The number of representatives at each λ.
    plateaus : list of Plateau
        The ranges of λ with one set of representatives that overlap `lams`, widest on a log scale
        first, without the two unbounded ones. Computed on first use, by further solves.
    thresholds : Thresholds
        Those of the dissimilarities and weights. Computed on first use.
    """

    def __init__(self, session: Session, request: Request, lams: Floats) -> None:
        self._session, self._request, self.lams = session, request, lams
        self.selections: list[Selection] = solve_path(session, request, lams)
        session.detached()  # `plateaus` and `thresholds` may be read after the data was edited.

    @property
    def counts(self) -> Ints:
        return np.array([len(selection.representatives) for selection in self.selections])

    @cached_property
    def thresholds(self) -> Thresholds:
        return thresholds_of(self._session, self._request.q)

    @cached_property
    def plateaus(self) -> list[Plateau]:
        session, request = self._session, self._request
        # A breakpoint is proved only by a solve far more exact than usual.
        tol = request.tol if request.squared else 1e-9
        max_solves = min(max(100_000 // session.problem.n_targets, 20), 600)
        with progress(desc="Plateaus", total=max_solves) as bar:

            def solve(lam: float) -> Selection:
                bar.update()
                budget = Budget(request.time_limit, PROOF_WORK if request.hard else math.inf)
                return session.answer(replace(request, lam=lam, tol=tol), budget)

            low, high = lam_range(session, 2 if request.squared else math.inf)
            high *= 1 if request.squared else 100  # With options, the range's end is a guess.
            known = [
                solve(min(low, self.lams[0])),
                *self.selections,
                solve(max(high, self.lams[-1])),
            ]
            find = curved_plateaus if request.squared else linear_plateaus
            plateaus = find(known, solve, max_solves)[1:-1]
        return widest_first(
            [p for p in plateaus if p.high >= self.lams[0] and p.low <= self.lams[-1]]
        )

    def shaded_plateaus(self) -> list[Plateau]:
        """The plateaus that `plot` marks. A large path is not solved again just for a picture."""
        if is_large(self._session.problem) and "plateaus" not in vars(self):
            sets = [selection.representatives for selection in self.selections]
            return shaded(seen_plateaus(self.lams.tolist(), sets), self.counts.max())
        return shaded(self.plateaus, self.counts.max())

    def to_frame(self) -> Any:
        """A DataFrame with one row per λ."""
        import pandas as pd

        columns = {
            name: [getattr(selection, name) for selection in self.selections]
            for name in ("objective", "lower_bound", "gap")
        }
        return pd.DataFrame({"count": self.counts} | columns, pd.Index(self.lams, name="lam"))

    def __repr__(self) -> str:
        return (
            f"Path of {len(self.lams)} values of lam from {self.lams[0]:.4g} to "
            f"{self.lams[-1]:.4g}: {self.counts[0]:,} to {self.counts[-1]:,} representatives"
        )

    def _repr_html_(self) -> str:
        return summary_html([repr(self)], self.to_frame(), max_rows=10)
