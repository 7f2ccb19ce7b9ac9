"""One answer, with its highlighted source, as an HTML file that loads nothing from anywhere."""

from base64 import b64encode
from io import BytesIO
from pathlib import Path
from typing import Any

import jinja2
from PIL import Image

from tablereason.answer import SUPPORT_MEANINGS, Answer
from tablereason.reading import Document, Source
from tablereason.reports.highlighting import highlighted_pages


def report(source: "Source | Document", question: str, answer: Answer, **reading: Any) -> str:
    """`reading` is as for read_tables."""
    pages = highlighted_pages(source, answer, **reading)
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    return jinja2.Template(template, autoescape=True).render(
        question=question,
        answer=answer,
        meaning=SUPPORT_MEANINGS[answer.support],
        sheets={cell.page: cell.sheet for cell in answer.evidence if cell.sheet},
        pictures={page: _base64(picture) for page, picture in pages.items()},
    )


def _base64(picture: Image.Image) -> str:
    buffer = BytesIO()
    picture.save(buffer, "JPEG", quality=90, subsampling=0)
    return b64encode(buffer.getvalue()).decode()
