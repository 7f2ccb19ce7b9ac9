"""The boundaries between a table's rows: which lines of text are new rows, and which are wraps."""

from bisect import bisect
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
from tablereason.reading.vision.wrapping import (
    Habits,
    Line,
    are_records,
    changes_weight,
    habits_of,
    heads_several,
    is_full,
    is_outdented,
    reads_on,
)

# In text heights, from baseline to baseline.
LOWEST_ROW = 1.0
TIGHTEST_WRAP = 1.2
USUAL_WRAP = 1.95
LOOSE_WRAP = 2.45
LOOSEST_WRAP = 3.0
PADDING = 0.17  # the least by which rows stand further apart than wrapped lines


class Step(NamedTuple):
    """From one text of a column to the next below it."""

    upper: Line
    lower: Line
    column: int
    habits: Habits

    @property
    def pitch(self) -> float:
        return self.lower.baseline - self.upper.baseline

    @property
    def texts(self) -> tuple[Text, Text]:
        return self.upper.texts[self.column], self.lower.texts[self.column]


def find_rows(texts: list[Text], columns: list[float], box: Box, page: Page) -> list[float]:
    """Boundaries from top to bottom, the outer two included."""
    height = page.text_height
    lines = [
        _line(line, columns, page)
        for line in into_lines(texts, height)
        if not all(text.is_mark(height) for text in line)
    ]
    ruled = _ruled_boundaries(texts, columns, box, page)
    bands: list[list[Line]] = [[] for _ in range(len(ruled) + 1)]
    for line in lines:
        bands[bisect(ruled, line.baseline - height / 2)].append(line)
    steps = _steps(lines, len(columns) - 1)
    if _every_row_is_ruled(bands):
        is_boxed = _is_boxed(columns, box, page)
        cuts = _add_missing_rules(steps, bands, ruled, is_boxed, height)
    else:
        cuts = _cut_by_spacing(steps, bands, ruled, height)
    return [box.top, *cuts, box.bottom]


def _line(texts: list[Text], columns: list[float], page: Page) -> Line:
    height = page.text_height
    is_enough = sum(text.width for text in texts if not text.is_mark(height)) > 2.5 * height
    return Line(
        {c: text for text in texts for c in columns_of(text, columns, height)},
        median(text.baseline for text in texts),
        page.stroke_width(texts) if is_enough else None,
    )


def _steps(lines: list[Line], n_columns: int) -> list[Step]:
    steps = []
    for column in range(n_columns):
        stack = [line for line in lines if column in line.texts]
        habits = habits_of(stack, column)
        steps += [Step(upper, lower, column, habits) for upper, lower in pairwise(stack)]
    return steps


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
    stacked = [sum(are_records(a, b) for a, b in pairwise(band)) for band in body]
    if sum(stacked) >= max(2, 0.4 * len(body)):
        return False
    return len(body) > 3 or max(map(_depth, body)) < 3


def _is_boxed(columns: list[float], box: Box, page: Page) -> bool:
    reach = page.text_height / 2
    return all(
        page.edges.down(x - reach, x + reach, box.top, box.bottom, drawn=True) > 0.4
        for x in columns[1:-1]
    )


def _add_missing_rules(
    steps: list[Step], bands: list[list[Line]], ruled: list[float], is_boxed: bool, height: float
) -> list[float]:
    """Stripes and filled headers leave some rows unparted, and a scan loses pale lines."""
    band_of = {line: number for number, band in enumerate(bands) for line in band}
    across = [step.pitch for step in steps if band_of[step.upper] != band_of[step.lower]]
    row_pitch = float(np.percentile(across, 15)) if across else np.inf
    apart = max(row_pitch - PADDING * height, USUAL_WRAP * height)

    def is_wrap(step: Step) -> bool:
        upper, lower = step.upper, step.lower
        if step.pitch > apart:
            return is_boxed and not are_records(upper, lower)
        is_level = step.pitch > row_pitch - PADDING * height
        return is_boxed or band_of[lower] > 0 or not (is_level and changes_weight(upper, lower))

    inside = [step for step in steps if band_of[step.upper] == band_of[step.lower]]
    wraps = list(map(is_wrap, inside))
    return _choose(inside, wraps, bands, ruled, height, fewest=2)


def _cut_by_spacing(
    steps: list[Step], bands: list[list[Line]], ruled: list[float], height: float
) -> list[float]:
    lines = [line for band in bands for line in band]
    row_pitch, leading = _row_pitch(bands, height), _leading(steps, height)
    header = set(bands[0]) if ruled and len(bands[0]) < max(len(lines) / 2, 3) else set()

    def is_wrap(step: Step) -> bool:
        upper, lower = step.upper, step.lower
        if leading and not are_records(upper, lower):
            return step.pitch < leading + PADDING * height
        if step.pitch > LOOSE_WRAP * height:
            return False
        if step.column == 0 and is_outdented(*step.texts, height):
            return False
        if lower in header:
            return True
        if step.pitch < row_pitch - PADDING * height:
            return not are_records(upper, lower)
        return not changes_weight(upper, lower) and reads_on(
            upper, lower, step.column, step.habits, height
        )

    wraps = list(map(is_wrap, steps))
    cuts = _choose(steps, wraps, bands, ruled, height, fewest=1)
    # A line that shares no column with the one before it still starts a row.
    wrapped = [_gap(step, height) for step, wrap in zip(steps, wraps, strict=True) if wrap]
    blocked = coverage(uncut(wrapped + _bodies(lines, height), cuts), int(lines[-1].baseline) + 1)
    for upper, lower in pairwise(lines):
        middle = (upper.baseline + lower.baseline - height) / 2
        is_apart = lower.baseline - upper.baseline > 0.8 * min(row_pitch, LOOSE_WRAP * height)
        between = (upper.baseline - height / 2, lower.baseline)
        if is_apart and not blocked[int(middle)] and uncut([between], cuts):
            cuts.append(middle)
    return sorted(cuts)


def _row_pitch(bands: list[list[Line]], height: float) -> float:
    """The distance from a row's last baseline to the next row's first."""
    pairs = [pair for band in bands for pair in pairwise(band)]
    sure = [b.baseline - a.baseline for a, b in pairs if are_records(a, b)]
    if len(sure) >= 2:
        return median(sure)
    pitches = [b.baseline - a.baseline for a, b in pairs if b.baseline - a.baseline > 1.3 * height]
    return float(np.percentile(pitches, 80, method="higher")) if pitches else np.inf


def _leading(steps: list[Step], height: float) -> float | None:
    """The distance between wrapped lines, if it sets them apart from rows.

    That is so if the closest lines are full, as wrapped ones must be, and many others are wider apart.
    """
    steps = [step for step in steps if step.pitch > TIGHTEST_WRAP * height]
    closest = min((step.pitch for step in steps), default=np.inf)
    tight = [step for step in steps if step.pitch < closest + PADDING * height]
    if closest > LOOSEST_WRAP * height or len(tight) > 0.8 * len(steps):
        return None
    leading = median(step.pitch for step in tight)
    wrapped = sum(
        is_full(*step.texts, step.habits, height) and not are_records(step.upper, step.lower)
        for step in tight
    )
    unclear = sum(PADDING / 2 < (step.pitch - leading) / height < 1.5 * PADDING for step in steps)
    return leading if wrapped >= 0.85 * len(tight) and unclear < 0.15 * len(steps) else None


def _choose(
    steps: list[Step],
    wraps: list[bool],
    bands: list[list[Line]],
    ruled: list[float],
    height: float,
    fewest: int,
) -> list[float]:
    """The rules, and cuts where more columns start afresh than run on, and at least `fewest`."""
    gaps: list[Interval] = []
    solids = _bodies([line for band in bands for line in band], height)
    for step, is_wrap in zip(steps, wraps, strict=True):
        in_header = step.upper in bands[0] and bool(ruled)
        if heads_several(step.upper, step.lower, step.column) and (fewest == 1 or in_header):
            gaps += [_gap(step, height)] * (3 if in_header else 1)
        elif is_wrap:
            solids.append(_gap(step, height))
        else:
            gaps += [_gap(step, height)] * (fewest if in_header else 1)
    return choose_cuts(
        gaps, solids, ruled, lambda parted, crossed: (parted > crossed) & (parted >= fewest)
    )


def _gap(step: Step, height: float) -> Interval:
    return step.upper.baseline, max(step.upper.baseline + 2, step.lower.baseline - height)


def _bodies(lines: list[Line], height: float) -> list[Interval]:
    return [(line.baseline - height, line.baseline) for line in lines for _ in line.texts]
