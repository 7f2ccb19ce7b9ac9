"""The lines and changes of shade between a table's rows."""

from itertools import pairwise

import cv2
import numpy as np

from tablereason.reading.vision.borders import measure
from tablereason.reading.vision.boxes import Box, Text, morph
from tablereason.reading.vision.columns import columns_of
from tablereason.reading.vision.cuts import ruled_cuts, without_false_blanks
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.rules import LINE

# In text heights.
LOWEST_ROW = 1.0
DROP = 0.25  # from a baseline to its underline
INSET = 0.3  # the borders of cells that stand apart end short of each other

SEAM = 0.2  # of the contrast of the table's other lines
STRONG_LINE = 60  # grey levels


def find_row_lines(texts: list[Text], columns: list[float], box: Box, page: Page) -> list[float]:
    height = page.text_height
    window = page.edges.horizontal[box.area]
    spans = [span for span in pairwise(round(x - box.left) for x in columns) if span[0] < span[1]]
    thickened = morph(window, cv2.MORPH_DILATE, 1, 3) > 0
    n_edged = sum(thickened[:, left:right].mean(axis=1) > 0.6 for left, right in spans)
    clear = _without_underlines(texts, columns, page)[box.area]
    is_edge = (np.count_nonzero(clear, axis=1) > 0.5 * box.width) | (n_edged > 0.6 * len(spans))
    for left, right in spans:
        if right - left > 2 * height:
            inner = clear[:, left + round(INSET * height) : right - round(INSET * height)]
            is_edge |= (inner == LINE).mean(axis=1) > 0.9
    contents = sorted(t.baseline - height / 2 for t in texts if not t.is_mark(height))
    inside = [y - box.top for y in contents]
    found = ruled_cuts(is_edge, window.sum(axis=1, dtype=int), inside, LOWEST_ROW * height)
    lines = _without_seams([box.top + y for y in found], columns, box, page)
    return without_false_blanks(lines, contents, lambda y: is_full_width(y, box, page))


def _without_underlines(texts: list[Text], columns: list[float], page: Page) -> np.ndarray:
    """The horizontal edges, less the underlines and dot leaders that run along a baseline."""
    edges, height = page.edges.horizontal, page.text_height
    along = np.zeros_like(edges)
    for text in texts:
        span = columns_of(text, columns, height)
        sides = (columns[span.start], text.top, columns[span.stop], text.baseline + DROP * height)
        along[Box(*map(round, sides)).area] = LINE
    return edges * (morph(along & edges, cv2.MORPH_DILATE, 5, 9) == 0)


def is_full_width(y: float, box: Box, page: Page) -> bool:
    reach = page.text_height / 3
    return page.edges.across(y - reach, y + reach, box.left, box.right) > 0.8


def _without_seams(lines: list[float], columns: list[float], box: Box, page: Page) -> list[float]:
    """Word processors shade a cell line by line, which leaves faint seams."""
    if not lines:
        return []
    traced, contrast = measure(lines, columns, page)
    contrasts = (traced * contrast).max(axis=1)
    usual = float(np.median(contrasts))
    return [
        y
        for y, contrast in zip(lines, contrasts, strict=True)
        if usual < STRONG_LINE or contrast > SEAM * usual or is_full_width(y, box, page)
    ]


def is_boxed(columns: list[float], box: Box, page: Page) -> bool:
    """Whether lines that no scan would lose part all the columns."""
    traced, contrast = measure(columns[1:-1], [box.top, box.bottom], page, is_vertical=True)
    return bool(traced.all() and (contrast > STRONG_LINE).all())
