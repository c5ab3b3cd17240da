import numpy as np
import pytest

import repsel_nb as rs

from .kernel_side import ask, canvas, enter, frame, unpacked

MIXED = np.array([0, 10, 1, 11, 2, 12.0])
D = np.abs(MIXED[:, None] - MIXED)


def runs(viewer):
    return unpacked(frame(viewer)["runs"]).reshape(-1, 4).tolist()


def test_order_and_rows_follow_the_traits():
    viewer = rs.ZViewer(rs.select(D, k=2))
    assert (viewer.order, runs(viewer)) == ("cluster", [[0, 1, 3, 2], [3, 4, 6, 5]])
    enter(viewer, "nonzero rows", True)
    assert (frame(viewer)["shape"], runs(viewer)) == ([2, 6], [[0, 0, 3, 1], [3, 1, 6, 2]])
    viewer.order = "original"
    assert frame(viewer)["blocks"]["bytes"] == b""
    assert [left for left, top, _, _ in runs(viewer) if top == 0] == [0, 2, 4]


def test_the_mass_outside_is_that_outside_the_groups_or_the_clusters():
    viewer = rs.ZViewer(rs.select(D, k=1), groups=list("ababab"))
    assert (viewer.outside, frame(viewer)["headline"]) == (0.5, "50%")
    viewer.selection = rs.select(D, k=2)
    assert viewer.outside == 0
    viewer.update(selection=rs.select(D, k=1), order="cluster")
    assert viewer.outside == 0
    assert (frame(viewer)["headline"], frame(viewer)["named"], frame(viewer)["detail"]) == (
        "50%",
        " of the mass is outside the groups",
        "0% is outside the clusters",
    )


def test_bad_input_is_refused():
    with pytest.raises(TypeError, match="not ndarray"):
        rs.ZViewer(D)
    with pytest.raises(ValueError, match="needs groups"):
        rs.ZViewer(rs.select(D)).order = "groups"
    with pytest.raises(ValueError, match="groups are for 6 targets"):
        rs.ZViewer(rs.select(D), groups=list("ababab")).selection = rs.select(D[:2, :2])


def test_hovering_snaps_to_a_nonzero_entry_within_reach():
    viewer = rs.ZViewer(rs.select(D + np.tri(6, k=-1) / 4, k=2))
    ask(viewer, "hover", place=[3, 0, 2, 0])
    assert (viewer.hovering, canvas(viewer).tip["lines"]) == ((2, 0), ["z = 1", "d = 1.25"])
    ask(viewer, "hover", place=[3, 0, 1, 0])
    assert (viewer.hovering, canvas(viewer).tip["lines"]) == ((1, 0), ["z = 0", "d = 10.25"])
    ask(viewer, "hover", place=[6, 0, 1, 0])
    assert viewer.hovering is None


def test_in_explore_it_follows_the_slider_in_the_same_colours():
    views = rs.explore(D, lam=100)
    views.z_viewer.nonzero_only = True
    for lam in (5, 0.5, 5):
        views.lam = lam
        assert views.z_viewer.selection is views.selection
        assert frame(views.z_viewer)["run_hues"] == frame(views.explorer)["hues"]


def test_hovering_in_either_view_highlights_the_other():
    views = rs.explore(D, k=2)
    views.explorer.hovering = 5
    assert views.z_viewer.hovering == (3, 5)
    views.z_viewer.hovering = (1, 0)
    assert (views.explorer.hovering, views.z_viewer.hovering) == (0, (1, 0))
    views.z_viewer.hovering = None
    assert views.explorer.hovering is None
    views.explorer.hovering = 4
    views.keep = [4]
    assert views.z_viewer.hovering == (4, 4)
    views.explorer.hovering = None
    assert views.z_viewer.hovering is None
