"""The boundaries between a table's rows: which lines of text are new rows, and which are wraps."""

import re
from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import NamedTuple

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, into_lines
from tablereason.reading.vision.columns import columns_of
from tablereason.reading.vision.cuts import (
    Interval,
    choose_cuts,
    coverage,
    ruled_cuts,
    uncut,
    without_false_blanks,
)
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.rules import LINE

# In text heights.
LOWEST_ROW = 1.0
INDENT = 0.5
LOOSEST_WRAP = 2.45  # from baseline to baseline
PADDING = 0.17  # the least by which rows stand further apart than wrapped lines

NUMBER = re.compile(r"[^\w(]*\(?\W*\d[\d\W]*|[-–—]+")
UNFINISHED = re.compile(r"(\w[-,/]| (and|or|of|for|to|in|the|&))$")


@dataclass(eq=False)
class Line:
    """The texts on one baseline, by column."""

    texts: dict[int, Text]
    baseline: float


def find_rows(texts: list[Text], columns: list[float], box: Box, page: Page) -> list[float]:
    """Boundaries from top to bottom, the outer two included."""
    height = page.text_height
    lines = [
        Line(
            {c: text for text in line for c in columns_of(text, columns, height)},
            median(text.baseline for text in line),
        )
        for line in into_lines(texts, height)
    ]
    ruled = _ruled_boundaries(texts, columns, box, page)
    bands: list[list[Line]] = [[] for _ in range(len(ruled) + 1)]
    for line in lines:
        bands[bisect(ruled, line.baseline - height / 2)].append(line)
    if _every_row_is_ruled(bands):
        return [box.top, *ruled, box.bottom]
    return [box.top, *_cut_by_spacing(lines, bands, ruled, columns, height), box.bottom]


def _ruled_boundaries(texts: list[Text], columns: list[float], box: Box, page: Page) -> list[float]:
    height = page.text_height
    window = page.edges.horizontal[box.area]
    is_edge = np.count_nonzero(window, axis=1) > 0.5 * box.width
    drawn = window == LINE
    for text in texts:  # a line that hugs a text is an underline
        top, left = text.top - box.top, text.left - box.left
        drawn[Box(left, top, left + text.width, top + text.height).grown(0, 0.1 * height).area] = (
            False
        )
    for left, right in pairwise(round(x - box.left) for x in columns):
        if right - left > 2 * height:
            is_edge |= drawn[:, left:right].mean(axis=1) > 0.9
    contents = sorted(t.baseline - height / 2 - box.top for t in texts if t.height > height / 2)
    found = ruled_cuts(is_edge, window.sum(axis=1, dtype=int), contents, LOWEST_ROW * height)

    def is_long(y: float) -> bool:
        y += box.top
        return page.edges.across(y - height / 3, y + height / 3, box.left, box.right) > 0.8

    return [box.top + y for y in without_false_blanks(found, contents, is_long)]


def _depth(band: list[Line]) -> int:
    """How many rows a band could hold: the lines of its first or of its typical column."""
    counts = np.bincount([column for line in band for column in line.texts])
    counts = counts[counts > 0]
    return int(min(counts[0], np.sort(counts)[(len(counts) - 1) // 2])) if len(counts) > 1 else 1


def _every_row_is_ruled(bands: list[list[Line]]) -> bool:
    body = [band for band in bands[1:] if band]
    if len(body) < 2:
        return False
    stacked = [sum(_are_records(a, b) for a, b in pairwise(band)) for band in body]
    if sum(stacked) >= max(2, 0.4 * len(body)):
        return False
    return len(body) > 3 or max(map(_depth, body)) < 3


def _are_records(upper: Line, lower: Line) -> bool:
    """Numbers do not wrap, so labelled lines with numbers over numbers are different rows."""
    shared = upper.texts.keys() & lower.texts.keys()
    numbers = sum(
        bool(NUMBER.fullmatch(upper.texts[c].text) and NUMBER.fullmatch(lower.texts[c].text))
        and (upper.texts[c].text[0] == "(" or lower.texts[c].text[0] != "(")
        for c in shared
    )
    return len(shared) > 1 and numbers >= max(1, (len(shared) - 1) / 2)


def _row_pitch(bands: list[list[Line]], height: float) -> float:
    """The distance from a row's last baseline to the next row's first."""
    pairs = [pair for band in bands for pair in pairwise(band)]
    sure = [b.baseline - a.baseline for a, b in pairs if _are_records(a, b)]
    if len(sure) >= 2:
        return median(sure)
    pitches = [b.baseline - a.baseline for a, b in pairs if b.baseline - a.baseline > 1.3 * height]
    return float(np.percentile(pitches, 80, method="higher")) if pitches else np.inf


def _cut_by_spacing(
    lines: list[Line],
    bands: list[list[Line]],
    ruled: list[float],
    columns: list[float],
    height: float,
) -> list[float]:
    row_pitch = _row_pitch(bands, height)
    header = set(bands[0]) if ruled and len(bands[0]) < max(len(lines) / 2, 3) else set()
    gaps: list[Interval] = []
    solids: list[Interval] = [
        (line.baseline - height, line.baseline) for line in lines for _ in line.texts
    ]
    for column in range(len(columns) - 1):
        stack = [line for line in lines if column in line.texts]
        habits = _habits(stack, column)
        for upper, lower in pairwise(stack):
            gap = (upper.baseline, max(upper.baseline + 2, lower.baseline - height))
            pitch = lower.baseline - upper.baseline
            if pitch > LOOSEST_WRAP * height or _starts_afresh(upper, lower, column, height):
                is_wrap = False
            elif pitch < row_pitch - PADDING * height or lower in header:
                is_wrap = lower in header or not _are_records(upper, lower)
            else:
                is_wrap = _reads_on(upper, lower, column, habits, height)
            (solids if is_wrap else gaps).append(gap)
    cuts = choose_cuts(gaps, solids, ruled, lambda parted, crossed: parted > crossed)
    # A line that shares no column with the one before it still starts a row.
    blocked = coverage(uncut(solids, cuts), int(lines[-1].baseline) + 1)
    for upper, lower in pairwise(lines):
        middle = (upper.baseline + lower.baseline - height) / 2
        is_apart = lower.baseline - upper.baseline > 0.8 * min(row_pitch, LOOSEST_WRAP * height)
        between = (upper.baseline - height / 2, lower.baseline)
        if is_apart and not blocked[int(middle)] and uncut([between], cuts):
            cuts.append(middle)
    return sorted(cuts)


def _starts_afresh(upper: Line, lower: Line, column: int, height: float) -> bool:
    first, second = upper.texts[column], lower.texts[column]
    shift = min(
        abs(first.centre_x - second.centre_x),
        abs(first.right - second.right),
        first.left - second.left,
    )
    is_outdented = column == 0 and shift > INDENT * height and not second.text[0].islower()
    return is_outdented or _heads_several(upper, lower, column)


def _heads_several(upper: Line, lower: Line, column: int) -> bool:
    """Whether one of the two texts spans several texts of the other line."""
    for wide, other in ((upper, lower), (lower, upper)):
        spanned = [c for c, text in wide.texts.items() if text is wide.texts[column]]
        if len({other.texts[c] for c in spanned if c in other.texts}) > 1:
            return True
    return False


class Habits(NamedTuple):
    """How the texts of a column are set."""

    room: int
    is_capitalised: bool


def _habits(stack: list[Line], column: int) -> Habits:
    fullest = max((len(line.texts) for line in stack), default=0)
    starts = [line.texts[column].text[0] for line in stack if len(line.texts) >= 0.75 * fullest]
    widths = [
        line.texts[column].width
        for line in stack
        if line.texts[column] is not line.texts.get(column + 1)
    ]
    return Habits(max(widths, default=0), sum(map(str.islower, starts)) < 0.6 * len(starts))


def _reads_on(upper: Line, lower: Line, column: int, habits: Habits, height: float) -> bool:
    """Where spacing says nothing: whether the lower text is the rest of the upper."""
    first, second = upper.texts[column], lower.texts[column]
    is_rest = lower.texts.keys() < upper.texts.keys() or len(lower.texts) == 1
    if _are_records(upper, lower) or first.text.endswith(":"):
        return False
    if second.text[0] == "(" and is_rest and (column > 0) != (0 in lower.texts):
        return True
    if NUMBER.fullmatch(first.text):
        return False
    if habits.is_capitalised and second.text[0].islower():
        return column == 0 or 0 not in lower.texts or lower.texts[0].text[0].islower()
    is_full = first.width + second.words[0].width + height > habits.room
    if column > 0:
        return is_full and is_rest and 0 not in lower.texts
    is_hanging = second.left - first.left > INDENT * height and len(lower.texts) == 1
    return is_full and (is_hanging or bool(UNFINISHED.search(first.text)))
