"""The grid that every reader produces and every strategy uses."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

BBox = tuple[float, float, float, float]
"""Left, top, right, bottom: pixels in an image, points in a PDF."""


@dataclass(slots=True)
class Cell:
    """A cell at its top-left position. Pages, rows and columns count from 1."""

    row: int
    col: int
    text: str
    row_span: int = 1
    col_span: int = 1
    page: int = 1
    bbox: BBox | None = None
    confidence: float = 1.0


@dataclass
class Table:
    """Cells in reading order. Every position is covered by exactly one cell."""

    cells: list[Cell]
    n_rows: int
    n_cols: int
    header_rows: int = 1
    title: str | None = None
    page: int = 1
    bbox: BBox | None = None
    file: str | None = None

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[str]], **fields: Any) -> Self:
        """A table without merged cells; short rows are padded."""
        rows = list(rows)
        n_cols = max(map(len, rows), default=0)
        page = fields.get("page", 1)
        cells = [
            Cell(r, c + 1, row[c] if c < len(row) else "", page=page)
            for r, row in enumerate(rows, 1)
            for c in range(n_cols)
        ]
        return cls(cells, len(rows), n_cols, **fields)

    @cached_property
    def grid(self) -> list[list[Cell]]:
        """The cell at each position, indexed from 0; a merged cell is at all that it covers."""
        grid: list[list[Any]] = [[None] * self.n_cols for _ in range(self.n_rows)]
        for cell in self.cells:
            left = cell.col - 1
            for row in grid[cell.row - 1 : cell.row - 1 + cell.row_span]:
                row[left : left + cell.col_span] = [cell] * cell.col_span
        return grid

    def to_rows(self) -> list[list[str]]:
        """The texts, header rows included; a merged cell's text is repeated."""
        return [[cell.text for cell in row] for row in self.grid]
