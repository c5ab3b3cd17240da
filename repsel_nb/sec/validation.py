"""Cross-validation on held-out entries, along paths of ever lighter penalties."""

import math
import time
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..inputs.responses import Responses
from ..reporting import progress
from ..workers import configured_jobs
from .logistic import cell_losses

N_FOLDS = 5
TRAINING_SHARE = 1 - 1 / N_FOLDS
_ENOUGH_HELD_OUT = 15_000  # Answers, beyond which more folds hardly change the choice.

Walk = Callable[[Responses, np.ndarray, np.ndarray, Sequence[Any]], Iterator[np.ndarray | None]]
"""Fits the training entries at each penalty of a path, yielding margins at (rows, columns).

In between it may yield None, to offer a pause.
"""


def fold_seed(random_state: int | np.random.Generator | None) -> int:
    """One draw that fixes the folds, however often they are dealt."""
    return int(np.random.default_rng(random_state).integers(2**63))


def deal_folds(n_entries: int, seed: int, enough: int) -> tuple[np.ndarray, int]:
    """Each entry's fold, and how many of the folds it takes to hold out `enough` entries."""
    folds = (np.random.default_rng(seed).permutation(n_entries) % N_FOLDS).astype(np.int8)
    return folds, min(N_FOLDS, n_entries, -(-enough * N_FOLDS // n_entries))


class CrossValidation:
    """The search for the penalty, from any path, with the least log-loss on held-out entries."""

    def __init__(
        self, responses: Responses, walk: Walk, paths: Sequence[Sequence[Any]], seed: int
    ) -> None:
        folds, n_folds = deal_folds(len(responses.signs), seed, _ENOUGH_HELD_OUT)
        # joblib sends an array to each worker once, but only if it is itself an argument.
        data = responses.rows, responses.columns, responses.signs, responses.shape, folds
        self._paths = paths
        self._tasks = [(*data, fold, walk, path) for fold, path in product(range(n_folds), paths)]
        self._losses: list[np.ndarray] = []  # By task, as far as they have got.
        self._steps = self._score_here()
        self.is_done = False

    @property
    def best(self) -> Any:
        """By the folds that every path has finished, or else by what there is of the first."""
        n_paths, n_finished = len(self._paths), len(self._losses) - (not self.is_done)
        losses = self._losses[: max(n_finished // n_paths, 1) * n_paths] or [np.zeros(1)]
        totals = [np.sum(losses[path::n_paths], axis=0) for path in range(n_paths)[: len(losses)]]
        penalties = [penalty for path in self._paths for penalty in path]
        return penalties[int(np.concatenate(totals).argmin())]

    def run(self, deadline: float = math.inf) -> None:
        """Go on until done, or until `time.perf_counter()` passes the deadline.

        With no deadline, each pair of a fold and a path is a task for joblib's backend.
        """
        if deadline < math.inf:
            for _ in self._steps:
                if time.perf_counter() >= deadline:
                    return
        else:
            results = (_score_path(*task) for task in self._tasks)
            if configured_jobs() > 1:
                from joblib import Parallel, delayed

                tasks = [delayed(_score_path)(*task) for task in self._tasks]
                results = Parallel(return_as="generator")(tasks)
            bar = progress(results, desc="Cross-validating", total=len(self._tasks), unit=" paths")
            self._losses = list(bar)
        self.is_done = True

    def _score_here(self) -> Iterator[None]:
        for task in self._tasks:
            self._losses.append(np.full(len(task[-1]), np.inf))
            yield from _scoring(self._losses[-1], *task)


def _score_path(*task: Any) -> np.ndarray:
    totals = np.full(len(task[-1]), np.inf)
    for _ in _scoring(totals, *task):
        pass
    return totals


def _scoring(
    totals: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    signs: np.ndarray,
    shape: tuple[int, int],
    folds: np.ndarray,
    fold: int,
    walk: Walk,
    path: Sequence[Any],
) -> Iterator[None]:
    """Write one fold's held-out loss at each penalty into `totals`, until it clearly rises."""
    held = folds == fold
    training = Responses(rows, columns, signs, shape).subset(~held)
    place = 0
    for margins in walk(training, rows[held], columns[held], path):
        yield
        if margins is None:
            continue
        losses = cell_losses(signs[held], margins)
        totals[place] = losses.sum()
        if totals.argmin() == place:
            best_losses = losses
        rise = losses - best_losses
        # Lighter penalties cost the most, so stop at a rise of four standard errors, or of two
        # that has lasted.
        if rise.sum() > (4 if place == totals.argmin() + 1 else 2) * np.linalg.norm(rise):
            return
        place += 1
