import shutil

import pytest

from repsel_nb.widgets.live import Live

from .kernel_side import wait_until_idle


@pytest.fixture(autouse=True)
def close_widgets():
    """No background solve outlives its test."""
    made = []
    Live.on_widget_constructed(made.append)
    yield
    Live.on_widget_constructed(None)
    for widget in made:
        widget.close()
        if isinstance(widget, Live):
            wait_until_idle(widget)


@pytest.fixture(scope="module")
def started_lab(tmp_path_factory):
    if not shutil.which("chromium"):
        pytest.skip("needs a browser: put chromium on PATH")
    from .lab import running_lab

    with running_lab(tmp_path_factory.mktemp("lab")) as lab:
        lab.run("import numpy as np, pandas as pd, repsel_nb as rs")
        yield lab


@pytest.fixture
def lab(started_lab):
    """A notebook open in Chromium. An uncaught error in our JavaScript fails the test."""
    started_lab.errors.clear()
    yield started_lab
    assert not [stack for stack in started_lab.errors if "blob:" in stack]
