"""The boundaries between a table's columns."""

from bisect import bisect
from itertools import groupby, pairwise

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, around, into_lines, joined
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
NARROWEST_COLUMN = 0.9
NARROW_GUTTER = 1.3
ALIGNED = 0.25
HALF_LINE = 1.25


def find_columns(phrases: list[Text], ruled: list[float], box: Box, page: Page) -> list[float]:
    """Boundaries from left to right, the outer two included."""
    height = page.text_height
    lines = into_lines(phrases, height)
    gaps = _gaps(lines, height)
    words: list[Interval] = [(w.left, w.right) for phrase in phrases for w in phrase.words]
    cuts = choose_cuts(gaps, words, ruled, lambda parted, crossed: parted > 0.6 * crossed)
    # One by one, the worst first, as a false cut can hide the gap that speaks for a true one.
    for cut in sorted(cuts, key=lambda cut: -sum(start < cut < end for start, end in words)):
        if cut not in ruled and _is_river(cut, cuts, lines):
            cuts.remove(cut)
    is_body_ruled = any(_ruled_share(x, box, page) > 0.4 for x in ruled)
    if is_body_ruled and 2 * len(ruled) >= len(cuts) - 1:
        # Where lines part the columns, a wide space is mostly just a wide space.
        cuts = [cut for cut in cuts if cut in ruled or _parts_most_lines(cut, ruled, lines, height)]
    return [box.left, *cuts, box.right]


def _gaps(lines: list[list[Text]], height: float) -> list[Interval]:
    """From each text to the next on its right, which beside wrapped text is half a line off."""
    baselines = [line[len(line) // 2].baseline for line in lines]
    gaps: list[Interval] = []
    for line, baseline in zip(lines, baselines, strict=True):
        first, last = (bisect(baselines, baseline + side * HALF_LINE * height) for side in (-1, 1))
        lefts = sorted(text.left for near in lines[first:last] for text in near)
        gaps += [(t.right, lefts[i]) for t in line if (i := bisect(lefts, t.right)) < len(lefts)]
    # A line without a label has a gap too. It keeps a first heading out of the labels' column.
    labels_end = float(np.percentile([line[0].right for line in lines], 25))
    gaps += [(labels_end, line[0].left) for line in lines if line[1:] and line[0].left > labels_end]
    return gaps


def ruled_boundaries(phrases: list[Text], box: Box, page: Page) -> list[float]:
    height = page.text_height
    window = page.edges.vertical[box.area]
    length, drawn = np.count_nonzero(window, axis=0), np.count_nonzero(window == LINE, axis=0)
    crossing = coverage([(p.left - box.left, p.right - box.left) for p in phrases], len(length))
    # Shaded cells leave faint seams between them, but only in every other row.
    is_edge = (length > 0.8 * box.height) | (drawn > 2 * height * np.maximum(1, crossing))
    contents = sorted(p.centre_x for p in phrases if max(p.width, p.height) > height / 2)
    inside = [x - box.left for x in contents]
    cuts = ruled_cuts(is_edge, length + 4 * drawn, inside, NARROWEST_COLUMN * height)
    found = [box.left + x for x in cuts]
    long = [x for x in found if _ruled_share(x, box, page) > 0.7]
    inner = without_false_blanks(found, contents, long.__contains__)
    before = [x for x in long if inner and x < contents[0]]
    after = [x for x in long if inner and x > contents[-1]]
    first = before[1:] if _is_empty_column(before, box, page) else []
    last = after[:1] if _is_empty_column(after, box, page) else []
    return first + inner + last


def _is_empty_column(sides: list[float], box: Box, page: Page) -> bool:
    """A frame around a table has no rows, and the bare sheet around one has more columns."""
    inside = box.grown(0, -page.text_height)
    return (
        len(sides) == 2 and page.edges.across(inside.top, inside.bottom, sides[0], sides[1]) > 0.9
    )


def _ruled_share(x: float, box: Box, page: Page) -> float:
    reach = page.text_height / 2
    return page.edges.down(x - reach, x + reach, box.top, box.bottom)


def _is_river(cut: float, cuts: list[float], lines: list[list[Text]]) -> bool:
    """Ordinary spaces that happen to line up, with hardly a wider one among them."""
    others = [other for other in cuts if other != cut]

    def count_gaps(among: list[list[Text]]) -> int:
        """One that runs across an empty cell says nothing about this cut."""
        gaps = [(a.right, b.left) for line in among for a, b in pairwise(line)]
        return len(uncut([gap for gap in gaps if gap[0] <= cut <= gap[1]], others))

    inside = sum(p.left < cut < p.right for line in lines for p in line)
    return inside > 3 * count_gaps(lines) and not count_gaps(lines[:2])


def _parts_most_lines(
    cut: float, ruled: list[float], lines: list[list[Text]], height: float
) -> bool:
    """With a wide gap, or, where it parts two headings, with any space before a column's edge."""

    def is_parted(line: list[Text]) -> bool:
        gaps = uncut([(a.right, b.left) for a, b in pairwise(line)], ruled)
        return any(start <= cut <= end for start, end in gaps)

    def starts_there(line: list[Text]) -> bool:
        return any(cut <= word.left < cut + height for text in line for word in text.words)

    is_headed = any(map(is_parted, lines[:2]))
    count = sum(is_parted(line) or (is_headed and starts_there(line)) for line in lines)
    return count >= max(3, 0.5 * len(lines))


def split_at_gutters(phrases: list[Text], boundaries: list[float], height: float) -> list[Text]:
    """Part the neighbours that a narrow gutter has let run together."""
    inner = boundaries[1:-1]
    settled: list[list[Text]] = [[] for _ in boundaries[1:]]
    for phrase in phrases:
        if (column := bisect(inner, phrase.left)) == bisect(inner, phrase.right):
            settled[column].append(phrase)
    texts: list[Text] = []
    is_heading = True  # group headings come before the first line that fills the columns
    for number, line in enumerate(into_lines(phrases, height)):
        split = [piece for phrase in line for piece in _pieces(phrase, settled, boundaries, height)]
        is_heading &= number < 2 and (len(line) == 1 or len(split) < len(inner))
        texts += line if is_heading else split
    return texts


def _pieces(
    phrase: Text, settled: list[list[Text]], boundaries: list[float], height: float
) -> list[Text]:
    groups = groupby(phrase.words, key=lambda word: bisect(boundaries[1:-1], word.centre_x))
    pieces = {column: joined(words) for column, words in groups}
    if len(pieces) == 1 or any(len(columns_of(p, boundaries, height)) > 1 for p in pieces.values()):
        return [phrase]
    spaces = [b.left - a.right for piece in pieces.values() for a, b in pairwise(piece.words)]
    gutter = min(b.left - a.right for a, b in pairwise(pieces.values()))
    if len(spaces) >= 4 and gutter < 1.3 * np.percentile(spaces, 75):  # a sentence
        return [phrase]
    is_split = all(
        _is_narrow(settled[a], settled[b], height)
        or all(is_aligned(pieces[column], settled[column], height) for column in (a, b))
        for a, b in pairwise(pieces)
    )
    return list(pieces.values()) if is_split else [phrase]


def _is_narrow(left: list[Text], right: list[Text], height: float) -> bool:
    if not (left and right):
        return True
    return around(right).left - around(left).right < NARROW_GUTTER * height


def is_aligned(text: Box, column: list[Text], height: float, share: float = 0.4) -> bool:
    """Whether this share of the column has the text's left edge, centre or right edge."""
    offsets = [
        (o.left - text.left, o.centre_x - text.centre_x, o.right - text.right) for o in column
    ]
    return bool(offsets and ((np.abs(offsets) <= ALIGNED * height).mean(axis=0) >= share).any())


def by_column(texts: list[Text], boundaries: list[float], height: float) -> list[list[Text]]:
    """The texts that lie in one column alone."""
    stacks: list[list[Text]] = [[] for _ in boundaries[1:]]
    for text in texts:
        if len(columns := columns_of(text, boundaries, height)) == 1:
            stacks[columns.start].append(text)
    return stacks


def columns_of(text: Box, boundaries: list[float], height: float) -> range:
    """The columns, from 0, that a text reaches well into."""
    slack = min(0.3 * height, text.width / 2)
    inner = boundaries[1:-1]
    return range(bisect(inner, text.left + slack), bisect(inner, text.right - slack) + 1)
