"""Self-expressive clustering: speed against cvxpy and the paper's algorithm, and quality."""

import tempfile
import time
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

import repsel_nb as rs
from repsel_nb.plots.sec_scene import sec_scene
from repsel_nb.sec import SECSession
from repsel_nb.sec.reference import paper_iterates, solve_with_cvxpy

from .measure import data_folder, in_new_process, peak_megabytes, report, timed

SMALL_SETS = ["verbagg", "fractions", "timss07", "icar_ability"]
LARGE_SETS = ["ecpe", "pisa12_us_math"]


def responses(name):
    return np.load(data_folder() / "responses" / f"{name}.npz")["Y"]


def planted():
    """Adjusted Rand index of k=5 against five planted topics, over 10 seeds."""
    books = [rs.datasets.make_gradebook(random_state=seed) for seed in range(10)]
    for sides in ("both", "columns"):
        for intercepts in (False, True):
            scores = [
                adjusted_rand_score(
                    topics, rs.fit_sec(Y, k=5, sides=sides, intercepts=intercepts).column_labels
                )
                for Y, topics in books
            ]
            report(sides=sides, intercepts=intercepts, mean=np.mean(scores), worst=min(scores))


def slider():
    """One slider move at 43 × 143, fit and scene: first visits, then a return."""
    Y, _ = rs.datasets.make_gradebook()
    low, high = SECSession(Y).lam_range(0.5)
    rs.fit_sec(Y, k=2)
    moves = {
        "k": [{"k": k} for k in range(1, 21)],
        "lam": [{"lam": lam, "gamma": 0.5} for lam in np.geomspace(high, low, 20)],
    }
    for name, requests in moves.items():
        session, scene, seconds = SECSession(Y), None, []
        for request in requests * 2:
            start = time.perf_counter()
            scene = sec_scene(session.fit(**request), previous=scene)
            seconds.append(time.perf_counter() - start)
        first, again = np.split(1000 * np.array(seconds), 2)
        report(slider=name, median_ms=np.median(first), max_ms=first.max(), again_ms=again.mean())


def first_call():
    """Import and fit k=5 at 43 × 143 in a new process, with and without compiled kernels."""
    code = "import repsel_nb as rs; rs.fit_sec(rs.datasets.make_gradebook()[0], k=5)"
    with tempfile.TemporaryDirectory() as cache:
        for kernels in ("compiling", "cached"):
            seconds, _ = timed(lambda: in_new_process(code, NUMBA_CACHE_DIR=cache))
            report(kernels=kernels, seconds=seconds)


def real_sets():
    """Seconds for k=5 and for a cross-validated fit, on each real set."""
    rs.fit_sec(responses("ecpe"), k=1, intercepts=True)
    for name in SMALL_SETS + LARGE_SETS:
        Y = responses(name)
        calls = {"k5": {"k": 5}, "cv": {}, "cv_intercepts": {"intercepts": True}}
        seconds = {key: timed(partial(rs.fit_sec, Y, **call))[0] for key, call in calls.items()}
        report(data=name, shape=Y.shape, **seconds)


def assistments():
    """ASSISTments, 4,163 × 17,751 and sparse, with k=20, in a process of its own."""
    print(in_new_process(f"from {__name__} import _fit_assistments; _fit_assistments()"))


def _fit_assistments():
    cells = np.load(data_folder() / "responses" / "assistments_sparse.npz")
    Y = sparse.coo_array((cells["y"], (cells["learner"], cells["item"])))
    for intercepts in (False, True):
        seconds, fit = timed(partial(rs.fit_sec, Y, k=20, intercepts=intercepts))
        report(intercepts=intercepts, seconds=seconds, peak_MB=peak_megabytes(), gap=fit.gap)


def against_cvxpy():
    """One fit, and the whole cross-validation, against one cvxpy fit at 43 × 143 (slow)."""
    Y, _ = rs.datasets.make_gradebook()
    validating, chosen = timed(lambda: rs.fit_sec(Y), repeats=3)
    for lam in (chosen.lam, 3 * chosen.lam):
        ours, fit = timed(partial(rs.fit_sec, Y, lam=lam, gamma=chosen.gamma), repeats=5)
        theirs, peer = timed(partial(solve_with_cvxpy, Y, lam, chosen.gamma))
        difference = fit.objective / peer.objective - 1
        report(lam=lam, ours=ours, cvxpy=theirs, ratio=theirs / ours, difference=difference)
        report(cross_validation=validating, ratio=theirs / validating)


def against_paper():
    """The paper's algorithm to within 1e-6 of our objective, or for 60 times as long (slow)."""
    for name in ("fractions", "ecpe"):
        Y = responses(name)
        chosen = rs.fit_sec(Y)
        ours, fit = timed(partial(rs.fit_sec, Y, lam=chosen.lam, gamma=chosen.gamma), repeats=2)
        start = time.perf_counter()
        for iterate in paper_iterates(Y, fit.lam, fit.gamma):
            theirs, excess = time.perf_counter() - start, iterate.objective / fit.objective - 1
            if excess <= 1e-6 or theirs > 60 * ours:
                break
        report(data=name, lam=fit.lam, gamma=fit.gamma, ours=ours, paper=theirs)
        report(ratio=theirs / ours, paper_still_above_by=max(excess, 0.0))


def _table_one(names, methods=None):
    for name in names:
        table = rs.baselines.compare_predictions(responses(name), methods)
        print(name, table.round(4).to_string(), sep="\n", flush=True)


def predictions():
    """Table I's protocol on the four smaller real sets (slow)."""
    _table_one(SMALL_SETS)


def predictions_large():
    """Table I's protocol on ECPE and PISA (slow)."""
    _table_one(LARGE_SETS, ["SEC", "SEC with intercepts", "Q-MC", "Rasch"])


PARTS = [
    planted,
    slider,
    first_call,
    real_sets,
    assistments,
    against_cvxpy,
    against_paper,
    predictions,
    predictions_large,
]
