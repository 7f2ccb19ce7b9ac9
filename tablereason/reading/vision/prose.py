"""All of a page's text, in the order in which a person reads it."""

from PIL import Image

from tablereason.reading.ocr.engines import Engine
from tablereason.reading.vision.boxes import around, into_lines
from tablereason.reading.vision.recognition import read, upright_page
from tablereason.tables.table import BBox


def read_text(image: Image.Image, engine: Engine) -> list[tuple[str, BBox, float]]:
    page = upright_page(image, engine)
    if page is None:
        return []
    read(page.phrases, page, engine)
    return [
        (
            " ".join(phrase.text for phrase in line),
            page.view.original_box(around(line)),
            min(phrase.confidence for phrase in line),
        )
        for line in into_lines([p for p in page.phrases if p.text], page.text_height)
    ]
