"""The images that a call starts with."""

from threading import Condition

from cachetools import LRUCache, cached

from tablereason.errors import LimitError
from tablereason.models.images import EncodedImage, ImageLimits, encode
from tablereason.reading import Document

_CACHE_BYTES = 48_000_000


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
    return encode(document.image(page), limits)
