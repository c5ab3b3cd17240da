"""One small call down each route through the package, giving numbers that can be compared."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

import repsel_nb as rs

POINTS = np.random.default_rng(0).random((150, 2))
DISTANCES = cdist(POINTS, POINTS)
NOISE = np.random.default_rng(0).random((60, 60))
NEIGHBOURS = sparse.csr_array(np.where(DISTANCES < 0.3, DISTANCES, 0))
CROWD = np.random.default_rng(0).random((6500, 2))  # Too many for a stored matrix.
GRADES = rs.datasets.make_gradebook(30, 20, 3)[0]


def certificate(result):
    return [result.objective, result.lower_bound]


JOBS = {
    "q=inf": lambda: certificate(rs.select(DISTANCES, lam=1)),
    "fractional": lambda: certificate(rs.select(NOISE, lam=1, tol=1e-9)),
    "q=2": lambda: certificate(rs.select(POINTS, metric="cityblock", lam=1, q=2)),
    "k": lambda: certificate(rs.select(DISTANCES, k=7)),
    "sparse": lambda: certificate(rs.select(NEIGHBOURS, lam=1, hard=True)),
    "crowd": lambda: certificate(rs.select(CROWD, metric="euclidean", k=5, tol=0.05)),
    "cvxpy": lambda: certificate(rs.select(NOISE[:12, :12], k=3, solver="cvxpy")),
    "path": lambda: rs.lambda_path(DISTANCES, lams=[0.1, 1, 10]).counts.tolist(),
    "sec": lambda: certificate(rs.fit_sec(GRADES, k=3)),
    "qmc": lambda: certificate(rs.baselines.fit_qmc(GRADES, lam=3)),
    "k-medoids": lambda: rs.baselines.k_medoids(DISTANCES, 5, n_starts=5).best.names,
    "affinity": lambda: rs.baselines.affinity_propagation(DISTANCES, 5).names,
}


def run(name):
    return JOBS[name]()
