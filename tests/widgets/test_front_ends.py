"""A short visit to both explorers in each other front end. test_in_browser.py has the newest."""

import os
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from .gestures import enter, graph_colors, handle, representatives, rows_of_z, slide
from .lab import running_lab, running_voila

# At λ = 6 the solve never ends.
CODE = """
import time
import repsel_nb as rs
from repsel_nb.selection.session import Solve

def advance(solve, seconds, advance=Solve.advance):
    selection = solve.found = getattr(solve, "found", None) or advance(solve, float("inf"))
    solve.is_done = selection.lam != 6
    time.sleep(0 if solve.is_done else min(seconds, 1))
    return selection

Solve.advance = advance
X = [[0, 0], [1, 1], [2, 2.5], [10, 0], [11, 1], [12, 2.5], [12.5, 0]]
Y = rs.datasets.make_gradebook(24, 30, 3)[0]
display(view := rs.explore(X, metric="euclidean", lam=5), rs.explore_sec(Y, k=3))
"""


@contextmanager
def showing(front_end, browser, folder):
    if front_end == "voila":
        with running_voila(browser, folder, CODE) as view:
            yield view
        return
    options = {"app": "notebook"}
    if front_end == "binder":
        if not (python := os.environ.get("REPSEL_BINDER_PYTHON")):
            pytest.skip("needs Binder's versions: set REPSEL_BINDER_PYTHON as .ci/run does")
        options = {"python": python}
    with running_lab(browser, folder, **options) as lab:
        if front_end == "binder":
            assert lab.value("__import__('ipykernel').__version__") == "7.0.1"
        lab.show(CODE)
        yield lab


@pytest.mark.parametrize("front_end", ["binder", "notebook", "voila"])
def test_both_explorers_answer_every_kind_of_move(front_end, browser, tmp_path):
    with showing(front_end, browser, tmp_path) as view:
        points = view.page.locator(".repsel:has(.repsel-points)")
        graph = view.page.locator(".repsel:has(.repsel-graph)")
        expect(points.get_by_role("status").first).to_contain_text("2 points stand for 7")
        expect(view.page.locator(".repsel-still img:visible")).to_have_count(0)
        for share, count in [(0, 7), (1, 1)]:
            slide(view, points.get_by_role("slider"), share)
            assert len(representatives(points)) == len(rows_of_z(points)) == count

        points.get_by_label("or price λ").fill("6")
        points.get_by_label("or price λ").press("Enter")
        expect(points.get_by_text("a draft")).to_be_visible()
        points.get_by_role("button", name="Stop").click()
        expect(points.get_by_text("Stopped before the end")).to_be_visible()
        points.get_by_role("button", name="Go on").click()
        expect(points.get_by_text("Solving…")).to_be_visible()
        enter(view, points, "How many", "3", "3 points stand for 7")
        assert len(representatives(points)) == 3

        handle(graph, "How many").press("ArrowRight")
        expect(graph.get_by_role("status")).to_contain_text("4 questions stand")
        view.settle()
        assert graph_colors(graph) == 4
        with view.page.expect_download() as download:
            graph.get_by_role("button", name="Save table").click()
        assert len(download.value.path().read_text("utf-8-sig").splitlines()) == 31
        assert not [stack for stack in view.errors if "blob:" in stack]
