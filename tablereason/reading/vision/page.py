"""Everything that can be seen on a page before any of it is read."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, Text, blobs, morph
from tablereason.reading.vision.ink import faintest_text, find_ink, strokes
from tablereason.reading.vision.phrases import (
    WIDEST_MONOSPACE,
    find_phrases,
    has_wide_spaces,
    is_monospaced,
)
from tablereason.reading.vision.rules import Edges, add_steps, lift_lines
from tablereason.reading.vision.straighten import View
from tablereason.reading.vision.words import find_words

CUT_OFF = 0.8  # text heights
SMUDGE = 35  # grey levels
HALO = 0.028  # ink two pixels from a letter, against that in it


@dataclass
class Page:
    view: View
    ink: np.ndarray
    """Text alone, bright on black, without lines and fills."""
    letters: np.ndarray
    """The mask of the text."""
    edges: Edges
    phrases: list[Text]
    graphics: list[Box]
    is_monospaced: bool

    @cached_property
    def shapes(self) -> list[Box]:
        """The boxes of connected lines and fills."""
        return blobs(self.edges.horizontal | self.edges.vertical)

    @cached_property
    def grids(self) -> list[Box]:
        """The shapes that are a closed frame with a line across it and one down it."""
        return [shape for shape in self.shapes if _is_grid(shape, self.edges, self.text_height)]

    @cached_property
    def background(self) -> np.ndarray:
        """The mask of the pixels that are clear of text."""
        return 1 - morph(self.letters, cv2.MORPH_DILATE, 5, 5)

    @cached_property
    def is_blurred(self) -> bool:
        near, far = (morph(self.letters, cv2.MORPH_DILATE, side, side) for side in (3, 5))
        return cv2.mean(self.ink, far - near)[0] > HALO * cv2.mean(self.ink, self.letters)[0]

    def is_blank(self, box: Box) -> bool:
        inside = self.view.grey[box.grown(-self.text_height / 2, -self.text_height / 2).area]
        side = round(self.text_height / 2)
        return not inside.size or int(np.ptp(cv2.blur(inside, (side, side)))) < SMUDGE

    def stroke_width(self, text: Box) -> float:
        """Twice the ink's area over its outline: about 1.4 times as much in bold type."""
        ink = self.ink[text.grown(1, 1).area].astype(np.float32)
        outline = sum(abs(np.diff(ink, axis=axis)).sum() for axis in (0, 1))
        return float(2 * ink.sum() / max(outline, 1))

    @property
    def text_height(self) -> float:
        return self.view.text_height


def survey(view: View) -> Page:
    height = view.text_height
    ink = find_ink(view.grey, height)
    floor = faintest_text(ink)
    ink, lines = lift_lines(ink, floor, height)
    letters = strokes(ink, floor, height)
    edges = add_steps(lines, view.grey, letters, height)
    words, graphics = find_words(letters, ink, edges, height)
    phrases = find_phrases(words, ink, edges, height)
    monospaced = is_monospaced(phrases, letters, height)
    if monospaced or has_wide_spaces(phrases, letters, height):
        phrases = find_phrases(words, ink, edges, height, WIDEST_MONOSPACE)
    phrases = _without_cut_off(phrases, len(ink), height)
    return Page(view, ink, letters, edges, phrases, graphics, monospaced)


def _is_grid(shape: Box, edges: Edges, height: float) -> bool:
    inside = shape.grown(-height, -height)
    if min(inside.width, inside.height) < 2 * height:
        return False
    sides = ((shape.left, inside.left), (inside.right, shape.right))
    return bool(
        all(edges.down(*side, inside.top, inside.bottom) > 0.9 for side in sides)
        and (edges.horizontal[inside.area] > 0).mean(axis=1).max() > 0.9
        and (edges.vertical[inside.area] > 0).mean(axis=0).max() > 0.5
    )


def _without_cut_off(phrases: list[Text], page_height: int, height: float) -> list[Text]:
    """A crop often keeps a strip of the line above or below."""
    at_top = [phrase for phrase in phrases if phrase.top <= 1]
    at_bottom = [phrase for phrase in phrases if phrase.bottom >= page_height - 1]
    strips = [
        line
        for line in (at_top, at_bottom)
        if all(p.baseline - p.top < CUT_OFF * height for p in line)
    ]
    return [phrase for phrase in phrases if not any(phrase in strip for strip in strips)]
