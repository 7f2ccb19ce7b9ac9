"""A mask of letters to words."""

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, Text, blobs, corners, morph, runs
from tablereason.reading.vision.rules import LINE, Edges

# In text heights.
LETTER_GAP = 0.3
ICON_HEIGHTS = (1.25, 2.2)
ICON_THICKNESS = 0.4
TALLEST_LINE = 1.9
TALLEST_TEXT = 5.0
ACCENT_GAP = 0.35
SPECK = 0.14
THICKEST_LOOP = 0.17
DEBRIS_REACH = 0.25
COMMA_GAP = 0.95

CORE = 0.6  # of the strongest ink in a shape
WAIST = 0.25  # of the usual ink in a row of pixels; two lines that touch part here
BODY = 0.45  # of the usual ink in a row of pixels; descenders have less


def find_words(
    letters: np.ndarray, ink: np.ndarray, edges: Edges, height: float
) -> tuple[list[Text], list[Box]]:
    """The words, and the shapes that are too large to be words."""
    spread = morph(letters, cv2.MORPH_CLOSE, LETTER_GAP * height + 1, 1)
    words, graphics, icons = [], [], []
    for blob in blobs(letters | (spread & (edges.vertical != LINE))):
        for box in _single_lines(blob, letters, height):
            if box.height > TALLEST_TEXT * height:
                graphics.append(box)
            elif _is_icon(box, letters, ink, height):
                icons.append(box.grown(height, 0))
            elif max(box.width, box.height) > SPECK * height and (
                not edges.is_remnant(box, height) or _is_comma(box, letters, height)
            ):
                words.append(Text(*corners([box]), _baseline(box, letters, height)))
    words = [
        w for w in words if not (any(icon.holds(w) for icon in icons) and _is_pale(w, ink, height))
    ]
    words = _attach_marks(words, height)
    return [
        word
        for word in words
        if not _is_debris(word, edges, height) or _is_comma(word, letters, height)
    ], graphics


def _is_comma(mark: Box, letters: np.ndarray, height: float) -> bool:
    """Upright, and hanging from the baseline of the words on both sides of it."""
    near = mark.grown(COMMA_GAP * height, 0)
    return mark.width <= mark.height < height / 2 and all(
        letters[Box(left, round(y - 0.3 * height), right, round(y + 1)).area].any()
        for left, right in ((near.left, mark.left), (mark.right, near.right))
        for y in (mark.top, mark.top - height / 2)
    )


def _is_debris(word: Box, edges: Edges, height: float) -> bool:
    """A mark of its own right next to a line or a fill is a ragged bit of that."""
    near = word.grown(height, DEBRIS_REACH * height)
    return word.is_mark(height) and edges.across(near.top, near.bottom, near.left, near.right) > 0.5


def _is_icon(box: Box, letters: np.ndarray, ink: np.ndarray, height: float) -> bool:
    """Taller than the text, more solid than a letter, and not in the colour of its neighbours."""
    lowest, highest = ICON_HEIGHTS
    if not lowest * height < box.height < highest * height or box.width > 2 * box.height:
        return False
    side = ICON_THICKNESS * height
    # Blur clots the mask of a % or an 8, but not the core of its strokes.
    core = letters[box.area] & (ink[box.area] > CORE * ink[box.area].max())
    is_solid = morph(core, cv2.MORPH_OPEN, side, side).any()
    return bool(is_solid) and _is_pale(box, ink, height)


def _is_pale(box: Box, ink: np.ndarray, height: float) -> bool:
    return bool(ink[box.area].max() < 0.8 * ink[box.grown(3 * height, 0).area].max())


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
    if box.is_mark(height):
        return box.centre_y + 0.35 * height  # where a dash would have it
    if box.height < 0.85 * height:
        return box.bottom
    profile = letters[box.area].sum(axis=1)
    bodies = runs(profile >= BODY * np.sort(profile)[len(profile) // 2])
    # The loop of a g has as much ink, but only for a row or two.
    ends = [end for start, end in bodies if end - start > THICKEST_LOOP * height]
    return box.top + (ends[-1] if ends else bodies[-1][1])


def _attach_marks(words: list[Text], height: float) -> list[Text]:
    """Dots, accents and punctuation become part of the word that they are closest to."""
    marks = [word for word in words if word.is_mark(height)]
    bodies = sorted((w for w in words if not w.is_mark(height)), key=lambda word: word.top)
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
