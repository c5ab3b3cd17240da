"""The first paper's programs as printed, under a name beside the second paper's."""

from typing import Any

from ..selection import Selection, select


def solve_as_printed(data: Any, **select_arguments: Any) -> Selection:
    """Programs (3) and (4) in cvxpy, with one variable per pair: `select(..., solver="cvxpy")`.

    It is for reading, in `solvers/as_printed.py`, and for checking `select` on small inputs.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> rs.baselines.solve_as_printed([0, 1, 2, 10, 11, 12], metric="euclidean", lam=5).names
    [1, 4]
    """
    return select(data, solver="cvxpy", **select_arguments)
