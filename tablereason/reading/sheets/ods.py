"""OpenDocument spreadsheets, which store each value as it is displayed."""

from typing import Any
from unicodedata import normalize

from tablereason.errors import InputError
from tablereason.reading.sheets.document import Sheet
from tablereason.reading.sheets.exact import shown_date, shown_number
from tablereason.reading.sheets.packages import Package
from tablereason.reading.sheets.sparse import SparseSheet
from tablereason.tables.layout import check_cell_count

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_SPACES = {f"{_TEXT}s": " ", f"{_TEXT}tab": "\t", f"{_TEXT}line-break": "\n"}


def read_ods(package: Package) -> list[Sheet]:
    """All sheets are in one part, so all are read at once."""
    if b"encryption-data" in package.read("META-INF/manifest.xml"):
        raise InputError(f"{package.name} is password-protected. Save it without a password.")
    sheets, hiding_styles = [], set()
    sheet, row = SparseSheet(package.name), 0
    for element in package.stream("content.xml", "style", "table-row", "table"):
        if element.tag == f"{_TABLE}table-row":
            count = _count(element, "rows-repeated")
            texts = _read_row(element, row, sheet, package.name)
            for index in range(row, row + count) if texts else ():
                sheet.add_row(index, texts)
            row += count
        elif element.tag == f"{_TABLE}table":
            is_hidden = element.get(f"{_TABLE}style-name") in hiding_styles
            sheets.append(Sheet(sheet.content, element.get(f"{_TABLE}name"), is_hidden))
            sheet, row = SparseSheet(package.name), 0
        elif any(child.get(f"{_TABLE}display") == "false" for child in element):
            hiding_styles.add(element.get(f"{_STYLE}name"))
    return sheets


def _read_row(cells: Any, row: int, sheet: SparseSheet, name: str) -> dict[int, str]:
    texts: dict[int, str] = {}
    col = 0
    for cell in cells:
        count = _count(cell, "columns-repeated")
        if text := "\n".join(map(_text, cell.iterfind(f"{_TEXT}p"))).strip():
            check_cell_count(1, col + count, name)
            texts |= dict.fromkeys(
                range(col, col + count), _with_value(normalize("NFC", text), cell)
            )
        n_rows, n_cols = _count(cell, "rows-spanned"), _count(cell, "columns-spanned")
        if n_rows * n_cols > 1:
            sheet.merges.append((row, col, row + n_rows - 1, col + n_cols - 1))
        col += count
    return texts


def _with_value(text: str, cell: Any) -> str:
    if value := cell.get(f"{_OFFICE}value"):
        is_percentage = cell.get(f"{_OFFICE}value-type") == "percentage"
        return shown_number(text, float(value) * (100 if is_percentage else 1))
    day = cell.get(f"{_OFFICE}date-value")
    return shown_date(text, day) if day else text


def _count(element: Any, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


def _text(element: Any) -> str:
    inner = (_SPACES.get(child.tag, _text(child)) + (child.tail or "") for child in element)
    return (element.text or "") + "".join(inner)
