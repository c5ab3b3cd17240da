"""What a call to `select` asks for, apart from the data."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..inputs.numbers import checked_count, checked_number
from ..solvers.limits import tuning

CONVEX_TOL, BINARY_TOL = 1e-6, 1e-4


def is_squared(q: Any) -> bool:
    """Whether q is 2 and not infinite."""
    if np.ndim(q) or q not in (2, math.inf, "inf"):
        raise ValueError(f"q must be 2 or math.inf, not {q!r}.")
    return bool(q == 2)


@dataclass(frozen=True)
class Request:
    lam: float | None = None
    alpha: float | None = None
    k: int | None = None
    q: float = math.inf
    hard: bool = False
    tol: float | None = None
    time_limit: float | None = None
    solver: str = "auto"

    def __post_init__(self) -> None:
        given = [name for name in ("lam", "alpha", "k") if getattr(self, name) is not None]
        if len(given) > 1:
            raise ValueError(f"Give at most one of lam, alpha and k, not {' and '.join(given)}.")
        for name in ("lam", "alpha", "tol", "time_limit"):
            if getattr(self, name) is not None:
                zero_allowed = name in ("tol", "time_limit")
                checked_number(getattr(self, name), name, zero_allowed=zero_allowed)
        if self.tol is not None and self.tol > 1:
            raise ValueError(
                f"tol must be a share of at most 1, such as 0.01 for 1%, not {self.tol}."
            )
        if self.k is not None:  # A small numpy integer would overflow in the solvers.
            object.__setattr__(self, "k", checked_count(self.k, "k"))
        if self.hard not in (True, False):
            raise ValueError(f"hard must be True or False, not {self.hard!r}.")
        if self.solver not in ("auto", "cvxpy"):
            raise ValueError(f'solver must be "auto" or "cvxpy", not {self.solver!r}.')
        is_squared(self.q)

    @property
    def is_binary(self) -> bool:
        return bool(self.hard) or self.k is not None

    @property
    def squared(self) -> bool:
        """A 0/1 program counts rows, so no norm is in it."""
        return is_squared(self.q) and not self.is_binary

    @property
    def goal(self) -> float:
        """The gap to reach."""
        default = BINARY_TOL if self.is_binary else CONVEX_TOL
        return default if self.tol is None else float(self.tol)

    @property
    def tolerable_gap(self) -> float:
        """The widest gap that earns no warning."""
        if self.tol is None and self.is_binary:
            return tuning.NOTABLE_GAP
        is_default = self.tol is None and self.time_limit is None
        return tuning.NOTABLE_CONVEX_GAP if is_default else self.goal
