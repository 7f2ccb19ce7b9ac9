"""Tells tables from prose, charts and diagrams."""

import re
from collections import Counter
from itertools import pairwise
from statistics import fmean

from tablereason.reading.boxes import grown, holds_middle, share_inside
from tablereason.reading.pdf.page import Page, Word
from tablereason.reading.pdf.phrases import TextLine
from tablereason.reading.pdf.rules import Rules
from tablereason.tables import BBox, Table

_MIN_FILLED, _WELL_FILLED = 0.3, 0.7  # of a table's cells
_PROSE_WORDS = 5  # in a phrase
_LIST_MARKER = re.compile(r"[(\[]?\w{1,2}[.)\]]|\W")
_ALIGNED = 2  # points
_INDENT = 25  # points
_NEARBY_LINES = 8
_MANY_CELLS = 3  # after a line's first


def suggests_table(lines: list[TextLine], ruled: list[BBox]) -> bool:
    """Whether phrases line up in columns that are not just columns of prose."""
    neighbours = [(a, b) for line in lines for a, b in pairwise(line)]
    gutters = Counter(round(b.left) for a, b in neighbours if _is_prose(a) and _is_prose(b))
    prose_edges = [x for x, count in gutters.items() if count > max(4, len(lines) / 8)]
    cells = [
        [
            b
            for a, b in pairwise(line)
            if not _LIST_MARKER.fullmatch(a.text)
            and not any(a.right < x + 1 and x - 1 < b.left < x + _INDENT for x in prose_edges)
        ]
        for line in lines
    ]
    if any(min(len(a), len(b)) >= _MANY_CELLS for a, b in pairwise(cells)):
        return True  # a header and a single row need not be aligned alike
    n_aligned = 0
    for index, phrases in enumerate(cells):
        above = [phrase for line in cells[max(0, index - _NEARBY_LINES) : index] for phrase in line]
        for phrase in phrases:
            if any(holds_middle(grown(box, 2 * phrase.size), phrase.bbox) for box in ruled):
                return True  # a header or a total outside the rules
            n_aligned += any(_are_aligned(phrase, other) for other in above)
    return n_aligned >= 2


def _is_prose(phrase: Word) -> bool:
    return phrase.text.count(" ") + 1 >= _PROSE_WORDS


def _are_aligned(a: Word, b: Word) -> bool:
    return min(abs(a.left - b.left), abs(a.x - b.x), abs(a.right - b.right)) < _ALIGNED


def is_plausible(table: Table) -> bool:
    filled = Counter(cell.row for cell in table.cells if cell.text)
    n_full_rows = sum(count > 1 for count in filled.values())
    has_size = table.n_cols > 1 and table.n_rows > 1 and filled.total() > 2
    return has_size and _filled_share(table) >= _MIN_FILLED and n_full_rows >= table.n_rows / 4


def is_plain_grid(table: Table, box: BBox, page: Page, rules: Rules) -> bool:
    """Charts have rules too, but short ones, with little text between and curves across them."""
    width, row_height = box[2] - box[0], (box[3] - box[1]) / table.n_rows
    lengths = [rule.end - rule.start for rule in rules.within(box).level]
    is_ruled_across = sum(n for n in lengths if n > 0.7 * width) > 0.6 * sum(lengths)
    has_curves = any(
        share_inside(curve, box) > 0.5 > share_inside(box, curve)
        and max(curve[2] - curve[0], curve[3] - curve[1]) > min(row_height, 20)
        for curve in page.graphics.curves
    )
    is_page_layout = table.n_rows < 3 and max(len(cell.text) for cell in table.cells) > 600
    is_filled = _filled_share(table) >= _WELL_FILLED
    return is_ruled_across and is_filled and not has_curves and not is_page_layout


def is_pictured_table(table: Table) -> bool:
    """Most pictures in a PDF are charts, so what is found in one must be dense and legible."""
    if table.n_rows < 3 or not is_plausible(table):
        return False
    confidence = fmean(cell.confidence for cell in table.cells if cell.text)
    filled = sum(bool(cell.text) for cell in table.cells) / (table.n_rows * table.n_cols)
    return filled >= _WELL_FILLED and confidence > 0.9


def _filled_share(table: Table) -> float:
    return fmean(bool(cell.text) for cell in table.cells)
