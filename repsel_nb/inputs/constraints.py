"""`keep` and `ban` among the questions or the learners of a gradebook."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .items import Items
from .numbers import listing
from .options import row_mask


class Constraints(NamedTuple):
    """Positions of the items that are always, and never, chosen."""

    keep: tuple[int, ...] = ()
    ban: tuple[int, ...] = ()

    def require_count(self, k: int, n_items: int) -> None:
        if k < len(self.keep):
            raise ValueError(f"k={k} is fewer than the {len(self.keep):,} in keep. Raise k.")
        if k > n_items - len(self.ban):
            raise ValueError(
                f"k={k} is more than the {n_items - len(self.ban):,} that ban leaves. Lower k."
            )


def read_constraints(keep: Any, ban: Any, names: pd.Index) -> Constraints:
    """From labels among `names`, or boolean masks."""
    kept, banned = (
        row_mask(keep, "keep", len(names), Items(names)),
        row_mask(ban, "ban", len(names), Items(names)),
    )
    if (kept & banned).any():
        raise ValueError(f"keep and ban both name {listing(names[kept & banned])}. Remove one.")
    return Constraints(*(tuple(np.flatnonzero(mask).tolist()) for mask in (kept, banned)))
