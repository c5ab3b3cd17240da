"""The questions whose regression leaves the least of the total's variance, by greedy choice and
swaps. This is not a problem for `select`: the questions predict together, not one at a time."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg.blas import dger

from ..inputs.constraints import Constraints

_LEAST_GAIN = 1e-9  # As a share of the total's variance. Below it, two choices tie.


def growing_forms(covariance: np.ndarray, constraints: Constraints) -> Iterator[np.ndarray]:
    """The sorted questions of ever longer forms, starting from the kept ones, or from one."""
    regression = _Regression(covariance)
    is_free = np.ones(len(covariance), bool)
    is_free[[*constraints.keep, *constraints.ban]] = False
    for question in constraints.keep:
        regression.toggle(question)
    if constraints.keep:
        yield np.flatnonzero(regression.is_used)
    for _ in range(np.count_nonzero(is_free)):
        regression.add_best(is_free)
        while regression.swap_best(is_free):
            pass
        yield np.flatnonzero(regression.is_used)


def total_weights(covariance: np.ndarray, questions: np.ndarray) -> np.ndarray:
    """How much the expected total rises with each of these scores: by itself, and the others."""
    within = covariance[np.ix_(questions, questions)]
    with_others = covariance[questions].sum(axis=1) - within.sum(axis=1)
    return 1 + np.linalg.solve(within, with_others)


class _Regression:
    """The regression of the total on the used questions, kept by the sweep operator.

    Between unused questions, and the total in the last place, the matrix holds the covariances
    that remain. A used question's row holds its coefficients for them, and its diagonal entry is
    minus one over its variance given the other used ones.
    """

    def __init__(self, covariance: np.ndarray) -> None:
        with_total = covariance.sum(axis=1, keepdims=True)
        self._matrix = np.block([[covariance, with_total], [with_total.T, with_total.sum()]])
        self._matrix /= with_total.sum()
        self.is_used = np.zeros(len(covariance), bool)

    def toggle(self, question: int) -> None:
        matrix, sign = self._matrix, -1 if self.is_used[question] else 1
        row, pivot = matrix[question].copy(), matrix[question, question]
        dger(-1 / pivot, row, row, a=matrix.T, overwrite_a=True)  # Less row rowᵀ / pivot, in place.
        matrix[question] = matrix[:, question] = sign * row / pivot
        matrix[question, question] = -1 / pivot
        self.is_used[question] ^= True

    def add_best(self, is_free: np.ndarray) -> None:
        (outside,) = np.nonzero(is_free & ~self.is_used)
        gains = self._matrix[outside, -1] ** 2 / self._matrix[outside, outside]
        self.toggle(outside[_first_best(gains)])

    def swap_best(self, is_free: np.ndarray) -> bool:
        """Make the best exchange of one question for another, and say whether any gains."""
        inside, outside = (np.flatnonzero(is_free & used) for used in (self.is_used, ~self.is_used))
        if len(outside) == 0:
            return False
        matrix = self._matrix
        own_variance, slope = -1 / matrix[inside, inside, None], matrix[inside, -1, None]
        slopes = matrix[np.ix_(inside, outside)]
        covariances = matrix[outside, -1] + own_variance * slopes * slope
        variances = matrix[outside, outside] + own_variance * slopes**2
        gains = covariances**2 / variances - own_variance * slope**2
        if gains.max() <= 2 * _LEAST_GAIN:
            return False
        leaving, entering = np.unravel_index(_first_best(gains), gains.shape)
        self.toggle(inside[leaving])
        self.toggle(outside[entering])
        return True


def _first_best(gains: np.ndarray) -> int:
    return int(np.argmax(gains >= gains.max() - _LEAST_GAIN))
