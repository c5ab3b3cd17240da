"""The slider's axis of λ, and the counts and plateaus that are known along it."""

import itertools
import math
import time
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Ints
from ..plots.marks import Mark, threshold_marks
from ..selection import Selection, Session
from ..selection.extremes import is_large, lam_range
from ..selection.plateaus import Plateau, seen_plateaus, shaded
from ..selection.request import Request
from ..selection.session import Solve
from ..selection.theorems import thresholds_of

BINS = 384  # The strip remembers at most one answer in each.
_FIRST_STEPS = (32, 16, 8)
_TRUSTED_GAP = 1e-3
_SECONDS_PER_COUNT = 0.5  # A count that takes longer is left out.


class Axis(NamedTuple):
    low: float
    high: float
    marks: list[Mark]

    def including(self, *lams: float) -> "Axis":
        return self._replace(low=min(self.low, *lams), high=max(self.high, *lams))


def axis_of(session: Session, q: float, groups: Any, earlier: Axis | None = None) -> Axis:
    """From every item to one. An `earlier` axis only widens, so that marks are seen to move."""
    if is_large(session.problem):  # The thresholds take several passes over all pairs.
        return Axis(*lam_range(session, q), [])
    marks = threshold_marks(thresholds_of(session, q, groups))
    axis = earlier._replace(marks=marks) if earlier else Axis(*lam_range(session, q), marks)
    upper = [1.3 * mark.lam for mark in marks if mark.lam > axis.low]
    return axis.including(axis.high, *upper)


class Strip:
    """Filled in by the reader's own moves, and by further solves while the reader pauses."""

    _serials = itertools.count()

    def __init__(self, axis: Axis) -> None:
        self.serial = next(self._serials)  # Tells the browser whether its counts are current.
        self._low, self._step = axis.low, math.log(axis.high / axis.low) / BINS
        # By bin, a λ and its representatives. None: tried, but too slow.
        self._samples: dict[int, tuple[float, Ints] | None] = {}
        self._job: tuple[int, Solve, float] | None = None  # Its bin, and the seconds left for it.

    def record(self, selection: Selection) -> None:
        if selection.lam is not None and 0 <= (place := self._place(selection.lam)) <= BINS:
            self._samples[place] = selection.lam, selection.representatives.astype(np.int32)
            vars(self).pop("_plateaus", None)

    @property
    def is_full(self) -> bool:
        return self._job is None and self._next_place() is None

    def fill(self, session: Session, request: Request, seconds: float) -> None:
        """Work for about this long on the counts that are most wanted."""
        deadline = time.perf_counter() + seconds
        while (now := time.perf_counter()) < deadline and not self.is_full:
            place, solve, allowed = self._job or self._begin(session, request)
            self._job, self._samples[place] = None, self._samples.get(place)
            selection = solve.advance(deadline - now)
            allowed -= time.perf_counter() - now
            if not solve.is_done and allowed > 0:
                self._job = place, solve, allowed
            elif selection.gap <= _TRUSTED_GAP:
                self.record(selection)

    def scene(self) -> dict[str, Any]:
        return {
            "serial": self.serial,
            "counts": [(lam, len(rows)) for lam, rows in self._known()],
            "plateaus": [(p.low, p.high, len(p.representatives)) for p in self._plateaus],
        }

    def _begin(self, session: Session, request: Request) -> tuple[int, Solve, float]:
        place = self._next_place() or 0
        lam = self._low * math.exp(place * self._step)
        request = replace(request, lam=lam, alpha=None, k=None, solver="auto")
        return place, session.begin(request), _SECONDS_PER_COUNT

    def _next_place(self) -> int | None:
        """A coarse grid first, then finer ones, then the ends of the widest plateaus."""
        wanted = [place for step in _FIRST_STEPS for place in range(BINS, -1, -step)]
        tried = sorted(self._samples)
        for plateau in self._plateaus:
            first, last = self._place(plateau.low), self._place(plateau.high)
            before, after = tried.index(first) - 1, tried.index(last) + 1
            wanted += [(first + tried[before]) // 2] if before >= 0 else []
            wanted += [(last + tried[after]) // 2] if after < len(tried) else []
        return next((place for place in wanted if place not in self._samples), None)

    def _place(self, lam: float) -> int:
        return round(math.log(lam / self._low) / self._step)

    def _known(self) -> list[tuple[float, Ints]]:
        return [sample for place in sorted(self._samples) if (sample := self._samples[place])]

    @cached_property
    def _plateaus(self) -> list[Plateau]:
        lams, sets = [lam for lam, _ in self._known()], [rows for _, rows in self._known()]
        return shaded(seen_plateaus(lams, sets), max(map(len, sets), default=0))
