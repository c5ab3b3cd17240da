"""Playing the browser's part without one."""

import itertools
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

import numpy as np

from repsel_nb.selection.session import Solve

_tokens = map(str, itertools.count())


def unpacked(field):
    return np.frombuffer(field["bytes"], field["dtype"])


def canvas(widget):
    return getattr(widget, "explorer", widget)._canvas


def frame(widget):
    return canvas(widget).frame


def ask(widget, kind, **message):
    """Send one request. It is answered by the time that its handler returns."""
    token = next(_tokens)
    canvas(widget)._handle_custom_msg({"type": kind, "token": token, **message}, [])
    assert canvas(widget).answered == token


def finish(widget):
    while canvas(widget).activity["is_running"]:
        ask(widget, "more")


def move(widget, **changes):
    ask(widget, "change", changes=changes)
    finish(widget)
    return frame(widget)


def pause(widget):
    while canvas(widget).activity["has_idle_work"]:
        ask(widget, "idle")


def control(widget, label):
    """The ipywidget with this description or placeholder."""
    controls = [child for bar in widget.children for child in getattr(bar, "children", ())]
    controls = [child for child in controls if child.layout.display != "none"]
    [found] = [
        c
        for c in controls
        if label in (getattr(c, name, 0) for name in ("description", "placeholder"))
    ]
    return found


def enter(widget, label, value):
    control(widget, label).set_state({"value": value})
    finish(widget)


def saved(widget, label):
    """The name and bytes of the file that a button downloads."""
    with mock.patch.object(canvas(widget), "send") as send:
        control(widget, label).click()
    message, [content] = send.call_args.args
    return message["name"], content


@contextmanager
def slow_solves(slices):
    """Every solve takes this many slices. Yields the list of the λ of each slice."""
    advance, asked, taken = Solve.advance, [], {}

    def slowly(solve, seconds):
        selection, count = taken.get(solve) or (advance(solve, np.inf), 0)
        taken[solve] = selection, count + 1
        asked.append(selection.lam)
        solve.is_done = count + 1 >= slices
        return selection if solve.is_done else replace(selection, gap=0.5, converged=False)

    with mock.patch.object(Solve, "advance", slowly):
        yield asked
