"""How `pytest --nbval` runs the notebooks."""

import functools
import re
from pathlib import Path

# Matplotlib announces on stderr that it is building its font cache. Let that happen here.
import matplotlib.font_manager  # noqa: F401
import pytest

from repsel_nb import datasets

# The assignments hold no outputs: tests/course runs them through nbgrader.
collect_ignore = ["assignments"]

DOWNLOADING_LOADER = re.compile(r"\bload_(usps|isolet|fractions|ecpe|pisa)\b")


def pytest_configure(config):
    if config.getoption("nbval_sanitize_with", None) is None:
        config.option.nbval_sanitize_with = str(Path(__file__).with_name("nbval.cfg"))


@functools.cache
def why_unavailable(name):
    try:
        getattr(datasets, f"load_{name}")()
    except datasets.DownloadError as error:
        return str(error).partition(" The cause:")[0]
    return None


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """Skip a notebook whose data cannot be had, and start the others' kernels."""
    code = "\n".join(cell.source for cell in item.parent.nb.cells if cell.cell_type == "code")
    for name in DOWNLOADING_LOADER.findall(code):
        if reason := why_unavailable(name):
            pytest.skip(f"{item.path.name} needs load_{name}(): {reason}")
    # An explorer's script holds its picture, and is not stored.
    item.parent.skip_compare = (*{*item.parent.skip_compare, "application/javascript"},)
    with pytest.MonkeyPatch.context() as patch:
        # A bar appears only on a slow run, and no sanitising rule can remove a whole output.
        # Warnings still reach stderr, and fail the cell.
        patch.setenv("TQDM_DISABLE", "1")
        patch.delenv("MPLBACKEND", raising=False)
        return (yield)
