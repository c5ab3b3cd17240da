"""Maps, candidates and names in the picture of a selection."""

import itertools

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose

import repsel_nb as rs
from repsel_nb.plots.layout import place_items
from repsel_nb.plots.points_scene import points_scene

ISLANDS = pd.DataFrame(
    {"lon": [178.4, -171.8, -175.2, 168.3], "lat": [-18.1, -13.8, -21.1, -17.7]},
    index=["Suva", "Apia", "$Nuku_alofa$", "Port Vila"],
).assign(people=[90, 40, 20, 50], side=list("weew"))
PORTS = pd.DataFrame({"Latitude": [-17.8, -14.3, -22.0], "Longitude": [177.4, -170.7, 166.2]})


def drawn(selection, **arguments):
    ax = rs.plot(selection, ax=Figure().subplots(), **arguments)
    ax.figure.draw_without_rendering()
    return ax


def test_a_map_is_north_up_and_in_proportion_across_the_date_line():
    found = rs.select(ISLANDS, metric="geo", k=4)
    ax = drawn(found)
    pixels = ax.transData.transform(ax.collections[-1].get_offsets())
    assert pixels[:, 0].argsort().tolist() == [3, 0, 2, 1]
    assert pixels[:, 1].argsort().tolist() == ISLANDS.lat.argsort().tolist()
    scales = np.linalg.norm(pixels[1:] - pixels[0], axis=1) / found.source.costs.block([0])[0, 1:]
    assert_allclose(scales, scales[0], rtol=0.02)
    assert {"174°E", "180°", "174°W"} <= {label.get_text() for label in ax.get_xticklabels()}
    assert [text.get_text() for text in ax.texts] == ISLANDS.index.tolist()


def test_a_map_shows_weights_and_unchosen_candidates():
    found = rs.select(ISLANDS, metric="geo", candidates=PORTS, weights="people", k=2)
    scene = points_scene(found, place_items(found.source))
    assert_allclose(scene.target_radii**2 / scene.target_radii[0] ** 2, ISLANDS.people / 90)
    assert scene.unchosen.tolist() == [2]
    ax = drawn(found, groups="side")
    assert [[166.2, -22.0]] in [marks.get_offsets().round(9).tolist() for marks in ax.collections]
    assert [t.get_text() for t in ax.get_legend().get_texts()] == ["e", "w", "candidate not chosen"]


@pytest.mark.parametrize("places", [[(90, 0)], [(10, 5), (10, 5)], [(89, -90), (89, 90), (-90, 0)]])
def test_maps_with_no_extent_or_a_pole(places):
    ax = rs.plot(rs.select(places, metric="geo", k=1))
    plt.close(ax.figure)
    ax.figure.draw_without_rendering()
    assert np.isfinite([*ax.get_xlim(), *ax.get_ylim()]).all()


@pytest.mark.parametrize("metric", ["euclidean", "gower"])
def test_candidates_have_places_of_their_own(metric):
    found = rs.select([0.0, 1.5, 10], metric=metric, candidates=[4.0, 8], k=1)
    x = place_items(found.source).xy[:, 0]
    assert_allclose((x - x[0]) / (x[2] - x[0]), [0, 0.15, 1, 0.4, 0.8], atol=1e-6)


def test_names_are_shown_when_few_and_keep_clear_of_each_other():
    points = pd.DataFrame({"x": [0, 0.1, 0.2, 9], "y": [0, 0, 0, 9]}, [f"name {c}" for c in "abcd"])
    ax = drawn(rs.select(points, metric="euclidean", k=4))
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 4
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("x", "y")
    many = pd.Series(range(30), [f"n{i}" for i in range(30)])
    assert not drawn(rs.select(many, metric="euclidean", k=21)).texts
    assert not drawn(rs.select(many.to_numpy(), metric="euclidean", k=2)).texts
