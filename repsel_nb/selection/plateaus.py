"""The ranges of λ over which the chosen set stays the same."""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..arrays import Ints
from ..wording import counted
from .result import Selection

Solver = Callable[[float], Selection]

SAME_SLOPE = 1e-6
# A picture shades no more plateaus than this.
MAX_SHADED = 3


@dataclass(frozen=True, eq=False, repr=False)
class Plateau:
    """From `low` to `high`, the optimum has these `representatives` (row positions).

    If `exact`, the set changes at both ends. Otherwise the true range may be wider.
    """

    low: float
    high: float
    representatives: Ints
    exact: bool

    def __repr__(self) -> str:
        count = counted(len(self.representatives), "representative")
        ends = "exactly" if self.exact else "at least"
        return f"Plateau({count} for lam in {ends} [{self.low:.4g}, {self.high:.4g}])"


def seen_plateaus(lams: Sequence[float], sets: Sequence[Ints]) -> list[Plateau]:
    """The runs of one set of representatives among answers at ascending `lams`."""
    return [Plateau(lams[first], lams[last], sets[first], False) for first, last in _runs(sets)]


def widest_first(plateaus: Sequence[Plateau]) -> list[Plateau]:
    """Those that span more than one λ, by their width on a log scale."""
    spanning = [plateau for plateau in plateaus if plateau.low < plateau.high]
    return sorted(spanning, key=lambda plateau: plateau.low / plateau.high)


def shaded(plateaus: Sequence[Plateau], most: int) -> list[Plateau]:
    """The plateaus that a picture marks, if its largest count is `most`: the widest summaries."""
    summaries = [plateau for plateau in plateaus if 1 < len(plateau.representatives) <= most / 2]
    return widest_first(summaries)[:MAX_SHADED]


@dataclass(eq=False)
class _Line:
    """A solution's objective as a function of λ, and the λs at which it is known to be optimal."""

    selection: Selection
    cost: float
    seen: list[float]
    meets: dict["_Line", bool] = field(default_factory=dict)  # Is their crossing a breakpoint?

    @property
    def slope(self) -> float:
        return self.selection.penalty

    def crossing(self, other: "_Line") -> float:
        return (other.cost - self.cost) / (self.slope - other.slope)


def linear_plateaus(known: list[Selection], solve: Solver, max_solves: int) -> list[Plateau]:
    """Plateaus for q=inf and 0/1, where the optimal value is the lowest of some lines.

    Where two lines cross, a solve either finds a lower line or proves a breakpoint. Crossings
    beside the widest pieces go first. The first and last plateau are the unbounded ones.
    """
    hull = _lower_hull([_line(selection) for selection in known])
    for _ in range(max_solves):
        ends = np.log([left.crossing(right) for left, right in itertools.pairwise(hull)])
        widths = np.concatenate([[0], np.diff(ends), [0]])
        untried = [at for at in range(len(ends)) if hull[at + 1] not in hull[at].meets]
        if not untried:
            break
        at = max(untried, key=lambda at: max(widths[at], widths[at + 1]))
        left, right = hull[at], hull[at + 1]
        lam = left.crossing(right)
        found = solve(lam)
        slack = 1e-8 * (left.cost + lam * left.slope - hull[0].cost) + 1e-15 * abs(left.cost)
        left.meets[right] = found.lower_bound >= left.cost + lam * left.slope - slack
        if found.objective < left.cost + lam * left.slope - slack:
            new = _line(found)  # It replaces any rougher solve's version of the same line.
            rougher = [line for line in hull if abs(line.slope - new.slope) < SAME_SLOPE]
            new.seen += [earlier for line in rougher for earlier in line.seen]
            hull = _lower_hull([new, *(line for line in hull if line not in rougher)])
        else:
            left.seen.append(lam)
            right.seen.append(lam)
    is_proved = [False, *(a.meets.get(b, False) for a, b in itertools.pairwise(hull)), False]
    plateaus = []
    for first, last in _runs([line.selection.representatives for line in hull]):
        seen = [lam for line in hull[first : last + 1] for lam in line.seen]
        low = hull[first - 1].crossing(hull[first]) if is_proved[first] else min(seen)
        high = hull[last].crossing(hull[last + 1]) if is_proved[last + 1] else max(seen)
        rows = hull[first].selection.representatives
        plateaus.append(Plateau(low, high, rows, all(is_proved[first : last + 2])))
    return plateaus


def curved_plateaus(known: list[Selection], solve: Solver, max_solves: int) -> list[Plateau]:
    """Plateaus for q=2: halve, on a log scale, the steps in which the set changes."""
    known = list(known)
    for _ in range(max_solves):
        lams = np.log([_lam(selection) for selection in known])
        runs = _runs(_sets(known))
        widths = [lams[last] - lams[first] for first, last in runs]
        widths[0] = widths[-1] = 0.0
        urgency = [
            (lams[last + 1] - lams[last]) * (0.05 + max(widths[run : run + 2]))
            for run, (_, last) in enumerate(runs[:-1])
        ]
        if max(urgency, default=0) < 1e-3:
            break
        at = runs[int(np.argmax(urgency))][1]
        known.insert(at + 1, solve(math.exp((lams[at] + lams[at + 1]) / 2)))
    return seen_plateaus([_lam(selection) for selection in known], _sets(known))


def _sets(selections: list[Selection]) -> list[Ints]:
    return [selection.representatives for selection in selections]


def _lam(selection: Selection) -> float:
    return selection.lam or 0.0


def _line(selection: Selection) -> _Line:
    lam = _lam(selection)
    return _Line(selection, selection.objective - lam * selection.penalty, [lam])


def _lower_hull(lines: list[_Line]) -> list[_Line]:
    """The lines that are lowest for some λ > 0, in the order of those λs."""
    hull: list[_Line] = []
    for line in sorted(lines, key=lambda line: (-round(line.slope, 6), line.cost)):
        if hull and hull[-1].slope - line.slope < SAME_SLOPE:
            hull[-1].seen += line.seen
            continue
        while hull:
            begins = hull[-2].crossing(hull[-1]) if len(hull) > 1 else 0.0
            if hull[-1].crossing(line) > begins * (1 + 1e-9):
                break
            hull.pop()
        hull.append(line)
    return hull


def _runs(sets: Sequence[Ints]) -> list[tuple[int, int]]:
    """The first and last position of each run of equal sets."""
    runs = [
        list(run) for _, run in itertools.groupby(range(len(sets)), lambda at: sets[at].tolist())
    ]
    return [(run[0], run[-1]) for run in runs]
