"""The λ-slider over the picture of points and representatives."""

import math
from typing import Any

import numpy as np
import pandas as pd
from ipywidgets import HTML, Checkbox, DOMWidget, Dropdown, FloatText, IntText, Text
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ..arrays import Ints
from ..inputs.items import Items, caption
from ..plots.draw_selection import draw_points
from ..selection.extremes import is_large
from .call import call_for
from .canvas import Canvas
from .controls import Changes, Controls, bar, button
from .export import File, write_csv
from .items import Cards
from .lambda_frame import frame_of, stage_of, tip_of
from .lambda_state import LambdaState
from .live import Control, Live, Outcome
from .still import Picture
from .wire import module

# Each program's name, its arguments, and what it means for the answer.
PROGRAMS: dict[str, tuple[Changes, str]] = {
    "q = ∞": ({"q": math.inf, "hard": False}, "A row of Z costs λ times its largest share."),
    "q = 2": ({"q": 2, "hard": False}, "A row of Z costs λ times its length, so rows share more."),
    "0/1": ({"q": math.inf, "hard": True}, "Each representative costs λ, and none shares an item."),
}
_SAME = "The same answer from code:"
_TIES = "The same from code. Where several answers tie it may give another; .selection is this one."


class LambdaExplorer(Live):
    """A slider for λ, above the points in the colour of their representatives.

    Hover over a point to see who represents it. Click it to keep it, click a representative to
    ban it, and click again to undo; the list has buttons for the same.
    With feature rows of two columns, drag a point to move it, or Shift-drag to move its whole
    group; your own array is not changed.

    Parameters
    ----------
    data, **select_arguments
        As in `select`. The explorer opens on what `select` returns for them.
    coords, images, groups
        As in `plot`. With `groups`, the slider also has Theorem 2's thresholds.
    texts : one string per row, or the name of a column, optional
        Shown in the list and on hovering.
    theory : bool
        Whether to show the choice of program, the theorems' thresholds and the objective.

    Attributes
    ----------
    lam, k, q, hard, keep, ban
        Traits with the meaning that they have in `select`. Setting one solves before it returns,
        and `update` sets several at once. Setting `lam` puts `k` back to None.
    selection : Selection
        The answer on screen.
    data
        For movable points, the explorer's own copy, which may be replaced. Otherwise as given.
    color_by : {"representative", "groups"}
    theory, find : bool, str
        As the box and the field of those names. `find` lists the items whose name or text has it.
    hovering : int or None
        The position of the highlighted point.
    busy, error : bool, str
        Whether a solve is running, and why the last change was refused.

    Examples
    --------
    >>> import repsel_nb as rs
    >>> explorer = rs.LambdaExplorer([0, 1, 2, 10, 11, 12], metric="euclidean")
    >>> explorer.lam = 5
    >>> explorer.selection.names, explorer.call
    ([1, 4], "rs.select(explorer.data, metric='euclidean', lam=5)")
    """

    _script = module(
        "cluster_picture.js", "dots.js", "points.js", "lambda_slider.js", "lambda_explorer.js"
    )

    lam, k, q, hard = Control(), Control(), Control(), Control()
    keep, ban, data, color_by = Control(), Control(), Control(), Control()
    theory, find = Control(), Control()
    selection = Outcome()

    _state: LambdaState

    def __init__(
        self,
        data: Any,
        *,
        coords: Any = None,
        images: Any = None,
        texts: Any = None,
        groups: Any = None,
        theory: bool = False,
        **select_arguments: Any,
    ) -> None:
        state = LambdaState.opening(data, coords, groups, texts, theory, **select_arguments)
        self._cards = Cards(state.selection.source, images, texts)
        self._owners: list[Any] = [self]  # What the user may have a name for.
        super().__init__(state)

    @property
    def arguments(self) -> dict[str, Any]:
        """What asks for this view in `select(explorer.data, **explorer.arguments)`."""
        return self._state.arguments

    @property
    def call(self) -> str:
        """That call as code. Where several answers tie, it may give another than `selection`."""
        return call_for(self._owners, self.arguments)

    def to_csv(self, path: File) -> None:
        """Write each item's representative, as Save table does."""
        state = self._state
        table, source = state.selection.to_frame(), state.selection.source
        leaders = pd.Series(
            [*_labels(source.rows, state.selection.representatives), ""], dtype=object
        )
        table["representative"] = leaders.to_numpy()[state.selection.labels]
        table.insert(0, "item", _labels(source.targets, np.arange(len(table))))
        if state.groups:
            table["group"] = np.array(state.groups.names, object)[state.groups.codes]
        if self._cards.texts is not None and source.same_items:
            table["text"] = self._cards.texts
        write_csv(table, path)

    def figure(self) -> Figure:
        figure = Picture(6.5, 4.8)
        self._draw_still(figure.subplots())
        return figure

    def __repr__(self) -> str:
        return f"LambdaExplorer: {self._state.scene.title}"

    def _draw_still(self, ax: Axes) -> None:
        state = self._state
        groups = state.groups if state.color_by == "groups" else None
        draw_points(state.shown_scene, ax, groups=groups, images=self._cards.images)
        setting = f"λ = {state.lam:.4g}" if state.k is None else f"k = {state.k}"
        ax.set_title(f"{setting}: {state.scene.title}", fontsize="medium")

    def _arrange(self, controls: Controls, canvas: Canvas) -> list[DOMWidget]:
        count = IntText(description="How many", tooltip="Type a number to get exactly that many")
        lam = FloatText(description="or price λ", tooltip="What each representative has to save")
        find = Text(placeholder="Find by name", tooltip="List the items whose name has this in it")
        by_group = Checkbox(description="Colour by group", indent=False)
        program = Dropdown(options=list(PROGRAMS), description="Program")
        controls.bind(count, lambda state: state.k or len(state.scene.rows), lambda k: {"k": k})
        controls.bind(lam, lambda state: float(f"{state.lam:.6g}"), lambda value: {"lam": value})
        controls.bind(find, lambda state: state.find, lambda text: {"find": text})
        controls.bind(
            by_group,
            lambda state: state.color_by == "groups",
            lambda on: {"color_by": "groups" if on else "representative"},
        )
        controls.bind(program, _program_of, lambda name: PROGRAMS[name][0] | {"k": None})
        controls.only_if(lambda state: state.groups, by_group)
        meaning = controls.follow(HTML(), "value", lambda state: PROGRAMS[_program_of(state)][1])
        theory, folded = controls.theory(program, meaning)
        undo: Changes = {"keep": [], "ban": []}
        return [
            bar(count, lam, find, by_group, theory, self._stop_button(controls)),
            folded,
            canvas,
            bar(
                button("Undo keep and ban", "Free every item", lambda: self._move(undo)),
                self._save_button(
                    "Save picture", "clusters.png", lambda file: self._owners[-1]._write_png(file)
                ),
                self._save_button("Save table", "clusters.csv", self.to_csv),
            ),
        ]

    def _from_browser(self, changes: Changes) -> Changes:
        """The browser knows rows by position, and JSON has no arrays."""
        rows = np.arange(self._state.session.problem.n_rows)
        readers: dict[str, Any] = {
            "keep": lambda positions: np.isin(rows, positions),
            "ban": lambda positions: np.isin(rows, positions),
            "data": lambda values: np.reshape(values, (-1, 2)),
        }
        return {n: readers[n](value) if n in readers else value for n, value in changes.items()}

    def _has_idle_work(self) -> bool:
        return not (is_large(self._state.session.problem) or self._state.strip.is_full)

    def _do_idle_work(self, seconds: float) -> None:
        state = self._state
        state.strip.fill(state.session, state.request, seconds)
        self._canvas.strip = state.strip.scene()

    def _after_cell(self) -> None:
        self._canvas.remark = self._shown_call(self._state)  # The user's names may have changed.

    def _shown_call(self, state: LambdaState) -> dict[str, str]:
        code = call_for(self._owners, state.arguments)
        return {"code": code, "words": _SAME if state.is_fresh else _TIES}

    def _draw(self, state: LambdaState) -> dict[str, Any]:
        drawn = {
            "stage": stage_of(state),
            "frame": frame_of(state, self._cards),
            "remark": self._shown_call(state),
        }
        # Until a changed problem has counts of its own, the browser shows the old ones faded.
        if state.strip is self._state.strip:
            drawn["strip"] = state.strip.scene()
        return drawn

    def _describe(self, hovering: Any) -> dict[str, Any]:
        return tip_of(self._state, self._cards, hovering)


def _program_of(state: LambdaState) -> str:
    return "0/1" if state.hard else "q = 2" if state.is_curved else "q = ∞"


def _labels(items: Items, positions: Ints) -> list[Any]:
    """Names as text, and row numbers as numbers."""
    return [caption(item) if items.has_captions else item for item in items.shown_at(positions)]
