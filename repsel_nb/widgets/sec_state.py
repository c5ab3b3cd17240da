"""All that an `SECGraph` shows, and how a change of its controls leads to the next state."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..arrays import Ints
from ..plots.sec_scene import SECScene, sec_scene
from ..sec import SECFit, SECSession


@dataclass(frozen=True, eq=False)
class SECState:
    session: SECSession
    fit: SECFit
    scene: SECScene
    groups: dict[str, Any]  # by side
    k: Any
    fixed_gamma: float | None  # None while cross-validation may choose it for each k
    cutoff: float | None = None
    focused: int | None = None  # the position of the eigen-item whose members are listed

    lam = property(lambda self: self.fit.lam)
    gamma = property(lambda self: self.fit.gamma)
    side = property(lambda self: self.scene.side)
    axis = property(lambda self: self.fit.axis(self.side))
    names = property(lambda self: self.fit.responses.names(self.axis))

    @classmethod
    def opening(cls, session: SECSession, fit: SECFit, side: str | None, groups: Any) -> "SECState":
        scene = sec_scene(fit, side=side, groups=groups)
        counts = {count for count in fit.k or () if count}
        k = counts.pop() if len(counts) == 1 else fit.k
        return cls(session, fit, scene, {scene.side: groups}, k, None)

    @cached_property
    def focus(self) -> Any:
        return None if self.focused is None else self.names[[self.focused]].tolist()[0]

    @cached_property
    def member_positions(self) -> Ints:
        """The others in the focused cluster, from the largest weight down."""
        if self.focused is None:
            return np.arange(0)
        members = np.flatnonzero((self.scene.leaders == self.focused) & ~self.scene.is_eigen)
        return members[np.argsort(-self.fit.assignment(self.axis)[1][members], kind="stable")]

    def changed(self, changes: dict[str, Any]) -> "SECState":
        """Setting λ gives up k; giving up k keeps the present λ and γ."""
        fit, k, gamma = self.fit, self.k, changes.get("gamma", self.fixed_gamma)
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
        scene = sec_scene(fit, side=side, groups=groups, cutoff=cutoff, previous=self.scene)
        state = replace(self, fit=fit, scene=scene, k=k, fixed_gamma=gamma, cutoff=cutoff)

        focused = changes.get("focused", self.focused if scene.side == self.side else None)
        if "focus" in changes:
            focused = None if changes["focus"] is None else state._position(changes["focus"])
        # The list follows an item that is no eigen-item, or no longer one, to its cluster's.
        leader = -1 if focused is None else int(scene.leaders[focused])
        return replace(state, focused=None if leader < 0 else leader)

    def _position(self, name: Any) -> int:
        return int(self.fit.responses.positions(self.axis, [name])[0])
