"""From how far each row is open to an answer of program (4)."""

import numpy as np

from ...arrays import Floats, Ints
from ...costs.lists import Lists
from ..binary.local_search import rounded_rows
from ..dual import ascent
from ..dual.relaxation import Relaxation
from ..limits.budget import Budget
from ..program import NEGLIGIBLE_MASS, Answer, Program


def filled(program: Program, rows: Ints, lists: Lists, cut: Floats, y: Floats) -> Answer:
    """For q=inf, the solution whose rows have the maxima `y`."""
    if (np.abs(y - np.rint(y)) < NEGLIGIBLE_MASS).all():
        return program.completed(np.sort(rows[y > 0.5]))
    mass, _ = ascent.fill(*lists, program.weights, cut, y)
    return program.blend(rows, lists, cut, mass)


def whole_answer(dual: Relaxation) -> Answer:
    """A 0/1 solution near `y`, to stand in for a blend of ties."""
    # For q=2, a row that is left with no target costs nothing.
    rows = dual.rows[dual.y > 0] if dual.program.squared else rounded_rows(dual, Budget())
    return dual.program.evaluate(np.sort(rows))
