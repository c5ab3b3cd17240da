"""The static picture that a saved notebook shows where a widget was."""

import base64
import io
from typing import Any

from ipywidgets import DOMWidget
from matplotlib.figure import Figure
from PIL import Image

# In a notebook that it trusts, JupyterLab prefers a dead widget's error message to the PNG in
# the same bundle. This second output is hidden unless it follows such a message.
_DEAD = ".jp-OutputArea-child:has(> .jupyter-widgets):not(:has(.jupyter-widgets *))"
_STAND_IN = (
    "<style>"
    f"{_DEAD} + * .repsel-still {{display: block !important}}"
    f"{_DEAD}:has(+ * .repsel-still) {{display: none}}"
    "</style>"
)


class Pictured(DOMWidget):
    """A widget that is displayed together with a PNG and a stable line of text."""

    def figure(self) -> Figure:
        """What the widget shows now, as a matplotlib figure."""
        raise NotImplementedError

    def _repr_mimebundle_(self, **_: Any) -> Any:
        return DOMWidget._repr_mimebundle_(self) | {"image/png": _small_png(self.figure())}

    def _ipython_display_(self) -> None:
        from IPython.display import display

        bundle = self._repr_mimebundle_()
        image = f'<img src="data:image/png;base64,{bundle["image/png"]}" alt="A saved explorer">'
        html = f'{_STAND_IN}<div class="repsel-still" hidden>{image}</div>'
        display(bundle, {"text/html": html, "text/plain": ""}, raw=True)


def _small_png(figure: Figure) -> str:
    full, small = io.BytesIO(), io.BytesIO()
    figure.savefig(full, format="png", dpi=80, facecolor="white")
    image = Image.open(full).convert("RGB")
    image.quantize(128, Image.Quantize.FASTOCTREE).save(small, "png")
    return base64.b64encode(small.getvalue()).decode()
