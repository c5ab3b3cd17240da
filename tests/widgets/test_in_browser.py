"""The explorers in a real JupyterLab: real gestures, and assertions on the pixels drawn."""

import nbformat
import networkx
import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from repsel_nb.plots.palette import PALETTE

from .gestures import (
    blobs,
    click,
    drag,
    enter,
    graph_colors,
    handle,
    on_page,
    points,
    representatives,
    rows_of_z,
    slide,
)
from .lab import pixels

# Three points on the left and four on the right, around representatives 1 and 4.
POINTS = """
X = np.array([[0, 0], [1, 1], [2, 2.5], [10, 0], [11, 1], [12, 2.5], [12.5, 0]])
groups = list("aaabbbb")
"""
EXPLORE = (
    POINTS + "view = rs.explore(X, metric='euclidean', groups=groups, lam=5, theory=True)\nview"
)
SEC = (
    "Y = rs.datasets.make_gradebook(24, 30, 3)[0]\nview = rs.explore_sec(Y, k=3, theory=True)\nview"
)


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
    assert lab.value(f"{output.locator('.repsel-call').inner_text()}.names") == [3]


def test_the_strip_shows_the_plateau_and_moves_the_slider(lab):
    output = lab.show(EXPLORE)
    strip = output.locator(".repsel-strip")
    lab.page.wait_for_function(
        """canvas => {
            const row = canvas.getContext("2d").getImageData(0, 23, canvas.width, 1).data;
            return row.filter((alpha, at) => at % 4 === 3 && alpha > 20).length > canvas.width / 2;
        }""",
        arg=strip.locator("canvas").first.element_handle(),
    )
    click(lab, strip, (45, 50))
    assert len(representatives(output)) == 7


def test_the_ipywidgets_and_python_all_redraw(lab):
    output = lab.show(EXPLORE)
    for label, state in [("q = 2", [2, False]), ("0/1", [np.inf, True])]:
        output.get_by_label("Program").select_option(label)
        lab.wait_until("[view.selection.q, view.selection.hard]", state)
    enter(lab, output, "How many", "4", "4 points stand for 7")
    assert len(representatives(output)) == 4
    lab.value("0", after="view.update(lam=500, hard=False)")
    expect(output.get_by_label("or price λ")).to_have_value("500")
    expect(output.get_by_label("Program")).to_have_value("q = ∞")
    lab.settle()
    assert len(representatives(output)) == 1
    enter(lab, output, "or price λ", "5", "2 points stand for 7")
    output.get_by_label("Colour by group").check()
    expect(output.get_by_text("in the colour of its group")).to_be_visible()
    lab.settle()
    assert (len(points(output, PALETTE[0])), len(points(output, PALETTE[1]))) == (3, 4)


def test_on_a_laptop_an_error_the_count_and_the_list_are_in_view_with_the_slider(lab):
    size = lab.page.viewport_size
    lab.page.set_viewport_size({"width": 1366, "height": 650})
    try:
        output = lab.show(EXPLORE)
        enter(lab, output, "How many", "99", "k=99")
        output.locator(".repsel-heading").first.evaluate("heading => heading.scrollIntoView()")
        for part in ("error", "answer", "range", "item >> nth=1", "points"):
            expect(output.locator(f".repsel-{part}").first).to_be_in_viewport(ratio=0.99)
        assert len(representatives(output)) == 2
        enter(lab, output, "or price λ", "0.1", "7 points stand")
        expect(output.get_by_role("alert")).to_have_count(0)
    finally:
        lab.page.set_viewport_size(size)


def test_a_drag_over_a_stuck_kernel_shows_busy_and_builds_no_queue(lab):
    output = lab.show(EXPLORE)
    stuck = """
import os, time
heard = []
def wait(change):
    while not os.path.exists("gate"):
        time.sleep(0.05)
view.observe(wait, "lam")
view.explorer._canvas.on_msg(lambda _, message, buffers: heard.append(message["type"]))
"""
    lab.value("0", after=stuck)
    slider = output.get_by_role("slider", name="lambda")
    for _ in range(40):
        slider.press("ArrowLeft")
    assert float(slider.get_attribute("aria-valuetext")) < 2
    slider.press("End")
    expect(output.get_by_text("Solving…")).to_be_visible()
    lab.notebook.with_name("gate").touch()
    lab.settle()
    assert lab.value("heard.count('change')") == 2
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
    output.get_by_role("button", name="Undo keep and ban").click()
    lab.wait_until("view.ban", [])
    expect(output.get_by_role("listitem")).to_have_count(2)
    lab.settle()
    assert np.allclose(representatives(output), [places[1], places[4]], atol=2)


def test_an_item_is_found_and_kept_from_the_list_without_losing_the_focus(lab):
    output = lab.show(EXPLORE)
    output.get_by_placeholder("Find by name").fill("#6")
    expect(output.get_by_role("listitem")).to_have_count(1)
    keep = output.get_by_role("button", name="keep #6")
    keep.press("Enter")
    expect(output.get_by_role("listitem")).to_contain_text("#6kept")
    expect(keep).to_be_focused()
    assert lab.value("view.keep") == [6]
    with lab.page.expect_download() as download:
        output.get_by_role("button", name="Save table").click()
    assert pd.read_csv(download.value.path()).representative[6] == 6


def test_dragging_moves_a_point_or_its_group_and_lambda_c(lab):
    output = lab.show(EXPLORE)
    surface, mark = (
        output.locator(".repsel-points"),
        output.locator(".repsel-marks").get_by_text("λc"),
    )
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
    expect(surface.get_by_role("tooltip")).to_contain_text("represented by #1 at 1.41")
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


def test_the_keyboard_reaches_the_points_and_z(lab):
    output = lab.show(EXPLORE)
    surface = output.locator(".repsel-points")
    surface.press("ArrowLeft")
    expect(surface.get_by_role("tooltip")).to_contain_text("#4stands for 4 points")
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
    expect(output.locator(".repsel-name")).to_have_text([text, text])
    expect(output.get_by_role("status")).to_contain_text(name)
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
    output.get_by_role("combobox").select_option("as given")
    lab.wait_until("_.order", "original")
    lab.settle()
    assert np.ptp([x for x, _ in rows_of_z(output)]) < 3
    output.get_by_label("nonzero rows").check()
    lab.wait_until("_.nonzero_only", True)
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


def test_each_sec_control_redraws_the_graph(lab):
    output = lab.show(SEC)
    assert graph_colors(output) == 3
    handle(output, "How many").press("ArrowRight")
    expect(output.get_by_role("status")).to_contain_text("4 questions stand")
    lab.settle()
    assert graph_colors(output) == 4

    def ink_after(label, key, trait):
        before = lab.value(f"view.{trait}")
        handle(output, label).press(key)
        lab.wait_until(f"view.{trait} != {before} and not view.busy", True)
        lab.settle()
        return pixels(output.locator(".repsel-graph canvas").first)[..., 3].sum()

    few_edges = ink_after("Lines", "End", "cutoff")
    main_edges = ink_after("Lines", "Home", "cutoff")
    assert few_edges < main_edges != ink_after("γ", "End", "gamma")
    lab.value("0", after="for gamma in (0.123, 0.777, 0.555): view.gamma = gamma")
    expect(output.get_by_text("γ = 0.555")).to_be_visible()
    lab.settle()
    assert lab.value("[view.gamma, view.k]") == [0.555, [3, 4]]  # No slider has answered back.
    output.get_by_label("Let λ decide").check()
    lab.wait_until("[view.k, view.busy]", [None, False])
    expect(output.locator(".noUi-target[disabled]")).to_have_count(0)
    ink_after("λ", "End", "lam")
    assert graph_colors(output) == 0


def test_a_change_of_side_resets_the_zoom(lab):
    output = lab.show(SEC)
    surface = output.locator(".repsel-graph")
    before = pixels(surface.locator("canvas").first)
    surface.press("+")
    for side, noun in [("Learners", "learners"), ("Questions", "questions")]:
        output.get_by_role("button", name=side).click()
        expect(output.get_by_role("status")).to_contain_text(f"3 {noun} stand")
    lab.settle()
    assert np.array_equal(pixels(surface.locator("canvas").first), before)


def test_zoomed_in_a_box_holds_its_whole_name(lab):
    output = lab.show(SEC.replace("[0]\n", "[0].add_prefix('Long division ')\n"))
    surface = output.locator(".repsel-graph")
    surface.locator("canvas").first.evaluate(
        "canvas => { window.written = []; canvas.getContext('2d').fillText = t => written.push(t) }"
    )
    for key in ["ArrowRight", "+", "+", "+"]:
        surface.press(key)
    lab.settle()
    assert [text for text in lab.page.evaluate("written") if text in ("Long", "Long division")]


def test_clicking_an_eigen_item_shows_labelled_answers_and_the_graph_downloads(lab):
    output = lab.show(SEC.replace("[0]\n", "[0].add_prefix('<b>$a_')\n"))
    surface = output.locator(".repsel-graph")
    color = [*bytes.fromhex(PALETTE[0][1:]), 255]
    places = np.argwhere((pixels(surface.locator("canvas").first) == color).all(axis=2))
    centre = places.mean(axis=0)[::-1]
    place = min(blobs(surface, 0, depth=12), key=lambda at: np.hypot(*(at - centre)))
    lab.page.mouse.move(*on_page(surface, place))
    expect(surface.get_by_role("tooltip")).to_contain_text("<b>$a_Q")
    click(lab, surface, place)
    focus, member, *_ = names = lab.value("[view.focus, *view.members.index]")
    expect(output.locator("tbody th")).to_have_text(names)
    expect(output.locator("thead span")).to_have_text(lab.value("list(Y.index)"))
    for learner, answer in lab.value(f"Y[{member!r}].dropna().head(4).to_dict()").items():
        cell = output.get_by_title(f"{member}, {learner}: ")
        expect(cell).to_have_text("✓" if answer else "✗")
    assert graph_colors(output) == 1

    close = output.get_by_role("button", name=f"answers {focus}", exact=True)
    close.press("Enter")
    expect(output.locator("table")).to_have_count(0)
    expect(close).to_be_focused()
    with lab.page.expect_download() as download:
        output.get_by_role("button", name="Save GraphML").click()
    assert networkx.read_graphml(download.value.path()).nodes[focus]["is_eigen"]


def test_the_keyboard_reaches_the_items_in_no_cluster(lab):
    output = lab.show(SEC.replace("k=3", "lam=1, gamma=8, sides='columns'"))
    surface = output.locator(".repsel-graph")
    surface.press("ArrowLeft")
    expect(surface.get_by_role("tooltip")).to_contain_text("in no cluster")
    surface.press("Enter")
    expect(output.locator("tbody th")).to_have_count(
        lab.value("int((view.fit.column_labels < 0).sum())")
    )


def test_progress_is_one_line_that_disappears(lab):
    nested = """
from repsel_nb.reporting import progress
for _ in range(2):
    for _ in progress(range(3), desc="Outer", delay=0, mininterval=0):
        list(progress(range(50), desc="Inner", delay=0, mininterval=0))
"""
    output = lab.run(nested)
    expect(output).to_have_text("")
    cell = "jupyterapp.shell.currentWidget.content.activeCell"
    assert [out["data"] for out in lab.page.evaluate(f"{cell}.model.outputs.toJSON()")] == [{}]
    lab.run("outer = progress(desc='Outer', delay=0)\ninner = progress(desc='Inner', delay=0)")
    expect(output).to_contain_text("Outer")
    expect(output).not_to_contain_text("Inner")
    lab.run("inner.close(); outer.close()")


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


def test_after_a_restart_or_from_saved_state_the_controls_are_off_and_say_what_to_do(lab):
    """It comes last, since it ends the kernel that the others share."""

    def expect_dead():
        expect(output.get_by_role("alert")).to_contain_text("Run this cell again")
        expect(output.locator(":is(input, button, select):not([inert])")).to_have_count(0)
        lab.settle()
        assert len(representatives(output)) == 2

    output = lab.show(EXPLORE)
    state = lab.value("ipywidgets.Widget.get_manager_state()", after="import ipywidgets")
    lab.command("docmanager:save")
    lab.page.evaluate("() => jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    expect_dead()

    notebook = nbformat.read(lab.notebook, as_version=4)
    notebook.metadata.widgets = {"application/vnd.jupyter.widget-state+json": state}
    nbformat.write(notebook, lab.notebook)
    lab.trust()
    lab.page.reload()
    lab.wait_for_kernel()
    expect_dead()
