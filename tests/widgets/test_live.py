"""What all explorers share: slices of work, Stop, observers, and their place in a notebook."""

import base64
import gc
import io
import re
import threading
import weakref

import ipywidgets
import nbformat
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbconvert import HTMLExporter
from PIL import Image

import repsel_nb as rs
from repsel_nb.selection.session import Solve

from .kernel_side import ask, canvas, control, enter, finish, frame, move, pause, slow_solves

LINE = np.array([0, 1, 2, 10, 11, 12.0])
L = np.abs(LINE[:, None] - LINE)
EXPLORERS = [
    (lambda: rs.LambdaExplorer(L, k=2), "LambdaExplorer: 2 representatives for 6 points"),
    (lambda: rs.explore(L, k=1), "LambdaExplorer: 1 representative for 6 points, beside Z"),
    (lambda: rs.ZViewer(rs.select(L)), "ZViewer: 6 rows × 6 targets"),
    (lambda: rs.explore_sec(np.eye(4), k=2), "SECGraph: 2 eigen-columns of 4"),
]


def test_everything_is_sent_from_the_thread_that_was_asked():
    explorer, threads = rs.LambdaExplorer(L, lam=1), set()
    canvas(explorer).observe(lambda _: threads.add(threading.current_thread()))
    with slow_solves(5):
        move(explorer, lam=5)
    pause(explorer)
    assert threads == {threading.current_thread()}


def test_a_slow_solve_shows_drafts_and_goes_on_only_when_asked():
    views = rs.explore(L, lam=1)
    with slow_solves(4) as asked:
        ask(views, "change", changes={"lam": 5})
        assert (asked, views.busy, views.lam) == ([5, 5], True, 5)
        assert "a draft, within 50%" in frame(views)["detail"]
        assert views.z_viewer.selection is views.selection
        finish(views)
    assert (len(asked), views.busy, views.selection.converged) == (4, False, True)


def test_the_last_move_wins_and_the_solve_before_it_gets_no_more_time():
    explorer = rs.LambdaExplorer(L, lam=1)
    with slow_solves(3) as asked:
        ask(explorer, "change", changes={"lam": 5})
        move(explorer, lam=100)
    assert (asked, explorer.selection.objective) == ([5, 5, 100, 100, 100], 130)


def test_python_replaces_a_running_solve_but_a_refused_value_leaves_it():
    explorer = rs.LambdaExplorer(L, lam=1)
    with slow_solves(3) as asked:
        ask(explorer, "change", changes={"lam": 5})
        with pytest.raises(ValueError, match="lam"):
            explorer.lam = -1
        explorer.theory = True
        assert explorer.busy
        explorer.lam = 100
        ask(explorer, "more")
    assert (asked, explorer.busy) == ([5, 5, 100, 100, 100], False)


def test_stop_keeps_the_draft_and_go_on_finishes_it():
    explorer = rs.LambdaExplorer(L, lam=1)
    with slow_solves(4) as asked:
        ask(explorer, "change", changes={"lam": 5})
        control(explorer, "Stop").click()
        ask(explorer, "more")  # One request may already be on its way.
        assert (len(asked), explorer.busy, explorer.selection.converged) == (2, False, False)
        assert not canvas(explorer).activity["is_running"]
        control(explorer, "Go on").click()
        finish(explorer)
    assert explorer.selection.converged
    assert control(explorer, "Stop")


def test_an_interrupt_in_a_cell_changes_nothing(monkeypatch):
    explorer = rs.LambdaExplorer(L, lam=1)

    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(Solve, "advance", interrupted)
    with pytest.raises(KeyboardInterrupt):
        explorer.lam = 5
    assert (explorer.lam, explorer.busy, canvas(explorer).activity["is_busy"]) == (1, False, False)


def test_a_solve_that_fails_late_withdraws_its_drafts(monkeypatch):
    explorer = rs.LambdaExplorer(L, lam=1)
    with slow_solves(3):
        ask(explorer, "change", changes={"lam": 5})
    monkeypatch.setattr(Solve, "advance", lambda *_: 1 / 0)
    finish(explorer)
    assert (explorer.lam, explorer.busy, explorer.error) == (1, False, "division by zero")
    assert control(explorer, "or price λ").value == 1


@pytest.mark.parametrize("trait", ["lam", "selection"])
@pytest.mark.parametrize("whose", ["views", "explorer", "z_viewer"])
def test_an_observer_that_raises_leaves_the_views_agreeing(whose, trait):
    views, heard = rs.explore(L, lam=1), []
    observed = getattr(views, whose, views)
    observed.observe(lambda _: 1 / 0, trait if observed.has_trait(trait) else "selection")
    views.explorer.observe(heard.append, "q")
    with pytest.raises(ZeroDivisionError):
        views.update(lam=5, q=2)
    assert views.z_viewer.selection is views.selection
    move(views, lam=0.5)
    assert views.z_viewer.selection is views.selection
    assert (views.selection.lam, len(heard), views.busy) == (0.5, 1, False)
    assert views.z_viewer._canvas.frame["run_hues"] == frame(views)["hues"]


@pytest.mark.parametrize(("make", "text"), EXPLORERS)
def test_one_bundle_has_the_view_a_picture_and_stable_text(make, text):
    widget = make()
    bundle = widget._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == widget.model_id
    assert bundle["text/plain"] == text
    picture = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"]))).convert("RGB")
    assert np.ptp(np.asarray(picture), axis=2).max() > 100  # It has colour.


@pytest.mark.parametrize("make", [make for make, _ in EXPLORERS])
def test_closing_closes_every_part(make):
    make().close()
    assert not ipywidgets.Widget.get_manager_state()["state"]


@pytest.fixture
def shell(tmp_path):
    shell = InteractiveShell.instance(ipython_dir=str(tmp_path))
    shell.user_ns |= {"rs": rs, "L": L}
    yield shell
    shell.reset()
    shell.cleanup()
    InteractiveShell.clear_instance()


def run(shell, code, cell):
    shell.run_cell(code, store_history=True, cell_id=cell).raise_error()


def test_figure_shows_in_a_fresh_notebook(shell):
    assert "image/png" in shell.display_formatter.format(rs.explore(L).figure())[0]


@pytest.mark.parametrize("is_sanitised", [True, False])
def test_exported_html_has_the_picture_once_and_no_raw_markup(shell, is_sanitised):
    with capture_output() as captured:
        rs.explore(L)._ipython_display_()
    outputs = [nbformat.v4.new_output("display_data", out.data) for out in captured.outputs]
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(outputs=outputs)])
    html, _ = HTMLExporter(sanitize_html=is_sanitised).from_notebook_node(notebook)
    body = re.sub("<script.*?</script>", "", html.partition("<body")[2], flags=re.DOTALL)
    assert body.count("base64,") == body.count("<img") == 1
    assert "&lt;" not in body


@pytest.mark.parametrize("code", ["rs.explore(L)", "view = rs.explore(L)\nview"])
def test_running_a_cell_again_releases_its_explorer(shell, code):
    gc.disable()
    try:
        matrices = []
        for _ in range(4):
            run(shell, code, "one")
            matrices.append(weakref.ref(shell.user_ns["_"].selection.source.costs))
        assert [matrix() is not None for matrix in matrices] == [False, False, False, True]
    finally:
        gc.enable()


def test_an_explorer_outlives_its_cell_while_it_is_shown_or_named(shell):
    run(shell, "view = rs.explore(L, lam=5)", "one")
    run(shell, "old = view", "two")
    old, view = shell.user_ns["old"], {"page": 1, "view": "elsewhere"}
    canvas(old)._handle_custom_msg({"type": "shown", **view}, [])
    run(shell, "view = rs.explore(L)", "one")
    assert old.comm
    canvas(old)._handle_custom_msg({"type": "gone", **view}, [])
    assert not old.comm
    old.k = 3
    run(shell, "old", "three")
    assert old.comm
    assert (control(old, "How many").comm is not None, frame(old)["k"]) == (True, 3)
    enter(old, "How many", 4)
    assert len(old.z_viewer.selection.names) == 4


def test_a_cell_that_shows_the_same_explorer_again_leaves_it_open(shell):
    for _ in range(3):
        run(shell, "view = globals().get('view') or rs.explore(L)\nview", "one")
        view = shell.user_ns["view"]
        assert all(part.comm for part in (view, view.z_viewer, canvas(view)))


def test_the_shown_call_follows_the_users_names(shell):
    run(shell, "view = rs.explore(L, k=2)", "one")
    first = shell.user_ns["view"]
    assert canvas(first).remark["code"] == "rs.select(view.data, k=2)"
    run(shell, "view", "two")
    run(shell, "view = rs.explore(L[:3, :3], k=2)\ndel rs", "three")
    assert canvas(first).remark["code"].startswith("import repsel_nb as rs; rs.select(Out[")
    run(shell, canvas(first).remark["code"], "four")
    assert shell.user_ns["_"].names == first.selection.names == [1, 4]
