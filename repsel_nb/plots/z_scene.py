"""The picture of Z as plain arrays, for any backend to draw. Z is never made dense."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints
from ..selection import Selection
from .groups import Groups
from .palette import cluster_hues

ORDERS = ("original", "cluster", "groups")
# A longer side is pooled into this many cells, each showing its largest entry.
MAX_CELLS = 1000
MAX_OUTLINES = 300
_SHADES = 20
_FAINTEST = 0.2


@dataclass(frozen=True, eq=False)
class ZScene:
    """Z with its rows and columns reordered. Places count entries from the top left."""

    order: str
    rows: Ints  # the rows shown, from the top
    columns: Ints  # the targets, from the left
    runs: Ints  # (n, 4) left, top, right, bottom of each stretch of equal entries
    run_hues: Ints  # the palette number of each one's row
    run_opacities: Floats  # from faint for a small z_ij to 1
    blocks: Ints  # (m, 4) left, top, right, bottom; none in the original order
    block_hues: Ints
    block_names: list[str]  # Empty unless the blocks are groups.
    outside: float  # the share of Z's mass that lies outside the blocks
    crossing: dict[str, float]  # the share that crosses between "clusters", and any "groups"

    @property
    def caption(self) -> str:
        """The same in every order, so that Theorem 2's groups are not taken for the clusters."""
        kind, share = next(iter(self.crossing.items()))
        return f"{as_percent(share)} of the mass is outside the {kind}"


def as_percent(share: float) -> str:
    return "0%" if not share else f"{max(100 * share, 0.001):.3g}%"


def z_scene(
    selection: Selection,
    groups: Groups | None = None,
    *,
    order: str | None = None,
    nonzero_only: bool = False,
    hues: Ints | None = None,
) -> ZScene:
    """Order Z by `groups` if there are any, or else by cluster. `hues` colour the clusters."""
    order = order or ("groups" if groups else "cluster")
    if order not in ORDERS:
        raise ValueError(f'order must be "original", "cluster" or "groups", not {order!r}.')
    if order == "groups" and not groups:
        raise ValueError('order="groups" needs groups, one label for each item.')
    chosen, entries = selection.representatives, selection.Z.tocoo()
    hues = cluster_hues(selection.labels, len(chosen)) if hues is None else hues
    # Outliers, and candidates that were not chosen, form a last cluster that has no block.
    target_cluster = np.where(selection.labels < 0, len(chosen), selection.labels)
    same_items = selection.source.same_items
    row_cluster = target_cluster.copy() if same_items else np.full(entries.shape[0], len(chosen))
    row_cluster[chosen] = np.arange(len(chosen))
    parts = {"clusters": (row_cluster, target_cluster)}
    if groups:
        row_group = groups.codes if same_items else _main_groups(selection, groups)
        parts = {"groups": (row_group, groups.codes)} | parts
    kind, block_hues, names = "clusters", hues, []
    if groups and order != "cluster":
        # Grey, since the colours belong to the clusters.
        kind, block_hues, names = "groups", np.full(len(groups.names), -1), groups.names
    row_block, target_block = parts[kind]

    rows, columns = np.arange(len(row_block)), np.arange(len(target_block))
    if order != "original":
        rows = np.argsort(row_block * (len(chosen) + 1) + row_cluster, kind="stable")
        columns = np.argsort(target_block * (len(chosen) + 1) + target_cluster, kind="stable")
    if nonzero_only:
        rows = rows[np.diff(selection.Z.indptr)[rows] > 0]
    across = _edges(target_block[columns], len(block_hues))
    down = _edges(row_block[rows], len(block_hues))
    blocks = np.column_stack([across[:-1], down[:-1], across[1:], down[1:]])
    widest = np.sort(np.argsort(-np.diff(across), kind="stable")[:MAX_OUTLINES])
    outlined = widest[np.diff(across)[widest] > 0] if order != "original" else widest[:0]

    top, left = _places(rows, len(row_block))[entries.row], _places(columns, len(columns))
    entry_hues = hues[row_cluster[entries.row]]
    runs, shades, source = _runs(top, left[entries.col], entries.data, len(rows), len(columns))
    mass = entries.data * selection.weights[entries.col]
    crossing = {
        name: float(mass[of_row[entries.row] != of_target[entries.col]].sum() / (mass.sum() or 1))
        for name, (of_row, of_target) in parts.items()
    }
    return ZScene(
        order=order,
        rows=rows,
        columns=columns,
        runs=runs,
        run_hues=entry_hues[source],
        run_opacities=_FAINTEST + (1 - _FAINTEST) * shades / _SHADES,
        blocks=blocks[outlined],
        block_hues=block_hues[outlined],
        block_names=[names[block] for block in outlined] if names else [],
        outside=crossing[kind],
        crossing=crossing,
    )


def _main_groups(selection: Selection, groups: Groups) -> Ints:
    """Per candidate, the group that it serves most; past the last one if it serves none."""

    targets = np.arange(len(groups.codes))
    mass = selection.Z @ sparse.csr_array((np.ones(len(targets)), (targets, groups.codes)))
    return np.where(mass.sum(axis=1) > 0, np.ravel(mass.argmax(axis=1)), len(groups.names))


def _edges(blocks: Ints, count: int) -> Ints:
    """Where each of `count` blocks begins once they are sorted, and where the last one ends."""
    return np.append(0, np.cumsum(np.bincount(blocks, minlength=count)[:count]))


def _places(order: Ints, count: int) -> Ints:
    places = np.zeros(count, np.int64)
    places[order] = np.arange(len(order))
    return places


def _runs(top: Ints, left: Ints, z: Floats, height: int, width: int) -> tuple[Ints, Ints, Ints]:
    """Pool entries into cells and join equal neighbours: boxes, shades and an entry of each."""
    tall, wide = -(-max(height, 1) // MAX_CELLS), -(-width // MAX_CELLS)
    stride = MAX_CELLS + 1  # The spare cell keeps a run from wrapping into the next row.
    cell, shade = top // tall * stride + left // wide, np.rint(z * _SHADES).astype(np.int64)
    entry = np.argsort(cell * (_SHADES + 1) - shade, kind="stable")
    entry = entry[np.diff(cell[entry], prepend=-1) > 0]
    cell, shade, row = cell[entry], shade[entry], top[entry]
    begins = (np.diff(cell, prepend=-2) > 1) | (np.diff(shade, prepend=-1) != 0)
    begins |= np.diff(row, prepend=-1) != 0
    first, last = np.flatnonzero(begins), np.flatnonzero(np.roll(begins, -1))
    right = np.minimum((cell[last] % stride + 1) * wide, width)
    boxes = np.column_stack([cell[first] % stride * wide, row[first], right, row[first] + 1])
    return boxes, shade[first], entry[first]
