"""The questions' means and covariances, with the noise of a small class shrunk away.

Most tests measure mainly one ability. So the correlations are shrunk towards their one-factor fit,
r_jl ≈ loading_j × loading_l, and the loadings towards their mean, each by the share of its spread
that sampling noise explains.
"""

from typing import NamedTuple

import numpy as np

# A small class hides a second topic in its noise, so a quarter of what it shows is always kept.
_MOST_SHRUNK = 0.75
_HIGHEST_LOADING = 0.975
_FACTOR_STEPS = 30
_LEAST_EIGENVALUE = 0.01  # Of correlations from different learners, which need not be consistent.
_RIDGE = 1e-9


class Moments(NamedTuple):
    means: np.ndarray  # (n_questions,)
    covariance: np.ndarray  # (n_questions, n_questions), positive definite


def deviations(Y: np.ndarray, means: np.ndarray) -> np.ndarray:
    """The scores less the means, and 0 for a blank."""
    return np.where(np.isnan(Y), 0, Y - means)


def pair_counts(Y: np.ndarray) -> np.ndarray:
    """How many learners answered each pair of questions."""
    observed = (~np.isnan(Y)).astype(float)
    return observed.T @ observed


def estimate_moments(Y: np.ndarray) -> Moments:
    """From learners × questions, with NaN for a blank."""
    counts = pair_counts(Y)
    answered = counts.diagonal()
    # A question that nobody here answered is taken to be an average one.
    means = np.where(answered > 0, np.nansum(Y, axis=0) / np.maximum(answered, 1), np.nanmean(Y))
    centred = deviations(Y, means)
    covariance = centred.T @ centred / np.maximum(counts - 1, 1)
    spreads = np.sqrt(covariance.diagonal())
    (varied,) = np.nonzero(spreads > 1e-9 * spreads.max())
    if len(varied) > 1:
        pairs, scales = np.ix_(varied, varied), np.outer(spreads[varied], spreads[varied])
        correlations = np.clip(covariance[pairs] / scales, -1, 1)
        covariance[pairs] = scales * _shrunk(correlations, counts[pairs])
    return Moments(means, covariance + _RIDGE * (spreads.max() ** 2 or 1) * np.eye(len(means)))


def _shrunk(correlations: np.ndarray, counts: np.ndarray) -> np.ndarray:
    weights = np.where(counts > 1, counts, 0) * (1 - np.eye(len(counts)))
    if not weights.any():
        return np.eye(len(counts))
    loadings = _one_factor(correlations, weights)
    unique = 1 - loadings**2  # The share of each question's variance that is its own.
    residuals = correlations - np.outer(loadings, loadings)

    # On n learners a residual has the sampling variance unique_j × unique_l / n.
    noise = np.average(np.outer(unique, unique), weights=weights)
    typical_noise = noise * np.count_nonzero(weights) / weights.sum()
    signal = np.average(residuals**2, weights=weights) - typical_noise
    signal = max(signal, typical_noise * (1 / _MOST_SHRUNK - 1))
    residuals *= signal * weights / (signal * weights + noise)

    loading_noise = np.mean(unique**2 / counts.diagonal())
    loadings += (loadings.mean() - loadings) * loading_noise / max(loadings.var(), loading_noise)
    shrunk = np.outer(loadings, loadings) + residuals
    np.fill_diagonal(shrunk, 1)
    values, vectors = np.linalg.eigh(shrunk)
    return (vectors * np.maximum(values, _LEAST_EIGENVALUE)) @ vectors.T


def _one_factor(correlations: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The loadings of least weighted squared error, by damped fixed-point steps."""
    loadings, weighted = np.full(len(weights), 0.5), weights * correlations
    for _ in range(_FACTOR_STEPS):
        best = weighted @ loadings / np.maximum(weights @ loadings**2, _RIDGE)
        loadings = np.clip((loadings + best) / 2, -_HIGHEST_LOADING, _HIGHEST_LOADING)
    return loadings
