"""The progress bar. In Jupyter all bars share one line of output, which disappears.

tqdm's own bars will not do there. Its text bars leave a pink line of stderr for each redraw of a
nested bar, and its widgets are saved in notebooks as dead views.
"""

import io
import multiprocessing
import sys
import threading
from typing import Any

from tqdm import tqdm

_COLUMNS = 80


class _Line:
    """A cell's output that shows the oldest of the bars that are still open."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._handle: Any = None
        self._run = None

    def show(self, shell: Any, bar: int, text: str) -> None:
        from IPython.display import display

        before = next(iter(self._texts.values()), "")
        self._texts = {at: shown for at, shown in (self._texts | {bar: text}).items() if shown}
        shown = next(iter(self._texts.values()), "")
        if shown == before:
            return
        bundle = {"text/plain": shown} if shown else {}
        if self._run == shell.execution_count:
            shell.display_pub.publish(bundle, transient={"display_id": self._handle}, update=True)
        elif shown:
            self._handle = display(bundle, raw=True, display_id=True).display_id
            self._run = shell.execution_count


_line = _Line()


class Bar(tqdm):
    monitor_interval = 0  # tqdm's own thread must not draw, since a kernel may drop what it sends.

    def __init__(self, iterable: Any, **options: Any) -> None:
        shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
        self._shell = shell if hasattr(shell, "kernel") else None
        is_main = threading.current_thread() is threading.main_thread()
        if multiprocessing.parent_process() or not is_main:
            options["disable"] = True  # A worker's bar would land in the one that counts them.
        if self._shell:
            options |= {"file": io.StringIO(), "ncols": _COLUMNS, "position": 0, "ascii": False}
        super().__init__(iterable, **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> bool:
        if not self._shell:
            return super().display(msg, pos)
        _line.show(self._shell, id(self), str(self) if msg is None else msg)
        return True
