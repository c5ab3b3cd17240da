"""Reading `groups`, `at_least` and `at_most`, and refusing quotas that no rows can meet."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Ints, Mask
from ..wording import counted
from .items import suggestion
from .numbers import is_pandas, listing, plain
from .options import aligned, group_codes
from .source import Source


class GroupLimits(NamedTuple):
    """Per group, the fewest and the most rows that an answer can have, kept ones included."""

    codes: Ints  # per row, its position in `names`
    names: Any
    least: Ints
    most: Ints

    def require_count(self, k: int) -> None:
        if k < self.least.sum():
            raise ValueError(
                f"k={k} is too few: at_least and keep need {self.least.sum():,} rows "
                f"({self._shares(self.least)}). Raise k, or lower at_least."
            )
        if k > self.most.sum():
            raise ValueError(
                f"k={k} is too many: at_most and the groups' sizes allow {self.most.sum():,} rows "
                f"({self._shares(self.most)}). Lower k, or raise at_most."
            )

    def _shares(self, counts: Ints, limit: int = 6) -> str:
        groups = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts) or None]
        shown = ", ".join(f"{counts[g]:,} of {plain(self.names[g])!r}" for g in groups[:limit])
        return shown + ", …" * (len(groups) > limit)


def read_quotas(
    source: Source, groups: Any, at_least: Any, at_most: Any, kept: Mask, banned: Mask
) -> GroupLimits | None:
    if at_least is None and at_most is None:
        if groups is not None:
            raise ValueError(
                "groups sets no quota by itself. Add at_least or at_most, or to colour by groups, "
                "pass them to plot."
            )
        return None
    if groups is None:
        raise ValueError("at_least and at_most need groups: one label per row, or a column's name.")
    groups, rows = source.column(groups, "groups", per_row=True), source.rows
    groups = aligned(groups, "groups", len(kept), rows.index, rows.names)
    codes, names = group_codes(getattr(groups, "array", groups), len(kept), None)
    least = _per_group(at_least, "at_least", names, 0)
    most = _per_group(at_most, "at_most", names, np.iinfo(np.int64).max)
    n_kept, n_permitted = (np.bincount(codes[at], minlength=len(names)) for at in (kept, ~banned))
    for g in np.flatnonzero((least > np.minimum(most, n_permitted)) | (n_kept > most)):
        group = f"Group {plain(names[g])!r}"
        if least[g] > most[g]:
            raise ValueError(f"{group} has at_least={least[g]}, above its at_most={most[g]}.")
        if n_kept[g] > most[g]:
            raise ValueError(
                f"{group} has at_most={most[g]}, but keep names {n_kept[g]} of its rows: "
                f"{listing(source.row_names(np.flatnonzero(kept & (codes == g))))}. Keep fewer, "
                "or raise at_most."
            )
        raise ValueError(
            f"{group} has at_least={least[g]}, but only {counted(n_permitted[g], 'row')} that may "
            "be chosen. Lower its quota: at_least may map each group to its own."
        )
    return GroupLimits(codes, names, np.maximum(least, n_kept), np.minimum(most, n_permitted))


def _per_group(quota: Any, name: str, names: Any, default: int) -> Ints:
    """From a number for all groups, or a mapping for some."""
    counts = np.full(len(names), default)
    if isinstance(quota, Mapping) or is_pandas(quota, "Series"):
        places = {label: place for place, label in enumerate(names)}
        for label, count in quota.items():
            if label not in places:
                hint = suggestion(label, names) or f" The groups are {listing(names, 10)}."
                raise ValueError(f"{name} names {plain(label)!r}, which is no row's group.{hint}")
            counts[places[label]] = _whole(count, f"{name} for group {plain(label)!r}")
    elif quota is not None:
        counts[:] = _whole(quota, name, ", or a mapping from groups to such numbers")
    return counts


def _whole(count: Any, name: str, otherwise: str = "") -> int:
    count = plain(count)
    if type(count) not in (int, float) or not 0 <= count < 2**63 or count % 1:
        raise ValueError(f"{name} must be a whole number of rows{otherwise}, not {count!r:.60}.")
    return int(count)
