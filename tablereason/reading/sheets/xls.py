"""Workbooks in the format of Excel 97 to 2003."""

from functools import partial
from io import StringIO
from typing import Any
from unicodedata import normalize

import xlrd

from tablereason.errors import InputError
from tablereason.reading.sheets.document import Content, Sheet
from tablereason.reading.sheets.number_formats import BUILT_IN_FORMATS, Formatter, formatter
from tablereason.reading.sheets.sparse import SparseSheet

# An XLSX with a password is wrapped in the old format's container, in a stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_LOCAL_DATE_FORMATS = (14, 22)  # xlrd spells them as in the United States


def read_xls(data: bytes, name: str) -> list[Sheet]:
    try:
        book = xlrd.open_workbook(
            file_contents=data, formatting_info=True, ragged_rows=True, logfile=StringIO()
        )
    except Exception as error:  # xlrd meets damage with errors of every kind
        if _ENCRYPTED_STREAM in data or "encrypted" in str(error):
            raise InputError(f"{name} is password-protected. Save it without a password.") from None
        raise InputError(
            f"{name} is a damaged workbook or another Office file. Save it as XLSX or PDF."
        ) from error
    codes = BUILT_IN_FORMATS | {
        key: format.format_str
        for key, format in book.format_map.items()
        if format.format_str and key not in _LOCAL_DATE_FORMATS
    }
    formatters = [
        formatter(codes.get(style.format_key, "General"), bool(book.datemode))
        for style in book.xf_list
    ]
    return [
        Sheet(partial(_read, sheet, formatters, name), sheet.name, sheet.visibility > 0)
        for sheet in book.sheets()
    ]


def _read(source: Any, formatters: list[Formatter], name: str) -> Content:
    sheet = SparseSheet(name)
    for row, cells in enumerate(source.get_rows()):
        texts = (_display(cell, formatters) for cell in cells)
        sheet.add_row(row, {col: text for col, text in enumerate(texts) if text})
    for top, below, left, beyond in source.merged_cells:
        sheet.merges.append((top, left, below - 1, beyond - 1))
    return sheet.content()


def _display(cell: Any, formatters: list[Formatter]) -> str:
    if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
        return formatters[cell.xf_index](cell.value)
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return "TRUE" if cell.value else "FALSE"
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return xlrd.error_text_from_code.get(cell.value, "#N/A")
    return normalize("NFC", cell.value.strip())
