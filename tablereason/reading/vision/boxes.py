"""Rectangles of text, and the few mask operations that every stage uses."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median

import cv2
import numpy as np

SAME_BASELINE = 0.45  # text heights


@dataclass(slots=True, eq=False)
class Box:
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def centre_x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def centre_y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def area(self) -> tuple[slice, slice]:
        """The index of this box in an array of pixels."""
        return slice(max(self.top, 0), self.bottom), slice(max(self.left, 0), self.right)

    def overlap_x(self, other: "Box") -> int:
        return min(self.right, other.right) - max(self.left, other.left)

    def overlap_y(self, other: "Box") -> int:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def holds(self, other: "Box") -> bool:
        return (
            self.left <= other.centre_x <= self.right and self.top <= other.centre_y <= self.bottom
        )

    def is_mark(self, height: float) -> bool:
        """Dots, dashes, commas and accents are lower than any letter."""
        return self.height < height / 2

    def grown(self, x: float, y: float) -> "Box":
        x, y = round(x), round(y)
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)


@dataclass(slots=True, eq=False)
class Text(Box):
    """A word, or several on one baseline."""

    baseline: float
    parts: tuple["Text", ...] = ()
    text: str = ""
    confidence: float = 0.0
    rivals: dict[str, float] = field(default_factory=dict)
    """Other readings, with their chances against that of `text`."""

    @property
    def words(self) -> tuple["Text", ...]:
        return self.parts or (self,)


def corners(boxes: Iterable[Box]) -> tuple[int, int, int, int]:
    lefts, tops, rights, bottoms = zip(
        *((b.left, b.top, b.right, b.bottom) for b in boxes), strict=True
    )
    return min(lefts), min(tops), max(rights), max(bottoms)


def around(boxes: Iterable[Box]) -> Box:
    return Box(*corners(boxes))


def joined(texts: Iterable[Text]) -> Text:
    words = sorted((word for text in texts for word in text.words), key=lambda word: word.left)
    tallest = max(word.height for word in words)
    baseline = median(word.baseline for word in words if 2 * word.height >= tallest)
    return Text(*corners(words), baseline, tuple(words))


def into_lines(texts: Iterable[Text], height: float) -> list[list[Text]]:
    """Texts that share a baseline, top to bottom and left to right."""
    lines: list[list[Text]] = []
    for text in sorted(texts, key=lambda text: text.baseline):
        if (
            lines
            and text.baseline - lines[-1][len(lines[-1]) // 2].baseline < SAME_BASELINE * height
        ):
            lines[-1].append(text)
        else:
            lines.append([text])
    return [sorted(line, key=lambda text: text.left) for line in lines]


def into_bands(texts: Iterable[Text]) -> list[list[Text]]:
    """Texts that overlap in height, top to bottom. Touching descenders do not count."""
    bands: list[list[Text]] = []
    bottom = -1.0
    for text in sorted(texts, key=lambda text: text.top):
        # Beside two wrapped lines, a centred text stands in the space between them.
        is_between = (
            text.top < bottom + 0.3 * text.height
            and all(
                other.overlap_x(text) <= 0
                for other in bands[-1]
                if other.baseline > text.top - text.height / 2
            )
            if bands
            else False
        )
        if text.top >= bottom and not is_between:
            bands.append([])
        bands[-1].append(text)
        bottom = max(bottom, text.baseline)
    return bands


def runs(flags: np.ndarray) -> list[tuple[int, int]]:
    """The start and end of each stretch of true values."""
    changes = np.flatnonzero(np.diff(flags.astype(bool), prepend=False, append=False)).tolist()
    return list(zip(changes[::2], changes[1::2], strict=True))


def morph(pixels: np.ndarray, operation: int, width: float, height: float) -> np.ndarray:
    # Odd sizes only: OpenCV shifts the result of an even one.
    kernel = np.ones((int(height) | 1, int(width) | 1), np.uint8)
    if operation == cv2.MORPH_OPEN:  # by default, shapes are taken to go on beyond the border
        return cv2.morphologyEx(pixels, operation, kernel, borderValue=0)
    return cv2.morphologyEx(pixels, operation, kernel)


def blobs(mask: np.ndarray) -> list[Box]:
    """The box of each connected part of a mask."""
    stats = cv2.connectedComponentsWithStats(mask.view(np.uint8))[2][1:, :4].tolist()
    return [Box(x, y, x + width, y + height) for x, y, width, height in stats]
