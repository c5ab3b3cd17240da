"""The public entry to short forms, and the cross-validation of their R²."""

from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ..inputs.constraints import Constraints, read_constraints
from ..inputs.numbers import checked_count, listing
from ..inputs.scores import check_scores
from ..reporting import progress
from ..workers import one_blas_thread
from .moments import Moments, deviations, estimate_moments, pair_counts
from .result import Reading, ShortForm
from .search import growing_forms, total_weights

MAX_QUESTIONS = 1_000
MIN_LEARNERS = 5
N_FOLDS = 10
_CURVE_REACH = 20  # The curve goes to twice k, but at least this far, and at most this far past k.


def shorten(
    Y: Any,
    k: int,
    *,
    keep: Any = None,
    ban: Any = None,
    missing: Any = None,
    random_state: int | np.random.Generator | None = 0,
) -> ShortForm:
    """Choose the k questions that best predict a learner's total on the whole test.

    The questions are chosen by greedy regression on the total and then by swaps, on correlations
    that are shrunk towards one common ability, since those of a class are mostly noise. To find
    which questions belong together, use `fit_sec`.

    Parameters
    ----------
    Y : array, DataFrame or sparse matrix of shape (n_learners, n_questions)
        Scores, with partial credit or without; -1/+1 is read as 0/1. The total is their sum. NaN
        is a question not asked, so the total is what the learner would score on all of them.
    k : int
    keep, ban : labels (for a DataFrame), positions, or a boolean mask
        Questions that are always, or never, in the short form. Banned ones count in the total.
    missing : number or str, optional
        A further code for no answer.
    random_state : int, Generator or None
        Deals the learners into folds for `r2`. The questions do not depend on it.

    Returns
    -------
    ShortForm
        Call its `predict`, or pass it to `plot` to see what more questions would gain.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> grades, topics = rs.datasets.make_gradebook(200, 30, 3)
    >>> form = rs.shorten(grades, k=3)
    >>> sorted(topics[form.questions])
    [0, 1, 2]
    """
    k = checked_count(k, "k")
    scores, reading = _read(Y, missing)
    n_questions = scores.shape[1]
    if k > n_questions:
        raise ValueError(f"k={k} is more than the {n_questions:,} questions with answers. Lower k.")
    constraints = _among_answered(read_constraints(keep, ban, reading.names), reading)
    constraints.require_count(k, n_questions)

    shortest, n_allowed = max(len(constraints.keep), 1), n_questions - len(constraints.ban)
    longest = min(max(min(2 * k, k + _CURVE_REACH), _CURVE_REACH), n_allowed)
    lengths = pd.RangeIndex(shortest, longest + 1, name="questions")
    with one_blas_thread():
        moments = estimate_moments(scores)
        chosen = next(islice(growing_forms(moments.covariance, constraints), k - shortest, None))
        rng = np.random.default_rng(random_state)
        errors, variance = _cross_validate(scores, moments, constraints, len(lengths), rng)
    curve = pd.Series(1 - errors / variance, lengths, name="r2")
    lowest, highest = np.nanmin(scores, axis=0), np.nanmax(scores, axis=0)
    ranges = np.array([np.minimum(lowest, 0), np.maximum(highest, min(reading.highest, 1))])
    error = float(np.sqrt(errors[k - shortest]))
    return ShortForm(reading, moments, ranges, chosen, float(curve[k]), error, curve)


def _read(Y: Any, missing: Any) -> tuple[np.ndarray, Reading]:
    """The scores of the learners and the questions that have any."""
    cells = check_scores(Y, missing)
    are_signs = bool((np.abs(cells.values) == 1).all())
    rows, columns = np.unique(cells.rows), np.unique(cells.columns)
    if len(columns) > MAX_QUESTIONS:
        raise ValueError(
            f"Y has {len(columns):,} questions, and the limit is {MAX_QUESTIONS:,}. If its rows "
            "are the questions, pass Y.T; or else shorten one part of the test at a time."
        )
    if len(rows) < MIN_LEARNERS:
        raise ValueError(
            f"Y has answers from {len(rows)} learners, in its rows. Choosing questions and "
            f"testing the choice takes at least {MIN_LEARNERS}."
        )
    scores = cells.to_dense()[np.ix_(rows, columns)]
    if are_signs:
        scores = np.maximum(scores, 0)
    totals = deviations(scores, np.nanmean(scores, axis=0)).sum(axis=1)
    if np.ptp(totals) <= 1e-9 * np.abs(cells.values).max():
        raise ValueError("Every learner of Y has the same total, so there is nothing to predict.")
    highest, blank_share = float(cells.values.max()), float(np.isnan(scores).mean())
    found = are_signs, highest, len(rows), blank_share, columns
    return scores, Reading(cells.shape, cells.labels, missing, *found)


def _among_answered(constraints: Constraints, reading: Reading) -> Constraints:
    unanswered = np.setdiff1d(constraints.keep, reading.columns).astype(int)
    if len(unanswered):
        raise ValueError(
            f"keep names {listing(reading.names[unanswered])}, which nobody answered. Remove it."
        )
    places = (np.flatnonzero(np.isin(reading.columns, part)).tolist() for part in constraints)
    return Constraints(*map(tuple, places))


def _cross_validate(
    scores: np.ndarray,
    whole: Moments,
    constraints: Constraints,
    n_lengths: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, float]:
    """The mean squared held-out error of the total at each length, and the total's variance.

    An error is a weighted sum of a learner's deviations, so its square is a sum over pairs of
    questions. Each pair is averaged over the learners who answered both, which needs no
    learner to have a total. Only a pair that nobody answered is taken from the estimate.
    """
    counts, folds = pair_counts(scores), rng.permutation(len(scores)) % N_FOLDS
    unseen, n_folds = np.where(counts == 0, whole.covariance, 0), folds.max() + 1
    errors = np.zeros(n_lengths)
    for fold in progress(range(n_folds), desc="Cross-validating", unit=" folds"):
        means, covariance = estimate_moments(scores[folds != fold])
        held = deviations(scores[folds == fold], means)
        products = held.T @ held / np.maximum(counts, 1) + unseen / n_folds
        for place, form in enumerate(islice(growing_forms(covariance, constraints), n_lengths)):
            missed = np.ones(len(means))
            missed[form] -= total_weights(covariance, form)
            errors[place] += missed @ products @ missed
    centred = deviations(scores, whole.means)
    variance = (centred.T @ centred / np.maximum(counts - 1, 1) + unseen).sum()
    # With many blanks the pairs can contradict each other, and give less than nothing.
    return np.maximum(errors, 0), float(variance if variance > 0 else whole.covariance.sum())
