"""Everything that can be seen on a page before any of it is read."""

from dataclasses import dataclass

import cv2
import numpy as np

from tablereason.reading.vision.boxes import Box, Text, morph
from tablereason.reading.vision.ink import faintest_text, find_ink, strokes
from tablereason.reading.vision.rules import (
    Edges,
    drawn_lines,
    find_edges,
    is_remnant,
    without_pale_lines,
)
from tablereason.reading.vision.straighten import View
from tablereason.reading.vision.words import find_words, into_phrases


@dataclass
class Page:
    view: View
    ink: np.ndarray
    """Text alone, bright on black, without lines and fills."""
    edges: Edges
    phrases: list[Text]
    graphics: list[Box]

    @property
    def text_height(self) -> float:
        return self.view.text_height


def survey(view: View) -> Page:
    height = view.text_height
    ink = find_ink(view.grey, height)
    floor = faintest_text(ink)
    ink = without_pale_lines(ink, floor, height)
    strong = strokes(ink, floor, height)
    drawn = drawn_lines(strong, height)
    off_lines = 1 - morph(drawn.horizontal | drawn.vertical, cv2.MORPH_DILATE, 3, 3)
    letters = strong & off_lines
    edges = find_edges(view.grey, letters, drawn, height)
    words, graphics = find_words(letters, height)
    words = [word for word in words if not is_remnant(word, edges, height)]
    return Page(view, ink * off_lines, edges, into_phrases(words, edges, height), graphics)
