import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist

import repsel_nb as rs
from repsel_nb.inputs.source import read_source
from repsel_nb.plots.groups import read_groups
from repsel_nb.plots.layout import place_items
from repsel_nb.plots.palette import cluster_hues
from repsel_nb.plots.z_scene import MAX_CELLS, ORDERS, z_scene


@pytest.mark.parametrize("count", [3, 40, 700])
def test_classical_scaling_recovers_points_in_a_plane(count):
    points = np.random.default_rng(0).normal(size=(count, 2))
    layout = place_items(read_source(cdist(points, points), None))
    assert pdist(layout.xy) == pytest.approx(pdist(points))


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_principal_components_agree_with_the_svd(convert):
    features = np.random.default_rng(0).normal(size=(30, 5)) * [5, 1, 3, 1, 1]
    left, sizes, _ = np.linalg.svd(features - features.mean(axis=0))
    xy = place_items(read_source(convert(features), "euclidean")).xy
    assert abs(xy) == pytest.approx(abs(left[:, :2] * sizes[:2]))


def test_a_sparse_chain_is_unrolled():
    chain = sparse.diags_array([np.ones(19), np.ones(19)], offsets=[-1, 1])
    assert place_items(read_source(chain, None)).xy[:, 0] == pytest.approx(np.arange(20) - 9.5)


def test_labelled_coords_are_matched_by_label():
    frame = pd.DataFrame([[0.0, 1], [2, 3], [4, 5]], index=list("abc"))
    assert (place_items(read_source(frame, "euclidean"), frame[::-1]).xy == frame).all(axis=None)


def test_candidates_stand_at_their_own_place_or_on_their_best_target():
    sites, homes = np.array([[0.0, 1], [9, 1]]), np.array([[10.0, 0], [5, 0], [0, 0]])
    source = read_source(cdist(sites, homes), "precomputed")
    assert place_items(source, (sites, homes)).xy[3:].tolist() == sites.tolist()
    assert place_items(source, homes).xy[3:].tolist() == [[0, 0], [10, 0]]


def test_a_split_cluster_keeps_its_colour_in_the_larger_part():
    previous = np.array([4, 4, 4, 7, 7])
    assert cluster_hues(np.array([0, 1, 1, 2, 2]), 3, previous).tolist() == [0, 4, 7]


@settings(max_examples=60)
@given(
    st.integers(0, 999), st.sampled_from(ORDERS), st.booleans(), st.sampled_from([2, np.inf]),
    st.sampled_from([None, 0.6]),
)  # fmt: skip
def test_the_runs_paint_exactly_the_reordered_z(seed, order, nonzero_only, q, outlier_cost):
    rng = np.random.default_rng(seed)
    points, classes = rng.normal(size=(14, 2)), rng.integers(3, size=14)
    selection = rs.select(points, metric="euclidean", lam=1, q=q, outlier_cost=outlier_cost)
    groups = read_groups(classes, selection.source)
    scene = z_scene(selection, groups, order=order, nonzero_only=nonzero_only)

    Z = selection.Z.toarray()
    assert sorted(scene.rows) == [row for row in range(14) if Z[row].any() or not nonzero_only]
    shown, painted = Z[scene.rows][:, scene.columns], np.zeros((len(scene.rows), 14))
    for (left, top, right, bottom), opacity in zip(scene.runs, scene.run_opacities, strict=True):
        painted[top:bottom, left:right] += opacity
    assert painted == pytest.approx(np.where(shown > 0, 0.2 + 0.8 * shown, 0), abs=0.021)

    blocks = selection.labels if order == "cluster" else classes
    assert scene.outside * Z.sum() == pytest.approx(Z[blocks[:, None] != blocks].sum())
    if order != "original":
        inside = sum(
            shown[top:bottom, left:right].sum() for left, top, right, bottom in scene.blocks
        )
        assert inside == pytest.approx((1 - scene.outside) * Z.sum())


def test_a_hundred_thousand_points_need_little_memory_and_few_runs():
    points = np.random.default_rng(0).random((100_000, 3))
    sites = points[:5]
    selection = rs.select(cdist(sites, points), metric="precomputed", k=5)
    features = read_source(points, "cityblock")
    place_items(read_source(sites, "cityblock"))  # Imports do not count.
    tracemalloc.start()
    scene, layout = z_scene(selection, order="original"), place_items(features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6
    assert layout.xy.shape == (100_000, 2)
    assert set(scene.runs[:, 1]) == set(range(5))
    assert len(scene.runs) <= 5 * MAX_CELLS
