"""Many fits of one matrix, sharing its checks, its warm starts and its earlier answers."""

from numbers import Integral
from threading import Lock
from typing import Any

import numpy as np

from ..inputs.numbers import checked_number
from ..inputs.responses import check_responses
from ..reporting import progress, warn
from .choice import Chooser
from .model import SIDES, Model, Solution, axes_of
from .products import blas_threads_for, make_table
from .result import SECFit
from .solver import TooManyWeightsError, require_room, solve
from .tuning import LIGHTEST, choose_penalties, largest_lam
from .validation import fold_seed

MAX_ITEMS_WITHOUT_K = 100_000
_CACHED_FITS = 128
_CACHED_WEIGHTS = 8_000_000


class SECSession:
    """One response matrix, ready to be fitted again and again, as a slider does.

    The arguments are those of `fit_sec`. The first fit is exactly what `fit_sec` returns. Later
    ones start from the nearest earlier one, and agree with `fit_sec` within `tol`.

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
        tol: float = 1e-6,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        if intercepts not in (False, True):
            raise TypeError(f"intercepts must be True or False; got {intercepts!r}.")
        if checked_number(tol, "tol") >= 1:
            raise ValueError(f"tol must be a relative gap above 0 and below 1; got {tol!r}.")
        self.sides, self.tol = sides, float(tol)
        self._model = Model(axes_of(sides), bool(intercepts))
        self.responses = check_responses(Y)
        self._table = make_table(self.responses)
        self._seed = fold_seed(random_state)
        self._choosers: dict[int, Chooser] = {}
        self._fits: dict[tuple, SECFit] = {}  # The least recently used first.
        self._lock = Lock()

    def lam_range(self, gamma: float = 0.0) -> tuple[float, float]:
        """From a λ that overfits to the one that leaves no eigen-item; for a log scale."""
        high = max(largest_lam(self._table, self._model, gamma), 10 * LIGHTEST)
        return min(high / 100, 1.0), high

    def gamma_range(self) -> tuple[float, float]:
        """From 0 to a γ that keeps only agreement well beyond chance; for a linear scale."""
        longest = max(self.responses.shape[1 - axis] for axis in self._model.axes)
        return 0.0, max(float(np.sqrt(longest)), 4.0)

    @property
    def largest_k(self) -> int:
        """The largest k that every side in use can give."""
        return min(self.responses.shape[axis] for axis in self._model.axes)

    def fit(self, *, lam: float | None = None, gamma: float | None = None, k: Any = None) -> SECFit:
        """The fit for these arguments of `fit_sec`."""
        lam, gamma = _check_penalty(lam, "lam"), _check_penalty(gamma, "gamma")
        if lam is not None and k is not None:
            raise ValueError("Pass lam or k, not both: each sets the number of eigen-items.")
        if lam == gamma == 0:
            raise ValueError("With lam and gamma both 0 the weights can grow without limit.")
        counts = None if k is None else self._check_counts(k)
        request = lam, gamma, counts
        with self._lock, blas_threads_for(self._table.signs.size):
            if request in self._fits:
                fit = self._fits.pop(request)
            else:
                fit = self._fit_k(counts, gamma) if counts else self._fit_lam(lam, gamma)
            self._remember(request, fit)
        if not fit.converged:
            warn(
                f"SEC stopped at a gap of {fit.gap:.2g}, above tol={self.tol:g}. Raise tol or lam."
            )
        return fit

    def _check_counts(self, k: Any) -> tuple[int, ...]:
        pair = tuple(k) if np.ndim(k) == 1 else (k, k)
        if len(pair) != 2:
            raise ValueError(f"k must be a number or a (rows, columns) pair; got {k!r}.")
        for axis in self._model.axes:
            count, n = pair[axis], self.responses.shape[axis]
            if isinstance(count, bool) or not isinstance(count, Integral):
                raise TypeError(f"k must be a whole number or a pair of them; got {k!r}.")
            if not 1 <= int(count) <= n:
                raise ValueError(
                    f"k must be from 1 to the {n:,} {SIDES[axis]} of Y; got {count}. To treat the "
                    "sides differently, pass k=(rows, columns) or choose one with sides."
                )
            require_room(int(count), n, "Lower k.")
        return tuple(int(pair[axis]) for axis in self._model.axes)

    def _fit_lam(self, lam: float | None, gamma: float | None) -> SECFit:
        n_items = max(self.responses.shape[axis] for axis in self._model.axes)
        if n_items > MAX_ITEMS_WITHOUT_K:
            raise ValueError(
                f"Problem (P) compares every pair of items, and is limited to "
                f"{MAX_ITEMS_WITHOUT_K:,} on a side in use; Y has {n_items:,}. Pass k, or use "
                "only the shorter side."
            )
        if lam is not None and gamma is not None:
            return self._fit_from_nearest(lam, gamma)
        best_lam, gamma = self._cross_validate(self._model, lam, gamma)
        while True:
            try:
                return self._fit_from_nearest(best_lam, gamma)
            except TooManyWeightsError:
                if lam is not None:
                    raise
                best_lam *= 1.5  # The folds just fitted in memory, and all of Y does not.

    def _fit_from_nearest(self, lam: float, gamma: float) -> SECFit:
        earlier = [fit for fit in self._fits.values() if fit.k is None]
        nearest = min(
            earlier,
            key=lambda fit: abs(np.log((fit.lam + 1) / (lam + 1))) + abs(fit.gamma - gamma) / 2,
            default=None,
        )
        solution = self._solve(self._model, lam, gamma, nearest.solution if nearest else None)
        return SECFit(self.responses, solution, lam, gamma, self.tol)

    def _fit_k(self, counts: tuple[int, ...], gamma: float | None) -> SECFit:
        chosen = {}
        for axis, count in zip(self._model.axes, counts, strict=True):
            if axis not in self._choosers:
                self._choosers[axis] = Chooser(self._table, axis)
            chosen[axis] = self._choosers[axis].choose(count)
        model = Model(self._model.axes, self._model.intercepts, chosen)

        # The best penalty for predicting may silence a chosen item. Lighten it until none is
        # silent, unless that does not help: an item like no other stands only for itself.
        lam, used_gamma = self._cross_validate(model, None, gamma)
        tried: list[tuple[int, Solution, float, float]] = []
        while not tried or (tried[-1][0] and lam >= LIGHTEST):
            solution = self._solve(model, lam, used_gamma, tried[-1][1] if tried else None)
            silent = sum(int((~weights.any(axis=1)).sum()) for weights in solution.weights.values())
            tried.append((silent, solution, lam, used_gamma))
            lam, used_gamma = lam / 2, gamma or 0.0
        _, solution, lam, used_gamma = min(tried, key=lambda attempt: attempt[0])
        k = (len(chosen.get(0, ())), len(chosen.get(1, ())))
        return SECFit(self.responses, solution, lam, used_gamma, self.tol, k)

    def _cross_validate(
        self, model: Model, lam: float | None, gamma: float | None
    ) -> tuple[float, float]:
        return choose_penalties(self.responses, self._table, model, lam, gamma, self._seed)

    def _solve(self, model: Model, lam: float, gamma: float, start: Solution | None) -> Solution:
        with progress(desc="Fitting SEC", unit=" checks") as bar:

            def report(gap: float) -> None:
                bar.set_postfix_str(f"gap {gap:.1e}", refresh=False)
                bar.update()

            return solve(self._table, model, lam, gamma, self.tol, start, report)

    def _remember(self, request: tuple, fit: SECFit) -> None:
        self._fits[request] = fit
        sizes = [sum(w.size for w in f.solution.weights.values()) for f in self._fits.values()]
        while len(sizes) > 1 and (len(sizes) > _CACHED_FITS or sum(sizes) > _CACHED_WEIGHTS):
            del self._fits[next(iter(self._fits))], sizes[0]


def _check_penalty(value: Any, name: str) -> float | None:
    return None if value is None else checked_number(value, name, zero_allowed=True)
