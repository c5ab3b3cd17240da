"""What the explorers share: traits that answer at once, and a browser whose last move wins."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any

import traitlets
from anywidget import AnyWidget

from ..solvers.budget import Budget
from .still import Pictured
from .wire import asset

# Background work waits until the reader has paused for this long.
PAUSE_SECONDS = 0.4
# A solve that takes longer shows the best answer so far, and then goes on.
DRAFT_SECONDS = 0.7
_REPORT_SECONDS = 0.3


class Outcome(traitlets.TraitType):
    """A trait that shows the attribute of the same name of the widget's state."""

    def __init__(self) -> None:
        super().__init__(read_only=True)

    def get(self, obj: Any, cls: Any = None) -> Any:
        return getattr(obj._state, self.name or "")


class Control(Outcome):
    """One that can be set too, which brings every other trait up to date before it returns."""

    def __init__(self) -> None:
        super().__init__()
        self.read_only = False

    def __set__(self, obj: Any, value: Any) -> None:
        obj.update(**{self.name or "": value})


class WatchedBudget(Budget):
    """Tells the widget, and not a progress bar, how the gap closes."""

    def __init__(self, on_gap: Callable[[float], None] | None = None) -> None:
        super().__init__()
        self._on_gap, self._reported = on_gap, self.started

    def limit(self, seconds: float | None) -> None:
        if seconds is not None:
            self.deadline = min(self.deadline, time.perf_counter() + seconds)

    def report(self, bound: float = 0.0, value: float = math.inf) -> None:
        is_due = time.perf_counter() - self._reported > _REPORT_SECONDS
        if self._on_gap and is_due and 0 < value < math.inf:
            self._reported = time.perf_counter()
            self._on_gap(min(max(1 - bound / value, 0.0), 1.0))

    def abandon(self) -> None:
        """From any thread: have the solver return the best answer that it has."""
        self.deadline = -math.inf

    @property
    def is_abandoned(self) -> bool:
        return self.deadline == -math.inf


class Live(Pictured, AnyWidget):
    """A widget around an immutable state, which is replaced whole or not at all.

    Changes from Python are answered in the caller's thread. Those from the browser are merged
    while they wait, and answered by one worker thread that lives only while there is work, so
    that the kernel is free to hear of a newer move and abandon a slow solve.
    """

    _css = asset("controls.css") + asset("pictures.css")

    busy = traitlets.Bool(False, read_only=True)
    error = traitlets.Unicode("", read_only=True)
    hovering = traitlets.Any(None, allow_none=True)

    # For the browser, which never writes them.
    _frame = traitlets.Dict().tag(sync=True)
    _activity = traitlets.Dict().tag(sync=True)
    _tip = traitlets.Dict().tag(sync=True)

    def __init__(self, state: Any, **traits: Any) -> None:
        self._state = state
        self._solving = threading.RLock()
        self._mail = threading.Condition()
        self._pending: dict[str, Any] = {}
        self._tokens: list[str] = []
        self._worker: threading.Thread | None = None
        self._budget = WatchedBudget()  # That of the worker's present task.
        self._is_watched = self._is_idling = self._has_more = False
        super().__init__(_frame=self._draw(state), **traits)
        self.on_msg(self._receive)

    def update(self, **changes: Any) -> None:
        """Set several traits with one solve. If that fails, it raises and nothing changes."""
        for name in changes:
            if type(self.traits().get(name)) is not Control:
                raise TypeError(f"{type(self).__name__} has no control named {name!r}.")
        self._activity = {"busy": True}
        try:
            with self._mail:
                self._is_idling, was_idling = False, self._is_idling
                if was_idling:
                    self._budget.abandon()
            with self._solving:
                self._answer(lambda: changes, WatchedBudget(self._show_gap), [])
        finally:
            self._activity = {}
        self._wake()

    def close(self) -> None:
        if hasattr(self, "_budget"):  # Also called on a widget whose arguments were refused.
            self._is_watched = False
            self._budget.abandon()
        super().close()

    # What each explorer provides.

    def _changed(self, changes: dict[str, Any], budget: WatchedBudget) -> Any:
        """The state after these changes."""
        raise NotImplementedError

    def _draw(self, state: Any) -> dict[str, Any]:
        """All that the browser needs to show a state."""
        raise NotImplementedError

    def _describe(self, hovering: Any) -> dict[str, Any]:
        """The tooltip and highlight for a value of `hovering`."""
        raise NotImplementedError

    def _from_browser(self, changes: dict[str, Any]) -> dict[str, Any]:
        return changes

    def _pointed_at(self, place: Any) -> Any:
        return place

    def _work_in_pause(self, budget: WatchedBudget) -> bool:
        """Take one short step of background work, and say whether there is more."""
        return False

    # The machinery.

    def _answer(
        self, changes: Callable[[], dict[str, Any]], budget: WatchedBudget, tokens: list[str]
    ) -> None:
        old = self._state
        try:
            self.set_trait("busy", True)
            new = self._changed(changes(), budget)
            frame = self._draw(new)
        except Exception as error:
            self._show_error(error, tokens)
            raise
        finally:
            self.set_trait("busy", False)
        self._state, self._activity = new, {}
        # The number makes it news even if it looks like the last.
        self._frame = frame | {"answered": tokens, "number": self._frame.get("number", 0) + 1}
        self.set_trait("error", "")
        self._refresh_tip()
        for name, trait in self.traits().items():
            if isinstance(trait, Outcome):
                before, after = getattr(old, name), getattr(new, name)
                is_plain = type(before) is type(after) and isinstance(after, int | float | str)
                if not (before is after or (is_plain and before == after)):
                    change = {"name": name, "old": before, "new": after, "type": "change"}
                    self.notify_change(traitlets.Bunch(change, owner=self))

    def _show_error(self, error: Exception, tokens: list[str]) -> None:
        self.set_trait("error", str(error) or type(error).__name__)
        self._frame = self._frame | {"answered": tokens, "error": self.error, "is_draft": False}

    def _show_gap(self, gap: float) -> None:
        self._activity = {"busy": True, "gap": gap}

    @traitlets.validate("hovering")
    def _check_hovering(self, proposal: Any) -> Any:
        if proposal.value is not None:
            self._describe(proposal.value)  # Refuses what is not in the picture.
        return proposal.value

    @traitlets.observe("hovering")
    def _refresh_tip(self, _: Any = None) -> None:
        hovering = self.hovering
        try:
            self._tip = {} if hovering is None else self._describe(hovering)
        except ValueError:  # The picture has changed, and that item has left it.
            self.hovering = None

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        if message["type"] == "hover":
            try:
                place = message["place"]
                self.hovering = None if place is None else self._pointed_at(place)
            finally:
                self.send({"type": "seen"})
        elif message["type"] in ("ready", "change"):
            with self._mail:
                self._is_watched = True
                if message["type"] == "change":
                    self._pending |= message["changes"]
                    self._tokens.append(message["token"])
                    self._budget.abandon()
                self._wake()

    def _wake(self) -> None:
        with self._mail:
            self._mail.notify()
            if self._worker is None and self._is_watched:
                self._worker = threading.Thread(target=self._work, name="explorer", daemon=True)
                self._worker.start()
            self._has_more = True

    def _work(self) -> None:
        while True:
            with self._mail:
                while not (self._tokens or self._is_idling) and self._mail.wait(PAUSE_SECONDS):
                    pass
                changes, tokens = self._pending, self._tokens
                if not tokens and not (self._has_more and self._is_watched):
                    self._worker, self._is_idling = None, False
                    return
                self._pending, self._tokens, self._is_idling = {}, [], not tokens
                self._has_more = bool(tokens)
                budget = self._budget = WatchedBudget(self._show_gap if tokens else None)
            with self._solving:
                self._do(changes, tokens, budget)

    def _do(self, changes: dict[str, Any], tokens: list[str], budget: WatchedBudget) -> None:
        try:
            if tokens:
                self._answer_browser(changes, tokens, budget)
            elif self._work_in_pause(budget):
                self._has_more = True
        except Exception as error:  # No caller is there to raise to.
            if self.error != str(error):
                self._show_error(error, [])
        finally:
            self._activity = {}

    def _answer_browser(
        self, changes: dict[str, Any], tokens: list[str], budget: WatchedBudget
    ) -> None:
        timer = threading.Timer(DRAFT_SECONDS, budget.abandon)
        timer.start()
        try:
            self._answer(lambda: self._from_browser(changes), budget, tokens)
            changes, is_finished = {}, not self._frame.get("is_draft")
        except Exception:
            if not budget.is_abandoned:
                raise
            is_finished = False  # It may have failed only for lack of time.
        finally:
            timer.cancel()
        with self._mail:
            if is_finished or not self._is_watched:
                return
            if self._tokens:
                self._pending = changes | self._pending
                return
            budget = self._budget = WatchedBudget(self._show_gap)
        self._answer(lambda: self._from_browser(changes), budget, [])
