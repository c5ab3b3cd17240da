"""A function as metric gets the user's own items, at every entry point."""

import datetime
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import repsel_nb as rs

from .advice import refusal

PLACES = [1, 2, 50]
DAY = datetime.date(2024, 1, 1)
# Each: the items, and how to get a place on the line back from one.
ITEMS = {
    "huge integers": ([2**60 + x for x in PLACES], lambda a: a - 2**60),
    "beyond 64 bits": ([10**30 + x for x in PLACES], lambda a: a - 10**30),
    "integer array": (2**60 + np.array(PLACES), lambda a: a ^ 2**60),
    "integer Series": (pd.Series(PLACES) + 2**60, lambda a: a ^ 2**60),
    "fractions": ([Fraction(1, x) for x in PLACES], lambda a: a.denominator),
    "dates": ([DAY + datetime.timedelta(x) for x in PLACES], lambda a: (a - DAY).days),
    "timestamps": (pd.to_datetime(PLACES, unit="D"), lambda a: a.day_of_year),
    "strings": (["x" * x for x in PLACES], lambda a: a.count("x")),
    "tuples": ([(x, 0) for x in PLACES], {(x, 0): x for x in PLACES}.get),
    "lists": ([[x, 0] for x in PLACES], lambda a: (a * 2)[2]),
    "sets": ([set(range(x)) for x in PLACES], len),
    "dicts": ([{"x": x} for x in PLACES], lambda a: a["x"]),
    "images": (np.multiply.outer(PLACES, np.ones((2, 3), int)), lambda a: a[1, 2] | 0),
    "rows with gaps": (np.array([[x, np.nan, np.inf] for x in PLACES]), lambda a: a[0]),
    "sparse rows": (sparse.csr_matrix([[0, x] for x in PLACES]), lambda a: a.sum()),
    "table": (pd.DataFrame({"f": 0.5, "n": np.add(PLACES, 2**60)}), lambda a: a["n"] ^ 2**60),
    "text table": (pd.DataFrame({"s": list("abc"), "x": PLACES}), lambda a: a.x * len(a.s)),
}


@pytest.mark.parametrize("kind", ITEMS)
def test_items_arrive_unconverted(kind):
    items, place = ITEMS[kind]
    metric = lambda a, b: abs(place(a) - place(b))  # noqa: E731
    found = rs.select(items, metric=metric, k=1)
    assert (found.representatives.tolist(), found.objective) == ([1], 49)
    assert rs.select(items, metric=metric, candidates=found.chosen, k=1).objective == 49
    assert rs.select(items, metric=metric, k=2, keep=[0]).predict(items).tolist() == [0, 0, 1]
    assert rs.thresholds(items, metric=metric).lambda_min == 1
    assert rs.baselines.k_medoids(items, 1, metric=metric, n_starts=3).best.objective == 49
    model = rs.RepresentativeSelection(1, metric=metric).fit(items)
    assert model.transform(items).ravel().tolist() == [1, 0, 48]
    classifier = rs.PrototypeClassifier(1, metric=metric).fit(items, list("aab"), [1, 0, 2])
    assert classifier.predict(items).tolist() == list("aab")
    assert len(found.describe()) == 1
    assert "<table" in found._repr_html_()
    assert rs.plot(found).get_title() == "1 representative for 3 points"


def test_bits():
    assert rs.select((3, 5, 6), metric=lambda a, b: bin(a ^ b).count("1"), k=1).objective == 4


def test_features_and_named_columns_narrow_a_row():
    seen, table = set(), pd.DataFrame({"x": PLACES, "w": 1, "z": 0})

    def metric(a, b):
        seen.add(tuple(a.index))
        return abs(a.x - b.x)

    rs.select(table, metric=metric, k=1, weights="w").predict(table.iloc[:, ::-1])
    rs.select(table, metric=metric, k=1, features=["x"])
    assert seen == {("x", "z"), ("x",)}


def test_a_failure_names_its_items():
    words = ["tea", "eat", ""]
    nan_if_empty = lambda a, b: 0.0 if a else np.nan  # noqa: E731
    refusal(lambda: rs.select(words, metric=nan_if_empty), "3 NaN.*'' representing 'tea'")
    for wrong in (None, "1", [1, 2]):
        refusal(lambda w=wrong: rs.select(words, metric=lambda a, b: w), "one real number")
    with pytest.raises(ZeroDivisionError, match="'tea' and ''"):
        rs.select(words, metric=lambda a, b: len(a) / len(b))
