"""A page's text, line by line."""

from collections.abc import Iterable
from dataclasses import dataclass

from tablereason.reading.boxes import middle
from tablereason.tables import BBox


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    bbox: BBox | None = None
    """In the units of the page's cells; a sheet's lines have none."""
    confidence: float = 1.0
    size: float | None = None
    """The font size in points, where a PDF's text layer gives it."""


def join_lines(lines: Iterable[Line]) -> str:
    """Pieces that follow each other at one height, as a row's cells do, share a line."""
    parts = []
    previous = None
    for line in lines:
        box = line.bbox
        is_beside = bool(
            box and previous and box[0] > previous[0] and box[1] < middle(previous)[1] < box[3]
        )
        parts += ["  " if is_beside else "\n", line.text]
        previous = box
    return "".join(parts[1:])
