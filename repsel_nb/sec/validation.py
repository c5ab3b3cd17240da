"""Cross-validation on held-out entries, along paths of ever lighter penalties."""

from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np
from joblib import Parallel, delayed

from ..inputs.responses import Responses
from ..reporting import progress
from .logistic import cell_losses

N_FOLDS = 5
TRAINING_SHARE = 1 - 1 / N_FOLDS

Walk = Callable[[Responses, np.ndarray, np.ndarray, Sequence[Any]], Iterator[np.ndarray]]
"""Fits the training entries at each penalty of a path, yielding margins at (rows, columns)."""


def fold_seed(random_state: int | np.random.Generator | None) -> int:
    """One draw that fixes the folds, however often they are dealt."""
    return int(np.random.default_rng(random_state).integers(2**63))


def cross_validate(
    responses: Responses,
    walk: Walk,
    paths: Sequence[Sequence[Any]],
    seed: int,
    enough: int = 15_000,
) -> Any:
    """The penalty, from any path, with the least log-loss on held-out entries.

    The entries are dealt into five folds, of which only as many are used as it takes to hold out
    `enough` entries. Each pair of a path and a fold is one joblib task.
    """
    n_entries = len(responses.signs)
    folds = (np.random.default_rng(seed).permutation(n_entries) % N_FOLDS).astype(np.int8)
    n_folds = min(N_FOLDS, n_entries, -(-enough * N_FOLDS // n_entries))
    # joblib sends an array to each worker once, but only if it is itself an argument.
    data = responses.rows, responses.columns, responses.signs, responses.shape, folds
    tasks = [
        delayed(_score_path)(*data, fold, walk, path)
        for path, fold in product(paths, range(n_folds))
    ]
    results = Parallel(return_as="generator")(tasks)
    losses = list(progress(results, desc="Cross-validating", total=len(tasks), unit=" paths"))
    totals = [sum(losses[start : start + n_folds]) for start in range(0, len(tasks), n_folds)]
    penalties = [penalty for path in paths for penalty in path]
    return penalties[int(np.concatenate(totals).argmin())]


def _score_path(
    rows: np.ndarray,
    columns: np.ndarray,
    signs: np.ndarray,
    shape: tuple[int, int],
    folds: np.ndarray,
    fold: int,
    walk: Walk,
    path: Sequence[Any],
) -> np.ndarray:
    """One fold's held-out loss at each penalty; infinite past the point where it clearly rose."""
    held = folds == fold
    training = Responses(rows, columns, signs, shape).subset(~held)
    totals = np.full(len(path), np.inf)
    for place, margins in enumerate(walk(training, rows[held], columns[held], path)):
        losses = cell_losses(signs[held], margins)
        totals[place] = losses.sum()
        if totals.argmin() == place:
            best_losses = losses
        rise = losses - best_losses
        # Lighter penalties cost the most, so stop at a rise of four standard errors, or of two
        # that has lasted.
        if rise.sum() > (4 if place == totals.argmin() + 1 else 2) * np.linalg.norm(rise):
            break
    return totals
