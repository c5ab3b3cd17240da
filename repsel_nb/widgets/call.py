"""The call to `select` that gives an explorer's view, in the user's own names."""

import ast
import inspect
import sys
from pathlib import Path
from typing import Any

import numpy as np
from IPython import get_ipython

_PACKAGE = __name__.partition(".")[0]
_LONGEST_LITERAL = 200


def call_for(owners: list[Any], arguments: dict[str, Any]) -> str:
    """Code that takes the data from one of `owners`, so that it cannot solve other data."""
    names = _users_names()
    owner = _name_of(owners, names)
    package = _name_of([sys.modules[_PACKAGE]], names)
    explorer = owner or "YOUR_EXPLORER"
    written = [
        f"{name}={_literal(value) or f'{explorer}.arguments[{name!r}]'}"
        for name, value in arguments.items()
    ]
    code = f"{package or 'rs'}.select({', '.join([f'{explorer}.data', *written])})"
    if package is None:
        code = f"import {_PACKAGE} as rs; {code}"
    return code if owner else f"{code}  # First name this view: {explorer} = rs.explore(...)"


def _users_names() -> dict[str, Any]:
    if shell := get_ipython():
        return dict(shell.user_ns)
    frame = inspect.currentframe()
    while frame and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame = frame.f_back
    return {**frame.f_globals, **frame.f_locals} if frame else {}


def _name_of(things: list[Any], names: dict[str, Any]) -> str | None:
    """A variable, or else an output's number. `_` will not do, since each cell changes it."""
    outputs = names.get("_oh", {})
    candidates = [(name, value) for name, value in names.items() if name[:1].isalpha()]
    candidates += [(f"Out[{count}]", value) for count, value in list(outputs.items())]
    return next((name for name, value in candidates if any(value is t for t in things)), None)


def _literal(value: Any) -> str | None:
    """Its repr, if that is short and reads back without any import."""
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float | list | tuple | dict):
        return None
    if isinstance(value, list | tuple | dict) and len(value) > _LONGEST_LITERAL:
        return None
    text = repr(value)
    try:
        is_exact = len(text) <= _LONGEST_LITERAL and ast.literal_eval(text) == value
    except (ValueError, SyntaxError):
        return None
    return text if is_exact else None
