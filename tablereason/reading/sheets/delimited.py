"""CSV, TSV and other text with one row a line."""

import csv
import re
from collections import Counter
from io import StringIO
from itertools import islice

from tablereason.errors import InputError
from tablereason.reading.header_rows import SAMPLE_ROWS, names_columns
from tablereason.reading.sheets.blocks import Rows
from tablereason.tables.layout import check_cell_count
from tablereason.tables.spreadsheets import without_formula_guard

_DELIMITERS = "\t;,|"  # a tie goes to the first: commas also stand inside numbers
_SAMPLE_CHARACTERS, _SAMPLE_LINES = 50_000, 200
_EXCEL_DECLARATION = re.compile(r'(?i)"?sep=(.)"?[,;\t ]*\n')
_DECIMAL_COMMAS = re.compile(r"[^,;\t|\n]+(?:\n+[^\w,;\t|\n]*\d[\d. ]*+(?:,\d+)?\W??)+\s*")
_RULE = re.compile(r"[-+=]*-{4}[-+=]*")  # as a database's console draws under the header
_WIDE_GAP = re.compile(r"(?<=\S) {2,}(?=\S)")
_SPACE_AFTER_QUOTE = r'(?m)(?<=[^"\s{0}]") +(?={0}|$)'


def find_delimiter(text: str) -> tuple[str, str | None]:
    """The text, ready to be split, and its delimiter; None if it has one column or is prose."""
    if declared := _EXCEL_DECLARATION.match(text):
        return text[declared.end() :], declared[1]
    sample = text[:_SAMPLE_CHARACTERS]
    if _DECIMAL_COMMAS.fullmatch(sample):
        return text, None
    best = max(_DELIMITERS, key=lambda delimiter: _agreement(sample, delimiter))
    if _agreement(sample, best):
        return text, best
    if _agreement(_WIDE_GAP.sub("\t", sample), "\t") == 1:  # columns lined up with spaces
        return _WIDE_GAP.sub("\t", text), "\t"
    rows = _sample_rows(sample, " ")
    is_spaced = _agreement(sample, " ") == 1 and names_columns(rows[0], rows[1:])
    return text, " " if is_spaced else None


def _sample_rows(sample: str, delimiter: str) -> Rows:
    reader = csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True)
    rows = [row for row in islice(reader, _SAMPLE_LINES) if row]
    is_last_cut = len(sample) >= _SAMPLE_CHARACTERS and len(rows) > 1
    return rows[:-1] if is_last_cut else rows


def _agreement(sample: str, delimiter: str) -> float:
    """The share of rows that split into the usual number of fields; 0 if few split at all."""
    widths = [len(row) for row in _sample_rows(sample, delimiter)]
    split = Counter(width for width in widths if width > 1)
    return max(split.values()) / len(widths) if split.total() > len(widths) / 3 else 0


def read_rows(text: str, delimiter: str | None, name: str) -> Rows:
    rows = _split(text, delimiter or "\t", name)
    if "'" in text or '="' in text:
        rows = [[without_formula_guard(field) for field in row] for row in rows]
    if delimiter and "----" in text[:_SAMPLE_CHARACTERS]:
        rows = [[] if row and all(map(_RULE.fullmatch, row)) else row for row in rows]
    if delimiter:
        start = _header_index(rows)
        rows[:start] = [[f"{delimiter.strip()} ".join(filter(None, row))] for row in rows[:start]]
        if '""' in text:
            rows[start:] = [_unwrapped(row, len(rows[start]), delimiter) for row in rows[start:]]
        _check_widths(rows, start, delimiter, name)
    return rows


def _split(text: str, delimiter: str, name: str) -> Rows:
    # Most programs that write tabs never quote, so a cell may well start with a quotation mark.
    is_unquoted = delimiter == "\t" and re.search(r'(?m)(?:^|\t)"[^"\t\n]*+"[^"\t\n]', text)
    if '" ' in text and delimiter != " ":
        text = re.sub(_SPACE_AFTER_QUOTE.format(re.escape(delimiter)), "", text)
    reader = csv.reader(
        StringIO(text),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows: Rows = []
    width = 0
    try:
        for row in reader:
            rows.append(list(map(str.strip, row)))
            width = max(width, len(row))
            check_cell_count(len(rows), width, name)
    except csv.Error as error:
        raise InputError(
            f"{name} is cut off or has a stray quotation mark in row {len(rows) + 1} ({error}). "
            "Mend that row or save the file again."
        ) from error
    return rows


def _unwrapped(row: list[str], width: int, delimiter: str) -> list[str]:
    """An Excel that expects another delimiter puts each line that has quotes into quotes."""
    if len(row) != 1 or '"' not in row[0] or "\n" in row[0]:
        return row
    fields = next(csv.reader(row, delimiter=delimiter, skipinitialspace=True))
    return fields if len(fields) == width else row


def _header_index(rows: Rows) -> int:
    """Skips lines such as "Account,12345" or "Sales, by region" that are too short to be rows."""
    sample = rows[:SAMPLE_ROWS]
    width = max(map(len, sample), default=0)
    index = next((index for index, row in enumerate(sample) if len(row) == width), 0)
    body = [row for row in sample[index + 1 :] if len(row) == width]
    above = [row for row in sample[:index] if len(row) > 1]
    is_preamble = all(len(row) == 2 for row in above) and not (
        len(above) > 2 and names_columns(above[0], above[1:])
    )
    return index if body and is_preamble and names_columns(sample[index], body) else 0


def _check_widths(rows: Rows, start: int, delimiter: str, name: str) -> None:
    """A row that is longer than its header would put values under the wrong names."""
    width, follows_gap = 0, True
    for number, row in enumerate(islice(rows, start, None), start + 1):
        if not any(row):
            follows_gap = True
        elif follows_gap or width < 2:  # another table may begin here
            width, follows_gap = max(width, len(row)), follows_gap and not any(row[1:])
        elif len(row) > width and any(row[width:]):
            raise InputError(
                f"Row {number} of {name} has {len(row)} fields, but its header has {width}. "
                f"Put values that hold {delimiter!r} in quotation marks, or complete the header."
            )
