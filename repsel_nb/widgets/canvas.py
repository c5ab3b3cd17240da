"""The part of an explorer that JavaScript draws. js/channel.js is its other end."""

import secrets
from typing import Any

import traitlets
from anywidget import AnyWidget

from .wire import asset


class Canvas(AnyWidget):
    """The browser only reads these traits, and sends its requests as messages."""

    _css = asset("layout.css") + asset("pictures.css")

    stage = traitlets.Dict().tag(sync=True)  # What seldom changes, such as places and names.
    frame = traitlets.Dict().tag(sync=True)  # What a move changes.
    strip = traitlets.Dict().tag(sync=True)  # The counts under the slider for λ.
    remark = traitlets.Dict().tag(sync=True)  # Words that change without a move.
    tip = traitlets.Dict().tag(sync=True)
    activity = traitlets.Dict().tag(sync=True)
    # The token of the last request. It is a trait, so that it cannot overtake the frame.
    answered = traitlets.Unicode().tag(sync=True)

    def __init__(self, script: str, **traits: Any) -> None:
        self._esm = script
        self.views: set[str] = set()
        self._page = None
        super().__init__(
            _dom_classes=["repsel-canvas", "mathjax_ignore", "tex2jax_ignore"], **traits
        )

    def count_view(self, message: dict[str, Any]) -> None:
        if message["type"] == "gone":
            self.views.discard(message["view"])
            return
        if message["page"] != self._page:  # The views of a page that was reloaded say no goodbye.
            self.views, self._page = set(), message["page"]
        self.views.add(message["view"])

    def download(self, name: str, content: bytes) -> None:
        """Have the browser save a file."""
        self.send({"name": name, "token": secrets.token_hex(8)}, [content])
