"""The logistic loss of margins M against signs Y (0 where unobserved), and its dual."""

import numpy as np

from ..compiled import kernel


def log_loss(signs: np.ndarray, margins: np.ndarray) -> float:
    """Σ log(1 + exp(-Y∘M)) over the observed cells."""
    return float((cell_losses(signs, margins) * np.abs(signs)).sum(dtype=float))


def cell_losses(signs: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """log(1 + exp(-Y∘M)), several times faster than `np.logaddexp`."""
    return np.log1p(np.exp(-np.abs(margins))) + np.maximum(-signs * margins, 0)


def probability(margins: np.ndarray) -> np.ndarray:
    """sigmoid(M), the chance of a +1."""
    return np.exp(-cell_losses(np.ones(1), margins))


def residuals(signs: np.ndarray, observed: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """T = Y∘sigmoid(-Y∘M), minus the loss's gradient, in a form that cannot overflow."""
    T = np.tanh(0.5 * margins)
    T *= observed
    np.subtract(signs, T, out=T)
    T *= 0.5
    return T


def entropy(T: np.ndarray) -> float:
    """The sum of the binary entropies of |T|, which is the loss's part of the dual."""
    p = np.abs(T)
    q = 1 - p
    tiny = np.finfo(T.dtype).tiny  # So that 0 log 0 is 0.
    return -float((p * np.log(p + tiny) + q * np.log(q + tiny)).sum(dtype=float))


@kernel
def curvature_shares(
    T: np.ndarray, observed: np.ndarray, moves: np.ndarray, total: np.ndarray, shares: np.ndarray
) -> None:
    """Bound the loss's curvature along a step, and split the bound among the step's parts.

    `moves[b]` is how part b changes the margins. Their sum is written into `total`, and into
    `shares` go numbers whose sum is at least twice the loss's rise above its tangent.
    """
    real = T.dtype.type
    one, quarter = real(1), real(0.25)
    for e in range(len(T)):
        total[e] = moves[0, e]
    for b in range(1, len(moves)):
        for e in range(len(T)):
            total[e] += moves[b, e]
    for b in range(len(moves)):
        share = real(0)
        for e in range(len(T)):
            # The second derivative is u(1 - u). It never passes 1/4, and over a move d it grows
            # by at most exp(d), which is below 1 + d + d² while d < 1.
            u, d = abs(T[e]), abs(total[e])
            highest = min(quarter, u * (one - u) * (one + d + d * d)) if d < one else quarter
            share += highest * observed[e] * total[e] * moves[b, e]
        shares[b] = share
