"""The scene of a fit, and its drawing."""

import io
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection
from matplotlib.figure import Figure
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist, pdist

import repsel_nb as rs
from repsel_nb.plots import sec_scene as scenes
from repsel_nb.plots.names import MAX_TAG_LETTERS, distinct, tags
from repsel_nb.plots.sec_graph import draw_sec
from repsel_nb.plots.sec_layout import pack_discs
from repsel_nb.plots.sec_scene import BOX_SIDE, sec_scene
from repsel_nb.sec import SECSession

from .books import books, penalties, small_book

Y, TOPICS = rs.datasets.make_gradebook()


@pytest.fixture(scope="module")
def fit():
    return rs.fit_sec(Y, k=5)


def drawn(fit, **options):
    ax = draw_sec(fit, Figure(figsize=(9, 7), layout="tight").subplots(), **options)
    ax.figure.savefig(io.BytesIO(), format="raw")
    return ax


def test_143_nodes_are_apart_and_each_is_nearest_to_its_own_eigen_item(fit):
    scene = sec_scene(fit)
    assert pdist(scene.positions, "chebyshev").min() > 0.95 * BOX_SIDE
    nearest = cdist(scene.positions, scene.positions[fit.eigen_columns]).argmin(axis=1)
    assert_array_equal(nearest, fit.column_labels)
    assert len(set(zip(scene.colors, fit.column_labels, strict=True))) == len({*scene.colors}) == 5


def test_circles_boxes_and_thicker_edges_for_larger_weights(fit):
    ax, scene = drawn(fit), sec_scene(fit)
    by_kind = {type(collection): collection for collection in ax.collections}
    assert_array_equal(by_kind[EllipseCollection].get_offsets(), scene.positions[fit.eigen_columns])
    assert len(by_kind[PolyCollection].get_paths()) == 143 - 5
    weights = fit.B.toarray()[scene.edges[:, 1], scene.edges[:, 0]]
    widths = np.array(by_kind[LineCollection].get_linewidths())
    assert (np.diff(widths[np.argsort(weights)]) >= 0).all()
    assert widths.max() > 2 * widths.min()


def test_all_143_names_are_written_and_none_covers_another(fit):
    texts = drawn(fit).texts
    assert [text.get_text() for text in texts] == list(Y.columns)
    boxes = [text.get_window_extent() for text in texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


def test_plot_draws_either_side(fit):
    ax = Figure().subplots()
    assert rs.plot(fit, side="rows", ax=ax) is ax
    assert ax.get_title() == "Eigen-rows: 5 of 43"


FIRST = ["Ada", "Alan", "Grace", "Edsger", "Barbara", "Donald", "Frances", "Niklaus", "Alonzo"]
LAST = ["Lovelace", "Turing", "Hopper", "Liskov", "Knuth"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "names",
    [
        [f"Signals and systems, homework {n} (1 point)" for n in range(45)],
        [f"{topic} {n}" for topic in ("Fractions", "Decimals", "Long division") for n in range(15)],
        [f"{first} {last}-Kowalevskaya" for first in FIRST for last in LAST],
        [f"{first} {last}" for first in FIRST for last in LAST],
        [f"{chr(0x4E00 + n)}{chr(0x5B00 + n)}分数" for n in range(45)],
    ],
)
def test_every_node_of_a_figure_is_identifiable_and_no_word_is_split(names):
    fit = rs.fit_sec(Y.iloc[:, :45].set_axis(names, axis=1), k=3, sides="columns")
    texts = [text.get_text() for text in drawn(fit).texts]
    labels, key = texts[:45], "\n".join(texts[48:]).splitlines()
    assert len(set(labels)) == 45
    if key:
        assert [line.split()[0] for line in key] == labels
        assert len({line.split(maxsplit=1)[1] for line in key}) == 45
    else:  # Whole words of its own name.
        assert all(
            {*re.findall(r"\w+", label)} <= {*re.findall(r"\w+", name)}
            for label, name in zip(labels, names, strict=True)
        )


@given(st.lists(st.text("ab 1", max_size=30), min_size=1, max_size=12), st.integers(5, 20))
def test_shortened_names_and_tags_all_differ(names, letters):
    assert len(set(distinct(names, letters))) == len(set(tags(names))) == len(names)
    assert max(map(len, tags(names))) <= MAX_TAG_LETTERS


def test_names_are_not_read_as_mathematics():
    book = small_book().rename(columns=lambda name: rf"$\{name}$")
    ax = drawn(rs.fit_sec(book, k=2), groups=[r"_$\no$"] * 9)
    assert r"$\Q1$" in [text.get_text() for text in ax.texts]
    assert ax.get_legend().get_texts()[0].get_text() == r"_$\no$"


def test_groups_are_aligned_by_label(fit):
    scene = sec_scene(fit, groups=TOPICS[::-1])
    assert scene.colors == [scene.legend[str(topic)] for topic in TOPICS]
    with pytest.raises(ValueError, match="missing from groups: 'Q1'"):
        sec_scene(fit, groups=TOPICS[1:])
    with pytest.raises(ValueError, match=r"groups must have shape \(143,\)"):
        sec_scene(fit, groups=[1, 2])


@pytest.mark.parametrize("cutoff", [0, 0.5, 1])
def test_cutoff_keeps_the_edges_above_a_share_of_the_largest(fit, cutoff):
    expected = np.sort(fit.B.data[fit.B.data >= cutoff * fit.B.max()])
    assert_array_equal(sec_scene(fit, cutoff=cutoff).weights, expected)


def test_what_cannot_be_drawn_is_refused(fit, monkeypatch):
    with pytest.raises(ValueError, match="only columns"):
        sec_scene(rs.fit_sec(small_book(), k=2, sides="columns"), side="rows")
    with pytest.raises(ValueError, match="cutoff"):
        sec_scene(fit, cutoff=2)
    monkeypatch.setattr(scenes, "MAX_NODES", 100)
    with pytest.raises(ValueError, match="143 nodes, and the limit is 100"):
        sec_scene(fit)


def test_a_slider_step_keeps_most_colours_and_does_not_scatter_the_picture():
    session = SECSession(Y, sides="columns")
    scene = first = sec_scene(session.fit(k=5))
    for k in [6, 7, 6, 5] * 5:
        previous, scene = scene, sec_scene(session.fit(k=k), previous=scene)
        assert np.mean(scene.hues == previous.hues) > 0.7
    assert np.ptp(scene.positions) < 1.5 * np.ptp(first.positions)


@settings(max_examples=30)
@given(books(), penalties)
def test_any_fit_has_a_scene_whose_nodes_are_apart(Y, penalty):
    scene = sec_scene(rs.fit_sec(Y, **penalty))
    assert np.isfinite(scene.bounds).all()
    assert (pdist(scene.positions) > BOX_SIDE).all()


@settings(max_examples=30)
@given(st.lists(st.floats(0.65, 9), min_size=1, max_size=25), st.integers(0, 2**32))
def test_discs_never_overlap(radii, seed):
    radii, rng = np.array(radii), np.random.default_rng(seed)
    wanted = rng.normal(scale=10, size=(len(radii), 2))
    wanted[rng.random(len(radii)) < 0.5] = np.nan
    first, second = np.triu_indices(len(radii), 1)
    assert (pdist(pack_discs(radii, wanted)) >= radii[first] + radii[second] - 1e-6).all()
