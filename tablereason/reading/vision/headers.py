"""Which rows are the header, and which columns a heading covers where no line says so."""

import re
from itertools import product
from statistics import median

from tablereason.reading.vision.boxes import Box, around, into_lines, runs
from tablereason.reading.vision.columns import is_aligned
from tablereason.reading.vision.merging import Grid, Patch, are_one_text
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.rules import LINE
from tablereason.reading.vision.wrapping import is_figure

# In text heights.
CENTRED = 0.6
ROUGHLY_CENTRED = 2.0

MOST_HEADER_ROWS = 5
WIDEST_SEARCH = 20  # columns to either side
AMOUNT = re.compile(r"[$€£¥]\s?\d[\d,.]*( ?/ ?\w+| per \w+)?|\d+\.\d+|\d{1,3}(,\d{3})+")


def widen_headings(grid: Grid, page: Page) -> None:
    """Let group headings and lone lines span the empty cells that they stand over."""
    contents = [
        [t for r in range(grid.n_rows) if len((p := grid.at[r, c]).columns) == 1 for t in p.texts]
        for c in range(grid.n_cols)
    ]
    middles = {c: median(t.centre_x for t in texts) for c, texts in enumerate(contents) if texts}
    is_heading = True
    for row in range(grid.n_rows):
        filled = [patch for patch in grid.row(row) if patch.texts]
        is_heading &= row < min(MOST_HEADER_ROWS, grid.n_rows - 1) and not _holds_data(filled)
        if not (is_heading or len(filled) == 1):
            continue
        for patch in filled:
            if len(patch.rows) > 1 or len(free := _free_columns(patch, grid, page)) == len(
                patch.columns
            ):
                continue
            column = [t for t in contents[patch.columns.start] if t not in patch.texts]
            is_in_column = len(patch.columns) == 1 and is_aligned(
                around(patch.texts), column, page.text_height
            )
            span = _underlined(patch, free, middles, grid, page) if is_heading else None
            # A heading that had the room of several columns would not have been wrapped.
            is_confined = is_in_column and len(into_lines(patch.texts, page.text_height)) > 1
            if not span and (is_heading or not is_in_column) and not is_confined:
                span = _centred(
                    patch, free, contents, CENTRED if is_in_column else ROUGHLY_CENTRED, page
                )
            if not span and len(filled) == 1 and free.start == 0 and patch.columns.start == 0:
                span = free if row == 0 or len(patch.columns) > 1 else None
            if span:
                grid.merge(patch.rows, span)
        is_heading &= (
            any(not patch.texts or len(patch.columns) > 1 for patch in grid.row(row)[1:])
            or len(filled) == 1
        )


def deepen_headings(grid: Grid, header_rows: int, page: Page) -> None:
    """Beside a group heading, a column's name fills both levels, unless a line parts them."""
    height = page.text_height
    for row in range(1, header_rows):
        if not any(p.texts and 1 < len(p.columns) < grid.n_cols for p in grid.row(row - 1)):
            continue
        for column in range(grid.n_cols):
            upper, lower = grid.at[row - 1, column], grid.at[row, column]
            box = grid.box(upper)
            is_parted = (
                page.edges.across(
                    box.bottom - height / 2, box.bottom + height / 2, box.left, box.right
                )
                > 0.5
            )
            if (
                upper.texts
                and upper.columns == lower.columns
                and not is_parted
                and are_one_text(upper, lower, height)
            ):
                grid.merge(range(row - 1, row + 1), upper.columns)


def _free_columns(patch: Patch, grid: Grid, page: Page) -> range:
    """The cell's columns and the empty ones beside it, up to the nearest lines."""
    row, reach = patch.rows.start, page.text_height / 2

    def is_free(column: int, boundary: int) -> bool:
        other, x = grid.at.get((row, column)), grid.columns[boundary]
        if other is None or other.texts or len(other.rows) > 1:
            return False
        return page.edges.down(x - reach, x + reach, grid.rows[row], grid.rows[row + 1]) < 0.5

    start, stop = patch.columns.start, patch.columns.stop
    while patch.columns.start - start < WIDEST_SEARCH and is_free(start - 1, start):
        start -= 1
    while stop - patch.columns.stop < WIDEST_SEARCH and is_free(stop, stop):
        stop += 1
    return range(start, stop)


def _underlined(
    patch: Patch, free: range, middles: dict[int, float], grid: Grid, page: Page
) -> range | None:
    """The columns of a short rule below the heading. `middles` are those of their texts."""
    text, y = around(patch.texts), round(grid.rows[patch.rows.stop] + page.text_height / 2)
    for start, end in runs((page.edges.horizontal[text.bottom : y] == LINE).any(axis=0)):
        covered = [column for column, middle in middles.items() if start < middle < end]
        if (
            start < text.centre_x < end
            and 1 < len(covered) < grid.n_cols
            and set(covered) <= set(free)
        ):
            return range(
                min(covered[0], patch.columns.start), max(covered[-1] + 1, patch.columns.stop)
            )
    return None


def _centred(
    patch: Patch, free: range, contents: list[list], slack: float, page: Page
) -> range | None:
    """The widest run of columns over whose texts the heading is centred."""
    centre, height = around(patch.texts).centre_x, page.text_height
    extents: dict[int, Box] = {c: around(contents[c]) for c in free if contents[c]}
    offsets = {
        range(first, last + 1): abs((extents[first].left + extents[last].right) / 2 - centre)
        / height
        for first, last in product(extents, repeat=2)
        if first <= patch.columns.start and last >= patch.columns.stop - 1
    }
    limit = min(slack, min(offsets.values(), default=0) + CENTRED)
    best = max((span for span, offset in offsets.items() if offset < limit), key=len, default=None)
    return best if best != patch.columns else None


def _holds_data(patches: list[Patch]) -> bool:
    texts = [" ".join(t.text for t in p.texts) for p in patches if p.texts and p.columns.start > 0]
    figures = sum(map(is_figure, texts))
    return figures > 0 and 3 * figures >= len(texts)


def count_header_rows(grid: Grid) -> int:
    """0 for a list that starts with its first record."""
    labels = [" ".join(text.text for text in patch.texts) for patch in grid.row(0)]
    if grid.n_cols == 2 and all(labels) and AMOUNT.fullmatch(labels[-1]):
        return 0
    count = 1
    while count < min(MOST_HEADER_ROWS, grid.n_rows - 1) and _continues_header(count, grid):
        count += 1
    return count


def _continues_header(row: int, grid: Grid) -> bool:
    above, patches = grid.row(row - 1), grid.row(row)
    filled = [patch for patch in patches if patch.texts]
    if any(patch.rows.start < row for patch in filled):
        is_labelled = bool(patches[0].texts) and patches[0].rows.start == row
        return not (is_labelled and _holds_data(filled))
    if not filled or filled[-1].columns.start == 0:
        return False
    if len(above) == 1:  # a title row; in a list of facts, no header follows it
        return not _holds_data(filled) and (grid.n_cols > 2 or _holds_data(grid.row(row + 1)))
    for group in above:
        is_group = group.texts and group.columns.start > 0
        if is_group and sum(patch.columns.start in group.columns for patch in filled) > 1:
            return not (_holds_data(filled) and patches[0].texts)
    if _holds_data(filled):
        return False
    unnamed = sum(
        not grid.at[row - 1, patch.columns.start].texts for patch in filled if patch.columns.start
    )
    return unnamed >= max(1, len(filled) / 4) or not (
        patches[0].texts or grid.at[row + 1, 0].texts == []
    )
