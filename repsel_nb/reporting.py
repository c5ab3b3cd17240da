"""What a solver tells the user on the way: progress bars, warnings and result summaries."""

import inspect
import warnings
from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

QUIET_SECONDS = 2.0


class ConvergenceWarning(UserWarning):
    """A solver stopped before its gap reached the tolerance. Its bound still holds."""


def warn(message: str, category: type[Warning] = ConvergenceWarning) -> None:
    """Warn at the user's own line, however deep in the package the cause was found."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith(f"{__package__}."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def progress(iterable: Iterable[Any] | None = None, *, desc: str, **options: Any) -> Any:
    """A tqdm bar that appears only once the work has proved long, and leaves no trace."""
    from .bar import Bar  # tqdm takes a while to load.

    return Bar(iterable, desc=desc, leave=False, miniters=0, **{"delay": QUIET_SECONDS} | options)


def summary_html(lines: Sequence[str], table: Any, max_rows: int = 30) -> str:
    """A headline, further lines and a DataFrame as HTML in which users' text stays text."""
    headline, *notes = (escape(line) for line in lines)
    paragraphs = "".join(f"<br>{note}" for note in notes)
    # JupyterLab and Notebook each have their own class that stops `$a_b$` being typeset.
    return (
        f'<div class="mathjax_ignore tex2jax_ignore"><p><b>{headline}</b>{paragraphs}</p>'
        f"{table.to_html(max_rows=max_rows, escape=True)}</div>"
    )
