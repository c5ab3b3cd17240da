"""A better dual point, which proves an answer after half as many steps.

At the optimum every nonzero column has the load λ. Near it the loads are off by as much as the
weights are, and scaling all residuals down to fit the largest load costs the bound that much too,
though the objective is off only by its square. One Newton step on the columns' lengths brings each
load to λ, and leaves a gap of that square.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from .blocks import Side
from .products import Table

_CONJUGATE_STEPS = 4
_FEWEST_CELLS = 2_000  # Below which it costs more calls than it saves.
_MOST_COLUMNS = 3_000
_MOST_STEPS_SPENT = 10  # On the preconditioner, counted in the arithmetic of one gradient step.
_RIDGE = 1e-3  # Relative. Copies of one item make the preconditioner singular.


def can_sharpen(table: Table, sides: list[Side]) -> bool:
    if len(table.signs) < _FEWEST_CELLS:
        return False
    n_columns = sum(len(side.items) for side in sides)
    is_cheap = n_columns * sum(table.shape) <= 2 * _MOST_STEPS_SPENT * len(table.signs)
    return is_cheap and 0 < n_columns <= _MOST_COLUMNS and sides[0].lam > 0


def sharpening_shift(
    table: Table, sides: list[Side], T: np.ndarray, loads: dict[int, np.ndarray]
) -> np.ndarray:
    """The change of the margins after which every nonzero column's load is nearly λ."""
    norms = [np.linalg.norm(side.x, axis=1, keepdims=True) for side in sides]
    directions = [side.x / np.maximum(norm, 1e-30) for side, norm in zip(sides, norms, strict=True)]
    starts = np.cumsum([len(side.items) for side in sides])[:-1]
    curvature = np.abs(T) * (1 - np.abs(T))

    def margins_of(lengths: np.ndarray) -> np.ndarray:
        terms = np.empty((len(sides), len(T)), T.dtype)
        for side, unit, own, term in zip(
            sides, directions, np.split(lengths, starts), terms, strict=True
        ):
            side.margins(unit * own[:, None], term)
        return terms.sum(axis=0)

    def fall_in_loads(shift: np.ndarray) -> np.ndarray:
        for side in sides:
            side.set_pull(curvature * shift)
        return np.concatenate(
            [np.einsum("gi,gi->g", s.pull, unit) for s, unit in zip(sides, directions, strict=True)]
        )

    excess = np.concatenate([loads[side.axis][side.items] - side.lam for side in sides])
    excess = (excess * (np.concatenate(norms)[:, 0] > 0)).astype(T.dtype)
    factor = cho_factor(
        _approximate_hessian(table, sides, directions, curvature), check_finite=False
    )

    # Preconditioned conjugate gradients, keeping the solution as its effect on the margins.
    shift, search, last_size = np.zeros_like(T), np.zeros_like(excess), np.inf
    for _ in range(_CONJUGATE_STEPS):
        guess = cho_solve(factor, excess, check_finite=False).astype(T.dtype)
        size = float(excess @ guess)
        search, last_size = guess + size / last_size * search, size
        moved = margins_of(search)
        fall = fall_in_loads(moved)
        bend = float(search @ fall)
        if min(bend, size) <= 0:
            break
        shift += size / bend * moved
        excess -= size / bend * fall
    return shift


def _approximate_hessian(
    table: Table, sides: list[Side], directions: list[np.ndarray], curvature: np.ndarray
) -> np.ndarray:
    """The Hessian along the columns, if the loss's curvature were an outer product.

    Each column adds an outer product to the margins, so it is then the entrywise product of a Gram
    matrix over the rows and one over the columns.
    """
    n_columns = sum(map(len, directions))
    hessian = np.ones((n_columns, n_columns), curvature.dtype)
    for axis in (0, 1):
        factors = np.vstack(
            [
                unit if side.axis == axis else table.answers(side.axis, side.items)
                for side, unit in zip(sides, directions, strict=True)
            ]
        )
        factors *= np.sqrt(table.totals(axis, curvature))
        hessian *= factors @ factors.T
    hessian[np.diag_indices_from(hessian)] += _RIDGE * hessian.diagonal().max() + 1e-30
    return hessian
