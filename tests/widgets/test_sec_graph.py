import io
import json

import networkx
import numpy as np
import pandas as pd
import pytest

import repsel_nb as rs
from repsel_nb.widgets import live

from .kernel_side import ask, canvas, control, enter, finish, frame, move, pause, saved, unpacked


@pytest.fixture
def Y():
    answers = rs.datasets.make_gradebook(24, 30, 3)[0]
    return answers.rename(columns=dict(zip(answers, ["<b>x</b>", "$a_b & é"], strict=False)))


@pytest.mark.parametrize(
    "arguments", [{}, {"k": (2, 3)}, {"lam": 3, "gamma": 1, "sides": "rows", "intercepts": True}]
)
def test_it_opens_on_what_fit_sec_returns(Y, arguments):
    view, fit = rs.explore_sec(Y, **arguments), rs.fit_sec(Y, **arguments)
    assert (view.fit.objective, view.lam, view.gamma) == (fit.objective, fit.lam, fit.gamma)
    assert view.k == arguments.get("k")
    json.dumps(canvas(view).get_state(), allow_nan=False, default=lambda buffer: buffer.hex())


def test_a_trait_is_answered_on_return(Y):
    view = rs.SECGraph(rs.fit_sec(Y, k=3, intercepts=True))
    view.k = 4
    assert len(view.fit.eigen_columns) == 4
    view.update(lam=3, gamma=0.5)
    expected = rs.fit_sec(Y, lam=3, gamma=0.5, intercepts=True)
    assert (view.k, view.fit.objective) == (None, pytest.approx(expected.objective, rel=2e-6))
    view.lam = 1e6
    assert (view.gamma, frame(view)["headline"]) == (0.5, "0 questions stand for 0")
    move(view, k=2, lam=None, side="rows")
    assert list(view.graph) == list(Y.index)
    assert (len(view.fit.eigen_rows), view.gamma) == (2, 0.5)


def test_the_cutoff_hides_weak_edges_without_fitting_or_moving(Y):
    view = rs.explore_sec(Y, k=3)
    fit, places, weights = view.fit, frame(view)["xy"], view.fit.B.data
    for cutoff in (0, 0.5, 1):
        view.cutoff = cutoff
        assert len(unpacked(frame(view)["widths"])) == (weights >= cutoff * weights.max()).sum()
    assert (view.fit, frame(view)["xy"]) == (fit, places)


def test_members_are_listed_with_their_answers(Y):
    view = rs.explore_sec(Y, k=3)
    table = view.fit.to_frame()
    view.focus = table.index[~table.is_eigen & (table.cluster >= 0)][0]
    assert table.is_eigen[view.focus]
    expected = table[(table.represented_by == view.focus) & ~table.is_eigen].weight
    assert view.members.weight.to_dict() == expected.to_dict()
    assert view.members.weight.is_monotonic_decreasing
    for name, agreement in view.members.agreement.items():
        both = Y[[name, view.focus]].dropna()
        assert agreement == pytest.approx((both[name] == both[view.focus]).mean())

    answers, names = frame(view)["answers"], [view.focus, *view.members.index]
    assert [name.split(" · ")[-1] for name in answers["names"]] == names
    signs = (2 * Y[names].dropna(how="all") - 1).fillna(0)
    assert answers["columns"] == list(signs.index)
    assert unpacked(answers["answers"]).tolist() == signs.T.to_numpy().ravel().tolist()
    view.side = "rows"
    assert (view.focus, len(view.members)) == (None, 0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"k": 99}, "k must be"), ({"focus": "nobody"}, "nobody"), ({"side": "rows"}, "only columns")],
)
def test_a_refused_change_is_shown_and_changes_nothing(Y, changes, message):
    view = rs.explore_sec(Y, k=3, sides="columns")
    fit = view.fit
    with pytest.raises(ValueError, match=message):
        view.update(**changes)
    assert message in view.error
    assert (view.fit, view.k, view.side) == (fit, 3, "columns")


def test_graphml_keeps_names_weights_and_places(Y, tmp_path):
    view = rs.explore_sec(Y, k=3)
    view.to_graphml(tmp_path / "graph.graphml")
    read = networkx.read_graphml(tmp_path / "graph.graphml")
    assert dict(read.nodes) == dict(view.graph.nodes)
    assert dict(read.edges) == dict(view.fit.graph().edges)
    assert read.nodes["<b>x</b>"]["x"] == pytest.approx(unpacked(frame(view)["xy"])[0])


def test_repeated_names_are_drawn_but_not_exported(Y):
    view = rs.explore_sec(Y.set_axis(["same"] * 30, axis=1), k=3)
    assert len(move(view, focused=int(view.fit.eigen_columns[0]))["answers"]["nodes"]) > 1
    control(view, "Save GraphML").click()
    assert "repeated" in canvas(view).activity["error"]


def test_groups_colour_their_own_side_only(Y):
    view = rs.explore_sec(Y, k=3, groups=np.arange(30) % 2)
    assert [name for _, name in frame(view)["key"][3:]] == ["0", "1"]
    graph = networkx.read_graphml(io.BytesIO(saved(view, "Save GraphML")[1]))
    assert [group for _, group in graph.nodes(data="group")] == ["0", "1"] * 15
    view.side = "rows"
    assert frame(view)["key"][3:] == []


def test_the_slider_moves_its_own_side_over_its_own_range(Y):
    view = rs.explore_sec(Y, k=3)
    questions = view.fit.eigen_columns.tolist()
    assert control(view, "How many").max == 30
    view.side = "rows"
    assert control(view, "How many").max == 24
    enter(view, "How many", 7)
    assert (view.k, view.fit.eigen_columns.tolist()) == ((7, 3), questions)
    assert frame(view)["headline"].startswith("7 learners stand for")
    view.side = "columns"
    enter(view, "How many", 28)
    assert view.k == (7, 28)


def test_sizes_are_those_of_the_fits_own_table(Y):
    view = rs.explore_sec(Y, k=3)
    expected = view.fit.to_frame().represented_by.value_counts()
    items = frame(view)["roster"]["items"][:3]
    assert {item["name"]: int(item["size"]) for item in items} == expected.to_dict()
    view.hovering = items[0]["node"]
    assert canvas(view).tip["lines"][0].startswith(f"stands for {expected.max()} questions")


def test_items_in_no_cluster_are_listed_too(Y):
    view = rs.explore_sec(Y, lam=1, gamma=8, sides="columns")
    unassigned = Y.columns[view.fit.column_labels < 0]
    last = frame(view)["roster"]["items"][-1]
    assert (last["name"], int(last["size"])) == ("In no cluster", len(unassigned))
    move(view, focused=last["node"])
    assert [view.focus, *view.members.index] == list(unassigned)


def test_lambda_takes_over_from_k_at_about_the_same_count():
    view = rs.explore_sec(rs.datasets.load_sat(), k=5, sides="columns", theory=True)
    assert control(view, "λ").disabled
    enter(view, "Let λ decide how many", True)
    assert (view.k, control(view, "λ").disabled) == (None, False)
    assert len(view.fit.eigen_columns) == pytest.approx(5, abs=1)
    control(view, "λ").index -= 1
    finish(view)
    assert len(view.fit.eigen_columns) == pytest.approx(5, abs=2)


def test_a_view_that_returns_has_the_colours_that_it_had(Y):
    view = rs.explore_sec(Y, k=4)
    before = dict(view.graph.nodes(data="color"))
    for changes in [{"k": 1}, {"side": "rows"}, {"k": 12, "side": "columns"}, {"k": 4}]:
        view.update(**changes)
    assert dict(view.graph.nodes(data="color")) == before


def test_the_saved_table_is_the_fits_with_safe_labels(Y):
    view = rs.explore_sec(Y.add_prefix("="), k=3)
    table = pd.read_csv(io.BytesIO(saved(view, "Save table")[1]))
    assert table.iloc[:, 0].tolist() == [f"'={name}" for name in Y.columns]
    assert table.cluster.tolist() == view.fit.column_labels.tolist()


def test_it_says_in_a_pause_whether_the_chosen_items_predict_anything(Y):
    rng = np.random.default_rng(0)
    for answers, words in [(Y, "more than"), (Y.apply(rng.permutation), "nothing beyond")]:
        view = rs.explore_sec(answers, k=3)
        pause(view)
        assert f"these questions predict {words}" in canvas(view).remark["words"]
    view.side = "learners"
    assert "predict" not in canvas(view).remark["words"]
    pause(view)
    assert "these learners predict" in canvas(view).remark["words"]


def test_a_slow_fit_shows_a_draft_stops_and_goes_on_to_the_same_fit(Y, monkeypatch):
    view = rs.explore_sec(Y, lam=30, gamma=0.5)
    monkeypatch.setattr(live, "MOVE_SECONDS", 0)
    monkeypatch.setattr(view, "_first_seconds", 0)
    ask(view, "change", changes={"lam": 1})
    assert (view.busy, view.lam) == (True, 1)
    assert "A draft" in frame(view)["detail"]
    view.stop()
    assert (view.busy, view.fit.converged) == (False, False)
    control(view, "Go on").click()
    finish(view)
    assert view.fit.objective == pytest.approx(rs.fit_sec(Y, lam=1, gamma=0.5).objective, rel=2e-6)


def test_kept_and_banned_items_hold_while_the_slider_moves(Y):
    view = rs.explore_sec(Y, k=3, sides="questions", keep=["Q5", "Q6"], ban=["Q7"])
    assert (control(view, "How many").min, control(view, "How many").max) == (2, 29)
    enter(view, "How many", 2)
    assert list(view.fit.eigen_column_names) == ["Q5", "Q6"]
