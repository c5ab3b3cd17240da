import shutil

import pytest
from ipywidgets import Widget


@pytest.fixture(autouse=True)
def close_widgets():
    yield
    Widget.close_all()


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs a browser: put chromium on PATH")
    from .lab import chromium

    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def started_lab(browser, tmp_path_factory):
    from .lab import running_lab

    with running_lab(browser, tmp_path_factory.mktemp("lab")) as lab:
        lab.run("import numpy as np, pandas as pd, repsel_nb as rs")
        yield lab


@pytest.fixture
def lab(started_lab):
    """A notebook open in Chromium. An uncaught error in our JavaScript fails the test."""
    started_lab.errors.clear()
    yield started_lab
    assert not [stack for stack in started_lab.errors if "blob:" in stack]
