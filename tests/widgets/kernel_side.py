"""Playing the browser's part without one."""

import threading

import numpy as np

PATIENCE = 180


def unpacked(field):
    return np.frombuffer(field["bytes"], field["dtype"])


def send(widget, **message):
    widget._handle_custom_msg(message, [])


def wait_until_idle(widget):
    while worker := widget._worker:
        worker.join(PATIENCE)
        assert not worker.is_alive()


def move(widget, **changes):
    """Send changes as the browser does, and wait for the frame that answers them."""
    token, answered = repr(object()) + repr(changes), threading.Event()

    def check(change):
        if token in change.new["answered"]:
            answered.set()

    widget.observe(check, "_frame")
    send(widget, type="change", token=token, changes=changes)
    assert answered.wait(PATIENCE)
    widget.unobserve(check, "_frame")
    with widget._solving:
        return widget._frame
