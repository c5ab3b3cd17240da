"""The data that the selection benchmarks run on."""

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import shortest_path
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.metrics import pairwise_distances

import repsel_nb as rs

from .measure import data_folder


def points(kind, n, seed=0):
    """`n` feature rows. Real sets give a random subset, or all they have."""
    rng = np.random.default_rng(seed)
    name, _, dimension = kind.partition("-")
    if name == "uniform":
        return rng.random((n, int(dimension)))
    if name == "gaussian":
        return rng.normal(size=(n, int(dimension)))
    if name == "cauchy":
        return rng.standard_cauchy((n, int(dimension)))
    if name == "lattice":
        return rng.integers(round(n ** (1 / int(dimension))), size=(n, int(dimension))) * 1.0
    if name == "clusters":
        count = 25 if n <= 10_000 else 100
        centres = rng.uniform(-10, 10, (count, int(dimension)))
        return centres[rng.integers(count, size=n)] + rng.normal(size=(n, int(dimension)))
    if name == "digits":
        real = load_digits().data
    elif name in ("usps", "isolet"):
        with np.load(data_folder() / f"{name}.npz") as stored:
            real = np.vstack([stored["X_train"], stored["X_test"]]) / stored["scale"]
    else:
        real = tsplib(name)
    return rng.permutation(real)[:n]


def matrix(kind, n, seed=0):
    """Euclidean distances; for "asymmetric", climbing costs more than descending."""
    if kind != "asymmetric":
        return pairwise_distances(points(kind, n, seed))
    places = points("uniform-3", n, seed)
    return pairwise_distances(places) + 2 * np.maximum(places[:, 2] - places[:, 2:], 0)


def lambda_max(D, q=np.inf):
    return rs.thresholds(D, q=q).lambda_max


def tsplib(name):
    lines = (data_folder() / "tsplib" / f"{name}.tsp").read_text().split("NODE_COORD_SECTION")[1]
    return np.array(lines.replace("EOF", "").split(), float).reshape(-1, 3)[:, 1:]


def tsplib_cases(names):
    """Name, D, k and the best published value."""
    table = pd.read_csv(data_folder() / "tsplib" / "pmedian_optima.csv")
    for name in names:
        D = np.floor(cdist(tsplib(name), tsplib(name)))
        for case in table[table.instance == name].itertuples():
            yield name, D, case.p, case.best_value


def p_median_cases():
    """Name, D, k and the optimum of OR-Library's 40 graphs."""
    folder = data_folder() / "orlib_pmed"
    for line in (folder / "pmedopt.txt").read_text().strip().splitlines()[1:]:
        name, optimum = line.split()
        (n, _, k), *edges = np.loadtxt(folder / f"{name}.txt", dtype=int)
        graph = np.zeros((n, n))
        for a, b, cost in edges:
            graph[a - 1, b - 1] = graph[b - 1, a - 1] = cost
        yield name, shortest_path(graph), int(k), int(optimum)


def facility_cases():
    """Name, D, the opening costs and the optimum of OR-Library's 15 problems."""
    folder = data_folder() / "orlib_uncap"
    for name, m, n, optimum in pd.read_csv(folder / "optima.csv").itertuples(index=False):
        words = (folder / name).read_text().split()[2:]
        opening = np.array(words[1 : 2 * m : 2], float)
        yield name, np.array(words[2 * m :], float).reshape(n, m + 1)[:, 1:].T, opening, optimum
