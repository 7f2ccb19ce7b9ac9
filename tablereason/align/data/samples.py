"""Every sample that one table gives."""

from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Any

from tablereason.align.data import disco, preferences, structure_tasks
from tablereason.align.data.example import Example
from tablereason.align.sharegpt import Turn, to_record
from tablereason.tables import Table

_SHORT_TASKS = {
    "size": structure_tasks.size,
    "cell_extraction": structure_tasks.cell_extraction,
    "cell_location": structure_tasks.cell_location,
    "row_column": structure_tasks.row_column,
    "merged_cells": structure_tasks.merged_cells,
}
_MAX_TURNS = 4


def samples(example: Example, image: str, random: Random) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each sample's kind and its ShareGPT record."""
    turns = [("question", turn) for turn in example.questions]
    if example.table:
        turns += _derived(_as_target(example.table), example.spans_known, random)
    for kind, turn in turns:
        yield kind, to_record([turn], image)
    short = [turn for kind, turn in turns if kind == "question" or kind in _SHORT_TASKS]
    if len(short) > 1:
        count = random.randint(2, min(len(short), _MAX_TURNS))
        yield "multi_turn", to_record(random.sample(short, count), image)
    if example.table:
        for turn, twin in preferences.pairs(_as_target(example.table), random):
            yield "preference", to_record([turn], image, rejected={"from": "gpt", "value": twin})


def _derived(table: Table, spans_known: bool, random: Random) -> Iterator[tuple[str, Turn]]:
    formats = disco.formats(spans_known)
    yield "structure", disco.structure(table, random.choice(formats), random)
    yield "global_content", disco.global_content(table, random)
    yield "local_content", disco.local_content(table, random)
    for form in formats:
        yield "recognition", disco.recognition(table, form, random)
    for kind, task in _SHORT_TASKS.items():
        if spans_known or kind != "merged_cells":
            yield kind, task(table, random)


def _as_target(table: Table) -> Table:
    """A picture does not tell a line break from wrapping, and a title is no part of the grid."""
    cells = [replace(cell, text=" ".join(cell.text.split())) for cell in table.cells]
    return replace(table, cells=cells, title=None)
