"""The margins of learners who were not in a fit.

B and the easinesses carry over. A newcomer's ability and row of A are fitted to the answers that
they have, by the conditions that each row of the fit satisfies: a weight w on eigen-row k costs
γ w + λ w² / (2 ‖a_k‖), which has the slope of the group norm.
"""

import numpy as np
from scipy.optimize import Bounds, minimize

from ..inputs.responses import Responses
from .logistic import log_loss, residuals
from .model import Solution
from .products import Table, batches

_VALUES_AT_ONCE = 20_000  # Newcomers are independent, and are fitted in batches only for speed.


def new_margins(
    solution: Solution, table: Table, lam: float, gamma: float, new: Responses
) -> np.ndarray:
    """Log-odds of shape (n_new, n_questions)."""
    signs, (n_rows, n_columns) = new.to_dense(), table.shape
    margins = np.zeros(signs.shape)
    if 1 in solution.items:
        margins += signs[:, solution.items[1]] @ solution.weights[1]

    # The terms that each newcomer weighs, with each weight's ridge, slope and lowest value.
    terms, ridges, slopes, floors = np.zeros((0, n_columns)), np.zeros(0), np.zeros(0), np.zeros(0)
    if 0 in solution.items:
        norms = np.linalg.norm(solution.weights[0], axis=1)
        terms, ridges = table.answers(0, solution.items[0][norms > 0]), lam / norms[norms > 0]
        slopes, floors = np.full(len(terms), gamma), np.zeros(len(terms))
    if solution.intercepts is not None:
        margins += solution.intercepts[n_rows:]
        terms, ridges = np.vstack([terms, np.ones(n_columns)]), np.append(ridges, 1)
        slopes, floors = np.append(slopes, 0), np.append(floors, -np.inf)
    if len(terms):
        for part in batches(len(signs), _VALUES_AT_ONCE / max(terms.shape)):
            margins[part] += (
                _weigh(signs[part], margins[part], terms, ridges, slopes, floors) @ terms
            )
    return margins


def _weigh(
    signs: np.ndarray,
    offsets: np.ndarray,
    terms: np.ndarray,
    ridges: np.ndarray,
    slopes: np.ndarray,
    floors: np.ndarray,
) -> np.ndarray:
    """A penalised logistic regression for each row of `signs`."""
    observed = np.abs(signs)
    # In these units the curvature along every weight is about 1, which L-BFGS needs.
    units = 1 / np.sqrt(ridges + observed @ (terms**2).T / 4 + 1e-9)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = units * flat.reshape(units.shape)
        margins = offsets + weights @ terms
        value = log_loss(signs, margins) + (weights * (ridges * weights / 2 + slopes)).sum()
        gradient = ridges * weights + slopes - residuals(signs, observed, margins) @ terms.T
        return value, (units * gradient).ravel()

    bounds, options = Bounds(np.tile(floors, len(signs))), {"ftol": 1e-14, "gtol": 1e-6}
    start = np.zeros(units.size)
    found = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    return units * found.x.reshape(units.shape)
