"""The boundaries between a table's columns."""

from bisect import bisect
from itertools import groupby, pairwise

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, into_lines, joined, runs
from tablereason.reading.vision.cuts import Interval, choose_cuts, coverage, uncut
from tablereason.reading.vision.page import Page
from tablereason.reading.vision.words import spaces

# In text heights.
NARROWEST_COLUMN = 0.9
NARROW_GUTTER = 1.3


def find_columns(phrases: list[Text], box: Box, page: Page) -> list[float]:
    """Boundaries from left to right, the outer two included."""
    height = page.text_height
    lines = into_lines(phrases, height)
    gaps: list[Interval] = [(a.right, b.left) for line in lines for a, b in pairwise(line)]
    words: list[Interval] = [(w.left, w.right) for phrase in phrases for w in phrase.words]
    ruled = _ruled_boundaries(phrases, box, page)
    cuts = choose_cuts(gaps, words, ruled, lambda parted, crossed: parted > 0.6 * crossed)
    cuts = [cut for cut in cuts if cut in ruled or not _is_river(cut, cuts, lines, height)]
    if ruled and 2 * len(ruled) >= len(cuts) - 1:
        # Where lines part the columns, a wide space is mostly just a wide space.
        cuts = [cut for cut in cuts if cut in ruled or _parts_most_lines(cut, ruled, lines)]
    return [box.left, *cuts, box.right]


def _ruled_boundaries(phrases: list[Text], box: Box, page: Page) -> list[float]:
    height = page.text_height
    window = page.edges.vertical[box.area]
    length = window.sum(axis=0, dtype=int)
    crossing = coverage([(p.left - box.left, p.right - box.left) for p in phrases], len(length))
    is_edge = (length > 0.4 * box.height) | (
        (length > 2 * height) & (length > 2 * height * crossing)
    )
    groups: list[list[int]] = []
    for start, end in runs(is_edge):
        if (
            groups
            and start - groups[-1][1] < NARROWEST_COLUMN * height
            and not _holds_text(phrases, box.left + groups[-1][1], box.left + start)
        ):
            groups[-1][1] = end
        else:
            groups.append([start, end])
    margin = NARROWEST_COLUMN * height
    found = [
        box.left + float(np.average(np.arange(start, end) + 0.5, weights=length[start:end]))
        for start, end in groups
        if start > margin and end < box.width - margin
    ]
    # Only a full-length line makes an empty column.
    is_long = {
        x: page.edges.down(x - height / 2, x + height / 2, box.top, box.bottom) > 0.7 for x in found
    }
    kept: list[float] = []
    for x in found:
        previous = kept[-1] if kept else box.left
        if _holds_text(phrases, previous, x):
            kept.append(x)
        elif is_long[x] and is_long.get(
            previous, page.edges.down(box.left - 2, box.left + margin, box.top, box.bottom) > 0.7
        ):
            kept.append(x)
        elif kept and is_long[x]:
            kept[-1] = x
    if kept and not _holds_text(phrases, kept[-1], box.right):
        is_framed = page.edges.down(box.right - margin, box.right + 2, box.top, box.bottom) > 0.7
        if not (is_framed and is_long[kept[-1]]):
            kept.pop()
    return kept


def _holds_text(phrases: list[Text], left: float, right: float) -> bool:
    return any(left < phrase.centre_x < right for phrase in phrases)


def _is_river(cut: float, cuts: list[float], lines: list[list[Text]], height: float) -> bool:
    """Ordinary spaces that happen to line up, with hardly a wider one among them."""
    wide = sum(a.right <= cut <= b.left for line in lines for a, b in pairwise(line))
    inside = sum(p.left < cut < p.right for line in lines for p in line)
    return inside > 3 * wide and not any(a.right <= cut <= b.left for a, b in pairwise(lines[0]))


def _parts_most_lines(cut: float, ruled: list[float], lines: list[list[Text]]) -> bool:
    gaps = uncut([(a.right, b.left) for line in lines for a, b in pairwise(line)], ruled)
    return sum(start <= cut <= end for start, end in gaps) >= max(3, 0.5 * len(lines))


def split_at_gutters(phrases: list[Text], boundaries: list[float], height: float) -> list[Text]:
    """Part the neighbours that a narrow gutter has let run together; join those in one cell."""
    size = int(boundaries[-1]) + 1
    words = coverage([(w.left, w.right) for p in phrases for w in p.words], size)
    narrow = []
    for cut in boundaries[1:-1]:
        level = words[int(cut)]
        start, end = next(run for run in runs(words <= level + 1) if run[0] <= cut <= run[1])
        crossing = sum(p.left < cut < p.right for p in phrases)
        if end - start < NARROW_GUTTER * height or crossing > 2 * level + 1:
            narrow.append(cut)
    pieces = []
    for phrase in phrases:
        at = [cut for cut in narrow if any(a - 1 <= cut <= b + 1 for a, b in spaces(phrase))]
        if at and len(at) == sum(phrase.left < cut < phrase.right for cut in boundaries):
            groups = groupby(phrase.words, key=lambda word: bisect(at, word.centre_x))
            pieces += [joined(group) for _, group in groups]
        else:
            pieces.append(phrase)
    return pieces


def columns_of(text: Box, boundaries: list[float], height: float) -> range:
    """The columns, from 0, that a text reaches well into."""
    slack = min(0.3 * height, text.width / 2)
    inner = boundaries[1:-1]
    return range(bisect(inner, text.left + slack), bisect(inner, text.right - slack) + 1)
