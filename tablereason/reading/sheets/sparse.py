"""A worksheet's filled cells, gathered row by row."""

from itertools import repeat

from tablereason.reading.sheets.blocks import Merge, find_tables, renumbered
from tablereason.reading.sheets.document import Content
from tablereason.reading.sheets.exact import Shown
from tablereason.tables.layout import check_cell_count


class SparseSheet:
    def __init__(self, file_name: str) -> None:
        self.merges: list[Merge] = []
        self._file_name = file_name
        self._rows: dict[int, dict[int, str]] = {}
        self._columns: set[int] = set()

    def add_row(self, row: int, texts: dict[int, str]) -> None:
        """The texts that are not empty, by column."""
        if texts:
            self._rows[row] = texts
            self._columns.update(texts)
            check_cell_count(len(self._rows), len(self._columns), self._file_name)

    def content(self) -> Content:
        """Shrinks each blank stretch to one row or column, so that a far-off cell costs nothing."""
        rows, columns = (
            sorted({*used, *(index + 1 for index in used)})[:-1]
            for used in (self._rows, self._columns)
        )
        grid = [list(map(self._rows.pop(row, {}).get, columns, repeat(""))) for row in rows]
        tables, notes = find_tables(grid, [renumbered(m, rows, columns) for m in self.merges])
        for table in tables:
            for cell in table.cells:
                if isinstance(cell.text, Shown):
                    cell.exact, cell.text = cell.text.exact, str(cell.text)
        return tables, notes
