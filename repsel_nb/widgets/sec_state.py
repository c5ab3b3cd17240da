"""All that an `SECGraph` shows, and how a change of its controls leads to the next state."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Floats, Ints
from ..plots.palette import HueMemory
from ..plots.sec_scene import NOUNS, SECScene, sec_scene
from ..sec import SECFit, SECSession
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
    fixed_gamma: float | None  # None while cross-validation may choose it for each k
    answers: Any  # sparse rows × columns, of +1 for right and -1 for wrong
    hue_memory: HueMemory
    theory: bool
    job: Any = None
    cutoff: float | None = None
    focused: int | None = None  # the position of the eigen-item whose members are listed

    lam = property(lambda self: self.fit.lam)
    gamma = property(lambda self: self.fit.gamma)
    side = property(lambda self: self.scene.side)
    axis = property(lambda self: self.fit.axis(self.side))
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
            None,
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

    def with_count(self, count: int | None = None) -> tuple[int, int]:
        """A k for each side, which leaves the other side's number as it is."""
        found = [max(len(self.fit.eigen_weights(axis)[0]), 1) for axis in (0, 1)]
        pair = found if self.k is None else np.broadcast_to(self.k, 2).tolist()
        pair[self.axis] = count or pair[self.axis]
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
        """Setting λ gives up k; giving up k keeps the present λ and γ."""
        fit, k, gamma = self.fit, self.k, changes.get("gamma", self.fixed_gamma)
        if "lam_for" in changes:
            changes = {"lam": self._lam_for(changes["lam_for"])}
        if changes.keys() & {"lam", "gamma", "k"}:
            lam = changes.get("lam")
            k = changes.get("k", k if lam is None else None)
            if k is None:
                lam = fit.lam if lam is None else lam
                fit = self.session.fit(lam=lam, gamma=changes.get("gamma", fit.gamma))
            else:
                fit = self.session.fit(lam=lam, gamma=gamma, k=k)
        side, cutoff = changes.get("side", self.side), changes.get("cutoff", self.cutoff)
        groups = self.groups.get(side)
        scene = sec_scene(
            fit,
            side=side,
            groups=groups,
            cutoff=cutoff,
            previous=self.scene,
            memory=self.hue_memory,
        )
        state = replace(
            self,
            fit=fit,
            scene=scene,
            k=k,
            fixed_gamma=gamma,
            cutoff=cutoff,
            theory=bool(changes.get("theory", self.theory)),
        )

        focused = changes.get("focused", self.focused if scene.side == self.side else None)
        if "focus" in changes:
            focused = None if changes["focus"] is None else state._position(changes["focus"])
        # The list follows an item that is no eigen-item, or no longer one, to its cluster's.
        leader = -1 if focused is None else int(scene.leaders[focused])
        return replace(state, focused=focused if leader < 0 else leader)

    def _lam_for(self, count: int) -> float:
        """A λ at which about this many items of this side are eigen-items."""
        low, high = self.session.lam_range(self.gamma)
        misses = {}
        for _ in range(_HALVINGS):
            lam = float(f"{(low * high) ** 0.5:.4g}")
            found = len(self.session.fit(lam=lam, gamma=self.gamma).eigen_weights(self.axis)[0])
            misses[lam] = abs(found - count)
            low, high = (lam, high) if found > count else (low, lam)
            if found == count:
                break
        return min(misses, key=misses.__getitem__)

    def _position(self, name: Any) -> int:
        return int(self.fit.responses.positions(self.axis, [name])[0])
