"""The ranges of λ and γ worth trying, and the choice among them by cross-validation."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from ..inputs.responses import Responses
from .blocks import TooManyWeightsError
from .model import RASCH, Model, Solution
from .products import Table, make_table
from .solver import Solver, largest_load, solve
from .validation import TRAINING_SHARE, CrossValidation

# One answer pulls on a weight by at most 1, so these have the same meaning at any size.
LIGHTEST = 0.1
_GAMMAS = [0.0, 0.5, 2.0, 8.0]
_RATIO = 0.75  # From one λ of a path to the next.
_PATH_TOL = 0.02  # The objective is then within about its square of the optimum.
# Noise pulls on a column with about a third of the root of its pairs of answers. Half of that
# predicts as well as a cross-validated λ, on real tests and on planted topics.
_LAM_PER_ROOT_PAIR = 0.18

MAX_ITEMS = 12_000
MAX_ANSWERS = 2_000_000


def without_weights(table: Table, model: Model) -> Solution:
    """The best fit with A and B at zero, from which every other starts."""
    return solve(table, RASCH, 1, 0, 1e-12) if model.intercepts else Solution()


def largest_lam(table: Table, model: Model, gamma: float, base: Solution) -> float:
    """The λ from which A and B are zero: the largest load at `without_weights`."""
    return largest_load(table, model, gamma, base) * (1 + 1e-5)  # Past the intercepts' own error.


def lam_for_chosen(responses: Responses, chosen: dict[int, np.ndarray]) -> float:
    """The λ for a fit on a few chosen columns, which depends on it too little to need a search."""
    pairs = []
    for axis, items in chosen.items():
        own, other = (responses.rows, responses.columns)[:: -1 if axis else 1]
        pairs.append(np.bincount(other)[other[np.isin(own, items)]].sum() / len(items))
    return max(_LAM_PER_ROOT_PAIR * float(np.sqrt(np.mean(pairs))), LIGHTEST)


def search_penalties(
    responses: Responses,
    table: Table,
    model: Model,
    base: Solution,
    lam: float | None,
    gamma: float | None,
    seed: int,
) -> CrossValidation:
    """The search for (λ, γ), over whichever is None."""
    _require_small(responses, model)
    if lam is None:
        paths = []
        for fixed in _GAMMAS if gamma is None else [gamma]:
            # Far below γ, λ no longer changes the fit.
            values = descending(
                largest_lam(table, model, fixed, base), _RATIO, max(LIGHTEST, fixed / 4)
            )
            paths.append([(value, fixed) for value in values])
    else:
        # No weight's pull exceeds the largest load at γ = 0.
        values = descending(largest_lam(table, model, 0.0, base), _RATIO) + ([0.0] if lam else [])
        paths = [[(lam, value) for value in values]]
    return CrossValidation(responses, partial(_walk, model), paths, seed)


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
) -> Iterator[np.ndarray | None]:
    """Warm-started fits. The table holds only training entries, so no held-out one predicts."""
    table = make_table(training).rough
    solution = solve(table, RASCH, 1, 0, _PATH_TOL) if model.intercepts else Solution()
    for lam, gamma in path:
        # Chance agreement between two items, which the penalty must outweigh, is in proportion
        # to the share of entries observed.
        lam, gamma = TRAINING_SHARE * lam, TRAINING_SHARE * gamma
        solver = Solver(table, model, lam, gamma, _PATH_TOL, solution)
        try:
            yield from solver.steps
        except TooManyWeightsError:
            return
        solution = solver.solution()
        yield solution.margins_at(table, rows, columns)


def _require_small(responses: Responses, model: Model) -> None:
    n_items, n_answers = max(responses.shape[axis] for axis in model.axes), len(responses.signs)
    if n_items > MAX_ITEMS or n_answers > MAX_ANSWERS:
        raise ValueError(
            f"Cross-validating lam and gamma is limited to {MAX_ITEMS:,} items on a side in use "
            f"and {MAX_ANSWERS:,} answers; Y has {n_items:,} and {n_answers:,}. Pass k, or both "
            "lam and gamma, or use only the shorter side."
        )
