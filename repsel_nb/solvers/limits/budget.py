"""How long a solver may go on."""

import math
import time
from collections.abc import Iterator

from . import tuning

# A method that its caller can pause or stop at each `yield`.
Steps = Iterator[None]


class Budget:
    """When to stop: at a time, after an amount of work, or never.

    Work is counted from the pairs that kernels visit, so a search that it stops is repeatable.
    A unit takes about a nanosecond. `is_default` says that the user set no limit of any kind.
    """

    def __init__(
        self, seconds: float | None = None, work: float = math.inf, *, is_default: bool = False
    ) -> None:
        self.deadline = math.inf if seconds is None else time.perf_counter() + seconds
        self.work, self.spent, self.is_default = work, 0.0, is_default

    def spend(self, work: float) -> None:
        self.spent += work

    def work_limit(self, gap: float) -> float:
        """By default, a 0/1 search gets the more work, the wider its gap."""
        urgency = min(gap / tuning.NOTABLE_GAP, 1.0) ** tuning.URGENCY_POWER
        return self.work + self.is_default * urgency * tuning.EXTRA_WORK

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.perf_counter()

    @property
    def is_late(self) -> bool:
        return self.seconds_left <= 0
