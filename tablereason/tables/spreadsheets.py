"""To CSV, XLSX and pandas."""

import csv
import re
from collections.abc import Iterable
from io import StringIO
from os import PathLike
from typing import IO, TYPE_CHECKING, Any

from tablereason.errors import LimitError, MissingExtraError
from tablereason.tables.excel_numbers import figures_of
from tablereason.tables.numbers import decimal_mark_of
from tablereason.tables.table import Cell, Table

if TYPE_CHECKING:
    import pandas

# A signed number and a dash that stands for "none" run nothing, and stay as they are.
_FORMULA = re.compile(r"'*\s*(?:[=@]|[-+](?![-+]*\Z|[$€£¥]?[\d.,]+(?:[eE][-+]?\d+)?\s?%?\Z))")
_EXCEL_MAX_ROWS, _EXCEL_MAX_COLS, _EXCEL_MAX_CHARACTERS = 1_048_576, 16_384, 32_767
_NARROWEST, _WIDEST = 9, 60


def write_csv(table: Table) -> str:
    buffer = StringIO()
    rows = (
        [f"'{text}" if not text[:1].isalnum() and _FORMULA.match(text) else text for text in row]
        for row in table.to_rows()
    )
    csv.writer(buffer, lineterminator="\n").writerows(rows)
    return buffer.getvalue()


def without_formula_guard(text: str) -> str:
    """Undoes what `write_csv`, and other careful programs, do to a text such as =1+1 or 007."""
    if text.startswith('="') and text.endswith('"') and '"' not in text[2:-1]:
        return text[2:-1]
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def write_xlsx(tables: Iterable[Table], target: str | PathLike[str] | IO[bytes]) -> None:
    """One sheet for each table, with its title in the first row."""
    from openpyxl import Workbook

    tables = list(tables)
    for table in tables:
        _check_fits_excel(table)
    workbook = Workbook(write_only=True)
    for number, table in enumerate(tables, 1):
        _write_sheet(table, workbook.create_sheet(f"Table {number}"))
    workbook.save(target)


def _check_fits_excel(table: Table) -> None:
    is_too_large = table.n_rows + 2 > _EXCEL_MAX_ROWS or table.n_cols > _EXCEL_MAX_COLS
    if is_too_large or any(len(cell.text) > _EXCEL_MAX_CHARACTERS for cell in table.cells):
        raise LimitError("A table or one of its cells is too large for Excel. Use CSV or JSON.")


def _write_sheet(table: Table, sheet: Any) -> None:
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter
    from openpyxl.worksheet.cell_range import CellRange

    def as_text(text: str) -> Any:
        text = ILLEGAL_CHARACTERS_RE.sub("", text)
        if not text.startswith(("=", "#")):
            return text
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = "s"  # openpyxl would store "=1+1" as a formula and "#N/A" as an error
        return cell

    body = table.to_rows()[table.header_rows :]
    mark = decimal_mark_of({text for row in body for text in row})
    figures = [figures_of((row[col] for row in body), mark) for col in range(table.n_cols)]

    def content(cell: Cell) -> Any:
        figure = cell.row > table.header_rows and figures[cell.col - 1].get(cell.text)
        if not figure:
            return as_text(cell.text)
        if figure.format == "0" and not cell.exact:  # needs no format, which is slow to write
            return figure.value
        number = WriteOnlyCell(sheet)
        number.value, number.number_format = figure.with_exact(cell.exact)
        return number

    for col, width in _column_widths(table).items():
        sheet.column_dimensions[get_column_letter(col)].width = width
    top = 0
    if table.title:
        sheet.append([as_text(table.title)])
        sheet.append([])
        top = 2
    for row, cells in enumerate(table.grid, 1):
        sheet.append(
            [
                content(cell) if cell.text and (cell.row, cell.col) == (row, col) else None
                for col, cell in enumerate(cells, 1)
            ]
        )
    for cell in table.cells:
        if cell.row_span > 1 or cell.col_span > 1:
            right, bottom = cell.col + cell.col_span - 1, top + cell.row + cell.row_span - 1
            sheet.merged_cells.ranges.add(CellRange(None, cell.col, top + cell.row, right, bottom))


def _column_widths(table: Table) -> dict[int, int]:
    """In characters. Excel's default cuts off labels and long figures."""
    widths = dict.fromkeys(range(1, table.n_cols + 1), _NARROWEST)
    for cell in table.cells:
        if cell.col_span == 1:
            widths[cell.col] = min(max(widths[cell.col], len(cell.text) + 2), _WIDEST)
    return widths


def to_frame(table: Table) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError:
        raise MissingExtraError.of_packages("to_pandas", "pandas") from None

    rows = table.to_rows()
    header, body = rows[: table.header_rows], rows[table.header_rows :]
    columns: Any = header[0] if header else None
    if len(header) > 1:
        columns = pandas.MultiIndex.from_arrays(header)
    return pandas.DataFrame(body, columns=columns)
