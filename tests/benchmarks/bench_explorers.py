"""From a slider's move to the repaint, in a real JupyterLab, beside a widget that only echoes.

The kernel is held to one CPU. No value comes twice, and they come in the order of a drag. The
clock runs in the browser, from the move until the frame after the one that shows the answer.
"""

import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ..widgets.lab import chromium, running_lab
from .measure import report

MOVES = 30

SETUP = """
import os
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
import anywidget, numpy as np, psutil, time, traitlets, warnings
from sklearn.datasets import load_digits, make_blobs
import repsel_nb as rs
warnings.simplefilter("ignore", rs.ConvergenceWarning)
# A Z that stays the same is not sent again. Here it must be, for the clock to stop.
draw = rs.ZViewer._draw
rs.ZViewer._draw = lambda *both: {"frame": draw(*both)["frame"] | {"at": time.time()}}
"""

POINT_SETS = {
    "blobs": "make_blobs(2000, centers=10, random_state=0)[0]",
    "uniform": "np.random.default_rng(0).random((2000, 2))",
    "digits": "load_digits().data",
}

ECHO = '''
class Echo(anywidget.AnyWidget):
    value = traitlets.Unicode().tag(sync=True)
    _esm = """export default { render({ model, el }) {
        el.className = "repsel";
        el.innerHTML = "<input type=range max=1 step=any><p class=echo>";
        const [slider, echo] = el.children;
        slider.oninput = () => model.send(slider.value);
        model.on("change:value", () => requestAnimationFrame(() => {
            echo.textContent = model.get("value");
            echo.dispatchEvent(new Event("repsel-painted"));
        }));
    } }"""
echo = Echo()
echo.on_msg(lambda _, value, buffers: setattr(echo, "value", value))
echo
'''

# Per move, the milliseconds until the first picture and until the finished one. With
# `isDraftEnough`, the second is not waited for.
MOVE = """async ([positions, pictures, isDraftEnough]) => {
    const painted = (picture) => new Promise((done, fail) => {
        document.querySelector(picture).addEventListener("repsel-painted", done, { once: true });
        setTimeout(() => fail(new Error(`${picture} was not painted`)), 20000);
    });
    const isDraft = () => /draft/.test(document.querySelector(".repsel-detail")?.textContent);
    const times = [];
    for (const position of positions) {
        while (document.querySelector("[data-gliding]")) await new Promise(requestAnimationFrame);
        // A hand is not in step with the frames.
        await new Promise((done) => setTimeout(done, 17 * Math.random()));
        const start = performance.now();
        const slider = document.querySelector(".repsel input[type=range]");
        if (slider) {
            slider.value = position;
            slider.dispatchEvent(new Event("input"));
        } else {
            const key = new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true });
            const handles = [...document.querySelectorAll(".repsel .noUi-handle")];
            handles.find((handle) => handle.offsetParent).dispatchEvent(key);
        }
        await Promise.all(pictures.map(painted));
        const [wasDraft, shown] = [isDraft(), []];
        const afterFrame = () =>
            new Promise(requestAnimationFrame).then(() => performance.now() - start);
        shown.push(afterFrame());
        while (!isDraftEnough && isDraft()) await painted(pictures[0]);
        shown.push(wasDraft && !isDraftEnough ? afterFrame() : shown[0]);
        times.push(await Promise.all(shown));
    }
    return times;
}"""

STOP = """async () => {
    const start = performance.now();
    document.querySelector(".repsel-stop").click();
    while (document.querySelector("[aria-busy=true]")) await new Promise(requestAnimationFrame);
    return performance.now() - start;
}"""

BOTH_PICTURES = [".repsel-points", ".repsel-matrix"]
DRAG = np.linspace(0.97, 0.03, MOVES).tolist()


@contextmanager
def one_cpu_lab():
    """A lab, and the milliseconds that a move takes there with nothing to compute."""
    with (
        tempfile.TemporaryDirectory() as folder,
        chromium() as browser,
        running_lab(browser, Path(folder)) as lab,
    ):
        lab.run(SETUP)
        lab.run(ECHO).locator(".echo").wait_for(state="attached")
        yield lab, np.median(times(lab, 3 * DRAG, [".echo"])[0])


def times(lab, positions, pictures, *, is_draft_enough=False):
    return np.transpose(lab.page.evaluate(MOVE, [positions, pictures, is_draft_enough]))


def compare(case, floor, first, **others):
    medians = {f"{name}_ms": np.median(values) for name, values in others.items()}
    report(
        case=case,
        floor_ms=floor,
        first_ms=np.median(first),
        first_p90_ms=np.quantile(first, 0.9),
        times_floor=np.median(first) / floor,
        **medians,
    )


def points():
    """About 2,000 points with the Z viewer. Target: 1.4× the floor, and finished in 83 ms."""
    with one_cpu_lab() as (lab, floor):
        for case, data in POINT_SETS.items():
            opening = f"view = rs.explore({data}, metric='euclidean')\nview"
            lab.show(opening)
            first, finished = times(lab, DRAG, BOTH_PICTURES)
            compare(f"{case}/at_once", floor, first, finished=finished)
            # Again after the pause in which the strip fills in, whose answers are warm starts.
            lab.show(opening)
            lab.wait_until("view.explorer._state.strip.is_full", True)
            first, finished = times(lab, DRAG, BOTH_PICTURES)
            compare(f"{case}/after_pause", floor, first, finished=finished)


def large():
    """20,000 points. Target: a first picture within 7× the floor, and Stop as quick."""
    sets = {
        "blobs": "make_blobs(20_000, centers=10, random_state=0)[0]",
        "uniform": "np.random.default_rng(0).random((20_000, 2))",
    }
    with one_cpu_lab() as (lab, floor):
        for case, data in sets.items():
            # The time limit shortens only the opening: no move here lasts as long.
            lab.show(f"view = rs.explore({data}, metric='euclidean', time_limit=5)\nview")
            first, stops = [], []
            for position in DRAG[::2]:
                first.append(times(lab, [position], BOTH_PICTURES, is_draft_enough=True)[0, 0])
                lab.page.wait_for_timeout(400)
                if lab.page.locator("[data-stoppable]").count():
                    stops.append(lab.page.evaluate(STOP))
            compare(case, floor, first, stop=stops)


def sec():
    """The SEC graph of 43 learners × 143 questions, moving k. Target: 2× the floor."""
    with one_cpu_lab() as (lab, floor):
        for side in ("questions", "learners"):
            lab.show(f"rs.explore_sec(rs.datasets.make_gradebook()[0], k=1, side={side!r})")
            first, finished = times(lab, list(range(2, 21)), [".repsel-graph"])
            compare(side, floor, first, finished=finished)


def memory():
    """2,000 moves and 20 runs of the cell. Target: no growth beyond the 200 cached answers."""
    positions = np.random.default_rng(0).permutation(np.linspace(0.02, 0.98, 2000)).tolist()
    opening = f"view = rs.explore({POINT_SETS['blobs']}, metric='euclidean')\nview"
    with one_cpu_lab() as (lab, _):
        browser = lab.page.context.new_cdp_session(lab.page)

        def measure(**so_far):
            browser.send("HeapProfiler.collectGarbage")
            report(
                **so_far,
                kernel_mb=lab.value("psutil.Process().memory_info().rss") / 1e6,
                browser_heap_mb=browser.send("Runtime.getHeapUsage")["usedSize"] / 1e6,
            )

        for runs in range(1, 21):
            lab.show(opening)
            if runs in (2, 10, 20):
                measure(runs=runs)
        for first, last in [(0, 500), (500, 1000), (1000, 2000)]:
            times(lab, positions[first:last], BOTH_PICTURES)
            measure(moves=last)


PARTS = [points, large, sec, memory]
