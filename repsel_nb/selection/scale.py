"""The scale of λ: equation (6), which is the unit of `alpha`, and the default."""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from ..arrays import Floats, Ints
from ..inputs.problem import Problem
from .stand_ins import without_stand_ins

# The default λ looks at no more rows and targets than this.
SAMPLE_ROWS, SAMPLE_TARGETS = 250, 2000
# The counts that a default λ aims between, and the most solves that it may try on the way.
FEWEST, MOST, MAX_TRIES = 5, 30, 10
# Data is diffuse if a few representatives leave this share of what one alone would cost. In the
# plane they leave under half; among long vectors, where all distances are alike, about nine tenths.
DIFFUSE_SHARE = 0.6


class Scale:
    """Each row compared with the best single one, ℓ, through e_i = d_i − d_ℓ.

    Only permitted rows count, a target counts by its weight, and no cost exceeds `cap`: the
    target's outlier cost, or for a forbidden pair the dearest permitted one. Every sum over e_i
    is then a load, so no kind of input needs its matrix written out.
    """

    def __init__(self, problem: Problem, cap: Floats | None = None) -> None:
        self.problem = problem = without_stand_ins(problem)
        usual_cap = np.minimum(problem.outlier_costs - problem.floor, problem.dearest)
        self.cap = usual_cap if cap is None else cap

    @cached_property
    def sums(self) -> Floats:
        """1ᵀd_i; inf for a banned row."""
        sums = self.problem.weights @ self.cap - self.problem.loads(self.cap)
        return np.where(self.problem.banned, np.inf, np.maximum(sums, 0.0))

    @cached_property
    def single(self) -> int:
        """ℓ, the first row of smallest sum."""
        return int(np.argmax(self.sums <= self.sums.min() + self.rounding))

    @cached_property
    def single_costs(self) -> Floats:
        return self._costs_of(self.single)

    @cached_property
    def rivals(self) -> Ints:
        """The permitted rows that differ from ℓ."""
        twin = self.problem.costs.survey.twin
        return np.flatnonzero(~self.problem.banned & (twin != twin[self.single]))

    @cached_property
    def rounding(self) -> float:
        """Sums this close count as tied."""
        problem = self.problem
        smallest = min(self.sums.min(), problem.weights @ self.cap)
        computed = problem.weights @ (1e-14 * self.cap + 1e-15 * np.abs(problem.floor))
        return float(4 * problem.costs.resolution * smallest + computed)

    @cached_property
    def savings(self) -> Floats:
        """Σ_j (−e_ij)₊ per rival: what it would save as a second representative."""
        return self.problem.loads(self.single_costs)[self.rivals]

    @cached_property
    def extra(self) -> Floats:
        """1ᵀe_i per rival."""
        return np.maximum(self.sums[self.rivals] - self.sums[self.single], 0.0)

    @cached_property
    def ratios(self) -> tuple[Ints, Floats]:
        """The rivals that do not tie with ℓ, and for each ‖e_i‖₂² / 1ᵀe_i."""
        problem, own = self.problem, self.cap - self.single_costs
        cross = problem.loads(self.cap, weights=problem.weights * own)
        squares = problem.weights @ own**2 - 2 * cross + problem.loads(self.cap, squared=True)
        is_worse = self.extra > self.rounding
        rows = self.rivals[is_worse]
        return rows, squares[rows] / self.extra[is_worse]

    def difference(self, row: int) -> Floats:
        """e_i."""
        return self._costs_of(row) - self.single_costs

    def lambda_max(self, squared: bool, *, skip_ties: bool = False) -> float:
        """Equation (6); 0 if all rows are the same, and inf for q=2 if a rival ties with ℓ."""
        weights = self.problem.weights
        if not len(self.rivals):
            return 0.0
        # Loads find the row; its own e_i then gives the value without their cancellation.
        if not squared:
            e = self.difference(self.rivals[np.argmax(self.extra + 2 * self.savings)])
            return float(weights @ np.abs(e) / 2)
        is_tied = self.extra <= self.rounding
        if not skip_ties and is_tied.any() and self.savings[is_tied].max() > 100 * self.rounding:
            return np.inf
        rows, ratios = self.ratios
        if not len(rows):
            return 0.0
        e = self.difference(rows[ratios.argmax()])
        return float(np.sqrt(weights.sum()) / 2 * (weights @ e**2) / (weights @ e))

    def default_lam(self, squared: bool) -> float:
        """The λ at which a representative must save about 2% of what one alone would cost."""
        problem, rows = self.problem, self._sample[0]
        if not len(rows):
            return 1.0
        scale, total = self._local_scale(rows) or self._global_scale()
        one = min(problem.weights[problem.weights > 0].mean(), 1.0)
        size = max(np.sqrt(one), 0.2 * np.sqrt(total)) if squared else max(one, 0.02 * total)
        return float(scale * size / self._typical_row_cost)

    def readable_lam(self, squared: bool, count_at: Callable[[float], int]) -> float:
        """`default_lam`, or on diffuse data a λ at which `count_at` finds a readable number.

        There no row saves 2%, and the count of a fractional Z leaps about, so only solving tells.
        """
        lam, saving = self.default_lam(squared), self._saving_if_diffuse()
        if saving is None:
            return lam
        lam *= min(saving / self._typical_row_cost / self.default_lam(False), 1.0)
        low, high, misses = 0.0, math.inf, {}
        for _ in range(MAX_TRIES):
            count = count_at(lam) - int(self.problem.kept.sum())
            if FEWEST <= count <= MOST:
                return lam
            misses[lam] = max(FEWEST / max(count, 0.5), count / MOST)
            low, high = (lam, high) if count > MOST else (low, lam)
            step = 1.25 ** len(misses)  # Ever longer, until the count has been on both sides.
            lam = lam * step if high == math.inf else math.sqrt(low * high) or lam / step
        return min(misses, key=misses.__getitem__)

    def _saving_if_diffuse(self) -> float | None:
        """What a greedy choice saves after the first few, if those leave most of the cost."""
        problem, (rows, targets) = self.problem, self._sample
        if len(rows) <= 2 * FEWEST or problem.costs.survey.has_forbidden:
            return None
        block, weights = self._sampled_costs, problem.weights[targets]
        paid, totals = block.max(axis=0), []
        for _ in range(FEWEST + 1):
            paid = np.minimum(paid, block[np.argmin(np.minimum(block, paid) @ weights)])
            totals.append(paid @ weights * problem.weights.sum() / weights.sum())
        is_diffuse = totals[-2] > DIFFUSE_SHARE * totals[0] and totals[-2] > totals[-1]
        return float(totals[-2] - totals[-1]) if is_diffuse else None

    @cached_property
    def _sample(self) -> tuple[Ints, Ints]:
        """Some permitted rows, and some targets that have weight."""
        problem, rng = self.problem, np.random.default_rng(0)
        rows = sample(np.flatnonzero(~problem.banned), SAMPLE_ROWS, rng)
        return rows, sample(np.flatnonzero(problem.weights), SAMPLE_TARGETS, rng)

    @cached_property
    def _sampled_costs(self) -> Floats:
        problem, (rows, targets) = self.problem, self._sample
        return np.maximum(problem.costs.block(rows, targets) - problem.floor[targets], 0)

    @cached_property
    def _typical_row_cost(self) -> float:
        row_costs = self.problem.row_costs[self._sample[0]]
        return float(np.median(row_costs[row_costs > 0])) if row_costs.any() else 1.0

    def _global_scale(self) -> tuple[float, float]:
        """What a typical target pays when there are few representatives; and the total weight."""
        problem, targets = self.problem, self._sample[1]
        block = np.minimum(self._sampled_costs, self.cap[targets])
        weights = problem.weights[targets]
        near = np.quantile(block, 0.1, axis=0, method="higher")
        alone = block[np.argmin(block @ weights)]
        scales = [_trimmed_mean(alone, weights), 5 * _trimmed_mean(near, weights)]
        return min((value for value in scales if value > 0), default=1.0), problem.weights.sum()

    def _local_scale(self, rows: Ints) -> tuple[float, float] | None:
        """The same for a part of ten neighbourhoods, if a row may serve under a tenth of all.

        No λ then gives few representatives, and one that grew with N would only hide the costs.
        """
        problem = self.problem
        if not problem.costs.survey.has_forbidden:
            return None
        parts = problem.costs.entries(rows, problem.floor, np.full(problem.n_targets, np.inf))
        _, target, cost = map(np.concatenate, zip(*parts, strict=True))
        weights = problem.weights[target]
        total = 10 * weights.sum() / len(rows)
        if not 0 < total < problem.weights.sum():
            return None
        return 5 * _trimmed_mean(np.minimum(cost, self.cap[target]), weights) or 1.0, total

    def _costs_of(self, row: int) -> Floats:
        return np.minimum(self.problem.nearest(np.array([row]))[0], self.cap)


def sample(items: Ints, limit: int, rng: np.random.Generator) -> Ints:
    return items if len(items) <= limit else np.sort(rng.choice(items, limit, replace=False))


def _trimmed_mean(values: Floats, weights: Floats) -> float:
    """The mean after clipping at the 90th percentile of the positive values."""
    positive = (values > 0) & (weights > 0)
    if not positive.any():
        return 0.0
    limit = np.quantile(values[positive], 0.9, weights=weights[positive], method="inverted_cdf")
    return float(np.average(np.minimum(values, limit), weights=weights))
