"""Running a solver: to its end behind a progress bar, or a slice of time after another."""

import math
import time
from collections.abc import Callable

import numpy as np

from ..reporting import QUIET_SECONDS, progress
from ..solvers import Solver
from ..workers import one_blas_thread
from .assembly import assemble
from .request import Request
from .result import Selection

# The bar shows the gap's leading zeros, up to this many, and is drawn this often.
BAR_DIGITS, BAR_SECONDS = 6, 0.2


class Solve:
    """One request on its way to an answer. However it is sliced, the answer is the same."""

    def __init__(self, solver: Solver, request: Request, on_done: Callable[[], None]) -> None:
        self._solver, self._request, self._on_done = solver, request, on_done
        self._steps = solver.steps()
        self._paused_at = time.perf_counter()
        self.is_done = False

    def advance(self, seconds: float) -> Selection:
        """Work for about this long, and return the best answer so far."""
        self._solver.budget.deadline += time.perf_counter() - self._paused_at
        self._run(seconds)
        selection = self._selection()
        self._paused_at = time.perf_counter()
        return selection

    def finish(self, *, is_quiet: bool = False) -> Selection:
        """Work to the end, and show the gap closing once that has proved long."""
        self._run(math.inf if is_quiet else QUIET_SECONDS)
        if not self.is_done:
            layout = "{desc}: {bar} {elapsed}{postfix}"
            with progress(
                desc="Closing the gap", delay=0, total=BAR_DIGITS, bar_format=layout
            ) as bar:
                while not self.is_done:
                    gap = max(self._solver.certificate.gap, 10.0**-BAR_DIGITS)
                    bar.set_postfix_str(f"gap {gap:.4%}", refresh=False)
                    bar.update(-math.log10(gap) - bar.n)
                    self._run(BAR_SECONDS)
        return self._selection()

    def _run(self, seconds: float) -> None:
        """Take steps for this long, and in any case until there is an answer."""
        solver, pause_at = self._solver, time.perf_counter() + seconds
        if self.is_done:
            return
        # Heuristics may overflow on extreme input, which the certificate does not let matter.
        with np.errstate(all="ignore"), one_blas_thread():
            for _ in self._steps:
                if solver.certificate.value == math.inf:
                    continue
                if solver.budget.is_late:
                    solver.stop()
                    break
                if time.perf_counter() > pause_at:
                    return
        self.is_done = True
        self._on_done()

    def _selection(self) -> Selection:
        solver = self._solver
        with np.errstate(all="ignore"):
            answer = solver.answer() if self.is_done else solver.draft()
            return assemble(answer, solver.certificate, self._request)
