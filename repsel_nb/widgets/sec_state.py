"""All that an `SECGraph` shows, and how a change of its controls leads to the next state."""

import time
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..plots.palette import HueMemory
from ..plots.sec_scene import NOUNS, SECScene, sec_scene
from ..sec import Fitting, SECFit, SECSession
from ..sec.model import SIDES
from .items import Noun

_HALVINGS = 9  # Of the range of λ, in the search for one that gives a number of eigen-items.


@dataclass(frozen=True, eq=False)
class SECState:
    session: SECSession
    fit: SECFit
    scene: SECScene
    groups: dict[str, Any]  # by side
    k: Any
    fixed_gamma: float | None  # None unless the user gave one
    answers: Any  # sparse rows × columns, of +1 for right and -1 for wrong
    hue_memory: HueMemory
    theory: bool
    job: "Fitting | LamSearch | None" = None  # While there is one, `fit` is a draft.
    cutoff: float | None = None
    focused: int | None = None  # the position of the eigen-item whose members are listed

    lam = property(lambda self: self.fit.lam)
    gamma = property(lambda self: self.fit.gamma)
    side = property(lambda self: self.scene.side)
    axis = property(lambda self: self.fit.axis(self.side))
    progress = property(lambda self: f"{self.job.status}…")
    names = property(lambda self: self.fit.responses.names(self.axis))

    @classmethod
    def opening(
        cls, session: SECSession, fit: SECFit, side: str | None, groups: Any, theory: bool
    ) -> "SECState":
        memory = HueMemory()
        scene = sec_scene(fit, side=side, groups=groups, memory=memory)
        counts = {count for count in fit.k or () if count}
        k = counts.pop() if len(counts) == 1 else fit.k
        return cls(
            session,
            fit,
            scene,
            {scene.side: groups},
            k,
            fit.gamma if fit.k else None,
            fit.responses.to_sparse(),
            memory,
            bool(theory),
        )

    @property
    def noun(self) -> Noun:
        return self.noun_of(self.axis)

    def noun_of(self, axis: int) -> Noun:
        return Noun.of(self.fit.responses.names(axis).name, NOUNS[SIDES[axis]])

    @property
    def count(self) -> int:
        """The number of eigen-items on this side: that asked for, or else that found."""
        return self.with_count()[self.axis]

    def with_count(self, count: int | None = None, axis: int = 0) -> tuple[int, int]:
        """The present k of each side, with `count` in the place of one."""
        found = [max(len(self.fit.eigen_weights(axis)[0]), 1) for axis in (0, 1)]
        pair = found if self.k is None else np.broadcast_to(self.k, 2).tolist()
        pair[axis] = count or pair[axis]
        return pair[0], pair[1]

    @cached_property
    def focus(self) -> Any:
        return None if self.focused is None else self.names[[self.focused]].tolist()[0]

    @cached_property
    def member_positions(self) -> Ints:
        """The others in the focused cluster, from the largest weight down."""
        if self.focused is None:
            return np.arange(0)
        members = np.flatnonzero(self.scene.leaders == self.scene.leaders[self.focused])
        members = members[members != self.focused]
        return members[np.argsort(-self.fit.assignment(self.axis)[1][members], kind="stable")]

    @cached_property
    def agreement(self) -> Floats:
        """Per member, the share of answers equal to those of the focused item."""
        if self.focused is None:
            return np.zeros(0)
        own = self.answers_of([self.focused]).toarray()[0].astype(float)
        theirs = self.answers_of(self.member_positions)
        shared = abs(theirs) @ abs(own)
        return (1 + theirs @ own / np.where(shared, shared, np.nan)) / 2

    def answers_of(self, items: Any) -> Any:
        """A sparse row for each of these items of the side shown."""
        return self.answers[:, items].T.tocsr() if self.axis else self.answers[items]

    def changed(self, changes: dict[str, Any]) -> "SECState":
        """If there is something to fit, the result has a new `job` and the old `fit`."""
        state = replace(self, theory=bool(changes.get("theory", self.theory)))
        if changes.keys() & {"side", "cutoff"}:
            state = replace(state, cutoff=changes.get("cutoff", self.cutoff))
            state = state._drawn(changes.get("side", self.side))
        if "focus" in changes or "focused" in changes:
            name = changes.get("focus")
            state = state._focusing(
                changes.get("focused") if name is None else state._position(name)
            )
        if "lam_for" in changes:
            search = LamSearch(self.session, self.axis, changes["lam_for"], self.gamma)
            return replace(state, k=None, job=search)
        return state._fitting(changes) if changes.keys() & {"lam", "gamma", "k"} else state

    def advanced(self, seconds: float) -> "SECState":
        assert self.job is not None
        fit = self.job.advance(seconds)
        return replace(self, fit=fit, job=None if self.job.is_done else self.job)._drawn(self.side)

    def _fitting(self, changes: dict[str, Any]) -> "SECState":
        """Setting λ gives up k; giving up k keeps the present λ and γ."""
        lam, gamma = changes.get("lam"), changes.get("gamma", self.fixed_gamma)
        k = changes.get("k", self.k if lam is None else None)
        if k is None:
            lam = self.lam if lam is None else lam
            job = self.session.begin(lam=lam, gamma=changes.get("gamma", self.gamma))
        else:
            job = self.session.begin(lam=lam, gamma=gamma, k=k)
        return replace(self, k=k, fixed_gamma=gamma, job=job)

    def _drawn(self, side: str | None) -> "SECState":
        scene = sec_scene(
            self.fit,
            side=side,
            groups=self.groups.get(SIDES[self.fit.axis(side)]),
            cutoff=self.cutoff,
            previous=self.scene,
            memory=None if self.job else self.hue_memory,
        )
        return replace(self, scene=scene)._focusing(
            self.focused if scene.side == self.side else None
        )

    def _focusing(self, item: int | None) -> "SECState":
        """The list follows an item that is no eigen-item, or no longer one, to its cluster's."""
        leader = -1 if item is None else int(self.scene.leaders[item])
        return replace(self, focused=item if leader < 0 else leader)

    def _position(self, name: Any) -> int:
        return int(self.fit.responses.positions(self.axis, [name])[0])


class LamSearch:
    """Halves the range of λ until one side has about `count` eigen-items, slice by slice."""

    status = "Looking for λ"

    def __init__(self, session: SECSession, axis: int, count: int, gamma: float) -> None:
        self._session, self._axis, self._count, self._gamma = session, axis, count, gamma
        self._low, self._high = session.lam_range(gamma)
        self._fits: list[SECFit] = []
        self._fitting = self._halfway()
        self.is_done = False

    def advance(self, seconds: float) -> SECFit:
        deadline = time.perf_counter() + seconds
        while True:
            fit = self._fitting.advance(max(deadline - time.perf_counter(), 0))
            if not self._fitting.is_done:
                return min(self._fits, key=self._miss, default=fit)
            self._fits.append(fit)
            self.is_done = not self._miss(fit) or len(self._fits) == _HALVINGS
            if self.is_done:
                return min(self._fits, key=self._miss)
            is_low = len(fit.eigen_weights(self._axis)[0]) > self._count
            self._low, self._high = (fit.lam, self._high) if is_low else (self._low, fit.lam)
            self._fitting = self._halfway()

    def _halfway(self) -> Fitting:
        lam = float(f"{(self._low * self._high) ** 0.5:.4g}")
        return self._session.begin(lam=lam, gamma=self._gamma)

    def _miss(self, fit: SECFit) -> int:
        return abs(len(fit.eigen_weights(self._axis)[0]) - self._count)
