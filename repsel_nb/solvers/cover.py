"""With forbidden pairs, whether k rows can serve every target at all: a set-cover problem."""

import numpy as np

from ..arrays import Ints
from ..costs.lists import transposed
from ..costs.sparse import SparseCosts
from ..inputs.numbers import listing
from ..inputs.problem import Problem
from ..inputs.source import Source
from .binary import Search
from .budget import Budget
from .program import Program
from .start import first_iterate

# What a search with no tolerance and no time limit may spend on deciding.
FIXED_WORK = 5e9


def find_cover(program: Program, budget: Budget, fixed_work: bool = False) -> Ints | None:
    """At most k rows that leave no target unserved, or an error that says why there are none.

    None if any rows would do.
    """
    problem, k, kept = program.problem, program.k, int(program.problem.kept.sum())
    if k is None or not (problem.costs.survey.has_forbidden and np.isinf(program.cap).any()):
        return None
    seeded = first_iterate(program, np.random.default_rng(0)).rows
    if program.evaluate(seeded).value < np.inf:
        return seeded
    # Every permitted pair costs nothing and every row costs 1.
    rows = np.flatnonzero(program.fees < np.inf)
    is_needy = program.cap == np.inf
    by_row = transposed(problem.below(rows, np.where(is_needy, np.inf, 0.0)), len(rows))
    costs = SparseCosts(by_row._replace(cost=np.zeros(len(by_row.row))), problem.n_targets)
    covering = Program(Problem(Source(costs, False), weights=is_needy * 1.0), 1.0, None, False)
    cover = Search(covering, 0.0, budget.part(FIXED_WORK if fixed_work else np.inf), decide=k).run()
    if len(cover.rows) <= k:
        return rows[cover.rows]
    if cover.bound > k:
        most_useful = cover.rows[np.argsort(-np.diff(by_row.start)[cover.rows])[:k]]
        left = np.flatnonzero(is_needy & np.isinf(problem.nearest(rows[most_useful])[0]))
        raise ValueError(
            f"k={k + kept} is infeasible: with these forbidden pairs, serving every target takes "
            f"at least {round(cover.bound) + kept} rows, and {len(cover.rows) + kept} are enough. "
            f"Targets such as {listing(problem.source.target_names(left))} are left over. "
            "Raise k, or give an outlier_cost."
        )
    raise ValueError(
        f"The search stopped with neither k={k + kept} rows that can serve every target nor a "
        f"proof that there are none. The smallest cover found has {len(cover.rows) + kept} rows. "
        "Raise k or time_limit, or give an outlier_cost."
    )
