"""What goes to the browser: its code, arrays as binary buffers, and images."""

import base64
import io
from importlib.resources import files
from typing import Any

import numpy as np
from PIL import Image

_SHARED = ("dom.js", "surface.js", "channel.js")


def module(*names: str) -> str:
    """One ES module from files of `js/`. A widget cannot import its neighbours, so they join."""
    return "\n".join(asset(name) for name in (*_SHARED, *names))


def asset(name: str) -> str:
    return files(__package__).joinpath("js", name).read_text(encoding="utf-8")


def packed(array: Any, dtype: str) -> dict[str, Any]:
    """A flat array of "int8", "int32", "float32" or "float64", for `unpack` in channel.js."""
    little_endian = np.dtype(dtype).newbyteorder("<")
    return {"dtype": dtype, "bytes": np.asarray(array, little_endian).tobytes()}


def data_url(image: Image.Image) -> str:
    """A lossless PNG for small or transparent images, and a lighter JPEG for photographs."""
    kind = "jpeg" if image.width * image.height > 2500 and image.mode != "RGBA" else "png"
    file = io.BytesIO()
    image.save(file, kind, quality=85)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"
