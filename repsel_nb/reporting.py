"""What a solver tells the user on the way: progress bars, warnings and result summaries."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import Any

QUIET_SECONDS = 2.0


class ConvergenceWarning(UserWarning):
    """A solver stopped before its gap reached the tolerance. Its bound still holds."""


def progress(iterable: Iterable[Any] | None = None, *, desc: str, **options: Any) -> Any:
    """A tqdm bar that appears only once the work has proved long, and leaves no trace."""
    # The text bar, since a widget bar would be saved in notebooks as a dead view.
    from tqdm import tqdm

    return tqdm(iterable, desc=desc, delay=QUIET_SECONDS, leave=False, **options)


def summary_html(lines: Sequence[str], table: Any, max_rows: int = 30) -> str:
    """A headline, further lines and a DataFrame as HTML in which users' text stays text."""
    headline, *notes = (escape(line) for line in lines)
    paragraphs = "".join(f"<br>{note}" for note in notes)
    # JupyterLab and Notebook each have their own class that stops `$a_b$` being typeset.
    return (
        f'<div class="mathjax_ignore tex2jax_ignore"><p><b>{headline}</b>{paragraphs}</p>'
        f"{table.to_html(max_rows=max_rows, escape=True)}</div>"
    )
