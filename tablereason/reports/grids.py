"""The grids that `grounded` works on, for setting beside the picture that they were read from."""

from typing import Any

from tablereason.reading import Document
from tablereason.strategies.grounding.material import DOUBTFUL_CONFIDENCE, Material
from tablereason.tables import Cell, Table
from tablereason.tables.layout import cells_by_row

_SHOWN_CELLS = 3000


def grids_of(document: Document, pages: list[int]) -> list[dict[str, Any]]:
    """In the order of t1, t2 and so on."""
    return [_grid(outline.table) for outline in Material.read(document, pages).outlines]


def _grid(table: Table) -> dict[str, Any]:
    rows = cells_by_row(table)[: max(1, _SHOWN_CELLS // table.n_cols)]
    shape = {name: getattr(table, name) for name in ("page", "n_rows", "n_cols", "header_rows")}
    return shape | {"rows": [[*map(_cell, row)] for row in rows]}


def _cell(cell: Cell) -> list[Any]:
    """A list, since a report holds many thousands."""
    return [
        cell.text,
        cell.col,
        cell.row_span,
        cell.col_span,
        cell.confidence < DOUBTFUL_CONFIDENCE,
    ]
