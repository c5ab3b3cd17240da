"""Many selections from one problem, each helped by those before it."""

import copy
import math
from collections import deque
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..inputs.numbers import listing
from ..inputs.problem import Problem, read_problem
from ..inputs.source import MetricLike
from ..reporting import warn
from ..solvers import solve_as_printed, solve_binary, solve_convex
from ..solvers.budget import Budget
from ..solvers.program import ROUNDING, Answer, Program
from ..solvers.start import between
from ..wording import percent
from .assembly import assemble
from .request import Request, is_squared
from .result import Selection
from .scale import Scale

# Earlier answers are kept up to this many targets in all, about 50 MB.
MEMORY_TARGETS = 500_000
# An earlier answer is a better start than none while λ or k differs by less than this factor.
WARM_FACTOR = 3.0


class Solved(NamedTuple):
    kind: tuple[bool, bool, bool]  # squared, 0/1, with k
    size: float  # λ or k
    answer: Answer


class Session:
    """The checked problem behind `select`, `lambda_path` and the explorers.

    One session serves one thread at a time.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        length = min(max(MEMORY_TARGETS // problem.n_targets, 2), 200)
        self._solved: deque[Solved] = deque(maxlen=length)
        self._inherited: Solved | None = None
        self._default_lams: dict[tuple[bool, bool], float] = {}

    @classmethod
    def of(cls, data: Any, metric: MetricLike = None, **options: Any) -> "Session":
        return cls(read_problem(data, metric, **options))

    @property
    def options(self) -> dict[str, Any]:
        return self.problem.options

    def with_options(self, **changes: Any) -> "Session":
        """A session on the same dissimilarities, which starts from this one's last answer."""
        session = Session(self.problem.with_options(**changes))
        session._inherited = self._solved[-1] if self._solved else self._inherited
        return session

    def detached(self) -> "Session":
        """This session, from now on safe from edits to the data and options that it was given."""
        self.problem.source.costs.detach()
        self.problem.options = copy.deepcopy(self.options)
        return self

    def begin(self, request: Request) -> "Solve":
        return Solve(self, request)

    @cached_property
    def scale(self) -> Scale:
        return Scale(self.problem)

    def select(self, **arguments: Any) -> Selection:
        """As `repsel_nb.select`, without the data and its options."""
        request = Request(**arguments)
        return warned(self.answer(request), request)

    def answer(self, request: Request, budget: Budget | None = None) -> Selection:
        """Solve without warning about the gap."""
        self.problem.costs.check_unchanged()
        with budget or Budget(request.time_limit) as budget:
            if request.k is not None:
                self._check_count(request.k)
            lam = 0.0 if request.k is not None else self._lam(request)
            program = Program(self.problem, lam, request.k, request.squared)
            kind = (request.squared, request.is_binary, request.k is not None)
            size = request.k or lam
            answer = self._recall(kind, size, request.goal)
            if answer is None:
                answer = _solve(program, request, budget, self._start(kind, size))
                self._solved.append(Solved(kind, size, answer))
        return assemble(program, answer, request)

    def _lam(self, request: Request) -> float:
        if request.lam is not None:
            return float(request.lam)
        if request.alpha is None:
            return self._default_lam(request)
        unit = self.scale.lambda_max(is_squared(request.q))
        if unit == math.inf:
            raise ValueError(
                "alpha has no unit here: two different rows tie for the smallest sum, so for q=2 "
                "no finite λ gives one representative. Pass lam instead."
            )
        return request.alpha * (unit or 1.0)  # If all rows are the same, any λ picks one.

    def _default_lam(self, request: Request) -> float:
        """Found once for each program. Its trial solves have half of any time limit."""
        kind = request.squared, request.is_binary
        clock = Budget(request.time_limit and request.time_limit / 2)

        def count_at(lam: float) -> int:
            seconds = None if request.time_limit is None else clock.seconds_left / 2
            return len(self.answer(replace(request, lam=lam), Budget(seconds)).representatives)

        if kind not in self._default_lams:
            self._default_lams[kind] = self.scale.readable_lam(request.squared, count_at)
        return self._default_lams[kind]

    def _check_count(self, k: int) -> None:
        problem = self.problem
        if problem.has_row_costs:
            raise ValueError("row_costs cannot go with k, which has no penalty. Use lam instead.")
        problem.refuse_too_few_complete(k)
        if k > problem.n_rows:
            raise ValueError(f"k={k} asks for more rows than the {problem.n_rows} there are.")
        for mask, is_impossible, words in [
            (problem.banned, k > problem.n_rows - problem.banned.sum(), "left after banning"),
            (problem.kept, k < problem.kept.sum(), "to keep:"),
        ]:
            if is_impossible:
                count = problem.kept.sum() if mask is problem.kept else (~mask).sum()
                names = listing(problem.source.row_names(np.flatnonzero(mask)))
                raise ValueError(f"k={k} is impossible with {count} rows {words} {names}.")

    def _recall(self, kind: tuple[bool, ...], size: float, tol: float) -> Answer | None:
        """An earlier answer, if earlier bounds already prove it good enough here.

        The optimal value is concave in λ, so it lies above the chord between two bounds.
        """
        solved = [entry for entry in self._solved if entry.kind == kind]
        lower = max((e for e in solved if e.size <= size), key=_by_size, default=None)
        upper = min((e for e in solved if e.size >= size), key=_by_size, default=None)
        if lower is None or upper is None or (kind[2] and lower.size != size):
            return None
        if lower.size == size:
            bound = lower.answer.bound
        else:
            bound = np.interp(
                size, [lower.size, upper.size], [lower.answer.bound, upper.answer.bound]
            )
        best = min(
            (replace(e.answer, penalty=e.answer.penalty * size / e.size) for e in (lower, upper)),
            key=lambda answer: answer.value,
        )
        return replace(best, bound=float(bound)) if best.is_within(tol, bound) else None

    def _start(self, kind: tuple[bool, ...], size: float) -> Any:
        def distance(entry: Solved) -> float:
            return abs(math.log(entry.size / size))

        usable = [
            entry
            for entry in [*self._solved, self._inherited]
            if entry and entry.answer.start and entry.kind[::2] == kind[::2]
        ]
        usable = [entry for entry in reversed(usable) if distance(entry) < math.log(WARM_FACTOR)]
        lower = min((e for e in usable if e.size <= size), key=distance, default=None)
        upper = min((e for e in usable if e.size >= size), key=distance, default=None)
        if lower and upper and lower.size < upper.size:
            part = (size - lower.size) / (upper.size - lower.size)
            return between(lower.answer.start, upper.answer.start, part)
        nearest = lower or upper
        return nearest.answer.start if nearest else None


class Solve:
    """One request, answered a slice of time after another."""

    def __init__(self, session: Session, request: Request) -> None:
        self._session, self._request = session, request
        self._seconds_left = math.inf if request.time_limit is None else request.time_limit
        self.is_done = False

    def advance(self, seconds: float) -> Selection:
        """Work for about this long, and return the best answer so far."""
        budget = Budget(min(seconds, self._seconds_left))
        selection = self._session.answer(self._request, budget)
        self._seconds_left -= seconds
        self.is_done = not budget.is_late or selection.converged or self._seconds_left <= 0
        return selection


def _solve(program: Program, request: Request, budget: Budget, start: Any) -> Answer:
    if request.solver == "cvxpy":
        return solve_as_printed(program, request.is_binary, request.goal, budget)
    if not request.is_binary:
        return solve_convex(program, request.goal, budget, start)
    fixed_work = request.tol is None and request.time_limit is None
    return solve_binary(program, request.goal, budget, start, fixed_work=fixed_work)


def warned(selection: Selection, request: Request) -> Selection:
    if selection.gap > max(request.tolerable_gap, ROUNDING):
        may_go_on = request.time_limit is not None or (request.is_binary and request.tol is None)
        warn(
            f"The solver stopped with a gap of {percent(selection.gap)}, above "
            f"{percent(request.tolerable_gap)}. The answer is feasible and its bound holds. "
            f"Give {'time_limit more seconds to go further, or ' if may_go_on else ''}a larger tol "
            "to accept it."
        )
    return selection


def _by_size(entry: Solved) -> tuple[float, float]:
    return entry.size, entry.answer.bound
