"""Reading `data`, `metric`, `features` and `candidates`: a matrix, or items to compare."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Floats, Ints, Mask
from ..costs.base import Costs
from ..costs.computed import ComputedCosts
from ..costs.dense import DenseCosts
from ..reporting import warn
from .features import MetricLike, MixedReader, Reader, fit_reader
from .items import Items, caption, no_such_column, only_numbers_rows, positions_of
from .matrices import read_matrix
from .mistakes import refuse_invalid
from .numbers import as_numbers, is_pandas, listing
from .similarities import looks_like_similarities

__all__ = ["MetricLike", "Source", "nearest_checked", "own_copy", "read_source"]


@dataclass(frozen=True, eq=False)
class Source:
    """Checked dissimilarities, and the items that their rows and targets stand for.

    Attributes
    ----------
    costs : the dissimilarities; for feature rows, computed on demand
    same_items : whether row i and target i are one item
    reader : how new feature rows are read; None for a matrix
    features, row_features : the targets' and the rows' compared cells, as `reader` gives them
    """

    costs: Costs
    same_items: bool
    rows: Items = field(default_factory=Items)
    targets: Items = field(default_factory=Items)
    reader: Reader | None = None
    features: Any = None
    row_features: Any = None

    @property
    def row_index(self) -> Any:
        return self.rows.index

    @property
    def target_index(self) -> Any:
        return self.targets.index

    @property
    def unit(self) -> str:
        """What follows a dissimilarity in a sentence, such as "km"; "" if that is not known."""
        return self.reader.metric.unit if self.reader else ""

    def row_names(self, positions: Ints) -> list[Any]:
        return self.rows.names_at(positions)

    def target_names(self, positions: Ints) -> list[Any]:
        return self.targets.names_at(positions)

    def row_captions(self, positions: Ints) -> list[str]:
        return [caption(item) for item in self.rows.shown_at(positions)]

    def target_captions(self, positions: Ints) -> list[str]:
        return [caption(item) for item in self.targets.shown_at(positions)]

    @cached_property
    def empty_targets(self) -> Mask:
        """Those with nothing but blanks, which no row stands for."""
        if not isinstance(self.costs, ComputedCosts):
            return np.zeros(self.costs.shape[1], bool)
        return self.costs.metric.is_empty(self.costs.targets)

    @cached_property
    def incomplete_rows(self) -> Mask:
        """Those that would gain from their blanks as representatives."""
        if not isinstance(self.costs, ComputedCosts):
            return np.zeros(self.costs.shape[0], bool)
        return self.costs.metric.is_incomplete(self.costs.points)

    def column(self, value: Any, name: str, *, per_row: bool = False) -> Any:
        """An argument's value: the column that it names, or else itself."""
        if not isinstance(value, str):
            return value
        items = self.rows if per_row else self.targets
        table = "candidates" if per_row and not self.same_items else "data"
        if not items.is_table:
            raise ValueError(
                f"{name}={value!r} would name a column, but {table} is not a DataFrame of feature "
                "rows. Pass the values themselves."
            )
        if value not in items.given.columns:
            raise ValueError(f"{name}={no_such_column(value, items.given.columns, table)}")
        return items.given[value]

    def refuse_invalid(self, costs: Costs) -> None:
        """Raise if `costs`, which are these in any form, hold NaN or −inf."""

        def where(row: int, target: int) -> str:
            pair = *self.rows.shown_at(np.array([row])), *self.targets.shown_at(np.array([target]))
            return f"({row}, {target}), for {pair[0]!r:.60} representing {pair[1]!r:.60}"

        refuse_invalid(costs, where)

    def warn_of_similarities(self, costs: Costs) -> None:
        """For a function whose `costs` are stored. A matrix is checked as it is read."""
        is_function = self.reader and not self.reader.name and isinstance(costs, DenseCosts)
        if is_function and self.same_items and looks_like_similarities(costs):
            warn(
                "metric looks like a similarity: it gives most for an item and itself. Small "
                "values must mean alike, so return its largest value minus it.",
                UserWarning,
            )

    def costs_for_new(self, new: Any) -> Costs:
        """Every row's cost for new targets: feature rows, or a candidates × targets matrix."""
        n_rows = self.costs.shape[0]
        if self.reader and isinstance(self.costs, ComputedCosts):
            targets = self.reader.points(new if isinstance(new, str) else own_copy(new), "new")
            return ComputedCosts(self.costs.metric, self.costs.points, targets)
        shape = new.shape if sparse.issparse(new) else as_numbers(new, "new").shape
        if len(shape) != 2 or shape[0] != n_rows:
            raise ValueError(
                f"new has shape {shape}, but a matrix of shape ({n_rows}, n_new) is expected: "
                "every candidate's dissimilarity to each new target."
            )
        if is_pandas(new, "DataFrame") and self.row_index is not None:
            new = new.iloc[positions_of(self.row_index, new.index, "new's rows")]
        return read_matrix(new, False, "new", is_new=True)[0]


def read_source(
    data: Any,
    metric: MetricLike,
    *,
    features: Any = None,
    candidates: Any = None,
    set_aside: Iterable[Any] = (),
) -> Source:
    """Check the data. Each string in `set_aside` names a column that is not a feature."""
    tables = {"data": data} | ({} if candidates is None else {"candidates": candidates})
    for name, table in tables.items():
        if isinstance(table, str | os.PathLike):
            raise ValueError(
                f"{name} must be a matrix or a list of items, not a path or a text. Read a file "
                "with read_table, text.summarize or video.summarize."
            )
    if metric is None or (isinstance(metric, str) and metric == "precomputed"):
        if features is not None or candidates is not None:
            raise ValueError(
                "features and candidates are for feature rows, so they need a metric such as "
                'metric="gower". In a matrix the rows are the candidates: leave some out with ban.'
            )
        costs, same_items, row_index, target_index = read_matrix(data, metric is None)
        return Source(costs, same_items, Items(row_index), Items(target_index))
    tables = {name: own_copy(table) for name, table in tables.items()}
    reader, parts = fit_reader(tables, metric, features, _columns_named(set_aside, tables))
    items = [_items(table, reader) for table in tables.values()]
    points = [reader.metric.prepare(part) for part in parts]
    costs = ComputedCosts(reader.metric, points[-1], points[0])
    return Source(costs, candidates is None, items[-1], items[0], reader, parts[0], parts[-1])


def own_copy(data: Any) -> Any:
    """Items that later edits to the user's cannot reach, and that can be taken by position."""
    if sparse.issparse(data):
        return data.tocsr(copy=True) if data.ndim == 2 else data.toarray()
    if is_pandas(data, "DataFrame") or is_pandas(data, "Series") or np.ma.isMaskedArray(data):
        return data.copy()
    if isinstance(data, Mapping):
        raise ValueError(
            "A mapping could hold columns or named items. Pass pd.DataFrame of it for columns, "
            "pd.Series for named items, or a list of its keys."
        )
    if {type(label) for label in getattr(data, "columns", ())} == {str}:  # Another library's frame.
        import pandas as pd

        return pd.DataFrame({label: np.asarray(data[label]) for label in data.columns})
    if hasattr(data, "__array__") and not is_pandas(data, "Index"):
        return np.array(np.asarray(data))
    return list(data) if np.iterable(data) and not isinstance(data, bytes) else data


def nearest_checked(costs: Costs, rows: Ints) -> tuple[Floats, Ints]:
    """`costs.nearest` for new targets. One of nothing but blanks gets −1; NaN is an error."""
    cheapest, labels = costs.nearest(rows)
    unserved = np.flatnonzero(labels < 0)
    if len(rows) and len(unserved):
        undefined = unserved[np.isnan(costs.block(rows[:1], unserved)[0])]
        if len(undefined):
            raise ValueError(f"The metric gives NaN for these new rows: {listing(undefined)}.")
    if isinstance(costs, ComputedCosts):
        labels[costs.metric.is_empty(costs.targets)] = -1
    return cheapest, labels


def _columns_named(values: Iterable[Any], tables: dict[str, Any]) -> list[str]:
    """The strings among `values`. A slip in one is reported before its column upsets a metric."""
    names = [value for value in values if isinstance(value, str)]
    known = [c for table in tables.values() if is_pandas(table, "DataFrame") for c in table]
    for name in names if known else ():
        if name not in known:
            raise ValueError(no_such_column(name, known, " or ".join(tables)))
    return names


def _items(table: Any, reader: Reader) -> Items:
    if not (is_pandas(table, "DataFrame") or is_pandas(table, "Series")):
        return Items(None, table, are_opaque=not reader.name)
    names = None
    if isinstance(reader, MixedReader) and table.ndim == 2 and only_numbers_rows(table.index):
        column = reader.naming_column(table)
        names = None if column is None else table.set_index(column).index
    return Items(table.index, table, names, are_opaque=not reader.name)
