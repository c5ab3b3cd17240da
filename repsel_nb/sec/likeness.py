"""How badly one question stands for another, or one learner for another.

The two differ on purpose. Questions of one topic may be easy or hard, so they are compared by
correlation. Learners are compared answer by answer, since their level matters to a teacher and a
perfect score has no variance to correlate.

`costs(candidates, targets)[g, i]` is the cost of candidate g standing for target i. Costs are
rounded, so that ties are the same ties on every machine.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ..inputs.responses import Responses
from .products import batches, is_mostly_blank

# Everything correlates through ability, so the sharpest question would collect all topics. With
# all of ability removed, a topic that fills most of a test would vanish instead.
ABILITY_REMOVED = 0.3
# Counting the difference in score as well makes the eigen-learners repeat between samples.
LEVEL_WEIGHT = 0.5
_TIE_BREAK = 1e-3
_DECIMALS = 7


class _Answers:
    """The answers less each question's mean, and what is left of them in each learner's mean."""

    def __init__(self, responses: Responses, axis: int) -> None:
        self._responses, self._axis = responses, axis
        self.means = self._mean(1, responses.signs)
        self.centred = responses.signs - self.means[responses.columns]
        self.levels = self._mean(0, self.centred)
        self.counts = self.total(axis, None)

    def total(self, axis: int, values: np.ndarray | None) -> np.ndarray:
        responses = self._responses
        return np.bincount((responses.rows, responses.columns)[axis], values, responses.shape[axis])

    def _mean(self, axis: int, values: np.ndarray) -> np.ndarray:
        return self.total(axis, values) / np.maximum(self.total(axis, None), 1)

    def by_item(self, values: np.ndarray) -> Any:
        """A dense or sparse matrix with an item to a row, and 0 for a blank."""
        responses, step = self._responses, -1 if self._axis else 1
        places, shape = (responses.rows, responses.columns)[::step], responses.shape[::step]
        if is_mostly_blank(responses):
            return sparse.csr_array((values, places), shape=shape)
        matrix = np.zeros(shape)
        matrix[places] = values
        return matrix


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


class Questions(_Answers):
    """A question stands for those that it correlates with."""

    def __init__(self, responses: Responses) -> None:
        super().__init__(responses, 1)
        level = self.levels[responses.rows]
        slopes = self.total(1, level * self.centred) / np.maximum(self.total(1, level**2), 1e-12)
        own_part = self.centred - ABILITY_REMOVED * slopes[responses.columns] * level
        self._values, self._squares = self.by_item(own_part), self.by_item(own_part**2)
        self._observed = self.by_item(np.ones(len(own_part)))

    def _projections(self, candidates: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """The length of each target along each candidate, on the learners who answered both."""
        overlap = _dense(self._values[candidates] @ self._values[targets].T)
        size = _dense(self._squares[candidates] @ self._observed[targets].T)
        # The 1 is a ridge, so that one or two answers in common prove little.
        return np.maximum(overlap / np.sqrt(size + 1), 0)

    def costs(self, candidates: np.ndarray, targets: np.ndarray) -> np.ndarray:
        gains = self._projections(candidates, targets)
        # A question is worth to itself what it is worth to its closest fellow, and a little more.
        # Its whole length would favour questions that are like no other.
        own = np.nonzero(candidates[:, None] == targets)
        lengths, gains[own] = gains[own], 0
        gains[own] = gains.max(axis=1)[own[0]] + _TIE_BREAK * lengths
        return -gains.round(_DECIMALS)

    def labels(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen one that each correlates with most, or -1 if it does with none."""
        gains = self._projections(chosen, np.arange(len(self.counts))).round(_DECIMALS)
        return np.where(gains.any(axis=0), gains.argmax(axis=0), -1)


class Learners(_Answers):
    """A learner stands for those who give the same answers."""

    def __init__(self, responses: Responses) -> None:
        super().__init__(responses, 0)
        self._signs = self.by_item(responses.signs)

    def costs(
        self, candidates: np.ndarray, targets: np.ndarray, level_weight: float = LEVEL_WEIGHT
    ) -> np.ndarray:
        """The target's answers that the candidate does not share, and their difference in score.

        A candidate's blank counts as the answer to be expected at its level, so nobody gains
        from blanks, and learners who sat different booklets can still be compared.
        """
        theirs, counts = self._signs[targets].T, self.counts[targets]
        costs = level_weight * counts * np.abs(self.levels[candidates, None] - self.levels[targets])
        for part in batches(len(candidates), 2**21 / len(self.means)):
            own = _dense(self._signs[candidates[part]])
            expected = np.clip(self.means + self.levels[candidates[part], None], -1, 1)
            costs[part] += counts - np.where(own == 0, expected, own) @ theirs
        costs[self.counts[candidates] == 0] = 4 * counts  # Worse than anyone who answered.
        return (costs / 2).round(_DECIMALS)

    def labels(self, chosen: np.ndarray) -> np.ndarray:
        """The chosen one that shares most of each learner's answers, or -1 if there are none."""
        costs = self.costs(chosen, np.arange(len(self.counts)), _TIE_BREAK)
        return np.where(self.counts > 0, costs.argmin(axis=0), -1)
