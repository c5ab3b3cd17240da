"""Turning what users pass into numeric arrays, or saying where that fails."""

import sys
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..arrays import Floats


def is_pandas(value: Any, kind: str) -> bool:
    """Whether `value` is a "DataFrame", "Series" or "Index", without importing pandas."""
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def listing(items: Sequence[Any] | Any, limit: int = 5) -> str:
    """The first few items, for a message."""
    shown = ", ".join(repr(plain(item)) for item in list(items[:limit]))
    return shown if len(items) <= limit else f"{shown} and {len(items) - limit:,} more"


def plain(value: Any) -> Any:
    """A numpy scalar as the Python value that prints without its type."""
    return value.item() if isinstance(value, np.generic) else value


def place(position: Sequence[int], source: Any = None) -> str:
    """A position in an array, with its labels if `source` has any."""
    numbers = tuple(int(index) for index in position)
    text = f"({', '.join(map(str, numbers))})"
    if is_pandas(source, "DataFrame"):
        row, column = plain(source.index[numbers[0]]), plain(source.columns[numbers[1]])
        return f"{text}, row {row!r}, column {column!r}"
    if is_pandas(source, "Series"):
        return f"{text}, label {plain(source.index[numbers[0]])!r}"
    return text


def as_numbers(value: Any, name: str, *, advice: str = "") -> Floats:
    """An array of real numbers, not copied if it already is one. Missing values become NaN.

    `advice` ends the error for text, dates and other objects.
    """
    if np.ma.isMaskedArray(value):
        return np.where(np.ma.getmaskarray(value), np.nan, as_numbers(value.data, name))
    if is_pandas(value, "DataFrame") or is_pandas(value, "Series"):
        dtypes = set(value.dtypes) if value.ndim == 2 else {value.dtype}
        is_plain = len(dtypes) == 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes)
        if not is_plain and all(dtype.kind in "fiub" for dtype in dtypes):  # Nullable or mixed.
            return value.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise ValueError(_ragged(value, name)) from error
    if array.dtype.kind in "fiub":
        return array
    if array.dtype.kind == "c":
        raise ValueError(f"{name} holds complex numbers; it must be real.")
    if array.dtype.kind in "mM":
        raise ValueError(
            f"{name} holds dates or durations. Give numbers in a unit of your choice, for "
            f'example by dividing durations by np.timedelta64(1, "m"). {advice}'.strip()
        )
    if is_pandas(value, "DataFrame") or is_pandas(value, "Series"):
        cells = value.to_numpy(dtype=object, na_value=np.nan)
    else:
        cells = np.array(value, dtype=object)  # Keeps the numbers of a mixed list as numbers.
    numbers = np.empty(cells.shape)
    for position, cell in np.ndenumerate(cells):
        if isinstance(cell, str | bytes) or not (cell is None or hasattr(cell, "__float__")):
            kind = "text" if isinstance(cell, str | bytes) else f"a {type(cell).__name__}"
            where = f" at {place(position, value)}" if position else ""
            cause = f"{name} must hold numbers, but has {kind}{where}: {cell!r:.60}."
            raise ValueError(f"{cause} {advice}".strip())
        numbers[position] = np.nan if cell is None else float(cell)
    return numbers


def check_shape(shape: tuple[int, ...], name: str) -> None:
    if 0 in shape:
        raise ValueError(f"{name} is empty: its shape is {shape}.")
    if len(shape) != 2:
        hint = f" Flatten each item with {name}.reshape(len({name}), -1)." if len(shape) > 2 else ""
        raise ValueError(f"{name} must be 2-D, but has shape {shape}.{hint}")


def checked_number(value: Any, name: str, *, zero_allowed: bool = False) -> float:
    """A finite number above zero, or at least zero."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise ValueError(f"{name} must be a number, not {value!r}.")
    number = float(value)
    if not (np.isfinite(number) and (number > 0 or (zero_allowed and number == 0))):
        least = "zero or positive" if zero_allowed else "positive"
        raise ValueError(f"{name} must be {least} and finite, but is {plain(value)!r}.")
    return number


def checked_count(value: Any, name: str) -> int:
    """A whole number above zero."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be a whole number of at least 1, not {plain(value)!r}.")
    return int(value)


def _ragged(rows: Any, name: str) -> str:
    lengths = [len(row) if hasattr(row, "__len__") else 1 for row in rows]
    for position, length in enumerate(lengths):
        if length != lengths[0]:
            return (
                f"{name} is ragged: row {position} has length {length}, "
                f"and row 0 has length {lengths[0]}."
            )
    return f"{name} is ragged: its rows hold sequences of different lengths."
