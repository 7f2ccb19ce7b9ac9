"""Loose cells to a full grid."""

import re
from collections.abc import Iterable
from typing import Any

from tablereason.errors import LimitError
from tablereason.tables.table import Cell, Table

MAX_CELLS = 5_000_000
MAX_COL_SPAN = 1000  # as in the HTML standard
# A few spans or one long row must not blow a short text up into millions of empty cells.
_FREE_POSITIONS = 100_000
_POSITIONS_PER_WRITTEN_CELL = 100
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")


def check_cell_count(n_rows: int, n_cols: int, name: str = "A table") -> None:
    if n_rows * n_cols > MAX_CELLS:
        raise LimitError(f"{name} has more than {MAX_CELLS:,} cells. Split it.")


def fill_grid(cells: Iterable[Cell], n_rows: int, n_cols: int, **fields: Any) -> Table:
    """A table of cells that do not overlap, with an empty cell wherever there is none."""
    starts = {(cell.row, cell.col): cell for cell in cells}
    last_covered_row = [0] * (n_cols + 1)
    page = fields.get("page", 1)
    ordered = []
    for row in range(1, n_rows + 1):
        for col in range(1, n_cols + 1):
            if last_covered_row[col] < row:
                cell = starts.get((row, col)) or Cell(row, col, "", page=page)
                ordered.append(cell)
                bottom = row + cell.row_span - 1
                last_covered_row[col : col + cell.col_span] = [bottom] * cell.col_span
    return Table(ordered, n_rows, n_cols, **fields)


def flow_cells(rows: list[list[Cell]], **fields: Any) -> Table:
    """Gives each cell the next free position in its row, as a browser does.

    Spans are cut where they would overlap or leave the table.
    """
    last_covered_row: dict[int, int] = {}
    allowance = _FREE_POSITIONS + _POSITIONS_PER_WRITTEN_CELL * sum(map(len, rows))
    right_edges = [0] * len(rows)
    for row, cells in enumerate(rows, 1):
        col = 1
        for cell in cells:
            while last_covered_row.get(col, 0) >= row:
                col += 1
            cell.row, cell.col = row, col
            cell.row_span = max(1, min(cell.row_span, len(rows) - row + 1))
            end = col + max(1, min(cell.col_span, MAX_COL_SPAN))
            while col < end and last_covered_row.get(col, 0) < row:
                last_covered_row[col] = row + cell.row_span - 1
                col += 1
            cell.col_span = col - cell.col
            if len(rows) * (col - 1) > allowance:
                raise LimitError("A table is nearly all padding. Check its spans and row lengths.")
            for index in range(row - 1, row - 1 + cell.row_span):
                right_edges[index] = max(right_edges[index], col - 1)
    cells = [cell for cells in rows for cell in cells]
    # An oversized span means "to the edge"; it adds no columns unless every row has them.
    n_cols = max(min(right_edges), max(cell.col for cell in cells))
    for cell in cells:
        cell.col_span = min(cell.col_span, n_cols - cell.col + 1)
    check_cell_count(len(rows), n_cols)
    return fill_grid(cells, len(rows), n_cols, **fields)


def header_depth(table: Table) -> int:
    """The number of header rows that the merged cells suggest, for a source that marks none."""
    depth = 1
    for cell in table.cells:
        if cell.row > depth:
            break
        is_group = cell.text and cell.col > 1 and cell.col_span > 1
        depth = max(depth, cell.row + cell.row_span - 1, cell.row + 1 if is_group else 0)
    return depth if depth < table.n_rows else 1


def cells_by_row(table: Table) -> list[list[Cell]]:
    """The cells that start in each row."""
    rows: list[list[Cell]] = [[] for _ in range(table.n_rows)]
    for cell in table.cells:
        rows[cell.row - 1].append(cell)
    return rows


def tidy(text: str) -> str:
    """Single spaces and no blank lines, as markup is displayed."""
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def with_raised(text: str, superscript: str) -> str:
    """Keeps a footnote's number or an exponent from reading as one more digit: 12³, not 123."""
    is_ambiguous = text[-1:].isdigit() and re.match(r"[-+−]?\d", superscript)
    return text + (superscript.translate(_RAISED) if is_ambiguous else superscript)
