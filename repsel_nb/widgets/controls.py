"""Ordinary ipywidgets that show an explorer's state and ask for changes to it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from ipywidgets import Button, DOMWidget, HBox, SelectionSlider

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

    def slider(self, name: str, stops: dict[str, Any], **words: str) -> SelectionSlider:
        """A slider for a trait, which rests on the stop that is nearest to that trait's value.

        A FloatSlider would round the value to its step, and send that back as a move.
        """

        values = list(stops.values())

        def nearest(state: Any) -> int:
            value = getattr(state, name)
            if value is None:
                return values.index(None)
            gaps = [math.inf if stop is None else abs(stop - value) for stop in values]
            return gaps.index(min(gaps))

        control = SelectionSlider(options=[(label, at) for at, label in enumerate(stops)], **words)
        return self.bind(control, nearest, lambda at: {name: values[at]})

    def follow(self, widget: DOMWidget, trait: str, read: Callable[[Any], Any]) -> DOMWidget:
        """Keep a trait up to date. A slider's limits must be followed before its value."""
        self._readers.append((widget, trait, read))
        return widget

    def folded(self, is_shown: Callable[[Any], bool], *children: DOMWidget) -> HBox:
        """A bar that is there only in some states."""
        box = bar(*children).add_class("repsel-folded")
        self.follow(box.layout, "display", lambda state: None if is_shown(state) else "none")
        return box

    def show(self, state: Any) -> None:
        self._is_showing = True
        try:
            # A slider must get its limits and its value at once, or the browser corrects it.
            with ExitStack() as held:
                for widget, trait, read in self._readers:
                    if getattr(widget, trait) != (value := read(state)):
                        held.enter_context(widget.hold_sync())
                        setattr(widget, trait, value)
        finally:
            self._is_showing = False


def bar(*children: DOMWidget) -> HBox:
    return HBox(children, _dom_classes=["repsel-bar"])


def button(label: str, tooltip: str, action: Callable[[], Any]) -> Button:
    control = Button(description=label, tooltip=tooltip)
    control.on_click(lambda _: action())
    return control
