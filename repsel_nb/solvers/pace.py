"""How boldly the ascent for q=inf moves, adapted to how it is going."""

import numpy as np

from ..arrays import Floats

# During these first rounds the working rows change a lot, so short rounds pay.
EARLY_ROUNDS = 6
# A stall is this many rounds in which the gap has not fallen by 30%.
PATIENCE = 6


class Pace:
    """`stiffness` is ρ times a row's fee, and `stalls` counts how often progress stopped."""

    def __init__(self) -> None:
        self.stiffness, self.rounds, self.stalls = 4.0, 0, 0
        self._gaps: list[float] = []

    @property
    def is_early(self) -> bool:
        return self.rounds < EARLY_ROUNDS

    @property
    def sweeps(self) -> int:
        return 20 if self.is_early else 48

    @property
    def period(self) -> int:
        """Sweeps per move of y. More are slower but steadier, which many tied costs need."""
        return 1 if self.is_early else 2 ** min(1 + self.stalls, 3)

    def step_sizes(self, fees: Floats, fee: float, share: Floats) -> tuple[Floats, Floats]:
        """ρ per row, and per target a damping, lest one price take a whole cluster's step."""
        caution = 0.01 * 3 ** min(self.stalls, 3)
        return self.stiffness / fees, self.stiffness * (1 / fee + caution / share)

    def adapt(self, load_error: float, coverage_error: float, gap: float) -> None:
        """Stiffen ρ while the loads are further from optimal than the coverage, else soften it."""
        self.rounds += 1
        if load_error > 0 and coverage_error > 0:
            factor = np.clip((load_error / (2 * coverage_error)) ** 0.25, 0.4, 2.5)
            self.stiffness = float(np.clip(self.stiffness * factor, 0.5, 1e4))
        self._gaps.append(gap)
        earlier, recent = self._gaps[:-PATIENCE], self._gaps[-PATIENCE:]
        if earlier and min(recent) > 0.7 * min(earlier):
            self.stalls, self._gaps = self.stalls + 1, [min(recent)]
