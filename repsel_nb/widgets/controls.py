"""Ordinary ipywidgets that show an explorer's state and ask for changes to it."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from ipywidgets import Button, Checkbox, DOMWidget, HBox, SelectionSlider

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
        """Keep a trait up to date. Not a slider's limits: it would send a move of its own."""
        self._readers.append((widget, trait, read))
        return widget

    def only_if(self, is_shown: Callable[[Any], Any], widget: DOMWidget) -> DOMWidget:
        self.follow(widget.layout, "display", lambda state: None if is_shown(state) else "none")
        return widget

    def theory(self, *children: DOMWidget) -> tuple[Checkbox, HBox]:
        """A box to tick, and the bar that it unfolds."""
        box = Checkbox(description="Theory", indent=False, tooltip="The papers' settings and terms")
        self.bind(box, lambda state: state.theory, lambda on: {"theory": on})
        folded = bar(*children).add_class("repsel-folded")
        return box, self.only_if(lambda state: state.theory, folded)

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
