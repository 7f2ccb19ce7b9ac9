"""Spaces that the recogniser passes over or imagines, checked against the picture's gaps."""

import re
from itertools import pairwise

import numpy as np

from tablereason.reading.ocr.engines import Glyph
from tablereason.reading.vision.boxes import runs
from tablereason.reading.vision.page import Page

# In text heights.
NARROWEST_SPACE = 0.35
NARROWEST_MONOSPACE = 0.8
BEARINGS = {"1": (0.1, 0.2), "/": (-0.07, -0.07)}  # more room than usual, left and right

SPACE_CHANCE = 0.002
UNLIKELY_SPACE_CHANCE = 0.15
RARELY_SPACED = re.compile(r"[\d.,(]\d|1[.,%)]|[a-z]{2}")
INFIX_SIGN = re.compile(r"(?<=[^\W_])[-–/+=](?=[^\W_])")
LEADING_SIGN = re.compile(r"[-–+]\d")


def with_spaces(glyphs: tuple[Glyph, ...], mask: np.ndarray, page: Page) -> list[Glyph]:
    written = [glyph for glyph in glyphs if glyph.text != " "]
    is_read = [a.text == " " for a, b in pairwise(glyphs) if b.text != " " and b is not written[0]]
    width, height = mask.shape[1], page.text_height
    blanks = [((a + b) / 2 / width, (b - a) / height) for a, b in runs(mask.max(axis=0) == 0)[1:-1]]
    gaps = [
        max((size for x, size in blanks if left.position < x < right.position), default=0)
        for left, right in pairwise(written)
    ]
    decide = _monospaced if page.is_monospaced else _proportional
    spaced = written[:1]
    for glyph, is_space in zip(written[1:], decide(written, gaps, is_read), strict=True):
        if is_space:
            spaced.append(Glyph(" ", glyph.position, {" ": 1.0}, {}))
        spaced.append(glyph)
    return spaced


def _monospaced(glyphs: list[Glyph], gaps: list[float], is_read: list[bool]) -> list[bool]:
    """A narrow character leaves what looks like a space in the middle of a number."""
    return [
        gap >= NARROWEST_MONOSPACE or (read and not (left.text in ",.1" and right.text.isdigit()))
        for (left, right), gap, read in zip(pairwise(glyphs), gaps, is_read, strict=True)
    ]


def _proportional(glyphs: list[Glyph], gaps: list[float], is_read: list[bool]) -> list[bool]:
    text = "".join(glyph.text for glyph in glyphs)
    spaces, rooms = [], []
    for (left, right), gap, read in zip(pairwise(glyphs), gaps, is_read, strict=True):
        is_rare = RARELY_SPACED.fullmatch(left.text + right.text)
        is_likely = left.followers[" "] >= (UNLIKELY_SPACE_CHANCE if is_rare else SPACE_CHANCE)
        spaces.append(read or (is_likely and gap >= NARROWEST_SPACE))
        rooms.append(gap - BEARINGS.get(left.text, (0, 0))[1] - BEARINGS.get(right.text, (0, 0))[0])
    # Around signs the recogniser follows habit, and a sign is mostly spaced on both sides or none.
    for sign in INFIX_SIGN.finditer(text):
        sides = slice(sign.start() - 1, sign.end())
        needed = NARROWEST_SPACE * (0.75 if any(spaces[sides]) else 1.05)
        if min(rooms[sides]) >= needed:
            spaces[sides] = [True, True]
    if LEADING_SIGN.match(text) and rooms[0] >= NARROWEST_SPACE:
        spaces[0] = True
    return spaces
