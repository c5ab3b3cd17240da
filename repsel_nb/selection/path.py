"""Selections over a whole range of λ."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..inputs.numbers import as_numbers, checked_number
from ..inputs.source import MetricLike
from ..reporting import progress, summary_html
from ..solvers.budget import Budget
from .extremes import is_large, lam_range
from .plateaus import Plateau, curved_plateaus, linear_plateaus
from .request import Request
from .result import Selection
from .session import Session, warned
from .theorems import Thresholds, thresholds_of

DEFAULT_COUNT, COUNT_IF_LARGE = 50, 12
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
        # Every other value first: where two neighbours agree, the one between needs no solve.
        descending = np.arange(len(lams))[::-1]
        order = np.concatenate([descending[::2], descending[1::2]])
        clock, found = Budget(request.time_limit), {}
        for done, at in enumerate(progress(order, desc="λ path")):
            seconds = (
                None if request.time_limit is None else clock.seconds_left / (len(lams) - done)
            )
            found[at] = session.answer(replace(request, lam=float(lams[at])), Budget(seconds))
        self.selections: list[Selection] = [found[at] for at in range(len(lams))]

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
        inside = [p for p in plateaus if self.lams[0] <= p.high > p.low <= self.lams[-1]]
        return sorted(inside, key=lambda plateau: plateau.low / plateau.high)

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


def lambda_path(
    data: Any,
    *,
    lams: Any = None,
    q: float = math.inf,
    hard: bool = False,
    metric: MetricLike = None,
    weights: Any = None,
    row_costs: Any = None,
    keep: Any = None,
    ban: Any = None,
    outlier_cost: Any = None,
    tol: float | None = None,
    time_limit: float | None = None,
    solver: str = "auto",
) -> LambdaPath:
    """Select at many values of λ, each solve starting from its neighbour's.

    A set of representatives that survives a wide range of λ is a natural choice: see `plateaus`,
    or pass the path to `plot`.

    Parameters
    ----------
    lams : sequence of positive numbers, optional
        By default 50 values on a log scale, from every item to one representative. Beyond
        6,000 items, 12 values that stop well short of every item.
    time_limit : float
        Seconds for the whole path.

    The other arguments are those of `select`.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.lambda_path([0, 1, 2, 10, 11, 12], metric="euclidean").plateaus[0]
    Plateau(2 representatives for lam in exactly [1, 26])
    """
    request = Request(q=q, hard=hard, tol=tol, time_limit=time_limit, solver=solver)
    if lams is not None:
        lams = as_numbers(lams, "lams")
        if lams.ndim != 1 or not len(lams):
            raise ValueError(f"lams must be a list of values of lam, but has shape {lams.shape}.")
        lams = np.sort([checked_number(lam, "Each of lams") for lam in lams])
    session = Session.of(
        data,
        metric,
        weights=weights,
        row_costs=row_costs,
        keep=keep,
        ban=ban,
        outlier_cost=outlier_cost,
    )
    if lams is None:
        count = COUNT_IF_LARGE if is_large(session.problem) else DEFAULT_COUNT
        lams = np.geomspace(*lam_range(session, math.inf if hard else q), count)
    path = LambdaPath(session, request, lams)
    warned(max(path.selections, key=lambda selection: selection.gap), request)
    return path
