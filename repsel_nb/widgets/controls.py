"""Ordinary ipywidgets that show an explorer's state and ask for changes to it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ipywidgets import Button, DOMWidget, HBox

Changes = dict[str, Any]


class Controls:
    def __init__(self, move: Callable[[Changes], None], lock: AbstractContextManager) -> None:
        self._move, self._lock = move, lock
        self._readers: list[tuple[DOMWidget, str, Callable[[Any], Any]]] = []
        self._is_showing = False

    def bind(
        self, control: DOMWidget, read: Callable[[Any], Any], write: Callable[[Any], Changes]
    ) -> DOMWidget:
        """`read` gives the control's value in a state, and `write` the changes for a value."""

        def on_change(change: Any) -> None:
            with self._lock:
                if not self._is_showing:
                    self._move(write(change.new))

        self.follow(control, "value", read).observe(on_change, "value")
        return control

    def follow(self, widget: DOMWidget, trait: str, read: Callable[[Any], Any]) -> DOMWidget:
        """Keep a trait up to date. A slider's limits must be followed before its value."""
        self._readers.append((widget, trait, read))
        return widget

    def folded(self, is_shown: Callable[[Any], bool], *children: DOMWidget) -> HBox:
        """A bar that is there only in some states."""
        box = bar(*children)
        self.follow(box.layout, "display", lambda state: None if is_shown(state) else "none")
        return box

    def show(self, state: Any) -> None:
        self._is_showing = True
        try:
            for widget, trait, read in self._readers:
                setattr(widget, trait, read(state))
        finally:
            self._is_showing = False


def bar(*children: DOMWidget) -> HBox:
    return HBox(children, _dom_classes=["repsel-bar"])


def button(label: str, tooltip: str, action: Callable[[], Any]) -> Button:
    control = Button(description=label, tooltip=tooltip)
    control.on_click(lambda _: action())
    return control
