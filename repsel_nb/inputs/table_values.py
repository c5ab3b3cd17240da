"""What one cell of a table holds: nothing, a number, a duration, a date or text."""

import math
import re
import unicodedata
from itertools import compress

import numpy as np

# A cell's kind. MISSING is a word such as "NA", and BROKEN a score such as 7/10 or a #DIV/0!.
EMPTY, MISSING, NUMBER, VERDICT, DURATION, DATE, BROKEN, TEXT = range(8)

INTEGER = re.compile(r"(0|-?[1-9][0-9]{0,17})(\.0)?")

_MISSING = "- -- – — . ? na n/a #n/a <na> nan null none"
# Spreadsheets write TRUE and FALSE in the user's language.
_RIGHT = "true yes y correct right ✓ ✔ wahr vrai verdadero vero waar verdadeiro"
_WRONG = "false no n incorrect wrong ✗ ✘ falsch faux falso onwaar"
_WORDS = {"": (EMPTY, math.nan)} | dict.fromkeys(_MISSING.split(), (MISSING, math.nan))
_WORDS |= dict.fromkeys(_RIGHT.split(), (VERDICT, 1.0))
_WORDS |= dict.fromkeys(_WRONG.split(), (VERDICT, 0.0))

_NUMBERS = {
    decimal: re.compile(
        rf"(?:[+−-]?[$€£¥]? ?|[$€£¥][−-])(?:inf|infinity|∞|(?=[{decimal}]?\d)"
        rf"(?:[1-9]\d{{0,2}}(?:[{grouping} '’]\d{{3}})+|\d*)(?:[{decimal}]\d*)?"
        rf"(?:e[+-]?\d+)?) ?[$€£¥%]?"
    )
    for decimal, grouping in (".,", ",.")
}
MONTHS = re.findall("...", "janfebmaraprmayjunjulaugsepoctnovdec")
_STARTS = {word[:3] for word in (*_WORDS, *MONTHS, "inf")}
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]{{0,6}}\.?"
_DATE = (
    r"(?:\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/]\d\d?[-/](?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}"
    rf"|\d\d\.\d\d\.\d\d|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})"
    r"(?:(?:t|,?\s+)\d\d?:\d\d.*)?"
)
_DURATION = r"(?:\d+ days?, )?\d+:[0-5]\d(?::[0-5]\d(?:\.\d+)?)?"
_FORMS = re.compile(
    rf"({_NUMBERS['.'].pattern})|({_NUMBERS[','].pattern})|({_DURATION})"
    rf"|({_DATE})|([\d.,]+ ?/ ?[\d.,]+|#[a-z/0]+[!?])"
)
_BARE = {
    decimal: str.maketrans("−" + decimal, "-.", grouping + " '’$€£¥%")
    for decimal, grouping in (".,", ",.")
}


def read_cells(labels: list[str]) -> np.ndarray:
    """Each cell's kind, its value if the decimal mark is a point, and its value if it is a comma.

    >>> read_cells(["1,234", "1.234,5", "50%", "1:05"])[:, 1:].tolist()
    [[1234.0, 1.234], [nan, 1234.5], [0.5, 0.5], [65.0, 65.0]]
    """
    table = np.tile([TEXT, math.nan, math.nan], (len(labels), 1))
    # Most names are known for text by their first letters.
    starts = [label[:3].lower() for label in labels]
    unsure = {start for start in set(starts) if start in _STARTS or not start[0].isalpha()}
    for i in compress(range(len(labels)), map(unsure.__contains__, starts)):
        table[i] = _read_cell(labels[i].lower())
    return table


def _read_cell(text: str) -> tuple[int, float, float]:
    if text in _WORDS:
        kind, value = _WORDS[text]
        return kind, value, value
    if not (form := _FORMS.fullmatch(text)):
        return TEXT, math.nan, math.nan
    if form[1] or form[2]:
        point, comma = (_number(text, mark) for mark in ".,")
        return NUMBER, point, comma
    if form[3]:
        days, _, clock = text.rpartition(", ")
        minutes = sum(float(part) * 60 ** (1 - i) for i, part in enumerate(clock.split(":")))
        minutes += 24 * 60 * int(days.partition(" ")[0] or 0)
        return DURATION, minutes, minutes
    return DATE if form[4] else BROKEN, math.nan, math.nan


def _number(text: str, decimal: str) -> float:
    if not _NUMBERS[decimal].fullmatch(text):
        return math.nan
    number = float(text.translate(_BARE[decimal]).replace("∞", "inf"))
    return number / 100 if text.endswith("%") else number


def is_whole(values: np.ndarray) -> bool:
    return bool((np.isfinite(values) & (values == np.round(values))).all())


def as_label(cell: str | float) -> str:
    """A cell as a label, with single spaces, and a workbook's 101.0 as "101"."""
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", " ".join(cell.split()))
    return "" if math.isnan(cell) else str(cell).removesuffix(".0")
