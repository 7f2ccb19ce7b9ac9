"""XLSX workbooks, streamed from their XML (ECMA-376), with values as Excel displays them.

openpyxl is several times slower, and when it streams it gives neither merged cells nor a formula
together with its value.
"""

import posixpath
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from io import BytesIO
from typing import Any
from zipfile import BadZipFile, ZipFile

from tablereason.errors import InputError, LimitError
from tablereason.reading.sheets.blocks import Merge, find_tables, renumbered
from tablereason.reading.sheets.document import Content, Sheet
from tablereason.reading.sheets.number_formats import BUILT_IN_FORMATS, formatter
from tablereason.tables.layout import check_cell_count

MAX_UNPACKED_BYTES = 1_000_000_000

_ESCAPED_CHARACTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_DIGITS = "0123456789"
_ZIP_FAILURES = (BadZipFile, zlib.error, EOFError, RuntimeError)
_XML_FAILURES = (SyntaxError, LookupError, ValueError, TypeError, AttributeError)


def read_workbook(data: bytes, name: str) -> list[Sheet]:
    with _as_input_error(name):
        return _Workbook(ZipFile(BytesIO(data)), name).sheets()


@contextmanager
def _as_input_error(name: str) -> Iterator[None]:
    try:
        yield
    except (*_ZIP_FAILURES, *_XML_FAILURES) as error:
        raise InputError(
            f"{name} is damaged or is not an XLSX workbook. Save it again as XLSX."
        ) from error


class _Workbook:
    def __init__(self, archive: ZipFile, name: str) -> None:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise LimitError(
                f"{name} unpacks to more than {MAX_UNPACKED_BYTES // 10**6} MB. Split it."
            )
        self._archive, self._name = archive, name
        self._path = dict(self._links("").values())["officeDocument"]
        self._parts = self._links(self._path)

    def sheets(self) -> list[Sheet]:
        sheets = []
        for element in self._stream(self._path, "sheet"):
            link = next(value for key, value in element.items() if key.endswith("}id"))
            kind, path = self._parts[link]
            if kind == "worksheet":
                sheets.append(Sheet(partial(self._read_sheet, path), element.get("name")))
        if not sheets:
            raise LookupError("no worksheet")
        return sheets

    def _read_sheet(self, path: str) -> Content:
        with _as_input_error(self._name):
            rows: dict[int, dict[int, str]] = {}
            columns: set[int] = set()
            merges = []
            row = 0
            for element in self._stream(path, "row", "mergeCell"):
                if reference := element.get("ref"):
                    merges.append(reference)
                    continue
                row = int(element.get("r") or row + 1)
                if texts := self._read_row(element):
                    rows[row] = texts
                    columns.update(texts)
                    check_cell_count(len(rows), len(columns), self._name)
            return find_tables(*_compacted(rows, columns, merges))

    def _read_row(self, row: Any) -> dict[int, str]:
        texts = {}
        col = 0
        for cell in row:
            reference = cell.get("r")
            col = _column_number(reference.rstrip(_DIGITS)) if reference else col + 1
            if len(cell) and (text := self._display(cell).strip()):
                texts[col] = text
        return texts

    def _display(self, cell: Any) -> str:
        kind, last = cell.get("t"), cell[-1]
        if kind == "inlineStr":
            return _rich_text(last)
        value = last.text if last.tag.endswith("}v") else cell.findtext("{*}v")
        if not value:  # a formula that no spreadsheet has calculated yet shows as itself
            formula = kind != "str" and cell.findtext("{*}f")
            return f"={formula}" if formula else ""
        if kind is None or kind == "n":
            return self._formatters[int(cell.get("s") or 0)](float(value))
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        return value.removesuffix("T00:00:00") if kind == "d" else value

    @cached_property
    def _strings(self) -> list[str]:
        return [_rich_text(item) for item in self._stream_part("sharedStrings", "si")]

    @cached_property
    def _formatters(self) -> list[Callable[[float], str]]:
        """One for each cell style."""
        settings = [element.get("date1904") for element in self._stream(self._path, "workbookPr")]
        starts_1904 = bool({"1", "true"}.intersection(settings))
        codes, numbers = dict(BUILT_IN_FORMATS), []
        for group in self._stream_part("styles", "numFmts", "cellXfs"):
            for element in group:
                number = int(element.get("numFmtId") or 0)
                if "formatCode" in element.attrib:
                    codes[number] = element.get("formatCode")
                else:
                    numbers.append(number)
        return [formatter(codes.get(number, "General"), starts_1904) for number in numbers or [0]]

    def _links(self, path: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that this one refers to."""
        folder, file = posixpath.split(path)
        return {
            link.get("Id"): (
                posixpath.basename(link.get("Type")),
                posixpath.normpath(posixpath.join(folder, link.get("Target"))).lstrip("/"),
            )
            for link in self._stream(
                posixpath.join(folder, "_rels", f"{file}.rels"), "Relationship"
            )
        }

    def _stream_part(self, kind: str, *tags: str) -> Iterator[Any]:
        path = dict(self._parts.values()).get(kind)
        return self._stream(path, *tags) if path else iter(())

    def _stream(self, path: str, *tags: str) -> Iterator[Any]:
        """These elements, each freed after use."""
        from lxml import etree

        with self._archive.open(path) as file:
            names = [f"{{*}}{tag}" for tag in tags]
            for _, element in etree.iterparse(file, tag=names, resolve_entities=False):
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]


def _rich_text(item: Any) -> str:
    if len(item) == 1 and len(item[0]) == 0:
        text = item[0].text or ""
    else:  # runs of differently styled text, but not the phonetic hints beside them
        text = "".join(run.text or "" for run in item.findall("{*}t") + item.findall("{*}r/{*}t"))
    if "_x" in text:
        text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)
    return text.replace("\r\n", "\n")


@cache
def _column_number(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"no column: {letters}")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _compacted(
    rows: dict[int, dict[int, str]], columns: set[int], references: list[str]
) -> tuple[list[list[str]], list[Merge]]:
    """Shrinks each blank stretch to one row or column, so that a far-off cell costs nothing."""
    kept_rows = sorted({*rows, *(row + 1 for row in rows)})[:-1]
    kept_columns = sorted({*columns, *(col + 1 for col in columns)})[:-1]
    grid = []
    for row in kept_rows:
        texts = rows.pop(row, {})
        grid.append([texts.get(col, "") for col in kept_columns])
    merges = []
    for reference in references:
        if match := re.fullmatch(r"([A-Z]+)(\d+):([A-Z]+)(\d+)", reference):
            merge = int(match[2]), _column_number(match[1]), int(match[4]), _column_number(match[3])
            merges.append(renumbered(merge, kept_rows, kept_columns))
    return grid, merges
