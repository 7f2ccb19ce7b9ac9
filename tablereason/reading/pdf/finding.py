"""Finds a page's tables. Closed grids of rules speak for themselves; for the rest we ask a layout
model, which costs some twenty times more, and only if words line up in columns.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import pairwise

from tablereason.reading.boxes import area, grown, holds_middle, share_inside, union
from tablereason.reading.joining import CONTINUED, PageTables, place
from tablereason.reading.pdf.captions import title_above, trim
from tablereason.reading.pdf.grid import build_table
from tablereason.reading.pdf.page import Page, Word
from tablereason.reading.pdf.phrases import TextLine, into_lines, into_phrases, wording
from tablereason.reading.pdf.rules import Rules, find_rules
from tablereason.tables import BBox, Table

Regions = Callable[[], list[tuple[BBox, str]]]

_MARGIN = 0.11  # of a page's height: room for a running head or foot
_MIN_FILLED = 0.3  # of a table's cells
_PROSE_WORDS = 6  # in a phrase
_MARKER = re.compile(r"[(\[]?\w{1,2}[.)\]]|\W")  # of an item in a list


def read_page(page: Page, number: int, regions: Regions) -> PageTables:
    if not page.words:
        return PageTables(number, [])
    rules = find_rules(page)
    tables = [t for frame in rules.frames if (t := _ruled_table(frame, page, rules))]
    boxes = [table.bbox for table in tables if table.bbox]
    loose = [word for word in page.words if not any(holds_middle(b, word.bbox) for b in boxes)]
    if _suggests_table(into_phrases(loose, Rules()), boxes):
        for box, kind in regions():
            if kind == "table":
                tables = _with_region(tables, box, page, rules)
    return _placed(tables, page, number)


def _ruled_table(frame: BBox, page: Page, rules: Rules) -> Table | None:
    inner = rules.within(grown(frame, -8))
    height, width = frame[3] - frame[1], frame[2] - frame[0]
    is_parted = sum(rule.end - rule.start for rule in inner.upright) > 0.5 * height > 0
    if not is_parted or sum(rule.end - rule.start for rule in inner.level) < 0.8 * width:
        return None
    table = _read(frame, page, rules)
    if table and table.n_rows < 3 and max(len(cell.text) for cell in table.cells) > 600:
        return None  # panels of a page's layout
    return table


def _suggests_table(lines: list[TextLine], ruled: list[BBox]) -> bool:
    """Whether phrases line up in columns that are not just columns of prose."""
    edges: Counter[tuple[int, int]] = Counter()
    for line in lines:
        pairs = [
            (a, b)
            for a, b in pairwise(line)
            if min(_length(a), _length(b)) < _PROSE_WORDS and not _MARKER.fullmatch(a.text)
        ]
        if pairs and any(
            holds_middle(grown(box, 2 * line[0].size), b.bbox) for box in ruled for _, b in pairs
        ):
            return True  # a header or a total outside the rules
        for _, phrase in pairs:
            edges.update(enumerate(round(x / 4) for x in (phrase.left, phrase.x, phrase.right)))
    n_aligned = sum(count for count in edges.values() if count > 1)
    return max(edges.values(), default=0) >= 3 or n_aligned >= 6


def _length(phrase: Word) -> int:
    return phrase.text.count(" ") + 1


def _with_region(tables: list[Table], box: BBox, page: Page, rules: Rules) -> list[Table]:
    """Adds the model's table, unless ruled tables already hold its rows."""
    overlapping = [
        t
        for t in tables
        if t.bbox and max(share_inside(t.bbox, box), share_inside(box, t.bbox)) > 0.3
    ]
    known = [table.bbox for table in overlapping if table.bbox]
    new_words = [
        word for word in _words_in(box, page) if not any(holds_middle(b, word.bbox) for b in known)
    ]
    lines, _ = trim(into_phrases(new_words, rules), Rules())
    n_new = sum(len(line) > 1 for line in lines)
    if known and (n_new < 1 or (len(known) > 1 and n_new < len(known))):
        return tables
    table = _read(_with_rules(union([box, *known]), rules), page, rules)
    return [t for t in tables if t not in overlapping] + [table] if table else tables


def _with_rules(box: BBox, rules: Rules) -> BBox:
    """The model's box is tight around text, and may miss rows that the same rules enclose."""
    frames = [f for f in rules.frames if share_inside(box, f) > 0.7 and area(f) < 1.5 * area(box)]
    return union([box, *frames])


def _words_in(box: BBox, page: Page) -> list[Word]:
    return [word for word in page.words if holds_middle(box, word.bbox)]


def _read(box: BBox, page: Page, rules: Rules) -> Table | None:
    rules = rules.within(box)
    all_lines = into_phrases(_words_in(box, page), rules)
    lines, title = trim(all_lines, rules)
    if len(lines) < 2:
        return None
    top = box[1] if lines[0] is all_lines[0] else lines[0][0].top
    bottom = box[3] if lines[-1] is all_lines[-1] else lines[-1][0].bottom
    table = build_table(lines, rules, (box[0], top, box[2], bottom))
    table.title = title
    return table if _is_plausible(table, page) else None


def _is_plausible(table: Table, page: Page) -> bool:
    """Charts and diagrams have rules too, but few filled rows, and curves across their cells."""
    filled = [cell for cell in table.cells if cell.text]
    n_full_rows = sum(count > 1 for count in Counter(cell.row for cell in filled).values())
    if table.n_cols < 2 or table.n_rows < 2 or len(filled) < _MIN_FILLED * len(table.cells):
        return False
    box = table.bbox or (0, 0, 0, 0)
    height = (box[3] - box[1]) / table.n_rows
    curves = [
        c for c in page.graphics.curves if share_inside(c, box) > 0.9 and share_inside(box, c) < 0.9
    ]
    has_plot = any(c[2] - c[0] > 2 * height and c[3] - c[1] > 1.5 * height for c in curves)
    return n_full_rows >= max(1, table.n_rows / 4) and len(filled) > 2 and not has_plot


def _placed(tables: list[Table], page: Page, number: int) -> PageTables:
    boxed = sorted(
        ((t.bbox, t) for t in tables if t.bbox), key=lambda pair: (pair[0][1], pair[0][0])
    )
    found = PageTables(number, [table for _, table in boxed])
    if not boxed:
        return found
    boxes = [box for box, _ in boxed]
    body = [word for word in page.words if _MARGIN < word.y / page.height < 1 - _MARGIN]
    for box, table in boxed:
        table.title = table.title or title_above(box, page.words, boxes)
        place(table, number, page.as_shown)
    above, below = (
        [text for line in into_lines(words) if not CONTINUED.search(text := wording(line))]
        for words in (
            [w for w in body if w.y < boxes[0][1]],
            [w for w in body if w.y > boxes[-1][3]],
        )
    )
    found.opens_page = " ".join(above) in (found.tables[0].title or "")
    found.closes_page = not below
    return found
