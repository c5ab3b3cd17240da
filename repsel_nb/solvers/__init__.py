"""The solvers behind `select`. Given a `Program`, they hand rows and prices to its `Certificate`.

A long method is a generator that yields between short steps. Its caller shows progress, watches
the clock, and may pause it or never resume it. docs/methods.md has a glossary.
"""

from .as_printed import PrintedSolver
from .certificate import Certificate
from .dispatch import Solver
from .limits.budget import Budget
from .program import Answer, Program

__all__ = ["Answer", "Budget", "Certificate", "PrintedSolver", "Program", "Solver"]
