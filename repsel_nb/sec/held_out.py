"""What k eigen-items predict of answers that they have not seen, beyond the Rasch model."""

from dataclasses import dataclass

import numpy as np

from ..inputs.constraints import Constraints
from ..inputs.responses import Responses
from .choice import Chooser
from .logistic import cell_losses, log_loss
from .model import RASCH, SIDES, Model, Solution
from .products import blas_threads_for, make_table
from .solver import solve
from .tuning import lam_for_chosen
from .validation import deal_folds

_ENOUGH_HELD_OUT = 6_000  # Answers, which measure a gain to about half a percent.
_MOST_ANSWERS = 300_000  # More are sampled, since a summary should not take long.
_STANDARD_ERRORS = 2
_NOTHING, _LITTLE = 0.005, 0.02  # Gains that round to 0%, and that a teacher would not notice.
_MOST_SCALED = 3
_TOL = 1e-4


@dataclass(frozen=True, repr=False)
class HeldOut:
    """The share of the Rasch model's held-out log-loss that one side's eigen-items save.

    The Rasch model knows each learner's ability and each question's difficulty, and no more.
    `str` gives a sentence.

    Attributes
    ----------
    gain, standard_error : float
        That share, which is negative if they do harm, and its uncertainty.
    is_clear : bool
        Whether the gain is above two standard errors, and above half a percent.
    """

    side: str
    gain: float
    standard_error: float

    @property
    def is_clear(self) -> bool:
        return self.gain > max(_STANDARD_ERRORS * self.standard_error, _NOTHING)

    def __repr__(self) -> str:
        start = f"On held-out answers the eigen-{self.side} predict"
        if not self.is_clear:
            return f"{start} nothing beyond ability and difficulty."
        saving = f"{self.gain:.0%} less log-loss"
        if self.gain < _LITTLE:
            return f"{start} little beyond ability and difficulty: {saving}."
        return f"{start} more than ability and difficulty do: {saving}."


def held_out_gain(
    responses: Responses, axis: int, k: int, constraints: Constraints, seed: int
) -> HeldOut:
    """Cross-validate the whole procedure: each fold chooses its own eigen-items."""
    if len(responses.signs) > _MOST_ANSWERS:
        n_others = responses.shape[1 - axis]
        count = -(-n_others * _MOST_ANSWERS // len(responses.signs))
        responses = responses.take(
            1 - axis, np.random.default_rng(seed).permutation(n_others)[:count]
        )
    folds, n_folds = deal_folds(len(responses.signs), seed, _ENOUGH_HELD_OUT)
    signs, margins = [], []
    with blas_threads_for(len(responses.signs)):
        for fold in range(n_folds):
            held = folds == fold
            training = responses.subset(~held)
            table = make_table(training)
            chosen = {axis: Chooser(training, axis, constraints, is_quick=True).choose(k).items}
            rasch = solve(table, RASCH, 1, 0, _TOL)
            lam, start = lam_for_chosen(training, chosen), Solution(intercepts=rasch.intercepts)
            full = solve(table, Model((axis,), True, chosen), lam, 0, _TOL, start)
            places = responses.rows[held], responses.columns[held]
            margins.append([fit.margins_at(table, *places) for fit in (rasch, full)])
            signs.append(responses.signs[held])
    without, with_items = (_calibrated_losses(np.concatenate(signs), M) for M in np.hstack(margins))
    saved = (without - with_items) / without.mean()
    return HeldOut(SIDES[axis], float(saved.mean()), float(saved.std() / np.sqrt(len(saved))))


def _calibrated_losses(signs: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """The losses at the margins' best scale.

    The intercepts' penalty understates abilities that differ widely, and any question could then
    seem to predict by making up for it.
    """
    from scipy.optimize import minimize_scalar

    best = minimize_scalar(lambda scale: log_loss(signs, scale * margins), bounds=(0, _MOST_SCALED))
    return cell_losses(signs, best.x * margins)
