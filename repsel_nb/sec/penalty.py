"""The penalty λ Σ‖w‖₂ + γ Σ‖w‖₁ on non-negative groups w with a zero diagonal entry.

A group is a column of A or B, held as a row of `weights`; `items[g]` is group g's diagonal
position. `pull` is minus the loss's gradient, with the same shape.
"""

import numpy as np

from ..compiled import kernel


def penalty(weights: np.ndarray, lam: float, gamma: float) -> float:
    """The penalty's value."""
    norms = np.sqrt(np.einsum("gi,gi->g", weights, weights))
    return lam * float(norms.sum(dtype=float)) + gamma * float(weights.sum(axis=1).sum(dtype=float))


@kernel
def proximal_step(
    x: np.ndarray,
    last: np.ndarray,
    pull: np.ndarray,
    items: np.ndarray,
    momentum: float,
    step: float,
    lam: float,
    gamma: float,
    out: np.ndarray,
    move: np.ndarray,
) -> tuple[float, float]:
    """A gradient step from x + momentum (x - last), then the paper's projection, into `out`.

    With z the point after the step, v = (z - γ)₊ with a zero diagonal, and the projection is
    v (1 - λ/‖v‖)₊. Writes the whole step into `move`, and returns its squared length and its
    inner product with `out - x`, which is negative when momentum has overshot.
    """
    real = x.dtype.type  # One double among singles would halve the speed of a loop.
    carry, size, threshold, zero = real(momentum), real(step), real(gamma), real(0)
    length = alignment = 0.0
    for g in range(len(items)):
        square = zero
        for i in range(x.shape[1]):
            start = x[g, i] + carry * (x[g, i] - last[g, i])
            v = max(start + size * (pull[g, i] - threshold), zero) if i != items[g] else zero
            move[g, i], out[g, i] = start, v
            square += v * v
        norm = np.sqrt(square)
        shrink = real(1 - step * lam / norm) if norm > step * lam else zero
        own_length = own_alignment = zero
        for i in range(x.shape[1]):
            v = out[g, i] * shrink
            change = v - move[g, i]
            move[g, i], out[g, i] = change, v
            own_length += change * change
            own_alignment += change * (v - x[g, i])
        length += own_length
        alignment += own_alignment
    return length, alignment


@kernel
def dual_scale(
    pull: np.ndarray, items: np.ndarray, lam: float, gamma: float, t: float, loads: np.ndarray
) -> float:
    """The largest scale up to `t` at which every group c of `pull` has ‖(t c - γ)₊‖ ≤ λ.

    Zeroes the diagonal of `pull`, and writes each group's load ‖(c - γ)₊‖ into `loads`. A group
    at zero should stay there exactly when its load is at most λ.
    """
    for g in range(len(items)):
        c = pull[g]
        c[items[g]] = 0.0
        scale = 1.0
        # The norm is convex in the scale, so Newton's method comes down to λ from above.
        # Each step goes a hair further, so that it ends on the feasible side.
        while True:
            square = slope = 0.0
            for i in range(len(c)):
                excess = max(scale * c[i] - gamma, 0.0)
                square += excess * excess
                slope += excess * c[i]
            norm = np.sqrt(square)
            if scale == 1.0:
                loads[g] = norm
            if norm <= lam:
                break
            if scale > t:
                scale = t
            else:
                t = scale = max(t - (norm - lam) * norm / slope, 0.0) * (1 - 1e-14)
    return t
