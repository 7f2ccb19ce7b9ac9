"""The records of a JSON, JSONL, CSV or Parquet file, one at a time."""

import csv
import json
import re
from ast import literal_eval
from collections.abc import Iterator
from io import StringIO
from itertools import islice
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any

import ijson

from tablereason.errors import InputError, MissingExtraError

Record = dict[str, Any]

UNREADABLE = "unreadable"
"""The only field of a record that stands for a damaged one, and says what is wrong."""

_LINES_ABOVE_HEADER = 20
_PARQUET_ROWS = 16


def read_records(file: Path) -> Iterator[Record]:
    reader = _READERS.get(file.suffix.lower())
    if not reader:
        raise InputError(f"{file} is not a dataset. Give a file of type {', '.join(_READERS)}.")
    number = 0
    try:
        for number, record in enumerate(reader(file), 1):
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


def _read_json(file: Path) -> Iterator[Any]:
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


def _read_csv(file: Path) -> Iterator[Any]:
    from tablereason.reading.sheets.text_files import decode

    try:
        stream = StringIO(decode(file.read_bytes(), str(file)))
    except InputError:  # its advice is about --encoding, which is for the sources
        raise UnicodeError from None
    names, separator = _header(stream, file)
    for cells in csv.reader(stream, delimiter=separator, skipinitialspace=True, strict=True):
        if any(map(str.strip, cells)) and [*map(field_name, cells)] != names:
            yield _csv_record(names, cells)


def _header(stream: IO[str], file: Path) -> tuple[list[str], str]:
    """The first line with a column called question beside others, and its separator."""
    for line in islice(stream, _LINES_ABOVE_HEADER):
        for separator in ",;\t|":
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = [*map(field_name, cells)]
            named = [*filter(None, names)]
            if "question" in named and len(named) > 1:
                if twice := [name for name in named if named.count(name) > 1]:
                    raise InputError(f"{file} has two columns called {twice[0]}. Rename one.")
                return names, separator
    raise InputError(f"{file} has no header with the columns source and question. Add one.")


def _csv_record(names: list[str], cells: list[str]) -> Record:
    if any(map(str.strip, cells[len(names) :])):
        return {UNREADABLE: f"The row {cells} is longer than the header. Quote its separators."}
    return {name: cell.strip() for name, cell in zip(names, cells, strict=False) if name}


def _read_parquet(file: Path) -> Iterator[Any]:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise MissingExtraError("Parquet files need a package. Run: pip install pyarrow") from None
    for batch in ParquetFile(file).iter_batches(_PARQUET_ROWS):
        yield from batch.to_pylist()


_READERS = {
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), _read_json),
    **dict.fromkeys((".csv", ".tsv", ".txt"), _read_csv),  # Excel saves "Unicode Text" as .txt
    ".parquet": _read_parquet,
}
