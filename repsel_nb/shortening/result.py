"""What `shorten` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.cells import Labels
from ..inputs.numbers import listing
from ..inputs.scores import read_new_learners, refuse_unclear_codes
from ..reporting import summary_html
from ..wording import counted
from .moments import Moments
from .search import total_weights

_NAMES_SHOWN = 20
_FEW_LEARNERS = 50  # Below which R² moves by about 0.1 from one class to the next.


@dataclass(frozen=True)
class Reading:
    """What was found in Y."""

    shape: tuple[int, int]
    labels: Labels
    missing: Any
    are_signs: bool  # Coded -1/+1, and read as 0/1.
    highest: float
    n_learners: int  # With an answer.
    blank_share: float
    columns: np.ndarray  # The questions that somebody answered, which make up the total.

    @property
    def names(self) -> pd.Index:
        return self.labels[1] if self.labels else pd.RangeIndex(self.shape[1])


@dataclass(frozen=True, eq=False, repr=False)
class ShortForm:
    """A few questions, and the rule that turns their scores into a score on the whole test.

    Attributes
    ----------
    questions : Index
        Their labels, or their positions if Y had none, in the order of the test.
    r2 : float
        The share of the variance of the total that they predict, for learners who had no part
        in choosing them.
    error : float
        The root mean square error of those predictions, in the units of the total.
    curve : Series
        `r2` for other numbers of questions, from the fewest to somewhat more than these.
    """

    _reading: Reading
    _moments: Moments
    _ranges: np.ndarray  # Each question's lowest and highest score.
    _chosen: np.ndarray  # Places in the moments.
    r2: float
    error: float
    curve: pd.Series

    @property
    def questions(self) -> pd.Index:
        return self._reading.names[self._reading.columns[self._chosen]]

    def to_frame(self) -> pd.DataFrame:
        """Per question, its `mean` score, and the `weight` of a point on it in the total."""
        means, covariance = self._moments
        columns = {"mean": means[self._chosen], "weight": total_weights(covariance, self._chosen)}
        return pd.DataFrame(columns, self.questions)

    def predict(self, new: Any) -> Any:
        """Each new learner's total on the whole test, from these questions alone.

        Parameters
        ----------
        new : DataFrame or array, or one learner
            Scores in the units of Y. Labelled columns are found by name, and others ignored. An
            array has a column for each question of Y, or for each of `questions`.

        Returns
        -------
        Series, or array if `new` has no labels
            A blank is predicted from the learner's other answers. With none, the total is NaN.
        """
        scores, learners = self._read(new)
        means, covariance = self._moments
        low, high = self._ranges
        patterns, numbers = np.unique(np.isnan(scores), axis=0, return_inverse=True)
        by_pattern = np.split(np.argsort(numbers), np.bincount(numbers).cumsum()[:-1])
        for is_blank, rows in zip(patterns, by_pattern, strict=True):
            if is_blank.any() and not is_blank.all():
                known, blank = self._chosen[~is_blank], self._chosen[is_blank]
                slopes = np.linalg.solve(
                    covariance[np.ix_(known, known)], covariance[np.ix_(known, blank)]
                )
                expected = means[blank] + (scores[np.ix_(rows, ~is_blank)] - means[known]) @ slopes
                scores[np.ix_(rows, is_blank)] = np.clip(expected, low[blank], high[blank])
        weights = total_weights(covariance, self._chosen)
        totals = means.sum() + (scores - means[self._chosen]) @ weights
        # No learner can gain more on the other questions than there is to gain.
        others = np.delete(self._ranges, self._chosen, axis=1).sum(axis=1, keepdims=True)
        totals = np.clip(totals, *(scores.sum(axis=1) + others))
        return totals if learners is None else pd.Series(totals, learners, name="total")

    def _read(self, new: Any) -> tuple[np.ndarray, pd.Index | None]:
        """The scores on the chosen questions, and the learners' labels."""
        reading = self._reading
        cells = read_new_learners(
            new, reading.missing, reading.labels, reading.shape[1], reading.columns[self._chosen]
        )
        refuse_unclear_codes(cells, reading.missing, "new")
        if reading.highest <= 1 and cells.values.max(initial=0) >= 2:  # More than extra credit.
            entry = int(cells.values.argmax())
            raise ValueError(
                f"new holds {cells.values[entry]:g} at {cells.place(entry)}, but no score of Y "
                "was above 1. Divide each score by its full marks."
            )
        scores = cells.to_dense()
        learners = cells.labels[0] if cells.labels else None
        return np.maximum(scores, 0) if reading.are_signs else scores, learners

    def _summary(self) -> list[str]:
        reading, k, n = self._reading, len(self._chosen), len(self._reading.columns)
        share = f"{self.r2:.0%}" if self.r2 > 0 else "none"
        names = [*map(str, self.questions[:_NAMES_SHOWN]), *["..."] * (k > _NAMES_SHOWN)]
        caveat = ", too few for more than a rough figure" * (reading.n_learners < _FEW_LEARNERS)
        lines = [
            f"{k:,} of {counted(n, 'question')} predict{'s' * (k == 1)} {share} of the variation "
            "in the total score",
            f"Questions: {', '.join(names)}",
            f"A predicted total is typically {_rounded(self.error)} off; the mean total is "
            f"{_rounded(self._moments.means.sum())}.",
            f"R² {self.r2:.2f}, cross-validated on {reading.n_learners:,} learners{caveat}.",
        ]
        if reading.blank_share:
            blanks = f"{reading.blank_share:.0%}" if reading.blank_share >= 0.01 else "under 1%"
            lines.append(f"Blanks ({blanks}) count as not asked. If they are wrong, use fillna(0).")
        if n < reading.shape[1]:
            lines.append(
                f"Left out, with no answer: {listing(reading.names.delete(reading.columns))}."
            )
        return lines

    def __repr__(self) -> str:
        return "\n".join(self._summary())

    def _repr_html_(self) -> str:
        return summary_html(self._summary(), self.to_frame().round(2))


def _rounded(value: float) -> str:
    """To about three digits."""
    decimals = int(abs(value) < 100) + int(abs(value) < 1)
    return f"{value:,.{decimals}f}"
