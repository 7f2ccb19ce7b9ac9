"""Makes one table of the parts that run over consecutive pages."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

from rapidfuzz.fuzz import ratio

from tablereason.reading.header_rows import names_columns
from tablereason.tables import BBox, Table

CONTINUED = re.compile(r"(?i)\W*\b(?:continued|cont['’]?d|cont\.|concluded)\W*")
_SAME_TEXT = 90  # of 100; OCR may read a repeated header a little differently
_COLUMN_DRIFT = 0.1  # of the table's width


@dataclass
class PageTables:
    """A page's tables, from the top."""

    page: int
    tables: list[Table]
    opens_page: bool = False
    """Only a running head stands above the first table."""
    closes_page: bool = False
    """Only a running foot stands below the last table."""

    def to_dict(self) -> dict[str, Any]:
        return {**vars(self), "tables": [table.to_dict() for table in self.tables]}

    @classmethod
    def from_dict(cls, record: dict[str, Any]) -> Self:
        return cls(**{**record, "tables": [Table.from_dict(table) for table in record["tables"]]})


def place(table: Table, page: int, move: Callable[[BBox], BBox]) -> Table:
    """Puts a freshly read table on its page, and its boxes into that page's units."""
    table.page, table.bbox = page, table.bbox and move(table.bbox)
    for cell in table.cells:
        cell.page, cell.bbox = page, cell.bbox and move(cell.bbox)
    return table


def join_pages(pages: Iterable[PageTables]) -> list[Table]:
    runs: list[list[Table]] = []
    before = None
    for page in pages:
        for index, table in enumerate(page.tables):
            follows = index == 0 and before and before.tables and before.page + 1 == page.page
            is_unbroken = bool(before and before.closes_page and page.opens_page)
            if follows and _continues(runs[-1][0], table, is_unbroken):
                runs[-1].append(table)
            else:
                runs.append([table])
        before = page
    return [_joined(run) if len(run) > 1 else run[0] for run in runs]


def _continues(first: Table, part: Table, is_unbroken: bool) -> bool:
    if part.n_cols != first.n_cols:
        return False
    title = part.title or ""
    says_so = bool(CONTINUED.search(title))
    # Titles must be equal: those of two tables may differ in just a year or a number.
    if not says_so and not (is_unbroken and title in ("", first.title)):
        return False
    if _repeated_rows(first, part):
        return True
    body = [[cell.text for cell in row] for row in first.grid[first.header_rows :]]
    has_own_header = names_columns([cell.text for cell in part.grid[0]], body)
    return not has_own_header and (says_so or _columns_line_up(first, part))


def _repeated_rows(first: Table, part: Table) -> int:
    """How many of the part's top rows repeat the first part's header."""
    count = 0
    for rows in zip(first.grid[: max(1, first.header_rows)], part.grid, strict=False):
        a, b = (CONTINUED.sub("", " ".join(cell.text for cell in row)).casefold() for row in rows)
        if ratio(a, b) < _SAME_TEXT or re.findall(r"\d", a) != re.findall(r"\d", b):
            break
        count += 1
    return count


def _columns_line_up(first: Table, part: Table) -> bool:
    if not (first.bbox and part.bbox):
        return False
    tolerance = _COLUMN_DRIFT * (first.bbox[2] - first.bbox[0])
    shift = part.bbox[0] - first.bbox[0]  # facing pages have different margins
    return all(
        a.bbox[0] - tolerance < b.bbox[2] - shift and b.bbox[0] - shift < a.bbox[2] + tolerance
        for a, b in zip(first.grid[-1], part.grid[0], strict=True)
        if a.bbox and b.bbox
    )


def _joined(parts: list[Table]) -> Table:
    first = parts[0]
    cells, n_rows = list(first.cells), first.n_rows
    for part in parts[1:]:
        skipped = _repeated_rows(first, part)
        for cell in part.cells:
            top, end = max(cell.row, skipped + 1), cell.row + cell.row_span
            if top < end:
                cells.append(replace(cell, row=n_rows + top - skipped, row_span=end - top))
        n_rows += part.n_rows - skipped
    cells.sort(key=lambda cell: (cell.row, cell.col))
    return replace(first, cells=cells, n_rows=n_rows)
