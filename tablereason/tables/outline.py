"""What a table's rows and columns mean: headers, sections, data, totals and value types."""

from bisect import bisect_left
from functools import cached_property
from itertools import pairwise

from tablereason.tables.columns import Column, Value, read_column
from tablereason.tables.numbers import YEAR, decimal_mark_of, parse_number
from tablereason.tables.table import Cell, Table, collector_paused
from tablereason.tables.totals import find_totals

_MAX_HEADER_ROWS = 5
_SAMPLE_ROWS = 500


class Outline:
    """Rows and columns count from 1, as in the Table."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.header_rows = _header_depth(table)
        headers = _headers(table, self.header_rows)
        self.rows: list[int] = []
        """The rows that hold data or totals."""
        self.headings: list[int] = []
        """The rows that only name the section below them, or hold a note."""
        has_periods = sum(bool(YEAR.search(header)) for header in headers) > 1
        self.is_cross_table = self.header_rows > 1 or has_periods
        """Whether its columns are periods or groups, as in accounts and statistics."""
        self.holds_records = table.bbox is None and not self.is_cross_table
        """Whether it is a data file, whose rows repeat their labels, and not a table for print."""
        self._sort_rows()
        self.cols = range(1, table.n_cols + 1)
        body = [table.grid[row - 1] for row in self.rows]
        self._cells = [[row[col - 1] for row in body] for col in self.cols]
        sample = (cell.text for row in self.rows[:_SAMPLE_ROWS] for cell in table.grid[row - 1])
        mark = decimal_mark_of(sample)
        self.columns: list[Column] = [
            read_column(col, header, self._own_texts(col), mark)
            for col, header in enumerate(headers, 1)
        ]

    @classmethod
    def of(cls, table: Table) -> "Outline":
        """Made once per table."""
        if "_outline" not in vars(table):
            with collector_paused():
                vars(table)["_outline"] = cls(table)
        return vars(table)["_outline"]

    @cached_property
    def totals(self) -> dict[int, bool]:
        """The rows that sum up others, and for each whether its figures bear that out."""
        amounts = [c for c in self.columns if c.kind == "number" and not self.holds_years(c)]
        labels = [c.col for c in self.columns if c.kind == "text" or c.col == 1][:3]

        def labels_of(row: int) -> list[str]:
            cells = self.table.grid[row - 1]
            texts = [cells[col - 1].text for col in labels]
            # A total's label may stand right beside its figures.
            return texts if any(texts) else [c.text for c in cells if not parse_number(c.text)]

        found = find_totals(
            [labels_of(row) for row in self.rows],
            [self.values(column.col) for column in amounts],
        )
        return {self.rows[index]: is_proven for index, is_proven in found.items()}

    @cached_property
    def carried(self) -> dict[int, Cell]:
        """By row, the first column's cell above, where each group's name is written only once."""
        grid, rows = self.table.grid, self.rows
        if len(self.columns) < 3 or "number" in (self.columns[0].kind, self.columns[1].kind):
            return {}
        rows = [row for row in rows if row not in self.totals]
        names = [grid[row - 1][0].text for row in rows if grid[row - 1][0].text]
        blank = [row for row in rows if not grid[row - 1][0].text]
        is_grouped = rows and rows[0] not in blank[:1] and len(set(names)) == len(names)
        if (
            not is_grouped
            or len(blank) < len(rows) / 4
            or not all(grid[r - 1][1].text for r in blank)
        ):
            return {}
        carried, name = {}, grid[rows[0] - 1][0]
        for row in rows:
            carried[row] = name = grid[row - 1][0] if grid[row - 1][0].text else name
        return carried

    @cached_property
    def data_rows(self) -> list[int]:
        return [row for row in self.rows if row not in self.totals]

    @cached_property
    def label_columns(self) -> list[int]:
        """The columns that say what a row is about."""
        texts = [c.col for c in self.columns if c.kind != "number" or self.holds_years(c)]
        first = texts[0] if texts else 1
        leading = [col for n, col in enumerate(texts[:2]) if col == first + n]
        distinct = len({self.text(row, first) for row in self.rows[:_SAMPLE_ROWS]})
        is_enough = distinct >= 0.9 * min(len(self.rows), _SAMPLE_ROWS)
        return [first] if is_enough or not leading else leading

    def cell(self, row: int, col: int) -> Cell:
        carried = self.carried.get(row) if col == 1 else None
        return carried or self.table.grid[row - 1][col - 1]

    def text(self, row: int, col: int) -> str:
        return self.cell(row, col).text

    def value(self, row: int, col: int) -> Value:
        column = self.columns[col - 1]
        # Numbers bypass `carried`, which depends on the totals, which are found from numbers.
        cell = self.table.grid[row - 1][col - 1] if column.kind == "number" else self.cell(row, col)
        return column.value(cell.text if column.kind == "text" else cell.exact or cell.text)

    def texts(self, col: int) -> list[str]:
        """`text` for each of `rows`."""
        if col == 1 and self.carried:
            return [self.text(row, col) for row in self.rows]
        return [cell.text for cell in self._cells[col - 1]]

    def values(self, col: int) -> list[Value]:
        """`value` for each of `rows`."""
        column = self.columns[col - 1]
        if column.kind == "number":
            return [column.values.get(cell.exact or cell.text) for cell in self._cells[col - 1]]
        if column.kind == "text":
            return [text or None for text in self.texts(col)]
        return [self.value(row, col) for row in self.rows]

    def has_merged_numbers(self, col: int) -> bool:
        is_numbers = self.columns[col - 1].kind == "number"
        return is_numbers and any(cell.row_span > 1 for cell in self._cells[col - 1])

    def section(self, row: int) -> str:
        above = bisect_left(self.headings, row)
        if not above or row > self._section_ends.get(heading := self.headings[above - 1], row):
            return ""
        return self._heading_text(heading)

    @cached_property
    def _section_ends(self) -> dict[int, int]:
        """A row such as "Total current assets" closes the section "Current assets:"."""
        ends: dict[int, int] = {}
        for row in sorted(self.totals):
            if above := bisect_left(self.headings, row):
                heading = self.headings[above - 1]
                name = self._heading_text(heading).casefold().strip(": ")
                if self.table.grid[row - 1][0].text.casefold().strip(": ").endswith(name):
                    ends.setdefault(heading, row)
        return ends

    def label(self, row: int) -> str:
        """The row's path, such as "Europe / France"."""
        if row <= self.header_rows:
            return ""
        parts = [self.section(row), *(self.text(row, col) for col in self.label_columns)]
        return " / ".join(dict.fromkeys(filter(None, parts)))

    def holds_years(self, column: Column) -> bool:
        return column.kind == "number" and all(map(YEAR.match, column.values))

    def _heading_text(self, row: int) -> str:
        return next(cell.text for cell in self.table.grid[row - 1] if cell.text)

    def _own_texts(self, col: int) -> list[str]:
        """Without cells that only reach in from the left, such as a total's label."""
        return [cell.exact or cell.text for cell in self._cells[col - 1] if cell.col == col]

    def _sort_rows(self) -> None:
        grid, width = self.table.grid, self.table.n_cols
        header = [[cell.text for cell in row] for row in grid[: self.header_rows]]
        # In a printed table of figures a lone label is a heading; in a data file it is a record.
        body = grid[self.header_rows :]
        is_for_print = self.table.bbox is not None or self.header_rows > 1
        opens_with_one = self.is_cross_table and body and _lone_cell(body[0])
        is_statement = (is_for_print or opens_with_one) and _holds_figures(body)
        for number, row in enumerate(body, self.header_rows + 1):
            texts = [cell.text for cell in row]
            if not any(texts) or (width > 1 and texts in header):
                continue
            only = _lone_cell(row)
            if only and (only.col_span > 1 or only.text.endswith(":") or is_statement):
                self.headings.append(number)
            else:
                self.rows.append(number)


def _lone_cell(row: list[Cell]) -> Cell | None:
    filled = [cell for cell in row if cell.text]
    return filled[0] if filled and filled[0] is filled[-1] and len(row) > 1 else None


def _holds_figures(rows: list[list[Cell]]) -> bool:
    texts = [cell.text for row in rows[:_SAMPLE_ROWS] for cell in row[1:] if cell.text]
    return sum(parse_number(text) is not None for text in texts) > 0.6 * len(texts)


def _headers(table: Table, depth: int) -> list[str]:
    rows = [[cell.text for cell in row] for row in table.grid[:depth]]
    for above, row in pairwise(rows):
        # "Year ended June 30" is over all the years, wherever it happens to stand.
        if len(texts := set(above[1:]) - {""}) == 1 and all(map(YEAR.search, row[1:])):
            above[1:] = [*texts] * len(row[1:])
    return Table.from_rows(rows or [[""] * table.n_cols], header_rows=depth).column_names()


def _header_depth(table: Table) -> int:
    """Readers go by looks; in a table of figures, the rows before the first figure count too."""
    depth = table.header_rows
    nearby = table.grid[max(depth - 1, 0) : _SAMPLE_ROWS]
    is_heading = [_lone_cell(row) is row[0] for row in nearby]
    if depth > 1 and is_heading[0] and any(is_heading[1:-1]):
        return depth - 1  # the first section's heading only looks like a part of the header
    if table.bbox is None or not _holds_figures(table.grid[depth:]):
        return depth
    while depth < min(_MAX_HEADER_ROWS, table.n_rows - 1):
        first, *rest = table.grid[depth]
        texts = [cell.text for cell in rest if cell.text and cell is not first]
        has_figure = any(parse_number(t) and not YEAR.match(t) for t in texts)
        if not texts or has_figure or (first.text and not any(map(YEAR.search, texts))):
            break
        depth += 1
    return depth
