"""Whether a grid is a table, or a chart, a list or a page's layout that looks like one."""

import re
from statistics import fmean, median

from tablereason.reading.vision.boxes import Box, Text
from tablereason.reading.vision.columns import by_column, is_aligned
from tablereason.reading.vision.merging import Grid
from tablereason.reading.vision.page import Page

PROSE_WIDTH = 14  # text heights

MOST_GRAPHICS = 0.15  # of the area
LEAST_ALIGNED = 0.55  # of a column's texts
LEAST_FILLED = 0.25  # of the cells
LEAST_CONFIDENCE = 0.5
LIST_MARKER = re.compile(r"\(?(\d{1,2}|[a-z]|[ivx]+)[.)]|\W|[oO]", re.I)


def looks_like_table(texts: list[Text], columns: list[float], box: Box, page: Page) -> bool:
    """What can be told before any text is read."""
    height = page.text_height
    pictured = sum(max(0, g.overlap_x(box)) * max(0, g.overlap_y(box)) for g in page.graphics)
    if len(columns) < 3 or pictured > MOST_GRAPHICS * box.width * box.height:
        return False
    stacks = [stack for stack in by_column(texts, columns, height) if stack]
    if len(stacks) < 2:
        return False
    if _has_row_lines(box, page):
        return True
    is_prose = all(median(text.width for text in stack) > PROSE_WIDTH * height for stack in stacks)
    tidy = [
        stack for stack in stacks if len(stack) > 1 and _tidiness(stack, height) >= LEAST_ALIGNED
    ]
    return not is_prose and len(tidy) >= max(2, len(stacks) / 2)


def _tidiness(stack: list[Text], height: float) -> float:
    sample = stack[:: len(stack) // 30 + 1]
    return fmean(
        is_aligned(text, [t for t in sample if t is not text], height, 0.2) for text in sample
    )


def _has_row_lines(box: Box, page: Page) -> bool:
    inside = page.edges.horizontal[box.grown(0, -page.text_height).area]
    return bool(inside.size and (inside > 0).mean(axis=1).max() > 0.8)


def reads_like_table(grid: Grid, box: Box, page: Page) -> bool:
    patches = grid.patches()
    filled = [patch for patch in patches if patch.texts]
    records = sum(
        sum(bool(patch.texts) for patch in grid.row(row)) > 1 for row in range(grid.n_rows)
    )
    is_ruled = _has_row_lines(box, page)
    if records < max(2 if is_ruled else 3, 0.4 * grid.n_rows) or len(filled) < LEAST_FILLED * len(
        patches
    ):
        return False
    if fmean(text.confidence for patch in filled for text in patch.texts) < LEAST_CONFIDENCE:
        return False
    markers = [LIST_MARKER.fullmatch(p.texts[0].text) for p in filled if p.columns == range(1)]
    return is_ruled or grid.n_cols > 2 or sum(map(bool, markers)) < 0.6 * len(markers)
