"""XLSX workbooks, streamed from their XML (ECMA-376), with values as Excel displays them.

openpyxl is several times slower, and when it streams it gives neither merged cells nor a formula
together with its value.
"""

import posixpath
import re
from collections.abc import Callable, Iterator
from functools import cache, cached_property, partial
from typing import Any
from unicodedata import normalize

from tablereason.reading.sheets.document import Content, Sheet
from tablereason.reading.sheets.number_formats import BUILT_IN_FORMATS, formatter
from tablereason.reading.sheets.packages import Package
from tablereason.reading.sheets.sparse import SparseSheet
from tablereason.tables.layout import with_raised

_ESCAPED_CHARACTER = re.compile(r"_x(00[0-9A-Fa-f]{2})_")
_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")
_DIGITS = "0123456789"


def read_xlsx(package: Package) -> list[Sheet]:
    return _Workbook(package).sheets()


class _Workbook:
    def __init__(self, package: Package) -> None:
        self._package, self._stream = package, package.stream
        self._path = dict(self._links("").values())["officeDocument"]
        self._parts = self._links(self._path)

    def sheets(self) -> list[Sheet]:
        sheets = []
        for element in self._stream(self._path, "sheet"):
            link = next(value for key, value in element.items() if key.endswith("}id"))
            kind, path = self._parts[link]
            if kind == "worksheet":
                read, state = partial(self._read_sheet, path), element.get("state", "visible")
                sheets.append(Sheet(read, element.get("name"), state != "visible"))
        return sheets

    def _read_sheet(self, path: str) -> Content:
        sheet, row = SparseSheet(self._package.name), 0
        with self._package.reading():
            for element in self._stream(path, "row", "mergeCell"):
                if not element.get("ref"):
                    row = int(element.get("r") or row + 1)
                    sheet.add_row(row, self._read_row(element))
                elif merge := _RANGE.fullmatch(element.get("ref")):
                    left, right = _column_number(merge[1]), _column_number(merge[3])
                    sheet.merges.append((int(merge[2]), left, int(merge[4]), right))
        return sheet.content()

    def _read_row(self, row: Any) -> dict[int, str]:
        texts = {}
        col = 0
        for cell in row:
            reference = cell.get("r")
            col = _column_number(reference.rstrip(_DIGITS)) if reference else col + 1
            if len(cell) and (text := self._display(cell)):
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
        return value.removesuffix("T00:00:00") if kind == "d" else value.strip()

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


def _rich_text(item: Any) -> str:
    if len(item) == 1 and len(item[0]) == 0:
        text = item[0].text or ""
    else:  # runs of differently styled text, but not the phonetic hints beside them
        text = item.findtext("{*}t") or ""
        for run in item.findall("{*}r"):
            is_raised = run.find("{*}rPr/{*}vertAlign[@val='superscript']") is not None
            part = run.findtext("{*}t") or ""
            text = with_raised(text, part) if is_raised else text + part
    if "_x" in text:
        text = _ESCAPED_CHARACTER.sub(lambda match: chr(int(match[1], 16)), text)
    return normalize("NFC", text.replace("\r\n", "\n").strip())


@cache
def _column_number(letters: str) -> int:
    if not re.fullmatch("[A-Z]{1,3}", letters):
        raise ValueError(f"no column: {letters}")
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(reversed(letters)))
