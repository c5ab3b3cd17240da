"""Small gradebooks, and problem (P) written out once more, for the tests of SEC."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

from repsel_nb.datasets import load_sat, make_gradebook


def small_book(seed=0, shape=(12, 9), missing=0.2):
    """A labelled gradebook with two topics and some blanks."""
    return make_gradebook(*shape, 2, missing=missing, random_state=seed)[0]


def signs_of(Y):
    """The paper's zero-filled Y, from one of 1, 0 and NaN."""
    return np.nan_to_num(2 * np.asarray(Y, float) - 1)


def margins_of(fit, Y):
    signs = signs_of(Y)
    intercepts = fit.row_intercepts[:, None] + fit.column_intercepts
    return fit.A.toarray() @ signs + signs @ fit.B.toarray().T + intercepts


def objective_of(fit, Y):
    """The objective of (P), from the fit's public fields alone."""
    signs = signs_of(Y)
    value = np.logaddexp(0, -signs * margins_of(fit, Y))[signs != 0].sum()
    for X in (fit.A.toarray(), fit.B.toarray()):
        value += fit.lam * np.linalg.norm(X, axis=0).sum() + fit.gamma * X.sum()
    return value + (np.sum(fit.row_intercepts**2) + np.sum(fit.column_intercepts**2)) / 2


@st.composite
def books(draw):
    """Any small matrix of 1, 0 and NaN: lopsided, nearly empty, or with repeated rows."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape = draw(st.integers(1, 8)), draw(st.integers(1, 8))
    Y = (rng.random(shape) < draw(st.sampled_from([0.1, 0.5, 0.8, 1]))).astype(float)
    Y[rng.random(shape) < draw(st.sampled_from([0, 0.3, 0.8]))] = np.nan
    if draw(st.booleans()):
        Y = Y[rng.integers(len(Y), size=len(Y))]
    Y[0, 0] = draw(st.sampled_from([0, 1]))
    if np.nanmin(Y) == np.nanmax(Y) and np.isnan(Y).any():  # Ticks and blanks alone are refused.
        Y[-1, -1] = 1 - Y[0, 0]
    return Y


models = st.fixed_dictionaries(
    {"sides": st.sampled_from(["both", "rows", "columns"]), "intercepts": st.booleans()}
)
penalties = st.fixed_dictionaries(
    {"lam": st.sampled_from([0.05, 0.4, 1.5, 6]), "gamma": st.sampled_from([0, 0.1, 0.7])}
)


def rasch_book(seed, shape=(100, 30), spread=1.0, missing=0.05):
    """Answers with abilities and difficulties, and nothing else."""
    rng = np.random.default_rng(seed)
    margins = spread * rng.normal(size=(shape[0], 1)) + rng.normal(0.5, 1, shape[1])
    return np.where(rng.random(shape) < missing, np.nan, rng.logistic(size=shape) < margins)


def shuffled_sat():
    """Each column shuffled by itself, which leaves only the difficulties."""
    Y = load_sat()
    return pd.DataFrame(np.random.default_rng(0).permuted(Y, axis=0), Y.index, Y.columns)
