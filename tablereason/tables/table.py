"""The grid that every reader produces and every strategy uses."""

import gc
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, cycle, repeat
from operator import attrgetter
from typing import IO, TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    from os import PathLike

    import pandas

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
    exact: str | None = None
    """The number or date that a workbook stores, where its displayed `text` does not say it."""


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
        cells = _make_cells(
            chain.from_iterable(repeat(row, n_cols) for row in range(1, len(rows) + 1)),
            cycle(range(1, n_cols + 1)),
            chain.from_iterable([*row, *[""] * (n_cols - len(row))] for row in rows),
            repeat(1),
            repeat(1),
            repeat(fields.get("page", 1)),
        )
        return cls(cells, len(rows), n_cols, **fields)

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        cells = [Cell(**_with_tuple_bbox(cell)) for cell in record["cells"]]
        return cls(**{**_with_tuple_bbox(record), "cells": cells})

    def __getstate__(self) -> dict[str, Any]:
        """Cells travel between processes as one list for each field, ten times faster."""
        columns = [list(map(attrgetter(name), self.cells)) for name in Cell.__slots__]
        return {**{k: v for k, v in vars(self).items() if k != "grid"}, "cells": columns}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, cells=_make_cells(*state["cells"]))

    @cached_property
    def grid(self) -> list[list[Cell]]:
        """The cell at each position, indexed from 0; a merged cell is at all that it covers."""
        grid: list[list[Any]] = [[None] * self.n_cols for _ in range(self.n_rows)]
        for cell in self.cells:
            left = cell.col - 1
            if cell.row_span == cell.col_span == 1:
                grid[cell.row - 1][left] = cell
                continue
            for row in grid[cell.row - 1 : cell.row - 1 + cell.row_span]:
                row[left : left + cell.col_span] = [cell] * cell.col_span
        return grid

    def to_rows(self) -> list[list[str]]:
        """The texts, header rows included; a merged cell's text is repeated."""
        return [[cell.text for cell in row] for row in self.grid]

    def column_names(self) -> list[str]:
        """Each column's header, its levels joined by " / "; empty where there is none."""
        names = []
        for col in range(self.n_cols):
            levels = (row[col].text for row in self.grid[: self.header_rows])
            names.append(" / ".join(dict.fromkeys(filter(None, levels))))
        return names

    def to_dict(self) -> dict[str, Any]:
        """Everything about the table, ready for JSON."""
        return {
            "file": self.file,
            "page": self.page,
            "bbox": self.bbox and list(self.bbox),
            "n_rows": self.n_rows,
            "n_cols": self.n_cols,
            "header_rows": self.header_rows,
            "title": self.title,
            "cells": [
                {
                    "page": cell.page,
                    "row": cell.row,
                    "col": cell.col,
                    "row_span": cell.row_span,
                    "col_span": cell.col_span,
                    "text": cell.text,
                    "bbox": cell.bbox and list(cell.bbox),
                    "confidence": cell.confidence,
                }
                for cell in self.cells
            ],
        }

    # The formats' modules import this one, so each is imported on first use.

    def to_html(self) -> str:
        from tablereason.tables.html import write_html

        return write_html(self)

    def to_markdown(self) -> str:
        """A pipe table. Markdown has no merged cells, so their text is repeated."""
        from tablereason.tables.markdown import write_markdown

        return write_markdown(self)

    def to_latex(self) -> str:
        """A `tabular`; cells merged across rows need the `multirow` package."""
        from tablereason.tables.latex import write_latex

        return write_latex(self)

    def to_csv(self) -> str:
        """The rows. An apostrophe leads any text that a spreadsheet would run as a formula."""
        from tablereason.tables.spreadsheets import write_csv

        return write_csv(self)

    def to_xlsx(self, target: "str | PathLike[str] | IO[bytes]") -> None:
        """Writes a workbook. Figures become numbers that show as written; the rest is text."""
        from tablereason.tables.spreadsheets import write_xlsx

        write_xlsx([self], target)

    def to_pandas(self) -> "pandas.DataFrame":
        """The body as strings. Several header rows become a MultiIndex."""
        from tablereason.tables.spreadsheets import to_frame

        return to_frame(self)


@contextmanager
def collector_paused() -> Iterator[None]:
    """The collector would walk a growing million cells again and again, and find no cycle."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_collecting:
            gc.enable()


@collector_paused()
def _make_cells(*columns: Iterable[Any]) -> list[Cell]:
    return list(map(Cell, *columns))


def _with_tuple_bbox(record: dict[str, Any]) -> dict[str, Any]:
    return {**record, "bbox": tuple(record["bbox"])} if record.get("bbox") else record
