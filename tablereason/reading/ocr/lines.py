"""The whole text of a page."""

from typing import TYPE_CHECKING, NamedTuple

from tablereason.reading.ocr.engines import load_engine
from tablereason.tables.table import BBox

if TYPE_CHECKING:
    from PIL import Image


class Line(NamedTuple):
    text: str
    bbox: BBox
    confidence: float


def read_lines(image: "Image.Image", ocr: str = "rapidocr") -> list[Line]:
    """The picture's lines of text in reading order, with boxes in its own pixels."""
    from tablereason.reading.vision.prose import read_text

    return [Line(*line) for line in read_text(image, load_engine(ocr))]
