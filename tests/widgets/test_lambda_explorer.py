import base64
import csv
import gc
import io
import json
import math
import weakref

import ipywidgets
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import repsel_nb as rs
from repsel_nb.plots.palette import PALETTE
from repsel_nb.selection import extremes
from repsel_nb.widgets import strip

from .kernel_side import canvas, control, enter, frame, move, pause, saved, unpacked

LINE = np.array([0, 1, 2, 10, 11, 12.0])
L = np.abs(LINE[:, None] - LINE)
PLANE = np.column_stack([LINE, np.zeros(6)])
GROUPS = list("aaabbb")


def marks(explorer):
    return {mark["name"]: mark["lam"] for mark in frame(explorer)["marks"]}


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
    again = eval(explorer.call, {"rs": rs, "explorer": explorer})
    assert again.objective == pytest.approx(explorer.selection.objective, rel=1e-4)
    assert (again.lam, again.q) == (explorer.selection.lam, explorer.selection.q)
    assert unpacked(frame(explorer)["labels"]).tolist() == explorer.selection.labels.tolist()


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
    assert message in canvas(explorer).activity["error"]
    assert (explorer.selection, explorer.lam, explorer.keep, explorer.busy) == (
        before,
        5,
        [],
        False,
    )
    explorer.lam = 100
    assert not explorer.error
    assert not canvas(explorer).activity["error"]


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
    assert explorer.call == "rs.select(explorer.data, k=2, keep=['a'], ban=['e'])"
    enter(explorer, "How many", 9)
    assert "k=9" in explorer.error
    assert explorer.k == control(explorer, "How many").value == 2


def test_the_slider_spans_and_marks_the_thresholds():
    points = np.column_stack([LINE, [0, 1, 0, 0, 2, 1]])
    explorer = rs.LambdaExplorer(points, metric="euclidean", groups=GROUPS, theory=True)
    for q in (math.inf, 2):
        explorer.q = q
        expected = rs.thresholds(points, metric="euclidean", q=q, groups=GROUPS)
        names = ["min", "c", "block", "single", "max"]
        assert marks(explorer) == pytest.approx(
            {n: getattr(expected, f"lambda_{n}") for n in names}
        )
        for lam, count in zip(frame(explorer)["range"], [6, 1], strict=True):
            explorer.lam = lam
            assert len(explorer.selection.names) == count


def test_the_strip_fills_in_when_the_browser_asks():
    explorer = rs.LambdaExplorer(L, lam=5)
    assert len(canvas(explorer).strip["counts"]) == 1
    pause(explorer)
    assert canvas(explorer).strip["plateaus"] == [pytest.approx((1, 26, 2), rel=0.02)]
    assert canvas(explorer).strip["serial"] == frame(explorer)["strip"]
    assert explorer.selection.lam == 5
    explorer.keep = [0, 1, 2]
    pause(explorer)
    assert min(count for _, count in canvas(explorer).strip["counts"]) == 3


def test_moving_points_moves_lambda_c_and_not_the_users_data():
    data = pd.DataFrame(PLANE, list("abcdef"), ["x", "y"])
    explorer = rs.LambdaExplorer(data, metric="euclidean", groups=GROUPS, lam=5, theory=True)
    assert marks(explorer)["c"] == 6
    explorer.data = PLANE + np.repeat([[0, 0], [100, 0]], 3, axis=0)
    assert marks(explorer)["c"] == 106 < frame(explorer)["range"][1]
    assert explorer.data.loc["f", "x"] == unpacked(canvas(explorer).stage["xy"])[10] == 112
    explorer.keep = ["a"]
    explorer.data = explorer.data + 1
    assert explorer.selection.names == ["a", "e"]
    assert data.loc["f", "x"] == 12
    with pytest.raises(ValueError, match="NaN"):
        explorer.data = PLANE * np.nan


def test_gallery_and_tooltip_show_names_images_and_texts():
    images = np.repeat(np.uint8([0, 51, 102, 153, 204, 255]), 4).reshape(6, 2, 2)
    explorer = rs.LambdaExplorer(L, k=2, images=images, texts=list("uvwxyz"), groups=GROUPS)
    gallery = frame(explorer)["roster"]["items"]
    assert [(card["text"], card["size"]) for card in gallery] == [("v", "3"), ("y", "3")]
    png = base64.b64decode(gallery[1]["image"].split(",")[1])
    assert Image.open(io.BytesIO(png)).getpixel((0, 0)) == 204
    explorer.hovering = 5
    assert canvas(explorer).tip["lines"] == ["represented by #4 at 1", "group b"]
    explorer.keep = [5]
    assert canvas(explorer).tip["lines"][0] == "stands for 3 texts"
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
    views.update(theory=True, find="1")
    for q in (2, math.inf):
        move(explorer, q=q, lam=frame(explorer)["range"][0])
        assert not explorer.error
    pause(explorer)
    assert not explorer.error
    for point in range(len(unpacked(canvas(explorer).stage["xy"])) // 2):
        explorer.hovering = point
        for widget in (canvas(explorer), canvas(views.z_viewer)):
            json.dumps(widget.get_state(), allow_nan=False, default=lambda buffer: buffer.hex())
    assert 0 < frame(explorer)["range"][0] < frame(explorer)["range"][1]


def test_a_large_problem_makes_no_pass_for_thresholds_or_the_strip(monkeypatch):
    monkeypatch.setattr(extremes, "LARGE_PAIRS", 35)
    monkeypatch.setattr(extremes, "SAMPLE_ITEMS", 5)
    explorer = rs.LambdaExplorer(PLANE, metric="euclidean", theory=True)
    pause(explorer)
    assert (marks(explorer), len(canvas(explorer).strip["counts"])) == ({}, 1)
    assert frame(explorer)["range"][0] < explorer.lam < frame(explorer)["range"][1]


def test_earlier_views_are_let_go():
    views, earlier = rs.explore(L), []
    for lam in np.geomspace(0.5, 50, 500):
        views.lam = lam
        earlier.append(weakref.ref(views.selection))
    gc.collect()
    assert sum(reference() is not None for reference in earlier) == 1
    assert len(views.explorer._state.strip.scene()["counts"]) <= strip.BINS + 1


def listed(explorer):
    return [(i["name"], i["size"], i["note"]) for i in frame(explorer)["roster"]["items"]]


def test_later_edits_to_the_matrix_change_no_answer():
    D = L.copy()
    explorer = rs.LambdaExplorer(D, lam=1)
    D /= 4
    for lam in (1, 5):
        explorer.lam = lam
        assert explorer.selection.objective == rs.select(L, lam=lam).objective


def test_the_call_runs_with_labels_that_have_no_literal_and_owns_up_to_ties():
    days = pd.date_range("2024-01-01", periods=6)
    views = rs.explore(pd.DataFrame(L, days, days), k=2)
    assert "tie" not in canvas(views).remark["words"]
    move(views, keep=[0])
    assert views.call == "rs.select(views.data, k=2, keep=views.arguments['keep'])"
    assert eval(views.call).names == views.selection.names == [days[0], days[4]]
    assert "several answers tie" in canvas(views).remark["words"]


def test_the_call_of_an_explorer_without_a_name_says_what_to_fill_in():
    assert "# First name this view: YOUR_EXPLORER =" in rs.explore(L).call


def test_the_heading_and_the_list_speak_of_the_data():
    index = pd.Index(["Oslo", "Bergen", "Bodø", "Rome", "Roma Nord", "Bari", "Pisa"], name="City")
    cities = pd.DataFrame({"x": [*LINE, 11.5]}, index)
    explorer = rs.LambdaExplorer(cities, metric="euclidean", k=2, keep=["Bari"], ban=["Bergen"])
    assert frame(explorer)["headline"] == "2 cities stand for 7"
    assert frame(explorer)["named"].startswith(": Bari, ")
    first, (second, _, _), last = listed(explorer)
    assert (first, last) == (
        ("Bari", "4", "kept"),
        ("Bergen", "", f"banned, represented by {second}"),
    )
    enter(explorer, "Find by name", " ROM")
    assert listed(explorer) == [(name, "", "represented by Bari") for name in ("Rome", "Roma Nord")]
    control(explorer, "Undo keep and ban").click()
    assert (explorer.keep, explorer.ban) == ([], [])


def test_theory_is_folded_away_until_asked_for():
    explorer = rs.LambdaExplorer(L, lam=5)
    assert (marks(explorer), explorer.children[1].layout.display) == ({}, "none")
    assert "objective" not in frame(explorer)["detail"]
    enter(explorer, "Theory", True)
    assert (marks(explorer)["min"], explorer.children[1].layout.display) == (1, None)
    assert "objective 14" in frame(explorer)["detail"]


@pytest.mark.parametrize(
    "option", [{"keep": [0]}, {"ban": [1]}, {"outlier_cost": 0.5}, {"row_costs": np.arange(1, 7)}]
)
def test_no_threshold_is_marked_where_the_theorems_do_not_hold(option):
    explorer = rs.LambdaExplorer(L, lam=5, groups=GROUPS, theory=True, **option)
    assert not marks(explorer)
    assert "the theorems do not cover" in frame(explorer)["note"]
    explorer.update(keep=[], ban=[])
    assert bool(marks(explorer)) == bool(option.keys() & {"keep", "ban"})


def test_coloured_by_groups_the_list_and_z_have_the_colours_of_the_key():
    views = rs.explore(L, k=4, groups=list("bbbaaa"))
    enter(views, "Colour by group", True)
    key = {name: symbol for symbol, name in frame(views)["key"]}
    expected = {row: key["bbbaaa"[row]] for row in views.selection.names}
    assert {item["node"]: item["color"] for item in frame(views)["roster"]["items"]} == expected
    assert {PALETTE[hue] for hue in unpacked(frame(views.z_viewer)["run_hues"])} == {
        key["a"],
        key["b"],
    }


def test_a_view_that_returns_has_the_colours_that_it_had():
    explorer = rs.LambdaExplorer(np.random.default_rng(0).random((40, 2)), metric="euclidean", k=6)
    before = frame(explorer)["hues"]
    for k in (40, 1, 13, 6):
        explorer.k = k
    assert frame(explorer)["hues"] == before


def test_the_buttons_save_the_picture_and_a_table_whose_labels_stay_text():
    risky = ["=1+1", "-2", "@x", "007", "1-2", "SEPT2", "1e5", "true", "3/4/2024", "'", "\t=1"]
    safe = ["Q1", "Bodø", 'a,"b"\nc', "3 Musketeers", "May", "E1", "marker 2"]
    labels = [*risky, *safe]
    points = pd.DataFrame({"x": np.arange(len(labels)) - 50}, labels)
    views = rs.explore(points, metric="euclidean", k=1, keep=["=1+1"], groups=["+g"] * len(labels))
    name, content = saved(views, "Save table")
    rows = list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))
    assert [row["item"] for row in rows] == [*(f"'{label}" for label in risky), *safe]
    assert {(row["representative"], row["group"]) for row in rows} == {("'=1+1", "'+g")}
    assert (name, float(rows[3]["dissimilarity"])) == ("clusters.csv", 3)
    assert Image.open(io.BytesIO(saved(views, "Save picture")[1])).size == (2000, 880)


TOWNS = pd.DataFrame(
    {
        "town": ["Oslo", "Bergen", "Tromsø", "Rome", "Naples", "Bari"],
        "lat": [59.9, 60.4, 69.6, 41.9, 40.9, 41.1],
        "lon": [10.8, 5.3, 19.0, 12.5, 14.3, 16.9],
        "people": [700, 290, 78, 2750, 910, 316],
        "land": ["NO", "NO", "NO", "IT", "IT", "IT"],
        "motto": ["a", "b", "b", "d", "d", "d"],
    }
)


@pytest.mark.parametrize(
    "arguments",
    [
        {"metric": "gower", "groups": "land", "texts": "motto", "weights": "people"},
        {"metric": "gower", "features": {"lat": 2, "land": 1}, "groups": "land"},
        {"metric": "geo", "weights": "people", "groups": "land"},
        {"metric": "geo", "candidates": TOWNS.iloc[1:5], "groups": "land", "texts": "motto"},
        {"metric": "euclidean", "features": ["lat", "lon"]},
        {"metric": "geo", "within": 1500, "groups": "land", "at_least": 1},
        {"metric": "geo", "candidates": TOWNS.iloc[1:5], "groups": "land", "at_most": {"IT": 1}},
    ],
)
def test_tables_maps_and_candidates_are_shown_by_name_and_the_call_gives_their_answer(arguments):
    views = rs.explore(TOWNS, k=2, **arguments)
    views.find = "naples"
    [found] = frame(views)["roster"]["items"]
    first_row = canvas(views).stage["first_row"]
    move(views, keep=[found["node"] - first_row])
    views.update(find="", color_by="groups" if "groups" in arguments else "representative")
    assert "Naples" in frame(views)["named"]
    assert "Naples" in frame(views)["names"]
    assert (" km from" in frame(views)["detail"]) == (arguments["metric"] == "geo")
    again = eval(views.call)
    assert (again.names, again.objective) == (views.selection.names, views.selection.objective)
    table = pd.read_csv(io.BytesIO(saved(views, "Save table")[1]))
    assert table.set_index("item").representative["Bari"] == "Naples"


def test_a_radius_is_drawn_and_quotas_hold_as_the_slider_moves():
    views = rs.explore(TOWNS, metric="geo", k=4, within=1500, groups="land", at_least={"IT": 3})
    assert len(frame(views)["outlines"]["bytes"]) % (4 * 2 * 8) == 0
    assert ("◯", "within 1500 km") in map(tuple, frame(views)["key"])
    views.lam = 1e6
    assert views.selection.groups == ["NO", "IT", "IT", "IT"]
    assert eval(views.call).objective == views.selection.objective
    with pytest.raises(ValueError, match="hard=True"):
        views.hard = False


def test_rows_passed_over_for_their_blanks_are_not_listed_as_banned():
    points = PLANE.copy()
    points[0, 1] = np.nan
    explorer = rs.LambdaExplorer(points, metric="nan_euclidean", k=2)
    assert (explorer.ban, len(listed(explorer))) == ([], 2)
    move(explorer, keep=[0], ban=[])
    assert explorer.selection.names[0] == 0


def test_quotas_may_label_candidates_that_are_not_the_points():
    views = rs.explore(
        TOWNS, candidates=TOWNS[1:5], metric="geo", k=2, groups=list("aabc"), at_most={"b": 0}
    )
    assert views.selection.groups == ["a", "c"]
