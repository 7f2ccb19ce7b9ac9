"""CSV, TSV, HTML, Markdown and LaTeX files."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from io import StringIO
from itertools import islice
from pathlib import Path

from tablereason.errors import InputError
from tablereason.reading.sheets.blocks import find_tables
from tablereason.reading.sheets.document import Content, Sheet
from tablereason.tables import Table, parse_html, parse_latex, parse_markdown
from tablereason.tables.layout import check_cell_count
from tablereason.tables.spreadsheets import without_formula_guard

_PARSER_OF_SUFFIX = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), parse_html),
    **dict.fromkeys((".md", ".markdown"), parse_markdown),
    **dict.fromkeys((".tex", ".latex"), parse_latex),
}
_PARSER_OF_SIGN = {
    re.compile(r"(?i)\A\s*<(?:[!?]|html|body|div|table)|^\s*<table\b", re.MULTILINE): parse_html,
    re.compile(r"\\begin\{(?:tabular|longtable)"): parse_latex,
    re.compile(r"^(?=.*\|)[ |:]*--[-| :]*\r?$", re.MULTILINE): parse_markdown,
}
_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what spreadsheets and editors save
_DELIMITERS = "\t;,|"  # a tie goes to the first: commas also stand inside numbers
_SAMPLE_CHARACTERS = 50_000
_SAMPLE_ROWS = 200
_BINARY = re.compile(r"[\0-\x08]")


def read_text_file(data: bytes, name: str) -> list[Sheet]:
    """Delimited text is one sheet; in markup each table is one."""
    text, suffix = _decode(data, name), Path(name).suffix.lower()
    if parse := _markup_parser(text, suffix):
        groups = [[table] for table in parse(text)] or [[]]
        return [Sheet(partial(_without_notes, tables)) for tables in groups]
    if declared := re.match(r'"?sep=(.)"?\r?\n', text):  # Excel's own convention
        text, delimiter = text[declared.end() :], declared[1]
    else:
        delimiter = _delimiter(text[:_SAMPLE_CHARACTERS])
    is_prose = not delimiter and suffix not in _DELIMITED_SUFFIXES
    if is_prose or re.match(r'\s*(?:\[\s*[\[{]|\{\s*")', text):
        raise _unknown_format(name)
    return [Sheet(lambda: find_tables(_rows(text, delimiter or ",", name)))]


def _without_notes(tables: list[Table]) -> Content:
    return tables, []


def _decode(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    match = from_bytes(data, cp_isolation=_ENCODINGS).best()
    if match is None or _BINARY.search(text := str(match), endpos=_SAMPLE_CHARACTERS):
        raise _unknown_format(name)
    return text


def _unknown_format(name: str) -> InputError:
    return InputError(
        f"{name} is not in a format or encoding that can be read. Save it as an image, PDF or "
        "XLSX, or as CSV, TSV, HTML, Markdown or LaTeX in UTF-8."
    )


def _markup_parser(text: str, suffix: str) -> Callable[[str], list[Table]] | None:
    if suffix in _PARSER_OF_SUFFIX:
        return _PARSER_OF_SUFFIX[suffix]
    if suffix in _DELIMITED_SUFFIXES:  # a failed download is often a web page under the old name
        return parse_html if re.match(r"(?i)\s*<(?:!doctype|html)", text) else None
    sample = text[:_SAMPLE_CHARACTERS]
    return next((parse for sign, parse in _PARSER_OF_SIGN.items() if sign.search(sample)), None)


def _delimiter(sample: str) -> str:
    """The one that gives the most rows the same number of fields; empty if none splits many."""

    def agreement(delimiter: str) -> int:
        reader = csv.reader(StringIO(sample, newline=""), delimiter=delimiter)
        widths = [len(row) for row in islice(reader, _SAMPLE_ROWS) if row]
        split = Counter(width for width in widths if width > 1)
        return max(split.values()) if split.total() > len(widths) / 3 else 0

    best = max(_DELIMITERS, key=agreement)
    return best if agreement(best) else ""


def _rows(text: str, delimiter: str, name: str) -> list[list[str]]:
    # Most programs that write tabs never quote, so a cell may well start with a quotation mark.
    is_unquoted = delimiter == "\t" and re.search(r'(?m)(?:^|\t)"[^"\t\n]*+"[^"\t\r\n]', text)
    reader = csv.reader(
        StringIO(text, newline=""),
        delimiter=delimiter,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=True,
    )
    rows: list[list[str]] = []
    width = 0
    try:
        for row in reader:
            rows.append([field.strip() for field in row])
            width = max(width, len(row))
            check_cell_count(len(rows), width, name)
    except csv.Error as error:
        raise InputError(
            f"{name} is cut off or has a stray quotation mark in row {len(rows) + 1} ({error}). "
            "Mend that row or save the file again."
        ) from error
    if "'" in text:
        rows = [[without_formula_guard(field) for field in row] for row in rows]
    return rows
