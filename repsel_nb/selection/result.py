"""What `select` returns."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..inputs.source import Source, nearest_checked
from ..reporting import summary_html
from ..wording import counted, percent
from .request import CONVEX_TOL


@dataclass(frozen=True, eq=False, repr=False)
class Selection:
    """Representatives, who they stand for, and a proof of how good they are.

    Attributes
    ----------
    representatives : ndarray of shape (count,)
        Sorted row positions: the nonzero rows of `Z` and the kept rows; with `k`, the k rows.
    names : list
        Their index labels for pandas data, and otherwise their positions.
    labels : ndarray of shape (targets,)
        The position in `representatives` of each target's cheapest one; −1 for an outlier.
    Z : scipy.sparse.csr_array of shape (rows, targets)
        z_ij is the share of target j that row i represents. An outlier's column sums below 1.
    objective : float
        The value of `Z`, in the units of the dissimilarities.
    lower_bound : float
        No solution of the same program has a smaller objective.
    gap : float
        (objective − lower_bound) / (objective − floor), where the floor is the cost of giving
        every target its cheapest row.
    converged : bool
        Whether the gap is within `tol`.
    lam : float or None
        The λ that was used; None with `k`.
    q, hard : float, bool
        The norm, and whether the program was 0/1.
    penalty : float
        Σ_i row_costs_i ‖z_i‖, the part of the objective that λ multiplies.
    dissimilarities : ndarray of shape (targets,)
        Each target's cost under `labels`.
    """

    representatives: Ints
    labels: Ints
    Z: Any
    objective: float
    lower_bound: float
    gap: float
    converged: bool
    lam: float | None
    q: float
    hard: bool
    penalty: float
    dissimilarities: Floats
    source: Source
    weights: Floats
    outlier_cost: float  # inf unless all targets share one

    @property
    def names(self) -> list[Any]:
        return self.source.row_names(self.representatives)

    @property
    def sizes(self) -> Ints:
        """Per representative, how many targets carry its label."""
        return np.bincount(self.labels[self.labels >= 0], minlength=len(self.representatives))

    @property
    def is_fractional(self) -> bool:
        """Whether some target is shared between rows."""
        return bool((self.Z.data < 1 - 1e-9).any())

    @property
    def verdict(self) -> str:
        """The certificate in words."""
        if not self.hard and self.gap <= CONVEX_TOL:
            return f"optimal to within {percent(CONVEX_TOL)}"
        if self.gap == 0:
            return "proved optimal"
        return f"within {percent(self.gap)} of the best possible"

    def predict(self, new: Any) -> Ints:
        """Label new targets with their cheapest representative, or −1 if none may serve them.

        `new` holds feature rows if the data did. Otherwise it is a matrix with one row per
        candidate, chosen or not, and one column per new target. A scalar `outlier_cost` applies.
        """
        cheapest, labels = nearest_checked(self.source.costs_for_new(new), self.representatives)
        return np.where(cheapest > self.outlier_cost, -1, labels)

    def to_frame(self, per: str = "target") -> Any:
        """A DataFrame with one row per "target", or per "representative".

        With `weights`, a representative has its targets' total weight, and a weighted mean.
        """
        import pandas as pd

        if per == "representative":
            served = self.labels >= 0
            labels, weights = self.labels[served], self.weights[served]
            loads = np.bincount(labels, weights, len(self.sizes))
            totals = np.bincount(labels, weights * self.dissimilarities[served], len(loads))
            means = totals / np.where(loads, loads, np.nan)
            columns = {"position": self.representatives, "size": self.sizes}
            columns |= {"weight": loads} if (self.weights != 1).any() else {}
            index = pd.Index(self.names, name="representative", tupleize_cols=False)
            return pd.DataFrame(columns | {"mean_dissimilarity": means}, index=index)
        if per != "target":
            raise ValueError(f'per must be "target" or "representative", not {per!r}.')
        names = np.fromiter([*self.names, None], dtype=object)[self.labels]
        frame = pd.DataFrame(
            {"representative": names, "label": self.labels, "dissimilarity": self.dissimilarities},
            index=self.source.target_index,
        )
        if self.source.same_items:
            frame["is_representative"] = np.isin(np.arange(len(frame)), self.representatives)
        return frame.infer_objects()

    def __repr__(self) -> str:
        names = self.names
        shown = ", ".join(map(repr, names[:12])) + (", …" if len(names) > 12 else "")
        return "\n".join([*self._summary(), f"Representatives: {shown or 'none'}"])

    def _repr_html_(self) -> str:
        return summary_html(self._summary(), self.to_frame("representative"))

    def _summary(self) -> list[str]:
        count, outliers = len(self.representatives), np.count_nonzero(self.labels < 0)
        if self.lam is None:
            program = f"Exactly k={count}"
        else:
            form = "0/1 program" if self.hard else f"Convex program, q={self.q:g}"
            program = f"{form}, lam={self.lam:.4g}"
        targets = counted(len(self.labels), "target")
        targets += f" with {counted(int(outliers), 'outlier')}" if outliers else ""
        lines = [
            f"{counted(count, 'representative')} for {targets}: {self.verdict}",
            f"{program}, objective {self.objective:.5g}",
        ]
        if self.is_fractional:
            lines.append("Z is fractional: rows share targets. hard=True gives a 0/1 choice.")
        return lines
