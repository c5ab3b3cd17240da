"""What the estimators add to `select`, and what λ's scale costs on many points."""

import math
from functools import partial

import numpy as np
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import pairwise_distances_chunked

import repsel_nb as rs
from repsel_nb.selection import Session
from repsel_nb.selection.extremes import lam_range

from .measure import report, timed


def overhead():
    """`fit` against the calls to `select` that it amounts to."""
    problems = {"digits": load_digits(return_X_y=True), "blobs": make_blobs(5000, random_state=0)}
    for name, (X, y) in problems.items():
        select = partial(rs.select, metric="euclidean", k=10)
        routes = {
            "clusterer": (partial(rs.RepresentativeSelection(k=10).fit, X), [X]),
            "classifier": (
                partial(rs.PrototypeClassifier(k=10).fit, X, y),
                [X[y == label] for label in np.unique(y)],
            ),
        }
        for estimator, (fit, parts) in routes.items():
            ours, _ = timed(fit, 7)
            plain = sum(timed(partial(select, part), 7)[0] for part in parts)
            report(data=name, estimator=estimator, fit=ours, select=plain, ratio=ours / plain)


def scale():
    """100,000 points in the plane, against one pass of scikit-learn over all pairs."""
    X = make_blobs(100_000, centers=20, random_state=0)[0]
    one_pass, _ = timed(lambda: sum(1 for _ in pairwise_distances_chunked(X, working_memory=64)))
    jobs = {
        "default_lam": lambda: Session.of(X, "euclidean").scale.default_lam(False),
        "range_of_lam": lambda: lam_range(Session.of(X, "euclidean"), math.inf),
        "thresholds": lambda: rs.thresholds(X, metric="euclidean"),
    }
    rs.thresholds(X[:7000], metric="euclidean")  # Loads the compiled code.
    for name, job in jobs.items():
        seconds, _ = timed(job)
        report(job=name, seconds=seconds, passes=seconds / one_pass)


PARTS = [overhead, scale]
