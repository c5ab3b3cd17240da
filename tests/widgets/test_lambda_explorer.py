import base64
import gc
import io
import json
import math
import threading
import weakref
from dataclasses import replace

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import repsel_nb as rs
from repsel_nb.selection import Session, extremes
from repsel_nb.widgets import live, strip

from .kernel_side import PATIENCE, move, send, unpacked, wait_until_idle

LINE = np.array([0, 1, 2, 10, 11, 12.0])
L = np.abs(LINE[:, None] - LINE)
PLANE = np.column_stack([LINE, np.zeros(6)])
GROUPS = list("aaabbb")


def marks(explorer):
    return {mark["name"]: mark["lam"] for mark in explorer._frame["marks"]}


@pytest.mark.parametrize(
    "arguments", [{}, {"alpha": 0.1}, {"q": 2}, {"k": 3}, {"lam": 5, "ban": [1]}]
)
def test_it_opens_on_what_select_returns(arguments):
    ours, theirs = rs.LambdaExplorer(L, **arguments).selection, rs.select(L, **arguments)
    assert (ours.names, ours.objective, ours.lam) == (theirs.names, theirs.objective, theirs.lam)


@pytest.mark.parametrize("make", [rs.LambdaExplorer, rs.explore])
def test_a_trait_is_answered_on_return(make):
    explorer = make(L)
    for lam, count, objective in [(0.5, 6, 3), (5, 2, 14), (100, 1, 130)]:
        explorer.lam = lam
        assert (len(explorer.selection.names), explorer.selection.objective) == (count, objective)
    explorer.k = 2
    assert (explorer.selection.names, explorer.selection.lam) == ([1, 4], None)
    explorer.keep = [0]
    assert explorer.selection.names == [0, 4]
    explorer.k = None
    assert explorer.selection.lam == 100
    explorer.k = 3
    explorer.lam = 5
    assert (explorer.k, explorer.selection.lam) == (None, 5)


@pytest.mark.parametrize("make", [rs.LambdaExplorer, rs.explore])
def test_observers_and_links_see_a_finished_state(make):
    explorer, seen = make(L, lam=5), []
    explorer.observe(lambda c: seen.append((c.old, c.new, explorer.selection.lam)), "lam")
    slider = ipywidgets.FloatSlider()
    ipywidgets.link((explorer, "lam"), (slider, "value"))
    slider.value = 50
    explorer.q = 2
    assert seen == [(5, 50, 50)]


CHANGES = st.one_of(
    st.fixed_dictionaries({"lam": st.floats(0.05, 50)}),
    st.fixed_dictionaries({"k": st.none() | st.integers(2, 5)}),
    st.fixed_dictionaries({"q": st.sampled_from([2, math.inf]), "hard": st.booleans()}),
    st.fixed_dictionaries({"keep": st.lists(st.integers(0, 4), max_size=2)}),
    st.fixed_dictionaries({"ban": st.lists(st.integers(5, 11), max_size=3)}),
)


@settings(max_examples=25)
@given(st.lists(CHANGES, max_size=5))
def test_the_call_reproduces_the_view_after_any_moves(moves):
    rng = np.random.default_rng(0)
    data, weights = rng.normal(size=(12, 2)), rng.integers(1, 4, 12)
    explorer = rs.LambdaExplorer(data, metric="euclidean", weights=weights)
    for changes in moves:
        explorer.update(**changes)
    again = eval(explorer.call, {"rs": rs, "explorer": explorer, "weights": weights})
    assert again.objective == pytest.approx(explorer.selection.objective, rel=1e-4)
    assert (again.lam, again.q) == (explorer.selection.lam, explorer.selection.q)
    assert unpacked(explorer._frame["labels"]).tolist() == explorer.selection.labels.tolist()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lam": -1}, "lam"),
        ({"k": 7}, "k=7"),
        ({"q": 3}, "q must be"),
        ({"lam": 1, "k": 2}, "at most one"),
        ({"keep": [1], "ban": [1]}, "both kept and banned"),
        ({"color_by": "groups"}, "given groups"),
        ({"data": L}, "two columns"),
    ],
)
def test_a_refused_change_is_shown_and_changes_nothing(changes, message):
    explorer = rs.LambdaExplorer(L, lam=5)
    before = explorer.selection
    with pytest.raises(ValueError, match=message):
        explorer.update(**changes)
    assert message in explorer._frame["error"]
    assert (explorer.selection, explorer.lam, explorer.keep, explorer.busy) == (
        before,
        5,
        [],
        False,
    )
    explorer.lam = 100
    assert not explorer.error
    assert "error" not in explorer._frame


def test_unknown_names_are_refused():
    with pytest.raises(TypeError, match="'lamda' is not an argument"):
        rs.explore(L, lamda=1)
    with pytest.raises(TypeError, match="no control named 'selection'"):
        rs.explore(L).update(selection=None)
    with pytest.raises(ValueError, match="texts must have shape"):
        rs.explore(L, texts=["one"])


def test_the_browser_names_rows_by_position_and_python_by_label():
    explorer = rs.LambdaExplorer(pd.DataFrame(L, list("abcdef"), list("abcdef")), k=2)
    move(explorer, keep=[0], ban=[4])
    assert (explorer.keep, explorer.ban) == (["a"], ["e"])
    assert explorer.call == "rs.select(data, k=2, keep=['a'], ban=['e'])"
    assert "k=9" in move(explorer, k=9)["error"]
    assert explorer.k == 2


def test_the_last_move_wins_and_cuts_a_slow_solve_short(monkeypatch):
    explorer, asked = rs.LambdaExplorer(L, lam=1), []
    started, may_end, answer = threading.Event(), threading.Event(), Session.answer

    def slow_at_first(session, request, budget):
        if not started.is_set():
            started.set()
            assert may_end.wait(PATIENCE)
        asked.append((request.lam, budget.is_late))
        return answer(session, request, budget)

    monkeypatch.setattr(Session, "answer", slow_at_first)
    send(explorer, type="change", token="first", changes={"lam": 2})
    assert started.wait(PATIENCE)
    assert explorer.busy
    for lam in range(3, 101):
        send(explorer, type="change", token=str(lam), changes={"lam": lam})
    may_end.set()
    wait_until_idle(explorer)
    assert asked[:2] == [(2, True), (100, False)]
    assert (explorer.lam, explorer.selection.objective, explorer.busy) == (100, 130, False)


def test_a_slow_solve_shows_a_draft_and_then_finishes(monkeypatch):
    explorer, frames, answer = rs.LambdaExplorer(L, lam=1), [], Session.answer
    explorer.observe(lambda change: frames.append(change.new), "_frame")

    def slow_at_first(session, request, budget):
        while not frames and not budget.is_late:
            budget.report(1, 2)
        return replace(answer(session, request, budget), converged=bool(frames))

    monkeypatch.setattr(Session, "answer", slow_at_first)
    monkeypatch.setattr(live, "DRAFT_SECONDS", 0.01)
    send(explorer, type="change", token="only", changes={"lam": 5})
    wait_until_idle(explorer)
    assert [(f["lam"], f["is_draft"], f["answered"]) for f in frames] == [
        (5, True, ["only"]),
        (5, False, []),
    ]
    assert explorer.selection.objective == 14


def test_the_slider_spans_and_marks_the_thresholds():
    points = np.column_stack([LINE, [0, 1, 0, 0, 2, 1]])
    explorer = rs.LambdaExplorer(points, metric="euclidean", groups=GROUPS)
    for q in (math.inf, 2):
        explorer.q = q
        expected = rs.thresholds(points, metric="euclidean", q=q, groups=GROUPS)
        names = ["min", "c", "block", "single", "max"]
        assert marks(explorer) == pytest.approx(
            {n: getattr(expected, f"lambda_{n}") for n in names}
        )
        for lam, count in zip(explorer._frame["range"], [6, 1], strict=True):
            explorer.lam = lam
            assert len(explorer.selection.names) == count


def test_the_strip_fills_in_once_a_browser_is_watching():
    explorer = rs.LambdaExplorer(L, lam=5)
    assert explorer._worker is None
    send(explorer, type="ready")
    wait_until_idle(explorer)
    assert explorer._strip["plateaus"] == [pytest.approx((1, 26, 2), rel=0.02)]
    assert explorer._strip["serial"] == explorer._frame["strip"]
    assert explorer.selection.lam == 5
    explorer.keep = [0, 1, 2]
    wait_until_idle(explorer)
    assert min(count for _, count in explorer._strip["counts"]) == 3


def test_moving_points_moves_lambda_c_and_not_the_users_data():
    data = pd.DataFrame(PLANE, list("abcdef"), ["x", "y"])
    explorer = rs.LambdaExplorer(data, metric="euclidean", groups=GROUPS, lam=5, keep=["a"])
    assert marks(explorer)["c"] == 6
    explorer.data = PLANE + np.repeat([[0, 0], [100, 0]], 3, axis=0)
    assert marks(explorer)["c"] == 106 < explorer._frame["range"][1]
    assert explorer.data.loc["f", "x"] == unpacked(explorer._stage["xy"])[10] == 112
    assert explorer.selection.names == ["a", "e"]
    assert data.loc["f", "x"] == 12
    with pytest.raises(ValueError, match="NaN"):
        explorer.data = PLANE * np.nan


def test_gallery_and_tooltip_show_names_images_and_texts():
    images = np.repeat(np.uint8([0, 51, 102, 153, 204, 255]), 4).reshape(6, 2, 2)
    explorer = rs.LambdaExplorer(L, k=2, images=images, texts=list("uvwxyz"), groups=GROUPS)
    gallery = explorer._frame["gallery"]
    assert [(card["text"], card["size"]) for card in gallery] == [("v", 3), ("y", 3)]
    png = base64.b64decode(gallery[1]["image"].split(",")[1])
    assert Image.open(io.BytesIO(png)).getpixel((0, 0)) == 204
    explorer.hovering = 5
    assert explorer._tip["lines"] == ["represented by #4 at 1", "group b"]
    explorer.keep = [5]
    assert explorer._tip["lines"][0] == "represents 3 points"
    with pytest.raises(ValueError, match="from 0 to 5"):
        explorer.hovering = 6


@pytest.mark.parametrize(
    ("data", "arguments"),
    [
        ([[0.0]], {}),
        (np.zeros((5, 2)), {"metric": "euclidean", "groups": [0] * 5}),
        ([0, 1, 3, 4], {"metric": "euclidean", "q": 2}),
        (L + 1, {"lam": 100, "outlier_cost": 0}),
        (L[:2], {"metric": "precomputed", "groups": GROUPS, "texts": ["a", "b"]}),
        (np.where(L > 2, np.inf, L), {"groups": GROUPS}),
        (L * 1e-9 - 1, {"lam": np.float32(1e-9)}),
        (L, {"k": np.int64(2), "time_limit": 60, "row_costs": None}),
    ],
)
def test_unusual_problems_give_the_browser_finite_numbers(data, arguments):
    views = rs.explore(data, **arguments)
    explorer = views.explorer
    for q in ("2", "inf"):
        assert "error" not in move(explorer, q=q, lam=explorer._frame["range"][0])
    wait_until_idle(explorer)
    assert not explorer.error
    for point in range(len(unpacked(explorer._stage["xy"])) // 2):
        explorer.hovering = point
        for widget in views.children:
            json.dumps(widget.get_state(), allow_nan=False, default=lambda buffer: buffer.hex())
    assert 0 < explorer._frame["range"][0] < explorer._frame["range"][1]


def test_a_large_problem_makes_no_pass_for_thresholds_or_the_strip(monkeypatch):
    monkeypatch.setattr(extremes, "LARGE_PAIRS", 35)
    monkeypatch.setattr(extremes, "SAMPLE_ITEMS", 5)
    explorer = rs.LambdaExplorer(PLANE, metric="euclidean")
    send(explorer, type="ready")
    wait_until_idle(explorer)
    assert (marks(explorer), len(explorer._strip["counts"])) == ({}, 1)
    assert explorer._frame["range"][0] < explorer.lam < explorer._frame["range"][1]


def test_earlier_views_are_let_go():
    views, earlier = rs.explore(L), []
    for lam in np.geomspace(0.5, 50, 500):
        views.lam = lam
        earlier.append(weakref.ref(views.selection))
    gc.collect()
    assert sum(reference() is not None for reference in earlier) == 1
    assert len(views.explorer._state.strip.scene()["counts"]) <= strip.BINS + 1


@pytest.mark.parametrize(
    ("make", "text"),
    [
        (lambda: rs.LambdaExplorer(L, k=2), "LambdaExplorer: 2 representatives for 6 points"),
        (lambda: rs.explore(L, k=1), "LambdaExplorer: 1 representative for 6 points, beside Z"),
        (lambda: rs.ZViewer(rs.select(L)), "ZViewer: 6 rows × 6 targets"),
        (lambda: rs.explore_sec(np.eye(4), k=2), "SECGraph: 2 eigen-columns of 4"),
    ],
)
def test_one_bundle_has_the_view_a_picture_and_stable_text(make, text):
    widget = make()
    bundle = widget._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == widget.model_id
    assert bundle["text/plain"] == text
    picture = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"]))).convert("RGB")
    assert np.ptp(np.asarray(picture), axis=2).max() > 100  # It has colour.
