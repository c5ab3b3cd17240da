"""Exactly k, and program (3), beside k-medoids, an exact solver and published optima."""

import warnings
from statistics import geometric_mean

import kmedoids
import pbp_pmedian

import repsel_nb as rs

from .measure import report, timed
from .problems import facility_cases, matrix, p_median_cases, tsplib_cases

KINDS = ["uniform-2", "clusters-10", "usps", "usa13509"]


def load_compiled_code():
    rs.select(matrix("uniform-2", 600), k=60, tol=0)


def fasterpam():
    """default settings against the best of 10 runs of FasterPAM"""
    # It reads columns, so it is given the transpose of these symmetric matrices: 2 to 4× faster.
    load_compiled_code()
    ratios, excesses, gaps = [], [], []
    for kind in KINDS:
        for n in [1000, 3000, 10_000]:
            D = matrix(kind, n, seed=1)
            for k in [5, 20, 60, 200]:
                ours, found = timed(lambda: rs.select(D, k=k), 2)
                theirs, cost = timed(
                    lambda: min(kmedoids.fasterpam(D.T, k, random_state=s).loss for s in range(10))
                )
                ratios.append(theirs / ours)
                excesses.append(found.objective / cost - 1)
                gaps.append(found.gap)
                report(data=kind, n=len(D), k=k, ours=ours, peer=theirs, ratio=ratios[-1],
                       our_excess=excesses[-1], gap=found.gap)  # fmt: skip
    report(geometric_mean=geometric_mean(ratios), worst=min(ratios), worst_excess=max(excesses),
           worst_gap=max(gaps), proved=gaps.count(0), cases=len(gaps))  # fmt: skip


def p_median():
    """OR-Library's 40 p-median problems, to a proof"""
    load_compiled_code()
    total, proved = 0.0, 0
    for name, D, k, optimum in p_median_cases():
        seconds, found = timed(lambda: rs.select(D, k=k, tol=0, time_limit=40))
        assert found.lower_bound <= optimum <= found.objective
        total, proved = total + seconds, proved + (found.gap == 0)
        report(case=name, n=len(D), k=k, seconds=seconds, gap=found.gap)
    report(total=total, proved=proved)


def p_median_peer():
    """the same in pbp-pmedian, 40 s each (about six minutes; run only when named)"""
    total = 0.0
    for name, D, k, optimum in p_median_cases():
        seconds, (value, _, _, status, _) = timed(lambda: pbp_pmedian.solve(D, k, time_limit=40))
        total += seconds
        report(case=name, seconds=seconds, status=status, found_optimum=value == optimum)
    report(total=total)


def facilities():
    """OR-Library's 15 facility-location problems, to a proof"""
    load_compiled_code()
    for name, D, opening, optimum in facility_cases():
        arguments = {"metric": "precomputed", "row_costs": opening, "hard": True, "tol": 0}
        seconds, found = timed(lambda: rs.select(D, lam=1, **arguments))
        report(case=name, seconds=seconds, gap=found.gap, excess=found.objective / optimum - 1)


def tsplib():
    """TSPLIB's 28 cases, to a proof or for 60 s"""
    load_compiled_code()
    excesses, proved = [], 0
    for name, D, k, best in tsplib_cases(["rl1304", "fl1400", "pcb3038"]):
        with warnings.catch_warnings(action="ignore", category=rs.ConvergenceWarning):
            seconds, found = timed(lambda: rs.select(D, k=k, tol=0, time_limit=60))
        assert found.lower_bound <= best
        excesses.append(found.objective / best - 1)
        proved += found.gap == 0
        report(case=name, k=k, seconds=seconds, excess=excesses[-1], gap=found.gap)
    report(worst_excess=max(excesses), proved=proved)


PARTS = [fasterpam, p_median, facilities, tsplib]
