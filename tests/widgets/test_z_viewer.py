import numpy as np
import pytest

import repsel_nb as rs

from .kernel_side import move, send, unpacked

MIXED = np.array([0, 10, 1, 11, 2, 12.0])
D = np.abs(MIXED[:, None] - MIXED)


def runs(viewer):
    return unpacked(viewer._frame["runs"]).reshape(-1, 4).tolist()


def test_order_and_rows_follow_the_traits():
    viewer = rs.ZViewer(rs.select(D, k=2))
    assert (viewer.order, runs(viewer)) == ("cluster", [[0, 1, 3, 2], [3, 4, 6, 5]])
    viewer.nonzero_only = True
    assert (viewer._frame["shape"], runs(viewer)) == ([2, 6], [[0, 0, 3, 1], [3, 1, 6, 2]])
    assert move(viewer, order="original")["blocks"]["bytes"] == b""
    assert [left for left, top, _, _ in runs(viewer) if top == 0] == [0, 2, 4]


def test_the_mass_outside_is_that_outside_the_groups_or_the_clusters():
    viewer = rs.ZViewer(rs.select(D, k=1), groups=list("ababab"))
    assert (viewer.outside, viewer._frame["headline"]) == (0.5, "50%")
    viewer.selection = rs.select(D, k=2)
    assert viewer.outside == 0
    viewer.update(selection=rs.select(D, k=1), order="cluster")
    assert viewer.outside == 0


def test_bad_input_is_refused():
    with pytest.raises(TypeError, match="not ndarray"):
        rs.ZViewer(D)
    with pytest.raises(ValueError, match="needs groups"):
        rs.ZViewer(rs.select(D)).order = "groups"
    with pytest.raises(ValueError, match="groups are for 6 targets"):
        rs.ZViewer(rs.select(D), groups=list("ababab")).selection = rs.select(D[:2, :2])


def test_hovering_snaps_to_a_nonzero_entry_within_reach():
    viewer = rs.ZViewer(rs.select(D + np.tri(6, k=-1) / 4, k=2))
    send(viewer, type="hover", place=[3, 0, 2, 0])
    assert (viewer.hovering, viewer._tip["lines"]) == ((2, 0), ["z = 1", "d = 1.25"])
    send(viewer, type="hover", place=[3, 0, 1, 0])
    assert (viewer.hovering, viewer._tip["lines"]) == ((1, 0), ["z = 0", "d = 10.25"])
    send(viewer, type="hover", place=[6, 0, 1, 0])
    assert viewer.hovering is None


def test_in_explore_it_follows_the_slider_in_the_same_colours():
    views = rs.explore(D, lam=100)
    views.z_viewer.nonzero_only = True
    for lam in (5, 0.5, 5):
        views.lam = lam
        assert views.z_viewer.selection is views.selection
        assert views.z_viewer._frame["run_hues"] == views.explorer._frame["hues"]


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
