"""The box that every explorer is, and the static picture that a saved notebook shows for it."""

import base64
import io
import json
from collections.abc import Iterator
from typing import IO, Any

from ipywidgets import Box, DOMWidget, Widget
from matplotlib.figure import Figure
from PIL import Image

from .lifetime import track

CAPTION = "The view as it opened. Run its cell to explore."
# In a notebook that it trusts, JupyterLab prefers a dead widget's error message to the PNG in
# the same bundle. This second output is hidden unless it follows such a message.
_DEAD = ".jp-OutputArea-child:has(> .jupyter-widgets):not(:has(.jupyter-widgets *))"
_STAND_IN = (
    "<style>"
    f"{_DEAD} + * .repsel-still {{display: block !important}}"
    f"{_DEAD}:has(+ * .repsel-still) {{display: none}}"
    "</style>"
)


class Picture(Figure):
    """A figure that shows in a notebook, even one that has not loaded pyplot."""

    def __init__(self, width: float, height: float) -> None:
        super().__init__(figsize=(width, height), layout="constrained")

    def _repr_png_(self) -> bytes:
        self.savefig(file := io.BytesIO(), format="png", facecolor="white")
        return file.getvalue()


class Pictured(Box):
    """A box that is displayed together with a PNG and a stable line of text.

    Once closed it still answers Python, and it opens again if it is displayed.
    """

    _is_open = False

    def __init__(self) -> None:
        super().__init__(_dom_classes=["repsel"])

    def figure(self) -> Figure:
        """What the widget shows now, as a matplotlib figure."""
        raise NotImplementedError

    def open(self) -> None:
        if not self._is_open:
            self._is_open = True
            self.__dict__.pop("_repr_mimebundle_", None)  # `close` has hidden it.
            self.layout.open()
            self.children = self._build()
        track(self)  # It now belongs to the running cell, even if an earlier run made it.
        super().open()

    def close(self) -> None:
        if self._is_open:
            self._is_open = False
            super().close()
            for part in _parts(self):
                part.close()

    def _build(self) -> list[DOMWidget]:
        raise NotImplementedError

    def _after_cell(self) -> None:
        """Called whenever a cell of the notebook has run."""

    def _write_png(self, file: IO[bytes]) -> None:
        self.figure().savefig(file, format="png", dpi=200, facecolor="white")

    def _repr_mimebundle_(self, **_: Any) -> Any:
        figure = self.figure()
        figure.supxlabel(CAPTION, x=0.99, ha="right", fontsize="small", color="dimgrey")
        return Box._repr_mimebundle_(self) | {"image/png": _small_png(figure)}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        self.open()
        bundle = self._repr_mimebundle_()
        image = f'<img src="data:image/png;base64,{bundle["image/png"]}" alt="A saved explorer">'
        html = f'{_STAND_IN}<div class="repsel-still" hidden>{image}</div>'
        # As a script, since an export that sanitises would print this HTML as text.
        script = f"element.innerHTML = {json.dumps(html)};"
        display(bundle, {"application/javascript": script, "text/plain": ""}, raw=True)


def _parts(widget: Widget) -> Iterator[Widget]:
    """The widgets within one, each of which is open in its own right."""
    for name in {"layout", "style"} & set(widget.keys):
        yield getattr(widget, name)
    for child in getattr(widget, "children", ()):
        yield from _parts(child)
        yield child


def _small_png(figure: Figure) -> str:
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=80, facecolor="white")
    image = Image.open(full).convert("RGB")
    image.quantize(128, Image.Quantize.FASTOCTREE).save(small, "png")
    return base64.b64encode(small.getvalue()).decode()
