"""Letting go of an explorer, and so of its matrix, when the cell that made it runs again.

Two things would hold it for the rest of the session: ipywidgets' list of open widgets, and
IPython's history of outputs. An explorer that the user still has a name for lives on.
"""

import gc
import weakref
from typing import Any

from IPython import get_ipython

_RUNNING = object()
# Each open explorer, with the id of the cell that last made or showed it, once that has ended.
_made: "weakref.WeakKeyDictionary[Any, Any]" = weakref.WeakKeyDictionary()
_outdated: "weakref.WeakSet[Any]" = weakref.WeakSet()


def track(explorer: Any) -> None:
    shell = get_ipython()
    if shell is None:
        return
    if _after_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _after_cell)
    _outdated.discard(explorer)
    _made[explorer] = _RUNNING


def release_unseen() -> None:
    """Close the explorers of earlier runs, unless another cell still shows them."""
    unseen = [explorer for explorer in _outdated if not explorer._is_on_screen]
    if not unseen:
        return
    while unseen:
        _outdated.discard(unseen[-1])
        _made.pop(unseen[-1], None)
        _forget_output(unseen[-1])
        unseen.pop().close()
    gc.collect()  # Widgets refer to each other, and Python seldom looks for such cycles.


def _after_cell(result: Any) -> None:
    _note_run(result and result.info.cell_id)  # There is no result if the cell could not start.
    release_unseen()


def _note_run(cell: str | None) -> None:
    for explorer, made_in in list(_made.items()):
        if made_in is _RUNNING:
            _made[explorer] = cell
        elif made_in == cell and cell is not None:
            _outdated.add(explorer)
        explorer._after_cell()


def _forget_output(explorer: Any) -> None:
    shell = get_ipython()
    history = shell.history_manager.output_hist
    counts = [count for count, output in history.items() if output is explorer]
    for count in counts:
        del history[count]
    for name in ["_", "__", "___", *(f"_{count}" for count in counts)]:
        for names in (shell.user_ns, shell.user_ns_hidden, vars(shell.displayhook)):
            if names.get(name) is explorer:
                names[name] = None
