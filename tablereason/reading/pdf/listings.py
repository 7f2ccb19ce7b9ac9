"""Tables that show in the rhythm of their lines alone."""

from itertools import pairwise
from statistics import median, mode

from tablereason.reading.boxes import union
from tablereason.reading.pdf.phrases import TextLine
from tablereason.tables import BBox

_LONG = 20  # lines
_MIN_COLUMNS = 3
_MAX_CELL_WORDS = 3  # more, as a rule, and the columns are prose
_MAX_STRAY_LINES = 2  # with columns, outside the listing: a running head and foot


def long_listing(lines: list[TextLine]) -> BBox | None:
    """The box of a page's only table, if it is long and nearly all its rows are alike."""
    run = max(_runs(lines), key=len, default=[])
    n_outside = sum(len(line) > 1 for line in lines) - sum(len(line) > 1 for line in run)
    if len(run) < _LONG or n_outside > _MAX_STRAY_LINES:
        return None
    n_columns = mode(map(len, run))
    is_regular = sum(len(line) == n_columns for line in run) > 0.9 * len(run)
    is_unbroken = all(len(line) > 1 for line in run[2:])
    n_words = [median(p.text.count(" ") + 1 for p in line) for line in run]
    is_short = median(n_words) <= _MAX_CELL_WORDS
    return (
        _box(run) if n_columns >= _MIN_COLUMNS and is_regular and is_unbroken and is_short else None
    )


def runs_of_rows(lines: list[TextLine]) -> list[BBox]:
    return [_box(run) for run in _runs(lines) if median(map(len, run)) >= _MIN_COLUMNS]


def _runs(lines: list[TextLine]) -> list[list[TextLine]]:
    """Lines that follow each other at the page's usual pitch, without lone texts at the end."""
    steps = [b[0].y - a[0].y for a, b in pairwise(lines)]
    limit = 1.8 * median(steps or [0])
    runs = [lines[:1]]
    for line, step in zip(lines[1:], steps, strict=True):
        if step > limit:
            runs.append([])
        runs[-1].append(line)
    for run in runs:
        while run and len(run[-1]) < 2:
            run.pop()
    return [run for run in runs if run]


def _box(run: list[TextLine]) -> BBox:
    return union(phrase.bbox for line in run for phrase in line)
