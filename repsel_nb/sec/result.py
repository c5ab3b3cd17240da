"""What `fit_sec` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import sparse

from ..inputs.cells import MAX_DENSE_CELLS
from ..inputs.constraints import Constraints
from ..inputs.responses import Responses, check_new_responses
from ..reporting import summary_html
from .choice import Chooser, Clusters
from .held_out import HeldOut, held_out_gain
from .logistic import probability
from .model import SIDES, Model, Solution, axis_of
from .products import blas_threads_for, make_table
from .solver import solve

if TYPE_CHECKING:
    import networkx

    from .stability import Stability

MAX_GRAPH_EDGES = 2_000_000
_NAMES_SHOWN = 10
_RESAMPLE_TOL = 1e-3  # Labels settle long before the objective does.


@dataclass(frozen=True, eq=False, repr=False)
class SECFit:
    """Eigen-rows and eigen-columns, the clusters around them, and predictions.

    Attributes
    ----------
    A, B : sparse arrays of shape (n_rows, n_rows) and (n_columns, n_columns)
        `A[i, k] > 0` means that row k explains row i, and B says the same of columns.
    eigen_rows, eigen_columns : int arrays
        Sorted positions: the nonzero columns of A and B, or the items chosen for `k`.
    eigen_row_names, eigen_column_names : Index
        Their labels.
    row_labels, column_labels : int arrays of shape (n_rows,) and (n_columns,)
        For each item, the place in the eigen list of the one that stands for it: with `k` the
        one most like it, and otherwise the one with the largest weight on it. An eigen-item is
        its own, and an item that none explains has -1.
    row_intercepts, column_intercepts : float arrays
        Abilities and easinesses; zero without intercepts.
    objective, lower_bound, gap : float
        The optimum lies between the first two, and `gap` is their difference over `objective`.
        With `k`, this is the optimum on the chosen eigen-items.
    converged : bool
        Whether `gap <= tol`, and no time limit cut short the choice of penalties or items.
    lam, gamma : float
        The penalties, as given or as chosen.
    k : (int, int) or None
        The numbers of eigen-rows and eigen-columns that were asked for.
    """

    responses: Responses
    solution: Solution
    lam: float
    gamma: float
    tol: float
    seed: int = 0  # Of the folds and the resamples.
    clusters: dict[int, Clusters] = field(default_factory=dict)  # By axis, if k was given.
    constraints: Constraints = field(default_factory=Constraints)
    is_cut_short: bool = False  # Whether time ran out before the penalties or items were settled.
    _held_out: dict[int, HeldOut] = field(default_factory=dict, init=False)

    A = cached_property(lambda self: self._matrix(0))
    B = cached_property(lambda self: self._matrix(1))
    eigen_rows = property(lambda self: self.eigen_weights(0)[0])
    eigen_columns = property(lambda self: self.eigen_weights(1)[0])
    eigen_row_names = property(lambda self: self.responses.names(0)[self.eigen_rows])
    eigen_column_names = property(lambda self: self.responses.names(1)[self.eigen_columns])
    row_labels = property(lambda self: self.assignment(0)[0])
    column_labels = property(lambda self: self.assignment(1)[0])
    row_intercepts = property(lambda self: self._intercepts()[0])
    column_intercepts = property(lambda self: self._intercepts()[1])
    objective = property(lambda self: self.solution.objective)
    lower_bound = property(lambda self: self.solution.lower_bound)
    gap = property(lambda self: self.solution.gap)
    converged = property(lambda self: self.gap <= self.tol and not self.is_cut_short)

    @property
    def k(self) -> tuple[int, int] | None:
        return (len(self.eigen_rows), len(self.eigen_columns)) if self.clusters else None

    @property
    def sides(self) -> str:
        """Which were fitted: "both", "rows" or "columns"."""
        axes = list(self.solution.items)
        return "both" if len(axes) == 2 else SIDES[axes[0]]

    def axis(self, side: str | None = None) -> int:
        """0 for "rows" and 1 for "columns"; by default the columns, if they were fitted."""
        return max(self.solution.items) if side is None else axis_of(side)

    def eigen_weights(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """An axis's eigen-items, and their weights on every item, of shape (n_eigen, n_items)."""
        if axis not in self.solution.items:
            return np.arange(0), np.zeros((0, self.responses.shape[axis]))
        return self.solution.items[axis].copy(), self.solution.weights[axis]

    def assignment(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Each item's label, and its eigen-item's weight on it (0 for that item itself)."""
        _, weights = self.eigen_weights(axis)
        labels = np.full(weights.shape[1], -1)
        if axis in self.solution.items:
            labels[:] = self.clusters[axis].labels if self.clusters else self.solution.labels(axis)
        (placed,) = np.nonzero(labels >= 0)
        own_weights = np.zeros(len(labels))
        own_weights[placed] = weights[labels[placed], placed]
        return labels, own_weights

    def _matrix(self, axis: int) -> sparse.csr_array:
        items, weights = self.eigen_weights(axis)
        explained, by = np.nonzero(weights.T)
        n = self.responses.shape[axis]
        return sparse.csr_array((weights[by, explained], (explained, items[by])), shape=(n, n))

    def _intercepts(self) -> list[np.ndarray]:
        values = self.solution.intercepts
        values = np.zeros(sum(self.responses.shape)) if values is None else values.copy()
        return np.split(values, self.responses.shape[:1])

    def predict_proba(self, rows: Any = None, columns: Any = None) -> Any:
        """The chance of a right answer, for every cell or for the given ones.

        With no argument the result is shaped like Y, and is a DataFrame if Y was. Otherwise it
        has one number for each pair `(rows[e], columns[e])`: labels for a DataFrame, else
        positions. Either may be a single one.
        """
        if rows is None and columns is None:
            advice = "Pass rows and columns to predict only those entries."
            self.responses.require_at_most(MAX_DENSE_CELLS, "predict_proba()", advice)
            margins = self.solution.margins(make_table(self.responses))
            return self.responses.like_input(probability(margins))
        if rows is None or columns is None:
            raise ValueError("Pass both rows and columns, or neither.")
        rows, columns = self.responses.positions(0, rows), self.responses.positions(1, columns)
        if len(rows) != len(columns) and 1 not in (len(rows), len(columns)):
            raise ValueError(f"Entries are pairs; got {len(rows)} rows and {len(columns)} columns.")
        rows, columns = np.broadcast_arrays(rows, columns)
        return probability(self.solution.margins_at(make_table(self.responses), rows, columns))

    def predict(self, new: Any) -> Any:
        """The chances of a right answer for learners who were not in the fit.

        Parameters
        ----------
        new : DataFrame, array or sparse matrix of shape (n_new, n_questions), or one learner
            The answers that they have, coded as Y was. A DataFrame or Series is matched by label,
            and may lack questions.

        Returns
        -------
        DataFrame or array of shape (n_new, n_questions)
            Every question of Y, answered or not. A DataFrame if `new` has labels.
        """
        from .newcomers import new_margins

        answers = check_new_responses(new, self.responses)
        answers.require_at_most(MAX_DENSE_CELLS, "predict", "Pass fewer learners at a time.")
        table = make_table(self.responses)
        with blas_threads_for(0):
            margins = new_margins(self.solution, table, self.lam, self.gamma, answers)
        return answers.like_input(probability(margins))

    def held_out(self, side: str | None = None) -> HeldOut:
        """How much one side's k eigen-items predict beyond ability and difficulty.

        It is cross-validated on that side alone, with the eigen-items chosen anew in each fold.
        """
        axis = self._fitted_axis(side)
        if not self.clusters:
            raise ValueError(
                "held_out tests a short list, so it needs a fit with k. For any other fit, use "
                "baselines.compare_predictions."
            )
        if axis not in self._held_out:
            k = len(self.clusters[axis].items)
            found = held_out_gain(self.responses, axis, k, self.constraints, self.seed)
            self._held_out[axis] = found
        return self._held_out[axis]

    def stability(self, side: str | None = None) -> "Stability":
        """Whether the clusters of `side` are real: would another class, or test, give them too?

        Clusters the side again on resamples of the other, and compares their agreement with that
        of shuffled answers. That is 36 to 100 refits: quick with `k`, and whole fits without it.
        """
        from .stability import measure_stability

        axis = self._fitted_axis(side)
        found = Clusters(self.eigen_weights(axis)[0], self.assignment(axis)[0])

        def refit(responses: Responses, others: np.ndarray) -> Clusters:
            if self.clusters:
                chooser = Chooser(
                    responses.take(1 - axis, others), axis, self.constraints, is_quick=True
                )
                return chooser.choose(len(found.items))
            # In (P) a repeated item would explain its own copy, so each is drawn at most once.
            distinct = np.unique(others)
            table, share = (
                make_table(responses.take(1 - axis, distinct)),
                len(distinct) / len(others),
            )
            model = Model(tuple(self.solution.items), self.solution.intercepts is not None)
            fit = solve(table.rough, model, share * self.lam, share * self.gamma, _RESAMPLE_TOL)
            return Clusters(fit.items[axis], fit.labels(axis))

        with blas_threads_for(len(self.responses.signs)):
            return measure_stability(self.responses, axis, found, refit, self.seed)

    def _fitted_axis(self, side: str | None) -> int:
        axis = self.axis(side)
        if axis not in self.solution.items:
            raise ValueError(f'This fit has only {self.sides}. Fit with sides="{side}" or "both".')
        return axis

    def to_frame(self, side: str | None = None) -> pd.DataFrame:
        """One line per item of `side`, by default the columns if they were fitted.

        `is_eigen` marks the eigen-items, `cluster` is the item's label, `represented_by` names
        that cluster's eigen-item, and `weight` is that eigen-item's weight on this one.
        """
        axis = self.axis(side)
        names, (items, _) = self.responses.names(axis), self.eigen_weights(axis)
        labels, weights = self.assignment(axis)
        is_eigen = np.isin(np.arange(len(names)), items)
        leaders = [*names[items], None]  # The label -1 picks the last.
        columns = {
            "is_eigen": is_eigen,
            "cluster": labels,
            "represented_by": np.fromiter((leaders[label] for label in labels), object),
            "weight": np.where(is_eigen | (labels < 0), np.nan, weights),
        }
        return pd.DataFrame(columns, index=names)

    def graph(self, side: str | None = None) -> "networkx.DiGraph":
        """A directed graph with an edge, of some `weight`, from each item to those it explains.

        Nodes are named as in the data, and have the attributes `is_eigen` and `cluster`.
        """
        import networkx

        axis = self.axis(side)
        self.responses.require_unique_names(axis)
        edges = (self.A, self.B)[axis].tocoo()
        if edges.nnz > MAX_GRAPH_EDGES:
            raise ValueError(
                f"The graph would have {edges.nnz:,} edges, and the limit is {MAX_GRAPH_EDGES:,}. "
                "Use the sparse A or B, or fit with k or a larger gamma."
            )
        nodes = self.to_frame(side)[["is_eigen", "cluster"]]
        names = nodes.index
        graph = networkx.DiGraph()
        graph.add_nodes_from(zip(names, nodes.to_dict("records"), strict=True))
        graph.add_weighted_edges_from(
            zip(names[edges.col], names[edges.row], edges.data.tolist(), strict=True)
        )
        return graph

    def _summary(self) -> list[str]:
        (n_rows, n_columns), axes = self.responses.shape, sorted(self.solution.items)
        with_intercepts = "" if self.solution.intercepts is None else ", with intercepts"
        lines = [
            f"SEC fit of {n_rows:,} rows × {n_columns:,} columns "
            f"({len(self.responses.signs):,} answers, read as {self.responses.coding})"
        ]
        for axis in axes:
            names = self.responses.names(axis)[self.solution.items[axis]]
            shown = [*map(str, names[:_NAMES_SHOWN]), *["..."] * (len(names) > _NAMES_SHOWN)]
            lines.append(f"Eigen-{SIDES[axis]} ({len(names):,}): {', '.join(shown) or 'none'}")
        scope = " for these eigen-items" if self.k else ""
        # A converged gap's digits differ between machines, so only its limit is shown.
        gap = (
            f"gap ≤ {self.tol:g}" if self.gap <= self.tol else f"not converged, gap {self.gap:.2g}"
        )
        lines.append(
            f"lam {self.lam:.3g}, gamma {self.gamma:.3g}{with_intercepts}; "
            f"objective {self.objective:.5g}, {gap}{scope}"
        )
        if self.is_cut_short:
            choice = "eigen-items" if self.k else "penalties"
            lines.append(f"Time ran out while the {choice} were being chosen.")
        if self.k:
            lines += [str(self.held_out(SIDES[axis])) for axis in axes]
        else:
            counts = {axis: len(self.solution.items[axis]) for axis in axes}
            most = [SIDES[axis] for axis in axes if 2 * counts[axis] > self.responses.shape[axis]]
            if most:
                lines.append(f"Most {' and '.join(most)} are eigen-items. Pass k for a short list.")
            elif not any(counts.values()):
                lines.append("No item explains another at this penalty. Lower lam, or pass k.")
        return lines

    def __repr__(self) -> str:
        return "\n".join(self._summary())

    def _repr_html_(self) -> str:
        tables = {}
        for axis in sorted(self.solution.items, reverse=True):
            items, labels = self.solution.items[axis], self.assignment(axis)[0]
            sizes = np.bincount(labels[labels >= 0], minlength=len(items))
            names = [str(name) for name in self.responses.names(axis)[items]]
            table = pd.DataFrame({"side": SIDES[axis], "eigen-item": names, "stands for": sizes})
            tables[axis] = table.sort_values("stands for", ascending=False, kind="stable")
        return summary_html(self._summary(), pd.concat(tables).set_index(["side", "eigen-item"]))
