"""The records of a JSON, JSONL, CSV, workbook or Parquet file, one at a time."""

import csv
import json
import re
from ast import literal_eval
from collections.abc import Iterator
from functools import partial
from io import StringIO
from itertools import chain, dropwhile, islice, product
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import ijson

from tablereason.errors import InputError, MissingExtraError
from tablereason.tables.spreadsheets import without_formula_guard

Record = dict[str, Any]

UNREADABLE = "unreadable"
"""The only field of a record that stands for a damaged one, and says what is wrong."""

_LINES_ABOVE_HEADER = 20
_FILE_NAME = re.compile(r"\.[A-Za-z]{2,4}$")
_PARQUET_ROWS = 16


def read_records(file: Path, encoding: str | None = None) -> Iterator[Record]:
    reader = _READERS.get(file.suffix.lower())
    if not reader:
        raise InputError(f"{file} is not a dataset. Give a file of type {', '.join(_READERS)}.")
    number = 0
    try:
        for number, record in enumerate(reader(file, encoding), 1):
            problem = f"Record {number} of {file.name} is not a JSON object. Mend or remove it."
            yield record if isinstance(record, dict) else {UNREADABLE: problem}
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{file} is not in UTF-8. Save it with that encoding.") from None
    except (ijson.JSONError, csv.Error, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"{file} is damaged after record {number} ({cause}). Mend it.") from None


def as_list(value: Any) -> list[Any]:
    """A list, a list written as text, or a single value."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        parsed = literal(value)
        value = parsed if isinstance(parsed, list) else value
    if isinstance(value, list):
        return value
    return [] if value in (None, "") else [value]


def literal(text: str) -> Any:
    """The value that the text spells in Python, or None. No code in it runs."""
    try:
        return literal_eval(text.strip())
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def field_name(text: str) -> str:
    return re.sub(r"[\s-]+", "_", text.strip().lower())


def _read_json(file: Path, _: str | None) -> Iterator[Any]:
    """One list, or an object on each line, whichever the file is called."""
    with file.open("rb") as start:
        encoding = json.detect_encoding(start.read(4))
    with file.open(encoding=encoding) as stream:
        is_list = stream.read(1024).lstrip().startswith("[")
        stream.seek(0)
        if is_list:
            as_utf8 = SimpleNamespace(read=lambda size: stream.read(size).encode())
            yield from ijson.items(as_utf8, "item", use_float=True)
            return
        for line in filter(str.strip, stream):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                yield None


def _read_csv(file: Path, encoding: str | None) -> Iterator[Record]:
    """The separator is the one that shows a header, since questions are full of commas."""
    from tablereason.reading.sheets.text_files import decode

    text = decode(file.read_bytes(), str(file), encoding)
    lines = [*islice(StringIO(text), _LINES_ABOVE_HEADER)]
    for (number, line), separator in product(enumerate(lines), ",;\t|"):
        split = partial(csv.reader, delimiter=separator, skipinitialspace=True)
        if _is_header(next(split([line]), [])):
            return _below_header(split(islice(StringIO(text), number, None), strict=True), file)
    raise _no_header(file)


def _read_workbook(file: Path, encoding: str | None) -> Iterator[Record]:
    """Every table that has such a header, on whichever sheet."""
    from tablereason.reading import read_tables

    tables = (table.to_rows() for table in read_tables(file, encoding=encoding))
    lists = [rows for table in tables if (rows := [*dropwhile(lambda r: not _is_header(r), table)])]
    if not lists:
        raise _no_header(file)
    return chain.from_iterable(_below_header(iter(rows), file) for rows in lists)


def _is_header(cells: list[str]) -> bool:
    names = {*map(field_name, cells)} - {""}
    return "question" in names and len(names) > 1


def _no_header(file: Path) -> InputError:
    return InputError(f"{file} has no header with the columns source and question. Add one.")


def _below_header(rows: Iterator[list[str]], file: Path) -> Iterator[Record]:
    names = [*map(field_name, next(rows))]
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{file} has two columns called {twice[0]}. Rename one.")
    for cells in rows:
        if any(map(str.strip, cells[len(names) :])):
            yield {UNREADABLE: f"The row {cells} is longer than the header. Quote its separators."}
        elif [*map(field_name, cells)] != names:
            texts = (without_formula_guard(cell.strip()) for cell in cells)
            record = {name: text for name, text in zip(names, texts, strict=False) if name}
            if record.get("question") or not _is_remark([*filter(None, record.values())]):
                yield record


def _is_remark(texts: list[str]) -> bool:
    """A blank row or a note, but not a file whose question was forgotten."""
    return len(texts) < 2 and not any(map(_FILE_NAME.search, texts))


def _read_parquet(file: Path, _: str | None) -> Iterator[Any]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise MissingExtraError.of_packages("A Parquet file", "pyarrow") from None
    for batch in ParquetFile(file).iter_batches(_PARQUET_ROWS):
        yield from batch.to_pylist()


_READERS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _read_json),
    **dict.fromkeys((".csv", ".tsv", ".txt"), _read_csv),  # Excel saves "Unicode Text" as .txt
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), _read_workbook),
    ".parquet": _read_parquet,
}
