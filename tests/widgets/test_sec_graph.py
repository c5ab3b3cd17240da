import json

import networkx
import numpy as np
import pytest

import repsel_nb as rs

from .kernel_side import move, send, unpacked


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
    json.dumps(view.get_state(), allow_nan=False, default=lambda buffer: buffer.hex())


def test_a_trait_is_answered_on_return(Y):
    view = rs.SECGraph(rs.fit_sec(Y, k=3, intercepts=True))
    view.k = 4
    assert len(view.fit.eigen_columns) == 4
    view.update(lam=3, gamma=0.5)
    expected = rs.fit_sec(Y, lam=3, gamma=0.5, intercepts=True)
    assert (view.k, view.fit.objective) == (None, pytest.approx(expected.objective, rel=2e-6))
    view.lam = 1e6
    assert (view.gamma, view._frame["count"]) == (0.5, 0)
    move(view, k=2, lam=None, side="rows")
    assert list(view.graph) == list(Y.index)
    assert (len(view.fit.eigen_rows), view.gamma) == (2, 0.5)


def test_the_cutoff_hides_weak_edges_without_fitting_or_moving(Y):
    view = rs.explore_sec(Y, k=3)
    fit, places, weights = view.fit, view._frame["xy"], view.fit.B.data
    for cutoff in (0, 0.5, 1):
        view.cutoff = cutoff
        assert len(unpacked(view._frame["widths"])) == (weights >= cutoff * weights.max()).sum()
    assert (view.fit, view._frame["xy"]) == (fit, places)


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

    cluster = view._frame["cluster"]
    assert cluster["names"] == [view.focus, *view.members.index]
    shown = unpacked(cluster["answers"]).reshape(len(cluster["names"]), -1)
    signs = (2 * Y[cluster["names"]].dropna(how="all") - 1).fillna(0)
    assert sorted(shown.T.tolist()) == sorted(signs.to_numpy().tolist())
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
    assert read.nodes["<b>x</b>"]["x"] == pytest.approx(unpacked(view._frame["xy"])[0])


def test_repeated_names_are_drawn_but_not_exported(Y):
    view = rs.explore_sec(Y.set_axis(["same"] * 30, axis=1), k=3)
    assert move(view, focused=int(view.fit.eigen_columns[0]))["cluster"]["size"] > 0
    send(view, type="export", token="token")
    assert "repeated" in view._frame["error"]


def test_groups_colour_their_own_side_only(Y):
    view = rs.explore_sec(Y, k=3, groups=np.arange(30) % 2)
    assert [name for name, _ in view._frame["legend"]] == ["0", "1"]
    view.side = "rows"
    assert view._frame["legend"] == []
