"""DiSCo's three kinds of sample, and the plain recognition that it is compared with."""

from dataclasses import replace
from random import Random

from tablereason.align.data.wording import instruction
from tablereason.align.sharegpt import Turn
from tablereason.tables import Table

PLACEHOLDER = "CELL"  # it needs escaping in none of the formats
_WRITERS = {"HTML": Table.to_html, "Markdown": Table.to_markdown, "LaTeX": Table.to_latex}


def formats(spans_known: bool) -> list[str]:
    """Markdown repeats a merged cell's text, so it is right whichever cells are merged."""
    return list(_WRITERS) if spans_known else ["Markdown"]


def structure(table: Table, form: str, random: Random) -> Turn:
    cells = [replace(cell, text=PLACEHOLDER) for cell in table.cells]
    request = instruction("structure", random, format=form, placeholder=PLACEHOLDER)
    return Turn(request, _WRITERS[form](replace(table, cells=cells, title=None)))


def recognition(table: Table, form: str, random: Random) -> Turn:
    return Turn(instruction("recognition", random, format=form), _WRITERS[form](table))


def global_content(table: Table, random: Random) -> Turn:
    lines = [f"The table has {table.n_rows} rows and {table.n_cols} columns."]
    for row in range(1, table.n_rows + 1):
        lines += [_cell_line(table, row, col) for col in range(1, table.n_cols + 1)]
    return Turn(instruction("global_content", random), "\n".join(lines))


def local_content(table: Table, random: Random) -> Turn:
    row, col = random_position(table, random)
    request = instruction("local_content", random, row=row, col=col)
    return Turn(request, _cell_line(table, row, col))


def random_position(table: Table, random: Random) -> tuple[int, int]:
    """Any position in a cell that has text."""
    cell = random.choice([cell for cell in table.cells if cell.text] or table.cells)
    return cell.row + random.randrange(cell.row_span), cell.col + random.randrange(cell.col_span)


def _cell_line(table: Table, row: int, col: int) -> str:
    return f"Row {row} Column {col}: {table.grid[row - 1][col - 1].text}".rstrip()
