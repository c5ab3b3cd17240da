"""Run notebooks and store their outputs in place: python -m tests.course.refresh [NOTEBOOK ...]"""

import base64
import io
import os
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from PIL import Image

FOLDER = Path(__file__).parents[2] / "notebooks"
NOTEBOOKS = sorted(FOLDER.glob("*.ipynb"))
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}


def with_palette(png):
    """A base64 PNG in 256 colours, which takes about a third of the space."""
    picture = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGBA")
    opaque = Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")
    file = io.BytesIO()
    # This method keeps rare colours, such as those of a few markers.
    opaque.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1).save(file, "PNG", optimize=True)
    return base64.b64encode(file.getvalue()).decode()


def refresh(path):
    """Replace the notebook's outputs, unless a cell fails."""
    notebook = nbformat.read(path, as_version=4)
    environment = os.environ | {"TQDM_DISABLE": "1"}
    environment.pop("MPLBACKEND", None)
    NotebookClient(
        notebook,
        kernel_name="python3",
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
    ).execute(cwd=str(path.parent), env=environment)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        cell.metadata.pop("execution", None)
        for output in cell.get("outputs", []):
            bundle = output.get("data", {})
            # Without its kernel a view shows an error, in place of the picture stored beside it.
            bundle.pop(WIDGET_VIEW, None)
            bundle.pop("application/javascript", None)  # It only replaces that error.
            if "image/png" in bundle:
                bundle["image/png"] = with_palette(bundle["image/png"])
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for path in map(Path, sys.argv[1:] or NOTEBOOKS):
        start = time.perf_counter()
        refresh(path)
        seconds, kilobytes = time.perf_counter() - start, path.stat().st_size / 1000
        print(f"{path.name}: {seconds:.0f} s, {kilobytes:.0f} kB", flush=True)
