"""Many fits of one matrix, sharing its checks, its warm starts and its earlier answers."""

import math
import time
from functools import cached_property
from numbers import Integral
from threading import Lock
from typing import Any

import numpy as np

from ..inputs.constraints import Constraints, read_constraints
from ..inputs.numbers import checked_number
from ..inputs.responses import check_responses
from ..reporting import warn
from .blocks import require_room
from .choice import Chooser, Clusters
from .fitting import Fitting, Request
from .model import SIDES, Model, Solution, axes_of
from .products import make_table
from .result import SECFit
from .tuning import LIGHTEST, largest_lam, without_weights
from .validation import fold_seed

MAX_ITEMS_WITHOUT_K = 100_000
_CACHED_FITS = 128
_CACHED_WEIGHTS = 8_000_000


class SECSession:
    """One response matrix, ready to be fitted again and again, as a slider does.

    The arguments are those of `fit_sec`, but `intercepts` is settled: see `open_session`. Later
    fits start from the nearest earlier one, and agree with `fit_sec` within `tol`.

    Examples
    --------
    >>> from repsel_nb.datasets import make_gradebook
    >>> session = SECSession(make_gradebook()[0], sides="columns")
    >>> [len(session.fit(k=k).eigen_columns) for k in (3, 4, 5)]
    [3, 4, 5]
    """

    def __init__(
        self,
        Y: Any,
        *,
        sides: str = "both",
        intercepts: bool = False,
        missing: Any = None,
        keep: Any = None,
        ban: Any = None,
        tol: float = 1e-6,
        time_limit: float | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        if intercepts not in (False, True):
            raise TypeError(f"intercepts must be True, False or None; got {intercepts!r}.")
        if checked_number(tol, "tol") >= 1:
            raise ValueError(f"tol must be a relative gap above 0 and below 1; got {tol!r}.")
        self.tol, self.time_limit = float(tol), _optional_number(time_limit, "time_limit")
        self.model = Model(axes_of(sides), bool(intercepts))
        self.sides = sides if sides == "both" else SIDES[self.model.axes[0]]
        self.responses = check_responses(Y, missing)
        self.constraints = self._read_constraints(keep, ban)
        self.table, self.seed = make_table(self.responses), fold_seed(random_state)
        self._choosers: dict[int, Chooser] = {}
        self._clusters: dict[int, Clusters] = {}  # Each side's latest, for a move of the other.
        self._fits: dict[Request, SECFit] = {}  # The least recently used first.
        self._lock = Lock()

    @classmethod
    def of(cls, fit: SECFit) -> "SECSession":
        """A session with the data and the settings of a fit."""
        intercepts = fit.solution.intercepts is not None
        session = cls(fit.responses, sides=fit.sides, intercepts=intercepts, tol=fit.tol)
        session.seed, session.constraints = fit.seed, fit.constraints
        return session

    @cached_property
    def base(self) -> Solution:
        return without_weights(self.table, self.model)

    def lam_range(self, gamma: float = 0.0) -> tuple[float, float]:
        """From a λ that overfits to the one that leaves no eigen-item; for a log scale."""
        high = max(largest_lam(self.table, self.model, gamma, self.base), 10 * LIGHTEST)
        return min(high / 100, 1.0), high

    def gamma_range(self) -> tuple[float, float]:
        """From 0 to a γ that keeps only agreement well beyond chance; for a linear scale."""
        longest = max(self.responses.shape[1 - axis] for axis in self.model.axes)
        return 0.0, max(float(np.sqrt(longest)), 4.0)

    def k_range(self, axis: int) -> tuple[int, int]:
        """The least and the largest k of one side."""
        keep, ban = self.constraints
        return max(len(keep), 1), self.responses.shape[axis] - len(ban)

    @property
    def largest_k(self) -> int:
        """The largest k that every side in use can give."""
        return min(self.k_range(axis)[1] for axis in self.model.axes)

    def fit(self, *, lam: float | None = None, gamma: float | None = None, k: Any = None) -> SECFit:
        """The fit for these arguments of `fit_sec`."""
        fitting = self.begin(lam=lam, gamma=gamma, k=k)
        fit = fitting.advance(math.inf)
        if fitting.is_late:
            warn(
                f"SEC stopped at time_limit={self.time_limit:g}, with a gap of {fit.gap:.2g}. The "
                "answer is the best so far, and its bound holds. Give it more seconds."
            )
        elif not fit.converged:
            warn(
                f"SEC stopped at a gap of {fit.gap:.2g}, above tol={self.tol:g}. Raise tol or lam."
            )
        return fit

    def begin(
        self, *, lam: float | None = None, gamma: float | None = None, k: Any = None
    ) -> Fitting:
        """Check these arguments, and return their fit for running in slices."""
        lam, gamma = _optional_number(lam, "lam"), _optional_number(gamma, "gamma")
        if lam is not None and k is not None:
            raise ValueError("Pass lam or k, not both: each sets the number of eigen-items.")
        if lam == gamma == 0:
            raise ValueError("With lam and gamma both 0 the weights can grow without limit.")
        if k is not None:
            return Fitting(self, Request(None, gamma or 0.0, self._check_counts(k)))
        if any(self.constraints):
            raise ValueError("keep and ban name some of k eigen-items, so they need k.")
        n_items = max(self.responses.shape[axis] for axis in self.model.axes)
        if n_items > MAX_ITEMS_WITHOUT_K:
            raise ValueError(
                f"Problem (P) compares every pair of items, and is limited to "
                f"{MAX_ITEMS_WITHOUT_K:,} on a side in use; Y has {n_items:,}. Pass k, or use "
                "only the shorter side."
            )
        return Fitting(self, Request(lam, gamma, None))

    def _read_constraints(self, keep: Any, ban: Any) -> Constraints:
        if keep is None and ban is None:
            return Constraints()
        if len(self.model.axes) > 1:
            raise ValueError(
                'keep and ban name items of one side. Pass sides="questions" or sides="learners".'
            )
        return read_constraints(keep, ban, self.responses.names(self.model.axes[0]))

    def _check_counts(self, k: Any) -> tuple[int, ...]:
        pair = tuple(k) if np.ndim(k) == 1 else (k, k)
        if len(pair) != 2:
            raise ValueError(f"k must be a number or a (rows, columns) pair; got {k!r}.")
        for axis in self.model.axes:
            count, n = pair[axis], self.responses.shape[axis]
            if isinstance(count, bool) or not isinstance(count, Integral):
                raise TypeError(f"k must be a whole number or a pair of them; got {k!r}.")
            if not 1 <= int(count) <= n:
                raise ValueError(
                    f"k must be from 1 to the {n:,} {SIDES[axis]} of Y; got {count}. To treat the "
                    "sides differently, pass k=(rows, columns) or choose one with sides."
                )
            self.constraints.require_count(int(count), n)
            require_room(int(count), n, "Lower k.")
        return tuple(int(pair[axis]) for axis in self.model.axes)

    def choose(self, axis: int, k: int, deadline: float) -> Clusters:
        """One side's k eigen-items and their clusters."""
        with self._lock:
            if axis in self._clusters and len(self._clusters[axis].items) == k:
                return self._clusters[axis]
            if axis not in self._choosers:
                self._choosers[axis] = Chooser(self.responses, axis, self.constraints)
            clusters = self._choosers[axis].choose(k, deadline)
            if time.perf_counter() < deadline:
                self._clusters[axis] = clusters
            return clusters

    def nearest(self, lam: float, gamma: float) -> Solution:
        """The earlier solution without k that is the best start."""
        with self._lock:
            earlier = [fit for fit in self._fits.values() if not fit.clusters]
        nearest = min(
            earlier,
            key=lambda fit: abs(np.log((fit.lam + 1) / (lam + 1))) + abs(fit.gamma - gamma) / 2,
            default=None,
        )
        return nearest.solution if nearest else self.base

    def recall(self, request: Request) -> SECFit | None:
        with self._lock:
            return self._fits.get(request)

    def remember(self, request: Request, fit: SECFit) -> None:
        with self._lock:
            self._fits.pop(request, None)
            self._fits[request] = fit
            sizes = [sum(w.size for w in f.solution.weights.values()) for f in self._fits.values()]
            while len(sizes) > 1 and (len(sizes) > _CACHED_FITS or sum(sizes) > _CACHED_WEIGHTS):
                del self._fits[next(iter(self._fits))], sizes[0]


def open_session(
    Y: Any,
    *,
    lam: float | None = None,
    gamma: float | None = None,
    k: Any = None,
    intercepts: bool | None = None,
    **settings: Any,
) -> tuple[SECSession, dict[str, Any]]:
    """From the arguments of `fit_sec`, its session and the arguments for that session's `fit`."""
    if intercepts is None:  # Whoever gives the paper's penalties asks for the paper's model.
        intercepts = k is not None or (lam is None and gamma is None)
    return SECSession(Y, intercepts=intercepts, **settings), {"lam": lam, "gamma": gamma, "k": k}


def _optional_number(value: Any, name: str) -> float | None:
    return None if value is None else checked_number(value, name, zero_allowed=True)
