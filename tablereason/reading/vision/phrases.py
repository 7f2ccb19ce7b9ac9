"""Words to phrases: the runs of text that are read in one piece."""

from itertools import pairwise

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, into_lines, joined, runs
from tablereason.reading.vision.rules import Edges

# In text heights.
WIDEST_SPACE = 0.95
WIDEST_MONOSPACE = 1.6
USUAL_SPACES = (0.4, 0.8)
NEXT_LINE = 2.0
NARROW_LETTER = 0.36

FAINT_DASH = 0.2  # of the ink of the letters
FEWEST_SPACES = 6
FONT_SAMPLE = 60  # phrases


def find_phrases(
    words: list[Text], ink: np.ndarray, edges: Edges, height: float, space: float = WIDEST_SPACE
) -> list[Text]:
    """Join the words that have no more than a space between them."""
    phrases: list[list[Text]] = []
    by_band: dict[int, list[list[Text]]] = {}  # keeps the search local
    for word in sorted(words, key=lambda word: word.left):
        band = int(word.baseline / height)
        near = [phrase for b in (band - 1, band, band + 1) for phrase in by_band.get(b, [])[-3:]]
        fitting = [phrase for phrase in near if _continues(phrase, word, ink, edges, space, height)]
        if fitting:
            min(fitting, key=lambda phrase: abs(phrase[0].baseline - word.baseline)).append(word)
        else:
            phrases.append([word])
            by_band.setdefault(band, []).append(phrases[-1])
    return [joined(phrase) for phrase in phrases]


def _continues(
    phrase: list[Text], word: Text, ink: np.ndarray, edges: Edges, space: float, height: float
) -> bool:
    last = max(phrase[-3:], key=lambda other: other.right)
    size = max(height, 0.7 * min(last.height, word.height))  # headings have wider spaces
    if word.left - last.right > space * size and not _has_faint_dash(last, word, ink, height):
        return False
    body = max(phrase[-3:], key=lambda other: other.height)
    is_beside = body.overlap_y(word) >= 0.6 * min(body.height, word.height)
    if not is_beside and abs(body.baseline - word.baseline) > 0.55 * height:
        return False
    top, bottom = min(last.top, word.top), max(last.bottom, word.bottom)
    # Only a drawn line parts them: the blur of words that stand in a stack looks like an edge.
    return (
        edges.down(last.right, word.left, top - height / 4, bottom + height / 4, drawn=True) < 0.8
    )


def _has_faint_dash(left: Text, right: Text, ink: np.ndarray, height: float) -> bool:
    """In small type a dash can be too pale for the mask, and leave a gap like a gutter."""
    if right.left - left.right > WIDEST_MONOSPACE * height or left.height < 0.7 * height:
        return False
    gap = Box(
        left.right,
        round(left.baseline - 0.6 * height),
        right.left,
        round(left.baseline - 0.2 * height),
    )
    between = ink[gap.area]
    return bool(between.size and np.median(between.max(axis=0)) > FAINT_DASH * ink[left.area].max())


def has_wide_spaces(phrases: list[Text], letters: np.ndarray, height: float) -> bool:
    """Whether most spaces are wide, as in typewriting too blurred to show its single letters."""
    narrowest, usual = USUAL_SPACES
    spaces = []
    for line in into_lines(phrases, height):
        for a, b in pairwise(word for phrase in line for word in phrase.words):
            gap = Box(a.right, a.top, b.left, a.bottom)
            if narrowest * height < gap.width < WIDEST_MONOSPACE * height:
                # Unlike a gutter, a space has letters above or below it.
                above_and_below = letters[gap.grown(-1, NEXT_LINE * height).area]
                if above_and_below.any(axis=0).mean() > 0.5:
                    spaces.append(gap.width)
    return len(spaces) >= FEWEST_SPACES and bool(np.median(spaces) > usual * height)


def is_monospaced(phrases: list[Text], letters: np.ndarray, height: float) -> bool:
    """Whether the characters, even narrow ones, stand at one distance from each other."""
    distances, is_narrow = [], []
    for phrase in phrases[:: len(phrases) // FONT_SAMPLE + 1]:
        for first, second in pairwise(runs(letters[phrase.area].max(axis=0))):
            distances.append((sum(second) - sum(first)) / 2)
            is_narrow.append(
                min(first[1] - first[0], second[1] - second[0]) < NARROW_LETTER * height
            )
    if len(distances) < 20:
        return False
    relative = np.array(distances) / np.median(distances)
    if sum(is_narrow) >= 3 and np.median(relative[is_narrow]) < 0.9:
        return False
    return bool(np.mean(abs(relative - 1) < 0.15) > 0.7)
