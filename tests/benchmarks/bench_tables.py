"""Reading tables."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import repsel_nb as rs
from tests.benchmarks.measure import in_new_process, report, timed


def million_cells():
    generator = np.random.default_rng(0)
    answers = pd.DataFrame(generator.integers(0, 2, (12_500, 80))).add_prefix("Q")
    cars = pd.DataFrame(generator.normal(50, 9, (50_000, 16)).round(2)).add_prefix("x")
    cars = cars.mask(generator.random(cars.shape) < 0.05).rename(index="Car {}".format)
    for name in ("make", "fuel", "colour"):
        cars[name] = generator.choice([f"{name} {letter}" for letter in "ABCDEFGH"], len(cars))
    cars["sold"] = np.datetime64("2020-01-01") + generator.integers(0, 1500, len(cars))
    return {
        "matrix": pd.DataFrame(generator.uniform(0, 90, (1000, 1000)).round(2)),
        "17 digits": pd.DataFrame(generator.normal(size=(10_000, 100))).add_prefix("x"),
        "answers": answers,
        "named answers": answers.rename(index="Learner {}".format),
        "mixed": cars,
        "tall": pd.DataFrame(generator.normal(size=(250_000, 4)).round(4)).add_prefix("x"),
    }


def clean():
    """read_table against pandas.read_csv, which is told the layout, on a million cells."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for name, frame in million_cells().items():
            frame.to_csv(path)
            dates = ["sold"] if "sold" in frame else None
            ours, table = timed(partial(rs.read_table, path), 9)
            peer, _ = timed(partial(pd.read_csv, path, index_col=0, parse_dates=dates), 9)
            pd.testing.assert_frame_equal(table, frame, check_dtype=False, check_column_type=False)
            report(table=name, shape=table.shape, ours_s=ours, pandas_s=peer, ratio=ours / peer)


def first_call():
    """A new process that reads a small file, imports included."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "quiz.csv")
        rs.datasets.load_sat().to_csv(path)
        for call in ("pandas.read_csv", "repsel_nb.read_table", "repsel_nb.read_gradebook"):
            code = f"import {call.partition('.')[0]}; {call}({str(path)!r})"
            report(call=call, seconds=timed(partial(in_new_process, code), 3)[0])


PARTS = [clean, first_call]
