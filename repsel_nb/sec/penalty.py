"""The penalty λ Σ‖w‖₂ + γ Σ‖w‖₁ on non-negative groups w with a zero diagonal entry.

A group is a column of A or B, held as a row of `weights`; `items[g]` is group g's diagonal
position. `pull` is minus the loss's gradient, with the same shape.
"""

import numpy as np

from ..compiled import kernel


def penalty(weights: np.ndarray, lam: float, gamma: float) -> float:
    """The penalty's value."""
    norms = np.sqrt(np.einsum("gi,gi->g", weights, weights))
    return float(lam * norms.sum() + gamma * weights.sum())


@kernel
def proximal_step(
    start: np.ndarray,
    pull: np.ndarray,
    items: np.ndarray,
    step: float,
    lam: float,
    gamma: float,
    last: np.ndarray,
    out: np.ndarray,
    move: np.ndarray,
) -> tuple[float, float]:
    """A gradient step from `start`, then the paper's projection in closed form, into `out`.

    With z the point after the step, v = (z - γ)₊ with a zero diagonal, and the projection is
    v (1 - λ/‖v‖)₊. Writes `out - start` into `move`, and returns its squared length and its
    inner product with `out - last`, which is negative when momentum has overshot.
    """
    length = alignment = 0.0
    for g in range(len(items)):
        v = out[g]
        for i in range(len(v)):
            v[i] = max(start[g, i] + step * (pull[g, i] - gamma), 0.0)
        v[items[g]] = 0.0
        square = 0.0
        for i in range(len(v)):
            square += v[i] * v[i]
        norm = np.sqrt(square)
        shrink = 1 - step * lam / norm if norm > step * lam else 0.0
        for i in range(len(v)):
            v[i] *= shrink
        for i in range(len(v)):
            change = v[i] - start[g, i]
            move[g, i] = change
            length += change * change
            alignment += change * (v[i] - last[g, i])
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
