"""A mask of letters to words, and words to phrases."""

from itertools import pairwise

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, Text, blobs, corners, joined, morph
from tablereason.reading.vision.rules import Edges

# In text heights.
LETTER_GAP = 0.3
WORD_GAP = 0.95
TALLEST_LINE = 1.9
TALLEST_TEXT = 5.0
MARK = 0.5  # dots, dashes, commas and accents are lower than this
ACCENT_GAP = 0.35
SPECK = 0.14

WAIST = 0.25  # of the usual ink in a row of pixels; two lines that touch part here
BODY = 0.45  # of the usual ink in a row of pixels; descenders have less


def find_words(letters: np.ndarray, height: float) -> tuple[list[Text], list[Box]]:
    """The words, and the shapes that are too large to be words."""
    words, graphics = [], []
    for blob in blobs(morph(letters, cv2.MORPH_CLOSE, LETTER_GAP * height + 1, 1)):
        for box in _single_lines(blob, letters, height):
            if box.height > TALLEST_TEXT * height:
                graphics.append(box)
            elif max(box.width, box.height) > SPECK * height:
                baseline = _baseline(box, letters, height)
                words.append(Text(box.left, box.top, box.right, box.bottom, baseline))
    return _attach_marks(words, height), graphics


def _single_lines(box: Box, letters: np.ndarray, height: float) -> list[Box]:
    if not TALLEST_LINE * height < box.height < 3 * TALLEST_TEXT * height:
        return [box]
    profile = letters[box.area].sum(axis=1)
    margin = round(0.7 * height)
    waist = margin + int(profile[margin:-margin].argmin())
    if profile[waist] > WAIST * min(profile[:waist].max(), profile[waist:].max()):
        return [box]
    lines = []
    for top, bottom in ((box.top, box.top + waist), (box.top + waist + 1, box.bottom)):
        x, y, width, tall = cv2.boundingRect(letters[top:bottom, box.left : box.right])
        half = Box(box.left + x, top + y, box.left + x + width, top + y + tall)
        lines += _single_lines(half, letters, height)
    return lines


def _baseline(box: Box, letters: np.ndarray, height: float) -> float:
    if box.height < MARK * height:
        return box.centre_y + 0.35 * height  # where a dash would have it
    if box.height < 0.85 * height:
        return box.bottom
    profile = letters[box.area].sum(axis=1).tolist()
    level = BODY * sorted(profile)[len(profile) // 2]
    return box.top + 1 + max(y for y, ink in enumerate(profile) if ink >= level)


def _attach_marks(words: list[Text], height: float) -> list[Text]:
    """Dots, accents and punctuation become part of the word that they are closest to."""
    marks = [word for word in words if word.height < MARK * height]
    bodies = sorted((w for w in words if w.height >= MARK * height), key=lambda word: word.top)
    if not bodies:
        return marks
    lefts, tops, rights, bottoms = np.array([corners([body]) for body in bodies]).T
    alone = []
    for mark in marks:
        near = slice(
            *np.searchsorted(tops, (mark.top - TALLEST_TEXT * height, mark.bottom + height))
        )
        gap_x = np.maximum(lefts[near] - mark.right, mark.left - rights[near]).clip(0)
        gap_y = np.maximum(tops[near] - mark.bottom, mark.top - bottoms[near]).clip(0)
        distance = np.maximum(gap_x, gap_y) + 0.1 * gap_y
        if distance.size and distance.min() <= ACCENT_GAP * height:
            body = bodies[near.start + int(distance.argmin())]
            if mark.width < 2 * height:  # a longer one is an underline
                body.left, body.top, body.right, body.bottom = corners([body, mark])
        else:
            alone.append(mark)
    return bodies + alone


def into_phrases(words: list[Text], edges: Edges, height: float) -> list[Text]:
    """Join words that have no more than a space between them."""
    phrases: list[list[Text]] = []
    open_at: dict[int, list[list[Text]]] = {}  # by band of the page, to keep the search local
    for word in sorted(words, key=lambda word: word.left):
        band = int(word.baseline / height)
        near = [p for b in (band - 1, band, band + 1) for p in open_at.get(b, [])[-3:]]
        fitting = [phrase for phrase in near if _continues(phrase, word, edges, height)]
        if fitting:
            min(fitting, key=lambda p: abs(p[0].baseline - word.baseline)).append(word)
        else:
            phrases.append([word])
            open_at.setdefault(band, []).append(phrases[-1])
    return [joined(phrase) for phrase in phrases]


def _continues(phrase: list[Text], word: Text, edges: Edges, height: float) -> bool:
    last = max(phrase[-3:], key=lambda other: other.right)
    size = max(height, 0.75 * min(last.height, word.height))
    if word.left - last.right > WORD_GAP * size:
        return False
    body = max(phrase[-3:], key=lambda other: other.height)
    if body.overlap_y(word) < 0.5 * min(body.height, word.height) and (
        abs(body.baseline - word.baseline) > 0.55 * height
    ):
        return False
    return not is_parted(last, word, edges)


def is_parted(left: Text, right: Text, edges: Edges) -> bool:
    """Whether a vertical edge runs between two neighbours."""
    top, bottom = min(left.top, right.top), max(left.bottom, right.bottom)
    return edges.down(left.right, right.left, top, bottom) > 0.8


def spaces(phrase: Text) -> list[tuple[int, int]]:
    return [(a.right, b.left) for a, b in pairwise(phrase.words) if a.right < b.left]
