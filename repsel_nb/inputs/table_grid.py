"""A CSV file or a workbook's sheet as a grid of cells that remember their place."""

import csv
import io
import itertools
import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import python_calamine as calamine

from .decoding import read_text
from .table_values import Cell, Kind, as_label, read_cell, read_minutes

WORKBOOK_SUFFIXES = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_DELIMITERS = "\t;,| "
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 50, 50


@dataclass(frozen=True)
class Grid:
    """`cells`, their `kinds` and `values`, and the file's 1-based `rows` and `columns` numbers."""

    source: str
    delimiter: str | None
    cells: np.ndarray
    kinds: np.ndarray
    values: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.cells.shape

    @property
    def filled(self) -> np.ndarray:
        filled = self.kinds != Kind.MISSING
        filled[~filled] = self.cells[~filled] != ""
        return filled

    def __getitem__(self, key: tuple[Any, Any]) -> "Grid":
        """The grid of some rows and columns, each given as a slice, a mask or positions."""
        rows, columns = key
        return replace(
            self,
            cells=self.cells[rows][:, columns],
            kinds=self.kinds[rows][:, columns],
            values=self.values[rows][:, columns],
            rows=self.rows[rows],
            columns=self.columns[columns],
        )

    def without_empty_lines(self) -> "Grid":
        filled = self.filled
        return self[filled.any(axis=1), filled.any(axis=0)]

    def labels(self) -> list[str]:
        """The cells of a single row or column, as labels."""
        return [as_label(cell) for cell in self.cells.flat]

    def place(self, row: int, column: int) -> str:
        """A cell's address as a spreadsheet shows it, such as "quiz.csv, cell C7"."""
        letters, number = "", self.columns[column]
        while number:
            number, letter = divmod(number - 1, 26)
            letters = chr(ord("A") + letter) + letters
        return f"{self.source}, cell {letters}{self.rows[row]}"


def read_grid(path: Path, *, sheet: str | None, encoding: str) -> Grid:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return _read_workbook(path, sheet)
    if sheet is not None:
        raise ValueError(f"{path.name} is not a workbook, so it has no sheet {sheet!r}.")
    text = read_text(path, encoding)
    delimiter = max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
    reader, rows = _split(text, delimiter, strict=True), []
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
    except csv.Error as error:
        raise ValueError(
            f"{path.name}, row {len(rows) + 1}: a quotation mark does not enclose a whole cell "
            f"({error})."
        ) from None
    return _grid(path.name, delimiter, rows)


def _split(text: str, delimiter: str, *, strict: bool = False) -> Any:
    lines = io.StringIO(text, newline="")
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _fit(text: str, delimiter: str) -> tuple[int, int]:
    """How many values, then how many cells, the delimiter yields in the first rows.

    Counting delimiters alone would take decimal commas, or those in a title, for the real ones.
    """
    sample = itertools.islice(filter(None, _split(text[:100_000], delimiter)), _SAMPLE_ROWS)
    cells = [cell.strip() for row in sample for cell in row[:_SAMPLE_COLUMNS]]
    values = sum(read_cell(cell)[0] in (Kind.NUMBER, Kind.VERDICT) for cell in cells)
    if delimiter == " " and any(other in text for other in "\t;|"):
        return 0, 0
    return values, len(cells) if delimiter != " " else 0


def _read_workbook(path: Path, sheet: str | None) -> Grid:
    try:
        with (
            path.open("rb") as file,
            calamine.CalamineWorkbook.from_filelike(file) as workbook,
        ):
            if sheet is not None and sheet not in workbook.sheet_names:
                raise ValueError(f"{path.name} has no sheet {sheet!r}: {workbook.sheet_names}.")
            visible = [
                entry.name
                for entry in workbook.sheets_metadata
                if entry.visible == calamine.SheetVisibleEnum.Visible
                and entry.typ == calamine.SheetTypeEnum.WorkSheet
            ]
            grids = {
                name: _read_sheet(f"{path.name}, sheet {name!r}", workbook, name)
                for name in (visible if sheet is None else [sheet])
            }
    except calamine.CalamineError as error:
        raise ValueError(
            f"{path.name} cannot be opened as a workbook ({error}). If it is a text file, give it "
            "the ending .csv."
        ) from None
    tables = [name for name, grid in grids.items() if _holds_values(grid)]
    if len(tables) > 1:
        raise ValueError(f"{path.name} has several tables. Choose one with sheet=: {tables}.")
    return grids[tables[0]] if tables else _grid(path.name, None, [])


def _holds_values(grid: Grid) -> bool:
    durations = (read_minutes(text) is not None for text in grid.cells[grid.kinds == Kind.TEXT])
    return bool((~np.isnan(grid.values)).any()) or sum(durations) > 1


def _read_sheet(source: str, workbook: calamine.CalamineWorkbook, name: str) -> Grid:
    sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
    # An error such as #DIV/0! is kept as text, so that it is not taken for a blank.
    rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    return _grid(
        source,
        None,
        [[float(c) if type(c) in (int, float) else str(c).strip() for c in row] for row in rows],  # type: ignore[arg-type]
    )


def _grid(source: str, delimiter: str | None, rows: list[list[Any]]) -> Grid:
    numbered = [(number, row) for number, row in enumerate(rows, 1) if row.count("") < len(row)]
    shape = len(numbered), max((len(row) for _, row in numbered), default=0)
    cells = np.full(shape, "", dtype=object)
    kinds = np.full(shape, Kind.MISSING, dtype=np.int8)
    values = np.full(shape, np.nan)
    for i, (_, row) in enumerate(numbered):
        cells[i, : len(row)] = row
        values[i, : len(row)] = list(map(_plain_number, row))
    others = np.isnan(values)
    kinds[~others] = Kind.NUMBER
    if others.any():
        known = {cell: read_cell(cell) for cell in set(cells[others])}
        kinds[others], values[others] = np.array([known[cell] for cell in cells[others]]).T
    numbers = np.array([number for number, _ in numbered], dtype=int)
    grid = Grid(source, delimiter, cells, kinds, values, numbers, np.arange(1, shape[1] + 1))
    return grid.without_empty_lines()


def _plain_number(cell: Cell) -> float:
    """The quick way for the usual cell. NaN leaves the cell to `read_cell`."""
    if isinstance(cell, float):
        return cell
    try:
        return float(cell) if cell and "_" not in cell else math.nan
    except ValueError:
        return math.nan
