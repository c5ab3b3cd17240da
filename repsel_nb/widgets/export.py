"""A table as a CSV file in which a spreadsheet leaves the labels as they are."""

import csv
import re
from os import PathLike
from typing import IO, Any

import pandas as pd

File = str | PathLike[str] | IO[bytes]

_MONTH = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
# What a spreadsheet would run as a formula, or turn into a number, date, time or truth value.
_NOT_LEFT_ALONE = re.compile(
    rf"\s*[=+\-@'].*|[\t\r].*|true|false|(?=.*\d)(?:[\d\W]|(?<=\d)[et]|am|pm|{_MONTH})+",
    re.IGNORECASE | re.DOTALL,
)


def write_csv(table: pd.DataFrame, file: File) -> None:
    """Without the index. An apostrophe goes before each label that is at risk."""
    # The byte order mark tells Excel that this is UTF-8.
    table.astype(object).map(_as_text).to_csv(
        file, index=False, encoding="utf-8-sig", quoting=csv.QUOTE_NONNUMERIC
    )


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _NOT_LEFT_ALONE.fullmatch(value) else value
