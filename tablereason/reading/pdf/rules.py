"""The lines that a reader sees on a page: strokes, and the edges of shaded areas."""

from dataclasses import dataclass, field
from math import ceil, floor
from typing import NamedTuple

import cv2
import numpy as np

from tablereason.reading.boxes import grown, intersection, scaled, union
from tablereason.reading.pdf.page import Page, Word
from tablereason.tables import BBox

_MAX_SIDE_PIXELS = 2500
_MIN_CONTRAST = 5  # grey levels
_MIN_LENGTH = 6  # points, as are the next two
_BRIDGED_GAP = 2.5  # between dashes, and between the two lines of a double rule
TOUCH = 2.5


class Rule(NamedTuple):
    at: float
    start: float
    end: float


@dataclass
class Rules:
    level: list[Rule] = field(default_factory=list)
    upright: list[Rule] = field(default_factory=list)
    frames: list[BBox] = field(default_factory=list)
    """Around each set of rules that touch."""

    def within(self, box: BBox) -> "Rules":
        left, top, right, bottom = grown(box, TOUCH)
        return Rules(
            [r for r in self.level if top <= r.at <= bottom and r.start < right and r.end > left],
            [r for r in self.upright if left <= r.at <= right and r.start < bottom and r.end > top],
        )


def parts(rules: list[Rule], low: float, high: float, across: float) -> bool:
    """Whether one of the rules runs between `low` and `high`, at the point `across`."""
    return any(low <= rule.at <= high and rule.start <= across <= rule.end for rule in rules)


def find_rules(page: Page) -> Rules:
    """Paints the graphics first: programs draw much that is hidden, or white on white."""
    patches = page.graphics.patches
    if not patches:
        return Rules()
    extent = intersection(union(box for box, _ in patches), (0, 0, page.width, page.height))
    left, top, right, bottom = grown(extent, 2 * _MIN_LENGTH)
    if left >= right or top >= bottom:
        return Rules()
    scale = min(2, _MAX_SIDE_PIXELS / max(right - left, bottom - top))
    canvas = np.full((ceil((bottom - top) * scale), ceil((right - left) * scale)), 255, np.uint8)
    for box, lightness in patches:
        x0, y0, x1, y1 = ((v - (left, top)[i % 2]) * scale for i, v in enumerate(box))
        if x1 > 0 and y1 > 0:
            rows = slice(max(0, floor(y0)), floor(y1) + 1)
            canvas[rows, max(0, floor(x0)) : floor(x1) + 1] = round(255 * min(1, max(0, lightness)))
    level, upright = (
        _level_edges(canvas, scale),
        cv2.transpose(_level_edges(cv2.transpose(canvas), scale)),
    )

    def boxes(mask: np.ndarray) -> list[BBox]:
        outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        rectangles = map(cv2.boundingRect, outlines)
        return [scaled((x, y, x + w, y + h), 1 / scale, (left, top)) for x, y, w, h in rectangles]

    rules = [Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in boxes(level)]
    return Rules(
        sorted(rule for rule in rules if not _is_underline(rule, page.words)),
        sorted(Rule((x0 + x1) / 2, y0, y1) for x0, y0, x1, y1 in boxes(upright)),
        [
            grown(box, -TOUCH / 2)
            for box in boxes(cv2.dilate(level | upright, _kernel(TOUCH * scale, TOUCH * scale)))
        ],
    )


def _level_edges(canvas: np.ndarray, scale: float) -> np.ndarray:
    steps = cv2.absdiff(canvas, np.roll(canvas, 1, axis=0))
    _, edges = cv2.threshold(steps, _MIN_CONTRAST, 1, cv2.THRESH_BINARY)
    gap = _BRIDGED_GAP * scale
    edges = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, _kernel(gap, 1))
    edges = cv2.morphologyEx(edges, cv2.MORPH_OPEN, _kernel(_MIN_LENGTH * scale, 1))
    return cv2.morphologyEx(edges, cv2.MORPH_CLOSE, _kernel(1, gap))


def _kernel(width: float, height: float) -> np.ndarray:
    return np.ones((int(height) | 1, int(width) | 1), np.uint8)


def _is_underline(rule: Rule, words: list[Word]) -> bool:
    above = [w for w in words if w.y < rule.at < w.bottom + 1 and rule.start < w.x < rule.end]
    if not above:
        return False
    left, _, right, _ = union(word.bbox for word in above)
    is_one_phrase = sum(word.right - word.left for word in above) > 0.7 * (right - left)
    return is_one_phrase and left - rule.start < 1.5 and rule.end - right < above[0].size / 2
