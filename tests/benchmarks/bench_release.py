"""The selection benchmarks, beside the last release or the commit that RELEASE names.

Both run in this process, turn about. A quick case's time is the best of three.
"""

import importlib
import math
import os
import subprocess
import sys
import tarfile
import tempfile
import warnings
from functools import cache
from io import BytesIO
from pathlib import Path
from statistics import fmean, geometric_mean

import numpy as np
from sklearn.neighbors import kneighbors_graph

import repsel_nb as rs

from . import bench_binary, bench_convex
from .measure import report, timed
from .problems import facility_cases, lambda_max, matrix, p_median_cases, points, tsplib_cases


@cache
def released():
    commit = os.environ.get("RELEASE", "ce45399")
    folder = Path(tempfile.gettempdir()) / f"repsel_nb-{commit}"
    if not folder.exists():
        files = subprocess.check_output(["git", "archive", f"{commit}:repsel_nb"])
        with tarfile.open(fileobj=BytesIO(files)) as archive:
            archive.extractall(folder / "released", filter="data")
    sys.path.append(str(folder))
    return importlib.import_module("released")


def compare(name, cases, function="select", repeats=3):
    times, gaps, excesses = [], [], []
    with warnings.catch_warnings(action="ignore"):
        for data, arguments in cases:
            calls = [getattr(package, function) for package in (released(), rs)]
            if not times:  # Loads the compiled code.
                [call(data[:10_000] if len(data) > 10_000 else data, **arguments) for call in calls]
            runs = [
                [timed(lambda: call(data, **arguments)) for call in calls] for _ in range(repeats)
            ]
            times.append(np.min([[seconds for seconds, _ in run] for run in runs], axis=0))
            if function == "select":
                (_, old), (_, new) = runs[0]
                gaps.append((old.gap, new.gap))
                excesses.append(new.objective / old.objective - 1)
    old, new = np.array(times).T
    quality = {"gaps": np.mean(gaps, axis=0).round(6), "excess": fmean(excesses)} if gaps else {}
    report(cases=name, count=len(old), time=geometric_mean(new / old), total=new.sum() / old.sum(),
           worst=max(new / old), seconds=new.sum(), **quality)  # fmt: skip


def convex():
    """program (4), as our time over the release's"""
    for name, n, q in [
        ("linear", 500, math.inf),
        ("squared", 500, 2),
        ("propagation", 2000, math.inf),
    ]:
        matrices = [matrix(kind, n, seed=1) for kind in bench_convex.KINDS]
        alphas = bench_convex.ALPHAS
        compare(
            name, [(D, {"lam": a * lambda_max(D, q), "q": q}) for D in matrices for a in alphas]
        )
    paths = [(matrix(kind, 1000, seed=1), {}) for kind in bench_convex.KINDS]
    compare("path", paths, "lambda_path", repeats=2)


def binary():
    """exactly k, and program (3)"""
    matrices = (
        matrix(kind, n, seed=1) for kind in bench_binary.KINDS for n in [1000, 3000, 10_000]
    )
    compare("fasterpam", ((D, {"k": k}) for D in matrices for k in [5, 20, 60, 200]), repeats=2)
    compare("p_median", [(D, {"k": k, "tol": 0}) for _, D, k, _ in p_median_cases()])
    proof = {"lam": 1, "hard": True, "tol": 0, "metric": "precomputed"}
    compare("facilities", [(D, proof | {"row_costs": f}) for _, D, f, _ in facility_cases()])


def tsplib():
    """TSPLIB's 28 cases, to a proof or for 5 s"""
    cases = tsplib_cases(["rl1304", "fl1400", "pcb3038"])
    compare("tsplib", ((D, {"k": k, "tol": 0, "time_limit": 5}) for _, D, k, _ in cases), repeats=1)


def scale():
    """without the matrix"""
    low = [points(kind, 100_000) for kind in ["clusters-2", "uniform-2", "clusters-3", "uniform-3"]]
    high = [points(kind, 50_000) for kind in ["gaussian-50", "clusters-50"]]
    cities = [points(name, 10**5) for name in ["usa13509", "sw24978"]]
    default = {"k": 100, "metric": "euclidean"}
    for name, sets, tol in [
        ("low, 1%", low, 0.01),
        ("low", low, None),
        ("high", high, None),
        ("cities", cities, None),
    ]:
        compare(name, [(X, default | {"tol": tol}) for X in sets], repeats=1)


def neighbour_graphs():
    """default calls on neighbour graphs, beside tol=1e-3 (this commit alone)"""
    for n, dimension, degree in [
        (5000, 10, 15),
        (5000, 2, 15),
        (5000, 5, 50),
        (10_000, 3, 8),
        (20_000, 10, 15),
        (20_000, 2, 30),
    ]:
        graph = kneighbors_graph(points(f"gaussian-{dimension}", n), degree, mode="distance").T
        rough, _ = timed(lambda: rs.select(graph, tol=1e-3), 2)
        seconds, found = timed(lambda: rs.select(graph))
        report(
            n=n,
            dimension=dimension,
            degree=degree,
            seconds=seconds,
            ratio=seconds / rough,
            gap=found.gap,
        )


PARTS = [convex, binary, tsplib, scale, neighbour_graphs]
