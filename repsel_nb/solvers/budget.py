"""How long a solver may go on, and what it shows meanwhile."""

import math
import time
from typing import Any

from ..reporting import QUIET_SECONDS, progress

# A kernel cannot be interrupted, so it is given no more work than this.
WORK_AT_ONCE = 1e8


class Budget:
    """When to stop: at a time, after an amount of work, or never.

    Work is counted from the pairs that kernels visit, so a search that it stops is repeatable.
    A unit takes a nanosecond or two.
    """

    def __init__(self, seconds: float | None = None, work: float = math.inf) -> None:
        self.deadline = math.inf if seconds is None else time.perf_counter() + seconds
        self.work, self.spent = work, 0.0
        self.bar: Any = None
        self.gap = 1.0
        self.started = time.perf_counter()

    def __enter__(self) -> "Budget":
        return self

    def __exit__(self, *_: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def part(self, work: float) -> "Budget":
        """A budget for a side problem, with the same deadline."""
        return _Part(self, work)

    def spend(self, work: float) -> None:
        self.work -= work
        self.spent += work

    def report(self, bound: float = 0.0, value: float = math.inf) -> None:
        """Show the gap closing, once the solve has proved long."""
        if 0 < value < math.inf:
            self.gap = min(max(1 - bound / value, 1e-6), 1.0)
        if time.perf_counter() - self.started < QUIET_SECONDS:
            return
        if self.bar is None:
            layout = "{desc}: {bar} {elapsed}{postfix}"
            self.bar = progress(desc="Closing the gap", delay=0, total=6, bar_format=layout)
        self.bar.set_postfix_str(f"gap {self.gap:.4%}", refresh=False)
        self.bar.update(-math.log10(self.gap) - self.bar.n)

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()

    @property
    def is_late(self) -> bool:
        return self.seconds_left <= 0

    @property
    def is_spent(self) -> bool:
        return self.work <= 0 or self.is_late


class _Part(Budget):
    def __init__(self, whole: Budget, work: float) -> None:
        super().__init__(work=work)
        self._whole = whole

    @property
    def seconds_left(self) -> float:
        return self._whole.seconds_left

    def report(self, bound: float = 0.0, value: float = math.inf) -> None:
        self._whole.report()  # The side problem's gap is not the user's.
