"""What the explorers share: traits that answer at once, and a browser whose last move wins.

There is no worker thread, since several kernels drop what one sends. A request from the browser
is answered in its own handler, with a slice of work and the best answer so far. The browser then
asks for the next slice unless it has a newer move, so stopping is no more than not going on.
"""

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import traitlets
from ipywidgets import Button, DOMWidget

from .canvas import Canvas
from .controls import Changes, Controls, button
from .lifetime import release_unseen
from .still import Pictured

# The slice that follows a move's first picture without waiting to be asked for, which would take
# longer than most solves.
MOVE_SECONDS = 0.1
# Further slices. A newer move, or Stop, waits for at most one.
SLICE_SECONDS = 0.15
# A slice of background work, which a reader who starts to move again should not notice.
IDLE_SECONDS = 0.04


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


class Live(Pictured):
    """A widget around an immutable state, which is replaced whole or not at all.

    A state has `changed(changes)`, and a `job` that is None unless a solve is unfinished. One with
    a job also has `advanced(seconds)`, and its `progress` in words.
    """

    busy = traitlets.Bool(False, read_only=True)
    error = traitlets.Unicode("", read_only=True)
    hovering = traitlets.Any(None, allow_none=True)

    _script: str
    # Of work before a move's first picture. With none, that would be the last answer over again.
    _first_seconds = 0.01

    def __init__(self, state: Any) -> None:
        self._state = self._settled = state  # The latter is the last that had no job.
        self._is_stopped = False
        # ipykernel 7 handles the browser's messages on another thread than the cells'.
        self._lock = threading.RLock()
        self._followers: list[Callable[[ExitStack], None]] = []
        super().__init__()

    def update(self, **changes: Any) -> None:
        """Set several traits with one solve. If that fails, it raises and nothing changes."""
        for name in changes:
            if type(self.traits().get(name)) is not Control:
                raise TypeError(f"{type(self).__name__} has no control named {name!r}.")
        with self._lock, ExitStack() as later, self._errors_shown(later):
            new = self._state.changed(changes)
            while new.job not in (None, self._state.job):
                self.set_trait("busy", True)
                self._show_activity(is_busy=True, is_running=False, progress=new.progress)
                new = new.advanced(SLICE_SECONDS)
            self._adopt(new, later, error="")

    def stop(self) -> None:
        """Leave a solve that the browser began at its best answer so far, as Stop does."""
        self._set_stopped(True)

    # What each explorer provides.

    def _arrange(self, controls: Controls, canvas: Canvas) -> list[DOMWidget]:
        """The canvas among the explorer's controls."""
        raise NotImplementedError

    def _draw(self, state: Any) -> dict[str, Any]:
        """The canvas's traits for a state."""
        raise NotImplementedError

    def _describe(self, hovering: Any) -> dict[str, Any]:
        """The tooltip and highlight for a value of `hovering`."""
        raise NotImplementedError

    def _from_browser(self, changes: Changes) -> Changes:
        return changes

    def _pointed_at(self, place: Any) -> Any:
        return place

    def _has_idle_work(self) -> bool:
        return False

    def _do_idle_work(self, seconds: float) -> None:
        raise NotImplementedError

    # What each explorer may use.

    def _stop_button(self, controls: Controls) -> Button:
        tooltip = "Stop at the best answer so far, or go on from it"
        control = button("Stop", tooltip, lambda: self._set_stopped(not self._is_stopped))
        controls.follow(control, "description", lambda _: "Go on" if self._is_stopped else "Stop")
        return control.add_class("repsel-stop")

    def _save_button(self, label: str, name: str, write: Callable[[io.BytesIO], Any]) -> Button:
        def save() -> None:
            with self._lock, ExitStack() as later, suppress(Exception), self._errors_shown(later):
                write(file := io.BytesIO())
                self._canvas.download(name, file.getvalue())

        return button(label, f"Download {name}", save)

    # The machinery.

    def _build(self) -> list[DOMWidget]:
        self._canvas = Canvas(self._script, **self._draw(self._state))
        self._canvas.on_msg(self._receive)
        self._controls = Controls(self._move, self._lock)
        parts = self._arrange(self._controls, self._canvas)
        self._show_activity()
        self._controls.show(self._state)
        return parts

    @property
    def _is_on_screen(self) -> bool:
        return bool(self._canvas.views)

    def _receive(self, _: Any, message: dict[str, Any], buffers: Any) -> None:
        kind = message["type"]
        if kind in ("shown", "gone"):
            self._canvas.count_view(message)
            release_unseen()
            return
        try:
            with self._lock:
                if kind == "change":
                    self._move(message["changes"])
                elif kind == "hover":
                    place = message["place"]
                    self.hovering = None if place is None else self._pointed_at(place)
                elif kind == "more":
                    self._go_on(SLICE_SECONDS)
                elif self._state.job is None and self._has_idle_work():
                    self._do_idle_work(IDLE_SECONDS)
        finally:
            self._show_activity()
            self._canvas.answered = message["token"]

    def _move(self, changes: Changes) -> None:
        """Answer the browser. No caller is there to raise to, so a refusal is only shown."""
        with self._lock, ExitStack() as later, suppress(Exception), self._errors_shown(later):
            new = self._state.changed(self._from_browser(changes))
            if new.job not in (None, self._state.job):
                new = new.advanced(self._first_seconds)
            self._adopt(new, later, error="")
        self._go_on(MOVE_SECONDS)

    def _go_on(self, seconds: float) -> None:
        if self._state.job is None or self._is_stopped:
            return
        with self._lock, ExitStack() as later, suppress(Exception), self._errors_shown(later):
            try:
                new = self._state.advanced(seconds)
            except BaseException as error:  # That solve cannot go on, so its drafts are withdrawn.
                self._adopt(self._settled, later, _words_for(error))
                raise
            self._adopt(new, later, self.error)

    def _set_stopped(self, is_stopped: bool) -> None:
        with self._lock:
            self._is_stopped = is_stopped and self._state.job is not None
            self._controls.show(self._state)
            self._show_activity()
            self.set_trait("busy", self._is_running)

    @property
    def _is_running(self) -> bool:
        return self._state.job is not None and not self._is_stopped

    def _adopt(self, new: Any, later: ExitStack, error: str) -> None:
        """Bring every view up to date. Observers run `later`, and each even if another raises."""
        drawn = self._draw(new)
        old, self._state = self._state, new
        self._settled = new if new.job is None else self._settled
        self._is_stopped &= new.job is old.job
        with self._canvas.hold_sync():
            for name, value in drawn.items():
                setattr(self._canvas, name, value)
            self._show_activity(error=error)
        for follow in self._followers:
            follow(later)
        if new.job in (None, old.job):  # A first draft is about to be followed by another.
            self._controls.show(new)
        for name, trait in self.traits().items():
            if isinstance(trait, Outcome) and _differ(getattr(old, name), getattr(new, name)):
                change = {"name": name, "old": getattr(old, name), "new": getattr(new, name)}
                later.callback(
                    self.notify_change, traitlets.Bunch(change, type="change", owner=self)
                )
        later.callback(self._refresh_tip)
        later.callback(self._publish, error)

    @contextmanager
    def _errors_shown(self, later: ExitStack) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self._is_stopped |= isinstance(error, KeyboardInterrupt) and self._is_running
            self._controls.show(self._state)
            later.callback(self._publish, _words_for(error))
            raise

    def _publish(self, error: str) -> None:
        self._show_activity(error=error)
        with ExitStack() as later:
            later.callback(self.set_trait, "busy", self._is_running)
            later.callback(self.set_trait, "error", error)

    def _show_activity(self, **facts: Any) -> None:
        state = self._state
        progress = "Stopped before the end." if self._is_stopped else state.job and state.progress
        self._canvas.activity = {
            "is_busy": self._is_running,
            "is_running": self._is_running,  # Whether the browser is to ask for more.
            "is_stopped": self._is_stopped,
            "progress": progress,
            "has_idle_work": state.job is None and self._has_idle_work(),
            "error": self.error,
        } | facts

    @traitlets.validate("hovering")
    def _check_hovering(self, proposal: Any) -> Any:
        if proposal.value is not None:
            self._describe(proposal.value)  # Refuses what is not in the picture.
        return proposal.value

    @traitlets.observe("hovering")
    def _refresh_tip(self, _: Any = None) -> None:
        hovering = self.hovering
        try:
            self._canvas.tip = {} if hovering is None else self._describe(hovering)
        except ValueError:  # The picture has changed, and that item has left it.
            self.hovering = None


def _words_for(error: BaseException) -> str:
    return str(error) or type(error).__name__


def _differ(before: Any, after: Any) -> bool:
    is_plain = type(before) is type(after) and isinstance(after, int | float | str)
    return not (before is after or (is_plain and before == after))
