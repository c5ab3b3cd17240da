"""No call changes what it is given, and its result does not change with it afterwards."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import repsel_nb as rs
from tests.stress.jobs import DISTANCES, GRADES, POINTS

N = 30
CLASSES = np.arange(N) % 2


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unsorted_sparse(array):
    """SciPy sorts such a matrix in place at the least excuse."""
    rows, width = array.shape
    columns = np.tile(np.arange(width)[::-1], rows)
    return sparse.csr_array((array[:, ::-1].flatten(), columns, np.arange(rows + 1) * width))


FORMS = {
    "plain": np.array,
    "read-only": read_only,
    "Fortran": np.asfortranarray,
    "strided": lambda array: np.repeat(array[::-1], 2, axis=1)[::-1, ::2],
    "frame": lambda array: pd.DataFrame(array.copy()),
    "nullable": lambda array: pd.DataFrame(array).astype("Float64"),
    "sparse": unsorted_sparse,
}
D, X = DISTANCES[:N, :N] + 1, POINTS[:N]
Y = np.where(GRADES == 1, 1.0, -1.0)
CALLS = {
    "q=inf": (D, lambda D, w: rs.select(D, lam=1, weights=w, row_costs=w, outlier_cost=w)),
    "q=2": (D, lambda D, w: rs.select(D, alpha=0.1, q=2, weights=w)),
    "k": (D, lambda D, w: rs.select(D, k=3, weights=w, keep=[0])),
    "features": (X, lambda X, w: rs.select(X, k=3, metric="cosine").predict(X)),
    "path": (D, lambda D, w: rs.lambda_path(D, lams=w[::-10]).counts),
    "thresholds": (D, lambda D, w: rs.thresholds(D, groups=CLASSES)),
    "clusterer": (X, lambda X, w: rs.RepresentativeSelection(k=3).fit_predict(X, sample_weight=w)),
    "classifier": (X, lambda X, w: rs.PrototypeClassifier(k=2).fit(X, CLASSES).predict(X)),
    "k-medoids": (D, lambda D, w: rs.baselines.k_medoids(D, 3, n_starts=3).best),
    "affinity": (D, lambda D, w: rs.baselines.affinity_propagation(D, 3)),
    "sec": (Y, lambda Y, w: rs.fit_sec(Y, k=2, intercepts=True).eigen_columns),
    "qmc": (Y, lambda Y, w: rs.baselines.fit_qmc(Y, lam=3).predict_proba().sum().sum().round(3)),
}


def contents(value):
    if sparse.issparse(value):
        return [value.data.tolist(), value.indices.tolist(), value.indptr.tolist()]
    return np.asarray(value).tolist()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", CALLS)
def test_every_form_gives_the_same_answer_and_is_left_as_it_was(name, form):
    array, call = CALLS[name]
    given = FORMS[form](array), np.linspace(1, 2, N)
    before = copy.deepcopy(given)
    result = call(*given)
    assert list(map(contents, given)) == list(map(contents, before))
    assert given[1].flags.writeable
    assert repr(pickle.loads(pickle.dumps(result))) == repr(call(array.copy(), before[1]))


def test_a_result_outlives_changes_to_its_data():
    points, weights, answers = X.copy(), np.ones(N), Y.copy()
    selection = rs.select(points, k=3, metric="euclidean", weights=weights)
    fit = rs.fit_sec(answers, k=2)
    points[:], weights[:], answers[:] = 0, 5, 1
    assert selection.predict(X).tolist() == selection.labels.tolist()
    assert selection.weights.tolist() == [1] * N
    np.testing.assert_array_equal(fit.predict_proba(), rs.fit_sec(Y, k=2).predict_proba())
