"""Program (4) beside general solvers and affinity propagation. Times are the best of three."""

import math
import tempfile
import warnings
from statistics import geometric_mean

import cvxpy as cp
import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from sklearn.cluster import AffinityPropagation

import repsel_nb as rs

from .measure import in_new_process, report, timed
from .problems import lambda_max, matrix

KINDS = ["uniform-2", "clusters-2", "digits", "usps", "usa13509", "asymmetric"]
ALPHAS = [0.01, 0.03, 0.1]


def compare(peer, n, q, alphas=ALPHAS):
    rs.select(matrix("uniform-2", 300), alpha=0.01, q=q)  # Loads the compiled code.
    ratios = []
    for kind in KINDS:
        D = matrix(kind, n, seed=1)
        for alpha in alphas:
            lam = alpha * lambda_max(D, q)
            ours, found = timed(lambda: rs.select(D, lam=lam, q=q), 3)
            theirs, value = timed(lambda: peer(D, lam))
            assert found.converged
            ratios.append(theirs / ours)
            report(data=kind, alpha=alpha, rows=len(found.representatives), ours=ours, peer=theirs,
                   ratio=ratios[-1], peer_excess=value / found.objective - 1)  # fmt: skip
    report(geometric_mean=geometric_mean(ratios), worst=min(ratios))


def whole_lp(D, lam):
    n = len(D)
    each, ones = sparse.eye_array(n), np.ones((n, 1))
    below_maximum = sparse.hstack([sparse.eye_array(n * n), -sparse.kron(each, ones)])
    columns = sparse.hstack([sparse.kron(ones.T, each), sparse.csr_array((n, n))])
    costs = np.append(D.ravel(), np.full(n, lam))
    return linprog(costs, below_maximum, np.zeros(n * n), columns, np.ones(n)).fun


def clarabel(D, lam):
    Z = cp.Variable(D.shape, nonneg=True)
    objective = cp.sum(cp.multiply(D, Z)) + lam * cp.sum(cp.norm(Z, 2, axis=1))
    return cp.Problem(cp.Minimize(objective), [cp.sum(Z, axis=0) == 1]).solve("CLARABEL")


def affinity_propagation(D, lam):
    model = AffinityPropagation(affinity="precomputed", preference=-lam, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # It often does not converge.
        rows = model.fit(-D.T).cluster_centers_indices_
    return D[rows].min(axis=0, initial=np.inf).sum() + lam * len(rows)


def linear():
    """q=inf, N=500, against the whole LP in HiGHS"""
    compare(whole_lp, 500, math.inf)


def squared():
    """q=2, N=500, against cvxpy with Clarabel"""
    compare(clarabel, 500, 2, [0.01, 0.1])


def propagation():
    """q=inf, N=2,000, against affinity propagation at preference −λ"""
    compare(affinity_propagation, 2000, math.inf)


def path():
    """a path of 50 values at N=1,000, against 50 separate solves"""
    ratios = []
    for kind in KINDS:
        D = matrix(kind, 1000, seed=1)
        ours, found = timed(lambda: rs.lambda_path(D), 2)
        separate, _ = timed(lambda: [rs.select(D, lam=lam) for lam in found.lams], 2)
        ratios.append(separate / ours)
        report(data=kind, path=ours, separate=separate, ratio=ratios[-1])
    report(geometric_mean=geometric_mean(ratios), worst=min(ratios))


def memory():
    """N=10,000: the peak above a process that holds D, as a share of D"""
    code = """
import numpy as np, repsel_nb as rs
from scipy.spatial.distance import cdist
from tests.benchmarks.measure import peak_megabytes, timed
from tests.benchmarks.problems import points
X = points({kind!r}, 10_000)
D = cdist(X, X)
before = peak_megabytes()
seconds, found = timed(lambda: rs.select(D, alpha=0.03, q=float({q!r})))
print((peak_megabytes() - before) * 2**20 / D.nbytes, seconds, found.gap)
"""
    for kind in ["uniform-2", "clusters-10", "usa13509"]:
        for q in ["inf", "2"]:
            share, seconds, gap = map(float, in_new_process(code.format(kind=kind, q=q)).split())
            report(data=kind, q=q, extra_share=share, seconds=seconds, gap=gap)


def first_answer():
    """a new process that imports the package and selects from 500 points"""
    code = """
import numpy as np, repsel_nb as rs
rs.select(np.random.default_rng(0).random((500, 2)), metric="euclidean", {})
"""
    for arguments in ["alpha=0.05", "alpha=0.05, q=2", "k=20"]:
        with tempfile.TemporaryDirectory() as cache:
            cold, cached = (
                timed(lambda: in_new_process(code.format(arguments), NUMBA_CACHE_DIR=cache))[0]
                for _ in range(2)
            )
        report(call=arguments, compiling=cold, cached=cached)


PARTS = [linear, squared, propagation, path, memory, first_answer]
