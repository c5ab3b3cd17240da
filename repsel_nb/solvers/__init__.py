"""The solvers behind `select`. They take a `Program` and return an `Answer`.

All rest on one dual. Give target j a price u_j, and call

    load_i = Σ_j w_j (u_j − d_ij)₊        (for q=2, the 2-norm of the same savings)

the load of row i. If no load exceeds its row's fee, Σ_j w_j u_j is a lower bound on the optimum.
"""

from .budget import Budget
from .dispatch import solve_binary, solve_convex
from .reference import solve_as_printed

__all__ = ["Budget", "solve_as_printed", "solve_binary", "solve_convex"]
