"""Tells CSV, TSV, HTML, Markdown and LaTeX files apart."""

import re
from collections.abc import Callable
from functools import partial
from math import inf
from pathlib import Path
from unicodedata import normalize

from tablereason.errors import InputError
from tablereason.reading.document import codec_name
from tablereason.reading.sheets.blocks import find_tables, without_padding
from tablereason.reading.sheets.delimited import find_delimiter, read_rows
from tablereason.reading.sheets.document import Content, Sheet
from tablereason.tables import Table, parse_html, parse_latex, parse_markdown

Parser = Callable[[str], list[Table]]

_DELIMITED_SUFFIXES = (".csv", ".tsv", ".tab")
_SAMPLE_CHARACTERS = 50_000
_CONTROL = re.compile(r"[\0-\x08]")
_CODE_FENCE = re.compile(r"(?s)\s*```\w*\n(.*)\n```\s*")
_WEB_PAGE = re.compile(r"(?i)\s*<(?:!doctype|html)")
_JSON_OR_XML = re.compile(r'\s*(?:\[\s*[\[{]|\{\s*"|<\?xml(?![\s\S]*<html))')


def _parse_markdown_page(text: str) -> list[Table]:
    """Markdown has no merged cells, so people write such tables in HTML."""
    return parse_markdown(text) + (parse_html(text) if "<table" in text else [])


_PARSER_OF_SUFFIX: dict[str, Parser] = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), parse_html),
    **dict.fromkeys((".md", ".markdown"), _parse_markdown_page),
    **dict.fromkeys((".tex", ".latex"), parse_latex),
}
_PARSER_OF_SIGN: dict[re.Pattern[str], Parser] = {
    re.compile(r"(?im)\A\s*<(?:[!?]|html|body|div|table)|^[ \t]*<table\b"): parse_html,
    re.compile(r"\\begin\{(?:tabular|longtable)"): parse_latex,
    re.compile(r"(?m)^(?=.*\|)[ |:]*--[-| :]*$"): parse_markdown,
}


def read_text_file(data: bytes, name: str, encoding: str | None = None) -> list[Sheet]:
    """Delimited text is one sheet; in markup each table is one."""
    text, suffix = decode(data, name, encoding), Path(name).suffix.lower()
    if suffix not in _PARSER_OF_SUFFIX and _JSON_OR_XML.match(text):
        raise _unknown_format(name)
    if parse := _markup_parser(text, suffix):
        tables = parse(text)
        if not tables and suffix in _DELIMITED_SUFFIXES:
            raise InputError(f"{name} is a web page without a table. Download the file again.")
        groups = [[without_padding(table)] for table in tables] or [[]]
        return [Sheet(partial(_without_notes, group)) for group in groups]
    fenced = _CODE_FENCE.fullmatch(text)
    text, delimiter = find_delimiter(fenced[1] if fenced else text)
    if not delimiter and suffix not in _DELIMITED_SUFFIXES:
        raise _unknown_format(name)
    return [Sheet(lambda: find_tables(read_rows(text, delimiter, name)))]


def _without_notes(tables: list[Table]) -> Content:
    return tables, []


def decode(data: bytes, name: str, encoding: str | None = None) -> str:
    """Unicode, or the code page that the user or the file names.

    None is guessed: a few accented names read equally well in several of them.
    """
    from charset_normalizer import from_bytes
    from charset_normalizer.utils import any_specified_encoding

    named = codec_name(encoding or any_specified_encoding(data) or "utf-8")
    named = "cp1252" if named == "iso8859-1" else named  # as in browsers, or € would be lost
    allowed = ["utf_8", "utf_16", named]
    matches = from_bytes(data, cp_isolation=allowed, threshold=inf, preemptive_behaviour=False)
    # Valid UTF-8 is no accident, and one --encoding serves all the files of a command.
    match = min(matches, key=lambda match: not match.encoding.startswith("utf"), default=None)
    text = str(match or "")
    sample = text[:_SAMPLE_CHARACTERS]
    if not match or len(_CONTROL.findall(sample)) > len(sample) / 50:
        raise InputError(
            f"{name} is not text in {encoding or 'UTF-8'}, nor an image, PDF or workbook. Save it "
            "as UTF-8, or name its code page: --encoding cp1252 (Windows in Western Europe and "
            "the Americas), cp1250 (Central Europe), cp1251 (Cyrillic), mac_roman or another."
        )
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\n\ufeff", "\n")  # files that were strung together keep their marks
    return normalize("NFC", text.replace("\0", "").removesuffix("\x1a"))  # DOS's end mark


def _unknown_format(name: str) -> InputError:
    return InputError(
        f"{name} is not in a format that can be read. "
        "Save it as an image, PDF, XLSX, CSV, TSV, HTML, Markdown or LaTeX."
    )


def _markup_parser(text: str, suffix: str) -> Parser | None:
    if suffix in _PARSER_OF_SUFFIX:
        return _PARSER_OF_SUFFIX[suffix]
    if suffix in _DELIMITED_SUFFIXES and not (_WEB_PAGE.match(text) or text.startswith("|")):
        return None  # its cells may hold markup
    sample = text[:_SAMPLE_CHARACTERS]
    return next((parse for sign, parse in _PARSER_OF_SIGN.items() if sign.search(sample)), None)
