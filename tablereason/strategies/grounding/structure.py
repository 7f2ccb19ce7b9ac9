"""Answers questions about the grid itself from the grid, with no model."""

from collections.abc import Callable
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from tablereason.question import Question, StructureTask
from tablereason.strategies.grounding import structure_requests as requests
from tablereason.strategies.grounding.agreement import plain, same_value
from tablereason.strategies.grounding.material import Material
from tablereason.tables import Cell, Table
from tablereason.tables.outline import Outline
from tablereason.tables.query import MAX_EVIDENCE_CELLS
from tablereason.tables.query_rewrite import Address

_MISREAD_SIMILARITY = 88


class Finding(NamedTuple):
    result: Any
    """As data, for programs."""
    answer: list[str]
    cells: list[Cell]


def request_in(question: Question, outlines: list[Outline]) -> StructureTask | None:
    """The structure task, if the question is one and it is clear which table it means."""
    task = question.task or (None if question.labels else requests.task_of(question.question))
    if not outlines or (len(outlines) > 1 and not question.task):
        return None
    needs: dict[Any, Callable[[str], list[Any]]] = {
        "cell_text": requests.positions_in,
        "cell_position": requests.values_in,
        "row_or_column": requests.lines_in,
    }
    return task if task not in needs or needs[task](question.question) else None


def answer(question: Question, material: Material) -> dict[str, Any]:
    task = request_in(question, material.outlines)
    assert task
    outlines = material.outlines
    place = 1 + outlines.index(max(outlines, key=lambda outline: len(outline.table.cells)))
    finding = _FINDERS[task](outlines[place - 1].table, question.question)
    addresses = [Address(place, c.row, c.col) for c in finding.cells[:MAX_EVIDENCE_CELLS]]
    return {
        "result": finding.result,
        "answer": finding.answer,
        "support": "cells" if finding.answer else "not_found",
        "evidence": [material.evidence(address).model_dump() for address in addresses],
    }


def _size(table: Table, request: str) -> Finding:
    counts = {"rows": table.n_rows, "columns": table.n_cols}
    asked = [axis for axis in counts if axis[:3] in request.casefold()]
    if len(asked) == 1:
        return Finding(counts, [str(counts[asked[0]])], [])
    return Finding(counts, [f"{count} {axis}" for axis, count in counts.items()], [])


def _cell_text(table: Table, request: str) -> Finding:
    result, cells = [], []
    for row, col in requests.positions_in(request):
        row, col = _index(row, table.n_rows), _index(col, table.n_cols)
        if 1 <= row <= table.n_rows and 1 <= col <= table.n_cols:
            cells.append(table.grid[row - 1][col - 1])
            result.append({"row": row, "col": col, "text": cells[-1].text})
    return Finding(result, [cell.text for cell in cells], cells)


def _cell_position(table: Table, request: str) -> Finding:
    found = [(text, _locate(table, text)) for text in requests.values_in(request)]
    result = [
        {"text": text, "row": cell and cell.row, "col": cell and cell.col}
        for text, cells in found
        for cell in [next(iter(cells), None)]
    ]
    cells = [cell for _, cells in found for cell in cells][:MAX_EVIDENCE_CELLS]
    return Finding(result, [f"row {cell.row}, column {cell.col}" for cell in cells], cells)


def _locate(table: Table, text: str) -> list[Cell]:
    def squeezed(text: str) -> str:
        return plain(text).replace(" ", "")

    wanted = squeezed(text)
    tests: list[Callable[[Cell], bool]] = [
        lambda cell: cell.text == text,
        lambda cell: squeezed(cell.text) == wanted,
        lambda cell: same_value(text, cell.text),
        # OCR may be a letter off, but a different digit makes a different value.
        lambda cell: (
            cell.confidence < 1
            and [*filter(str.isdigit, cell.text)] == [*filter(str.isdigit, text)]
            and fuzz.ratio(squeezed(cell.text), wanted) >= _MISREAD_SIMILARITY
        ),
    ]
    return next(filter(None, (list(filter(test, table.cells)) for test in tests)), [])


def _row_or_column(table: Table, request: str) -> Finding:
    result, cells = [], []
    for axis, index in requests.lines_in(request):
        count = table.n_rows if axis == "row" else table.n_cols
        if 1 <= (index := _index(index, count)) <= count:
            line = table.grid[index - 1] if axis == "row" else [r[index - 1] for r in table.grid]
            result.append({"axis": axis, "index": index, "cells": [cell.text for cell in line]})
            cells += line
    return Finding(result, [cell.text for cell in cells], cells)


def _merged(table: Table, request: str) -> Finding:
    cells = [cell for cell in table.cells if cell.row_span > 1 or cell.col_span > 1]
    corners = [([c.row, c.col], [c.row + c.row_span - 1, c.col + c.col_span - 1]) for c in cells]
    result = [{"top_left": first, "bottom_right": last} for first, last in corners]
    texts = ["row {}, column {} to row {}, column {}".format(*a, *b) for a, b in corners]
    return Finding(result, texts or ["no merged cells"], cells)


def _whole_table(table: Table, request: str) -> Finding:
    form = requests.format_in(request)
    text = getattr(table, f"to_{form}")()
    return Finding({"format": form, "text": text}, [text], [])


def _index(index: int, count: int) -> int:
    return count if index == -1 else index


_FINDERS: dict[StructureTask, Callable[[Table, str], Finding]] = {
    "size": _size,
    "cell_text": _cell_text,
    "cell_position": _cell_position,
    "row_or_column": _row_or_column,
    "merged": _merged,
    "table": _whole_table,
}
