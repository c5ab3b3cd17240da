"""Self-expressive clustering: speed against cvxpy and the paper's algorithm, and quality."""

import signal
import tempfile
import time
from functools import partial
from itertools import product

import numpy as np
from scipy import sparse

import repsel_nb as rs
from repsel_nb.baselines.sec_as_printed import paper_iterates, solve_sec_with_cvxpy
from repsel_nb.plots.sec_scene import sec_scene
from repsel_nb.sec import SECSession, open_session

from .dense_fista import dense_fista
from .measure import data_folder, in_new_process, peak_megabytes, report, timed

REAL_SETS = ["sat", "verbagg", "fractions", "timss07", "icar_ability", "ecpe", "pisa12_us_math"]


def responses(name):
    if name == "sat":
        return rs.datasets.load_sat()
    signs = np.load(data_folder() / "responses" / f"{name}.npz")["Y"]
    return np.where(signs == 0, np.nan, signs > 0)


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
        session, scene, seconds = open_session(Y, **requests[0])[0], None, []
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
    """Seconds for k=5, and for a fit with no arguments, on each real set."""
    for name in REAL_SETS:
        Y = np.asarray(responses(name))
        k5 = timed(partial(rs.fit_sec, Y, k=5), repeats=3)[0]
        default = timed(partial(rs.fit_sec, Y), repeats=1 if len(Y) > 2000 else 2)[0]
        report(data=name, shape=Y.shape, k5=k5, default=default)


def default_loss():
    """Held-out log-loss of a fit with no arguments, on the five small sets."""
    _compare(REAL_SETS[:5], {"default": rs.fit_sec}, n_trials=3)


def against_fista(shapes=((40, 150), (150, 500), (500, 2000))):
    """One fit to a gap of 1e-6, at three shares of the λ that leaves no eigen-item (slow)."""
    ratios = []
    rs.fit_sec(rs.datasets.make_gradebook()[0], lam=20, gamma=1, tol=1e-9)  # Compiles.
    for shape, share in product(shapes, (0.3, 0.1, 0.03)):
        Y = rs.datasets.make_gradebook(*shape, 8, random_state=1)[0]
        lam, repeats = share * SECSession(Y).lam_range(0.5)[1], 5 if Y.size < 10_000 else 1
        ours, fit = timed(partial(rs.fit_sec, Y, lam=lam, gamma=0.5), repeats)
        theirs, value = timed(partial(dense_fista, fit.responses.to_dense(), lam, 0.5), repeats)
        assert abs(fit.objective / value - 1) < 2e-6
        ratios.append(theirs / ours)
        report(shape=shape, share=share, ours=ours, fista=theirs, ratio=ratios[-1])
    report(ratio=float(np.exp(np.log(ratios).mean())), worst=min(ratios))


def assistments():
    """ASSISTments, 4,163 × 17,751 and sparse, with k=20, in a process of its own."""
    print(in_new_process(f"from {__name__} import _fit_assistments; _fit_assistments()"))


def _fit_assistments():
    cells = np.load(data_folder() / "responses" / "assistments_sparse.npz")
    Y = sparse.coo_array((cells["y"], (cells["learner"], cells["item"])))
    seconds, fit = timed(partial(rs.fit_sec, Y, k=20))
    report(seconds=seconds, summary=timed(fit.__repr__)[0], peak_MB=peak_megabytes(), gap=fit.gap)


def _unusual_books():
    """Inputs that nothing was tuned on, most with ten times the answers of 43 × 143."""
    rng, make = np.random.default_rng(0), rs.datasets.make_gradebook
    planted = make(140, 450, 12)[0].to_numpy()
    reach = rng.pareto(1, (2000, 1)) * rng.pareto(1, 1000)
    heavy = make(2000, 1000, 8, missing=0)[0].where(rng.random(reach.shape) < reach / 500)
    return {
        "planted": planted,
        "coin_tosses": rng.integers(2, size=planted.shape),
        "staircase": rng.random((140, 1)) > rng.random(450),  # No noise, so nearly separable.
        "copies": np.tile(planted[:14, :45], (10, 10)),
        "nearly_all_right": rng.random(planted.shape) < 0.98,
        "tall": make(6000, 10, 2)[0],
        "heavy_tailed_blanks": heavy,
        "ten_times_each_side": make(430, 1430, 20)[0],
    }


def _longest_silence(work):
    """The longest CPU time that Ctrl-C would have to wait during `work`, and the total."""
    heard = [time.process_time()]
    previous = signal.signal(signal.SIGVTALRM, lambda *_: heard.append(time.process_time()))
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.02, 0.02)
    try:
        work()
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    heard.append(time.process_time())
    return float(np.diff(heard).max()), heard[-1] - heard[0]


def untuned():
    """CPU seconds on unusual inputs, and the longest wait for an interrupt (slow)."""
    for Y in (responses("ecpe"), sparse.eye_array(200) - sparse.eye_array(200, k=1)):
        rs.fit_sec(Y, k=1)  # Compiles every kernel.
    for name, Y in _unusual_books().items():
        light = SECSession(Y).lam_range()[1] / 100
        calls = {"k10": {"k": 10}, "light": {"lam": light, "gamma": 0.1}, "cv": {}}
        found = {key: _longest_silence(partial(rs.fit_sec, Y, **calls[key])) for key in calls}
        seconds = {key: total for key, (_, total) in found.items()}
        report(data=name, shape=Y.shape, **seconds, wait=max(wait for wait, _ in found.values()))


def largest():
    """Ten million answers with k=10, in a process of its own (slow)."""
    print(in_new_process(f"from {__name__} import _fit_largest; _fit_largest()"))


def _fit_largest():
    Y = rs.datasets.make_gradebook(20_000, 500, 10, missing=0)[0].astype(bool)
    wait, seconds = _longest_silence(partial(rs.fit_sec, Y, k=10))
    report(seconds=seconds, wait=wait, peak_MB=peak_megabytes())


def against_cvxpy():
    """One fit, and the whole cross-validation, against one cvxpy fit at 43 × 143 (slow)."""
    Y, _ = rs.datasets.make_gradebook()
    validating, chosen = timed(lambda: rs.fit_sec(Y, intercepts=False), repeats=3)
    ours, fit = timed(partial(rs.fit_sec, Y, lam=chosen.lam, gamma=chosen.gamma), repeats=5)
    theirs, peer = timed(partial(solve_sec_with_cvxpy, Y, chosen.lam, chosen.gamma))
    difference = fit.objective / peer.objective - 1
    report(ours=ours, cvxpy=theirs, ratio=theirs / ours, difference=difference)
    report(cross_validation=validating, ratio=theirs / validating)


def against_paper():
    """The paper's algorithm to within 1e-6 of our objective, or for 60 times as long (slow)."""
    for name in ("fractions", "ecpe"):
        Y = responses(name)
        chosen = rs.fit_sec(Y, intercepts=False)
        ours, fit = timed(partial(rs.fit_sec, Y, lam=chosen.lam, gamma=chosen.gamma), repeats=2)
        start = time.perf_counter()
        for iterate in paper_iterates(Y, fit.lam, fit.gamma):
            theirs, excess = time.perf_counter() - start, iterate.objective / fit.objective - 1
            if excess <= 1e-6 or theirs > 60 * ours:
                break
        report(data=name, lam=fit.lam, gamma=fit.gamma, ours=ours, paper=theirs)
        report(ratio=theirs / ours, paper_still_above_by=max(excess, 0.0))


def _compare(names, methods, n_trials=10):
    for name in names:
        table = rs.baselines.compare_predictions(responses(name), methods, n_trials=n_trials)
        print(name, table.round(4).to_string(), sep="\n", flush=True)


def predictions():
    """Held-out log-loss with intercepts against Q-MC and Rasch, on every real set (slow)."""
    _compare(REAL_SETS, ["SEC with intercepts", "Q-MC", "Rasch"])


def table_one():
    """The paper's own three fits under Table I's protocol, on two real sets (slow)."""
    _compare(["sat", "fractions"], ["SEC, columns only", "SEC, rows only", "SEC"])


PARTS = [
    slider,
    first_call,
    real_sets,
    default_loss,
    against_fista,
    assistments,
    untuned,
    largest,
    against_cvxpy,
    against_paper,
    predictions,
    table_one,
]
