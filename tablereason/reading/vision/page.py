"""Everything that can be seen on a page before any of it is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tablereason.reading.vision.boxes import Box, Text, blobs
from tablereason.reading.vision.ink import faintest_text, find_ink, strokes
from tablereason.reading.vision.phrases import find_phrases, is_monospaced
from tablereason.reading.vision.rules import Edges, add_steps, lift_lines
from tablereason.reading.vision.straighten import View
from tablereason.reading.vision.words import find_words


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

    def stroke_width(self, texts: Iterable[Box]) -> float:
        """Twice the ink's area over its outline: about 1.4 times as much in bold type."""
        area = outline = 0.0
        for text in texts:
            ink = self.ink[text.grown(1, 1).area].astype(np.float32)
            area += ink.sum()
            outline += sum(abs(np.diff(ink, axis=axis)).sum() for axis in (0, 1))
        return 2 * area / max(outline, 1)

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
    if monospaced := is_monospaced(phrases, letters, height):
        phrases = find_phrases(words, ink, edges, height, monospaced=True)
    return Page(view, ink, letters, edges, phrases, graphics, monospaced)
