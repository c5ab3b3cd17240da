"""Mixed tables under "gower", and places under "geo"."""

import json

import numpy as np
import pandas as pd

import repsel_nb as rs

from .measure import in_new_process, report, timed

LARGE_TABLE = """
import json, repsel_nb as rs
from tests.benchmarks.bench_data import customers
from tests.benchmarks.measure import peak_megabytes, timed
table = customers(50_000, {n_segments}, blanks=0.03)
rs.select(table[:7000], metric="gower", k=5, tol=0.05)  # Loads the compiled code.
seconds, found = timed(lambda: rs.select(table, metric="gower", k=50, tol=0.01))
print(json.dumps(dict(seconds=seconds, gap=found.gap, mb=peak_megabytes())))
"""


def customers(n, n_segments, blanks=0.0, seed=0):
    """12 columns of numbers in different units and 8 categories, around unequal segments."""
    rng = np.random.default_rng(seed)
    segment = rng.choice(n_segments, n, p=rng.dirichlet(np.full(n_segments, 3)))
    columns = {}
    for f in range(12):
        scores = rng.normal(size=n_segments)[segment] + 0.6 * rng.normal(size=n)
        columns[f"number {f}"] = (np.exp(scores / 2) if f % 3 else scores) * 10.0 ** (f % 5)
    for f, count in enumerate([2, 2, 3, 4, 5, 6, 8, 12]):
        usual, other = rng.integers(count, size=n_segments)[segment], rng.integers(count, size=n)
        columns[f"category {f}"] = np.where(rng.random(n) < 0.7, usual, other).astype(str)
    table = pd.DataFrame(columns)
    table.iloc[:, 12:] = "level " + table.iloc[:, 12:]
    return table.mask(rng.random(table.shape) < blanks)


def places(kind, n, seed=0):
    """Latitudes and longitudes, and points in the plane that are spread likewise."""
    rng = np.random.default_rng(seed)
    plane = rng.random((n, 2))
    if kind.startswith("towns"):
        town = rng.choice(300, n, p=rng.dirichlet(np.full(300, 0.5)))
        plane = (rng.random((300, 2))[town] + 0.015 * rng.normal(size=(n, 2))) % 1
    if kind.endswith("globe"):  # Lambert's projection, which keeps areas.
        latitude = np.degrees(np.arcsin(2 * plane[:, 0] - 1))
        return np.column_stack([latitude, 360 * plane[:, 1] - 180]), plane * [1, np.pi]
    return [35, -10] + plane * [25, 37], plane


def gower_table():
    """5,000 rows × 20 mixed columns, k=20, against the gower package and one FasterPAM run"""
    import gower
    import kmedoids

    def peer(table):
        is_category = table.columns.str.startswith("category")
        D = gower.gower_matrix(table.to_numpy(dtype=object), cat_features=is_category)
        return kmedoids.fasterpam(D, 20, random_state=0).medoids, D

    rs.select(customers(300, 5), metric="gower", k=20)
    for n_segments in [5, 20, 100]:
        table = customers(5000, n_segments)
        seconds, found = timed(lambda table=table: rs.select(table, metric="gower", k=20), 2)
        peer_seconds, (medoids, D) = timed(lambda table=table: peer(table))
        costs = [D[rows].min(axis=0).sum(dtype=float) for rows in (found.representatives, medoids)]
        report(segments=n_segments, seconds=seconds, peer=peer_seconds, gap=found.gap,
               ratio=peer_seconds / seconds, below_peer=1 - costs[0] / costs[1])  # fmt: skip


def gower_large():
    """50,000 such rows with 3% blanks, k=50, tol=0.01, each in a new process"""
    for n_segments in [20, 100]:
        found = json.loads(in_new_process(LARGE_TABLE.format(n_segments=n_segments)))
        report(segments=n_segments, **found)


def geo():
    """100,000 places, k=100, tol=0.01, against as many points in the plane"""
    for kind in ["towns-continent", "uniform-continent", "towns-globe", "uniform-globe"]:
        seconds = {}
        for metric, X in zip(["geo", "euclidean"], places(kind, 100_000), strict=True):
            rs.select(X[:10_000], metric=metric, k=10, tol=0.05)  # Loads the compiled code.
            seconds[metric], _ = timed(
                lambda X=X, m=metric: rs.select(X, metric=m, k=100, tol=0.01)
            )
        report(data=kind, **seconds, ratio=seconds["geo"] / seconds["euclidean"])


PARTS = [gower_table, gower_large, geo]
