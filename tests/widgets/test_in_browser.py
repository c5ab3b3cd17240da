"""The explorers in a real JupyterLab: real gestures, and assertions on the pixels drawn."""

import networkx
import numpy as np
import pytest
from playwright.sync_api import expect
from scipy import ndimage

from repsel_nb.plots.palette import PALETTE

from .lab import pixels

# Three points on the left and four on the right, around representatives 1 and 4.
POINTS = """
X = np.array([[0, 0], [1, 1], [2, 2.5], [10, 0], [11, 1], [12, 2.5], [12.5, 0]])
groups = list("aaabbbb")
"""
EXPLORE = POINTS + "view = rs.explore(X, metric='euclidean', groups=groups, lam=5)\nview"
SEC = "Y = rs.datasets.make_gradebook(24, 30, 3)[0]\nview = rs.explore_sec(Y, k=3)\nview"


def blobs(surface, layer, color=None, depth=2):
    """The centres (x, y) of the solid patches of one colour, or of any, from left to right."""
    picture = pixels(surface.locator("canvas").nth(layer))
    is_solid = picture[..., 3] > 190
    if color:
        is_solid &= (abs(picture[..., :3] - list(bytes.fromhex(color[1:]))) < 12).all(axis=2)
    patches, count = ndimage.label(ndimage.binary_erosion(is_solid, iterations=depth))
    return sorted(
        (x, y) for y, x in ndimage.center_of_mass(patches > 0, patches, range(1, count + 1))
    )


def points(output, color=None):
    return blobs(output.locator(".repsel-points"), 0, color)


def representatives(output):
    return blobs(output.locator(".repsel-points"), 1, depth=5)


def rows_of_z(output):
    """The centres of the stretches of large entries."""
    return blobs(output.locator(".repsel-matrix"), 0, depth=1)


def on_page(surface, place):
    box = surface.bounding_box()
    return box["x"] + place[0], box["y"] + place[1]


def drag(lab, start, end, steps=12):
    lab.page.mouse.move(*start)
    lab.page.mouse.down()
    lab.page.mouse.move(*end, steps=steps)
    lab.page.mouse.up()
    lab.page.mouse.move(0, 0)
    lab.settle()


def slide(lab, slider, share):
    box = slider.bounding_box()
    middle = box["width"] / 2, box["height"] / 2
    drag(lab, on_page(slider, middle), on_page(slider, (1 + share * (box["width"] - 2), middle[1])))


def click(lab, surface, place):
    lab.page.mouse.click(*on_page(surface, place))
    lab.page.mouse.move(0, 0)
    lab.settle()


def enter(lab, field, text):
    field.fill(text)
    field.press("Enter")
    lab.settle()


def test_the_slider_goes_from_every_point_to_one_and_z_follows(lab):
    output = lab.show(EXPLORE)
    assert (len(points(output, PALETTE[1])), len(points(output, PALETTE[0]))) == (3, 4)
    assert (len(representatives(output)), len(rows_of_z(output))) == (2, 2)
    expect(output.locator(".repsel-marks")).to_contain_text("Corollary 1")
    expect(output.locator(".repsel-marks")).to_contain_text("Theorem 2")

    slider = output.get_by_role("slider", name="lambda")
    for share, count in [(0, 7), (1, 1)]:
        slide(lab, slider, share)
        assert len(representatives(output)) == len(rows_of_z(output)) == count
        assert lab.value("view.lam") == float(slider.get_attribute("aria-valuetext"))
    expect(output.get_by_text("42.9% of the mass")).to_be_visible()
    expect(output.locator(".repsel-call")).to_have_text(lab.value("view.call"))


def test_the_strip_shows_the_plateau_and_moves_the_slider(lab):
    output = lab.show(EXPLORE)
    strip = output.locator(".repsel-strip")
    lab.page.wait_for_function(
        """canvas => {
            const row = canvas.getContext("2d").getImageData(0, 64, canvas.width, 1).data;
            return row.filter((alpha, at) => at % 4 === 3 && alpha > 35).length > canvas.width / 2;
        }""",
        arg=strip.locator("canvas").first.element_handle(),
    )
    click(lab, strip, (3, 90))
    assert len(representatives(output)) == 7


def test_switches_fields_and_python_all_redraw(lab):
    output = lab.show(EXPLORE)
    for label, state in [("q = 2", [2, False]), ("0/1", [np.inf, True])]:
        output.get_by_role("radio", name=label).click()
        lab.settle()
        assert lab.value("[view.selection.q, view.selection.hard]") == state
    enter(lab, output.get_by_label("Exactly this many"), "4")
    assert len(representatives(output)) == 4
    lab.value("0", after="view.update(lam=500, hard=False)")
    expect(output.get_by_label("lambda as a number")).to_have_value("500")
    expect(output.get_by_role("radio", name="q = ∞")).to_be_checked()
    lab.settle()
    assert len(representatives(output)) == 1
    enter(lab, output.get_by_label("lambda as a number"), "5")
    output.get_by_role("radio", name="groups", exact=True).click()
    lab.settle()
    assert (len(points(output, PALETTE[0])), len(points(output, PALETTE[1]))) == (3, 4)


def test_an_error_is_shown_and_the_explorer_goes_on(lab):
    output = lab.show(EXPLORE)
    enter(lab, output.get_by_label("Exactly this many"), "99")
    expect(output.get_by_role("alert")).to_contain_text("k=99")
    assert len(representatives(output)) == 2
    enter(lab, output.get_by_label("lambda as a number"), "0.1")
    expect(output.get_by_role("alert")).to_have_count(0)
    assert len(representatives(output)) == 7


def test_a_drag_over_a_stuck_solver_shows_busy_and_builds_no_queue(lab):
    output = lab.show(EXPLORE)
    stuck = """
import threading
gate, heard = threading.Event(), []
view.explorer.observe(lambda change: gate.wait(), "busy")
view.explorer.on_msg(lambda _, message, buffers: heard.append(message["type"]))
"""
    lab.value("0", after=stuck)
    slider = output.get_by_role("slider", name="lambda")
    for _ in range(40):
        slider.press("ArrowLeft")
    assert float(slider.get_attribute("aria-valuetext")) < 2
    slider.press("End")
    expect(output.get_by_text("Solving…")).to_be_visible()
    assert 1 <= lab.value("heard.count('change')") <= 2
    lab.value("0", after="gate.set()")
    lab.settle()
    assert lab.value("heard.count('change')") <= 3
    assert len(representatives(output)) == 1


def test_clicks_keep_ban_and_undo(lab):
    output = lab.show(EXPLORE)
    surface, places = output.locator(".repsel-points"), points(output)
    click(lab, surface, places[1])
    assert lab.value("view.ban") == [1]
    assert not [at for at in representatives(output) if at == pytest.approx(places[1], abs=2)]
    click(lab, surface, places[6])
    assert lab.value("view.keep") == [6]
    assert representatives(output)[-1] == pytest.approx(places[6], abs=2)
    click(lab, surface, places[6])
    output.get_by_role("button", name="Clear 0 kept, 1 banned").click()
    lab.settle()
    assert np.allclose(representatives(output), [places[1], places[4]], atol=2)


def test_dragging_moves_a_point_or_its_group_and_lambda_c(lab):
    output = lab.show(EXPLORE)
    surface, mark = output.locator(".repsel-points"), output.get_by_text("λc")
    before, (x, y) = float(mark.inner_text().split()[-1]), points(output)[2]
    drag(lab, on_page(surface, (x, y)), on_page(surface, (x + 100, y)))
    moved = np.array(lab.value("(view.data - X).tolist()"))
    assert np.argwhere(moved).tolist() == [[2, 0]]
    assert points(output)[2] == pytest.approx((x + 100, y), abs=2)
    assert float(mark.inner_text().split()[-1]) < before

    lab.page.keyboard.down("Shift")
    x, y = points(output)[3]
    drag(lab, on_page(surface, (x, y)), on_page(surface, (x + 400, y)))
    lab.page.keyboard.up("Shift")
    assert np.flatnonzero(np.array(lab.value("(view.data - X)[:, 0].tolist()"))).tolist() == [
        2,
        3,
        4,
        5,
        6,
    ]
    assert float(mark.inner_text().split()[-1]) > before
    assert len(points(output)) == 7


def test_hovering_in_either_view_highlights_the_other(lab):
    output = lab.show(EXPLORE)
    surface, matrix = output.locator(".repsel-points"), output.locator(".repsel-matrix")
    assert not pixels(matrix.locator("canvas").nth(1)).any()
    lab.page.mouse.move(*on_page(surface, points(output)[0]))
    expect(surface.get_by_role("tooltip")).to_contain_text("represented by #1 at 1.414")
    assert lab.value("view.z_viewer.hovering") == [1, 0]
    lab.settle()
    marked = np.argwhere(pixels(matrix.locator("canvas").nth(1))[..., 3] > 190).mean(axis=0)
    assert marked[0] == pytest.approx(rows_of_z(output)[0][1], abs=2)

    x, y = rows_of_z(output)[1]
    lab.page.mouse.move(*on_page(matrix, (matrix.bounding_box()["width"] - 10, y)))
    expect(matrix.get_by_role("tooltip")).to_contain_text("#4 for #6z = 1d = 1.803")
    assert lab.value("view.explorer.hovering") == 6
    lab.settle()
    x, y = map(round, points(output)[6])
    around = pixels(surface.locator("canvas").nth(1))[y - 9 : y + 10, x + 5 : x + 10]
    assert ((around[..., :3].max(axis=2) < 60) & (around[..., 3] > 190)).any()


def test_the_keyboard_reaches_points_and_switches(lab):
    output = lab.show(EXPLORE)
    output.get_by_role("radio", name="q = ∞").press("ArrowRight")
    lab.settle()
    assert lab.value("view.q") == 2
    output.get_by_role("radio", name="q = 2").press("ArrowLeft")
    lab.settle()
    surface = output.locator(".repsel-points")
    surface.press("ArrowLeft")
    expect(surface.get_by_role("tooltip")).to_contain_text("#4represents 4 points")
    surface.press("Enter")
    expect(surface.get_by_role("tooltip")).to_contain_text("Banned")
    surface.press("Shift+ArrowUp")
    lab.settle()
    assert lab.value("np.sign(view.data - X)[4].tolist()") == [0, 1]
    output.locator(".repsel-matrix").press("ArrowRight")
    expect(output.locator(".repsel-matrix").get_by_role("tooltip")).to_contain_text("z = 1")


def test_labels_appear_as_typed_beside_their_images(lab):
    name, text = "<b>x</b>", "$a_b$ <img src=x onerror=alert(1)>"
    output = lab.show(
        POINTS + f"rs.LambdaExplorer(pd.DataFrame(X, [0, {name!r}, *range(5)]), k=2, "
        f"metric='euclidean', texts=[{text!r}] * 7, images=np.full((7, 4, 4, 3), [1.0, 0, 0]))"
    )
    expect(output.locator(".repsel-card")).to_have_text([f"3{text}", f"4{text}"])
    surface = output.locator(".repsel-points")
    lab.page.mouse.move(*on_page(surface, points(output)[0]))
    expect(surface.get_by_role("tooltip")).to_contain_text(f"{text}represented by {name}")
    expect(surface.get_by_role("tooltip").locator("img")).to_have_count(2)
    lab.page.mouse.move(0, 0)
    lab.settle()
    assert len(blobs(surface, 1, "#ff0000")) == 2


def test_one_row_among_thousands_stays_visible_in_z(lab):
    output = lab.show(
        "rs.ZViewer(rs.select(np.arange(3001) % 2 * 9000 + np.arange(3001), k=2, "
        "metric='euclidean', tol=0.01))"
    )
    matrix = output.locator(".repsel-matrix")
    assert len(rows_of_z(output)) == 2
    (left, _), (right, _) = rows_of_z(output)
    assert right - left == pytest.approx(matrix.bounding_box()["width"] / 2, abs=15)
    output.get_by_role("radio", name="original").click()
    lab.settle()
    assert np.ptp([x for x, _ in rows_of_z(output)]) < 3
    output.get_by_label("nonzero rows").check()
    lab.settle()
    assert (pixels(matrix.locator("canvas").first)[..., 3] > 190).mean() > 0.8


def test_it_repaints_for_the_dark_theme(lab):
    output = lab.show(EXPLORE)

    def outline():
        x, y = map(round, representatives(output)[0])
        picture = pixels(output.locator(".repsel-points canvas").nth(1))
        return picture[y, x + np.flatnonzero(picture[y, x : x + 12, 3] > 190)[-1], :3]

    assert outline().max() < 90
    lab.set_theme("Dark")
    try:
        assert outline().min() > 160
    finally:
        lab.set_theme("Light")


def graph_colors(output):
    picture = pixels(output.locator(".repsel-graph canvas").first)
    counts = [(picture == [*bytes.fromhex(c[1:]), 255]).all(axis=2).sum() for c in PALETTE[:-1]]
    return sum(count > 100 for count in counts)


def test_each_sec_slider_redraws_the_graph(lab):
    output = lab.show(SEC)
    assert graph_colors(output) == 3
    output.get_by_role("slider", name="Number of eigen-items").press("ArrowRight")
    lab.settle()
    assert graph_colors(output) == lab.value("len(view.fit.eigen_columns)") == 4

    def ink():
        return pixels(output.locator(".repsel-graph canvas").first)[..., 3].sum()

    slide(lab, output.get_by_role("slider", name="Weakest edge"), 1)
    few_edges = ink()
    slide(lab, output.get_by_role("slider", name="Weakest edge"), 0)
    all_edges = ink()
    assert all_edges > few_edges
    slide(lab, output.get_by_role("slider", name="gamma"), 1)
    assert lab.value("view.gamma") > 3
    assert ink() != all_edges
    slide(lab, output.get_by_role("slider", name="lambda"), 1)
    assert (graph_colors(output), lab.value("view.k")) == (0, None)
    output.get_by_role("radio", name="Learners").click()
    expect(output.get_by_role("status")).to_contain_text("eigen-rows of 24")


def test_clicking_an_eigen_item_lists_its_members_and_the_graph_downloads(lab):
    output = lab.show(SEC.replace("[0]\n", "[0].add_prefix('<b>$a_')\n"))
    surface = output.locator(".repsel-graph")
    centre = np.argwhere(
        (pixels(surface.locator("canvas").first) == [*bytes.fromhex(PALETTE[0][1:]), 255]).all(
            axis=2
        )
    ).mean(axis=0)[::-1]
    place = min(blobs(surface, 0, depth=12), key=lambda at: np.hypot(*(at - centre)))
    lab.page.mouse.move(*on_page(surface, place))
    expect(surface.get_by_role("tooltip")).to_contain_text("<b>$a_Q")
    click(lab, surface, place)
    focus, *members = names = lab.value("[view.focus, *view.members.index]")
    expect(output.locator(".repsel-member span:first-child")).to_have_text(names)
    strip = pixels(output.locator(".repsel-member canvas").nth(1))
    assert (strip == [0, 114, 178, 255]).all(axis=2).sum() == lab.value(f"Y[{members[0]!r}].sum()")
    assert graph_colors(output) == 1

    with lab.page.expect_download() as download:
        output.get_by_role("button", name="GraphML").click()
    assert networkx.read_graphml(download.value.path()).nodes[focus]["is_eigen"]


def test_a_reopened_notebook_shows_a_picture_where_the_widget_was(lab):
    output = lab.show(EXPLORE)
    expect(output.locator(".repsel-still img")).to_be_hidden()
    lab.command("docmanager:save")
    saved = lab.notebook.read_text()
    assert "image/png" in saved
    assert "widget-state" not in saved
    lab.value("0", after="view.close()")
    lab.page.reload()
    lab.wait_for_kernel()
    expect(output.locator("img:visible")).to_have_count(1)
    expect(output.get_by_text("model not found")).to_be_hidden()
