"""Reading tables."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import repsel_nb as rs
from tests.benchmarks.measure import report, timed


def tables():
    """read_table against pandas.read_csv, which is told the layout."""
    generator = np.random.default_rng(0)
    frames = {
        "gradebook": rs.datasets.load_sat(),
        "matrix": pd.DataFrame(generator.uniform(0, 90, (1000, 1000)).round(2)),
    }
    with tempfile.TemporaryDirectory() as folder:
        for name, frame in frames.items():
            path = Path(folder, f"{name}.csv")
            frame.to_csv(path)
            ours, table = timed(partial(rs.read_table, path), 2)
            peer, _ = timed(partial(pd.read_csv, path, index_col=0), 2)
            np.testing.assert_array_equal(table, frame)
            report(table=name, shape=table.shape, ours_s=ours, pandas_s=peer)


PARTS = [tables]
