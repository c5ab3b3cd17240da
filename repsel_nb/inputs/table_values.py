"""What one cell of a table holds: nothing, a number, a word for right or wrong, or text."""

import math
import re
import unicodedata
from enum import IntEnum

# A workbook's numbers arrive as floats, and every other cell as stripped text.
Cell = str | float


class Kind(IntEnum):
    MISSING = 0
    NUMBER = 1
    VERDICT = 2
    TEXT = 3


_MISSING = {"", "-", "--", "–", "—", ".", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
# Spreadsheets write TRUE and FALSE in the user's language.
_RIGHT = "true yes y correct right ✓ ✔ wahr vrai verdadero vero waar verdadeiro"
_WRONG = "false no n incorrect wrong ✗ ✘ falsch faux falso onwaar"
_VERDICTS = dict.fromkeys(_RIGHT.split(), 1.0) | dict.fromkeys(_WRONG.split(), 0.0)

_DECORATED = re.compile(r"([+-]?)[$€£¥]?\s*(.*?)\s*([$€£¥%]?)", re.DOTALL)
_DIGITS = {
    decimal: re.compile(
        rf"[+-]?(?=[{decimal}]?\d)(?:[1-9]\d{{0,2}}(?:[{grouping}\s'’]\d{{3}})+|\d*)"
        rf"(?:[{decimal}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for decimal, grouping in (".,", ",.")
}
_GROUPING = {".": re.compile(r"[,\s'’]"), ",": re.compile(r"[.\s'’]")}
_DURATION = re.compile(r"(?:(\d+) days?, )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def read_number(text: str, decimal: str) -> float | None:
    """`text` as a number with this decimal mark, or None if it cannot be one.

    >>> read_number("1.234,5", ","), read_number("1.234,5", "."), read_number("50%", ".")
    (1234.5, None, 0.5)
    """
    sign, digits, unit = _DECORATED.fullmatch(text.replace("−", "-")).groups()  # type: ignore[union-attr]
    if digits.casefold() in ("inf", "infinity", "∞"):
        return float(sign + "inf")
    if not _DIGITS[decimal].fullmatch(sign + digits):
        return None
    number = float(sign + _GROUPING[decimal].sub("", digits).replace(",", "."))
    return number / 100 if unit == "%" else number


def read_minutes(text: str) -> float | None:
    """A duration in hours, minutes and perhaps seconds, as minutes; None if it is not one.

    >>> read_minutes("1:05"), read_minutes("1 day, 0:01:30"), read_minutes("1:5")
    (65.0, 1441.5, None)
    """
    if not (match := _DURATION.fullmatch(text)):
        return None
    days, hours, minutes, seconds = map(float, match.groups("0"))
    return 60 * (24 * days + hours) + minutes + seconds / 60


def read_cell(cell: Cell) -> tuple[Kind, float]:
    """A cell's kind and value. "1,234" is provisional until the table's decimal mark is known."""
    if isinstance(cell, float):
        return Kind.NUMBER, cell
    word = cell.casefold()
    if word in _MISSING:
        return Kind.MISSING, math.nan
    if word in _VERDICTS:
        return Kind.VERDICT, _VERDICTS[word]
    for decimal in ".,":
        if (number := read_number(cell, decimal)) is not None:
            return Kind.NUMBER, number
    return Kind.TEXT, math.nan


def as_label(cell: Cell) -> str:
    """A cell as a label, with single spaces, and a workbook's 101.0 as "101"."""
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() else str(cell)
    return unicodedata.normalize("NFC", " ".join(cell.split()))
