"""The boundaries between a table's rows: which lines of text are new rows, and which are wraps."""

from bisect import bisect
from itertools import pairwise
from statistics import fmean, median
from typing import NamedTuple

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, into_lines
from tablereason.reading.vision.columns import columns_of
from tablereason.reading.vision.cuts import (
    Interval,
    choose_cuts,
    coverage,
    uncut,
)
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.row_lines import find_row_lines, is_boxed, is_full_width
from tablereason.reading.vision.wrapping import (
    Habits,
    Line,
    are_entries,
    are_records,
    changes_weight,
    habits_of,
    heads_several,
    is_bolder,
    is_full,
    is_outdented,
    is_ruled_off,
    reads_on,
    starts_figures,
)

# In text heights, from baseline to baseline.
TIGHTEST_WRAP = 1.2
USUAL_WRAP = 1.95
LOOSE_WRAP = 2.45
LOOSEST_WRAP = 3.0
PADDING = 0.17  # the least by which rows stand further apart than wrapped lines

JITTER = 1.4  # pixels of the original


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
        Line(
            {c: text for text in line for c in columns_of(text, columns, height)},
            median(text.baseline for text in line),
        )
        for line in into_lines(texts, height)
        if not all(text.is_mark(height) for text in line)
    ]
    ruled = find_row_lines(texts, columns, box, page)
    bands: list[list[Line]] = [[] for _ in range(len(ruled) + 1)]
    for line in lines:
        bands[bisect(ruled, line.baseline - height / 2)].append(line)
    steps = _steps(lines, len(columns) - 1, height)
    if _every_row_is_ruled(bands):
        cuts = _add_missing_rules(steps, bands, ruled, is_boxed(columns, box, page), page)
    else:
        cuts = _cut_by_spacing(steps, bands, ruled, _header(lines, ruled, box, page), page)
    return [box.top, *cuts, box.bottom]


def _steps(lines: list[Line], n_columns: int, height: float) -> list[Step]:
    steps = []
    for column in range(n_columns):
        stack = [line for line in lines if column in line.texts]
        habits = habits_of(stack, column, height)
        steps += [Step(upper, lower, column, habits) for upper, lower in pairwise(stack)]
    return steps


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
    entries = sum(are_entries(a, b) for band in body if len(band) > 3 for a, b in pairwise(band))
    if entries > sum(map(len, body)) / 2:
        return False
    return len(body) > 3 or max(map(_depth, body)) < 3


def _add_missing_rules(
    steps: list[Step], bands: list[list[Line]], ruled: list[float], boxed: bool, page: Page
) -> list[float]:
    """Stripes and filled headers leave some rows unparted, and a scan loses pale lines."""
    height = page.text_height
    band_of = {line: number for number, band in enumerate(bands) for line in band}
    across = [step.pitch for step in steps if band_of[step.upper] != band_of[step.lower]]
    row_pitch = float(np.percentile(across, 15)) if across else np.inf
    apart = max(row_pitch - PADDING * height, USUAL_WRAP * height)

    def is_wrap(step: Step) -> bool:
        upper, lower = step.upper, step.lower
        if step.pitch > apart:
            return boxed and not are_records(upper, lower)
        if boxed:
            return True
        if are_records(upper, lower) and 0 in upper.texts.keys() & lower.texts:
            return False
        is_level, in_header = step.pitch > row_pitch - PADDING * height, band_of[lower] == 0
        if starts_figures(upper, lower):
            return not (is_level or (in_header and is_bolder(upper, lower, page)))
        return not (in_header and is_level and changes_weight(*step.texts, page))

    inside = [step for step in steps if band_of[step.upper] == band_of[step.lower]]
    wraps = list(map(is_wrap, inside))
    return _choose(inside, wraps, bands, ruled, height, fewest=2)


def _header(lines: list[Line], ruled: list[float], box: Box, page: Page) -> set[Line]:
    """The few lines above the first rule that runs all the way, or else above the first."""
    for y in [*(y for y in ruled if is_full_width(y, box, page))][:1] + ruled[:1]:
        above = [line for line in lines if line.baseline - page.text_height / 2 < y]
        n_records = sum(are_records(a, b) for a, b in pairwise(above))
        if len(above) < max(len(lines) / 2, 3) and n_records < 2:
            return set(above)
    return set()


def _cut_by_spacing(
    steps: list[Step], bands: list[list[Line]], ruled: list[float], header: set[Line], page: Page
) -> list[float]:
    height = page.text_height
    lines = [line for band in bands for line in band]
    row_pitch, loosest = _row_pitch(bands, height), _loosest_wrap(steps, height)
    # In a small picture, rows of one height differ by a whole pixel.
    padding = max(PADDING * height, JITTER * page.view.grain)
    tight = (TIGHTEST_WRAP * height, row_pitch - padding - PADDING * height)
    wraps_are_tight = sum(tight[0] < s.pitch < tight[1] for s in steps if s.lower not in header) > 1

    def is_wrap(step: Step) -> bool:
        upper, lower = step.upper, step.lower
        is_mid_sentence = step.habits.is_capitalised and step.texts[1].text[0].islower()
        if not is_mid_sentence and lower not in header and changes_weight(*step.texts, page):
            return False
        if step.column > 0 and starts_figures(upper, lower):
            is_loose = step.pitch > USUAL_WRAP * height and lower not in header
            if is_loose or is_bolder(upper, lower, page) or is_ruled_off(*step.texts, page):
                return False
        if loosest and not are_records(upper, lower):
            if is_mid_sentence or lower in header:
                return step.pitch < loosest + PADDING * height
            opens_columns = len(lower.texts) > 3 * len(upper.texts)
            return step.pitch < loosest - opens_columns * PADDING * height / 2
        if step.pitch > LOOSE_WRAP * height:
            return False
        if step.column == 0 and is_outdented(*step.texts, step.habits, height):
            return False
        if lower in header:
            return True
        if step.pitch < row_pitch - padding:
            return not are_records(upper, lower)
        if wraps_are_tight and not is_mid_sentence:
            return False
        return reads_on(upper, lower, step.column, step.habits, height)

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


def _loosest_wrap(steps: list[Step], height: float) -> float | None:
    """The pitch that parts wrapped lines from rows, if there clearly is one.

    That is so if the closest lines are full, as wrapped ones must be, and many are wider apart.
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
    if wrapped < 0.85 * len(tight) or unclear >= 0.15 * len(steps):
        return None
    wider = [step.pitch for step in steps if step.pitch >= closest + PADDING * height]
    return min((leading + float(np.percentile(wider, 25))) / 2, leading + 1.5 * PADDING * height)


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
    under_headings = []
    for step, is_wrap in zip(steps, wraps, strict=True):
        gap, in_header = _gap(step, height), bool(ruled) and step.lower in bands[0]
        is_heading = heads_several(step.upper, step.lower, step.column)
        if is_heading and (in_header or fewest > 1):
            under_headings.append(gap)
        elif is_wrap and not is_heading:
            solids.append(gap)
        else:
            gaps += [gap] * (fewest if in_header else 1)
    cuts = list(ruled)
    while under_headings := uncut(under_headings, cuts):
        cuts.append(fmean(min(under_headings, key=lambda gap: gap[1] - gap[0])))
    return choose_cuts(
        gaps, solids, cuts, lambda parted, crossed: (parted > crossed) & (parted >= fewest)
    )


def _gap(step: Step, height: float) -> Interval:
    return step.upper.baseline, max(step.upper.baseline + 2, step.lower.baseline - height)


def _bodies(lines: list[Line], height: float) -> list[Interval]:
    return [(line.baseline - height, line.baseline) for line in lines for _ in line.texts]
