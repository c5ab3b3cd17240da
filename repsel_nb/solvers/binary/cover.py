"""With forbidden pairs, whether k rows can serve every target at all: a set-cover problem."""

from collections.abc import Generator

import numpy as np

from ...arrays import Ints
from ...costs.lists import transposed
from ...costs.sparse import SparseCosts
from ...inputs.numbers import listing
from ...inputs.problem import Problem
from ...inputs.source import Source
from ..certificate import Certificate
from ..limits import tuning
from ..limits.budget import Budget
from ..program import Program
from .search import solve_afresh


def find_cover(program: Program, budget: Budget) -> Generator[None, None, Ints]:
    """At most k rows that leave no target unserved, or an error that says why there are none."""
    problem, k, kept = program.problem, program.k, int(program.problem.kept.sum())
    # Every permitted pair costs nothing and every row costs 1.
    rows, is_needy = np.flatnonzero(program.is_choosable), program.fallback == np.inf
    by_row = transposed(problem.below(rows, np.where(is_needy, np.inf, 0.0)), len(rows))
    costs = SparseCosts(by_row._replace(cost=np.zeros(len(by_row.row))), problem.n_targets)
    covering = Program(Problem(Source(costs, False), weights=is_needy * 1.0), 1.0, None, False)
    certificate = Certificate(covering, 0.0, True, threshold=k)
    for _ in solve_afresh(
        certificate, Budget(work=tuning.COVER_WORK if budget.is_default else np.inf)
    ):
        if budget.is_late:
            break
        yield
    cover = certificate.answer.rows
    if len(cover) <= k:
        return rows[cover]
    if certificate.bound > k:
        most_useful = cover[np.argsort(-np.diff(by_row.start)[cover])[:k]]
        left = np.flatnonzero(is_needy & np.isinf(problem.nearest(rows[most_useful])[0]))
        raise ValueError(
            f"k={k + kept} is infeasible: with these forbidden pairs, serving every target takes "
            f"at least {round(certificate.bound) + kept} rows, and {len(cover) + kept} are enough. "
            f"Targets such as {listing(problem.source.target_names(left))} are left over. "
            "Raise k, or give an outlier_cost."
        )
    raise ValueError(
        f"The search stopped with neither k={k + kept} rows that can serve every target nor a "
        f"proof that there are none. The smallest cover found has {len(cover) + kept} rows. "
        "Raise k or time_limit, or give an outlier_cost."
    )
