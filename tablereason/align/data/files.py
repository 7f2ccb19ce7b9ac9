"""The tables of a CSV, XLSX, HTML, Markdown or LaTeX file to Examples."""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from random import Random

from tablereason.align.data.example import Example, may_hide_merges
from tablereason.align.data.wording import instruction
from tablereason.align.sharegpt import Turn
from tablereason.errors import InputError
from tablereason.evaluation.records import Record
from tablereason.tables import Table
from tablereason.tables.layout import cells_by_row

PART_ROWS = 30
MAX_PARTS = 20  # one very long table must not outweigh all the others
_WITHOUT_SPANS = {".csv", ".tsv", ".md", ".markdown"}


def examples_of(
    tables: list[Table], name: str, picture: Path | None, records: list[Record], random: Random
) -> list[Example]:
    if not tables:
        raise InputError(f"{name} holds no table.")
    questions: list[list[Turn]] = [[] for _ in tables]
    for record in records:
        number = record.get("table", 1 if len(tables) == 1 else None)
        if not isinstance(number, int) or not 1 <= number <= len(tables):
            raise InputError(f"A question about {name} needs `table`, from 1 to {len(tables)}.")
        questions[number - 1].append(_question(record, random))
    if picture and len(tables) == 1:
        is_unsure = Path(name).suffix.lower() in _WITHOUT_SPANS and may_hide_merges(tables[0])
        return [Example(name, tables[0], picture, questions[0], not is_unsure)]
    return [
        Example(f"{name}#{number}", table, None, asked)
        for number, (table, asked) in enumerate(zip(tables, questions, strict=True), 1)
    ]


def _question(record: Record, random: Random) -> Turn:
    answer = record["answer"]
    values = [str(value) for value in (answer if isinstance(answer, list) else [answer])]
    request = instruction("question", random, question=record["question"])
    return Turn(request, json.dumps({"answer": values}, ensure_ascii=False))


def in_parts(example: Example) -> list[Example]:
    """A long table as page-sized ones, unless a picture or a question needs it whole."""
    if example.picture or example.questions or not example.table:
        return [example]
    parts = islice(_parts(example.table), MAX_PARTS)
    return [Example(f"{example.name}.{n}", part) for n, part in enumerate(parts, 1)]


def _parts(table: Table) -> Iterator[Table]:
    """Runs of rows, each below the header. No cut goes through a merged cell."""
    rows, depth = cells_by_row(table), table.header_rows
    header = [cell for row in rows[:depth] for cell in row]
    if table.n_rows <= PART_ROWS + depth or any(c.row + c.row_span - 1 > depth for c in header):
        yield table
        return
    start = reach = depth
    for end in range(depth + 1, table.n_rows + 1):
        reach = max([reach, *(cell.row + cell.row_span - 1 for cell in rows[end - 1])])
        if end == table.n_rows or (end - start >= PART_ROWS and reach == end):
            body = [replace(c, row=c.row - start + depth) for row in rows[start:end] for c in row]
            yield replace(table, cells=header + body, n_rows=depth + end - start)
            start = end
