"""The augmented Lagrangian's penalty ρ, adapted to how the ascent is going."""

import numpy as np

from ...arrays import Floats
from ..limits import tuning


class StepSizes:
    """`stiffness` is ρ times an opening cost, and `stalls` counts how often progress stopped."""

    def __init__(self) -> None:
        self.stiffness, self.stalls = tuning.FIRST_STIFFNESS, 0
        self._gaps: list[float] = []

    def rho(self, opening_costs: Floats) -> Floats:
        return self.stiffness / opening_costs

    def damping(self, opening_cost: float, contributions: Floats) -> Floats:
        """Per target, the least slope that its step assumes. `contributions` are weighted."""
        damping = tuning.DAMPING * tuning.DAMPING_GROWTH ** min(self.stalls, tuning.DAMPED_STALLS)
        return self.stiffness * (1 / opening_cost + damping / contributions)

    @property
    def sweeps_per_update(self) -> int:
        slowing = tuning.PERIOD_GROWTH ** min(self.stalls, tuning.SLOWED_STALLS)
        return tuning.SWEEPS_PER_UPDATE * slowing

    def adapt(self, load_error: float, coverage_error: float, gap: float) -> None:
        """Stiffen ρ while the loads are further from optimal than the coverage, else soften it."""
        if load_error > 0 and coverage_error > 0:
            imbalance = load_error / (tuning.ERROR_BALANCE * coverage_error)
            factor = np.clip(imbalance**tuning.STIFFNESS_POWER, *tuning.STIFFNESS_STEP)
            self.stiffness = float(np.clip(self.stiffness * factor, *tuning.STIFFNESS_RANGE))
        self._gaps.append(gap)
        earlier, recent = self._gaps[: -tuning.PATIENCE], self._gaps[-tuning.PATIENCE :]
        if earlier and not min(recent) < tuning.PROGRESS * min(earlier):
            self.stalls, self._gaps = self.stalls + 1, [min(recent)]
