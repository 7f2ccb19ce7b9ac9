"""Finds a page's tables.

A closed, well-filled grid of rules speaks for itself, and so does a long listing. For the rest we
ask a layout model, which costs ten times more, and only if words line up in columns.
"""

from collections.abc import Callable, Iterable

from tablereason.reading.boxes import area, grown, holds_middle, share_inside, union
from tablereason.reading.joining import CONTINUED, PageTables, place
from tablereason.reading.pdf.captions import find_title, trim
from tablereason.reading.pdf.grid import build_table
from tablereason.reading.pdf.likeness import is_plain_grid, is_plausible, suggests_table
from tablereason.reading.pdf.listings import long_listing, runs_of_rows
from tablereason.reading.pdf.page import Page, Word
from tablereason.reading.pdf.phrases import into_lines, into_phrases, wording
from tablereason.reading.pdf.rules import Rules, find_rules
from tablereason.tables import BBox, Table

Regions = Callable[[], list[BBox]]
Found = dict[BBox, Table]

_MARGIN = 0.11  # of a page's height: room for a running head or foot
_MAX_RUNNING_WORDS = 18
_MAX_PHRASES_FOR_MODEL = 1500  # its time grows with their square
_BORDER = 8  # points inside a frame that still belong to its outline
_SECTION_GAP = 30  # points between two parts of one table


def read_page(page: Page, number: int, regions: Regions) -> PageTables:
    """`regions` asks the layout model where the tables are."""
    if not page.words:
        return PageTables(number, [])
    rules = find_rules(page)
    ruled = {frame: table for frame in rules.frames if (table := _ruled_table(frame, page, rules))}
    found = {box: table for box, table in ruled.items() if is_plain_grid(table, box, page, rules)}
    doubtful = [box for box in ruled if box not in found]
    lines = into_phrases(_outside(page.words, found), Rules())
    if doubtful or suggests_table(lines, list(found)):
        is_crowded = sum(map(len, lines)) > _MAX_PHRASES_FOR_MODEL
        listing = None if doubtful else long_listing(lines)
        chosen = [listing] if listing else runs_of_rows(lines) if is_crowded else regions()
        for region in sorted(chosen, key=lambda box: box[1]):
            found |= {box: ruled[box] for box in doubtful if _overlap(box, region)}
            doubtful = [box for box in doubtful if box not in found]
            _add_region(found, region, page, rules)
    return _placed(list(found.values()), page, number)


def _ruled_table(frame: BBox, page: Page, rules: Rules) -> Table | None:
    inner = rules.within(grown(frame, -_BORDER))
    height, width = frame[3] - frame[1], frame[2] - frame[0]
    has_columns = sum(rule.end - rule.start for rule in inner.upright) > 0.5 * height > 0
    has_rows = sum(rule.end - rule.start for rule in inner.level) > 0.8 * width
    return _read(frame, page, rules) if has_columns and has_rows else None


def _add_region(found: Found, region: BBox, page: Page, rules: Rules) -> None:
    """Adds the model's table, unless ruled tables already hold its rows."""
    known = [box for box in found if _overlap(box, region)]
    lines, _ = trim(into_phrases(_outside(_words_in(region, page), known), rules), Rules())
    if known and sum(len(line) > 1 for line in lines) < len(known):
        return
    box = union([region, *known])
    # The model's box is tight around text, and may miss rows that the same rules enclose.
    frames = [f for f in rules.frames if share_inside(box, f) > 0.7 and area(f) < 1.5 * area(box)]
    box = union([box, *frames])
    table = _read(box, page, rules)
    above = next((other for other in found if _is_right_above(other, box)), None)
    if above and (table is None or _lacks_header(table)):  # the model breaks tables at sections
        whole = _read(union([above, box]), page, rules)
        if whole and whole.n_cols == found[above].n_cols:
            known, box, table = [*known, above], union([above, box]), whole
    if table:
        for replaced in known:
            found.pop(replaced, None)
        found[box] = table


def _overlap(a: BBox, b: BBox) -> bool:
    return max(share_inside(a, b), share_inside(b, a)) > 0.3


def _is_right_above(upper: BBox, lower: BBox) -> bool:
    shared = min(upper[2], lower[2]) - max(upper[0], lower[0])
    return -_BORDER < lower[1] - upper[3] < _SECTION_GAP and shared > 0.8 * (upper[2] - upper[0])


def _lacks_header(table: Table) -> bool:
    opens_section = not any(cell.text for cell in table.grid[0] if cell.col > 1)
    return not table.title and (table.header_rows == 0 or opens_section)


def _words_in(box: BBox, page: Page) -> list[Word]:
    left, top, right, bottom = box
    return [word for word in page.words if top <= word.y <= bottom and left <= word.x <= right]


def _outside(words: list[Word], boxes: Iterable[BBox]) -> list[Word]:
    for box in boxes:
        words = [word for word in words if not holds_middle(box, word.bbox)]
    return words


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
    return table if is_plausible(table) else None


def _placed(tables: list[Table], page: Page, number: int) -> PageTables:
    by_box = {table.bbox: table for table in tables if table.bbox}
    boxes = sorted(by_box, key=lambda box: (box[1], box[0]))
    found = PageTables(number, [by_box[box] for box in boxes])
    for box, table in zip(boxes, found.tables, strict=True):
        taken = [other.title for other in found.tables if other.title]
        table.title = table.title or find_title(box, page.words, boxes, taken)
        place(table, number, page.as_shown)
    if boxes:
        found.opens_page = _text_between(page, 0, boxes[0][1]) in (found.tables[0].title or "")
        found.closes_page = not _text_between(page, boxes[-1][3], page.height)
    return found


def _text_between(page: Page, top: float, bottom: float) -> str:
    """Without running heads and feet, page numbers, and remarks that a table is continued."""
    texts = []
    for line in into_lines(word for word in page.words if top < word.y < bottom):
        text = wording(line)
        is_in_margin = abs(line[0].y / page.height - 0.5) > 0.5 - _MARGIN
        is_running = is_in_margin and len(line) <= _MAX_RUNNING_WORDS and not text.endswith(":")
        if not (is_running or text.isdigit() or CONTINUED.search(text)):
            texts.append(text)
    return " ".join(texts)
