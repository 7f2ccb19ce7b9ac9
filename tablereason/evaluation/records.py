"""The records of a JSON, JSONL, CSV or Parquet file, one at a time."""

import csv
import json
from ast import literal_eval
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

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
        raise InputError(f"{file} is damaged ({cause}). Save or download it again.") from None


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


def _read_json(file: Path) -> Iterator[Any]:
    with file.open("rb") as stream:
        stream.seek(3 if stream.read(3) == b"\xef\xbb\xbf" else 0)
        yield from ijson.items(stream, "item", use_float=True)


def _read_jsonl(file: Path) -> Iterator[Any]:
    with file.open(encoding="utf-8-sig") as stream:
        for line in filter(str.strip, stream):
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                yield None


def _read_csv(file: Path) -> Iterator[Any]:
    """The header is the line with a column called question, whatever its case and separator."""
    with file.open(encoding="utf-8-sig", newline="") as stream:
        for line in islice(stream, _LINES_ABOVE_HEADER):
            for separator in ",;\t|":
                names = [
                    name.strip().lower()
                    for name in next(csv.reader([line], delimiter=separator), [])
                ]
                if "question" in names:
                    for cells in csv.reader(stream, delimiter=separator):
                        if any(map(str.strip, cells)):
                            yield _csv_record(names, cells)
                    return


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
    ".json": _read_json,
    ".jsonl": _read_jsonl,
    ".csv": _read_csv,
    ".tsv": _read_csv,
    ".parquet": _read_parquet,
}
