"""Where a table ends: which single lines around it are its rows, its title, or neither."""

import re
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from tablereason.reading.ocr.engines import Engine
from tablereason.reading.vision.boxes import Box, Text, around, into_bands, joined
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.recognition import read, wording
from tablereason.reading.vision.regions import is_tabular

# In text heights.
RULE_REACH = 2.2
TITLE_REACH = 4.0
WRAP_GAP = 1.0
ALIGNED = 0.3
CENTRED = 1.0
SENTENCE = 35
CAPTION_START = 12

CAPTION = re.compile(
    r"(table|tab\.|tabelle|tableau|tabla|exhibit|schedule)\s*[A-Z]?[-.]?[\dIVX]+\b", re.I
)
MOST_TITLE_LINES = 3
LOOSE_ROW = 1.3  # of the usual blank between lines


@dataclass
class Outline:
    box: Box
    phrases: list[Text]


def trim(phrases: list[Text], page: Page, engine: Engine) -> Outline:
    bands = into_bands(phrases)
    tabular = [index for index, band in enumerate(bands) if is_tabular(band)]
    # A numbered note or heading has two texts too, but both start among the labels.
    labels_end = median(min(text.right for text in bands[index]) for index in tabular)
    tabular = [i for i in tabular if max(text.left for text in bands[i]) >= labels_end]
    first, last = tabular[0], tabular[-1]
    if first < last and _is_numbered_caption(bands[first], page, engine):
        first = tabular[1]
    core = [phrase for band in bands[first : last + 1] for phrase in band]
    body = _Body(core, page)
    while first > 0 and body.starts_with(around(bands[first - 1]), around(bands[first])):
        first -= 1
    while last + 1 < len(bands) and body.ends_with(around(bands[last + 1]), around(bands[last])):
        last += 1
    if first < tabular[0] and _is_numbered_caption(bands[first], page, engine):
        first += 1
    kept = [phrase for band in bands[first : last + 1] for phrase in band]
    return Outline(_with_lines(kept, page), kept)


def _is_numbered_caption(band: list[Text], page: Page, engine: Engine) -> bool:
    if len(band) > 2:
        return False
    leftmost = min(band, key=lambda text: text.left)
    reach = leftmost.left + CAPTION_START * page.text_height
    start = leftmost
    if leftmost.words[-1].left > reach:  # reading a whole sentence takes as long as ten cells
        start = joined(word for word in leftmost.words if word.left <= reach)
    read([start], page, engine)
    return bool(CAPTION.match(start.text))


class _Body:
    """The lines that surely belong to the table."""

    def __init__(self, phrases: list[Text], page: Page) -> None:
        self.page, self.height, self.box = page, page.text_height, around(phrases)
        rows = [
            sorted(band, key=lambda t: t.left) for band in into_bands(phrases) if is_tabular(band)
        ]
        self.second_column = median(
            min(text.left for text in row if text.left >= min(t.right for t in row)) for row in rows
        )
        blanks = [around(b).top - around(a).bottom for a, b in pairwise(into_bands(phrases))]
        self.row_reach = max(RULE_REACH * self.height, LOOSE_ROW * median(blanks or [0]))
        self.label_left = median(row[0].left for row in rows)
        self.label_right = median(row[0].right for row in rows)
        left, top, bottom = self.box.left, self.box.top, self.box.bottom
        self.is_padded = page.edges.across(top, bottom, left - 0.5 * self.height, left) > 0.9

    def starts_with(self, line: Box, following: Box) -> bool:
        if self._is_framed(line):
            return True
        reach = RULE_REACH * self.height
        if self._is_ruled(line.top - reach, line.top):
            return self._is_within(line)
        if line.width > SENTENCE * self.height and line.left < self.label_right:
            return False
        is_ruled_off = self._is_ruled(line.bottom, following.top)
        if is_ruled_off and not self._is_ruled(following.top, self.box.bottom + reach):
            return self._is_within(line)  # a table's only rule is the one under its header
        if abs(line.centre_x - self.box.centre_x) < CENTRED * self.height:
            return self.is_padded and not self._has_frame(line.bottom, following.top, following)
        if is_ruled_off and self._has_frame(line.bottom, following.top, following):
            return False
        return self._is_row(line) and following.top - line.bottom < self.row_reach * (
            1 + is_ruled_off
        )

    def ends_with(self, line: Box, previous: Box) -> bool:
        if self._is_framed(line):
            return True
        if self._is_ruled(line.bottom, line.bottom + RULE_REACH * self.height):
            return self._is_within(line) and line.top - previous.bottom < 2 * self.row_reach
        is_ruled_off = self._is_ruled(previous.bottom, line.top)
        if is_ruled_off and self._has_frame(previous.bottom, line.top, previous):
            return False
        if line.top - previous.bottom < WRAP_GAP * self.height and not is_ruled_off:
            return self._is_row(line) or line.right < self.second_column
        return self._is_row(line) and line.top - previous.bottom < self.row_reach

    def _is_row(self, line: Box) -> bool:
        """Captions and notes start at the table's edge, and cells a little further in."""
        if not self._is_within(line):
            return False
        is_label = (
            min(abs(line.left - self.label_left), abs(line.right - self.label_right))
            < ALIGNED * self.height
        )
        return line.left > self.label_right or (self.is_padded and is_label)

    def _is_within(self, line: Box) -> bool:
        return line.overlap_x(self.box.grown(self.height, 0)) > 0.8 * line.width

    def _is_framed(self, line: Box) -> bool:
        return any(grid.holds(line) and grid.holds(self.box) for grid in self.page.grids)

    def _is_ruled(self, top: float, bottom: float) -> bool:
        return self.page.edges.across(top, bottom, self.box.left, self.box.right) > 0.8

    def _has_frame(self, top: int, bottom: int, row: Box) -> bool:
        """Whether vertical lines run beside the row and stop at the rule."""
        reach = RULE_REACH * self.height
        left, right = self.box.left - reach, self.box.right + reach
        return self.page.edges.down(left, right, row.top, row.bottom, drawn=True) > 0.9 and (
            self.page.edges.down(left, right, top, bottom) < 0.9
        )


def _with_lines(phrases: list[Text], page: Page) -> Box:
    """The box of the text and of the lines and fills that belong to it alone."""
    box, own = around(phrases), set(phrases)
    near = box.grown(0, RULE_REACH * page.text_height)
    foreign = [p for p in page.phrases if p not in own and p.height > page.text_height / 2]
    shapes = [
        shape
        for shape in page.shapes
        if shape.overlap_y(near) > 0
        and shape.overlap_x(box) > 0.4 * max(shape.width, box.width)
        and not any(map(shape.holds, foreign))
    ]
    return around([box.grown(1, 1), *shapes])


def find_title(box: Box, taken: set[Text], page: Page, engine: Engine) -> str | None:
    """A numbered caption, or one short line that stands alone over the table."""
    height = page.text_height
    above = [
        p for p in page.phrases if p.centre_y < box.top and p.overlap_x(box) > 0 and p not in taken
    ]
    lines: list[Text] = []
    top = box.top
    for count, band in enumerate(reversed(into_bands(above)[-MOST_TITLE_LINES:])):
        if top - around(band).bottom > (TITLE_REACH if count == 0 else 2 * WRAP_GAP) * height:
            break
        lines += band
        top = around(band).top
        if _is_numbered_caption(band, page, engine):
            read(lines, page, engine)
            return wording(lines, height)
    bands = into_bands(lines)
    if not bands or len(bands[-1]) > 1:
        return None
    nearest = bands[-1][0]
    is_alone = len(bands) == 1 or nearest.top - around(bands[-2]).bottom > WRAP_GAP * height
    read([nearest], page, engine)
    return (
        nearest.text
        if is_alone and nearest.confidence > 0.5 and not nearest.text.endswith(".")
        else None
    )
