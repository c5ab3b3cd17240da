"""The slider's axis of λ, and the counts and plateaus that are known along it."""

import itertools
import math
from typing import Any, NamedTuple

import numpy as np

from ..plots.marks import Mark, threshold_marks
from ..selection import Selection, Session
from ..selection.extremes import is_large, lam_range
from ..selection.theorems import thresholds_of

BINS = 384  # The strip remembers at most one answer in each.
_FIRST_STEPS = (32, 16, 8)
_TRUSTED_GAP = 1e-3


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


class Sample(NamedTuple):
    lam: float
    size: int
    chosen: int  # a hash of the set


class Strip:
    """Filled in by the reader's own moves, and by further solves while the reader pauses."""

    _serials = itertools.count()

    def __init__(self, axis: Axis) -> None:
        self.serial = next(self._serials)  # Tells the browser whether its counts are current.
        self._low, self._step = axis.low, math.log(axis.high / axis.low) / BINS
        self._samples: dict[int, Sample | None] = {}  # None: tried, but too slow.

    def record(self, selection: Selection, *, even_if_rough: bool = False) -> None:
        if selection.lam is None:
            return
        place = round(math.log(selection.lam / self._low) / self._step)
        rows = selection.representatives
        if not 0 <= place <= BINS:
            return
        if even_if_rough or selection.gap <= _TRUSTED_GAP:
            self._samples[place] = Sample(selection.lam, len(rows), hash(rows.tobytes()))
        else:
            self._samples.setdefault(place, None)

    def next_lam(self) -> float | None:
        """A coarse grid first, then finer ones, then the ends of the widest plateaus."""
        wanted = [place for step in _FIRST_STEPS for place in range(BINS, -1, -step)]
        tried = sorted(self._samples)
        for first, last in self._plateaus()[:4]:
            before, after = tried.index(first) - 1, tried.index(last) + 1
            wanted += [(first + tried[before]) // 2] if before >= 0 else []
            wanted += [(last + tried[after]) // 2] if after < len(tried) else []
        place = next((place for place in wanted if place not in self._samples), None)
        return None if place is None else self._low * math.exp(place * self._step)

    def scene(self) -> dict[str, Any]:
        known = self._known()
        return {
            "serial": self.serial,
            "counts": [sample[:2] for sample in known.values()],
            "plateaus": [
                (known[first].lam, known[last].lam, known[first].size)
                for first, last in self._plateaus()
            ],
        }

    def _known(self) -> dict[int, Sample]:
        return {place: sample for place, sample in sorted(self._samples.items()) if sample}

    def _plateaus(self) -> list[tuple[int, int]]:
        """The first and last bin of each run of one set, widest first, if it is a summary."""
        known = self._known()
        most = max((sample.size for sample in known.values()), default=0)
        runs = [list(run) for _, run in itertools.groupby(known, lambda at: known[at].chosen)]
        ends = [(run[0], run[-1]) for run in runs if 1 < known[run[0]].size <= most / 2]
        return [ends[at] for at in np.argsort([a - b for a, b in ends]) if np.ptp(ends[at]) > 2]
