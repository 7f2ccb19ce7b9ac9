"""Finds the tables, titles and notes among a sheet's rows."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise

from tablereason.reading.header_rows import SAMPLE_ROWS, is_data, is_figure, names_columns
from tablereason.reading.sheets.document import Content
from tablereason.reading.sheets.remarks import is_note, is_value
from tablereason.tables import Table
from tablereason.tables.layout import fill_grid, header_depth

Rows = list[list[str]]
Merge = tuple[int, int, int, int]
"""The first row, first column, last row and last column, from 0."""


@dataclass
class _Block:
    rows: list[int]
    above: list[int] = field(default_factory=list)


def find_tables(rows: Rows, merges: Sequence[Merge] = ()) -> Content:
    """Blank rows and columns are dropped; they part two tables only where a new one begins."""
    width = max(map(len, rows), default=0)
    for row in rows:
        row += [""] * (width - len(row))
    tables, notes = [], []
    for left, right in _side_by_side(rows, width):
        part = rows if right - left == width else [row[left:right] for row in rows]
        own = [
            (t, first - left, b, last - left)
            for t, first, b, last in sorted(merges)
            if left <= first < right
        ]
        blocks, loose = _blocks(part)
        tables += [_table(part, block, own) for block in blocks]
        notes += [_text(part[index]) for index in loose]
    return tables, notes


def without_padding(table: Table) -> Table:
    """Drops blank rows, and makes a title of a row that only names the table."""
    grid = table.grid
    rows = [index for index, row in enumerate(grid) if any(cell.text for cell in row)]
    texts = [[cell.text for cell in grid[index]] for index in rows[:SAMPLE_ROWS]]
    title = table.title
    if len(rows) > 2 and table.n_cols > 1:
        first = grid[rows[0]]
        is_across = first[0] is first[-1] and first[0].row_span == 1
        is_lone = _filled(texts[0]) == 1 and texts[0][0] and names_columns(texts[1], texts[2:])
        if is_across or is_lone:
            title = "\n".join(filter(None, (title, grid[rows.pop(0)][0].text)))
    if len(rows) in (0, table.n_rows):
        return table
    cells = []
    for cell in table.cells:
        top, end = bisect_left(rows, cell.row - 1), bisect_left(rows, cell.row - 1 + cell.row_span)
        if top < end:
            cells.append(replace(cell, row=top + 1, row_span=end - top))
    kept = fill_grid(cells, len(rows), table.n_cols, title=title)
    if table.header_rows:
        kept.header_rows = bisect_left(rows, table.header_rows) or header_depth(kept)
    return kept


def _side_by_side(rows: Rows, width: int) -> Iterator[tuple[int, int]]:
    """A blank column parts two tables if they differ in length; else it is only a spacer."""
    used = [any(row[col] for row in rows) for col in range(width)]
    runs = [list(run) for is_used, run in groupby(range(width), used.__getitem__) if is_used]
    start = 0
    for before, after in pairwise(runs):
        if len(before) > 1 and len(after) > 1:
            left, right = (
                [index for index, row in enumerate(rows) if _filled(row[run[0] : run[-1] + 1]) > 1]
                for run in (before, after)
            )
            is_solid = len(right) > 1 and right[-1] - right[0] + 1 == len(right)
            labels = (rows[index][after[0]] for index in right[:SAMPLE_ROWS])
            if left and is_solid and left[-1] != right[-1] and not any(map(is_figure, labels)):
                yield start, after[0]
                start = after[0]
    yield start, width


def _blocks(rows: Rows) -> tuple[list[_Block], list[int]]:
    """The tables' rows, and the rows that belong to none."""
    counts = [_filled(row) for row in rows]
    runs = [
        list(run) for filled, run in groupby(range(len(rows)), lambda i: counts[i] > 0) if filled
    ]
    if max(counts, default=0) == 1:  # a list
        return [_Block([index for run in runs for index in run])], []
    blocks: list[_Block] = []
    waiting: list[int] = []
    for number, run in enumerate(runs):
        following = runs[number + 1] if number + 1 < len(runs) else []
        width = max(counts[index] for index in run[:SAMPLE_ROWS])
        is_preamble = (
            not blocks and len(run) == 1 and following and width < counts[following[0]] - 1
        )
        if is_preamble or max(counts[index] for index in run) == 1:
            is_last_value = blocks and not following and is_value(_text(rows[run[0]]))
            (blocks[-1].rows if is_last_value and not waiting else waiting).extend(run)
            continue
        if blocks and not following and _is_footer(rows, blocks[-1], run):
            waiting += run
            continue
        n_titles = _count_titles([rows[index] for index in run[:SAMPLE_ROWS]])
        block = _Block(run[n_titles:], waiting + run[:n_titles])
        if not blocks or _starts_table(rows, blocks[-1], block):
            blocks.append(block)
        else:
            repeats_header = rows[block.rows[0]] == rows[blocks[-1].rows[0]]
            blocks[-1].rows += block.above + block.rows[repeats_header:]
        waiting = []
    notes: list[int] = []
    for block in blocks:
        while len(block.rows) > 1 and counts[block.rows[-1]] == 1 and _ends_in_note(rows, block):
            notes.append(block.rows.pop())
    return blocks, sorted(notes + waiting)


def _is_footer(rows: Rows, block: _Block, run: list[int]) -> bool:
    """A line such as "Exported by", "Ann", which a blank row sets off from an unbroken table."""
    if len(run) > 1 or block.rows[-1] - block.rows[0] >= len(block.rows):
        return False
    header, *body = (rows[index] for index in block.rows[:SAMPLE_ROWS])
    row = rows[run[0]]
    return _filled(row) < _filled(header) and bool(names_columns(row, body))


def _ends_in_note(rows: Rows, block: _Block) -> bool:
    last = rows[block.rows[-1]]
    labels = [rows[index][_first_col(last)] for index in block.rows[1:-1][-SAMPLE_ROWS:]]
    return is_note(_text(last), labels)


def _count_titles(rows: Rows) -> int:
    """How many of the rows stand above the header: lone texts, and lines such as "Date:", "…"."""
    width = max(map(_filled, rows))
    if count := _count_details(rows, width):
        return count
    first_col = min(_first_col(row) for row in rows if _filled(row) > 1 or width == 1)
    for index, row in enumerate(rows[:-1]):
        start = _first_col(row)
        is_lone = _filled(row) == 1 and start <= first_col
        is_remark = _filled(row) < width and row[start].endswith(":")
        # In two columns, a lone text is the header itself if data follow it at once.
        heads_data = width == 2 and names_columns(rows[index + 1], rows[index + 2 :]) is False
        if not (is_remark or (row[start].startswith("# ") and _filled(row) < width)) and (
            not is_lone or heads_data
        ):
            return index
    return len(rows) - 1


def _count_details(rows: Rows, width: int) -> int:
    """How many rows such as "Account", "12345" stand above a wider header, titles included."""
    count = next(index for index, row in enumerate(rows) if _filled(row) == width)
    above, start = rows[:count], _first_col(rows[count])
    are_pairs = all(row[start] and not any(row[start + 2 :]) for row in above)
    are_details = are_pairs and sum(_filled(row) == 2 for row in above) > 1
    if not are_details or (count > 2 and names_columns(above[0], above[1:])):
        return 0
    return count if names_columns(rows[count], rows[count + 1 :]) else 0


def _starts_table(rows: Rows, before: _Block, block: _Block) -> bool:
    header, first = rows[before.rows[0]], rows[block.rows[0]]
    if first == header:
        return bool(block.above)
    if len(before.rows) == 1 or len(block.rows) == 1:
        return False
    earlier = [rows[index] for index in before.rows[:SAMPLE_ROWS]]
    body = [rows[index] for index in block.rows[1:SAMPLE_ROWS]]
    against_earlier, against_own = names_columns(first, earlier[1:]), names_columns(first, body)
    if against_earlier is False and not against_own:
        return False
    has_other_columns = _used_columns(earlier) != _used_columns([first, *body])
    is_unbroken = _filled(first) == len(_used_columns([first, *body]))
    is_wider_or_titled = block.above or _filled(first) > len(_used_columns(earlier))
    return bool(
        against_own
        or (against_earlier and is_unbroken)
        or (has_other_columns and is_unbroken and is_wider_or_titled)
    )


def _table(rows: Rows, block: _Block, merges: Sequence[Merge]) -> Table:
    header = rows[block.rows[0]]
    body = [index for index in block.rows[1:] if rows[index] != header]
    if names_columns(header, [rows[index] for index in body[:SAMPLE_ROWS]]):
        block.rows[1:] = body  # files that were strung together repeat their header
    own = [rows[index] for index in block.rows]
    columns = _used_columns(own)
    if len(columns) < len(own[0]):
        own = [[row[col] for col in columns] for row in own]
    table = Table.from_rows(own, title="\n".join(_text(rows[i]) for i in block.above) or None)
    start, end = (bisect_left(merges, (row,)) for row in (block.rows[0], block.rows[-1] + 1))
    if merges := merges[start:end]:
        table = _merged(table, [renumbered(merge, block.rows, columns) for merge in merges])
    depth = max(header_depth(table), 2 if _has_two_header_rows(own) else 1)
    if depth > 1 and names_columns(own[depth - 1], own[depth:]) is False:
        depth = max(cell.row_span for cell in table.cells[: table.n_cols] if cell.row == 1)
    table.header_rows = 0 if is_data(own[0], own[1:SAMPLE_ROWS]) else depth
    return table


def _has_two_header_rows(rows: Rows) -> bool:
    """Names of groups above the columns' names, or units below them."""
    if len(rows) < 4 or not names_columns(
        [text and "name" for text in rows[1]], rows[2:SAMPLE_ROWS]
    ):
        return False
    first, second = rows[:2]
    has_groups = "" in first[1:] and all(second[1:]) and names_columns(second, rows[2:SAMPLE_ROWS])
    has_units = not second[0] and all(row[0] for row in rows[2:SAMPLE_ROWS])
    return bool(has_groups or (has_units and not any(map(is_figure, second))))


def renumbered(merge: Merge, rows: list[int], columns: list[int]) -> Merge:
    """The merge in a grid that keeps only these rows and columns."""
    top, left, bottom, right = merge
    return (
        bisect_left(rows, top),
        bisect_left(columns, left),
        bisect_right(rows, bottom) - 1,
        bisect_right(columns, right) - 1,
    )


def _merged(table: Table, merges: list[Merge]) -> Table:
    taken: set[int] = set()
    for top, left, bottom, right in merges:
        covered = [
            r * table.n_cols + c for r in range(top, bottom + 1) for c in range(left, right + 1)
        ]
        if len(covered) > 1 and taken.isdisjoint(covered):
            taken.update(covered)
            cell = table.cells[covered[0]]
            cell.row_span, cell.col_span = bottom - top + 1, right - left + 1
    return fill_grid(table.cells, table.n_rows, table.n_cols, title=table.title) if taken else table


def _filled(row: list[str]) -> int:
    return len(row) - row.count("")


def _first_col(row: list[str]) -> int:
    return next(col for col, text in enumerate(row) if text)


def _used_columns(rows: Rows) -> list[int]:
    return [col for col in range(len(rows[0])) if any(row[col] for row in rows)]


def _text(row: list[str]) -> str:
    return " ".join(filter(None, row))
