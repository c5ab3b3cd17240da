"""All that a `LambdaExplorer` shows, and how a change of its controls leads to the next state."""

import math
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..inputs.numbers import as_numbers, is_pandas
from ..plots.groups import Groups, read_groups
from ..plots.layout import place_items
from ..plots.palette import HueMemory
from ..plots.points_scene import PointsScene, points_scene
from ..selection import Selection, Session
from ..selection.extremes import is_large
from ..selection.request import Request, is_squared
from ..selection.session import Solve, warned
from ..wording import percent
from .strip import Axis, Strip, axis_of

READING = ("metric", "features", "candidates")
OPTIONS = ("weights", "row_costs", "keep", "ban", "outlier_cost", "within", "at_least", "at_most")
COLOR_BY = ("representative", "groups")


@dataclass(frozen=True, eq=False)
class LambdaState:
    data: Any
    reading: dict[str, Any]  # the arguments of `select` that say how to read `data`
    groups: Groups | None
    is_movable: bool  # whether the points on screen are the data itself
    session: Session
    request: Request
    selection: Selection
    scene: PointsScene
    lam: float  # With k, where the slider was left.
    keep: list[Any]
    ban: list[Any]
    axes: dict[bool, Axis]  # by whether q is 2
    strips: dict[tuple[bool, bool], Strip]  # by whether q is 2, and whether the program is 0/1
    hue_memory: HueMemory
    theory: bool
    color_by: str = COLOR_BY[0]
    find: str = ""
    job: Solve | None = None  # While there is one, `selection` is a draft.
    is_fresh: bool = True  # whether no earlier answer helped to find `selection`

    k = property(lambda self: self.request.k)
    q = property(lambda self: 2 if is_squared(self.request.q) else math.inf)
    hard = property(lambda self: bool(self.request.hard))

    @classmethod
    def opening(
        cls, data: Any, coords: Any, groups: Any, texts: Any, theory: bool, **arguments: Any
    ) -> "LambdaState":
        """What `select` returns for these arguments."""
        unknown = set(arguments) - {*READING, *OPTIONS, *(f.name for f in fields(Request))}
        if unknown:
            raise TypeError(f"{min(unknown)!r} is not an argument of explore or of select.")
        reading = {name: arguments.pop(name, None) for name in READING}
        options = {name: arguments.pop(name, None) for name in OPTIONS}
        request = Request(**arguments)
        has_quotas = options["at_least"] is not None or options["at_most"] is not None
        options["groups"] = groups if has_quotas else None
        session = Session.of(data, **reading, set_aside=[groups, texts], **options).detached()
        source = session.problem.source
        names_column = isinstance(texts, str) or (isinstance(groups, str) and not has_quotas)
        if source.reader and names_column and reading["features"] is None:
            # `select` is not given those columns' names, and would compare them too.
            left_out = source.reader.left_out
            reading["features"] = [name for name in source.reader.columns if name not in left_out]
        if has_quotas:
            request = replace(request, hard=True)  # So that the slider may take over from k.
            # They label the candidates, so they colour the targets only by a shared column.
            is_shared = isinstance(groups, str) and groups in getattr(data, "columns", ())
            groups = groups if source.same_items or is_shared else None
        classes, layout = read_groups(groups, source), place_items(source, coords)
        is_movable = layout.is_data and not is_large(session.problem)
        selection = warned(session.answer(request), request)
        hue_memory = HueMemory()
        state = cls(
            data=_own_copy(layout.xy, data) if is_movable else data,
            reading=reading,
            groups=classes,
            is_movable=is_movable,
            session=session,
            request=request,
            selection=selection,
            scene=_recolored(points_scene(selection, layout), hue_memory),
            lam=selection.lam or session.scale.default_lam(is_squared(request.q)),
            axes={},
            strips={},
            hue_memory=hue_memory,
            theory=bool(theory),
            **_named_rows(session),
        )
        state.strip.record(selection)
        return state

    @property
    def is_curved(self) -> bool:
        return self.q == 2 and not self.hard

    @property
    def axis(self) -> Axis:
        if self.is_curved not in self.axes:
            self.axes[self.is_curved] = self._new_axis().including(self.lam)
        return self.axes[self.is_curved]

    @property
    def strip(self) -> Strip:
        return self.strips.setdefault((self.is_curved, self.hard), Strip(self.axis))

    @property
    def theorems_apply(self) -> bool:
        """They know of weights, but of no other option."""
        others = (self.arguments.keys() & OPTIONS) - {"weights"}
        return not (others or self.session.problem.incomplete.any())

    @property
    def progress(self) -> str:
        return f"Solving… within {percent(self.selection.gap)} so far"

    @cached_property
    def shown_scene(self) -> PointsScene:
        """Coloured by groups, a cluster has the colour of its representative's group."""
        scene, groups = self.scene, self.groups
        if self.color_by != "groups" or not groups:
            return scene
        if self.selection.source.same_items:
            return replace(scene, hues=groups.hues[scene.rows])
        return replace(scene, hues=np.full(len(scene.rows), -1))  # Candidates have no group.

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of `select` that ask for this view, but for the data and for defaults."""
        request, options = self.request, self.session.options
        given = {f.name: getattr(request, f.name) for f in fields(request)}
        given = {name: value for name, value in given.items() if value != getattr(Request, name)}
        given |= options | {"keep": self.keep or None, "ban": self.ban or None}
        given = self.reading | given
        return {name: value for name, value in given.items() if value is not None}

    def changed(self, changes: dict[str, Any]) -> "LambdaState":
        """If there is something to solve, the result has a new `job` and the old `selection`."""
        color_by = changes.get("color_by", self.color_by)
        if color_by not in COLOR_BY[: 2 if self.groups else 1]:
            raise ValueError(
                f'color_by must be "representative" or, given groups, "groups"; got {color_by!r}.'
            )
        theory, find = changes.get("theory", self.theory), changes.get("find", self.find)
        state = replace(self, color_by=color_by, theory=bool(theory), find=str(find or ""))
        if changes.keys() <= {"color_by", "theory", "find"}:
            return state
        request = self._request(changes)
        if "data" in changes:
            state = state._moved(changes["data"])
        rows = {name: changes[name] for name in ("keep", "ban") if name in changes}
        if rows:
            session = state.session.with_options(**rows).detached()
            state = replace(state, session=session, strips={}, **_named_rows(session))
        return replace(state, request=request, job=state.session.begin(request), is_fresh=False)

    def advanced(self, seconds: float) -> "LambdaState":
        assert self.job is not None
        selection = self.job.advance(seconds)
        scene = points_scene(selection, self.scene.layout, self.scene)
        if self.job.is_done:
            scene = _recolored(scene, self.hue_memory)
        job = None if self.job.is_done else self.job
        state = replace(
            self, selection=selection, scene=scene, lam=selection.lam or self.lam, job=job
        )
        if job is None:
            state.strip.record(selection)
        return state

    def _request(self, changes: dict[str, Any]) -> Request:
        """Setting λ gives up k; giving up k returns to the slider's λ."""
        lam = changes.get("lam")
        k = changes.get("k", self.k if lam is None else None)
        lam = self.lam if lam is None and k is None else lam
        modes = {name: changes[name] for name in ("q", "hard") if name in changes}
        return replace(self.request, lam=lam, alpha=None, k=k, **modes)

    def _moved(self, data: Any) -> "LambdaState":
        if not self.is_movable:
            raise ValueError(
                "data can change only for up to 6,000 feature rows of two columns, shown without "
                "coords. Make a new explorer for other data."
            )
        points = as_numbers(data, "data")
        if points.shape != self.data.shape:
            raise ValueError(f"data must keep its shape {self.data.shape}, not {points.shape}.")
        data = _own_copy(points, self.data)
        session = Session.of(data, **self.reading, **self.session.options)
        scene = replace(self.scene, layout=place_items(session.problem.source))
        state = replace(self, data=data, session=session, scene=scene, axes={}, strips={})
        state.axes[self.is_curved] = state._new_axis(self.axis)
        return state

    def _new_axis(self, earlier: Axis | None = None) -> Axis:
        has_theorem_2 = self.groups and self.selection.source.same_items
        codes = self.groups.codes if self.groups and has_theorem_2 else None
        return axis_of(self.session, 2 if self.is_curved else math.inf, codes, earlier)


def _recolored(scene: PointsScene, memory: HueMemory) -> PointsScene:
    return replace(scene, hues=memory.recall(scene.rows, scene.hues))


def _named_rows(session: Session) -> dict[str, Any]:
    problem = session.problem
    masks = {"keep": problem.kept, "ban": problem.banned & ~problem.incomplete}
    return {name: problem.source.row_names(np.flatnonzero(mask)) for name, mask in masks.items()}


def _own_copy(points: Any, like: Any) -> Any:
    """Read-only if an array, since a change in place would not be answered."""
    points = np.array(points, dtype=np.float64)
    if is_pandas(like, "DataFrame"):
        return type(like)(points, index=like.index, columns=like.columns)
    points.flags.writeable = False
    return points
