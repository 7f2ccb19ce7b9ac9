"""The images that a call starts with."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Condition

from cachetools import LRUCache, cached

from tablereason.errors import LimitError
from tablereason.models.images import EncodedImage, ImageLimits, encode
from tablereason.reading import Document

_CACHE_BYTES = 48_000_000
# The allocator keeps for each thread as much memory as its largest picture took, so few may decode.
_PIXEL_THREADS = ThreadPoolExecutor(2, thread_name_prefix="tablereason-pixels")


def _size(images: list[EncodedImage]) -> int:
    return sum(len(image.data_url) for image in images)


@cached(
    LRUCache(_CACHE_BYTES, getsizeof=_size),
    key=lambda document, page, limits: (document.digest, page, limits),
    condition=Condition(),  # questions that arrive together wait for one encoding
)
def page_images(document: Document, page: int, limits: ImageLimits) -> list[EncodedImage]:
    if not document.is_drawn_whole(page):
        raise LimitError(
            f"{document.name} is too large to show as a picture, and a part of it could give a "
            "wrong answer. Use the grounded strategy, which queries all rows."
        )
    return _PIXEL_THREADS.submit(lambda: encode(document.image(page), limits)).result()


def with_table_text(document: Document, page: int, limits: ImageLimits) -> list[EncodedImage]:
    first, *rest = page_images(document, page, limits)
    return [replace(first, table_text=read_table_text(document, page)), *rest]


def read_table_text(document: Document, page: int = 1) -> str:
    """The page's tables in Markdown, or its plain text if it has none."""
    tables = document.page_tables(page).tables
    return "\n\n".join(table.to_markdown() for table in tables) or document.text(page)
