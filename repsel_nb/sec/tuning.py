"""The ranges of λ and γ worth trying, and the choice among them by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..inputs.responses import Responses
from .model import Model, Solution
from .products import Table, make_table
from .solver import TooManyWeightsError, largest_load, solve
from .validation import TRAINING_SHARE, cross_validate

# One answer pulls on a weight by at most 1, so these have the same meaning at any size.
LIGHTEST = 0.1
_GAMMAS = [0.0, 0.5, 2.0, 8.0]
_GAMMAS_WITH_K = [0.0, 1.0]

MAX_ITEMS = 12_000
MAX_ANSWERS = 2_000_000


def largest_lam(table: Table, model: Model, gamma: float) -> float:
    """The λ from which A and B are zero: the largest load when only intercepts are fitted."""
    base = solve(table, Model((), True), 1, 0, 1e-12) if model.intercepts else Solution()
    return largest_load(table, model, gamma, base) * (1 + 1e-5)  # Past the intercepts' own error.


def choose_penalties(
    responses: Responses,
    table: Table,
    model: Model,
    lam: float | None,
    gamma: float | None,
    seed: int,
) -> tuple[float, float]:
    """λ and γ, with whichever is None chosen by cross-validation."""
    if model.chosen:  # Few weights depend little on the penalty, so a coarse search will do.
        gammas, ratio, enough = _GAMMAS_WITH_K, 0.5, 3_000
    else:
        _require_small(responses, model)
        gammas, ratio, enough = _GAMMAS, 0.75, 15_000
    if lam is None:
        paths = []
        for fixed in gammas if gamma is None else [gamma]:
            # Far below γ, λ no longer changes the fit.
            values = descending(largest_lam(table, model, fixed), ratio, max(LIGHTEST, fixed / 4))
            paths.append([(value, fixed) for value in values])
    else:
        # No weight's pull exceeds the largest load at γ = 0.
        values = descending(largest_lam(table, model, 0.0), ratio) + ([0.0] if lam else [])
        paths = [[(lam, value) for value in values]]
    return cross_validate(responses, partial(_walk, model), paths, seed, enough)


def descending(heaviest: float, ratio: float, lightest: float = LIGHTEST) -> list[float]:
    """A geometric sequence from `heaviest` down to `lightest`."""
    values = [max(heaviest, lightest)]
    while values[-1] * ratio >= lightest:
        values.append(values[-1] * ratio)
    return values


def _walk(
    model: Model,
    training: Responses,
    rows: np.ndarray,
    columns: np.ndarray,
    path: Sequence[tuple[float, float]],
) -> Iterator[np.ndarray]:
    """Warm-started fits. The table holds only training entries, so no held-out one predicts."""
    table, solution = make_table(training, rough=True), Solution()
    for lam, gamma in path:
        # Chance agreement between two items, which the penalty must outweigh, is in proportion
        # to the share of entries observed.
        lam, gamma = TRAINING_SHARE * lam, TRAINING_SHARE * gamma
        try:
            solution = solve(table, model, lam, gamma, 3e-3, solution)
        except TooManyWeightsError:
            return
        yield solution.margins_at(table, rows, columns)


def _require_small(responses: Responses, model: Model) -> None:
    n_items, n_answers = max(responses.shape[axis] for axis in model.axes), len(responses.signs)
    if n_items > MAX_ITEMS or n_answers > MAX_ANSWERS:
        raise ValueError(
            f"Cross-validating lam and gamma is limited to {MAX_ITEMS:,} items on a side in use "
            f"and {MAX_ANSWERS:,} answers; Y has {n_items:,} and {n_answers:,}. Pass k, or both "
            "lam and gamma, or use only the shorter side."
        )
