"""From a slider's move to the repaint, in a real JupyterLab, beside `ipywidgets.interact`.

The kernel is held to one CPU. Both sides get the same values, none of them twice, in the order
of a drag. The clock runs in the browser, from the move until the frame after the one that shows
the finished answer.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..widgets.lab import running_lab
from .measure import report

MOVES = 30

SETUP = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import gc, ipywidgets, matplotlib.pyplot as plt, numpy as np, psutil, warnings
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
import repsel_nb as rs
warnings.simplefilter("ignore", rs.ConvergenceWarning)
"""

POINT_SETS = {
    "blobs": "make_blobs(2000, centers=10, random_state=0)[0]",
    "uniform": "np.random.default_rng(0).random((2000, 2))",
    "digits": "load_digits().data",
}

# The baseline is given the matrix and the places of the points, so that it computes neither again.
INTERACT_POINTS = """
view.close()
D, coords = cdist(X, X), view.explorer._state.scene.layout.xy
@ipywidgets.interact(lam=ipywidgets.FloatSlider(view.lam, min=0, max=1e9, step=1e-12))
def redraw(lam):
    selection = rs.select(D, lam=lam)
    _, (left, right) = plt.subplots(1, 2, figsize=(10.5, 4.1))
    rs.plot(selection, coords=coords, ax=left)
    rs.plot(selection, kind="Z", ax=right)
    plt.show()
"""

INTERACT_SEC = """
view.close()
@ipywidgets.interact(value=ipywidgets.FloatSlider({start}, min=0, max=1e9, step=1e-12))
def redraw(value):
    rs.plot(rs.fit_sec(Y, {arguments}), ax=plt.subplots(figsize=(9, 5.2))[1])
    plt.show()
"""

MOVE_EXPLORER = """async ([label, positions, pictures]) => {
    const slider = document.querySelector(`.repsel input[type=range][aria-label^="${label}"]`);
    const painted = (picture) => new Promise((done) =>
        document.querySelector(picture).addEventListener("repsel-painted", done, { once: true }));
    const results = [];
    for (const position of positions) {
        while (document.querySelector("[data-gliding]")) await new Promise(requestAnimationFrame);
        const start = performance.now();
        slider.value = position;
        slider.dispatchEvent(new Event("input"));
        const value = Number(slider.getAttribute("aria-valuetext"));
        // A draft of a slow solve does not stop the clock.
        do await Promise.all(pictures.map(painted));
        while (document.querySelector(".repsel[aria-busy=true]"));
        await new Promise(requestAnimationFrame);
        results.push([value, performance.now() - start]);
    }
    return results;
}"""

MOVE_INTERACT = """async (values) => {
    const readout = document.querySelector(".widget-readout");
    const image = () => document.querySelector(".widget-output img");
    const times = [];
    for (const value of values) {
        const [old, start] = [image(), performance.now()];
        readout.textContent = value;
        readout.dispatchEvent(new KeyboardEvent("keydown", { keyCode: 13, bubbles: true }));
        while (!image()?.complete || image() === old) await new Promise(requestAnimationFrame);
        await new Promise(requestAnimationFrame);
        times.push(performance.now() - start);
    }
    return times;
}"""

BOTH_PICTURES = [".repsel-points", ".repsel-matrix"]


@contextmanager
def one_cpu_lab():
    with tempfile.TemporaryDirectory() as folder, running_lab(Path(folder)) as lab:
        lab.run(SETUP)
        yield lab


def explorer_times(lab, label, positions, pictures):
    """The values that the slider took, and the milliseconds for each."""
    return np.transpose(lab.page.evaluate(MOVE_EXPLORER, [label, positions, pictures]))


def interact_times(lab, code, values):
    lab.run(code).locator(".widget-output img").wait_for()
    return lab.page.evaluate(MOVE_INTERACT, values.tolist())


def compare(case, ours, theirs):
    report(
        case=case,
        median_ms=np.median(ours),
        p90_ms=np.quantile(ours, 0.9),
        interact_ms=np.median(theirs),
        faster=np.median(theirs) / np.median(ours),
    )


def points():
    """About 2,000 points with the Z viewer, over the whole slider. Target: 5×, near 100 ms."""
    # Once straight after opening, and once after the pause in which the strip fills in, whose
    # answers are then warm starts.
    positions = np.linspace(0.97, 0.03, MOVES).tolist()
    with one_cpu_lab() as lab:
        for case, data in POINT_SETS.items():
            opening = f"X = {data}\nview = rs.explore(X, metric='euclidean')\nview"
            lab.show(opening)
            values, at_once = explorer_times(lab, "lambda", positions, BOTH_PICTURES)
            lab.show(f"view.close()\n{opening}")
            lab.value("0", after="while worker := view.explorer._worker: worker.join()")
            _, after_pause = explorer_times(lab, "lambda", positions, BOTH_PICTURES)
            theirs = interact_times(lab, INTERACT_POINTS, values)
            compare(f"{case}/at_once", at_once, theirs)
            compare(f"{case}/after_pause", after_pause, theirs)


def sec():
    """The SEC graph of 43 learners × 143 questions. Target: 3×."""
    start = "Y = rs.datasets.make_gradebook()[0]\nview = rs.explore_sec(Y, {})\nview"
    with one_cpu_lab() as lab:
        lab.show(start.format("k=1"))
        baseline = INTERACT_SEC.format(start=1, arguments="k=round(value)")
        values, ours = explorer_times(lab, "Number", list(range(2, 21)), [".repsel-graph"])
        compare("k", ours, interact_times(lab, baseline, values))

        lab.show(start.format("lam=100, gamma=1"))
        positions = np.log(np.geomspace(90, 2, MOVES)).tolist()
        baseline = INTERACT_SEC.format(start=100, arguments="lam=value, gamma=1")
        values, ours = explorer_times(lab, "lambda", positions, [".repsel-graph"])
        compare("lam", ours, interact_times(lab, baseline, values))


def memory():
    """500 moves over 2,000 points. Target: no growth beyond the 200 answers that are cached."""
    positions = np.random.default_rng(0).permutation(np.linspace(0.02, 0.98, 500)).tolist()
    with one_cpu_lab() as lab:
        lab.show(f"view = rs.explore({POINT_SETS['blobs']}, metric='euclidean')\nview")
        browser = lab.page.context.new_cdp_session(lab.page)
        for first, last in [(0, 50), (50, 250), (250, 500)]:
            explorer_times(lab, "lambda", positions[first:last], BOTH_PICTURES)
            browser.send("HeapProfiler.collectGarbage")
            report(
                moves=last,
                kernel_mb=lab.value("psutil.Process().memory_info().rss", "gc.collect()") / 1e6,
                cached=lab.value("len(view.explorer._state.session._solved)"),
                browser_heap_mb=browser.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
            )


PARTS = [points, sec, memory]
